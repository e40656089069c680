#include "worker/workers.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "worker/protocol.h"
#include "worker/worker_registry.h"

/* A job may wait for as long as its timeout before it starts, and as long again to be parsed and reported, but
 * within these bounds. */
constexpr int SLACK_MIN_MS = 1000;
constexpr int SLACK_MAX_MS = 5000;
constexpr int TICK_MS = 1000;
constexpr int NO_WORKER_RETRY_MS = 1000;
constexpr int FORWARDS_MAX = 6;

/* An exchange that was sent to the workers. The thread that removes it from the table delivers it, exactly once. */
struct remote_request {
    int64_t number;
    struct exchange *exchange;
    int64_t slack_ms, deadline;
    GString *chunks; /* of its result so far */
};

struct workers {
    uv_timer_t timer;
    struct dispatcher *dispatcher;
    const struct fetcher_options *fetcher_options;
    struct bus *bus;
    char *name, *run, *jobs_subject, *results_subject;

    pthread_mutex_t mutex;
    struct worker_registry *registry;
    GHashTable *remote_requests;
    int64_t last_number, lost_count;
};

static void free_remote_request(struct remote_request *remote)
{
    if (remote->chunks)
        g_string_free(remote->chunks, TRUE);
    g_free(remote);
}

/* Takes ownership of `error_message`. */
static void deliver_error(struct exchange *exchange, enum transport transport, char *error_message)
{
    struct response *response = response_new();
    response->transport = transport;
    response->error_message = error_message;
    response->sent = transport == TRANSPORT_BROKEN;
    response->received_at = clock_get_unix_ms();
    response->ready_in_ms = transport == TRANSPORT_NO_WORKER ? NO_WORKER_RETRY_MS : transport == TRANSPORT_DEFERRED;
    dispatcher_deliver(exchange, response, nullptr);
}

static void fail_request(struct remote_request *remote, enum transport transport, const char *error_message)
{
    deliver_error(remote->exchange, transport, g_strdup(error_message));
    free_remote_request(remote);
}

/* nullptr if a worker is ready. */
static char *explain_unavailable(struct workers *workers)
{
    const char *error_message = bus_get_error_message(workers->bus);
    LOCK_GUARD(&workers->mutex);
    return error_message                                    ? g_strdup(error_message)
           : worker_registry_count_ready(workers->registry) ? nullptr
                                                            : worker_registry_explain_unavailable(workers->registry);
}

/* Returns nullptr if the job exceeds the server's payload limit even without `serialized_config`. */
static GString *encode_job(struct workers *workers, struct job_message job)
{
    for (;; job.serialized_config = nullptr) {
        GString *message = job_message_encode(&job);
        if (message->len <= bus_get_max_payload(workers->bus))
            return message;
        g_string_free(message, TRUE);
        if (!job.serialized_config)
            return nullptr;
    }
}

static bool start_exchange(void *self, struct exchange *exchange)
{
    struct workers *workers = self;
    const struct request *request = exchange->request;
    if (!exchange->serialized_config || request->secret.name)
        return false;
    char *unavailable_reason = explain_unavailable(workers);
    if (unavailable_reason) {
        deliver_error(exchange, TRANSPORT_NO_WORKER, unavailable_reason);
        return true;
    }

    int64_t slack_ms = CLAMP(request->timeout_ms, SLACK_MIN_MS, SLACK_MAX_MS),
            start_deadline = clock_get_monotonic_ms() + slack_ms;
    pthread_mutex_lock(&workers->mutex);
    unsigned other_worker_count = MAX(worker_registry_count_ready(workers->registry), 1) - 1;
    pthread_mutex_unlock(&workers->mutex);
    g_autoptr(GString) message = encode_job(
        workers, (struct job_message){MIN(2 * other_worker_count, FORWARDS_MAX), exchange->reports_start,
                                      start_deadline, exchange->serialized_config, (struct request *)request});
    if (!message)
        return false;

    struct remote_request *remote = g_new(struct remote_request, 1);
    *remote = (struct remote_request){++workers->last_number, exchange, slack_ms,
                                      start_deadline + request->timeout_ms + slack_ms};
    g_autofree char *reply = g_strdup_printf("%s.%" PRId64, workers->results_subject, remote->number);
    pthread_mutex_lock(&workers->mutex);
    g_hash_table_insert(workers->remote_requests, &remote->number, remote);
    pthread_mutex_unlock(&workers->mutex);
    /* A failed publish may still have reached the server, so the job waits for its deadline like any other. */
    bus_publish(workers->bus, workers->jobs_subject, reply, message->str, message->len);
    return true;
}

static void deliver_result(struct workers *workers, struct remote_request *remote, const char *bytes, size_t size)
{
    struct result_message result;
    if (!result_message_decode(bytes, size, &result)) {
        log_warning("a worker sent a result that cannot be read");
        fail_request(remote, TRANSPORT_BROKEN, "a worker's result could not be read");
        return;
    }
    pthread_mutex_lock(&workers->mutex);
    worker_registry_count_job(workers->registry, result.worker);
    pthread_mutex_unlock(&workers->mutex);
    dispatcher_deliver(remote->exchange, result.response, result.result);
    free_remote_request(remote);
}

/* Returns whether the result is complete; `chunk` then covers all of it. A chunk out of sequence is ignored. */
static bool append_chunk(struct remote_request *remote, const struct bus_message *report, struct result_chunk *chunk)
{
    if (!result_chunk_decode(report, chunk) || chunk->offset != (remote->chunks ? remote->chunks->len : 0))
        return false;
    if (chunk->size == chunk->total)
        return true;
    remote->chunks = remote->chunks ? remote->chunks : g_string_new(nullptr);
    g_string_append_len(remote->chunks, chunk->bytes, (gssize)chunk->size);
    remote->deadline = MAX(remote->deadline, clock_get_monotonic_ms() + remote->slack_ms);
    chunk->bytes = remote->chunks->str;
    chunk->size = remote->chunks->len;
    return chunk->size == chunk->total;
}

/* Returns the request if this report completes it. */
static struct remote_request *handle_report(struct workers *workers, const struct bus_message *report,
                                            struct result_chunk *chunk)
{
    int64_t number = g_ascii_strtoll(strrchr(report->subject, '.') + 1, nullptr, 10);
    LOCK_GUARD(&workers->mutex);
    struct remote_request *remote = g_hash_table_lookup(workers->remote_requests, &number);
    if (!remote)
        return nullptr;
    int kind = report->size ? *report->bytes : REPORT_RETURNED;
    if (kind == REPORT_STARTED)
        dispatcher_report_started(remote->exchange);
    if (kind != REPORT_RETURNED && !(kind == REPORT_CHUNK && append_chunk(remote, report, chunk)))
        return nullptr;
    g_hash_table_remove(workers->remote_requests, &number);
    return remote;
}

static void on_report(void *workers, const struct bus_message *report)
{
    struct result_chunk chunk = {0};
    struct remote_request *remote = handle_report(workers, report, &chunk);
    if (!remote)
        return;
    if (chunk.size)
        deliver_result(workers, remote, chunk.bytes, chunk.size);
    else if (report->size)
        fail_request(remote, TRANSPORT_DEFERRED, "no worker had room for it in time");
    else
        fail_request(remote, TRANSPORT_NO_WORKER, "no worker is connected any more");
}

static void on_heartbeat(void *self, const struct bus_message *message)
{
    struct workers *workers = self;
    g_autoptr(json_t) heartbeat = control_message_parse(message);
    int64_t now = clock_get_monotonic_ms();
    pthread_mutex_lock(&workers->mutex);
    bool is_registered = worker_registry_handle_heartbeat(workers->registry, heartbeat, workers->run, now);
    pthread_mutex_unlock(&workers->mutex);
    if (!is_registered)
        return;
    g_autofree char *contact = workers->fetcher_options->contact(workers->fetcher_options->owner);
    g_autofree char *subject =
        bus_format_subject(workers->bus, "welcome.%s", control_message_get_name(heartbeat, "id"));
    control_message_send(workers->bus, subject,
                         json_pack("{sssssssIsIsO*ss*}", "daemon", workers->name, "run", workers->run, "version",
                                   PACKAGE_VERSION, "clock", (json_int_t)now, "unix", (json_int_t)clock_get_unix_ms(),
                                   "your_clock", json_object_get(heartbeat, "clock"), "contact", contact));
}

/* Until its deadline a job may still be in flight, even if its worker sends no heartbeats. */
static void expire_requests(struct workers *workers, int64_t cutoff, const char *error_message)
{
    g_autoptr(GPtrArray) expired = g_ptr_array_new();
    GHashTableIter remote_requests;
    struct remote_request *remote;
    pthread_mutex_lock(&workers->mutex);
    for (g_hash_table_iter_init(&remote_requests, workers->remote_requests);
         g_hash_table_iter_next(&remote_requests, nullptr, (void **)&remote);) {
        if (remote->deadline >= cutoff)
            continue;
        g_ptr_array_add(expired, remote);
        g_hash_table_iter_remove(&remote_requests);
    }
    workers->lost_count += expired->len;
    pthread_mutex_unlock(&workers->mutex);
    for (unsigned i = 0; i < expired->len; i++)
        fail_request(expired->pdata[i], TRANSPORT_BROKEN, error_message);
}

static void on_tick(uv_timer_t *timer)
{
    struct workers *workers = timer->data;
    expire_requests(workers, clock_get_monotonic_ms(), "no result came from a worker in time");
    LOCK_GUARD(&workers->mutex);
    worker_registry_update(workers->registry, clock_get_monotonic_ms());
}

static void abort_requests(void *workers)
{
    expire_requests(workers, INT64_MAX, "the daemon is stopping");
}

static void announce_run(struct workers *workers, const char *run)
{
    g_autofree char *subject = bus_format_subject(workers->bus, "call");
    control_message_send(workers->bus, subject, json_pack("{ssss*}", "daemon", workers->name, "run", run));
}

/* The name is stable across restarts, so that workers drop the jobs of the previous run. */
static char *make_daemon_name(const char *state_directory)
{
    g_autofree char *directory = g_canonicalize_filename(state_directory, nullptr);
    g_autofree char *identity = g_strconcat(g_get_host_name(), directory, nullptr);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
}

struct workers *workers_open(uv_loop_t *loop, struct dispatcher *dispatcher,
                             const struct fetcher_options *fetcher_options, const struct worker_options *options,
                             const char *state_directory, GError **error)
{
    g_autofree char *run = make_process_name(g_get_host_name());
    struct bus *bus = bus_open(options, run, error);
    if (!bus)
        return nullptr;
    struct workers *workers = g_new(struct workers, 1);
    *workers = (struct workers){.dispatcher = dispatcher,
                                .fetcher_options = fetcher_options,
                                .bus = bus,
                                .name = make_daemon_name(state_directory),
                                .run = g_strdup(run),
                                .jobs_subject = bus_format_subject(bus, "jobs.%s", run),
                                .results_subject = bus_format_subject(bus, "results.%s", run),
                                .mutex = PTHREAD_MUTEX_INITIALIZER,
                                .registry = worker_registry_new(),
                                .remote_requests = g_hash_table_new(g_int64_hash, g_int64_equal)};
    g_autofree char *report_subject = g_strconcat(workers->results_subject, ".*", nullptr),
                    *heartbeat_subject = bus_format_subject(bus, "hello");
    bus_subscribe(bus, report_subject, nullptr, on_report, workers);
    bus_subscribe(bus, heartbeat_subject, nullptr, on_heartbeat, workers);
    announce_run(workers, run);

    uv_timer_init(loop, &workers->timer);
    workers->timer.data = workers;
    uv_timer_start(&workers->timer, on_tick, TICK_MS, TICK_MS);
    dispatcher_set_backend(dispatcher, (struct transport_backend){workers, start_exchange, abort_requests});
    return workers;
}

static void free_workers(uv_handle_t *timer)
{
    struct workers *workers = timer->data;
    worker_registry_free(workers->registry);
    g_hash_table_unref(workers->remote_requests);
    g_free(workers->name);
    g_free(workers->run);
    g_free(workers->jobs_subject);
    g_free(workers->results_subject);
    g_free(workers);
}

void workers_close(struct workers *workers)
{
    dispatcher_set_backend(workers->dispatcher, (struct transport_backend){0});
    announce_run(workers, nullptr);
    bus_close(workers->bus);
    uv_close((uv_handle_t *)&workers->timer, free_workers);
}

json_t *workers_describe(struct workers *workers)
{
    if (!workers)
        return json_pack("{sbsbsnsis[]}", "enabled", false, "connected", false, "problem", "lost_jobs", 0, "workers");
    g_autofree char *unavailable_reason = explain_unavailable(workers);
    bool is_connected = !bus_get_error_message(workers->bus);
    LOCK_GUARD(&workers->mutex);
    return json_pack("{sbsbss?sIso}", "enabled", true, "connected", is_connected, "problem", unavailable_reason,
                     "lost_jobs", (json_int_t)workers->lost_count, "workers",
                     worker_registry_describe(workers->registry));
}
