#include "http/dispatcher.h"

#include "base/clock.h"
#include "base/lock.h"
#include "http/bucket.h"

/* An exchange that would wait longer is returned to its sender, which can then do other work or report the wait. */
constexpr int64_t QUEUE_MAX_WAIT_MS = 2000;
/* It is due again this much early, so that it is queued before the session that was served last. */
constexpr int64_t EARLY_RETURN_MS = 500;
constexpr char CREDENTIAL_SEPARATOR[] = "\t";
constexpr int CREDENTIAL_DIGEST_LENGTH = 3;

struct bucket_queue {
    char *name;
    struct bucket *bucket;
    GQueue waiting;
    GList link;             /* in `busy_queues` while any exchange waits */
    bool has_pending_start; /* the backend has an exchange with `reports_start` that has not started yet */
};

struct dispatcher {
    uv_async_t wake;
    uv_timer_t timer;
    const struct fetcher_options *options;
    struct fetcher *fetcher;
    struct transport_backend backend;
    bucket_changed_fn *on_bucket_changed;
    void *owner;
    GHashTable *pause_timers; /* the timers of requests without a URL */

    pthread_mutex_t mutex;
    GHashTable *queues;
    GQueue busy_queues, unlimited_exchanges;
    bool is_aborted;
};

static void free_queue(void *data)
{
    struct bucket_queue *queue = data;
    bucket_free(queue->bucket);
    g_free(queue->name);
    g_free(queue);
}

static struct bucket_queue *get_queue(struct dispatcher *dispatcher, const char *name)
{
    struct bucket_queue *queue = g_hash_table_lookup(dispatcher->queues, name);
    if (queue)
        return queue;
    queue = g_new0(struct bucket_queue, 1);
    *queue = (struct bucket_queue){g_strdup(name), bucket_new(), .link.data = queue};
    g_hash_table_insert(dispatcher->queues, queue->name, queue);
    return queue;
}

static void persist_bucket(struct dispatcher *dispatcher, const struct bucket_queue *queue, int64_t now)
{
    if (!bucket_has_persistent_state(queue->bucket, now))
        return;
    g_autofree char *state = bucket_serialize(queue->bucket, now, clock_get_unix_ms() - now);
    dispatcher->on_bucket_changed(dispatcher->owner, queue->name, state);
}

/* Ends an exchange that was removed from its queue without a slot. */
static void defer_exchange(struct exchange *exchange, GQueue *deferred, const char *reason, int64_t wait_ms)
{
    exchange->response = response_new();
    exchange->response->transport = TRANSPORT_DEFERRED;
    const char *name = exchange->queue->name;
    exchange->response->error_message =
        g_strdup_printf("%.*s: %s", (int)strcspn(name, CREDENTIAL_SEPARATOR), name, reason);
    exchange->response->ready_in_ms = wait_ms;
    exchange->queue = nullptr;
    g_queue_push_tail_link(deferred, &exchange->link);
}

static void complete_exchanges(GQueue *deferred)
{
    for (GList *link; (link = g_queue_pop_head_link(deferred));)
        ((struct exchange *)link->data)->done(link->data);
}

/* Returns the time at which the queue must be checked again. */
static int64_t grant_slots(struct dispatcher *dispatcher, struct bucket_queue *queue, int64_t now, GQueue *granted,
                           GQueue *deferred)
{
    while (queue->waiting.head) {
        struct exchange *exchange = queue->waiting.head->data;
        const char *reason;
        int64_t quota_time = bucket_get_quota_time(queue->bucket, exchange->request->credits, now, &reason);
        int64_t slot_time = queue->has_pending_start ? TIME_ON_RELEASE : bucket_get_slot_time(queue->bucket);
        int64_t ready_time = MAX(quota_time, slot_time);
        int64_t known_time =
            MAX(quota_time == TIME_ON_RELEASE ? 0 : quota_time, slot_time == TIME_ON_RELEASE ? 0 : slot_time);
        bool is_distant = known_time > now + QUEUE_MAX_WAIT_MS;
        if (ready_time > now && !is_distant && !dispatcher->is_aborted)
            return ready_time;
        g_queue_pop_head_link(&queue->waiting);
        if (dispatcher->is_aborted) {
            defer_exchange(exchange, deferred, "the daemon is stopping", QUEUE_MAX_WAIT_MS);
        } else if (is_distant && known_time == slot_time) {
            defer_exchange(exchange, deferred, "the delay between requests", known_time - now - EARLY_RETURN_MS);
        } else if (is_distant) {
            defer_exchange(exchange, deferred, reason, known_time - now);
        } else {
            bucket_acquire(queue->bucket, exchange->request->credits, now);
            exchange->reports_start = queue->has_pending_start =
                dispatcher->backend.start && bucket_delays_starts(queue->bucket);
            persist_bucket(dispatcher, queue, now);
            g_queue_push_tail_link(granted, &exchange->link);
        }
    }
    g_queue_unlink(&dispatcher->busy_queues, &queue->link);
    return TIME_ON_RELEASE;
}

void dispatcher_report_started(struct exchange *exchange)
{
    if (!exchange->reports_start)
        return;
    LOCK_GUARD(&exchange->dispatcher->mutex);
    exchange->reports_start = exchange->queue->has_pending_start = false;
    bucket_record_start(exchange->queue->bucket, clock_get_monotonic_ms());
    uv_async_send(&exchange->dispatcher->wake);
}

void dispatcher_deliver(struct exchange *exchange, struct response *response, struct parse_result *result)
{
    dispatcher_report_started(exchange);
    exchange->response = response;
    exchange->result = result;
    if (exchange->queue) {
        LOCK_GUARD(&exchange->dispatcher->mutex);
        int64_t now = clock_get_monotonic_ms();
        response->ready_in_ms = MAX(response->ready_in_ms, bucket_get_delay_ms(exchange->queue->bucket, now));
        bucket_record_response(exchange->queue->bucket, now);
    }
    exchange->done(exchange);
}

static void on_fetched(void *exchange, struct response *response)
{
    dispatcher_deliver(exchange, response, nullptr);
}

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

static void on_pause_elapsed(uv_timer_t *timer)
{
    struct exchange *exchange = timer->data;
    g_hash_table_remove(exchange->dispatcher->pause_timers, timer);
    uv_close((uv_handle_t *)timer, free_handle);
    dispatcher_deliver(exchange, response_new_empty(), nullptr);
}

static void start_exchange(struct dispatcher *dispatcher, struct exchange *exchange)
{
    if (!exchange->request->url) {
        uv_timer_t *timer = g_new(uv_timer_t, 1);
        uv_timer_init(dispatcher->timer.loop, timer);
        timer->data = exchange;
        g_hash_table_add(dispatcher->pause_timers, timer);
        uv_timer_start(timer, on_pause_elapsed, dispatcher->is_aborted ? 0 : exchange->request->pause_ms, 0);
    } else if (!dispatcher->backend.start || !dispatcher->backend.start(dispatcher->backend.self, exchange)) {
        dispatcher_report_started(exchange);
        fetcher_start(dispatcher->fetcher, exchange->request, on_fetched, exchange);
    }
}

static void on_timer(uv_timer_t *timer);

static void dispatch_exchanges(struct dispatcher *dispatcher)
{
    int64_t now = clock_get_monotonic_ms(), next_time = TIME_ON_RELEASE;
    GQueue deferred = G_QUEUE_INIT;
    pthread_mutex_lock(&dispatcher->mutex);
    GQueue granted = dispatcher->unlimited_exchanges;
    g_queue_init(&dispatcher->unlimited_exchanges);
    for (GList *link = dispatcher->busy_queues.head, *next_link; link; link = next_link) {
        next_link = link->next;
        int64_t queue_time = grant_slots(dispatcher, link->data, now, &granted, &deferred);
        next_time = MIN(next_time, queue_time);
    }
    pthread_mutex_unlock(&dispatcher->mutex);

    if (next_time != TIME_ON_RELEASE)
        uv_timer_start(&dispatcher->timer, on_timer, MIN(next_time - now, TIMER_MAX_MS), 0);
    for (GList *link; (link = g_queue_pop_head_link(&granted));)
        start_exchange(dispatcher, link->data);
    complete_exchanges(&deferred);
}

static void on_timer(uv_timer_t *timer)
{
    dispatch_exchanges(timer->data);
}

static void on_wake(uv_async_t *wake)
{
    dispatch_exchanges(wake->data);
}

struct dispatcher *dispatcher_new(uv_loop_t *loop, const struct fetcher_options *options,
                                  bucket_changed_fn *on_bucket_changed, void *owner)
{
    struct dispatcher *dispatcher = g_new0(struct dispatcher, 1);
    uv_async_init(loop, &dispatcher->wake, on_wake);
    uv_timer_init(loop, &dispatcher->timer);
    dispatcher->wake.data = dispatcher->timer.data = dispatcher;
    dispatcher->options = options;
    dispatcher->fetcher = fetcher_new(loop, options);
    dispatcher->on_bucket_changed = on_bucket_changed;
    dispatcher->owner = owner;
    dispatcher->pause_timers = g_hash_table_new(nullptr, nullptr);
    pthread_mutex_init(&dispatcher->mutex, nullptr);
    dispatcher->queues = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, free_queue);
    return dispatcher;
}

void dispatcher_restore_bucket(struct dispatcher *dispatcher, const char *name, const char *state)
{
    LOCK_GUARD(&dispatcher->mutex);
    int64_t now = clock_get_monotonic_ms();
    bucket_restore(get_queue(dispatcher, name)->bucket, state, now, clock_get_unix_ms() - now);
}

void dispatcher_set_backend(struct dispatcher *dispatcher, struct transport_backend backend)
{
    dispatcher->backend = backend;
}

/* Services count quotas for each credential, so a new secret gets a new bucket. The caller frees the name. */
static char *make_bucket_name(const struct dispatcher *dispatcher, const struct request *request)
{
    g_autofree char *origin = request->rate_limit.bucket ? nullptr : url_get_origin(request->url);
    g_autofree char *secret = fetcher_options_get_secret(dispatcher->options, request->secret.name);
    const char *name = origin                       ? strstr(origin, "://") + 3
                       : request->rate_limit.bucket ? request->rate_limit.bucket
                                                    : "";
    if (!secret)
        return g_strdup(name);
    /* The name is stored, so the digest is too short to help in guessing a password. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
    return g_strdup_printf("%s%s%.*s", name, CREDENTIAL_SEPARATOR, CREDENTIAL_DIGEST_LENGTH, digest);
}

void dispatcher_send(struct dispatcher *dispatcher, struct exchange *exchange)
{
    const struct request *request = exchange->request;
    g_autofree char *name = request->url ? make_bucket_name(dispatcher, request) : nullptr;
    exchange->dispatcher = dispatcher;
    exchange->link = (GList){exchange};

    pthread_mutex_lock(&dispatcher->mutex);
    struct bucket_queue *queue = exchange->queue = name ? get_queue(dispatcher, name) : nullptr;
    if (queue) {
        bucket_set_client_limit(queue->bucket, exchange->client, &request->rate_limit);
        if (!queue->waiting.head)
            g_queue_push_tail_link(&dispatcher->busy_queues, &queue->link);
    }
    g_queue_push_tail_link(queue ? &queue->waiting : &dispatcher->unlimited_exchanges, &exchange->link);
    pthread_mutex_unlock(&dispatcher->mutex);
    uv_async_send(&dispatcher->wake);
}

void dispatcher_release(struct exchange *exchange, const struct fetch_outcome *outcome)
{
    struct bucket_queue *queue = g_steal_pointer(&exchange->queue);
    if (!queue)
        return;
    LOCK_GUARD(&exchange->dispatcher->mutex);
    int64_t now = clock_get_monotonic_ms();
    bucket_release(queue->bucket, exchange->request->credits, exchange->response->sent, outcome, now);
    persist_bucket(exchange->dispatcher, queue, now);
    if (queue->waiting.head)
        uv_async_send(&exchange->dispatcher->wake);
}

void dispatcher_cancel_client(struct dispatcher *dispatcher, const void *client)
{
    GQueue deferred = G_QUEUE_INIT;
    GHashTableIter queues;
    struct bucket_queue *queue;
    int64_t now = clock_get_monotonic_ms();
    pthread_mutex_lock(&dispatcher->mutex);
    for (g_hash_table_iter_init(&queues, dispatcher->queues);
         g_hash_table_iter_next(&queues, nullptr, (void **)&queue);) {
        bucket_remove_client(queue->bucket, client);
        for (GList *link = queue->waiting.head, *next_link; link; link = next_link) {
            next_link = link->next;
            if (((struct exchange *)link->data)->client != client)
                continue;
            g_queue_unlink(&queue->waiting, link);
            defer_exchange(link->data, &deferred, "the request was withdrawn", 1);
            if (!queue->waiting.head)
                g_queue_unlink(&dispatcher->busy_queues, &queue->link);
        }
        if (!queue->waiting.head && bucket_is_idle(queue->bucket, now))
            g_hash_table_iter_remove(&queues);
    }
    pthread_mutex_unlock(&dispatcher->mutex);
    uv_async_send(&dispatcher->wake);
    complete_exchanges(&deferred);
}

void dispatcher_abort(struct dispatcher *dispatcher)
{
    pthread_mutex_lock(&dispatcher->mutex);
    dispatcher->is_aborted = true;
    pthread_mutex_unlock(&dispatcher->mutex);
    dispatch_exchanges(dispatcher);
    fetcher_abort(dispatcher->fetcher);
    if (dispatcher->backend.abort)
        dispatcher->backend.abort(dispatcher->backend.self);
    g_autoptr(GList) pause_timers = g_hash_table_get_keys(dispatcher->pause_timers);
    for (GList *timer = pause_timers; timer; timer = timer->next)
        on_pause_elapsed(timer->data);
}

static void free_dispatcher(uv_handle_t *handle)
{
    struct dispatcher *dispatcher = handle->data;
    g_hash_table_unref(dispatcher->queues);
    g_hash_table_unref(dispatcher->pause_timers);
    g_free(dispatcher);
}

static void close_timer(uv_handle_t *handle)
{
    uv_close((uv_handle_t *)&((struct dispatcher *)handle->data)->timer, free_dispatcher);
}

void dispatcher_close(struct dispatcher *dispatcher)
{
    fetcher_close(dispatcher->fetcher);
    uv_timer_stop(&dispatcher->timer);
    uv_close((uv_handle_t *)&dispatcher->wake, close_timer);
}
