#include "engine/planner.h"

#include <math.h>

#include "engine/admission.h"
#include "engine/embedder.h"
#include "engine/labeler.h"
#include "engine/lists.h"
#include "engine/lookups.h"
#include "engine/node_fetches.h"
#include "engine/plan_log.h"
#include "engine/query_generator.h"
#include "engine/ranker.h"
#include "engine/revisits.h"
#include "engine/searches.h"
#include "engine/source_set.h"

/* Actions that wait for a host or a retry count against this limit, not against the concurrency. */
constexpr uint32_t WAITING_ACTIONS_MAX = 4096;
/* How many records may wait for a reviewer. Selections further ahead would not use the latest decisions. */
constexpr int64_t MANUAL_LOOKAHEAD = 3;
constexpr uint32_t OPEN_REVIEWS_MAX = 25;
/* A batch is chosen before any of its results are known, so it stays a small share of the work done so far. */
constexpr uint32_t STEPS_PER_BATCHED_NODE = 20;
constexpr uint32_t EXPANSIONS_PER_BATCHED_NODE = 4;
/* For a session without a source, whose window the judge otherwise shares. */
constexpr int JUDGE_RETRY_SECONDS = 30;
constexpr int LLM_CONCURRENCY = 4;
/* Public services sit behind gateways that refuse an occasional request for no lasting reason. */
constexpr uint32_t SERVICE_REFUSAL_ATTEMPTS = 3;
/* A node that a later run discovers is news, whatever the strategy thinks of it. */
constexpr double NEW_NODE_MIN_VALUE = 0.1;
constexpr double NEW_NODE_DEFAULT_VALUE = 0.5;

int64_t planner_get_concurrency(const struct engine *engine, uint8_t source)
{
    const struct source *source_data = source_set_get(engine->sources, source);
    return engine->spec->concurrency                       ? engine->spec->concurrency
           : source_data                                   ? MAX(source_data->default_concurrency, 1)
           : labeler_get_ops(engine->labeler)->uses_tokens ? LLM_CONCURRENCY
                                                           : 1;
}

void planner_configure_scheduler(const struct engine *engine)
{
    budget_set_limit(engine->budget, engine->spec->budget);
    for (int index = 0; index < MAX(source_set_get_count(engine->sources), 1); index++) {
        const struct source *source = source_set_get(engine->sources, index);
        struct pool_options options = {
            .concurrency = planner_get_concurrency(engine, index),
            .host_concurrency = source && source->ops->get_host_key ? MAX(source->host_concurrency, 1) : 0,
            .retry_window_ms = 1000 * (int64_t)(source ? source->retry_seconds : JUDGE_RETRY_SECONDS),
            .refusal_attempts = source && source->has_list_requests ? SERVICE_REFUSAL_ATTEMPTS : 1,
            .has_worked = source && !source->ops->get_host_key && corpus_count_charged_steps(engine->corpus),
        };
        scheduler_configure_pool(engine->scheduler, index, options);
    }
}

int64_t planner_get_node_capacity(const struct engine *engine)
{
    return engine->spec->node_budget -
           (corpus_count_charged_steps(engine->corpus) - run_log_get_current(engine->run_log)->charged_step_count);
}

static int64_t get_unreserved_capacity(const struct engine *engine)
{
    return planner_get_node_capacity(engine) - scheduler_get_state(engine->scheduler)->reserved_node_count;
}

int64_t planner_get_review_capacity(const struct engine *engine)
{
    /* One reviewer may run far ahead of another, so the records that one has started do not count. */
    uint32_t open_count = labeler_count_open_reviews(engine) - screening_count_started(engine->screening);
    if (labeler_get_ops(engine->labeler)->is_manual)
        return MANUAL_LOOKAHEAD - open_count - scheduler_get_state(engine->scheduler)->reserved_node_count;
    /* Only a judge that learns from the answers gains by waiting for them. */
    return open_count < OPEN_REVIEWS_MAX || !labeler_get_ops(engine->labeler)->learn ? UNLIMITED : 0;
}

bool planner_is_out_of_requests(const struct engine *engine, uint8_t source)
{
    const struct source *source_data = source_set_get(engine->sources, source);
    return source_data && !source_data->caches_payloads && !budget_can_afford(engine->budget, (struct usage){});
}

static bool has_free_slot(const struct engine *engine, uint8_t source)
{
    const struct pool_state *pool = scheduler_get_pool_state(engine->scheduler, source);
    return pool->slot_count < planner_get_concurrency(engine, source) && !pool->is_fetch_starved &&
           !planner_is_out_of_requests(engine, source);
}

/* A source that waits for a quota, an outage or the budget does not hold up the others. */
static bool is_stalled(const struct engine *engine, uint8_t source)
{
    return !has_free_slot(engine, source) && !scheduler_get_pool_state(engine->scheduler, source)->active_count;
}

static bool can_start_import(const struct engine *engine, node_t node)
{
    /* A lookup may bring the abstract and the references, but a reviewer should not have to wait for all of them. */
    const struct pool_state *pool = scheduler_get_pool_state(engine->scheduler, 0);
    if (labeler_get_ops(engine->labeler)->is_manual)
        return !pool->active_count || corpus_get_info(engine->corpus, node).has_abstract ||
               !lookups_is_pending(engine->lookups, node);
    /* Records that are selected while the judge is stalled would not be ranked by its answers. */
    if (scheduler_count_judge_actions(engine->scheduler) >= planner_get_concurrency(engine, 0) + pool->delayed_count)
        return false;
    return pool->active_count < (lookups_count_pending(engine->lookups) ? 1 : planner_get_concurrency(engine, 0));
}

static bool can_start_node(const struct engine *engine, node_t node)
{
    struct node_info info = corpus_get_info(engine->corpus, node);
    if (get_node(engine, node)->is_imported)
        return can_start_import(engine, node);
    return has_free_slot(engine, info.source) && get_unreserved_capacity(engine) > 0 &&
           scheduler_is_channel_open(engine->scheduler, source_set_get_fetch_channel(engine, node));
}

/* Opens the frontier queues from which a node may be selected: with `only` those of one source, else of all. */
static void open_queues(const struct engine *engine, uint8_t only)
{
    for (uint8_t source = 0; source < source_set_get_count(engine->sources); source++)
        frontier_set_queue_open(engine->frontier, source,
                                only == NO_SOURCE
                                    ? !is_stalled(engine, source) && get_unreserved_capacity(engine) > 0 &&
                                          scheduler_is_channel_open(engine->scheduler, source)
                                    : source == only);
    if (corpus_count_imported(engine->corpus))
        frontier_set_queue_open(engine->frontier, CHANNEL_IMPORTS, only == NO_SOURCE);
}

/* Adds nodes of the first one's source to the batch, and starts it. */
static void start_batch(const struct engine *engine, node_t first, bool is_prioritized)
{
    struct node_info info = corpus_get_info(engine->corpus, first);
    int64_t max_count =
        get_node(engine, first)->is_imported
            ? 1
            : MIN(source_set_get(engine->sources, info.source)->fetch_batch, get_unreserved_capacity(engine));
    if (!is_prioritized) /* a stored record needs no request, so a batch would save nothing */
        max_count = info.has_payload || ranker_get_ops(engine->ranker)->select_node
                        ? 1
                        : MIN(max_count, MIN(planner_get_review_capacity(engine),
                                             1 + engine->network->step_count / STEPS_PER_BATCHED_NODE));
    if (max_count <= 1) {
        node_fetches_start(engine, &first, 1, false);
        return;
    }
    g_autofree node_t *nodes = g_new(node_t, max_count);
    uint32_t count = 0;
    open_queues(engine, info.source);
    for (node_t node = first;
         node != NO_NODE && count < max_count &&
         source_set_get_fetch_channel(engine, node) == source_set_get_fetch_channel(engine, first);) {
        admission_set_state(engine, nodes[count++] = node, NODE_IN_FLIGHT);
        node = is_prioritized ? admission_find_prioritized(engine, can_start_node) : ranker_select_node(engine->ranker);
    }
    node_fetches_start(engine, nodes, count, false);
}

static bool can_select_any(const struct engine *engine)
{
    /* A sampler's selection changes its state, so it is asked only when the node could be fetched. */
    bool is_sampler = ranker_get_ops(engine->ranker)->select_node;
    bool can_fetch = get_unreserved_capacity(engine) > 0 && source_set_get_count(engine->sources) &&
                     has_free_slot(engine, 0) && scheduler_is_channel_open(engine->scheduler, 0);
    return !ranker_is_external(engine->ranker) && planner_get_review_capacity(engine) > 0 &&
           (!is_sampler || can_fetch || admission_count_imported(engine->admission));
}

static bool start_fetch(const struct engine *engine)
{
    open_queues(engine, NO_SOURCE);
    node_t node =
        frontier_get_best(engine->frontier) == NO_NODE ? NO_NODE : admission_find_prioritized(engine, can_start_node);
    bool is_prioritized = node != NO_NODE;
    if (!is_prioritized && (!can_select_any(engine) || (node = ranker_select_node(engine->ranker)) == NO_NODE))
        return false;
    if (!ranker_get_ops(engine->ranker)->select_node && !can_start_node(engine, node))
        return false;
    start_batch(engine, node, is_prioritized);
    scheduler_release_page(engine->scheduler); /* later pages of long lists alternate with fetches */
    return true;
}

static bool start_lists(const struct engine *engine, uint8_t source, bool accepts_small_batch)
{
    uint32_t batch_size = MAX(source_set_get(engine->sources, source)->expand_batch, 1);
    uint32_t min_count =
        accepts_small_batch
            ? 1
            : MIN(batch_size, 1 + plan_log_count_expanded(engine->plan_log) / EXPANSIONS_PER_BATCHED_NODE);
    if (admission_count_expansions(engine->admission) < min_count)
        return false;
    lists_start_batch(engine, batch_size);
    return true;
}

static bool can_request(const struct engine *engine, uint8_t source)
{
    return has_free_slot(engine, source) && !scheduler_get_pool_state(engine->scheduler, source)->is_starved;
}

static bool start_requests(const struct engine *engine, uint8_t source)
{
    bool has_capacity = planner_get_node_capacity(engine) > 0;
    /* After the revisits, their last lists must not wait behind the frontier of the earlier runs. */
    bool ends_revisits = run_log_get_counts(engine->run_log).checked &&
                         !revisit_queue_get_size(engine->revisit_queue) &&
                         engine->network->step_count == run_log_get_current(engine->run_log)->step_count;
    return can_request(engine, source) && (searches_start_next(engine, source) || lookups_start_batch(engine, source) ||
                                           (has_capacity && start_lists(engine, source, ends_revisits)));
}

/* What waits while there is better work: small batches of lists, and later pages. */
static bool start_deferred_requests(const struct engine *engine, uint8_t source)
{
    if (!can_request(engine, source) || scheduler_get_pool_state(engine->scheduler, source)->active_count ||
        planner_get_node_capacity(engine) <= 0 || admission_count_imported(engine->admission))
        return false;
    bool needs_nodes = planner_get_review_capacity(engine) > 0 || !frontier_get_size(engine->frontier);
    return start_lists(engine, source, true) || (needs_nodes && scheduler_release_page(engine->scheduler));
}

static bool start_generated_query(const struct engine *engine, uint8_t source)
{
    /* Links that are still to be read may be better than any search. */
    bool awaits_links = !frontier_get_size(engine->frontier) && admission_count_expansions(engine->admission);
    return engine->spec->generates_queries && can_request(engine, source) && !awaits_links &&
           !scheduler_get_pool_state(engine->scheduler, source)->active_count &&
           planner_get_node_capacity(engine) > 0 && planner_get_review_capacity(engine) > 0 &&
           query_generator_try(engine, source);
}

static double estimate_new_node_value(const struct engine *engine, node_t node)
{
    const struct strategy_ops *ops = ranker_get_ops(engine->ranker);
    return ops->get_probability
               ? fmax(ops->get_probability(ranker_get_strategy(engine->ranker), node), NEW_NODE_MIN_VALUE)
               : NEW_NODE_DEFAULT_VALUE;
}

/* In a later run, revisits compete with the nodes that they discover. Prioritized nodes come before both, and the
 * frontier of the earlier runs comes after. */
static bool start_update(const struct engine *engine)
{
    if (!revisit_queue_get_size(engine->revisit_queue) || admission_find_prioritized(engine, can_start_node) != NO_NODE)
        return false;
    struct revisit_choice choice = revisit_queue_choose(engine, can_request);
    if (choice.source == NO_SOURCE)
        return false;
    bool can_select = can_select_any(engine) && !ranker_get_ops(engine->ranker)->select_node;
    node_t node = can_select ? revisit_queue_find_new_node(engine, can_start_node) : NO_NODE;
    if (node != NO_NODE && estimate_new_node_value(engine, node) >= choice.value)
        node_fetches_start(engine, &node, 1, false);
    else
        revisits_start(engine, choice);
    return true;
}

bool planner_start_work(const struct engine *engine)
{
    const struct scheduler_state *state = scheduler_get_state(engine->scheduler);
    if (state->action_count - state->in_flight_count - state->held_page_count >= WAITING_ACTIONS_MAX ||
        !scheduler_is_channel_open(engine->scheduler, CHANNEL_JUDGE))
        return false;
    uint8_t source_count = source_set_get_count(engine->sources);
    for (uint8_t source = 0; source < source_count; source++)
        if (start_requests(engine, source) || start_generated_query(engine, source))
            return true;
    if (embedder_is_busy(engine))
        return false;
    if (start_update(engine) || start_fetch(engine))
        return true;
    for (uint8_t source = 0; source < source_count; source++)
        if (start_deferred_requests(engine, source))
            return true;
    return false;
}

void planner_fill_review_queue(const struct engine *engine)
{
    if (!labeler_get_ops(engine->labeler)->is_manual || ranker_get_ops(engine->ranker)->select_node ||
        !can_select_any(engine))
        return;
    open_queues(engine, NO_SOURCE);
    node_t node = frontier_get_best(engine->frontier);
    if (node != NO_NODE && get_node(engine, node)->is_imported &&
        (corpus_get_info(engine->corpus, node).has_abstract || !lookups_is_pending(engine->lookups, node)))
        node_fetches_start(engine, &node, 1, false);
    ranker_finish_update(engine->ranker);
}

static bool accept_any_node(const struct engine *engine, node_t node)
{
    return true;
}

node_t planner_select_for_step(const struct engine *engine)
{
    open_queues(engine, NO_SOURCE);
    node_t node = admission_find_prioritized(engine, accept_any_node);
    if (node == NO_NODE && (node = ranker_select_node(engine->ranker)) == NO_NODE)
        frontier_list_best(engine->frontier, 1, &node);
    return node;
}
