#include "service/session.h"

#include <inttypes.h>
#include <malloc.h>

#include "base/clock.h"
#include "base/fiber.h"
#include "base/log.h"
#include "service/request_driver.h"
#include "service/schedule.h"
#include "store/sessions.h"

constexpr int64_t UNLOAD_AFTER_MS = 600'000;
/* A schedule follows the wall clock, which may be set while a timer runs. */
constexpr int64_t SCHEDULE_CHECK_INTERVAL_MS = 60'000;

enum session_phase { PHASE_UNLOADED, PHASE_LOADED, PHASE_SHUTTING_DOWN, PHASE_DELETED };

struct session {
    struct reference_count references;
    struct session_environment *environment;
    int64_t id;
    struct command_queue *queue;
    struct publisher *publisher;
    struct notifier *notifier;
    struct timer wake_timer;

    /* Only commands use the rest. */
    enum session_phase phase;
    struct engine *engine; /* nullptr while it is not in memory, like the next two */
    struct request_driver *driver;
    struct committer *committer;
    struct fiber *owner;      /* the handler that is running as a command */
    GQueue condition_waiters; /* of struct condition_waiter */
    int64_t used_at;
};

struct condition_waiter {
    GList link;
    struct fiber *fiber;
    bool (*condition)(const struct engine *engine);
    int64_t deadline;
};

struct session *session_ref(struct session *session)
{
    reference_count_increment(&session->references);
    return session;
}

static void free_engine(struct session *session)
{
    g_clear_pointer(&session->driver, request_driver_free);
    g_clear_pointer(&session->committer, committer_free);
    g_clear_pointer(&session->engine, engine_free);
}

void session_unref(struct session *session)
{
    if (!session || !reference_count_decrement(&session->references))
        return;
    timers_set(session->environment->timers, &session->wake_timer, TIMER_NEVER);
    free_engine(session);
    notifier_free(session->notifier);
    publisher_free(session->publisher);
    command_queue_free(session->queue);
    g_free(session);
}

int64_t session_get_id(const struct session *session)
{
    return session->id;
}

struct publisher *session_get_publisher(struct session *session)
{
    return session->publisher;
}

json_t *session_get_status(struct session *session)
{
    g_autoptr(Snapshot) snapshot = publisher_get_snapshot(session->publisher);
    return json_incref(snapshot->status);
}

static void load_record(void *data, node_t node, uint32_t step, struct loaded_record *out)
{
    struct session *session = data;
    g_autoptr(GError) error = nullptr;
    /* Without the record the source requests it again, so nothing is lost. */
    if (!store_load_record(session->environment->store, session->id, node, step, out, &error))
        log_warning("session %" PRId64 ": %s", session->id, error->message);
}

static char *get_llm_url(void *session)
{
    return settings_get_llm_url(((struct session *)session)->environment->source_provider->settings);
}

static struct engine *open_engine(struct session *session, const json_t *spec, GError **error)
{
    g_autofree char *contact = nullptr;
    struct engine_context context = {.source =
                                         source_provider_get_context(session->environment->source_provider, &contact),
                                     .load_record = load_record,
                                     .owner = session,
                                     .get_llm_url = get_llm_url};
    return engine_open(spec, &context, error);
}

static void attach_engine(struct session *session)
{
    struct session_environment *environment = session->environment;
    session->driver = request_driver_new(environment->dispatcher, session->engine, session->queue);
    session->committer = committer_new(environment->store, session->engine, session->id, session->queue,
                                       session->publisher, session->notifier);
    session->phase = PHASE_LOADED;
}

static bool load_engine(struct session *session, GError **error)
{
    session->used_at = clock_get_monotonic_ms();
    if (session->phase == PHASE_DELETED)
        return error_set(error, ERROR_NOT_FOUND, "the session was deleted");
    if (session->engine)
        return true;
    if (session->phase == PHASE_SHUTTING_DOWN)
        return error_set(error, ERROR_CANCELLED, "the daemon is stopping");
    struct store *store = session->environment->store;
    g_autoptr(json_t) spec = store_load_session_spec(store, session->id, error);
    session->engine = spec ? open_engine(session, spec, error) : nullptr;
    if (!session->engine || !store_load_session(store, session->id, session->engine, error)) {
        free_engine(session);
        return false;
    }
    attach_engine(session);
    return true;
}

static void unload_engine(struct session *session)
{
    request_driver_cancel_queued(session->driver);
    free_engine(session);
    session->phase = session->phase == PHASE_LOADED ? PHASE_UNLOADED : session->phase;
    malloc_trim(0);
}

static void run_handler(struct session *session, struct fiber *fiber)
{
    session->owner = fiber;
    fiber_resume(fiber);
    g_assert(!session->owner); /* else the handler suspended without releasing the session */
}

/* Runs the first handler whose wait is over, if there is one. Else lowers *wake_time to the earliest deadline. */
static bool resume_condition_waiter(struct session *session, int64_t *wake_time)
{
    bool ends_all = session->phase != PHASE_LOADED || committer_is_failing(session->committer);
    for (GList *link = session->condition_waiters.head; link; link = link->next) {
        struct condition_waiter *waiter = link->data;
        if (ends_all || waiter->condition(session->engine) || waiter->deadline <= clock_get_monotonic_ms()) {
            g_queue_unlink(&session->condition_waiters, link);
            run_handler(session, waiter->fiber);
            return true;
        }
        *wake_time = MIN(*wake_time, waiter->deadline);
    }
    return false;
}

bool session_start_run(struct session *session, GError **error)
{
    g_autoptr(json_t) status = session_get_status(session);
    if (!engine_refresh(session->engine, read_status_time(status, "created"), clock_get_unix_ms(), error))
        return false;
    committer_record_change(session->committer, ENGINE_CHANGED);
    return true;
}

static void report_load_failure(struct session *session, const GError *error)
{
    publisher_amend(session->publisher,
                    json_pack("{sssnsnss}", "state", "failed", "waiting", "next_run", "error", error->message));
}

/* Starts a run if one is due. Returns when to call it again, or TIMER_NEVER. */
static int64_t follow_schedule(struct session *session)
{
    /* The snapshot is current only while nothing is uncommitted. The end of a commit wakes the session. */
    if (session->phase > PHASE_LOADED || (session->engine && (engine_get_state(session->engine) != SESSION_FINISHED ||
                                                              !committer_is_idle(session->committer))))
        return TIMER_NEVER;
    g_autoptr(json_t) status = session_get_status(session);
    int64_t due_time = read_status_time(status, "next_run"), delay_ms = due_time - clock_get_unix_ms();
    if (!due_time)
        return TIMER_NEVER;
    if (delay_ms > 0)
        return clock_get_monotonic_ms() + MIN(delay_ms, SCHEDULE_CHECK_INTERVAL_MS);
    g_autoptr(GError) error = nullptr;
    if (!session->engine && !load_engine(session, &error))
        report_load_failure(session, error);
    else if (session_start_run(session, nullptr)) /* a loaded engine is finished only after its first poll */
        log_info("session %" PRId64 " starts run %" PRId64 " on its schedule", session->id,
                 json_get_integer(status, "run", 1) + 1);
    return 0;
}

/* Runs after each batch of commands: sends requests, resumes handlers, commits, and sets the timer. */
static bool advance_session(void *data)
{
    struct session *session = data;
    int64_t schedule_time = follow_schedule(session);
    if (!session->engine) {
        timers_set(session->environment->timers, &session->wake_timer, schedule_time);
        return false;
    }
    int64_t wake_time;
    do
        wake_time = request_driver_poll(session->driver);
    while (resume_condition_waiter(session, &wake_time));

    int64_t now = clock_get_monotonic_ms();
    enum session_state state = engine_get_state(session->engine);
    if (session->phase == PHASE_LOADED && (state == SESSION_RUNNING || state == SESSION_WAITING))
        session->used_at = now;
    else if (session->phase != PHASE_LOADED || !engine_is_stepping(session->engine))
        request_driver_cancel_queued(session->driver);
    int64_t commit_time = committer_commit_if_due(session->committer, now);

    bool is_unused = session->phase == PHASE_DELETED || now - session->used_at >= UNLOAD_AFTER_MS;
    if (is_unused && !session->condition_waiters.length && request_driver_is_idle(session->driver) &&
        committer_is_idle(session->committer))
        unload_engine(session);
    if (schedule_time == TIMER_NEVER) /* the poll may have shown that the session is finished */
        schedule_time = follow_schedule(session);
    wake_time = MIN(wake_time, schedule_time);
    if (session->phase != PHASE_LOADED) {
        timers_set(session->environment->timers, &session->wake_timer, schedule_time);
    } else if (wake_time > now) {
        int64_t unload_time = MAX(session->used_at + UNLOAD_AFTER_MS, now + TIMER_MAX_MS);
        timers_set(session->environment->timers, &session->wake_timer, MIN(MIN(wake_time, commit_time), unload_time));
    }
    return session->engine && wake_time <= now;
}

static void retain_for_work(void *data)
{
    session_ref(data)->environment->pending_work_count++;
}

static void release_after_work(void *data)
{
    struct session_environment *environment = ((struct session *)data)->environment;
    session_unref(data);
    environment->pending_work_count--;
}

static void wake_session(void *session)
{
    command_queue_post(((struct session *)session)->queue, nullptr, PRIORITY_BACKGROUND);
}

static struct session *allocate_session(struct session_environment *environment)
{
    struct session *session = g_new(struct session, 1);
    struct command_queue_owner owner = {session, retain_for_work, release_after_work, advance_session};
    *session = (struct session){.environment = environment,
                                .queue = command_queue_new(environment->pool, owner),
                                .publisher = publisher_new(environment->timers),
                                .wake_timer = {wake_session, session}};
    session->notifier = notifier_new(environment, session->queue, session->publisher);
    return session;
}

struct session *session_new_stored(struct session_environment *environment, int64_t id, json_t *status)
{
    struct session *session = allocate_session(environment);
    session->id = id;
    publisher_start(session->publisher, id, status);
    return session;
}

struct session *session_create(struct session_environment *environment, const json_t *spec,
                               const struct idempotency_key *key, GError **error)
{
    g_autoptr(Session) session = allocate_session(environment);
    if (!notifier_check_target(json_object_get(spec, "notify"), error) ||
        !(session->engine = open_engine(session, spec, error)) || !engine_start(session->engine, error) ||
        !(session->id = committer_insert_session(environment->store, session->engine, session->publisher, key, error)))
        return nullptr;
    attach_engine(session);
    if (json_is_object(json_object_get(spec, "notify"))) /* it may have finished already */
        notifier_wake(session->notifier);
    session->used_at = clock_get_monotonic_ms();
    return g_steal_pointer(&session);
}

struct handler_command {
    struct queued_command command;
    struct session *session;
    struct fiber *fiber;
    enum task_priority priority;
};

static void run_handler_command(void *data)
{
    struct handler_command *handler = data;
    struct session *session = handler->session;
    if (session->phase == PHASE_UNLOADED && handler->priority == PRIORITY_INTERACTIVE) /* loading can take seconds */
        command_queue_post(session->queue, &handler->command, handler->priority = PRIORITY_BACKGROUND);
    else
        run_handler(session, handler->fiber);
}

static void post_handler_command(struct fiber *, void *data)
{
    struct handler_command *handler = data;
    command_queue_post(handler->session->queue, &handler->command, handler->priority);
}

struct engine *session_acquire(struct session *session, GError **error)
{
    struct fiber *fiber = fiber_get_current();
    struct handler_command handler = {
        {run_handler_command, &handler}, session, fiber, MIN(fiber_get_priority(fiber), PRIORITY_BACKGROUND)};
    fiber_suspend(post_handler_command, &handler);
    if (load_engine(session, error))
        return session->engine;
    session->owner = nullptr;
    fiber_yield(fiber_get_priority(fiber));
    return nullptr;
}

bool session_release(struct session *session, enum engine_change change, GError **error)
{
    session->owner = nullptr;
    if (session->phase == PHASE_DELETED) {
        fiber_yield(fiber_get_priority(fiber_get_current()));
        return error_set(error, ERROR_NOT_FOUND, "the session was deleted");
    }
    committer_record_change(session->committer, change);
    return committer_wait_for_commit(session->committer, error);
}

void session_wait_until(struct session *session, bool (*condition)(const struct engine *engine), int64_t timeout_ms)
{
    struct condition_waiter waiter = {{&waiter}, session->owner, condition, clock_get_monotonic_ms() + timeout_ms};
    g_queue_push_tail_link(&session->condition_waiters, &waiter.link);
    session->owner = nullptr;
    fiber_suspend(nullptr, nullptr);
}

void session_wake_notifier(struct session *session)
{
    notifier_wake(session->notifier);
}

struct event_command {
    struct queued_command command;
    struct session *session;
    enum session_event event;
};

/* Whether the event concerns a session with this committed status. */
static bool is_event_relevant(enum session_event event, const json_t *status)
{
    enum session_state state = session_state_parse(json_get_string(status, "state"));
    if (event == SESSION_EVENT_SECRET_CHANGED)
        return !g_strcmp0(json_get_string(json_object_get(status, "waiting"), "for"), "quota") ||
               !g_strcmp0(json_get_string(status, "error_kind"), "credentials");
    return event != SESSION_EVENT_START || state == SESSION_RUNNING || state == SESSION_WAITING;
}

static void stop_session(struct session *session, enum session_phase phase)
{
    bool was_loaded = session->phase == PHASE_LOADED;
    session->phase = MAX(session->phase, phase);
    if (!was_loaded)
        return;
    engine_begin_shutdown(session->engine);
    committer_begin_shutdown(session->committer);
}

static void handle_event(void *data)
{
    g_autofree struct event_command *command = data;
    struct session *session = command->session;
    g_autoptr(GError) error = nullptr;
    if (command->event == SESSION_EVENT_SHUTDOWN || command->event == SESSION_EVENT_DELETED) {
        stop_session(session, command->event == SESSION_EVENT_DELETED ? PHASE_DELETED : PHASE_SHUTTING_DOWN);
    } else if (session->phase > PHASE_LOADED) {
        return;
    } else if (!load_engine(session, &error)) {
        report_load_failure(session, error);
    } else if (command->event == SESSION_EVENT_SECRET_CHANGED) {
        engine_retry_now(session->engine);
        committer_record_change(session->committer, ENGINE_CHANGED);
    }
}

void session_post_event(struct session *session, enum session_event event)
{
    g_autoptr(json_t) status = session_get_status(session);
    if (event == SESSION_EVENT_START && json_get_string(status, "next_run"))
        wake_session(session);
    if (!is_event_relevant(event, status))
        return;
    bool is_stop = event == SESSION_EVENT_SHUTDOWN || event == SESSION_EVENT_DELETED;
    if (is_stop)
        publisher_close(session->publisher);
    struct event_command *command = g_new(struct event_command, 1);
    *command = (struct event_command){{handle_event, command}, session, event};
    command_queue_post(session->queue, &command->command, is_stop ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND);
}
