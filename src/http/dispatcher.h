/* Queues exchanges by bucket, and starts each one when its rate limits allow. */
#pragma once

#include "http/fetcher.h"
#include "http/outcome.h"

struct dispatcher;
struct parse_result; /* only passed from the backend to the sender */

/* The sender owns it, sets the first group of members, and keeps it until dispatcher_release. */
struct exchange {
    const struct request *request;
    const void *client; /* the owner of the request's delay and concurrency */
    /* If not nullptr, the backend may take the exchange, and parse with a source that it opens from this. */
    const char *serialized_config;
    void (*done)(struct exchange *exchange); /* called on any thread */
    void *data;

    struct response *response;
    struct parse_result *result; /* nullptr unless the backend parsed the response */

    /* For the backend: the bucket grants no further slot until dispatcher_report_started or dispatcher_deliver. */
    bool reports_start;

    /* Private to the dispatcher. */
    struct dispatcher *dispatcher;
    struct bucket_queue *queue;
    GList link;
};

/* Sends exchanges instead of the local fetcher. `start` is called on the loop thread while the exchange holds a slot.
 * It returns false to leave the exchange to the fetcher; otherwise it must call dispatcher_deliver eventually. */
struct transport_backend {
    void *self;
    bool (*start)(void *self, struct exchange *exchange);
    void (*abort)(void *self); /* delivers all of its exchanges at once */
};

/* Called on any thread, with the dispatcher's mutex held, when a bucket has state to store. */
typedef void bucket_changed_fn(void *owner, const char *name, const char *state);

/* Loop thread only. */
struct dispatcher *dispatcher_new(uv_loop_t *loop, const struct fetcher_options *options,
                                  bucket_changed_fn *on_bucket_changed, void *owner);
void dispatcher_restore_bucket(struct dispatcher *dispatcher, const char *name, const char *state);
void dispatcher_set_backend(struct dispatcher *dispatcher, struct transport_backend backend);
/* Ends every exchange now, and every later one immediately. */
void dispatcher_abort(struct dispatcher *dispatcher);
void dispatcher_close(struct dispatcher *dispatcher);

/* Any thread. */
void dispatcher_send(struct dispatcher *dispatcher, struct exchange *exchange);
/* Follows `done`, with the outcome that was parsed from the response. The exchange holds its slot until then. */
void dispatcher_release(struct exchange *exchange, const struct fetch_outcome *outcome);
/* Removes the client's limits, and ends its queued exchanges with TRANSPORT_DEFERRED. */
void dispatcher_cancel_client(struct dispatcher *dispatcher, const void *client);

/* For the backend, on any thread. */
void dispatcher_report_started(struct exchange *exchange);
void dispatcher_deliver(struct exchange *exchange, struct response *response, struct parse_result *result);
