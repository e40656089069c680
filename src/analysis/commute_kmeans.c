/* K-means on the principal components of the space in which squared distances are commute times (Yen and others). On a
 * large graph plain commute times reflect little but degree, and between components they are infinite. So each node
 * gets a weak link to a common ground node, and nodes are compared by angle. */
#include "analysis/clusters.h"
#include "analysis/solver.h"
#include "base/rng.h"

constexpr double GROUND_SHARE = 0.05; /* of the mean degree */
constexpr int ITERATIONS = 10;
constexpr int DIMENSIONS_PER_CLUSTER = 4;
constexpr int MAX_EXTRA_DIMENSIONS = 48;

struct components {
    uint32_t node_count;
    const double *degrees; /* with the link to the ground */
    double *vectors;       /* concatenated; orthonormal when weighted by degree */
    double *variances;
    double *weighted;
};

static double *get_vector(const struct components *components, uint32_t index)
{
    return components->vectors + (size_t)index * components->node_count;
}

static void weight_by_degree(const struct components *components, const double *vector, double *weighted)
{
    for (node_t node = 0; node < components->node_count; node++)
        weighted[node] = components->degrees[node] * vector[node];
}

static void fill_right_hand_side(void *data, uint32_t index, double *b)
{
    weight_by_degree(data, get_vector(data, index), b);
}

/* Gram-Schmidt against the earlier vectors, which this iteration has already updated. */
static void orthonormalize_solution(void *data, uint32_t index, const double *x)
{
    struct components *components = data;
    size_t count = components->node_count;
    double *vector = memcpy(get_vector(components, index), x, count * sizeof *x);
    weight_by_degree(components, vector, components->weighted);
    for (uint32_t earlier = 0; earlier < index; earlier++) {
        const double *other = get_vector(components, earlier);
        vector_add(vector, -vector_dot(other, components->weighted, count), other, count);
    }
    weight_by_degree(components, vector, components->weighted);
    double length = components->variances[index] = sqrt(vector_dot(vector, components->weighted, count));
    vector_scale(vector, length > 0 ? 1 / length : 0, count);
}

/* Each node's coordinates, scaled to length 1. */
static struct sparse *normalize_coordinates(const struct components *components, uint32_t dimensions)
{
    struct sparse *points = sparse_new(dimensions);
    g_autofree double *point = g_new(double, dimensions);
    for (node_t node = 0; node < components->node_count; node++) {
        for (uint32_t i = 0; i < dimensions; i++)
            point[i] = get_vector(components, i)[node] * sqrt(components->variances[i]);
        double length = sqrt(vector_dot(point, point, dimensions));
        for (uint32_t i = 0; i < dimensions && length > 0; i++)
            sparse_add_entry(points, i, (float)(point[i] / length));
        sparse_end_row(points);
    }
    return points;
}

/* Subspace iteration with the inverse of the grounded Laplacian. */
static struct sparse *embed_nodes(const struct dataset *dataset, uint32_t dimensions, struct rng rng,
                                  struct stage stage, GError **error)
{
    size_t count = dataset->node_count;
    g_autoptr(Sparse) links = sparse_new_adjacency(dataset, DIRECTION_BOTH);
    g_autofree double *degrees = sparse_sum_rows(links), *vectors = g_new(double, count *dimensions);
    g_autofree double *variances = g_new(double, dimensions), *weighted = g_new(double, count);
    for (node_t node = 0; node < count; node++)
        degrees[node] += GROUND_SHARE * MAX((double)links->row_starts[count] / (double)count, 1);
    for (size_t i = 0; i < count * dimensions; i++)
        vectors[i] = rng_draw_normal(&rng);

    struct components components = {count, degrees, vectors, variances, weighted};
    struct walk_system system = {links, degrees, true, 1e-4};
    struct right_hand_sides sides = {dimensions, &components, fill_right_hand_side, orthonormalize_solution};
    for (int iteration = 0; iteration < ITERATIONS; iteration++)
        if (!system_solve_many(&system, &sides, stage_get_slice(stage, iteration, ITERATIONS), error))
            return nullptr;
    return normalize_coordinates(&components, dimensions);
}

static bool run_commute_kmeans(struct analysis *analysis, GError **error)
{
    uint32_t cluster_count = clusters_get_requested_count(analysis, error);
    if (!cluster_count)
        return false;
    uint32_t count = analysis->dataset->node_count, max_dimensions = MIN(count, KMEANS_MAX_CELLS / count);
    uint32_t dimensions =
        MIN(max_dimensions, MIN(cluster_count * DIMENSIONS_PER_CLUSTER, cluster_count + MAX_EXTRA_DIMENSIONS));
    struct stage stage = clusters_get_stage(analysis);
    struct rng rng = {rng_mix_bits((uint64_t)options_get_number(analysis->options, "random_seed"))};
    g_autoptr(Sparse) points = embed_nodes(analysis->dataset, dimensions, rng, stage_get_part(stage, 0, 0.7), error);
    return points && clusters_run_kmeans(analysis, points, 1, stage_get_part(stage, 0.7, 1), error) &&
           clusters_finish(analysis, nullptr, error);
}

const struct method method_commute_kmeans = {"commute-kmeans",
                                             KIND_CLUSTER,
                                             "A chosen number of groups, by commute time over the links (Yen).",
                                             run_commute_kmeans,
                                             {&option_clusters, &option_true_classes, &option_random_seed}};
