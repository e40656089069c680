/* Which list and lookup requests have been planned for each node, and so which are still owed.
 *
 * A record that several sources know is a cluster of merged nodes. Its lists are those of each member that belongs to
 * a source, and it is looked up in each source that has no such member. */
#pragma once

#include "engine/components.h"

struct plan_log *plan_log_new(struct journal *journal);
void plan_log_free(struct plan_log *log);
struct node_plan plan_log_get(const struct plan_log *log, node_t node);
void plan_log_set(struct plan_log *log, node_t node, struct node_plan plan);
uint32_t plan_log_count_expanded(const struct plan_log *log);

/* Appends the members of the node's cluster that belong to a source, possibly including itself, as node_t. */
void plan_log_list_source_members(const struct engine *engine, node_t node, GArray *members);
/* Whether a member's source has list requests that have not been planned for it. */
bool plan_log_owes_lists(const struct engine *engine, node_t member);
/* Bit N is set if the node has yet to be looked up in source N. */
uint8_t plan_log_get_owed_lookups(const struct engine *engine, node_t node);
/* Whether either kind of request is owed for the node's cluster. */
bool plan_log_owes_requests(const struct engine *engine, node_t node);
