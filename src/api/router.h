/* Finds a request's route, checks its access, validates it, and runs its handler. */
#pragma once

#include "api/call.h"

/* Null-terminated. */
const struct route *const *router_get_tables(void);

/* Sets the call's route, access, token, session and id. `query` maps names to values. Never waits. */
[[nodiscard]] bool router_resolve(struct call *call, const char *method, const char *path, GHashTable *query,
                                  GError **error);
/* Sets the call's `query` and `body`, and frees `raw_body` if that was JSON. */
[[nodiscard]] bool router_validate(struct call *call, const char *path, GHashTable *query, GError **error);
