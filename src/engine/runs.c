/* Starts a session's later runs, and summarizes them. */
#include "engine/engine.h"

#include "engine/admission.h"
#include "engine/planner.h"
#include "engine/revisit_queue.h"
#include "engine/run_state.h"
#include "engine/searches.h"
#include "engine/source_set.h"

json_t *engine_summarize_run(const struct engine *engine)
{
    uint32_t run = run_log_get_number(engine->run_log), fetched_count = 0, target_count = 0;
    const struct run_start *start = run_log_get_start(engine->run_log, run);
    for (uint32_t step = start->step_count; step < engine->network->step_count; step++) {
        const struct node *node = get_node(engine, engine->network->steps[step]);
        fetched_count += node->state == NODE_FETCHED;
        target_count += node->state == NODE_FETCHED && node->label == LABEL_TARGET;
    }
    struct visit_counts counts = run_log_get_counts(engine->run_log);
    struct usage usage = engine_get_usage(engine);
    return json_pack("{si so si si si si si si s{sIsIso*}}", "run", run, "started", json_new_time(start->time),
                     "fetched", fetched_count, "targets", target_count, "checked", counts.checked, "changed",
                     counts.changed, "gone", counts.gone, "unchecked", revisit_queue_get_size(engine->revisit_queue),
                     "spent", "requests", (json_int_t)usage.requests, "credits", (json_int_t)usage.credits, "tokens",
                     usage.tokens ? json_integer(usage.tokens) : nullptr);
}

json_t *engine_list_runs(const struct engine *engine)
{
    json_t *runs = json_deep_copy(run_log_get_summaries(engine->run_log));
    json_array_append_new(runs, engine_summarize_run(engine));
    return runs;
}

/* A sitemap makes no step, so it is among the skipped nodes. */
static void fetch_skipped_roots_again(const struct engine *engine)
{
    for (node_t node = 0; node < engine->network->node_count; node++) {
        const struct node *node_data = get_node(engine, node);
        const struct source *source = source_set_get(engine->sources, corpus_get_info(engine->corpus, node).source);
        if (node_data->state != NODE_DROPPED || node_data->parent != NO_NODE || !source || source->caches_payloads ||
            !issue_log_has(engine->issue_log, node_data->id, ISSUE_SKIPPED, ISSUE_PERMANENT))
            continue;
        issue_log_remove_failures(engine->issue_log, node_data->id);
        admission_prioritize(engine, node);
    }
}

bool engine_refresh(struct engine *engine, int64_t created_at, int64_t now, GError **error)
{
    if (engine_get_state(engine) != SESSION_FINISHED || engine_get_in_flight_count(engine))
        return error_set(error, ERROR_CONFLICT, "only a finished session can be refreshed, and this one is %s",
                         session_state_get_name(engine_get_state(engine)));
    uint32_t run = run_log_get_number(engine->run_log);
    struct run_start ended = *run_log_get_start(engine->run_log, run);
    ended.time = run == 1 ? created_at : ended.time;
    json_t *summary = engine_summarize_run(engine);
    json_object_set_new(summary, "started", json_new_time(ended.time));
    run_log_set_run(engine->run_log, run, ended, summary);
    struct run_start start = {now,
                              engine->network->node_count,
                              engine->network->step_count,
                              corpus_count_charged_steps(engine->corpus),
                              engine_get_target_count(engine),
                              provenance_count_origins(engine->provenance)};
    run_log_set_run(engine->run_log, run + 1, start, nullptr);

    budget_restore(engine->budget, (struct usage){});
    for (uint8_t source = 0; source < source_set_get_count(engine->sources); source++)
        scheduler_restore_usage(engine->scheduler, source, (struct usage){});
    searches_repeat_queries(engine);
    fetch_skipped_roots_again(engine);
    engine_set_paused(engine, false);
    return true;
}
