#include "analysis/analysis.h"

extern const struct method method_pagerank, method_hits, method_betweenness, method_closeness, method_hitting_time,
    method_commute_time, method_return_time, method_recommend, method_suggest, method_mcl, method_commute_kmeans,
    method_language_model, method_model, method_harmonic, method_markov_walk, method_lexrank, method_bfs, method_dfs,
    method_random, method_degree, method_snowball, method_random_walk, method_restart_walk, method_metropolis_hastings,
    method_forest_fire, method_ego, method_expansion, method_uniform_node, method_degree_node, method_pagerank_node,
    method_uniform_edge, method_node_edge, method_induced_edge, method_jump_walk, method_metropolis_subgraph;

static const struct method *const methods[] = {
    &method_pagerank,
    &method_hits,
    &method_betweenness,
    &method_closeness,
    &method_hitting_time,
    &method_commute_time,
    &method_return_time,
    &method_recommend,
    &method_suggest,
    &method_mcl,
    &method_commute_kmeans,
    &method_language_model,
    &method_model,
    &method_harmonic,
    &method_markov_walk,
    &method_lexrank,
    &method_bfs,
    &method_dfs,
    &method_random,
    &method_degree,
    &method_snowball,
    &method_random_walk,
    &method_restart_walk,
    &method_metropolis_hastings,
    &method_forest_fire,
    &method_ego,
    &method_expansion,
    &method_uniform_node,
    &method_degree_node,
    &method_pagerank_node,
    &method_uniform_edge,
    &method_node_edge,
    &method_induced_edge,
    &method_jump_walk,
    &method_metropolis_subgraph,
    nullptr,
};

const struct method *const *method_get_table(void)
{
    return methods;
}

const struct method *method_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(methods)] = {};
    for (size_t i = 0; methods[i]; i++) {
        if (g_str_equal(methods[i]->name, name))
            return methods[i];
        names[i] = methods[i]->name;
    }
    error_set_unknown(error, "method", name, names);
    return nullptr;
}

json_t *method_to_json(const struct method *method)
{
    json_t *options = json_array();
    for (size_t i = 0; method->options[i]; i++)
        json_array_append_new(options, option_to_json(method->options[i]));
    return json_pack("{ss ss ss so}", "name", method->name, "kind", method_kind_get_name(method->kind), "summary",
                     method->summary, "options", options);
}

const char *method_kind_get_name(enum method_kind kind)
{
    return STRING_LIST("rank", "relate", "suggest", "cluster", "classify", "summarize", "sample")[kind];
}
