/* Whether a session runs, and why not: the user's pause, a failure, the stop rules, and what it waits for. */
#pragma once

#include "engine/components.h"
#include "engine/session_state.h"

enum stop_reason : uint8_t {
    STOP_NONE,
    STOP_TARGETS,
    STOP_BUDGET,
    STOP_MISSES,
    STOP_RECALL,
    STOP_EXHAUSTED,
    STOP_INCOMPLETE
};
enum failure_kind : uint8_t { FAILURE_NONE, FAILURE_CREDENTIALS, FAILURE_ADDRESS, FAILURE_JUDGE, FAILURE_SEEDS };

/* As of the last poll. */
struct run_status {
    enum session_state state;
    enum stop_reason stop_reason; /* if finished */
    struct wait wait;             /* if waiting */
    enum failure_kind failure;    /* if failed */
    const char *error_message;    /* likewise */
};

struct run_state *run_state_new(bool is_paused);
void run_state_free(struct run_state *run_state);
const struct run_status *run_state_get_status(const struct run_state *run_state);
struct stopping_report *run_state_get_stopping_report(const struct run_state *run_state);
const char *failure_kind_get_name(enum failure_kind kind);

void run_state_set_paused(struct run_state *run_state, bool is_paused);
bool run_state_is_paused(const struct run_state *run_state);
/* The session sends nothing until this is called with FAILURE_NONE. */
void run_state_set_failure(struct run_state *run_state, enum failure_kind kind, const char *message);
void run_state_begin_shutdown(struct run_state *run_state);
bool run_state_is_shutting_down(const struct run_state *run_state);
/* Adds its stored part to a checkpoint, and reads it back. */
void run_state_write_checkpoint(const struct run_state *run_state, json_t *checkpoint);
void run_state_read_checkpoint(struct run_state *run_state, const json_t *checkpoint);

struct scheduler_limits run_state_get_limits(const struct engine *engine);
/* Updates the status after a poll that did something, or after one that found nothing to do. */
void run_state_mark_busy(struct run_state *run_state);
void run_state_mark_idle(const struct engine *engine);
