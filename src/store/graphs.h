/* Uploaded graphs in the database. */
#pragma once

#include "base/json.h"
#include "format/graph_files.h"
#include "store/store.h"

/* `nodes` may be nullptr. Sets the summary's "id". Its "format" and "options" say how to read the files. */
[[nodiscard]] bool store_add_graph(struct store *store, const struct graph_file *nodes, const struct graph_file *edges,
                                   json_t *summary, GError **error);
/* The summaries, newest first. */
json_t *store_list_graphs(struct store *store, GError **error);
json_t *store_load_graph_summary(struct store *store, int64_t graph, GError **error);
struct dataset *store_load_graph(struct store *store, int64_t graph, GError **error);
/* Fails while a session uses the graph. */
[[nodiscard]] bool store_delete_graph(struct store *store, int64_t graph, GError **error);
