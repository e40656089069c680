/* The candidates, best first: an indexed heap per queue (a host), under a heap of the queues that are open.
 * Strategies set scores; the engine adds and removes members. The seed breaks ties. */
#pragma once

#include "graph/network.h"

struct frontier;

struct frontier *frontier_new(uint64_t seed);
void frontier_free(struct frontier *frontier);

/* For strategies. Any node may have a score, member or not; it is 0 until set, and never NAN. */
void frontier_set_score(struct frontier *frontier, node_t node, float score);
float frontier_get_score(const struct frontier *frontier, node_t node);
uint32_t frontier_get_size(const struct frontier *frontier);
/* Fills `nodes` with the best members of all queues, in order, and returns how many. O(limit log limit + queues). */
uint32_t frontier_list_best(const struct frontier *frontier, uint32_t limit, node_t *nodes);

/* For the engine. Queues have small indexes, and start open. */
void frontier_add(struct frontier *frontier, node_t node, uint32_t queue);
void frontier_remove(struct frontier *frontier, node_t node);
void frontier_set_queue_open(struct frontier *frontier, uint32_t queue, bool is_open);
/* The best member of an open queue, or NO_NODE. */
node_t frontier_get_best(const struct frontier *frontier);
