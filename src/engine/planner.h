/* Decides what a session starts next: a search, a lookup, the lists of some nodes, or the fetch of others. It reads the
 * scheduler's state, so it follows a scheduler_poll that returned nothing. */
#pragma once

#include "engine/components.h"

/* Passes the session's limits on to the budget and the scheduler. */
void planner_configure_scheduler(const struct engine *engine);
/* Returns whether it started anything. */
bool planner_start_work(const struct engine *engine);
/* Selects the best node if it needs no request, and the reviewer's queue is short. It needs no poll before it. */
void planner_fill_review_queue(const struct engine *engine);
/* The frontier node that a forced step should fetch, or NO_NODE. */
node_t planner_select_for_step(const struct engine *engine);

int64_t planner_get_concurrency(const struct engine *engine, uint8_t source);
/* What is left of the node budget, before the nodes in flight. */
int64_t planner_get_node_capacity(const struct engine *engine);
/* How many more records may be selected before the reviewer has caught up. */
int64_t planner_get_review_capacity(const struct engine *engine);
/* Whether the request budget is spent, and the source has no stored records to go on with. */
bool planner_is_out_of_requests(const struct engine *engine, uint8_t source);
