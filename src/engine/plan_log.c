#include "engine/plan_log.h"

#include "engine/source_set.h"

struct plan_log {
    struct journal *journal;
    struct node_plan *plans;
    size_t plan_capacity;
    uint32_t expanded_count;
};

struct plan_log *plan_log_new(struct journal *journal)
{
    return g_memdup2(&(struct plan_log){journal}, sizeof(struct plan_log));
}

void plan_log_free(struct plan_log *log)
{
    g_free(log->plans);
    g_free(log);
}

struct node_plan plan_log_get(const struct plan_log *log, node_t node)
{
    return node < log->plan_capacity ? log->plans[node] : (struct node_plan){};
}

void plan_log_set(struct plan_log *log, node_t node, struct node_plan plan)
{
    ARRAY_RESERVE(log->plans, log->plan_capacity, node + 1);
    log->expanded_count += plan.is_expanded - log->plans[node].is_expanded;
    log->plans[node] = plan;
    journal_add(log->journal, (struct change){CHANGE_PLAN, node, .plan = plan});
}

uint32_t plan_log_count_expanded(const struct plan_log *log)
{
    return log->expanded_count;
}

void plan_log_list_source_members(const struct engine *engine, node_t node, GArray *members)
{
    if (corpus_get_info(engine->corpus, node).source != NO_SOURCE)
        g_array_append_val(members, node);
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(struct merge));
    merge_log_list_members(engine->merge_log, node, merges);
    /* A copy of which only an id is known adds nothing to its survivor's lists. */
    ARRAY_FOREACH (struct merge, merge, merges)
        if (merge->kind != MERGE_ALIAS && corpus_get_info(engine->corpus, merge->copy).source != NO_SOURCE &&
            (corpus_get_info(engine->corpus, merge->copy).has_payload || get_node(engine, merge->copy)->step))
            g_array_append_val(members, merge->copy);
}

bool plan_log_owes_lists(const struct engine *engine, node_t member)
{
    const struct source *source = source_set_get(engine->sources, corpus_get_info(engine->corpus, member).source);
    return source && source->has_list_requests && !plan_log_get(engine->plan_log, member).is_expanded;
}

static uint8_t get_owed_lookups(const struct engine *engine, node_t node, const GArray *members)
{
    uint8_t mask =
        ((1U << source_set_get_count(engine->sources)) - 1) & ~plan_log_get(engine->plan_log, node).lookup_mask;
    ARRAY_FOREACH (node_t, member, members)
        mask &= ~(1U << corpus_get_info(engine->corpus, *member).source);
    return mask;
}

uint8_t plan_log_get_owed_lookups(const struct engine *engine, node_t node)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    plan_log_list_source_members(engine, node, members);
    return get_owed_lookups(engine, node, members);
}

bool plan_log_owes_requests(const struct engine *engine, node_t node)
{
    const struct source *first_source = source_set_get(engine->sources, 0);
    if (!first_source || (source_set_get_count(engine->sources) == 1 && !first_source->has_list_requests &&
                          corpus_get_info(engine->corpus, node).source == 0))
        return false;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    plan_log_list_source_members(engine, node, members);
    ARRAY_FOREACH (node_t, member, members)
        if (plan_log_owes_lists(engine, *member))
            return true;
    return get_owed_lookups(engine, node, members);
}
