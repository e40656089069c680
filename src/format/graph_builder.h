/* Adds what the graph readers find to a dataset, within the limits. */
#pragma once

#include "base/error.h"
#include "graph/dataset.h"

constexpr int GRAPH_MAX_CELLS = 200'000'000; /* nodes times columns */

/* `role` names the id in an error, such as "source". `id` may be nullptr. */
[[nodiscard]] bool graph_check_id(const char *id, const char *role, GError **error);
[[nodiscard]] bool graph_check_cell_count(const struct dataset *dataset, size_t column_count, GError **error);

/* Returns NO_NODE with an error if the id is invalid. */
[[nodiscard]] node_t graph_add_node(struct dataset *dataset, const char *id, const char *role, GError **error);
[[nodiscard]] bool graph_add_edge(struct dataset *dataset, const char *source, const char *target, GError **error);
/* The attribute "text" is the node's text. An empty value and NaN are ignored. */
[[nodiscard]] bool graph_set_attribute(struct dataset *dataset, node_t node, const char *name, const char *value,
                                       GError **error);
