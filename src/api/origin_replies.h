/* Where a session's records came from, for the routes and the report. */
#pragma once

#include "api/session_replies.h"

/* The entries of GET /yield, which results_add_origin_times completes. */
[[nodiscard]] json_t *capture_yield(const struct call *call, GError **error);
/* The entries of GET /seeds. `cursor` is as for engine_list_seeds. */
[[nodiscard]] json_t *list_seeds(const struct call *call, int64_t *cursor, uint32_t limit, GError **error);
/* The entries of GET /duplicates. */
[[nodiscard]] json_t *list_duplicates(const struct call *call, const char *state, int64_t *cursor, uint32_t limit,
                                      GError **error);
