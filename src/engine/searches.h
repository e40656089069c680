/* Runs queries, page by page, and makes their results candidates. Each query is an origin in the provenance. */
#pragma once

#include "engine/components.h"
#include "source/parse_result.h"

/* Of a query. */
constexpr int64_t DEFAULT_MAX_RESULTS = 10'000;

struct searches *searches_new(void);
void searches_free(struct searches *searches);

/* Checks one of the API's query objects and queues it. */
[[nodiscard]] bool searches_add_query(const struct engine *engine, const json_t *query, GError **error);
/* Sends the first request of a query that is queued for the source. Returns false if there is none. */
bool searches_start_next(const struct engine *engine, uint8_t source);
/* Records the result of an ACTION_SEARCH and queues its follow-ups. `failure` is nullptr unless it was abandoned. */
void searches_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                            const char *failure);
/* Queues a stored ACTION_SEARCH again. */
void searches_restore_action(const struct engine *engine, struct action action, uint32_t stored_number);
/* At the start of a later run: adds each of the user's complete queries again, for recent publications only. */
void searches_repeat_queries(const struct engine *engine);
/* Queues the queries that were abandoned again. */
void searches_retry_abandoned(const struct engine *engine);
