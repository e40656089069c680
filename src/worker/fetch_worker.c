#include "worker/fetch_worker.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "worker/job_executor.h"
#include "worker/protocol.h"

constexpr int HEARTBEAT_TIMEOUT_MS = 10 * HEARTBEAT_INTERVAL_MS;
constexpr int LEAVING_POLL_MS = 10;
constexpr int CLOCK_DRIFT_MS = 1;
constexpr int64_t CLOCK_MAX = INT64_MAX / 16;

struct daemon_run {
    struct coordinator coordinator;
    struct fetch_worker *worker;
    char *name, *run, *contact;
    struct fetcher_options options;
    struct subscriber *job_subscriber; /* nullptr if it is of another version */
    int64_t last_received_at;
};

/* A message that the delivery thread passes to the loop. */
struct queued_message {
    void (*handle)(struct fetch_worker *worker, const struct bus_message *message);
    struct bus_message message;
};

struct fetch_worker {
    uv_timer_t timer;
    uv_async_t wake;
    struct bus *bus;
    struct job_executor *executor;
    struct fetch_rules rules;
    char *name;
    int connections;
    GPtrArray *daemons;
    bool is_full;           /* it has logged that it cannot serve another daemon */
    int64_t leave_deadline; /* 0 unless it is leaving */

    pthread_mutex_t mutex;
    GQueue messages;
};

static void free_queued_message(void *data)
{
    struct queued_message *queued = data;
    g_free((char *)queued->message.subject);
    g_free((char *)queued->message.reply);
    g_free((char *)queued->message.bytes);
    g_free(queued);
}

static void enqueue_message(struct fetch_worker *worker,
                            void (*handle)(struct fetch_worker *, const struct bus_message *),
                            const struct bus_message *message)
{
    struct queued_message *queued = g_new(struct queued_message, 1);
    *queued = (struct queued_message){handle,
                                      {g_strdup(message->subject), g_strdup(message->reply),
                                       g_memdup2(message->bytes, message->size), message->size}};
    LOCK_GUARD(&worker->mutex);
    g_queue_push_tail(&worker->messages, queued);
    uv_async_send(&worker->wake);
}

static void handle_messages(uv_async_t *wake)
{
    struct fetch_worker *worker = wake->data;
    pthread_mutex_lock(&worker->mutex);
    GQueue messages = worker->messages;
    g_queue_init(&worker->messages);
    pthread_mutex_unlock(&worker->mutex);
    for (struct queued_message *queued; (queued = g_queue_pop_head(&messages)); free_queued_message(queued))
        queued->handle(worker, &queued->message);
}

static void send_heartbeat(struct fetch_worker *worker, bool has_left)
{
    if (bus_get_error_message(worker->bus))
        return;
    json_t *served_runs = json_object();
    for (unsigned i = 0; i < worker->daemons->len; i++)
        json_object_set_new(served_runs, ((struct daemon_run *)worker->daemons->pdata[i])->run, json_true());
    g_autofree char *subject = bus_format_subject(worker->bus, "hello"),
                    *host = g_utf8_make_valid(g_get_host_name(), -1);
    control_message_send(worker->bus, subject,
                         json_pack("{sssssssIsisisosbsb}", "id", worker->name, "host", host, "version", PACKAGE_VERSION,
                                   "clock", (json_int_t)clock_get_monotonic_ms(), "connections", worker->connections,
                                   "in_flight", job_executor_count_in_flight(worker->executor), "serves", served_runs,
                                   "leaving", worker->leave_deadline != 0, "left", has_left));
}

static struct daemon_run *find_daemon(const struct fetch_worker *worker, const char *run)
{
    for (unsigned i = 0; i < worker->daemons->len; i++)
        if (g_str_equal(((struct daemon_run *)worker->daemons->pdata[i])->run, run))
            return worker->daemons->pdata[i];
    return nullptr;
}

/* Returns its queued jobs, and aborts its transfers. */
static void free_daemon(void *data)
{
    struct daemon_run *daemon = data;
    job_executor_return_jobs(daemon->worker->executor, &daemon->coordinator);
    if (daemon->job_subscriber && !daemon->worker->leave_deadline)
        bus_unsubscribe(daemon->worker->bus, daemon->job_subscriber);
    fetcher_close(daemon->coordinator.fetcher);
    g_free(daemon->name);
    g_free(daemon->run);
    g_free(daemon->contact);
    g_free(daemon);
}

static void handle_job(struct fetch_worker *worker, const struct bus_message *job)
{
    struct daemon_run *daemon = worker->leave_deadline ? nullptr : find_daemon(worker, strrchr(job->subject, '.') + 1);
    job_executor_submit(worker->executor, daemon ? &daemon->coordinator : nullptr, job);
}

static void on_job(void *worker, const struct bus_message *message)
{
    enqueue_message(worker, handle_job, message);
}

static char *get_contact(void *data)
{
    const struct daemon_run *daemon = data;
    return g_strdup(daemon->worker->rules.contact ? daemon->worker->rules.contact : daemon->contact);
}

static struct daemon_run *add_daemon(struct fetch_worker *worker, const char *run, const json_t *welcome)
{
    struct daemon_run *daemon = g_new(struct daemon_run, 1);
    *daemon = (struct daemon_run){.worker = worker,
                                  .name = g_strdup(control_message_get_name(welcome, "daemon")),
                                  .run = g_strdup(run),
                                  .options = {worker->rules.policy, worker->rules.proxy, daemon, get_contact}};
    daemon->coordinator = (struct coordinator){fetcher_new(worker->timer.loop, &daemon->options), -CLOCK_MAX};
    g_ptr_array_add(worker->daemons, daemon);
    worker->is_full = false;
    g_autofree char *version = text_to_single_line(json_get_string(welcome, "version"), 80);
    if (!g_str_equal(version, PACKAGE_VERSION)) {
        log_error("daemon %s refuses this worker: it is version %s, and this worker is " PACKAGE_VERSION, run, version);
        return daemon;
    }
    g_autofree char *subject = bus_format_subject(worker->bus, "jobs.%s", run);
    daemon->job_subscriber = bus_subscribe(worker->bus, subject, "workers", on_job, worker);
    log_info("working for daemon %s", run);
    send_heartbeat(worker, false);
    return daemon;
}

/* The daemon read its clock between the heartbeat and now, which bounds the offset on both sides. The upper bound is
 * used, so a job never seems younger than it is. An earlier, tighter bound is kept while it is still possible. */
static void update_clock_offsets(struct coordinator *coordinator, const json_t *welcome)
{
    int64_t daemon_time = 0, heartbeat_time = 0, unix_time = 0;
    field_read_integer(welcome, "", "clock", 0, CLOCK_MAX, &daemon_time, nullptr);
    field_read_integer(welcome, "", "your_clock", 0, CLOCK_MAX, &heartbeat_time, nullptr);
    field_read_integer(welcome, "", "unix", 0, CLOCK_MAX, &unix_time, nullptr);
    int64_t previous_offset = coordinator->clock_offset + CLOCK_DRIFT_MS;
    coordinator->clock_offset = previous_offset >= daemon_time - clock_get_monotonic_ms()
                                    ? MIN(previous_offset, daemon_time - heartbeat_time)
                                    : daemon_time - heartbeat_time;
    coordinator->unix_offset = unix_time - daemon_time;
}

static void handle_welcome(struct fetch_worker *worker, const struct bus_message *message)
{
    g_autoptr(json_t) welcome = control_message_parse(message);
    const char *run = control_message_get_name(welcome, "run"), *contact = json_get_string(welcome, "contact");
    if (!run || !json_get_string(welcome, "version") || worker->leave_deadline)
        return;
    struct daemon_run *daemon = find_daemon(worker, run);
    if (!daemon && worker->daemons->len >= DAEMONS_MAX) {
        if (!worker->is_full)
            log_warning("daemon %s is not served: a worker serves at most %d daemons", run, DAEMONS_MAX);
        worker->is_full = true;
        return;
    }
    daemon = daemon ? daemon : add_daemon(worker, run, welcome);
    daemon->last_received_at = clock_get_monotonic_ms();
    update_clock_offsets(&daemon->coordinator, welcome);
    g_free(daemon->contact);
    daemon->contact = contact ? text_to_single_line(contact, 500) : nullptr;
}

static void on_welcome(void *worker, const struct bus_message *message)
{
    enqueue_message(worker, handle_welcome, message);
}

/* A restarted daemon does not know the jobs of its previous run, so they would exceed their hosts' rate limits. */
static void handle_announcement(struct fetch_worker *worker, const struct bus_message *message)
{
    g_autoptr(json_t) announcement = control_message_parse(message);
    const char *name = control_message_get_name(announcement, "daemon"),
               *run = control_message_get_name(announcement, "run");
    for (unsigned i = worker->daemons->len; name && i-- > 0;) {
        const struct daemon_run *daemon = worker->daemons->pdata[i];
        if (!g_strcmp0(daemon->name, name) && g_strcmp0(daemon->run, run))
            g_ptr_array_remove_index(worker->daemons, i);
    }
    if (run)
        send_heartbeat(worker, false);
}

static void on_announcement(void *worker, const struct bus_message *message)
{
    enqueue_message(worker, handle_announcement, message);
}

static void on_heartbeat_timer(uv_timer_t *timer)
{
    struct fetch_worker *worker = timer->data;
    if (bus_is_closed(worker->bus)) {
        fetch_worker_leave(worker, 0);
        return;
    }
    job_executor_return_jobs(worker->executor, nullptr);
    for (unsigned i = worker->daemons->len; i-- > 0;) {
        const struct daemon_run *daemon = worker->daemons->pdata[i];
        if (clock_get_monotonic_ms() - daemon->last_received_at > HEARTBEAT_TIMEOUT_MS &&
            !daemon->coordinator.job_count)
            g_ptr_array_remove_index(worker->daemons, i);
    }
    send_heartbeat(worker, false);
}

static void on_leave_timer(uv_timer_t *timer)
{
    struct fetch_worker *worker = timer->data;
    if (clock_get_monotonic_ms() >= worker->leave_deadline)
        g_ptr_array_set_size(worker->daemons, 0);
    for (unsigned i = 0; i < worker->daemons->len; i++) {
        const struct daemon_run *daemon = worker->daemons->pdata[i];
        if (daemon->job_subscriber && !bus_is_drained(worker->bus, daemon->job_subscriber))
            return;
    }
    handle_messages(&worker->wake);
    if (!job_executor_count_in_flight(worker->executor))
        uv_stop(timer->loop);
}

void fetch_worker_leave(struct fetch_worker *worker, int64_t grace_ms)
{
    bool is_first_call = !worker->leave_deadline;
    worker->leave_deadline = clock_get_monotonic_ms() + grace_ms;
    if (!is_first_call)
        return;
    send_heartbeat(worker, false);
    for (unsigned i = 0; i < worker->daemons->len; i++) {
        struct daemon_run *daemon = worker->daemons->pdata[i];
        if (daemon->job_subscriber)
            bus_drain(daemon->job_subscriber);
        job_executor_return_jobs(worker->executor, &daemon->coordinator);
    }
    uv_timer_start(&worker->timer, on_leave_timer, 0, LEAVING_POLL_MS);
}

void fetch_worker_set_rules(struct fetch_worker *worker, struct fetch_rules rules)
{
    worker->rules = rules;
    for (unsigned i = 0; i < worker->daemons->len; i++) {
        struct daemon_run *daemon = worker->daemons->pdata[i];
        daemon->options.policy = rules.policy;
        daemon->options.proxy = rules.proxy;
    }
}

const char *fetch_worker_get_name(const struct fetch_worker *worker)
{
    return worker->name;
}

struct fetch_worker *fetch_worker_open(uv_loop_t *loop, const struct worker_options *options, struct fetch_rules rules,
                                       GError **error)
{
    g_autofree char *name = make_process_name(g_get_host_name());
    struct bus *bus = bus_open(options, name, error);
    if (!bus)
        return nullptr;
    struct fetch_worker *worker = g_new(struct fetch_worker, 1);
    *worker = (struct fetch_worker){.bus = bus,
                                    .rules = rules,
                                    .name = g_strdup(name),
                                    .connections = options->connections ? options->connections : CONNECTIONS_DEFAULT,
                                    .daemons = g_ptr_array_new_with_free_func(free_daemon),
                                    .mutex = PTHREAD_MUTEX_INITIALIZER};
    worker->executor = job_executor_new(loop, bus, worker->name, worker->connections);
    uv_async_init(loop, &worker->wake, handle_messages);
    uv_timer_init(loop, &worker->timer);
    worker->wake.data = worker->timer.data = worker;
    g_autofree char *welcome_subject = bus_format_subject(bus, "welcome.%s", name),
                    *announcement_subject = bus_format_subject(bus, "call");
    bus_subscribe(bus, welcome_subject, nullptr, on_welcome, worker);
    bus_subscribe(bus, announcement_subject, nullptr, on_announcement, worker);
    uv_timer_start(&worker->timer, on_heartbeat_timer, 0, HEARTBEAT_INTERVAL_MS);
    return worker;
}

static void free_worker(uv_handle_t *handle)
{
    g_free(handle->data);
}

static void close_timer(uv_handle_t *handle)
{
    uv_close((uv_handle_t *)&((struct fetch_worker *)handle->data)->timer, free_worker);
}

bool fetch_worker_close(struct fetch_worker *worker, GError **error)
{
    bool ok =
        !bus_is_closed(worker->bus) || error_set(error, ERROR_UNAVAILABLE, "%s", bus_get_error_message(worker->bus));
    send_heartbeat(worker, true);
    g_ptr_array_unref(worker->daemons);
    bus_close(worker->bus);
    job_executor_free(worker->executor);
    g_queue_clear_full(&worker->messages, free_queued_message);
    g_free(worker->name);
    uv_timer_stop(&worker->timer);
    uv_close((uv_handle_t *)&worker->wake, close_timer);
    return ok;
}
