/* The user's commands on a session. */
#include "engine/engine.h"

#include "engine/admission.h"
#include "engine/imports.h"
#include "engine/ingest.h"
#include "engine/labeler.h"
#include "engine/lists.h"
#include "engine/merger.h"
#include "engine/node_fetches.h"
#include "engine/planner.h"
#include "engine/ranker.h"
#include "engine/recall.h"
#include "engine/revisit_queue.h"
#include "engine/run_state.h"
#include "engine/searches.h"
#include "engine/seeds.h"
#include "engine/source_set.h"
#include "engine/team.h"

static void replace_judge(const struct engine *engine, struct labeler *replacement, bool judges_again)
{
    labeler_replace_judge(engine, replacement, judges_again);
    recall_set_graph_targets(engine->recall, -1); /* the former judge counted them */
    if (run_state_get_status(engine->run_state)->failure != FAILURE_SEEDS)
        run_state_set_failure(engine->run_state, FAILURE_NONE, nullptr);
}

bool engine_apply_patch(struct engine *engine, const json_t *patch, GError **error)
{
    const json_t *new_judge = json_object_get(patch, "judge");
    if (new_judge && !json_is_null(new_judge) &&
        json_get_integer(new_judge, "reviewers_per_record", 1) != engine->spec->reviewers_per_record)
        return error_set(error, ERROR_CONFLICT, "judge.reviewers_per_record cannot be changed; it is %u",
                         engine->spec->reviewers_per_record);
    g_autoptr(json_t) strategy = spec_get_patched_strategy(engine->spec, patch);
    const json_t *judge = json_object_get(patch, "judge");
    bool judges_again = json_get_boolean(patch, "judge_again", false);
    struct labeler *replacement = nullptr;
    if (judges_again || (judge && !json_equal(judge, json_object_get(engine->spec->json, "judge")))) {
        if (!(replacement = labeler_prepare_judge(engine, judge ? judge : engine->spec->judge, error)))
            return false;
    }
    if (strategy && !ranker_replace_strategy(engine->ranker, strategy, error)) {
        g_clear_pointer(&replacement, labeler_free);
        return false;
    }
    int64_t former_max_depth = engine->spec->max_depth;
    spec_apply_patch(engine->spec, patch, strategy);
    if (replacement)
        replace_judge(engine, replacement, judges_again);
    planner_configure_scheduler(engine);
    if (engine->spec->max_depth != former_max_depth)
        admission_rebuild(engine);
    return true;
}

static void resume_sources(const struct engine *engine)
{
    for (uint8_t index = 0; index < source_set_get_count(engine->sources); index++) {
        struct source *source = source_set_get(engine->sources, index);
        if (!source->ops->resume)
            continue;
        struct parse_result *result = source_set_reset_result(engine->sources);
        source->ops->resume(source, result);
        source_set_add_prefixes(engine->sources, index, result);
        ingest_finish(ingest_begin(engine, index, result, nullptr, 0));
    }
}

static void retry_failed_judgments(const struct engine *engine)
{
    for (uint32_t step = 0; step < engine->network->step_count; step++) {
        node_t node = engine->network->steps[step];
        if (!issue_log_has(engine->issue_log, get_node(engine, node)->id, ISSUE_FAILED, ISSUE_RETRYABLE))
            continue;
        issue_log_remove(engine->issue_log, get_node(engine, node)->id, ISSUE_FAILED);
        labeler_judge_again(engine, node);
    }
}

void engine_set_paused(struct engine *engine, bool is_paused)
{
    run_state_set_paused(engine->run_state, is_paused);
    if (is_paused)
        return;
    run_state_set_failure(engine->run_state, FAILURE_NONE, nullptr);
    scheduler_retry_now(engine->scheduler); /* a quota that still holds will say so again */
    resume_sources(engine);
    admission_retry_dropped(engine);
    retry_failed_judgments(engine);
    lists_retry_abandoned(engine);
    searches_retry_abandoned(engine);
    revisit_queue_rebuild(engine);
}

void engine_retry_now(struct engine *engine)
{
    if (run_state_get_status(engine->run_state)->failure == FAILURE_CREDENTIALS)
        run_state_set_failure(engine->run_state, FAILURE_NONE, nullptr);
    scheduler_retry_now(engine->scheduler);
}

bool engine_add_seeds(struct engine *engine, const json_t *seeds, GError **error)
{
    return seeds_add(engine, seeds, error);
}

bool engine_remove_seed(struct engine *engine, node_t node, GError **error)
{
    return seeds_remove(engine, node, error);
}

bool engine_add_import(struct engine *engine, const json_t *import, GError **error)
{
    bool is_added = imports_add_file(engine, import, error);
    labeler_update_judged(engine);
    return is_added;
}

bool engine_add_query(struct engine *engine, const json_t *query, GError **error)
{
    return searches_add_query(engine, query, error);
}

static node_t find_unresolved_node(const struct engine *engine, const char *id, GError **error)
{
    uint8_t source;
    node_t node = network_find_exact(engine->network, id);
    g_autofree char *normalized_id =
        node == NO_NODE ? source_set_normalize(engine->sources, id, &source, nullptr) : nullptr;
    if (normalized_id)
        node = network_find_exact(engine->network, normalized_id);
    if (node == NO_NODE)
        error_set(error, ERROR_NOT_FOUND, "this session has not seen a node \"%.200s\"", id);
    return node;
}

node_t engine_find_node(const struct engine *engine, const char *id, GError **error)
{
    node_t node = find_unresolved_node(engine, id, error);
    return node == NO_NODE ? NO_NODE : network_resolve_merges(engine->network, node);
}

bool engine_set_same(struct engine *engine, const char *id, const char *other_id, bool is_same, GError **error)
{
    node_t node = find_unresolved_node(engine, id, error);
    node_t other = node == NO_NODE ? NO_NODE : find_unresolved_node(engine, other_id, error);
    if (other == NO_NODE)
        return false;
    if (node == other)
        return error_set(error, ERROR_INVALID, "\"%.200s\" and \"%.200s\" are two ids of one record", id, other_id);
    merger_set_same(engine, node, other, is_same);
    labeler_update_judged(engine);
    return true;
}

static void fetch_decided_node(const struct engine *engine, node_t node, bool has_label)
{
    if (get_node(engine, node)->state == NODE_FRONTIER && get_node(engine, node)->is_imported)
        node_fetches_start(engine, &node, 1, false);
    else if (get_node(engine, node)->state <= NODE_FRONTIER && has_label)
        admission_prioritize(engine, node);
}

void engine_label_node(struct engine *engine, node_t node, enum label label, bool is_skip, const char *note)
{
    fetch_decided_node(engine, node, label);
    labeler_add_decision(
        engine, node,
        (struct decision){AUTHOR_REVIEWER, is_skip ? DECISION_SKIP : DECISION_LABEL, label, .note = note});
    labeler_update_judged(engine);
}

void engine_add_vote(struct engine *engine, node_t node, struct vote vote)
{
    if (vote.reviewer == OWNER)
        engine_label_node(engine, node, vote.choice <= VOTE_OTHER ? (enum label)vote.choice : LABEL_NONE,
                          vote.choice == VOTE_SKIP, vote.note);
    else
        fetch_decided_node(engine, node, vote.choice != VOTE_NONE && vote.choice != VOTE_SKIP);
    if (vote.reviewer != OWNER || vote.reason || vote.choice == VOTE_MAYBE || ballots_has_votes(engine->ballots, node))
        labeler_add_vote(engine, node, vote);
    labeler_update_judged(engine);
}

enum vote_choice engine_get_vote(const struct engine *engine, node_t node, uint32_t reviewer)
{
    enum vote_choice choice = ballots_get_choice(engine->ballots, node, reviewer);
    if (reviewer != OWNER || choice == VOTE_MAYBE)
        return choice;
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    return decisions.is_skipped ? VOTE_SKIP : (enum vote_choice)decisions.reviewer_label;
}

struct spot_check engine_draw_spot_check(struct engine *engine, enum label label, uint32_t limit, node_t *nodes)
{
    return spot_check_draw(engine->screening, engine->network, engine->spec->random_seed, label, limit, nodes);
}

/* The reviewer is shown the best record given every decision so far, which may not have been selected yet. */
static void fill_review_queue(const struct engine *engine)
{
    ranker_finish_update(engine->ranker);
    struct scheduler_limits limits = run_state_get_limits(engine);
    if (!limits.is_halted && !limits.is_paused && !limits.is_stopped)
        planner_fill_review_queue(engine);
}

uint32_t engine_list_review_queue(struct engine *engine, uint32_t limit, node_t *nodes, uint32_t *skipped_count)
{
    fill_review_queue(engine);
    *skipped_count = screening_count_skipped(engine->screening);
    return labeler_list_review_queue(engine, limit, nodes);
}

uint32_t engine_assign_reviews(struct engine *engine, uint32_t reviewer, int64_t now, uint32_t limit, node_t *nodes,
                               uint32_t *skipped_count)
{
    return team_list_queue(engine, reviewer, now, fill_review_queue, limit, nodes, skipped_count);
}

static bool check_can_step(const struct engine *engine, GError **error)
{
    bool is_budget_spent =
        planner_get_node_capacity(engine) <= scheduler_get_state(engine->scheduler)->reserved_node_count ||
        planner_is_out_of_requests(engine, 0);
    enum failure_kind failure = run_state_get_status(engine->run_state)->failure;
    if (failure && failure != FAILURE_SEEDS)
        return error_set(error, ERROR_CONFLICT, "the session has failed; resume it first");
    if (!run_state_is_paused(engine->run_state) && !ranker_is_external(engine->ranker))
        return error_set(error, ERROR_CONFLICT, "only a paused or external session steps");
    return !is_budget_spent || error_set(error, ERROR_CONFLICT, "the budget is spent; raise it first");
}

/* Returns whether the node is being fetched on its own already. */
static bool force_pending_fetch(const struct engine *engine, node_t node)
{
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++) {
        struct action *action = actions->pdata[i];
        if (action->kind == ACTION_FETCH && action->node_count == 1 && action->nodes[0] == node)
            return action->is_forced = true;
    }
    return false;
}

node_t engine_start_step(struct engine *engine, const char *id, GError **error)
{
    ranker_finish_update(engine->ranker);
    if (!check_can_step(engine, error))
        return NO_NODE;
    node_t node = id ? engine_find_node(engine, id, error) : planner_select_for_step(engine);
    if (node == NO_NODE) {
        if (!id)
            error_set(error, ERROR_CONFLICT, "the frontier is empty");
    } else if (get_node(engine, node)->state == NODE_FRONTIER) {
        node_fetches_start(engine, &node, 1, true);
        lists_start_forced(engine, node); /* in case the record needed no request */
    } else if (!force_pending_fetch(engine, node)) {
        error_set(error, ERROR_CONFLICT, "\"%.200s\" is not on the frontier%s", id,
                  get_node(engine, node)->step ? ": it has been fetched" : "");
        return NO_NODE;
    }
    return node;
}

bool engine_is_stepping(const struct engine *engine)
{
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++)
        if (((const struct action *)actions->pdata[i])->is_forced)
            return true;
    return false;
}

bool engine_is_ready_to_step(const struct engine *engine)
{
    return !ranker_is_external(engine->ranker) || engine_get_state(engine) != SESSION_RUNNING;
}
