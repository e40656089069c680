/* Runs crawl strategies as samplers. A crawl that exhausts its component gets a new random seed. */
#include "analysis/graph_crawl.h"
#include "analysis/order.h"
#include "analysis/sample.h"
#include "strategy/samplers.h"

static const struct method_option seeds = {"node", OPTION_NODES, "The seeds; by default one node at random"};

static json_t *make_session_settings(const struct analysis *analysis, node_t default_seed)
{
    json_t *strategy = json_copy(analysis->options), *requested_seeds = json_object_get(analysis->options, "node");
    for (const char *const *key = STRING_LIST("nodes", "node", "random_seed", "exact"); *key; key++)
        json_object_del(strategy, *key);
    json_object_set_new(strategy, "type", json_string(analysis->method->name));
    /* Samplers ignore labels, so the judge is arbitrary. */
    return json_pack("{so so s{ss ss ss} sO}", "strategy", strategy, "seeds",
                     requested_seeds ? json_incref(requested_seeds)
                                     : json_pack("[s]", dataset_get_id(analysis->dataset, default_seed)),
                     "judge", "type", "field", "field", "class", "equals", "", "random_seed",
                     json_object_get(analysis->options, "random_seed"));
}

static bool run_crawl(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    g_autofree bool *validated_seeds = nullptr;
    if (!sampling_start(&sampling, analysis, error) || !analysis_select_nodes(analysis, &validated_seeds, error))
        return false;
    g_autofree node_t *fallback_seeds = order_new_shuffled(analysis->dataset->node_count, &sampling.rng);
    g_autoptr(json_t) settings = make_session_settings(analysis, fallback_seeds[0]);
    g_autoptr(GraphCrawl) crawl = graph_crawl_open(analysis->dataset, settings, true, sampling.sample_size, error);
    uint32_t step = 0, restart_count = 0;
    for (const node_t *fallback_seed = fallback_seeds;; restart_count++) {
        if (!crawl || !graph_crawl_run(crawl, sampling.sample_size, analysis->stage, error))
            return false;
        for (; step < engine_get_network(crawl)->step_count; step++)
            sampling_add_node(&sampling, graph_crawl_get_node(crawl, step));
        if (restart_count)
            sampling_add_node(&sampling, *fallback_seed); /* even if the crawl merged it into a duplicate */
        if (sampling_is_full(&sampling))
            break;
        while (sampling.is_sampled[*fallback_seed])
            fallback_seed++;
        g_autoptr(json_t) seed = json_pack("[s]", dataset_get_id(analysis->dataset, *fallback_seed));
        if (!engine_add_seeds(crawl, seed, error))
            return false;
    }
    analysis->extra_values = graph_crawl_get_visits(crawl);
    analysis->extra_column = "visits";
    analysis_set_metric(analysis, "added_seeds", restart_count);
    return sampling_finish(&sampling);
}

/* Expansion as Maiya and Berger-Wolf define it, which needs the links of nodes that are not in the sample yet. */
struct coverage {
    const struct dataset *dataset;
    struct frontier *frontier; /* a node's score is how many of its neighbors are not covered */
    bool *covered;             /* in the sample, or next to it */
};

static void cover_node(struct coverage *coverage, node_t node)
{
    if (coverage->covered[node])
        return;
    coverage->covered[node] = true;
    frontier_add(coverage->frontier, node, 0);
    for (size_t i = coverage->dataset->offsets[node]; i < coverage->dataset->offsets[node + 1]; i++) {
        node_t neighbor = coverage->dataset->neighbors[i];
        frontier_set_score(coverage->frontier, neighbor, frontier_get_score(coverage->frontier, neighbor) - 1);
    }
}

static void expand_node(struct coverage *coverage, struct sampling *sampling, node_t node)
{
    sampling_add_node(sampling, node);
    cover_node(coverage, node);
    frontier_remove(coverage->frontier, node);
    for (size_t i = coverage->dataset->offsets[node]; i < coverage->dataset->offsets[node + 1]; i++)
        cover_node(coverage, coverage->dataset->neighbors[i]);
}

static bool run_exact_expansion(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    g_autofree bool *selected = nullptr;
    if (!sampling_start(&sampling, analysis, error) || !analysis_select_nodes(analysis, &selected, error))
        return false;
    uint32_t count = analysis->dataset->node_count;
    g_autofree bool *covered = g_new0(bool, count);
    g_autofree node_t *fallback_seeds = order_new_shuffled(count, &sampling.rng);
    struct coverage coverage = {analysis->dataset, frontier_new(rng_draw_bits(&sampling.rng)), covered};
    for (node_t node = 0; node < count; node++)
        frontier_set_score(coverage.frontier, node, (float)dataset_get_degree(analysis->dataset, node));
    for (node_t node = 0; selected && node < count; node++)
        if (selected[node])
            expand_node(&coverage, &sampling, node);
    for (const node_t *fallback_seed = fallback_seeds; !sampling_is_full(&sampling);) {
        while (sampling.is_sampled[*fallback_seed])
            fallback_seed++;
        expand_node(&coverage, &sampling,
                    frontier_get_size(coverage.frontier) ? frontier_get_best(coverage.frontier) : *fallback_seed);
    }
    frontier_free(coverage.frontier);
    return sampling_finish(&sampling);
}

static bool run_expansion(struct analysis *analysis, GError **error)
{
    return (options_get_flag(analysis->options, "exact") ? run_exact_expansion : run_crawl)(analysis, error);
}

static const struct method_option exact = {"exact", OPTION_BOOLEAN,
                                           "Use the true neighbor counts, which a crawl cannot know"};
static const struct method_option neighbors = {"neighbors", OPTION_INTEGER, "How many neighbors each node adds",
                                               SNOWBALL_NEIGHBORS};
static const struct method_option burn = {"burn", OPTION_NUMBER, "The probability of adding one more neighbor",
                                          FOREST_FIRE_BURN};
static const struct method_option probability = {"chance", OPTION_NUMBER, "The probability of adding a neighbor",
                                                 EGO_CHANCE};
static const struct method_option restart = {"restart", OPTION_NUMBER,
                                             "The probability of returning to a seed at each step", WALK_RESTART};

#define SAMPLER(symbol, name, summary, option)                                                                         \
    const struct method method_##symbol = {                                                                            \
        name, KIND_SAMPLE, summary, run_crawl, {&option_sample_size, &seeds, &option_random_seed, option}}

SAMPLER(bfs, "bfs", "Breadth first: nodes in the order in which they were seen.", nullptr);
SAMPLER(dfs, "dfs", DFS_SUMMARY, nullptr);
SAMPLER(random, "random", "Any node of the frontier.", nullptr);
SAMPLER(degree, "degree", "Sample edge count: the node with the most links to the sample.", nullptr);
SAMPLER(snowball, "snowball", SNOWBALL_SUMMARY, &neighbors);
SAMPLER(random_walk, "random-walk", RANDOM_WALK_SUMMARY, nullptr);
SAMPLER(restart_walk, "restart-walk", RESTART_WALK_SUMMARY, &restart);
SAMPLER(metropolis_hastings, "metropolis-hastings", METROPOLIS_HASTINGS_SUMMARY, nullptr);
SAMPLER(forest_fire, "forest-fire", FOREST_FIRE_SUMMARY, &burn);
SAMPLER(ego, "ego", EGO_SUMMARY, &probability);
const struct method method_expansion = {"expansion",
                                        KIND_SAMPLE,
                                        EXPANSION_SUMMARY,
                                        run_expansion,
                                        {&option_sample_size, &seeds, &option_random_seed, &exact}};
