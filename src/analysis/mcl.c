/* Markov clustering (van Dongen): squares the transition matrix and raises its entries to a power, until each node's
 * flow is concentrated on a few attractors. */
#include "analysis/clusters.h"
#include "analysis/order.h"
#include "analysis/product.h"

constexpr float MIN_FLOW = 1e-4F; /* as in van Dongen's own program */
constexpr float MIN_INFLATED_SHARE = 1e-5F;
constexpr double CHAOS_TOLERANCE = 1e-4;

constexpr int ROW_MAX_ENTRIES = 1100;
constexpr int ROW_MIN_ENTRIES = 16;
constexpr int MAX_ENTRIES = 30000000;
constexpr int MAX_ITERATIONS = 200;

/* The transition matrix with a loop at each node. A hub keeps `max_entries` evenly spaced links. */
static struct sparse *build_initial_flow(const struct dataset *dataset, uint32_t max_entries)
{
    struct sparse *flow = sparse_new(dataset->node_count);
    for (node_t node = 0; node < dataset->node_count; node++) {
        uint64_t degree = dataset_get_degree(dataset, node), kept_count = MIN(degree, max_entries);
        float share = 1.0F / (float)(degree + 1);
        sparse_add_entry(flow, node, share);
        for (uint64_t i = 0; i < kept_count; i++)
            sparse_add_entry(flow, dataset->neighbors[dataset->offsets[node] + i * degree / kept_count], share);
        sparse_end_row(flow);
    }
    return flow;
}

static node_t find_root(node_t *parents, node_t node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

static void union_sets(node_t *parents, node_t first, node_t second)
{
    node_t root = find_root(parents, first);
    parents[root] = find_root(parents, second);
}

/* Attractors that share flow form one cluster. Any other node follows its largest flow, which resolves overlaps. */
static uint32_t *extract_clusters(const struct sparse *flow)
{
    node_t *parents = order_new_identity(flow->row_count);
    for (node_t node = 0; node < flow->row_count; node++) {
        size_t largest = flow->row_starts[node];
        bool is_attractor = false;
        for (size_t i = flow->row_starts[node]; i < flow->row_starts[node + 1]; i++) {
            is_attractor |= flow->indices[i] == node;
            largest = flow->weights[i] > flow->weights[largest] ? i : largest;
        }
        for (size_t i = flow->row_starts[node]; i < flow->row_starts[node + 1]; i++)
            if (is_attractor || i == largest)
                union_sets(parents, node, flow->indices[i]);
    }
    for (node_t node = 0; node < flow->row_count; node++)
        parents[node] = find_root(parents, node);
    return parents;
}

static bool run_mcl(struct analysis *analysis, GError **error)
{
    uint32_t count = analysis->dataset->node_count;
    uint32_t max_entries = CLAMP(MAX_ENTRIES / count, ROW_MIN_ENTRIES, ROW_MAX_ENTRIES);
    float inflation = (float)options_get_number(analysis->options, "inflation");
    g_autoptr(Sparse) flow = build_initial_flow(analysis->dataset, MAX(max_entries, ROW_MAX_ENTRIES));
    g_autoptr(Product) row = product_new(count);
    double chaos = 1;
    for (int iteration = 0; chaos > CHAOS_TOLERANCE && iteration < MAX_ITERATIONS; iteration++) {
        /* The first few iterations take nearly all of the time. */
        struct stage stage =
            stage_get_part(clusters_get_stage(analysis), 1 - pow(0.75, iteration), 1 - pow(0.75, iteration + 1));
        g_autoptr(Sparse) next = sparse_new(count);
        chaos = 0;
        for (node_t node = 0; node < count; node++) {
            if (!stage_report(stage, (double)node / count, error))
                return false;
            product_compute_row(row, flow, node, flow, iteration ? MIN_FLOW : 0);
            if (!row->count)
                product_compute_row(row, flow, node, flow, 0);
            analysis->is_exact &= row->count <= max_entries || max_entries == ROW_MAX_ENTRIES;
            product_keep_largest(row, max_entries);
            double row_chaos = product_inflate(row, inflation, MIN_INFLATED_SHARE);
            chaos = MAX(chaos, row_chaos);
            product_append_row(row, next, true);
        }
        sparse_free(flow);
        flow = g_steal_pointer(&next);
    }
    if (!analysis->is_exact)
        analysis_add_note(analysis, "To save memory, the flow from each node was pruned to %u entries.", max_entries);
    if (chaos > CHAOS_TOLERANCE) {
        analysis->is_exact = false;
        analysis_add_note(analysis,
                          "The flow had not converged after %d iterations; a higher inflation converges faster.",
                          MAX_ITERATIONS);
    }
    analysis->groups = extract_clusters(flow);
    return clusters_finish(analysis, nullptr, error);
}

static const struct method_option inflation = {"inflation", OPTION_NUMBER, "Higher gives more and smaller clusters",
                                               2,           1.1,           10};

const struct method method_mcl = {"mcl",
                                  KIND_CLUSTER,
                                  "Groups in which the flow of random walks gathers (van Dongen); it finds how many.",
                                  run_mcl,
                                  {&inflation, &option_true_classes}};
