/* A session's status, and the other queries that read its state. */
#include "engine/engine.h"

#include <math.h>

#include "engine/admission.h"
#include "engine/labeler.h"
#include "engine/merger.h"
#include "engine/planner.h"
#include "engine/ranker.h"
#include "engine/recall.h"
#include "engine/run_state.h"
#include "engine/source_set.h"
#include "engine/stopping_report.h"
#include "engine/team.h"
#include "graph/embeddings.h"

constexpr size_t MISSING_SEEDS_SHOWN = 100;

enum session_state engine_get_state(const struct engine *engine)
{
    return run_state_get_status(engine->run_state)->state;
}

const struct network *engine_get_network(const struct engine *engine)
{
    return engine->network;
}

const struct frontier *engine_get_frontier(const struct engine *engine)
{
    return engine->frontier;
}

const struct source *engine_get_source(const struct engine *engine)
{
    return source_set_get(engine->sources, 0);
}

const struct spec *engine_get_spec(const struct engine *engine)
{
    return engine->spec;
}

struct usage engine_get_usage(const struct engine *engine)
{
    return budget_get_usage(engine->budget);
}

uint32_t engine_get_target_count(const struct engine *engine)
{
    return screening_get_label_count(engine->screening, LABEL_TARGET);
}

uint32_t engine_get_in_flight_count(const struct engine *engine)
{
    return scheduler_get_state(engine->scheduler)->in_flight_count;
}

struct node_decisions engine_get_decisions(const struct engine *engine, node_t node)
{
    return screening_get_decisions(engine->screening, node);
}

uint32_t engine_list_upcoming(const struct engine *engine, uint32_t limit, node_t *nodes)
{
    return admission_list_upcoming(engine, limit, nodes);
}

json_t *engine_get_recall_curve(const struct engine *engine)
{
    json_t *curve = recall_get_curve(engine);
    json_object_set_new(curve, "screening",
                        stopping_report_get_curve(run_state_get_stopping_report(engine->run_state), engine));
    return curve;
}

static json_t *make_limit(int64_t value)
{
    return value == UNLIMITED ? json_null() : json_integer(value);
}

static json_t *make_usage(struct usage usage)
{
    return json_pack("{sIsI}", "requests", (json_int_t)usage.requests, "credits", (json_int_t)usage.credits);
}

static json_t *make_wait(struct wait wait, int64_t clock_offset)
{
    static const char *const causes[] = {[WAIT_QUOTA] = "quota",
                                         [WAIT_WORKERS] = "workers",
                                         [WAIT_SOURCE] = "source",
                                         [WAIT_REVIEWER] = "person",
                                         [WAIT_STEP] = "step"};
    constexpr int64_t ROUND_UP_MS = 999; /* the time is shown in whole seconds */
    return !wait.cause ? json_null()
                       : json_pack("{ssss?so}", "for", causes[wait.cause], "reason", wait.reason, "until",
                                   json_new_time(wait.until ? wait.until + clock_offset + ROUND_UP_MS : 0));
}

static void set_count(json_t *status, const char *key, int64_t count)
{
    json_object_set_new_nocheck(status, key, json_integer(count));
}

static const char *find_exhausted_budget(const struct engine *engine)
{
    if (run_state_get_status(engine->run_state)->stop_reason != STOP_BUDGET)
        return nullptr;
    if (scheduler_get_pool_state(engine->scheduler, 0)->lacks_tokens)
        return "tokens";
    return planner_get_node_capacity(engine) <= 0                ? "nodes"
           : budget_can_afford(engine->budget, (struct usage){}) ? "credits"
                                                                 : "requests";
}

static void write_state(const struct engine *engine, json_t *status, int64_t clock_offset)
{
    static const char *const stop_reasons[] = {
        [STOP_TARGETS] = "targets", [STOP_BUDGET] = "budget",       [STOP_MISSES] = "misses_in_a_row",
        [STOP_RECALL] = "recall",   [STOP_EXHAUSTED] = "exhausted", [STOP_INCOMPLETE] = "incomplete",
    };
    const struct run_status *run = run_state_get_status(engine->run_state);
    const struct scheduler_state *scheduler = scheduler_get_state(engine->scheduler);
    bool is_retrying = scheduler->retrying_count && run->state != SESSION_FINISHED;
    json_object_update_new(
        status, json_pack("{ss ss? ss? so ss? ss? si ss?}", "state", session_state_get_name(run->state), "stop_reason",
                          stop_reasons[run->stop_reason], "exhausted_budget", find_exhausted_budget(engine), "waiting",
                          make_wait(run->wait, clock_offset), "error", run->failure ? run->error_message : nullptr,
                          "error_kind", failure_kind_get_name(run->failure), "retrying",
                          is_retrying ? scheduler->retrying_count : 0, "retry_reason",
                          is_retrying ? scheduler->retry_reason : nullptr));
}

/* The host of the first seed, or of the source's address. */
static json_t *get_site(const struct engine *engine)
{
    const struct source *source = engine_get_source(engine);
    const char *url = !source ? nullptr
                      : source->ops->get_host_key
                          ? json_get_string(json_array_get(json_object_get(engine->spec->json, "seeds"), 0), "id")
                          : json_get_string(source->spec, "url");
    for (node_t node = 0; source && source->ops->get_host_key && node < engine->network->node_count && !url; node++)
        url = get_node(engine, node)->state == NODE_PRIOR ? nullptr : get_node(engine, node)->id;
    g_autofree char *host = nullptr;
    if (url)
        g_uri_split(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, nullptr, nullptr, &host, nullptr, nullptr,
                    nullptr, nullptr, nullptr);
    return json_pack("s?", host);
}

static void write_settings(const struct engine *engine, json_t *status, int64_t clock_offset)
{
    const struct spec *spec = engine->spec;
    json_t *sources = json_array();
    for (uint8_t index = 0; index < source_set_get_count(engine->sources); index++)
        json_array_append_new(
            sources, json_pack("{sssoso}", "type", source_set_get_name(engine->sources, index), "spent",
                               make_usage(scheduler_get_usage(engine->scheduler, index)), "waiting",
                               make_wait(scheduler_get_pool_state(engine->scheduler, index)->wait, clock_offset)));
    json_object_update_new(
        status,
        json_pack("{ss? so so ss ss sI so so s{sososo} s{sososo}}", "source", source_set_get_name(engine->sources, 0),
                  "sources", sources, "site", get_site(engine), "judge", labeler_get_ops(engine->labeler)->name,
                  "strategy", ranker_get_ops(engine->ranker)->name, "concurrency",
                  (json_int_t)planner_get_concurrency(engine, 0), "max_depth", make_limit(spec->max_depth), "spent",
                  make_usage(engine_get_usage(engine)), "budget", "nodes", make_limit(spec->node_budget), "requests",
                  make_limit(spec->budget.requests), "credits", make_limit(spec->budget.credits), "stop", "targets",
                  make_limit(spec->stop_targets), "misses_in_a_row", make_limit(spec->stop_misses), "recall",
                  spec->stop_recall ? json_real(spec->stop_recall) : json_null()));
    if (engine->network->embeddings) {
        struct embedding_counts counts = embeddings_get_counts(engine->network->embeddings);
        json_object_set_new(status, "embeddings",
                            json_pack("{sisisi}", "stored", (int)counts.stored, "pending", (int)counts.pending,
                                      "failed", (int)counts.failed));
    }
    if (labeler_get_ops(engine->labeler)->uses_tokens || engine_get_usage(engine).tokens ||
        spec->budget.tokens != UNLIMITED) {
        set_count(json_object_get(status, "spent"), "tokens", engine_get_usage(engine).tokens);
        json_object_set_new(json_object_get(status, "budget"), "tokens", make_limit(spec->budget.tokens));
    }
}

/* While the session runs, a list that is being read is not yet incomplete. */
static uint32_t count_incomplete_lists(const struct engine *engine)
{
    uint32_t count = issue_log_count(engine->issue_log, ISSUE_CUT_SHORT) -
                     issue_log_count_in_state(engine->issue_log, ISSUE_CUT_SHORT, ISSUE_PERMANENT);
    if (engine_get_state(engine) == SESSION_FINISHED)
        count += admission_count_expansions(engine->admission) +
                 provenance_count_in_state(engine->provenance, ORIGIN_QUEUED) +
                 provenance_count_in_state(engine->provenance, ORIGIN_RUNNING);
    return count;
}

/* The fetched nodes whose links only max_depth keeps from being followed. A running crawl is not scanned for them. */
static uint32_t count_beyond_depth(const struct engine *engine)
{
    bool is_scanned = engine->spec->max_depth != UNLIMITED && engine_get_state(engine) != SESSION_RUNNING &&
                      engine_get_source(engine);
    uint32_t count = 0;
    for (uint32_t step = 0; is_scanned && step < engine->network->step_count; step++)
        count += admission_follows_links(engine, engine->network->steps[step]) &&
                 !admission_may_expand(engine, engine->network->steps[step]);
    return count;
}

static void write_duplicate_counts(const struct engine *engine, json_t *status)
{
    uint32_t undecided_count = 0, conflict_count = 0;
    if (merge_log_count_possible(engine->merge_log) || screening_has_reviewer_label(engine->screening)) {
        ARRAY_FOREACH (struct merge, merge, merge_log_get_merges(engine->merge_log)) {
            undecided_count += merger_is_undecided(engine, merge);
            conflict_count += merger_has_conflict(engine, merge);
        }
    }
    set_count(status, "duplicates", merge_log_count_duplicates(engine->merge_log));
    set_count(status, "possible_duplicates", undecided_count);
    set_count(status, "merge_conflicts", conflict_count);
}

static void write_counts(const struct engine *engine, json_t *status)
{
    const struct corpus *corpus = engine->corpus;
    set_count(status, "fetched", corpus_count_nodes(corpus, NODE_FETCHED));
    set_count(status, "targets", engine_get_target_count(engine));
    set_count(status, "others", screening_get_label_count(engine->screening, LABEL_OTHER));
    set_count(status, "frontier", frontier_get_size(engine->frontier));
    set_count(status, "seen",
              engine->network->node_count - corpus_count_nodes(corpus, NODE_PRIOR) -
                  corpus_count_nodes(corpus, NODE_MERGED));
    set_count(status, "imported", corpus_count_imported(corpus));
    set_count(status, "to_review", screening_get_review_queue(engine->screening)->len);
    set_count(status, "failed",
              issue_log_count(engine->issue_log, ISSUE_MISSING) + issue_log_count(engine->issue_log, ISSUE_FAILED));
    for (enum issue_kind kind = ISSUE_SKIPPED; kind < ISSUE_KIND_COUNT; kind++)
        set_count(status, issue_kind_get_name(kind), issue_log_count(engine->issue_log, kind));
    set_count(status, "incomplete_lists", count_incomplete_lists(engine));
    set_count(status, "beyond_depth", count_beyond_depth(engine));
    set_count(status, "last_event", journal_get_last_event(engine->journal));
}

static json_t *list_missing_seeds(const struct engine *engine)
{
    json_t *seeds = json_array(), *issue;
    const char *id;
    json_object_foreach ((json_t *)issue_log_get_dropped_seeds(engine->issue_log), id, issue) {
        if (json_array_size(seeds) == MISSING_SEEDS_SHOWN)
            break;
        json_array_append_new(seeds, json_pack("{ssss}", "id", id, "reason", json_get_string(issue, "reason")));
    }
    return seeds;
}

json_t *engine_get_status(const struct engine *engine, int64_t clock_offset)
{
    json_t *status = json_pack("{ss?}", "name", engine->spec->name);
    write_state(engine, status, clock_offset);
    write_settings(engine, status, clock_offset);
    write_counts(engine, status);
    write_duplicate_counts(engine, status);
    uint32_t run = run_log_get_number(engine->run_log);
    json_object_update_new(status, json_pack("{si so? so?}", "run", run, "run_summary",
                                             run > 1 ? engine_summarize_run(engine) : nullptr, "schedule",
                                             json_deep_copy(json_object_get(engine->spec->json, "schedule"))));
    json_object_set_new(status, "missing_seeds", list_missing_seeds(engine));
    team_write_status(engine, status);
    recall_write_status(engine, status);
    json_object_set_new(status, "stopping",
                        stopping_report_get_status(run_state_get_stopping_report(engine->run_state), engine));
    return status;
}
