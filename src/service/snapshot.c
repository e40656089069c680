#include "service/snapshot.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/fiber.h"
#include "base/lock.h"
#include "base/log.h"

constexpr int64_t UPCOMING_MAX_AGE_MS = 250;
constexpr int64_t UPCOMING_DEMAND_MS = 2000;

struct publisher {
    struct timers *timers;
    int64_t session_id;
    pthread_mutex_t mutex;
    struct snapshot *current;
    const char *reported_state; /* an interned string */
    GQueue subscribers;         /* the timers of the fibers that wait */
    bool is_closed;
    _Atomic int64_t upcoming_needed_until;
};

void snapshot_unref(struct snapshot *snapshot)
{
    if (!snapshot || !reference_count_decrement(&snapshot->references))
        return;
    json_decref(snapshot->status);
    g_clear_pointer(&snapshot->upcoming, g_array_unref);
    g_free(snapshot);
}

struct publisher *publisher_new(struct timers *timers)
{
    struct publisher *publisher = g_new(struct publisher, 1);
    *publisher = (struct publisher){timers, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return publisher;
}

void publisher_free(struct publisher *publisher)
{
    snapshot_unref(publisher->current);
    g_free(publisher);
}

static void log_state(int64_t session_id, const json_t *status)
{
    const char *state = json_get_string(status, "state");
    const json_t *waiting = json_object_get(status, "waiting");
    const char *reason = json_get_string(waiting, "reason"), *until = json_get_string(waiting, "until");
    if (g_str_equal(state, "finished"))
        log_info("session %" PRId64 " finished (%s): %" PRId64 " nodes fetched, %" PRId64 " targets", session_id,
                 json_get_string(status, "stop_reason"), json_get_integer(status, "fetched", 0),
                 json_get_integer(status, "targets", 0));
    else if (g_str_equal(state, "failed"))
        log_error("session %" PRId64 " failed: %s", session_id, json_get_string(status, "error"));
    else if (g_str_equal(state, "waiting"))
        log_info("session %" PRId64 " is waiting for %s%s%s%s%s", session_id, json_get_string(waiting, "for"),
                 until ? " until " : "", until ? until : "", reason ? ": " : "", reason ? reason : "");
}

/* Returns whether the state, or what the session waits for, is different from the last one reported. */
static bool update_reported_state(struct publisher *publisher, const json_t *status)
{
    const char *waits_for = json_get_string(json_object_get(status, "waiting"), "for");
    const char *state = g_intern_string(waits_for ? waits_for : json_get_string(status, "state"));
    /* Such a session runs briefly after each label or step, which would otherwise report every one of them. */
    bool is_interactive =
        publisher->reported_state && g_strv_contains(STRING_LIST("person", "step"), publisher->reported_state);
    if (state == publisher->reported_state || (is_interactive && !g_strcmp0(state, "running")))
        return false;
    publisher->reported_state = state;
    return true;
}

static void wake_subscribers(struct publisher *publisher)
{
    for (GList *link = publisher->subscribers.head; link; link = link->next)
        timers_fire_early(publisher->timers, link->data);
}

void publisher_publish(struct publisher *publisher, json_t *status, GArray *upcoming)
{
    struct snapshot *snapshot = g_new(struct snapshot, 1);
    *snapshot = (struct snapshot){.status = json_pack("{so}", "id", json_sprintf("%" PRId64, publisher->session_id)),
                                  .upcoming = upcoming,
                                  .published_at = clock_get_monotonic_ms()};
    json_object_update_new(snapshot->status, status);

    g_autoptr(Snapshot) previous = nullptr;
    LOCK_GUARD(&publisher->mutex);
    previous = publisher->current;
    snapshot->version = previous ? previous->version + 1 : 1;
    publisher->current = snapshot;
    if (update_reported_state(publisher, snapshot->status) && previous && !publisher->is_closed)
        log_state(publisher->session_id, snapshot->status);
    wake_subscribers(publisher);
}

void publisher_start(struct publisher *publisher, int64_t session_id, json_t *status)
{
    publisher->session_id = session_id;
    publisher_publish(publisher, status, nullptr);
}

void publisher_amend(struct publisher *publisher, json_t *changes)
{
    g_autoptr(Snapshot) snapshot = publisher_get_snapshot(publisher);
    json_t *status = json_copy(snapshot->status);
    json_object_update_new(status, changes);
    if (json_equal(status, snapshot->status))
        json_decref(status);
    else
        publisher_publish(publisher, status, nullptr);
}

int64_t publisher_get_session_id(const struct publisher *publisher)
{
    return publisher->session_id;
}

void publisher_wake_subscribers(struct publisher *publisher)
{
    LOCK_GUARD(&publisher->mutex);
    wake_subscribers(publisher);
}

void publisher_close(struct publisher *publisher)
{
    LOCK_GUARD(&publisher->mutex);
    publisher->is_closed = true;
    wake_subscribers(publisher);
}

struct snapshot *publisher_get_snapshot(struct publisher *publisher)
{
    LOCK_GUARD(&publisher->mutex);
    reference_count_increment(&publisher->current->references);
    return publisher->current;
}

struct snapshot *publisher_get_upcoming(struct publisher *publisher)
{
    int64_t now = clock_get_monotonic_ms();
    publisher->upcoming_needed_until = now + UPCOMING_DEMAND_MS;
    g_autoptr(Snapshot) snapshot = publisher_get_snapshot(publisher);
    return snapshot->upcoming && now - snapshot->published_at <= UPCOMING_MAX_AGE_MS ? g_steal_pointer(&snapshot)
                                                                                     : nullptr;
}

bool publisher_needs_upcoming(const struct publisher *publisher, int64_t now)
{
    return now < publisher->upcoming_needed_until;
}

static void signal_completion(void *completion)
{
    completion_signal(completion);
}

struct snapshot *publisher_wait_for_snapshot(struct publisher *publisher, uint64_t version, int64_t timeout_ms)
{
    struct completion woken;
    struct timer timer = {signal_completion, &woken};
    GList link = {&timer};
    completion_init(&woken);

    pthread_mutex_lock(&publisher->mutex);
    if (!publisher->is_closed && publisher->current->version <= version) {
        g_queue_push_tail_link(&publisher->subscribers, &link);
        timers_set(publisher->timers, &timer, clock_get_monotonic_ms() + timeout_ms);
        pthread_mutex_unlock(&publisher->mutex);
        completion_wait(&woken);
        pthread_mutex_lock(&publisher->mutex);
        g_queue_unlink(&publisher->subscribers, &link);
    }
    bool is_closed = publisher->is_closed;
    pthread_mutex_unlock(&publisher->mutex);
    return is_closed ? nullptr : publisher_get_snapshot(publisher);
}
