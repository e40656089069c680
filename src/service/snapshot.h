/* The state of a session as of its last commit. A snapshot is immutable, so any thread reads it without waiting for
 * the session. Any thread may call these functions. */
#pragma once

#include "base/json.h"
#include "base/reference_count.h"
#include "service/timers.h"

/* The default `limit` of GET /next. */
constexpr uint32_t SNAPSHOT_UPCOMING_COUNT = 20;

typedef struct snapshot {
    struct reference_count references;
    uint64_t version; /* counts from 1 */
    json_t *status;
    GArray *upcoming;     /* of struct node_view; nullptr unless the session is running and GET /next is in use */
    int64_t published_at; /* monotonic */
} Snapshot;

void snapshot_unref(struct snapshot *snapshot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_unref)

/* Holds the current snapshot of one session, and logs when the session finishes, fails or starts waiting. */
struct publisher;

struct publisher *publisher_new(struct timers *timers);
void publisher_free(struct publisher *publisher);

/* Publishes the first snapshot. Takes ownership of `status`. */
void publisher_start(struct publisher *publisher, int64_t session_id, json_t *status);
/* Takes ownership of `status` and of `upcoming`, which may be nullptr. */
void publisher_publish(struct publisher *publisher, json_t *status, GArray *upcoming);
/* Publishes the current status with the keys of `changes` replaced, for a state that cannot be stored. Takes
 * ownership of `changes`. */
void publisher_amend(struct publisher *publisher, json_t *changes);
int64_t publisher_get_session_id(const struct publisher *publisher);
/* Ends the present waits. */
void publisher_wake_subscribers(struct publisher *publisher);
/* Ends every wait, now and in future. */
void publisher_close(struct publisher *publisher);

/* The current snapshot if it is recent and has `upcoming`, else nullptr. Capturing those nodes slows the crawl, so it
 * is needed only for a while after each such call. */
struct snapshot *publisher_get_upcoming(struct publisher *publisher);
bool publisher_needs_upcoming(const struct publisher *publisher, int64_t now);

/* A new reference. */
struct snapshot *publisher_get_snapshot(struct publisher *publisher);
/* Suspends until the current snapshot is newer than `version`, for at most `timeout_ms`. Returns the current snapshot,
 * or nullptr once the publisher is closed. */
struct snapshot *publisher_wait_for_snapshot(struct publisher *publisher, uint64_t version, int64_t timeout_ms);
