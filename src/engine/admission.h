/* Which nodes may be fetched, and whose links are followed: the depth limit, the expansion rule and dropped nodes. */
#pragma once

#include "engine/components.h"

struct admission *admission_new(bool expands_only_targets);
void admission_free(struct admission *admission);

/* Puts the node on the frontier, unless nothing could fetch it. */
void admission_add(const struct engine *engine, node_t node);
/* Takes the node off the frontier, if it is there. */
void admission_set_state(const struct engine *engine, node_t node, enum node_state state);
/* Decides again about a NODE_SEEN node, after a restart, a retry or a split. */
void admission_reconsider(const struct engine *engine, node_t node);
/* Makes the node a start of paths, at depth 0. A seed is also fetched before any other node. */
void admission_make_root(const struct engine *engine, node_t node, bool is_seed, const char *seed_input);
/* Has a node that the user labelled fetched before any other. */
void admission_prioritize(const struct engine *engine, node_t node);
uint32_t admission_count_imported(const struct admission *admission); /* on the frontier */

bool admission_expands_only_targets(const struct admission *admission);
/* Whether the expansion rule follows the node's links; the second also applies the depth limit. */
bool admission_follows_links(const struct engine *engine, node_t node);
bool admission_may_expand(const struct engine *engine, node_t node);
/* Admits the neighbors in links[first..] of a node that may be expanded, and queues its list requests if any are owed.
 */
void admission_add_neighbors(const struct engine *engine, node_t node, uint32_t first);
void admission_add_neighbor(const struct engine *engine, node_t node, node_t neighbor);
/* Withdraws the neighbors that no other node admits. */
void admission_remove_neighbors(const struct engine *engine, node_t node);
/* Applies a changed max_depth. */
void admission_rebuild(const struct engine *engine);

/* The first prioritized node on the frontier whose channel `is_usable`, or NO_NODE. */
node_t admission_find_prioritized(const struct engine *engine, bool (*is_usable)(const struct engine *, node_t));
/* The best nodes of the frontier, prioritized ones first. Returns their number. */
uint32_t admission_list_upcoming(const struct engine *engine, uint32_t limit, node_t *nodes);
/* The nodes whose list requests are owed. Some may no longer be expandable. */
uint32_t admission_count_expansions(const struct admission *admission);
node_t admission_pop_expansion(struct admission *admission);
bool admission_take_expansion(struct admission *admission, node_t node);

/* Lists the issue, and drops its node if the kind calls for that. A node in flight is dropped only if `is_own`. */
void admission_report_issue(const struct engine *engine, struct fetch_issue issue, bool is_own);
/* Readmits the dropped nodes whose issue is retryable. */
void admission_retry_dropped(const struct engine *engine);
