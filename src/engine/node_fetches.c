#include "engine/node_fetches.h"

#include "engine/admission.h"
#include "engine/ingest.h"
#include "engine/labeler.h"
#include "engine/merger.h"
#include "engine/ranker.h"
#include "engine/source_set.h"

/* What the strategy knew when it selected a node. */
struct selection {
    float score;
    const char *strategy;
    GByteArray *step_data; /* or nullptr */
};

struct node_fetches {
    GHashTable *selections; /* by node in flight */
};

static void free_selection(void *data)
{
    g_clear_pointer(&((struct selection *)data)->step_data, g_byte_array_unref);
    g_free(data);
}

struct node_fetches *node_fetches_new(void)
{
    struct node_fetches fetches = {g_hash_table_new_full(nullptr, nullptr, nullptr, free_selection)};
    return g_memdup2(&fetches, sizeof fetches);
}

void node_fetches_free(struct node_fetches *fetches)
{
    g_hash_table_unref(fetches->selections);
    g_free(fetches);
}

static void forget_selection(const struct engine *engine, node_t node)
{
    g_hash_table_remove(engine->node_fetches->selections, GUINT_TO_POINTER(node));
}

/* `ingest` has the node's links, if it is not nullptr. */
static void record_step(const struct engine *engine, node_t node, const struct record *record, struct ingest *ingest,
                        bool is_forced)
{
    g_autoptr(GError) error = nullptr;
    struct change step = {CHANGE_STEP, node};
    corpus_read_record(engine->corpus, node, record);
    if (!labeler_judge_record(engine, node, record, is_forced, &step.step.match_score, &error)) {
        admission_report_issue(engine, (struct fetch_issue){record->id, ISSUE_FAILED, error->message}, true);
        return;
    }
    const struct selection *selection = g_hash_table_lookup(engine->node_fetches->selections, GUINT_TO_POINTER(node));
    const GByteArray *step_data = selection ? selection->step_data : nullptr;
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    step.bytes = step_data ? step_data->data : nullptr;
    step.size = step_data ? step_data->len : 0;
    step.step.strategy = selection ? selection->strategy : nullptr;
    step.step.score = selection ? selection->score : 0;
    step.step.label = decisions_get_label(decisions);
    step.step.author = decisions_get_author(decisions);
    corpus_add_step(engine->corpus, step, record);
    issue_log_remove_failures(engine->issue_log, record->id);
    ranker_notify_fetched(engine->ranker, node);

    const struct source *source = source_set_get(engine->sources, corpus_get_info(engine->corpus, node).source);
    if (ingest)
        ingest_add_links(ingest, node, !source->has_list_requests);
    else
        ranker_notify_linked(engine->ranker, node, get_node(engine, node)->degree);
    labeler_attach(engine, node);
    journal_add_event(engine->journal, node,
                      (struct event){EVENT_FETCH, get_node(engine, node)->step, step.step.label, step.step.author});
    admission_add_neighbors(engine, node, 0);
}

static void record_imported(const struct engine *engine, node_t node, bool is_forced)
{
    g_auto(LoadedRecord) stored = corpus_load_record(engine->corpus, node);
    struct record record = loaded_record_borrow(&stored, get_node(engine, node)->id);
    record_step(engine, node, &record, nullptr, is_forced);
    forget_selection(engine, node);
}

void node_fetches_record_decided(const struct engine *engine, node_t node)
{
    admission_set_state(engine, node, NODE_IN_FLIGHT);
    record_imported(engine, node, false);
}

/* A second copy of a record makes no step, but its links belong to the first. */
static void record_copy(const struct engine *engine, node_t survivor, struct ingest *ingest)
{
    if (!get_node(engine, survivor)->step && !get_node(engine, survivor)->is_imported)
        return;
    uint32_t first = get_node(engine, survivor)->degree;
    ingest_add_links(ingest, survivor, false);
    admission_add_neighbors(engine, survivor, first);
}

static void record_fetched(const struct engine *engine, node_t node, struct record *record, struct ingest *ingest,
                           bool is_forced)
{
    record->id = get_node(engine, node)->id;
    node_t survivor = merger_match_record(engine, node, record->attrs, true);
    if (survivor != node) {
        corpus_update_preview(engine->corpus, node, record, true);
        record_copy(engine, survivor, ingest);
    } else if (corpus_count_charged_steps(engine->corpus) - run_log_get_current(engine->run_log)->charged_step_count >=
               engine->spec->node_budget) {
        admission_add(engine, node); /* the budget was lowered meanwhile */
    } else if (ingest_check_date(engine, node, record->attrs)) {
        record_step(engine, node, record, ingest, is_forced);
    }
}

/* Records the node if the result has its record. Returns false if it is still in flight. */
static bool record_node(const struct engine *engine, node_t node, struct ingest *ingest, bool is_forced)
{
    node_t survivor = network_resolve_merges(engine->network, node);
    if (get_node(engine, survivor)->state != NODE_IN_FLIGHT) {
        record_copy(engine, survivor, ingest);
        return true;
    }
    struct node_info info = corpus_get_info(engine->corpus, survivor);
    struct record record = {};
    bool has_record = ingest_overlay_records(ingest, survivor, &record);
    g_autoptr(json_t) attrs = record.attrs;
    if (!has_record)
        return survivor != node; /* the survivor has a request of its own */

    bool has_stored_part = source_set_get(engine->sources, info.source)->caches_payloads && !record.payload &&
                           (info.has_text || info.has_attrs || info.has_payload);
    g_auto(LoadedRecord) stored =
        has_stored_part ? corpus_load_record(engine->corpus, survivor) : (struct loaded_record){};
    struct record merged = loaded_record_borrow(&stored, nullptr);
    record_overlay(&merged, &record);
    stored.attrs = merged.attrs; /* record_overlay replaces the reference */
    record_fetched(engine, survivor, &merged, ingest, is_forced);
    return true;
}

static bool contains_node(const GArray *nodes, node_t node)
{
    ARRAY_FOREACH (node_t, item, nodes)
        if (*item == node)
            return true;
    return false;
}

/* Queues the result's requests. Returns the nodes that they are about. */
static GArray *add_requests(const struct engine *engine, const struct action *context, const struct action *parent,
                            struct parse_result *result)
{
    GArray *requested_nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    while (result->requests->len) {
        struct action action = {ACTION_FETCH, .request = g_ptr_array_steal_index(result->requests, 0),
                                .channel = context->channel, .is_forced = context->is_forced};
        source_set_find_subjects(engine, context->source, &action);
        uint32_t count = 0;
        for (uint32_t i = 0; i < action.node_count; i++)
            if (get_node(engine, action.nodes[i])->state == NODE_IN_FLIGHT)
                action.nodes[count++] = action.nodes[i];
        action.node_count = count;
        g_array_append_vals(requested_nodes, action.nodes, count);
        source_set_add_action(engine, context->source, action, parent, 0);
    }
    return requested_nodes;
}

/* `context` is the action that the result answers, or the equivalent for a plan, whose `parent` is nullptr. */
static void handle_result(const struct engine *engine, const struct action *context, const struct action *parent,
                          struct parse_result *result, const char *failure)
{
    struct ingest *ingest = ingest_begin(engine, context->source, result, context->nodes, context->node_count);
    g_autoptr(GArray) unanswered = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (uint32_t i = 0; i < context->node_count; i++) {
        if (record_node(engine, context->nodes[i], ingest, context->is_forced))
            forget_selection(engine, context->nodes[i]);
        else
            g_array_append_val(unanswered, context->nodes[i]);
    }
    g_autoptr(GArray) requested = result->requests->len ? add_requests(engine, context, parent, result) : nullptr;
    ARRAY_FOREACH (node_t, node, unanswered) {
        if (requested && contains_node(requested, *node))
            continue;
        struct fetch_issue issue = {get_node(engine, *node)->id, failure ? ISSUE_FAILED : ISSUE_MISSING,
                                    failure ? failure : "it does not exist"};
        admission_report_issue(engine, issue, true);
        forget_selection(engine, *node);
    }
    ingest_finish(ingest);
}

void node_fetches_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                                const char *failure)
{
    handle_result(engine, action, action, result, failure);
}

void node_fetches_start(const struct engine *engine, const node_t *nodes, uint32_t count, bool is_forced)
{
    for (uint32_t i = 0; i < count; i++) {
        struct selection selection = {frontier_get_score(engine->frontier, nodes[i]),
                                      ranker_get_ops(engine->ranker)->name};
        admission_set_state(engine, nodes[i], NODE_IN_FLIGHT);
        selection.step_data = ranker_notify_selected(engine->ranker, nodes[i]);
        g_hash_table_insert(engine->node_fetches->selections, GUINT_TO_POINTER(nodes[i]),
                            g_memdup2(&selection, sizeof selection));
    }
    struct node_info info = corpus_get_info(engine->corpus, nodes[0]);
    if (get_node(engine, nodes[0])->is_imported) {
        record_imported(engine, nodes[0], is_forced);
        return;
    }
    struct action context = {ACTION_FETCH,
                             info.source,
                             .nodes = (node_t *)nodes,
                             .node_count = count,
                             .channel = source_set_get_fetch_channel(engine, nodes[0]),
                             .is_forced = is_forced};
    struct parse_result *result = source_set_plan(engine, info.source, ACTION_FETCH, nodes, count);
    handle_result(engine, &context, nullptr, result, result->outcome.reason);
}

void node_fetches_cancel_unsent(const struct engine *engine)
{
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++) {
        struct action *action = actions->pdata[i];
        if (action->kind != ACTION_FETCH || action->chain_length || action->is_forced || scheduler_is_sent(action))
            continue;
        for (const node_t *node = action->nodes; node < action->nodes + action->node_count; node++) {
            forget_selection(engine, *node);
            if (get_node(engine, *node)->state == NODE_IN_FLIGHT)
                (get_node(engine, *node)->seed ? admission_prioritize : admission_add)(engine, *node);
        }
        scheduler_remove(engine->scheduler, action);
    }
}
