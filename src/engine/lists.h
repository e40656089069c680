/* Requests the lists of links of fetched nodes, page by page, and tracks which lists are incomplete. */
#pragma once

#include "engine/components.h"
#include "source/parse_result.h"

struct lists *lists_new(void);
void lists_free(struct lists *lists);

/* Plans the lists of up to `max_count` nodes of the admission's expansion queue. */
void lists_start_batch(const struct engine *engine, uint32_t max_count);
/* Plans the node's lists at once, if it is in that queue, and has them read even while the session is paused. */
void lists_start_forced(const struct engine *engine, node_t node);
/* Records the result of an ACTION_EXPAND and queues its follow-ups. `failure` is nullptr unless it was abandoned. */
void lists_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                         const char *failure);
/* Queues a stored ACTION_EXPAND again. */
void lists_restore_action(const struct engine *engine, struct action action, uint32_t stored_number);

/* Lists the nodes of an outstanding ACTION_EXPAND as incomplete, until their last request has succeeded. */
void lists_mark_pending(const struct engine *engine, const struct action *action, const char *reason);
/* Plans the lists and lookups that were abandoned again. */
void lists_retry_abandoned(const struct engine *engine);
