/* One session of the daemon. Its engine belongs to its command queue: responses, finished commits and API handlers
 * are all commands, and one thread at a time runs them. The engine is loaded on demand, and unloaded when unused. */
#pragma once

#include "service/committer.h"
#include "service/session_environment.h"

typedef struct session Session;

/* Any thread; these never wait. */
struct session *session_ref(struct session *session);
void session_unref(struct session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_unref)

int64_t session_get_id(const struct session *session);
struct publisher *session_get_publisher(struct session *session);
/* The committed status, as a new reference to an object that must not be changed. */
json_t *session_get_status(struct session *session);

/* For handlers, which run as fibers.
 *
 * session_acquire queues the handler as a command and loads the engine if necessary. From then on the handler owns
 * the engine and the crawl stands still, so it should be brief, and it must not suspend (store_write, a write to a
 * download) before session_release. */
[[nodiscard]] struct engine *session_acquire(struct session *session, GError **error);
/* Releases the engine, then suspends until the engine's present state is committed: afterwards the store has every
 * node and step that the handler saw. */
bool session_release(struct session *session, enum engine_change change, GError **error);
/* Between the two: lets the crawl go on until `condition` holds, for at most `timeout_ms`. It also returns early if
 * the daemon or the session is stopping, or if the store fails. The handler owns the engine again afterwards. */
void session_wait_until(struct session *session, bool (*condition)(const struct engine *engine), int64_t timeout_ms);
/* Between the two: starts the next run of a finished session. */
[[nodiscard]] bool session_start_run(struct session *session, GError **error);

/* For the registry. */

/* An unloaded session with its stored status, of which it takes ownership. */
struct session *session_new_stored(struct session_environment *environment, int64_t id, json_t *status);
/* Starts an engine from the request `spec` and stores it; suspends meanwhile. `key` may be nullptr. */
[[nodiscard]] struct session *session_create(struct session_environment *environment, const json_t *spec,
                                             const struct idempotency_key *key, GError **error);

enum session_event {
    SESSION_EVENT_CREATED,
    SESSION_EVENT_START,          /* crawl, if the session is running or waiting; else follow its schedule */
    SESSION_EVENT_SECRET_CHANGED, /* retry, if it waits for a quota or has failed on credentials */
    SESSION_EVENT_SHUTDOWN,       /* send nothing more, and commit */
    SESSION_EVENT_DELETED,
};
/* Delivers the notification that the store has for the session. Any thread. */
void session_wake_notifier(struct session *session);
/* Any thread. */
void session_post_event(struct session *session, enum session_event event);
