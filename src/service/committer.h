/* Commits the changes of one loaded engine, one journal at a time, and publishes a snapshot after each commit. Only
 * the session's command queue may call it. */
#pragma once

#include "engine/engine.h"
#include "service/notifier.h"
#include "store/idempotency.h"

/* What a handler did to the engine. */
enum engine_change { ENGINE_UNCHANGED, ENGINE_CHANGED, ENGINE_SPEC_CHANGED };

struct committer;

/* For an engine that was restored from the store; `publisher` holds its stored status. */
struct committer *committer_new(struct store *store, struct engine *engine, int64_t session_id,
                                struct command_queue *queue, struct publisher *publisher, struct notifier *notifier);
void committer_free(struct committer *committer);
/* Stores a new engine and starts `publisher`; suspends meanwhile. `key` may be nullptr. Returns the session's id, or 0.
 */
[[nodiscard]] int64_t committer_insert_session(struct store *store, struct engine *engine, struct publisher *publisher,
                                               const struct idempotency_key *key, GError **error);

void committer_record_change(struct committer *committer, enum engine_change change);
/* Suspends the fiber that owns the session until the engine's present state is on disk, and so releases the session.
 * Fails if the store cannot be written. */
[[nodiscard]] bool committer_wait_for_commit(struct committer *committer, GError **error);
/* Starts a commit if one is due. Returns when to call it again, or TIMER_NEVER. */
int64_t committer_commit_if_due(struct committer *committer, int64_t now);

/* From now on every change is committed at once, and a commit that fails is not retried. */
void committer_begin_shutdown(struct committer *committer);
/* Whether no commit is in progress or needed. */
bool committer_is_idle(const struct committer *committer);
bool committer_is_failing(const struct committer *committer);
