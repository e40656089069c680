#include "analysis/resistance.h"

#include "base/rng.h"

struct resistance {
    node_t origin;
    struct sparse *links;
    double *degrees; /* 0 at the ground and outside the component */
    double volume;
    double *column, *diagonal; /* of G */
};

static struct walk_system make_system(const struct resistance *resistance, double tolerance)
{
    return (struct walk_system){resistance->links, resistance->degrees, true, tolerance};
}

struct resistance *resistance_new(const struct dataset *dataset, node_t origin, struct stage stage, GError **error)
{
    uint32_t count = dataset->node_count;
    g_autoptr(Resistance) resistance = g_new0(struct resistance, 1);
    resistance->origin = origin;
    resistance->links = sparse_new_adjacency(dataset, DIRECTION_BOTH);
    resistance->degrees = sparse_sum_rows(resistance->links);
    resistance->column = g_new0(double, count);
    resistance->diagonal = g_new0(double, count);

    /* Grounding the node of highest degree minimizes G, and so the estimation error. */
    g_autofree bool *connected = g_new0(bool, count);
    connected[origin] = true;
    sparse_mark_reachable(resistance->links, connected, nullptr);
    node_t ground = origin;
    for (node_t node = 0; node < count; node++) {
        resistance->degrees[node] *= connected[node];
        resistance->volume += resistance->degrees[node];
        if (resistance->degrees[node] > resistance->degrees[ground])
            ground = node;
    }
    resistance->degrees[ground] = 0;

    resistance->column[origin] = 1;
    struct walk_system system = make_system(resistance, 1e-10);
    return system_solve(&system, resistance->column, stage, error) ? g_steal_pointer(&resistance) : nullptr;
}

void resistance_free(struct resistance *resistance)
{
    sparse_free(resistance->links);
    g_free(resistance->degrees);
    g_free(resistance->column);
    g_free(resistance->diagonal);
    g_free(resistance);
}

struct projection {
    struct resistance *resistance;
    struct rng rng;
    double *neighbor_sums;
};

/* A unit current along each link, in a random direction. The potentials then have covariance G (Spielman and
 * Srivastava). */
static void fill_random_currents(void *data, uint32_t index, double *b)
{
    struct projection *projection = data;
    const struct sparse *links = projection->resistance->links;
    for (node_t node = 0; node < links->row_count; node++) {
        for (size_t i = links->row_starts[node]; i < links->row_starts[node + 1] && links->indices[i] < node; i++) {
            double current = (double)(rng_draw_bits(&projection->rng) & 2) - 1;
            b[node] += current;
            b[links->indices[i]] -= current;
        }
    }
}

/* G[u,u] is 1 / degree plus the variance of the neighbors' mean potential. Only the variance is sampled. */
static void accumulate_potentials(void *data, uint32_t index, const double *x)
{
    struct projection *projection = data;
    struct resistance *resistance = projection->resistance;
    sparse_multiply(resistance->links, 1, x, projection->neighbor_sums);
    for (node_t node = 0; node < resistance->links->row_count; node++)
        resistance->diagonal[node] += projection->neighbor_sums[node] * projection->neighbor_sums[node];
}

bool resistance_estimate(struct resistance *resistance, uint32_t projections, uint64_t random_seed, struct stage stage,
                         GError **error)
{
    g_autofree double *neighbor_sums = g_new(double, resistance->links->row_count);
    struct projection projection = {resistance, {random_seed}, neighbor_sums};
    struct walk_system system = make_system(resistance, 1e-4);
    if (!system_solve_many(
            &system, &(struct right_hand_sides){projections, &projection, fill_random_currents, accumulate_potentials},
            stage, error))
        return false;
    for (node_t node = 0; node < resistance->links->row_count; node++) {
        double degree = resistance->degrees[node];
        resistance->diagonal[node] = degree > 0 ? (1 + resistance->diagonal[node] / projections / degree) / degree : 0;
    }
    return true;
}

struct unit_currents {
    const node_t *nodes;
    double *diagonal;
};

static void fill_unit_current(void *data, uint32_t index, double *b)
{
    b[((struct unit_currents *)data)->nodes[index]] = 1;
}

static void store_diagonal_entry(void *data, uint32_t index, const double *x)
{
    struct unit_currents *units = data;
    units->diagonal[units->nodes[index]] = x[units->nodes[index]];
}

bool resistance_solve(struct resistance *resistance, const node_t *nodes, uint32_t count, struct stage stage,
                      GError **error)
{
    /* For a unit current into u, the error of x[u] is about the square of the residual. */
    struct walk_system system = make_system(resistance, 1e-6);
    struct unit_currents units = {nodes, resistance->diagonal};
    return system_solve_many(
        &system, &(struct right_hand_sides){count, &units, fill_unit_current, store_diagonal_entry}, stage, error);
}

double resistance_get_volume(const struct resistance *resistance)
{
    return resistance->volume;
}

double resistance_get_value(const struct resistance *resistance, node_t node)
{
    return resistance->diagonal[node] + resistance->column[resistance->origin] - 2 * resistance->column[node];
}
