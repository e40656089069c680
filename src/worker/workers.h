/* The daemon's side of the cluster: it sends the dispatcher's exchanges to workers, and delivers their results. */
#pragma once

#include "http/dispatcher.h"
#include "worker/options.h"

struct workers;

/* Loop thread only. Becomes the dispatcher's backend. `fetcher_options` supplies the contact address. An unreachable
 * server is retried in the background; a rejected connection is an error. */
[[nodiscard]] struct workers *workers_open(uv_loop_t *loop, struct dispatcher *dispatcher,
                                           const struct fetcher_options *fetcher_options,
                                           const struct worker_options *options, const char *state_directory,
                                           GError **error);
/* Loop thread only, once nothing is in flight and before the dispatcher is closed. */
void workers_close(struct workers *workers);

/* The response of GET /workers. Any thread may call it, and `workers` may be nullptr. */
json_t *workers_describe(struct workers *workers);
