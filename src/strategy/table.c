#include "strategy/samplers.h"

extern const struct strategy_ops strategy_guided, strategy_ssnet, strategy_usnet, strategy_active_search,
    strategy_pagerank, strategy_mod, strategy_text, strategy_degree, strategy_bfs, strategy_random, strategy_dfs,
    strategy_snowball, strategy_random_walk, strategy_restart_walk, strategy_metropolis_hastings, strategy_forest_fire,
    strategy_ego, strategy_expansion, strategy_external;

static const struct strategy_ops *const strategies[] = {
    &strategy_guided,
    &strategy_ssnet,
    &strategy_usnet,
    &strategy_active_search,
    &strategy_pagerank,
    &strategy_mod,
    &strategy_text,
    &strategy_degree,
    &strategy_bfs,
    &strategy_random,
    &strategy_dfs,
    &strategy_snowball,
    &strategy_random_walk,
    &strategy_restart_walk,
    &strategy_metropolis_hastings,
    &strategy_forest_fire,
    &strategy_ego,
    &strategy_expansion,
    &strategy_external,
    nullptr,
};

const struct strategy_ops *const *strategy_get_table()
{
    return strategies;
}

const struct strategy_ops *strategy_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(strategies)] = {};
    for (size_t i = 0; strategies[i]; i++) {
        if (g_str_equal(strategies[i]->name, name))
            return strategies[i];
        names[i] = strategies[i]->name;
    }
    if (g_strv_contains(whole_graph_samplers, name))
        error_set(
            error, ERROR_INVALID,
            "%s needs the whole graph, so it cannot crawl a source; use it on an uploaded graph, with spoor sample "
            "or POST /analyses",
            name);
    else
        error_set_unknown(error, "strategy", name, names);
    return nullptr;
}
