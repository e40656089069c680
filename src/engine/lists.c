#include "engine/lists.h"

#include "engine/admission.h"
#include "engine/ingest.h"
#include "engine/lookups.h"
#include "engine/plan_log.h"
#include "engine/source_set.h"

struct lists {
    GHashTable *request_counts; /* node -> its outstanding list requests */
};

struct lists *lists_new(void)
{
    return g_memdup2(&(struct lists){g_hash_table_new(nullptr, nullptr)}, sizeof(struct lists));
}

void lists_free(struct lists *lists)
{
    g_hash_table_unref(lists->request_counts);
    g_free(lists);
}

/* Returns the new count. */
static unsigned change_request_count(struct lists *lists, node_t node, int difference)
{
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(lists->request_counts, GUINT_TO_POINTER(node))) + difference;
    if (count)
        g_hash_table_insert(lists->request_counts, GUINT_TO_POINTER(node), GUINT_TO_POINTER(count));
    else
        g_hash_table_remove(lists->request_counts, GUINT_TO_POINTER(node));
    return count;
}

static void add_action(const struct engine *engine, struct action action, const struct action *parent,
                       uint32_t stored_number)
{
    for (uint32_t i = 0; i < action.node_count; i++) {
        change_request_count(engine->lists, action.nodes[i], 1);
        corpus_set_links_pending(engine->corpus, action.nodes[i], true);
    }
    source_set_add_action(engine, action.source, action, parent, stored_number);
}

void lists_restore_action(const struct engine *engine, struct action action, uint32_t stored_number)
{
    add_action(engine, action, nullptr, stored_number);
}

/* `context` is the action that the result answers, or the equivalent for a plan, whose `parent` is nullptr. Either way
 * each of its nodes has one request counted for it. */
static void handle_result(const struct engine *engine, const struct action *context, const struct action *parent,
                          struct parse_result *result, const char *failure)
{
    while (result->requests->len) {
        struct action action = {ACTION_EXPAND, context->source, g_ptr_array_steal_index(result->requests, 0),
                                .is_forced = context->is_forced};
        if (action.request->url && !action.request->is_optional)
            source_set_find_subjects(engine, context->source, &action);
        add_action(engine, action, parent, 0);
    }
    struct ingest *ingest = ingest_begin(engine, context->source, result, nullptr, 0);
    for (const node_t *node = context->nodes; node < context->nodes + context->node_count; node++) {
        const char *id = get_node(engine, *node)->id;
        bool is_complete = !change_request_count(engine->lists, *node, -1);
        corpus_set_links_pending(engine->corpus, *node, !is_complete);
        if (failure)
            admission_report_issue(engine, (struct fetch_issue){id, ISSUE_CUT_SHORT, failure, true}, false);
        if (is_complete && issue_log_has(engine->issue_log, id, ISSUE_CUT_SHORT, ISSUE_PENDING))
            issue_log_remove(engine->issue_log, id, ISSUE_CUT_SHORT);

        node_t survivor = network_resolve_merges(engine->network, *node);
        uint32_t first = get_node(engine, survivor)->degree;
        ingest_add_links(ingest, survivor, is_complete);
        admission_add_neighbors(engine, survivor, first);
    }
    ingest_finish(ingest);
}

void lists_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                         const char *failure)
{
    handle_result(engine, action, action, result, failure);
}

static void plan_lists(const struct engine *engine, uint8_t source, const GArray *nodes, bool is_forced)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t)),
                      candidates = g_array_new(FALSE, FALSE, sizeof(node_t));
    g_autoptr(GArray) survivors = g_array_new(FALSE, FALSE, sizeof(node_t));
    ARRAY_FOREACH (node_t, node, nodes) {
        unsigned former_count = members->len;
        plan_log_list_source_members(engine, *node, g_array_set_size(candidates, 0));
        ARRAY_FOREACH (node_t, member, candidates) {
            if (corpus_get_info(engine->corpus, *member).source != source || !plan_log_owes_lists(engine, *member))
                continue;
            plan_log_set(engine->plan_log, *member,
                         (struct node_plan){true, plan_log_get(engine->plan_log, *member).lookup_mask});
            g_array_append_val(members, *member);
        }
        if (members->len > former_count) {
            change_request_count(engine->lists, *node, 1);
            g_array_append_val(survivors, *node);
        }
    }
    if (!members->len)
        return;
    struct parse_result *result = source_set_plan(engine, source, ACTION_EXPAND, (node_t *)members->data, members->len);
    struct action context = {ACTION_EXPAND, source, .nodes = (node_t *)survivors->data, .node_count = survivors->len,
                             .is_forced = is_forced};
    handle_result(engine, &context, nullptr, result, result->outcome.reason);
}

static void start_nodes(const struct engine *engine, const GArray *nodes, bool is_forced)
{
    for (uint8_t source = 0; source < source_set_get_count(engine->sources); source++) {
        ARRAY_FOREACH (node_t, node, nodes)
            if (plan_log_get_owed_lookups(engine, *node) & 1U << source)
                lookups_enqueue(engine, source, *node);
        plan_lists(engine, source, nodes, is_forced);
    }
    ARRAY_FOREACH (node_t, node, nodes)
        corpus_set_links_pending(engine->corpus, *node,
                                 g_hash_table_contains(engine->lists->request_counts, GUINT_TO_POINTER(*node)));
}

void lists_start_batch(const struct engine *engine, uint32_t max_count)
{
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    while (nodes->len < max_count && admission_count_expansions(engine->admission)) {
        node_t node = admission_pop_expansion(engine->admission);
        if (admission_may_expand(engine, node))
            g_array_append_val(nodes, node);
        else
            corpus_set_links_pending(engine->corpus, node, false);
    }
    start_nodes(engine, nodes, false);
}

void lists_start_forced(const struct engine *engine, node_t node)
{
    node = network_resolve_merges(engine->network, node);
    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    if (admission_take_expansion(engine->admission, node))
        start_nodes(engine, g_array_append_val(nodes, node), true);
}

void lists_mark_pending(const struct engine *engine, const struct action *action, const char *reason)
{
    for (uint32_t i = 0; i < action->node_count; i++) {
        struct fetch_issue issue = {get_node(engine, action->nodes[i])->id, ISSUE_CUT_SHORT, reason};
        issue_log_add(engine->issue_log, &issue, ISSUE_PENDING, 0);
    }
}

void lists_retry_abandoned(const struct engine *engine)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (node_t node = 0; node < engine->network->node_count &&
                          issue_log_count_in_state(engine->issue_log, ISSUE_CUT_SHORT, ISSUE_RETRYABLE);
         node++) {
        if (!issue_log_has(engine->issue_log, get_node(engine, node)->id, ISSUE_CUT_SHORT, ISSUE_RETRYABLE))
            continue;
        issue_log_remove(engine->issue_log, get_node(engine, node)->id, ISSUE_CUT_SHORT);
        node_t survivor = network_resolve_merges(engine->network, node);
        plan_log_list_source_members(engine, survivor, g_array_append_val(g_array_set_size(members, 0), survivor));
        ARRAY_FOREACH (node_t, member, members)
            plan_log_set(engine->plan_log, *member, (struct node_plan){});
        if (get_node(engine, survivor)->is_imported)
            lookups_enqueue_imported(engine, survivor);
        admission_add_neighbors(engine, survivor, get_node(engine, survivor)->degree);
    }
}
