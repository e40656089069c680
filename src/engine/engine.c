/* Opens a session's components, and drives them: polls, responses and commits. */
#include "engine/engine.h"

#include "engine/admission.h"
#include "engine/embedder.h"
#include "engine/graph_targets.h"
#include "engine/imports.h"
#include "engine/labeler.h"
#include "engine/lists.h"
#include "engine/lookups.h"
#include "engine/node_fetches.h"
#include "engine/plan_log.h"
#include "engine/planner.h"
#include "engine/ranker.h"
#include "engine/recall.h"
#include "engine/revisits.h"
#include "engine/run_state.h"
#include "engine/searches.h"
#include "engine/seeds.h"
#include "engine/source_set.h"

static void set_host_open(void *engine, uint32_t channel, bool is_open)
{
    frontier_set_queue_open(((struct engine *)engine)->frontier, channel, is_open);
}

/* No request may have succeeded since the restart, but the one for a node that has its record once did. */
static struct request *make_probe(void *data, uint8_t index)
{
    const struct engine *engine = data;
    struct source *source = source_set_get(engine->sources, index);
    for (node_t node = 0; node < engine->network->node_count; node++) {
        struct node_info info = corpus_get_info(engine->corpus, node);
        if (info.source != index ||
            !(info.has_payload || (get_node(engine, node)->step && !get_node(engine, node)->is_imported)))
            continue;
        struct fetch_item item = {source_set_strip_prefix(engine->sources, index, get_node(engine, node)->id)};
        struct parse_result *result = source_set_reset_result(engine->sources);
        source->ops->plan(source, ACTION_FETCH, &item, 1, result);
        return result->requests->len ? g_ptr_array_steal_index(result->requests, 0) : nullptr;
    }
    return nullptr;
}

static bool open_plugins(struct engine *engine, const struct engine_context *engine_context, GError **error)
{
    const struct spec *spec = engine->spec;
    struct source_context context = engine_context->source;
    context.network = engine->network;
    context.features = (const char *const *)spec->features;
    if (!(engine->sources = source_set_open(spec->sources, context, error)) ||
        !(engine->labeler = labeler_new(engine, engine_context->get_llm_url, engine_context->owner, error)))
        return false;
    g_autofree char *llm_url =
        engine_context->get_llm_url ? engine_context->get_llm_url(engine_context->owner) : nullptr;
    if (!(engine->embedder = embedder_new(engine, llm_url, error)))
        return false;
    const struct source *first_source = source_set_get(engine->sources, 0);
    struct strategy_context strategy_context = {
        .network = engine->network,
        .frontier = engine->frontier,
        .options = spec->strategy,
        .keywords = (const char *const *)spec->keywords,
        .description = spec->description,
        .random_seed = spec->random_seed,
        .features = context.features,
        .has_anchor_previews = first_source && first_source->has_anchor_previews,
        .expands_only_targets = spec->expansion == EXPAND_DEFAULT ? first_source && first_source->targets_only
                                                                  : spec->expansion == EXPAND_TARGETS,
    };
    if (!(engine->ranker = ranker_new(strategy_context, error)))
        return false;

    for (uint8_t index = 0; index < source_set_get_count(engine->sources); index++) {
        const struct source *source = source_set_get(engine->sources, index);
        corpus_add_source(engine->corpus,
                          (struct preview_policy){source->blind, source->caches_payloads, source->has_anchor_previews});
    }
    /* A stored session may change its strategy later. */
    corpus_set_reads_text(engine->corpus, journal_get_mode(engine->journal) != JOURNAL_OFFLINE ||
                                              spec->generates_queries || ranker_get_ops(engine->ranker)->reads_text ||
                                              labeler_get_ops(engine->labeler)->learn);
    engine->admission = admission_new(strategy_context.expands_only_targets);
    engine->recall = recall_new(engine);
    planner_configure_scheduler(engine);
    return true;
}

struct engine *engine_open(const json_t *request, const struct engine_context *context, GError **error)
{
    struct spec *spec = spec_new(request, error);
    if (!spec)
        return nullptr;
    struct engine *engine = g_new0(struct engine, 1);
    struct journal *journal = journal_new(context->load_record ? JOURNAL_RECORDING : JOURNAL_OFFLINE);
    struct corpus_options options = {(const char *const *)spec->features, context->load_record, context->owner};
    engine->spec = spec;
    engine->journal = journal;
    engine->corpus = corpus_new(journal, &options);
    engine->network = corpus_get_network(engine->corpus);
    engine->issue_log = issue_log_new(journal, engine->network);
    engine->merge_log = merge_log_new(journal);
    engine->provenance = provenance_new(journal);
    engine->run_log = run_log_new(journal);
    engine->screening = screening_new(journal, engine->network);
    engine->ballots = ballots_new(journal, engine->spec->reviewers_per_record);
    engine->budget = budget_new(context->load_record);
    engine->scheduler =
        scheduler_new(journal, engine->budget, (struct scheduler_hooks){engine, set_host_open, make_probe});
    engine->frontier = frontier_new(spec->random_seed);
    engine->plan_log = plan_log_new(journal);
    engine->revisit_queue = revisit_queue_new();
    engine->node_fetches = node_fetches_new();
    engine->lookups = lookups_new();
    engine->lists = lists_new();
    engine->searches = searches_new();
    engine->run_state = run_state_new(json_get_boolean(request, "paused", false));
    if (!open_plugins(engine, context, error))
        g_clear_pointer(&engine, engine_free);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    run_state_free(engine->run_state);
    searches_free(engine->searches);
    lists_free(engine->lists);
    lookups_free(engine->lookups);
    node_fetches_free(engine->node_fetches);
    g_clear_pointer(&engine->embedder, embedder_free);
    g_clear_pointer(&engine->labeler, labeler_free);
    g_clear_pointer(&engine->admission, admission_free);
    revisit_queue_free(engine->revisit_queue);
    plan_log_free(engine->plan_log);
    g_clear_pointer(&engine->recall, recall_free);
    g_clear_pointer(&engine->ranker, ranker_free);
    g_clear_pointer(&engine->sources, source_set_free);
    frontier_free(engine->frontier);
    scheduler_free(engine->scheduler);
    budget_free(engine->budget);
    ballots_free(engine->ballots);
    screening_free(engine->screening);
    run_log_free(engine->run_log);
    provenance_free(engine->provenance);
    merge_log_free(engine->merge_log);
    issue_log_free(engine->issue_log);
    corpus_free(engine->corpus);
    journal_free(engine->journal);
    spec_free(engine->spec);
    g_free(engine);
}

static bool add_each(const struct engine *engine, const json_t *items, const char *name,
                     bool (*add)(const struct engine *, const json_t *, GError **), GError **error)
{
    for (size_t i = 0; i < json_array_size(items); i++) {
        if (!add(engine, json_array_get(items, i), error)) {
            g_prefix_error(error, "%s[%zu]: ", name, i);
            return false;
        }
    }
    return true;
}

bool engine_start(struct engine *engine, GError **error)
{
    g_autoptr(json_t) imports = g_steal_pointer(&engine->spec->imports);
    const json_t *request = engine->spec->json;
    const json_t *seeds = json_object_get(request, "seeds"), *queries = json_object_get(request, "queries");
    if (!json_array_size(imports) && !json_array_size(queries) && !source_set_get_count(engine->sources))
        return error_set(error, ERROR_INVALID, "\"source\" is required, unless the session has \"imports\"");
    if (!json_array_size(imports) && !json_array_size(queries) && !json_array_size(seeds))
        return error_set(error, ERROR_INVALID,
                         "\"seeds\" is required, unless the session has \"imports\" or \"queries\"");
    return seeds_add_priors(engine, json_object_get(request, "prior_labels"), error) &&
           add_each(engine, imports, "imports", imports_add_file, error) && seeds_add(engine, seeds, error) &&
           add_each(engine, queries, "queries", searches_add_query, error) &&
           (journal_get_mode(engine->journal) == JOURNAL_OFFLINE || graph_targets_count(engine, error)) &&
           ranker_start(engine->ranker, error);
}

/* The pages that a finished session did not read are listed, so that it does not pass for complete. */
static void mark_interrupted_lists(const struct engine *engine)
{
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++)
        if (((const struct action *)actions->pdata[i])->kind == ACTION_EXPAND)
            lists_mark_pending(engine, actions->pdata[i], "the session stopped before the whole list was read");
}

static void become_idle(const struct engine *engine, struct scheduler_limits limits)
{
    run_state_mark_idle(engine);
    enum session_state state = engine_get_state(engine);
    if (state == SESSION_PAUSED ||
        (state == SESSION_FINISHED && (limits.is_stopped || !budget_can_afford(engine->budget, (struct usage){}))))
        node_fetches_cancel_unsent(engine);
    if (state == SESSION_FINISHED)
        mark_interrupted_lists(engine);
}

enum poll_result engine_poll(struct engine *engine, int64_t now, struct action **action)
{
    struct scheduler_limits limits = run_state_get_limits(engine);
    bool has_current_scores = limits.is_halted || ranker_update_scores(engine->ranker);
    if (!limits.is_halted && !limits.is_paused)
        embedder_start_batch(engine);
    *action = scheduler_poll(engine->scheduler, limits, now);
    bool may_start_work = !limits.is_halted && !limits.is_paused && !limits.is_stopped;
    if (!*action && has_current_scores && !(may_start_work && planner_start_work(engine))) {
        become_idle(engine, limits);
        return POLL_IDLE;
    }
    if (*action || may_start_work)
        run_state_mark_busy(engine->run_state);
    labeler_update_judged(engine);
    return *action ? POLL_SEND : POLL_AGAIN;
}

int64_t engine_get_wake_time(const struct engine *engine)
{
    return scheduler_get_state(engine->scheduler)->wake_time;
}

const struct source *engine_get_action_source(const struct engine *engine, const struct action *action)
{
    return source_set_get(engine->sources, action->source);
}

void engine_parse_response(const struct engine *engine, struct action *action, const struct response *response,
                           struct parse_result *out)
{
    if (action->source != NO_SOURCE) {
        source_parse_response(engine_get_action_source(engine, action), action->request, response, out);
        return;
    }
    if (action->channel == CHANNEL_EMBEDDINGS)
        embedder_parse_response(engine, action, response, &out->outcome);
    else
        labeler_parse_response(engine->labeler, action, response, &out->outcome);
}

/* Passes the result to the module that owns the action, and removes the action. */
static void complete_action(const struct engine *engine, struct action *action, struct parse_result *result,
                            const char *failure)
{
    static void (*const handlers[])(const struct engine *, const struct action *, struct parse_result *,
                                    const char *) = {
        [ACTION_FETCH] = node_fetches_handle_result, [ACTION_EXPAND] = lists_handle_result,
        [ACTION_SEARCH] = searches_handle_result,    [ACTION_LOOKUP] = lookups_handle_result,
        [ACTION_REFRESH] = revisits_handle_result,
    };
    if (action->kind == ACTION_SCREEN) {
        g_autofree char *judge_error = labeler_finish_request(engine, action, failure);
        if (judge_error)
            run_state_set_failure(engine->run_state, FAILURE_JUDGE, judge_error);
    } else if (action->kind == ACTION_EMBED) {
        embedder_finish_batch(engine, failure);
    } else {
        source_set_add_prefixes(engine->sources, action->source, result);
        handlers[action->kind](engine, action, result, failure);
    }
    /* A forced step is over only when the node's links are in too. */
    for (uint32_t i = 0; action->is_forced && action->kind != ACTION_EXPAND && i < action->node_count; i++)
        lists_start_forced(engine, action->nodes[i]);
    scheduler_remove(engine->scheduler, action);
    labeler_update_judged(engine);
}

static void abandon_action(const struct engine *engine, struct action *action, struct parse_result *result)
{
    g_autofree char *failure = g_strdup(result->outcome.reason ? result->outcome.reason : "it could not be read");
    parse_result_clear(result);
    complete_action(engine, action, result, failure);
}

static void accept_response(const struct engine *engine, struct action *action, const struct response *response,
                            struct parse_result *result)
{
    struct source *source = source_set_get(engine->sources, action->source);
    if (source && source->stores_responses && action->request->url)
        journal_add(engine->journal,
                    (struct change){CHANGE_RESPONSE, NO_NODE, .bytes = response->body->str, .size = response->body->len,
                                    .response = {action->request->url, response->headers->str, response->received_at,
                                                 response->body_dropped}});
    if (source && source->ops->postprocess)
        source->ops->postprocess(source, action->request, result);
    if (result->outcome.status == FETCH_OK && action->chain_length >= ACTION_CHAIN_MAX && result->requests->len)
        fetch_outcome_fail(&result->outcome, FETCH_FAILED, "it took more than %u requests", ACTION_CHAIN_MAX);
    if (result->outcome.status == FETCH_OK)
        complete_action(engine, action, result, nullptr);
    else
        abandon_action(engine, action, result);
}

/* Returns whether the source has replaced the action by smaller ones. */
static bool split_action(const struct engine *engine, struct action *action)
{
    struct source *source = source_set_get(engine->sources, action->source);
    if (!source || !source->ops->split)
        return false;
    struct parse_result *parts = parse_result_new();
    source->ops->split(source, action->request, parts);
    bool is_split = parts->requests->len;
    if (is_split)
        complete_action(engine, action, parts, nullptr);
    parse_result_free(parts);
    return is_split;
}

static enum failure_kind classify_failure(const struct engine *engine, const struct action *action,
                                          const struct response *response, enum attempt_status status)
{
    if (status == ATTEMPT_FATAL && response->transport == TRANSPORT_REFUSED)
        return FAILURE_ADDRESS;
    if (status == ATTEMPT_FATAL)
        return action->source == NO_SOURCE && response->status != 401 && response->status != 403 ? FAILURE_JUDGE
                                                                                                 : FAILURE_CREDENTIALS;
    /* Going on with a judge that has never worked would spend the budget on nodes without labels. */
    bool lacks_judge = status == ATTEMPT_ABANDONED && action->kind == ACTION_SCREEN &&
                       !scheduler_has_channel_worked(engine->scheduler, CHANNEL_JUDGE) &&
                       !screening_get_decisions(engine->screening, action->nodes[0]).reviewer_label;
    bool lacks_embeddings = status == ATTEMPT_ABANDONED && action->kind == ACTION_EMBED &&
                            !scheduler_has_channel_worked(engine->scheduler, CHANNEL_EMBEDDINGS);
    return lacks_judge || lacks_embeddings ? FAILURE_JUDGE : FAILURE_NONE;
}

void engine_handle_response(struct engine *engine, struct action *action, const struct response *response,
                            struct parse_result *result, int64_t now)
{
    struct attempt_result attempt =
        scheduler_handle_response(engine->scheduler, action, response, &result->outcome, now);
    if (attempt.status == ATTEMPT_PROBED || (attempt.should_split && split_action(engine, action)))
        return;
    enum failure_kind failure = classify_failure(engine, action, response, attempt.status);
    if (failure) {
        run_state_set_failure(engine->run_state, failure, result->outcome.reason);
        action->is_forced = false; /* it stays queued until the session is resumed */
    } else if (attempt.status == ATTEMPT_SUCCEEDED) {
        accept_response(engine, action, response, result);
    } else if (attempt.status == ATTEMPT_ABANDONED) {
        abandon_action(engine, action, result);
    } else if (attempt.status == ATTEMPT_DELAYED && action->kind == ACTION_EXPAND) {
        g_autofree char *reason = g_strconcat(result->outcome.reason, "; the request is being retried", nullptr);
        lists_mark_pending(engine, action, reason);
    }
    if (attempt.has_recovered)
        lists_retry_abandoned(engine);
}

static bool is_active(const struct engine *engine)
{
    return engine_get_state(engine) == SESSION_RUNNING && !run_state_is_shutting_down(engine->run_state);
}

bool engine_has_changes(const struct engine *engine)
{
    return journal_get_changes(engine->journal)->len || budget_has_changes(engine->budget, is_active(engine));
}

size_t engine_get_unsaved_bytes(const struct engine *engine)
{
    return journal_get_size(engine->journal);
}

bool engine_needs_commit(const struct engine *engine)
{
    return budget_needs_commit(engine->budget);
}

static void journal_checkpoint(const struct engine *engine)
{
    json_t *usages = json_array();
    for (uint8_t source = 0; source < source_set_get_count(engine->sources); source++) {
        struct usage usage = scheduler_get_usage(engine->scheduler, source);
        json_array_append_new(
            usages, json_pack("{sIsI}", "requests", (json_int_t)usage.requests, "credits", (json_int_t)usage.credits));
    }
    g_autoptr(json_t) checkpoint =
        json_pack("{sIsIso}", "last_event", (json_int_t)journal_get_last_event(engine->journal), "graph_targets",
                  (json_int_t)recall_get_graph_targets(engine->recall), "usage", usages);
    run_state_write_checkpoint(engine->run_state, checkpoint);
    g_autofree char *text = json_to_text(checkpoint);
    journal_add(engine->journal, (struct change){CHANGE_CHECKPOINT, NO_NODE, .entry.value = text});
}

struct journal *engine_take_journal(struct engine *engine, bool with_strategy, struct usage *reservation)
{
    if (with_strategy)
        ranker_journal_state(engine->ranker, engine->journal);
    scheduler_journal_actions(engine->scheduler);
    journal_checkpoint(engine);
    *reservation = budget_take_reservation(engine->budget, is_active(engine));
    return journal_take(engine->journal);
}

void engine_confirm_commit(struct engine *engine)
{
    budget_confirm_commit(engine->budget);
    journal_confirm_commit(engine->journal);
}

void engine_begin_shutdown(struct engine *engine)
{
    run_state_begin_shutdown(engine->run_state);
}
