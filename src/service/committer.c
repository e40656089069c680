#include "service/committer.h"

#include "base/clock.h"
#include "base/fiber.h"
#include "service/node_views.h"
#include "service/schedule.h"
#include "store/notifications.h"
#include "store/sessions.h"

/* A commit costs as much as several fetches, so a running session commits them in batches. */
constexpr int64_t COMMIT_INTERVAL_MS = 50;
constexpr int64_t MODEL_INTERVAL_MS = 1000;
constexpr int64_t FORECAST_INTERVAL_MS = 500;
/* A session that a reviewer is working on waits again after every label. */
constexpr int64_t REVIEW_NOTIFICATION_GAP_MS = 60'000;

enum commit_state {
    COMMIT_NONE,
    COMMIT_IN_PROGRESS,
    COMMIT_ABANDONED, /* its journal is lost, so no later one may be stored */
};

struct committer {
    struct store *store;
    struct engine *engine;
    int64_t session_id;
    struct command_queue *queue;
    struct publisher *publisher;
    struct notifier *notifier;
    json_t *created, *forecast;
    int64_t committed_at, model_committed_at, forecast_at;
    enum session_state committed_state;
    int64_t committed_run;
    int64_t review_wait_ended_at; /* TIMER_NEVER while the session waits for a reviewer */
    enum engine_change pending_change;

    enum commit_state state;
    GQueue current_waiters, next_waiters; /* of struct commit_waiter */
    GError *storage_error;                /* of the last attempt */

    /* The writer thread uses these while a commit is in progress. */
    struct session_commit save;
    GArray *upcoming;
    char *notification_target; /* nullptr unless the commit is to be notified */
    const struct idempotency_key *idempotency_key;
    atomic_bool has_waiters, is_shutting_down;
};

struct commit_waiter {
    GList link;
    struct fiber *fiber;
    GError **error;
    bool is_committed;
};

/* The outcome of one attempt, on its way from the writer thread to the command queue. */
struct commit_report {
    struct queued_command command;
    struct committer *committer;
    GError *error;
    bool is_final;
};

static bool is_waiting_for_reviewer(const json_t *status)
{
    return !g_strcmp0(json_get_string(json_object_get(status, "waiting"), "for"), "person");
}

struct committer *committer_new(struct store *store, struct engine *engine, int64_t session_id,
                                struct command_queue *queue, struct publisher *publisher, struct notifier *notifier)
{
    g_autoptr(Snapshot) snapshot = publisher_get_snapshot(publisher);
    struct committer *committer = g_new(struct committer, 1);
    *committer =
        (struct committer){store,
                           engine,
                           session_id,
                           queue,
                           publisher,
                           notifier,
                           .review_wait_ended_at = is_waiting_for_reviewer(snapshot->status) ? TIMER_NEVER : INT64_MIN,
                           .created = json_deep_copy(json_object_get(snapshot->status, "created")),
                           .committed_run = json_get_integer(snapshot->status, "run", 1),
                           .committed_state = session_state_parse(json_get_string(snapshot->status, "state"))};
    return committer;
}

void committer_free(struct committer *committer)
{
    json_decref(committer->created);
    json_decref(committer->forecast);
    g_clear_error(&committer->storage_error);
    g_free(committer);
}

/* Whether the session has just finished, failed or begun to wait for a reviewer. */
static bool detect_notification(struct committer *committer, const json_t *status, int64_t now)
{
    int64_t wait_ended_at = committer->review_wait_ended_at;
    bool is_waiting = is_waiting_for_reviewer(status);
    committer->review_wait_ended_at = is_waiting ? TIMER_NEVER : MIN(wait_ended_at, now);
    if (is_waiting)
        return wait_ended_at < now - REVIEW_NOTIFICATION_GAP_MS;
    enum session_state state = engine_get_state(committer->engine);
    /* A run that finds nothing to do ends within one commit. */
    bool is_new_run = json_get_integer(status, "run", 1) != committer->committed_run;
    return (state != committer->committed_state || is_new_run) &&
           (state == SESSION_FINISHED || state == SESSION_FAILED);
}

static void prepare_save(struct committer *committer, int64_t now)
{
    struct engine *engine = committer->engine;
    bool is_running = engine_get_state(engine) == SESSION_RUNNING && !committer->is_shutting_down;
    bool with_model = !is_running || now - committer->model_committed_at >= MODEL_INTERVAL_MS;
    if (!is_running || now - committer->forecast_at >= FORECAST_INTERVAL_MS) {
        json_decref(committer->forecast);
        committer->forecast = engine_get_forecast(engine);
        committer->forecast_at = now;
    }
    struct session_commit *save = &committer->save;
    *save = (struct session_commit){committer->session_id, .at = clock_get_unix_ms()};
    if (committer->pending_change == ENGINE_SPEC_CHANGED)
        save->spec = json_to_text(engine_get_spec(engine)->json);
    save->status = engine_get_status(engine, save->at - now);
    json_object_update_new(save->status,
                           json_pack("{so?so?so}", "forecast", json_deep_copy(committer->forecast), "created",
                                     json_deep_copy(committer->created), "updated", json_new_time(save->at)));
    json_object_set_new(save->status, "next_run", json_new_time(compute_next_run_time(save->status)));
    save->journal = engine_take_journal(engine, with_model, &save->reservation);
    const json_t *target = json_object_get(engine_get_spec(engine)->json, "notify");
    if (json_is_object(target) && detect_notification(committer, save->status, now))
        committer->notification_target = json_to_text(target);

    committer->model_committed_at = with_model ? now : committer->model_committed_at;
    committer->committed_at = now;
    committer->committed_run = json_get_integer(save->status, "run", 1);
    committer->committed_state = engine_get_state(engine);
    committer->pending_change = ENGINE_UNCHANGED;
}

static void clear_save(struct committer *committer)
{
    g_free(committer->save.spec);
    json_decref(committer->save.status);
    journal_free(committer->save.journal);
    g_clear_pointer(&committer->upcoming, g_array_unref);
    g_clear_pointer(&committer->notification_target, g_free);
}

/* Writer thread. */
static void write_save(struct db *db, void *data)
{
    struct committer *committer = data;
    store_save_session(db, &committer->save);
    if (committer->idempotency_key)
        store_save_idempotency_key(db, committer->save.session, committer->idempotency_key);
    if (committer->notification_target)
        store_save_notification(db, committer->save.session, committer->notification_target, committer->save.at);
}

int64_t committer_insert_session(struct store *store, struct engine *engine, struct publisher *publisher,
                                 const struct idempotency_key *key, GError **error)
{
    struct committer committer = {store,
                                  engine,
                                  .created = json_new_time(clock_get_unix_ms()),
                                  .pending_change = ENGINE_SPEC_CHANGED,
                                  .review_wait_ended_at = INT64_MIN,
                                  .idempotency_key = key};
    prepare_save(&committer, clock_get_monotonic_ms());
    committer.save.is_new = true;
    bool is_stored = store_write(store, write_save, &committer, error);
    if (is_stored) {
        engine_confirm_commit(engine);
        publisher_start(publisher, committer.save.session, g_steal_pointer(&committer.save.status));
    }
    clear_save(&committer);
    json_decref(committer.created);
    json_decref(committer.forecast);
    return is_stored ? committer.save.session : 0;
}

static bool set_storage_error(const struct committer *committer, GError **error)
{
    return error_set(error, ERROR_UNAVAILABLE, "the session cannot be saved at present: %s",
                     committer->storage_error->message);
}

static void wake_waiters(struct committer *committer, GQueue *waiters)
{
    for (GList *link; (link = g_queue_pop_head_link(waiters));) {
        struct commit_waiter *waiter = link->data;
        waiter->is_committed = !committer->storage_error || set_storage_error(committer, waiter->error);
        fiber_schedule(waiter->fiber);
    }
}

static void handle_report(void *data)
{
    g_autofree struct commit_report *report = data;
    struct committer *committer = report->committer;
    g_clear_error(&committer->storage_error);
    committer->storage_error = report->error;
    wake_waiters(committer, &committer->current_waiters);
    if (report->error)
        wake_waiters(committer, &committer->next_waiters);
    else
        engine_confirm_commit(committer->engine);
    committer->has_waiters = committer->next_waiters.length > 0;
    if (report->is_final) {
        committer->state = report->error ? COMMIT_ABANDONED : COMMIT_NONE;
        command_queue_release(committer->queue);
    }
}

/* Writer thread. */
static bool report_attempt(void *data, const GError *error, bool is_last_attempt)
{
    struct committer *committer = data;
    bool is_final = !error || is_last_attempt || committer->is_shutting_down;
    if (error)
        publisher_amend(committer->publisher, json_pack("{sssns{sssssn}}", "state", "waiting", "stop_reason", "waiting",
                                                        "for", "storage", "reason", error->message, "until"));
    else
        publisher_publish(committer->publisher, g_steal_pointer(&committer->save.status),
                          g_steal_pointer(&committer->upcoming));
    if (!error && committer->notification_target)
        notifier_wake(committer->notifier);
    if (is_final)
        clear_save(committer);
    struct commit_report *report = g_new(struct commit_report, 1);
    *report =
        (struct commit_report){{handle_report, report}, committer, error ? g_error_copy(error) : nullptr, is_final};
    /* Failures are always interactive, so that the final report cannot overtake them. */
    command_queue_post(committer->queue, &report->command,
                       error || committer->has_waiters ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND);
    return !is_final;
}

static bool has_uncommitted_changes(const struct committer *committer)
{
    return committer->pending_change || engine_has_changes(committer->engine) ||
           engine_get_state(committer->engine) != committer->committed_state;
}

int64_t committer_commit_if_due(struct committer *committer, int64_t now)
{
    if (committer->state != COMMIT_NONE || !has_uncommitted_changes(committer))
        return TIMER_NEVER;
    bool is_running = engine_get_state(committer->engine) == SESSION_RUNNING;
    bool is_urgent = !is_running || committer->next_waiters.length || committer->is_shutting_down ||
                     engine_needs_commit(committer->engine);
    if (!is_urgent && now < committer->committed_at + COMMIT_INTERVAL_MS)
        return committer->committed_at + COMMIT_INTERVAL_MS;

    if (is_running && publisher_needs_upcoming(committer->publisher, now))
        committer->upcoming = node_views_capture_upcoming(committer->engine, SNAPSHOT_UPCOMING_COUNT);
    prepare_save(committer, now);
    committer->state = COMMIT_IN_PROGRESS;
    committer->current_waiters = committer->next_waiters;
    g_queue_init(&committer->next_waiters);
    command_queue_retain(committer->queue);
    store_submit(committer->store, write_save, report_attempt, committer);
    return TIMER_NEVER;
}

void committer_record_change(struct committer *committer, enum engine_change change)
{
    committer->pending_change = MAX(committer->pending_change, change);
}

bool committer_wait_for_commit(struct committer *committer, GError **error)
{
    struct commit_waiter waiter = {{&waiter}, fiber_get_current(), error};
    bool needs_commit = has_uncommitted_changes(committer);
    if (committer->storage_error || (!needs_commit && committer->state == COMMIT_NONE)) {
        waiter.is_committed = !committer->storage_error || set_storage_error(committer, error);
        fiber_yield(fiber_get_priority(waiter.fiber));
        return waiter.is_committed;
    }
    if (needs_commit) /* the state may change back before the commit starts */
        committer_record_change(committer, ENGINE_CHANGED);
    g_queue_push_tail_link(needs_commit ? &committer->next_waiters : &committer->current_waiters, &waiter.link);
    committer->has_waiters = true;
    fiber_suspend(nullptr, nullptr);
    return waiter.is_committed;
}

void committer_begin_shutdown(struct committer *committer)
{
    committer->is_shutting_down = true;
}

bool committer_is_idle(const struct committer *committer)
{
    return committer->state == COMMIT_ABANDONED ||
           (committer->state == COMMIT_NONE && !has_uncommitted_changes(committer));
}

bool committer_is_failing(const struct committer *committer)
{
    return committer->storage_error;
}
