/* Requests the records of fetched nodes again, and records what has changed. */
#pragma once

#include "engine/revisit_queue.h"
#include "source/parse_result.h"

/* Requests one batch of the chosen channel's nodes. */
void revisits_start(const struct engine *engine, struct revisit_choice choice);
/* Records the result of an ACTION_REFRESH and queues its follow-ups. `failure` is nullptr unless it was abandoned. */
void revisits_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                            const char *failure);
