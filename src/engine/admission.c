#include "engine/admission.h"

#include "engine/plan_log.h"
#include "engine/ranker.h"
#include "engine/source_set.h"

constexpr unsigned PRIORITIZED_SCAN_MAX = 256;

struct admission {
    bool expands_only_targets;
    GQueue prioritized; /* may hold nodes that have left the frontier */
    GQueue expansions;
    GHashTable *expansion_set;
    uint32_t imported_count;
};

struct admission *admission_new(bool expands_only_targets)
{
    return g_memdup2(&(struct admission){expands_only_targets, .expansion_set = g_hash_table_new(nullptr, nullptr)},
                     sizeof(struct admission));
}

void admission_free(struct admission *admission)
{
    g_queue_clear(&admission->prioritized);
    g_queue_clear(&admission->expansions);
    g_hash_table_unref(admission->expansion_set);
    g_free(admission);
}

void admission_add(const struct engine *engine, node_t node)
{
    struct node_info info = corpus_get_info(engine->corpus, node);
    if (!get_node(engine, node)->is_imported && info.source == NO_SOURCE)
        return;
    admission_set_state(engine, node, NODE_FRONTIER);
    engine->admission->imported_count += get_node(engine, node)->is_imported;
    frontier_add(engine->frontier, node, source_set_get_fetch_channel(engine, node));
}

void admission_set_state(const struct engine *engine, node_t node, enum node_state state)
{
    if (get_node(engine, node)->state == NODE_FRONTIER) {
        engine->admission->imported_count -= get_node(engine, node)->is_imported;
        frontier_remove(engine->frontier, node);
    }
    corpus_set_state(engine->corpus, node, state);
}

uint32_t admission_count_imported(const struct admission *admission)
{
    return admission->imported_count;
}

void admission_prioritize(const struct engine *engine, node_t node)
{
    admission_add(engine, node);
    g_queue_push_tail(&engine->admission->prioritized, GUINT_TO_POINTER(node));
}

void admission_reconsider(const struct engine *engine, node_t node)
{
    const struct node *node_data = get_node(engine, node);
    if (node_data->seed || screening_get_decisions(engine->screening, node).reviewer_label)
        admission_prioritize(engine, node);
    else if (node_data->parent == NO_NODE ||
             admission_may_expand(engine, network_resolve_merges(engine->network, node_data->parent)))
        admission_add(engine, node);
}

void admission_make_root(const struct engine *engine, node_t node, bool is_seed, const char *seed_input)
{
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, node);
    if (metadata.state == NODE_DROPPED && !is_seed)
        return;
    if (metadata.state == NODE_DROPPED)
        issue_log_remove_failures(engine->issue_log, metadata.id);
    if (is_seed || metadata.parent != NO_NODE) {
        metadata.seed_input = metadata.seed_input ? metadata.seed_input : seed_input;
        metadata.is_seed |= is_seed;
        metadata.parent = NO_NODE;
        metadata.depth = 0;
        corpus_set_metadata(engine->corpus, node, metadata);
    }
    if (metadata.state == NODE_FETCHED) {
        admission_add_neighbors(engine, node, 0);
    } else if (is_seed ? metadata.state != NODE_IN_FLIGHT : metadata.state == NODE_SEEN) {
        (is_seed ? admission_prioritize : admission_add)(engine, node);
        ranker_notify_preview_changed(engine->ranker, node);
    }
}

bool admission_expands_only_targets(const struct admission *admission)
{
    return admission->expands_only_targets;
}

bool admission_follows_links(const struct engine *engine, node_t node)
{
    const struct node *node_data = get_node(engine, node);
    if (node_data->state != NODE_FETCHED)
        return false;
    return node_data->seed || node_data->label == LABEL_TARGET || engine->spec->expansion == EXPAND_ALL ||
           (!engine->admission->expands_only_targets && !get_node(engine, node)->is_imported);
}

bool admission_may_expand(const struct engine *engine, node_t node)
{
    return get_node(engine, node)->depth < engine->spec->max_depth && admission_follows_links(engine, node);
}

/* Returns whether `to` is a fetched node whose depth has decreased, which may bring its neighbors within the limit. */
static bool relax_link(const struct engine *engine, node_t from, node_t to)
{
    const struct node *target = get_node(engine, to);
    uint32_t depth = get_node(engine, from)->depth + 1;
    bool is_waiting = target->state == NODE_SEEN;
    bool is_shorter = engine->spec->max_depth != UNLIMITED && target->state <= NODE_FETCHED && depth < target->depth;
    if ((is_waiting || is_shorter) && (target->parent != from || target->depth != depth)) {
        struct node_metadata metadata = corpus_get_metadata(engine->corpus, to);
        metadata.parent = from;
        metadata.depth = depth;
        corpus_set_metadata(engine->corpus, to, metadata);
    }
    if (is_waiting)
        admission_add(engine, to);
    return is_shorter && target->state == NODE_FETCHED;
}

static void relax_links(const struct engine *engine, node_t node, uint32_t first, GQueue *shortened)
{
    if (!admission_may_expand(engine, node))
        return;
    const struct node *node_data = get_node(engine, node);
    if (plan_log_owes_requests(engine, node) &&
        g_hash_table_add(engine->admission->expansion_set, GUINT_TO_POINTER(node))) {
        corpus_set_links_pending(engine->corpus, node, true);
        g_queue_push_tail(&engine->admission->expansions, GUINT_TO_POINTER(node));
    }
    for (uint32_t i = first; i < node_data->degree; i++)
        if (relax_link(engine, node, node_data->links[i].node))
            g_queue_push_tail(shortened, GUINT_TO_POINTER(node_data->links[i].node));
}

void admission_add_neighbors(const struct engine *engine, node_t node, uint32_t first)
{
    GQueue shortened = G_QUEUE_INIT;
    relax_links(engine, node, first, &shortened);
    while (shortened.length)
        relax_links(engine, GPOINTER_TO_UINT(g_queue_pop_head(&shortened)), 0, &shortened);
}

void admission_add_neighbor(const struct engine *engine, node_t node, node_t neighbor)
{
    if (admission_may_expand(engine, node) && relax_link(engine, node, neighbor))
        admission_add_neighbors(engine, neighbor, 0);
}

static bool is_admitted_by_link(const struct engine *engine, node_t node)
{
    const struct node *node_data = get_node(engine, node);
    return node_data->state == NODE_FRONTIER && node_data->parent != NO_NODE &&
           !screening_get_decisions(engine->screening, node).reviewer_label;
}

void admission_remove_neighbors(const struct engine *engine, node_t node)
{
    const struct node *node_data = get_node(engine, node);
    for (uint32_t i = 0; i < node_data->degree; i++) {
        node_t neighbor = node_data->links[i].node;
        const struct node *neighbor_data = get_node(engine, neighbor);
        if (!is_admitted_by_link(engine, neighbor))
            continue;
        admission_set_state(engine, neighbor, NODE_SEEN);
        for (uint32_t k = 0; k < neighbor_data->degree && neighbor_data->state == NODE_SEEN; k++)
            admission_add_neighbor(engine, neighbor_data->links[k].node, neighbor);
    }
}

void admission_rebuild(const struct engine *engine)
{
    for (node_t node = 0; node < engine->network->node_count; node++)
        if (is_admitted_by_link(engine, node))
            admission_set_state(engine, node, NODE_SEEN);
    for (uint32_t step = 0; step < engine->network->step_count; step++)
        admission_add_neighbors(engine, engine->network->steps[step], 0);
}

node_t admission_find_prioritized(const struct engine *engine, bool (*is_usable)(const struct engine *, node_t))
{
    /* A node whose host must wait moves to the back. One that the scan does not reach is still on the frontier. */
    GQueue *queue = &engine->admission->prioritized;
    for (unsigned passed_count = 0; passed_count < MIN(queue->length, PRIORITIZED_SCAN_MAX);) {
        node_t node = GPOINTER_TO_UINT(g_queue_peek_head(queue));
        if (get_node(engine, node)->state != NODE_FRONTIER) {
            g_queue_pop_head(queue);
        } else if (is_usable(engine, node)) {
            return node;
        } else {
            g_queue_push_tail_link(queue, g_queue_pop_head_link(queue));
            passed_count++;
        }
    }
    return NO_NODE;
}

uint32_t admission_list_upcoming(const struct engine *engine, uint32_t limit, node_t *nodes)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(nullptr, nullptr);
    uint32_t count = 0;
    for (const GList *item = engine->admission->prioritized.head; item && count < limit; item = item->next)
        if (get_node(engine, GPOINTER_TO_UINT(item->data))->state == NODE_FRONTIER &&
            g_hash_table_add(listed, item->data))
            nodes[count++] = GPOINTER_TO_UINT(item->data);

    g_autofree node_t *best = g_new(node_t, limit);
    uint32_t best_count = frontier_list_best(engine->frontier, limit, best);
    for (uint32_t i = 0; i < best_count && count < limit; i++)
        if (!g_hash_table_contains(listed, GUINT_TO_POINTER(best[i])))
            nodes[count++] = best[i];
    return count;
}

uint32_t admission_count_expansions(const struct admission *admission)
{
    return admission->expansions.length;
}

node_t admission_pop_expansion(struct admission *admission)
{
    void *node = g_queue_pop_head(&admission->expansions);
    g_hash_table_remove(admission->expansion_set, node);
    return GPOINTER_TO_UINT(node);
}

bool admission_take_expansion(struct admission *admission, node_t node)
{
    return g_hash_table_remove(admission->expansion_set, GUINT_TO_POINTER(node)) &&
           g_queue_remove(&admission->expansions, GUINT_TO_POINTER(node));
}

void admission_report_issue(const struct engine *engine, struct fetch_issue issue, bool is_own)
{
    node_t node = network_find(engine->network, issue.id);
    bool drops_node = node != NO_NODE && issue_drops_node(issue.kind) &&
                      get_node(engine, node)->state <= (is_own ? NODE_IN_FLIGHT : NODE_FRONTIER);
    if (drops_node && !is_own && get_node(engine, node)->is_imported)
        return; /* a record that the source lacks is screened all the same */
    if (drops_node)
        admission_set_state(engine, node, NODE_DROPPED);
    if (drops_node || (node != NO_NODE && issue.kind == ISSUE_CUT_SHORT))
        issue.id = get_node(engine, node)->id;
    enum issue_state state = issue.is_retryable || issue.kind == ISSUE_FAILED ? ISSUE_RETRYABLE : ISSUE_PERMANENT;
    if (issue_log_add(engine->issue_log, &issue, state, 0) && drops_node)
        journal_add_event(engine->journal, node, (struct event){EVENT_FAIL, .detail = issue.reason});
}

void admission_retry_dropped(const struct engine *engine)
{
    bool has_failed_wholly = !engine->network->step_count; /* then even a missing seed is tried again */
    for (node_t node = 0; node < engine->network->node_count; node++) {
        const struct node *node_data = get_node(engine, node);
        bool is_retryable = has_failed_wholly;
        for (enum issue_kind kind = 0; node_data->state == NODE_DROPPED && issue_drops_node(kind); kind++)
            is_retryable |= issue_log_has(engine->issue_log, node_data->id, kind, ISSUE_RETRYABLE);
        if (node_data->state != NODE_DROPPED || !is_retryable)
            continue;
        issue_log_remove_failures(engine->issue_log, node_data->id);
        admission_set_state(engine, node, NODE_SEEN);
        admission_reconsider(engine, node);
        ranker_notify_preview_changed(engine->ranker, node);
    }
}
