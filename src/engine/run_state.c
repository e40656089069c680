#include "engine/run_state.h"

#include "engine/admission.h"
#include "engine/labeler.h"
#include "engine/planner.h"
#include "engine/ranker.h"
#include "engine/revisit_queue.h"
#include "engine/source_set.h"
#include "engine/stopping_report.h"

static const char *const failure_kind_names[] = {"", "credentials", "address", "judge", "seeds", nullptr};

struct run_state {
    struct run_status status;
    bool is_paused, is_shutting_down;
    enum failure_kind failure;
    char *error_message; /* of the failure, or of the lack of seeds */
    char *wait_reason;
    struct stopping_report *stopping_report;
};

struct run_state *run_state_new(bool is_paused)
{
    struct run_state run_state = {
        {is_paused ? SESSION_PAUSED : SESSION_RUNNING}, is_paused, .stopping_report = stopping_report_new()};
    return g_memdup2(&run_state, sizeof run_state);
}

void run_state_free(struct run_state *run_state)
{
    g_free(run_state->error_message);
    g_free(run_state->wait_reason);
    stopping_report_free(run_state->stopping_report);
    g_free(run_state);
}

const struct run_status *run_state_get_status(const struct run_state *run_state)
{
    return &run_state->status;
}

struct stopping_report *run_state_get_stopping_report(const struct run_state *run_state)
{
    return run_state->stopping_report;
}

const char *failure_kind_get_name(enum failure_kind kind)
{
    return kind ? failure_kind_names[kind] : nullptr;
}

void run_state_set_paused(struct run_state *run_state, bool is_paused)
{
    run_state->is_paused = is_paused;
}

bool run_state_is_paused(const struct run_state *run_state)
{
    return run_state->is_paused;
}

static void set_error_message(struct run_state *run_state, const char *message)
{
    g_free(run_state->error_message);
    run_state->status.error_message = run_state->error_message = g_strdup(message);
}

void run_state_set_failure(struct run_state *run_state, enum failure_kind kind, const char *message)
{
    run_state->failure = kind;
    run_state->status = (struct run_status){kind ? SESSION_FAILED : SESSION_RUNNING, .failure = kind};
    set_error_message(run_state, message);
}

void run_state_begin_shutdown(struct run_state *run_state)
{
    run_state->is_shutting_down = true;
}

bool run_state_is_shutting_down(const struct run_state *run_state)
{
    return run_state->is_shutting_down;
}

void run_state_write_checkpoint(const struct run_state *run_state, json_t *checkpoint)
{
    json_object_update_new(checkpoint, json_pack("{sbss*ss*}", "paused", run_state->is_paused, "error_kind",
                                                 failure_kind_get_name(run_state->failure), "error",
                                                 run_state->failure ? run_state->error_message : nullptr));
    stopping_report_write_checkpoint(run_state->stopping_report, checkpoint);
}

void run_state_read_checkpoint(struct run_state *run_state, const json_t *checkpoint)
{
    run_state_set_failure(run_state, json_get_choice(checkpoint, "error_kind", failure_kind_names, FAILURE_NONE),
                          json_get_string(checkpoint, "error"));
    run_state->is_paused = json_get_boolean(checkpoint, "paused", false);
    stopping_report_read_checkpoint(run_state->stopping_report, checkpoint);
}

/* Whether a later run is still looking for new candidates, without which the recall of the last one would stand. */
static bool is_updating(const struct engine *engine)
{
    return run_log_get_number(engine->run_log) > 1 &&
           (revisit_queue_get_size(engine->revisit_queue) || admission_count_expansions(engine->admission) ||
            provenance_count_in_state(engine->provenance, ORIGIN_QUEUED) ||
            scheduler_get_state(engine->scheduler)->action_count >
                scheduler_get_state(engine->scheduler)->held_page_count);
}

static enum stop_reason check_stop_rules(const struct engine *engine)
{
    /* The rules apply to the current run. */
    const struct run_start *start = run_log_get_current(engine->run_log);
    int64_t step_count = engine->network->step_count - start->step_count;
    if ((int64_t)screening_get_label_count(engine->screening, LABEL_TARGET) - start->target_count >=
        engine->spec->stop_targets)
        return STOP_TARGETS;
    if (planner_get_node_capacity(engine) <= 0 && !admission_count_imported(engine->admission))
        return STOP_BUDGET;
    if (MIN((int64_t)screening_get_consecutive_misses(engine->screening), step_count) >= engine->spec->stop_misses)
        return STOP_MISSES;
    return !is_updating(engine) && stopping_report_should_stop(engine->run_state->stopping_report, engine) ? STOP_RECALL
                                                                                                           : STOP_NONE;
}

struct scheduler_limits run_state_get_limits(const struct engine *engine)
{
    const struct run_state *run_state = engine->run_state;
    stopping_report_track_pool(run_state->stopping_report, engine);
    return (struct scheduler_limits){run_state->is_shutting_down || run_state->failure, run_state->is_paused,
                                     check_stop_rules(engine) != STOP_NONE, planner_get_node_capacity(engine)};
}

void run_state_mark_busy(struct run_state *run_state)
{
    if (!run_state->failure)
        run_state->status = (struct run_status){run_state->is_paused ? SESSION_PAUSED : SESSION_RUNNING};
}

/* The pools' states as one. */
static struct pool_state sum_pools(const struct engine *engine)
{
    struct pool_state sum = {};
    for (int source = 0; source < scheduler_get_pool_count(engine->scheduler); source++) {
        const struct pool_state *pool = scheduler_get_pool_state(engine->scheduler, source);
        sum.active_count += pool->active_count;
        sum.delayed_count += pool->delayed_count;
        sum.is_starved |= pool->is_starved;
        if (pool->wait.cause && (!sum.wait.cause || pool->wait.until < sum.wait.until))
            sum.wait = pool->wait;
    }
    return sum;
}

static struct run_status make_waiting(enum wait_cause cause, const char *reason)
{
    return (struct run_status){SESSION_WAITING, .wait = {cause, reason}};
}

static struct run_status make_finished(enum stop_reason reason)
{
    return (struct run_status){SESSION_FINISHED, reason};
}

static bool owes_lists(const struct engine *engine)
{
    return issue_log_count_in_state(engine->issue_log, ISSUE_CUT_SHORT, ISSUE_RETRYABLE) ||
           scheduler_get_state(engine->scheduler)->held_page_count;
}

static struct run_status explain_idle(const struct engine *engine)
{
    const struct scheduler_state *scheduler = scheduler_get_state(engine->scheduler);
    struct pool_state pools = sum_pools(engine);
    enum stop_reason stop_reason = check_stop_rules(engine);
    bool has_nodes = frontier_get_size(engine->frontier) || revisit_queue_get_size(engine->revisit_queue) ||
                     admission_count_expansions(engine->admission);
    bool is_manual = labeler_get_ops(engine->labeler)->is_manual, has_reviews = labeler_count_open_reviews(engine);
    bool is_behind_reviewer =
        has_reviews && planner_get_review_capacity(engine) <= 0 && !scheduler->reserved_node_count;
    struct run_status running = {SESSION_RUNNING},
                      reviewing = make_waiting(WAIT_REVIEWER, "records are waiting for review");

    if (pools.active_count)
        return running;
    if (stop_reason && !scheduler->in_flight_count && !pools.delayed_count && !pools.wait.cause)
        return make_finished(stop_reason);
    if (is_behind_reviewer && (admission_count_imported(engine->admission) || pools.wait.cause == WAIT_SOURCE))
        return reviewing;
    bool has_opening_host = has_nodes && !is_behind_reviewer && !ranker_is_external(engine->ranker) &&
                            scheduler->next_opening_time < (pools.wait.until ? pools.wait.until : UNLIMITED);
    if (pools.wait.cause && !has_opening_host)
        return (struct run_status){SESSION_WAITING, .wait = pools.wait};
    if (scheduler->in_flight_count)
        return running;
    if (pools.is_starved || (has_nodes && planner_is_out_of_requests(engine, 0)))
        return make_finished(STOP_BUDGET);
    if (has_opening_host)
        return running;
    if (has_nodes && ranker_is_external(engine->ranker) && !pools.delayed_count)
        return make_waiting(WAIT_STEP, "the strategy is external: POST /step fetches a node");
    if (has_reviews && (is_manual || is_behind_reviewer))
        return reviewing;
    return pools.delayed_count ? running : make_finished(owes_lists(engine) ? STOP_INCOMPLETE : STOP_EXHAUSTED);
}

/* With every seed gone there is nothing to crawl from, which a user must not mistake for a finished search. */
static void fail_without_seeds(const struct engine *engine)
{
    void *seed = json_object_iter((json_t *)issue_log_get_dropped_seeds(engine->issue_log));
    if (!seed || engine->network->step_count)
        return;
    g_autofree char *message = g_strdup_printf("no seed could be fetched; \"%s\": %s", json_object_iter_key(seed),
                                               json_get_string(json_object_iter_value(seed), "reason"));
    engine->run_state->status = (struct run_status){SESSION_FAILED, .failure = FAILURE_SEEDS};
    set_error_message(engine->run_state, message);
}

void run_state_mark_idle(const struct engine *engine)
{
    struct run_state *run_state = engine->run_state;
    struct run_status *status = &run_state->status;
    if (run_state->is_shutting_down && (status->state == SESSION_FINISHED || status->state == SESSION_FAILED))
        return;
    run_state_mark_busy(run_state);
    if (run_state->failure || run_state->is_paused || run_state->is_shutting_down)
        return;
    *status = explain_idle(engine);
    if (status->stop_reason == STOP_EXHAUSTED)
        fail_without_seeds(engine);
    if (status->wait.reason) {
        g_free(run_state->wait_reason);
        status->wait.reason = run_state->wait_reason = g_strdup(status->wait.reason);
    }
}
