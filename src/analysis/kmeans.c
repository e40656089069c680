#include "analysis/clusters.h"
#include "analysis/solver.h"
#include "base/rng.h"

constexpr int MAX_ITERATIONS = 40;
constexpr int MAX_ATTEMPTS = 8;
constexpr int ATTEMPT_CELLS = 1000000;
constexpr int CANDIDATES = NARROW_LANES;

const struct method_option option_clusters = {"clusters", OPTION_INTEGER, "The number of clusters", 8, 1, 100};

struct kmeans {
    const struct sparse *matrix, *transposed;
    int steps;
    uint32_t count, cluster_count;
    struct rng rng;
    double *cells;             /* per point and cluster: memberships, then similarities */
    double *centers, *scratch; /* per dimension and cluster */
};

uint32_t clusters_get_requested_count(const struct analysis *analysis, GError **error)
{
    uint32_t count = analysis->dataset->node_count,
             cluster_count = MIN((uint32_t)options_get_number(analysis->options, "clusters"), count);
    if ((uint64_t)cluster_count * count <= KMEANS_MAX_CELLS)
        return cluster_count;
    error_set(error, ERROR_TOO_LARGE, "%u clusters of %u nodes are too many: the product may be at most %d",
              cluster_count, count, KMEANS_MAX_CELLS);
    return 0;
}

/* y = (M + M^2 + ... + M^steps) x, by Horner's rule. */
static void multiply_by_power_sum(const struct kmeans *state, const struct sparse *matrix, size_t width,
                                  const double *x, double *y)
{
    sparse_multiply(matrix, width, x, y);
    for (int step = 1; step < state->steps; step++) {
        for (size_t i = 0; i < matrix->row_count * width; i++)
            state->scratch[i] = x[i] + y[i];
        sparse_multiply(matrix, width, state->scratch, y);
    }
}

/* Replaces the memberships in `cells` with each point's dot product with each cluster's unit-length center. */
static void compute_similarities(struct kmeans *state, size_t width)
{
    multiply_by_power_sum(state, state->transposed, width, state->cells, state->centers);
    g_autofree double *scales = g_new0(double, width);
    for (size_t offset = 0; offset < state->transposed->row_count * width; offset += width)
        for (size_t group = 0; group < width; group++)
            scales[group] += state->centers[offset + group] * state->centers[offset + group];
    for (size_t group = 0; group < width; group++)
        scales[group] = scales[group] > 0 ? 1 / sqrt(scales[group]) : 0;
    for (size_t offset = 0; offset < state->transposed->row_count * width; offset += width)
        for (size_t group = 0; group < width; group++)
            state->centers[offset + group] *= scales[group];
    multiply_by_power_sum(state, state->matrix, width, state->centers, state->cells);
}

static node_t draw_distant_point(struct kmeans *state, const double *distances)
{
    double remaining_weight = rng_draw_uniform(&state->rng) * vector_dot(distances, distances, state->count);
    node_t point = 0;
    while (point + 1 < state->count && (remaining_weight -= distances[point] * distances[point]) >= 0)
        point++;
    return point;
}

/* Normalizes by the candidate's similarity to itself, because the points' lengths are unknown. */
static double get_distance(const struct kmeans *state, const node_t *candidates, size_t candidate, size_t point)
{
    double self_similarity = state->cells[(size_t)candidates[candidate] * CANDIDATES + candidate];
    return self_similarity > 0 ? MAX(1 - state->cells[point * CANDIDATES + candidate] / self_similarity, 0) : 2;
}

/* Greedy k-means++: each initial member is the best of CANDIDATES points drawn far from the earlier ones. */
static bool choose_initial_members(struct kmeans *state, uint32_t *groups, struct stage stage, GError **error)
{
    g_autofree double *distances = g_new(double, state->count);
    for (node_t point = 0; point < state->count; point++) {
        distances[point] = sparse_get_row_length(state->matrix, point) ? 2 : 0;
        groups[point] = NO_GROUP;
    }
    for (uint32_t group = 0; group < state->cluster_count; group++) {
        if (!stage_report(stage, 0, error))
            return false;
        node_t candidates[CANDIDATES];
        memset(state->cells, 0, (size_t)state->count * CANDIDATES * sizeof *state->cells);
        for (size_t i = 0; i < CANDIDATES; i++) {
            candidates[i] = draw_distant_point(state, distances);
            state->cells[(size_t)candidates[i] * CANDIDATES + i] = 1;
        }
        compute_similarities(state, CANDIDATES);
        double totals[CANDIDATES] = {};
        size_t best = 0;
        for (size_t i = 0; i < CANDIDATES; i++) {
            for (node_t point = 0; point < state->count; point++)
                totals[i] += MIN(distances[point], get_distance(state, candidates, i, point));
            best = totals[i] < totals[best] ? i : best;
        }
        for (node_t point = 0; point < state->count; point++)
            distances[point] = MIN(distances[point], get_distance(state, candidates, best, point));
        groups[candidates[best]] = group;
    }
    return true;
}

/* Assigns each point to its most similar center. Returns how many moved. *objective is the sum of the similarities. */
static uint32_t reassign_points(struct kmeans *state, uint32_t *groups, double *objective)
{
    memset(state->cells, 0, (size_t)state->count * state->cluster_count * sizeof *state->cells);
    for (size_t point = 0; point < state->count; point++)
        if (groups[point] != NO_GROUP)
            state->cells[point * state->cluster_count + groups[point]] = 1;
    compute_similarities(state, state->cluster_count);
    uint32_t moved_count = 0;
    *objective = 0;
    for (size_t point = 0; point < state->count; point++) {
        const double *similarities = state->cells + point * state->cluster_count;
        uint32_t best = 0;
        for (uint32_t group = 1; group < state->cluster_count; group++)
            best = similarities[group] > similarities[best] ? group : best;
        *objective += similarities[best];
        best = similarities[best] != 0 ? best : NO_GROUP; /* no center is reachable yet */
        moved_count += best != groups[point];
        groups[point] = best;
    }
    return moved_count;
}

bool clusters_run_kmeans(struct analysis *analysis, const struct sparse *matrix, int steps, struct stage stage,
                         GError **error)
{
    uint32_t count = matrix->row_count, cluster_count = clusters_get_requested_count(analysis, error);
    if (!cluster_count)
        return false;
    size_t width = MAX(cluster_count, CANDIDATES);
    g_autoptr(Sparse) transposed = sparse_transpose(matrix);
    g_autofree double *cells = g_new(double, count *width), *centers = g_new(double, matrix->column_count *width);
    g_autofree double *scratch = steps > 1 ? g_new(double, count *width) : nullptr;
    g_autofree uint32_t *groups = g_new(uint32_t, count);
    struct rng rng = {(uint64_t)options_get_number(analysis->options, "random_seed")};
    struct kmeans state = {matrix, transposed, steps, count, cluster_count, rng, cells, centers, scratch};

    analysis->groups = g_new(uint32_t, count);
    double best_objective = -INFINITY;
    int attempts = CLAMP((int)(ATTEMPT_CELLS / (count * width)), 1, MAX_ATTEMPTS);
    for (int attempt = 0; attempt < attempts; attempt++) {
        struct stage part = stage_get_slice(stage, attempt, attempts);
        if (!choose_initial_members(&state, groups, part, error))
            return false;
        double objective = 0;
        for (int iteration = 0;
             iteration < MAX_ITERATIONS && reassign_points(&state, groups, &objective) > count / 1000; iteration++)
            if (!stage_report(part, (double)iteration / MAX_ITERATIONS, error))
                return false;
        if (objective > best_objective) {
            best_objective = objective;
            memcpy(analysis->groups, groups, count * sizeof *groups);
        }
    }
    return true;
}
