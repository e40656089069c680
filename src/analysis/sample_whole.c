/* Samplers that draw from the whole graph, and so cannot crawl. */
#include "analysis/order.h"
#include "analysis/rank.h"
#include "analysis/sample.h"

/* Completes the sample with uniformly drawn nodes. */
static bool fill_uniformly(struct sampling *sampling)
{
    g_autofree node_t *order = order_new_shuffled(sampling->dataset->node_count, &sampling->rng);
    for (uint32_t i = 0; !sampling_is_full(sampling); i++)
        sampling_add_node(sampling, order[i]);
    return sampling_finish(sampling);
}

static bool run_uniform_node(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    return sampling_start(&sampling, analysis, error) && fill_uniformly(&sampling);
}

/* Weighted sampling without replacement, by sorting exponential variates. Overwrites `weights`. */
static bool draw_by_weight(struct analysis *analysis, double *weights, GError **error)
{
    g_auto(Sampling) sampling = {};
    if (!sampling_start(&sampling, analysis, error))
        return false;
    uint32_t count = analysis->dataset->node_count;
    for (node_t node = 0; node < count; node++)
        weights[node] = -log1p(-rng_draw_uniform(&sampling.rng)) / MAX(weights[node], 1e-30);
    g_autofree node_t *order = order_sort_by_score(weights, count, false);
    for (uint32_t i = 0; i < sampling.sample_size; i++)
        sampling_add_node(&sampling, order[i]);
    return sampling_finish(&sampling);
}

static bool run_degree_node(struct analysis *analysis, GError **error)
{
    g_autoptr(Sparse) links = sparse_new_adjacency(analysis->dataset, DIRECTION_BOTH);
    g_autofree double *degrees = sparse_sum_rows(links);
    return draw_by_weight(analysis, degrees, error);
}

static bool run_pagerank_node(struct analysis *analysis, GError **error)
{
    g_autoptr(Sparse) links = sparse_new_adjacency(analysis->dataset, DIRECTION_BOTH);
    g_autofree double *ranks = compute_pagerank(links, true, PAGERANK_DAMPING, nullptr, analysis->stage, error);
    return ranks && draw_by_weight(analysis, ranks, error);
}

static void add_link(struct sampling *sampling, node_t node, size_t link_index)
{
    sampling_add_node(sampling, node);
    sampling_add_node(sampling, sampling->dataset->neighbors[link_index]);
    if (sampling->analysis->sampled_links)
        sampling->analysis->sampled_links[link_index] = true;
}

static bool run_induced_edge(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    if (!sampling_start(&sampling, analysis, error))
        return false;
    const struct dataset *dataset = analysis->dataset;
    uint32_t count = (uint32_t)dataset->offsets[dataset->node_count];
    g_autofree node_t *link_sources = g_new(node_t, count);
    for (node_t node = 0; node < dataset->node_count; node++)
        for (size_t link_index = dataset->offsets[node]; link_index < dataset->offsets[node + 1]; link_index++)
            link_sources[link_index] = node;
    g_autofree uint32_t *link_order = order_new_shuffled(count, &sampling.rng);
    for (uint32_t i = 0; i < count && !sampling_is_full(&sampling); i++)
        add_link(&sampling, link_sources[link_order[i]], link_order[i]);
    return fill_uniformly(&sampling); /* only nodes without links can be left */
}

static void keep_only_drawn_links(struct analysis *analysis)
{
    analysis->sampled_links = g_new0(bool, analysis->dataset->offsets[analysis->dataset->node_count] + 1);
}

static bool run_uniform_edge(struct analysis *analysis, GError **error)
{
    keep_only_drawn_links(analysis);
    return run_induced_edge(analysis, error);
}

static size_t draw_link(struct sampling *sampling, node_t node)
{
    return sampling->dataset->offsets[node] +
           rng_draw_below(&sampling->rng, dataset_get_degree(sampling->dataset, node));
}

static bool report_progress(const struct sampling *sampling, GError **error)
{
    return stage_report(sampling->analysis->stage, (double)sampling->analysis->row_count / sampling->sample_size,
                        error);
}

static bool run_node_edge(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    if (!sampling_start(&sampling, analysis, error))
        return false;
    keep_only_drawn_links(analysis);
    while (!sampling_is_full(&sampling)) {
        node_t node = rng_draw_below(&sampling.rng, sampling.dataset->node_count);
        if (dataset_get_degree(sampling.dataset, node))
            add_link(&sampling, node, draw_link(&sampling, node));
        else
            sampling_add_node(&sampling, node);
        if (!report_progress(&sampling, error))
            return false;
    }
    return sampling_finish(&sampling);
}

static bool run_jump_walk(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    if (!sampling_start(&sampling, analysis, error))
        return false;
    sampling_allocate_visits(&sampling);
    double jump = options_get_number(analysis->options, "jump");
    for (node_t node = NO_NODE; !sampling_is_full(&sampling);) {
        if (node == NO_NODE || !dataset_get_degree(sampling.dataset, node) || rng_draw_uniform(&sampling.rng) < jump)
            node = rng_draw_below(&sampling.rng, sampling.dataset->node_count);
        else
            node = sampling.dataset->neighbors[draw_link(&sampling, node)];
        sampling_add_node(&sampling, node);
        analysis->extra_values[node]++;
        if (!report_progress(&sampling, error))
            return false;
    }
    return sampling_finish(&sampling);
}

/* Metropolis subgraph sampling (Hübler and others): swaps nodes until the degree distribution within the sample matches
 * the graph's. */
constexpr int DEGREE_BINS = 32;
constexpr int SWAPS_PER_NODE = 200;
constexpr int MIN_SWAPS = 20000;
constexpr int MAX_SWAPS = 5000000;

struct subgraph {
    const struct dataset *dataset;
    bool *is_sampled;
    uint32_t *degrees;                     /* each node's number of sampled neighbors */
    double share_differences[DEGREE_BINS]; /* sample minus graph, by bin */
    double node_share;                     /* of one node in the sample */
};

/* One bin for each degree up to 7, then two for each doubling. */
static int get_degree_bin(uint32_t degree)
{
    int bits = (int)g_bit_storage(degree);
    return degree < 8 ? (int)degree : MIN(2 * bits + (int)(degree >> (bits - 2) & 1), DEGREE_BINS - 1);
}

static void toggle_node(struct subgraph *subgraph, node_t node)
{
    const struct dataset *dataset = subgraph->dataset;
    subgraph->is_sampled[node] = !subgraph->is_sampled[node];
    int change = subgraph->is_sampled[node] ? 1 : -1;
    subgraph->share_differences[get_degree_bin(subgraph->degrees[node])] += change * subgraph->node_share;
    for (size_t i = dataset->offsets[node]; i < dataset->offsets[node + 1]; i++) {
        node_t neighbor = dataset->neighbors[i];
        uint32_t previous_degree = subgraph->degrees[neighbor];
        subgraph->degrees[neighbor] += change;
        if (subgraph->is_sampled[neighbor]) {
            subgraph->share_differences[get_degree_bin(previous_degree)] -= subgraph->node_share;
            subgraph->share_differences[get_degree_bin(previous_degree + change)] += subgraph->node_share;
        }
    }
}

/* The area between the two cumulative distributions. */
static double compute_mismatch(const struct subgraph *subgraph)
{
    double cumulative_difference = 0, area = 1e-9;
    for (int bin = 0; bin < DEGREE_BINS; bin++)
        area += fabs(cumulative_difference += subgraph->share_differences[bin]);
    return area;
}

/* The sample is the first `sample_size` of `nodes`. A swap is accepted with probability (mismatch before /
 * after)^power. */
static bool anneal_sample(struct sampling *sampling, struct subgraph *subgraph, node_t *nodes, GError **error)
{
    uint32_t size = sampling->sample_size, unsampled_count = sampling->dataset->node_count - size;
    uint64_t swap_count = unsampled_count ? CLAMP((uint64_t)size * SWAPS_PER_NODE, MIN_SWAPS, MAX_SWAPS) : 0;
    double current_mismatch = compute_mismatch(subgraph), power = size,
           cooling = pow(100, 1 / (double)MAX(swap_count, 1));
    for (uint64_t swap = 0; swap < swap_count; swap++) {
        if (!stage_report(sampling->analysis->stage, (double)swap / (double)swap_count, error))
            return false;
        node_t *leaving = nodes + rng_draw_below(&sampling->rng, size);
        node_t *entering = nodes + size + rng_draw_below(&sampling->rng, unsampled_count), swapped = *leaving;
        toggle_node(subgraph, *leaving);
        toggle_node(subgraph, *entering);
        double next_mismatch = compute_mismatch(subgraph);
        power *= cooling;
        if (next_mismatch <= current_mismatch ||
            rng_draw_uniform(&sampling->rng) < pow(current_mismatch / next_mismatch, power)) {
            current_mismatch = next_mismatch;
            *leaving = *entering;
            *entering = swapped;
        } else {
            toggle_node(subgraph, *entering);
            toggle_node(subgraph, *leaving);
        }
    }
    return true;
}

static bool run_metropolis_subgraph(struct analysis *analysis, GError **error)
{
    g_auto(Sampling) sampling = {};
    if (!sampling_start(&sampling, analysis, error))
        return false;
    uint32_t count = analysis->dataset->node_count;
    g_autofree bool *is_sampled = g_new0(bool, count);
    g_autofree uint32_t *degrees = g_new0(uint32_t, count), *nodes = order_new_shuffled(count, &sampling.rng);
    struct subgraph subgraph = {analysis->dataset, is_sampled, degrees, .node_share = 1.0 / sampling.sample_size};
    for (node_t node = 0; node < count; node++)
        subgraph.share_differences[get_degree_bin(dataset_get_degree(analysis->dataset, node))] -= 1.0 / count;
    for (uint32_t i = 0; i < sampling.sample_size; i++)
        toggle_node(&subgraph, nodes[i]);
    analysis_set_metric(analysis, "first_mismatch", compute_mismatch(&subgraph));
    if (!anneal_sample(&sampling, &subgraph, nodes, error))
        return false;
    analysis_set_metric(analysis, "mismatch", compute_mismatch(&subgraph));
    for (uint32_t i = 0; i < sampling.sample_size; i++)
        sampling_add_node(&sampling, nodes[i]);
    return sampling_finish(&sampling);
}

static const struct method_option jump = {"jump", OPTION_NUMBER, "The probability of a jump at each step",
                                          0.15,   0.01,          1};

#define SAMPLER(symbol, name, summary, ...)                                                                            \
    const struct method method_##symbol = {                                                                            \
        name, KIND_SAMPLE, summary, run_##symbol, {&option_sample_size, &option_random_seed, __VA_ARGS__}}

SAMPLER(uniform_node, "uniform-node", "Nodes at random.", nullptr);
SAMPLER(degree_node, "degree-node", "Nodes at random, in proportion to their degree.", nullptr);
SAMPLER(pagerank_node, "pagerank-node", "Nodes at random, in proportion to their PageRank.", nullptr);
SAMPLER(uniform_edge, "uniform-edge", "Links at random, with their ends.", nullptr);
SAMPLER(node_edge, "node-edge", "Random nodes, each with one of its links.", nullptr);
SAMPLER(induced_edge, "induced-edge", "The ends of random links, with all the links among them.", nullptr);
SAMPLER(jump_walk, "jump-walk", "A random walk that sometimes jumps to any node.", &jump);
SAMPLER(metropolis_subgraph, "metropolis-subgraph", "A subgraph annealed until its degrees are like the graph's.",
        nullptr);
