/* Recall: exact if the number of targets is known, or estimated from known targets that the strategy never sees. */
#pragma once

#include "engine/components.h"

struct recall *recall_new(const struct engine *engine);
void recall_free(struct recall *recall);
/* Notes whether the record is one of the known targets. */
void recall_match_record(struct recall *recall, node_t node, const json_t *attrs);
/* The number of targets in a graph that is wholly at hand, or -1. */
int64_t recall_get_graph_targets(const struct recall *recall);
void recall_set_graph_targets(struct recall *recall, int64_t count);

/* Adds "recall", "recall_basis" and "recall_counts". */
void recall_write_status(const struct engine *engine, json_t *status);
json_t *recall_get_curve(const struct engine *engine);
