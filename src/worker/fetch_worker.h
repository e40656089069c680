/* A worker's side of the cluster: it sends heartbeats to the daemons on its subject, and runs their jobs. Loop thread
 * only. */
#pragma once

#include "http/fetcher.h"
#include "worker/options.h"

struct fetch_worker;

/* The worker's own configuration. Without a contact, each daemon's is used. */
struct fetch_rules {
    const struct policy *policy;
    const char *proxy, *contact;
};

/* It stops the loop when it has left, or when NATS has rejected it permanently. */
struct fetch_worker *fetch_worker_open(uv_loop_t *loop, const struct worker_options *options, struct fetch_rules rules,
                                       GError **error);
const char *fetch_worker_get_name(const struct fetch_worker *worker);
/* What the rules point to must stay valid until the next call. */
void fetch_worker_set_rules(struct fetch_worker *worker, struct fetch_rules rules);
/* Accepts no more jobs, returns the queued ones, and aborts those that still run after `grace_ms`. */
void fetch_worker_leave(struct fetch_worker *worker, int64_t grace_ms);
/* Call after the loop has stopped, and then run the loop until all handles are closed. Fails if NATS rejected it. */
bool fetch_worker_close(struct fetch_worker *worker, GError **error);
