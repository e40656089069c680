/* Drives the daemon's own engine without sockets, storage or a clock. */
#pragma once

#include "engine/engine.h"

/* Validates a session request as the API does, and starts it. A source {"type": "graph", "graph": ANY} reads `dataset`,
 * which may be nullptr for other sources. */
[[nodiscard]] struct engine *offline_open(const json_t *request, const struct dataset *dataset, GError **error);
/* The same, for a source that needs more of its context. */
[[nodiscard]] struct engine *offline_open_with(const json_t *request, const struct source_context *context,
                                               GError **error);

/* Both functions are optional. */
struct offline_hooks {
    void *data;
    /* Answers a request that has a URL, as a server would. */
    void (*respond)(void *data, const struct request *request, struct response *response);
    /* Follows each step. Returning false ends the run, which can be continued later. */
    bool (*stepped)(void *data, struct engine *engine);
};

/* Runs until the session stops or needs a reviewer. With a concurrency above 1, that many requests are in flight, and
 * the oldest is answered first. `hooks` may be nullptr. */
void offline_run(struct engine *engine, const struct offline_hooks *hooks);
