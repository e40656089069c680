/* Centrality methods: PageRank, HITS, betweenness and closeness. */
#include "analysis/rank.h"

#include <math.h>

#include "analysis/analysis.h"
#include "analysis/order.h"
#include "analysis/paths.h"
#include "analysis/solver.h"

constexpr double RANK_TOLERANCE = 1e-10;
constexpr int HITS_MAX_ITERATIONS = 5000;

/* With y = rank / out-degree, the ranks solve (out-degree / damping) y - incoming y = restart, up to a factor.
 * Normalizing their sum to 1 restores the mass lost at dangling nodes. */
double *compute_pagerank(const struct sparse *incoming, bool symmetric, double damping, const bool *restart,
                         struct stage stage, GError **error)
{
    uint32_t count = incoming->row_count;
    g_autofree double *diagonal = g_new0(double, count), *scaled = g_new(double, count);
    g_autofree double *lengths = sparse_sum_rows(incoming);
    /* Sorting rows by length makes the loop branch predictable, which saves a third of the time. */
    g_autofree node_t *order = order_sort_by_score(lengths, count, true);
    g_autoptr(Sparse) links = sparse_permute(incoming, order);
    for (size_t i = 0; i < links->row_starts[count]; i++)
        diagonal[links->indices[i]]++;
    for (node_t node = 0; node < count; node++) {
        diagonal[node] = MAX(diagonal[node], 1) / damping;
        scaled[node] = !restart || restart[order[node]];
    }
    if (!system_solve(&(struct walk_system){links, diagonal, symmetric, RANK_TOLERANCE}, scaled, stage, error))
        return nullptr;
    double total = 0, *ranks = g_new(double, count);
    for (node_t node = 0; node < count; node++)
        total += ranks[order[node]] = MAX(scaled[node], 0) * diagonal[node];
    vector_scale(ranks, 1 / total, count);
    return ranks;
}

static bool sort_by_score(struct analysis *analysis)
{
    if (analysis->scores)
        analysis_sort_rows(analysis, true, nullptr);
    return analysis->scores;
}

static bool run_pagerank(struct analysis *analysis, GError **error)
{
    g_autofree bool *restart = nullptr;
    if (!analysis_select_nodes(analysis, &restart, error))
        return false;
    bool directed = options_get_flag(analysis->options, "directed");
    g_autoptr(Sparse) incoming = sparse_new_adjacency(analysis->dataset, directed ? DIRECTION_IN : DIRECTION_BOTH);
    analysis->scores = compute_pagerank(incoming, !directed, options_get_number(analysis->options, "damping"), restart,
                                        analysis->stage, error);
    return sort_by_score(analysis);
}

/* Scales `next` to a maximum of 1, stores it in `scores`, and returns the largest change. */
static double update_scores(double *scores, const double *next, uint32_t count)
{
    double largest = 0, change = 0;
    for (node_t node = 0; node < count; node++)
        largest = MAX(largest, next[node]);
    for (node_t node = 0; node < count; node++) {
        double score = next[node] > 1e-30 * largest ? next[node] / largest : 0; /* subnormal numbers are slow */
        change = MAX(change, fabs(score - scores[node]));
        scores[node] = score;
    }
    return change;
}

static bool run_hits(struct analysis *analysis, GError **error)
{
    uint32_t count = analysis->dataset->node_count;
    bool directed = options_get_flag(analysis->options, "directed");
    g_autoptr(Sparse) incoming = sparse_new_adjacency(analysis->dataset, directed ? DIRECTION_IN : DIRECTION_BOTH);
    g_autoptr(Sparse) outgoing = sparse_new_adjacency(analysis->dataset, directed ? DIRECTION_OUT : DIRECTION_BOTH);
    double *authorities = analysis->scores = sparse_sum_rows(incoming),
           *hubs = analysis->extra_values = g_new0(double, count);
    g_autofree double *next = g_new(double, count);
    analysis->extra_column = "hub";
    double change = 1;
    for (int iteration = 0; change > RANK_TOLERANCE && iteration < HITS_MAX_ITERATIONS; iteration++) {
        if (!stage_report(analysis->stage, log(change) / log(RANK_TOLERANCE), error))
            return false;
        sparse_multiply(outgoing, 1, authorities, next);
        /* On an undirected graph both scores are equal. Adding the previous scores prevents oscillation on a bipartite
         * graph. */
        if (!directed)
            vector_add(next, 1, authorities, count);
        update_scores(hubs, next, count);
        sparse_multiply(incoming, 1, hubs, next);
        change = update_scores(authorities, next, count);
    }
    if (change > RANK_TOLERANCE) {
        analysis->is_exact = false;
        analysis_add_note(analysis, "After %d iterations the scores still changed by %.1g per iteration.",
                          HITS_MAX_ITERATIONS, change);
    }
    return sort_by_score(analysis);
}

static struct path_options get_path_options(struct analysis *analysis)
{
    uint32_t count = analysis->dataset->node_count;
    double limit = options_get_number(analysis->options, "exact_up_to");
    analysis->is_exact = count <= MAX(limit, PATHS_SAMPLED_SOURCES);
    if (!analysis->is_exact)
        analysis_add_note(analysis, "Estimated from the paths of %d random nodes, as the graph has more than %.0f.",
                          PATHS_SAMPLED_SOURCES, limit);
    return (struct path_options){options_get_flag(analysis->options, "directed"), !analysis->is_exact,
                                 (uint64_t)options_get_number(analysis->options, "random_seed")};
}

static bool run_betweenness(struct analysis *analysis, GError **error)
{
    analysis->scores = paths_compute_betweenness(analysis->dataset, get_path_options(analysis), analysis->stage, error);
    return sort_by_score(analysis);
}

static bool run_closeness(struct analysis *analysis, GError **error)
{
    analysis->scores = paths_compute_closeness(analysis->dataset, get_path_options(analysis), analysis->stage, error);
    return sort_by_score(analysis);
}

static const struct method_option damping = {
    "damping",        OPTION_NUMBER, "The probability of following a link rather than restarting",
    PAGERANK_DAMPING, 0.01,          0.999};
static const struct method_option restart_nodes = {"node", OPTION_NODES, "Restart only at these nodes"};
static const struct method_option restart_class = {"class", OPTION_TEXT, "Restart only at the nodes of this class"};

const struct method method_pagerank = {"pagerank",
                                       KIND_RANK,
                                       "Where a random walk with restarts spends its time.",
                                       run_pagerank,
                                       {&damping, &restart_nodes, &restart_class, &option_column, &option_directed}};
const struct method method_hits = {
    "hits", KIND_RANK, "Authorities, and the hubs that link to them.", run_hits, {&option_directed}};
const struct method method_betweenness = {"betweenness",
                                          KIND_RANK,
                                          "Bridges: how many shortest paths pass through a node.",
                                          run_betweenness,
                                          {&option_directed, &option_exact_up_to, &option_random_seed}};
const struct method method_closeness = {"closeness",
                                        KIND_RANK,
                                        "How few links lie between a node and all the others.",
                                        run_closeness,
                                        {&option_directed, &option_exact_up_to, &option_random_seed}};
