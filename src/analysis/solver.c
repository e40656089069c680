#include "analysis/solver.h"

#include <math.h>
#include <string.h>

constexpr int WIDE_MAX_NODES = 200000; /* above this, wide blocks take too much memory */
constexpr int GCR_DIRECTIONS = 16;     /* between restarts */
constexpr int MAX_GCR_RESTARTS = 2000;

VECTORIZED double vector_dot(const double *left, const double *right, size_t count)
{
    double sums[NARROW_LANES] = {};
    size_t i = 0;
    for (; i + NARROW_LANES <= count; i += NARROW_LANES)
        EACH_LANE (lane, NARROW_LANES)
            sums[lane] += left[i + lane] * right[i + lane];
    for (; i < count; i++)
        sums[0] += left[i] * right[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

void vector_add(double *to, double factor, const double *from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

void vector_scale(double *vector, double factor, size_t count)
{
    for (size_t i = 0; i < count; i++)
        vector[i] *= factor;
}

static bool set_convergence_error(GError **error)
{
    return error_set(error, ERROR_INVALID,
                     "the linear solver did not converge: random walks on this graph are too long");
}

/* Maps a squared relative residual to a fraction of the convergence, on a logarithmic scale. */
static double get_convergence_progress(const struct walk_system *system, double squared_norm)
{
    return squared_norm > 0 ? log(squared_norm) / (2 * log(system->tolerance)) : 1;
}

/* The state of diagonally preconditioned conjugate gradients, for several interleaved vectors. */
struct cg_state {
    const double *diagonal;
    double *inverse; /* of the diagonal, or 0 */
    double *x, *residual, *direction, *product;
    double energy[WIDE_LANES]; /* residual . residual / diagonal */
};

/* One step, given product = A direction. */
SPECIALIZED void run_cg_step(size_t width, size_t count, const double *restrict diagonal,
                             const double *restrict inverse, double *restrict x, double *restrict residual,
                             double *restrict direction, double *restrict product, double *restrict energy)
{
    double curvature[WIDE_LANES] = {0}, next[WIDE_LANES] = {0}, alpha[WIDE_LANES], beta[WIDE_LANES];
    for (size_t node = 0, offset = 0; node < count; node++, offset += width) {
        EACH_LANE (lane, width) {
            product[offset + lane] = diagonal[node] * direction[offset + lane] - product[offset + lane];
            curvature[lane] += direction[offset + lane] * product[offset + lane];
        }
    }
    EACH_LANE (lane, width)
        alpha[lane] = curvature[lane] > 0 ? energy[lane] / curvature[lane] : 0;
    for (size_t node = 0, offset = 0; node < count; node++, offset += width) {
        EACH_LANE (lane, width) {
            residual[offset + lane] -= alpha[lane] * product[offset + lane];
            next[lane] += residual[offset + lane] * residual[offset + lane] * inverse[node];
        }
    }
    EACH_LANE (lane, width) {
        beta[lane] = energy[lane] > 0 ? next[lane] / energy[lane] : 0;
        energy[lane] = next[lane];
    }
    for (size_t node = 0, offset = 0; node < count; node++, offset += width) {
        EACH_LANE (lane, width) {
            x[offset + lane] += alpha[lane] * direction[offset + lane];
            direction[offset + lane] = residual[offset + lane] * inverse[node] + beta[lane] * direction[offset + lane];
        }
    }
}

VECTORIZED static void dispatch_cg_step(size_t width, size_t count, struct cg_state *state)
{
#define RUN_CG_STEP(constant)                                                                                          \
    run_cg_step(constant, count, state->diagonal, state->inverse, state->x, state->residual, state->direction,         \
                state->product, state->energy)
    if (width == WIDE_LANES)
        RUN_CG_STEP(WIDE_LANES);
    else if (width == NARROW_LANES)
        RUN_CG_STEP(NARROW_LANES);
    else
        RUN_CG_STEP(1);
#undef RUN_CG_STEP
}

static bool solve_symmetric(const struct walk_system *system, size_t width, double *vectors, struct stage stage,
                            GError **error)
{
    size_t count = system->links->row_count, size = count * width;
    g_autofree double *memory = g_new(double, 3 * size + count);
    struct cg_state state = {system->diagonal, memory + 3 * size, vectors, memory, memory + size, memory + 2 * size};
    for (size_t node = 0; node < count; node++) {
        state.inverse[node] = system->diagonal[node] > 0 ? 1 / system->diagonal[node] : 0;
        for (size_t lane = 0, offset = node * width; lane < width; lane++, offset++) {
            state.residual[offset] = vectors[offset];
            state.direction[offset] = vectors[offset] * state.inverse[node];
            state.energy[lane] += vectors[offset] * state.direction[offset];
            vectors[offset] = 0;
        }
    }
    double initial_energy[WIDE_LANES];
    memcpy(initial_energy, state.energy, sizeof initial_energy);

    for (size_t iteration = 0; iteration < 4 * count + 1000; iteration++) {
        double share = 1;
        for (size_t lane = 0; lane < width; lane++) {
            double solved = initial_energy[lane] > 0
                                ? get_convergence_progress(system, state.energy[lane] / initial_energy[lane])
                                : 1;
            share = MIN(share, solved);
            if (solved >= 1) /* freezes a converged vector */
                state.energy[lane] = 0;
        }
        if (!stage_report(stage, share, error))
            return false;
        if (share >= 1)
            return true;
        sparse_multiply(system->links, width, state.direction, state.product);
        dispatch_cg_step(width, count, &state);
    }
    return set_convergence_error(error);
}

/* A symmetric Gauss-Seidel sweep: forward, then backward. */
static void run_gauss_seidel_sweep(const struct walk_system *system, const double *b, double *x)
{
    uint32_t count = system->links->row_count;
    for (size_t i = 0; i < 2 * (size_t)count; i++) {
        node_t node = i < count ? i : 2 * (size_t)count - 1 - i;
        if (system->diagonal[node] > 0) {
            double sum;
            sparse_multiply_rows(system->links, &node, 1, 1, x, &sum);
            x[node] = (b[node] + sum) / system->diagonal[node];
        }
    }
}

static void apply_system(const struct walk_system *system, const double *x, double *product)
{
    sparse_multiply(system->links, 1, x, product);
    for (node_t node = 0; node < system->links->row_count; node++)
        product[node] = system->diagonal[node] > 0 ? system->diagonal[node] * x[node] - product[node] : 0;
}

/* One cycle of the generalized conjugate residual method. `memory` holds 2 * GCR_DIRECTIONS vectors. */
static void reduce_residual(const struct walk_system *system, double *x, double *residual, double target_norm,
                            double *memory)
{
    size_t count = system->links->row_count;
    double *directions = memory, *products = memory + GCR_DIRECTIONS * count;
    for (size_t i = 0; i < GCR_DIRECTIONS && vector_dot(residual, residual, count) > target_norm; i++) {
        double *direction = directions + i * count, *product = products + i * count;
        memset(direction, 0, count * sizeof *direction);
        run_gauss_seidel_sweep(system, residual, direction);
        apply_system(system, direction, product);
        double original_norm = vector_dot(product, product, count);
        for (size_t earlier = 0; earlier < i; earlier++) {
            double overlap = vector_dot(product, products + earlier * count, count);
            vector_add(product, -overlap, products + earlier * count, count);
            vector_add(direction, -overlap, directions + earlier * count, count);
        }
        double orthogonal_norm = vector_dot(product, product, count);
        if (!(orthogonal_norm > 1e-20 * original_norm))
            return;
        vector_scale(product, 1 / sqrt(orthogonal_norm), count);
        vector_scale(direction, 1 / sqrt(orthogonal_norm), count);
        double alpha = vector_dot(residual, product, count);
        vector_add(x, alpha, direction, count);
        vector_add(residual, -alpha, product, count);
    }
}

static bool solve_directed(const struct walk_system *system, double *x, struct stage stage, GError **error)
{
    size_t count = system->links->row_count, sweep_count = GCR_DIRECTIONS;
    g_autofree double *b = g_new(double, count), *residual = g_new(double, count);
    g_autofree double *memory = g_new(double, count * 2 * GCR_DIRECTIONS);
    for (size_t node = 0; node < count; node++) {
        b[node] = system->diagonal[node] > 0 ? x[node] : 0;
        x[node] = 0;
    }
    double initial_norm = vector_dot(b, b, count), previous_norm = INFINITY;
    for (int iteration = 0; iteration < MAX_GCR_RESTARTS; iteration++) {
        apply_system(system, x, residual);
        double rounding_norm = 0; /* no residual can be smaller than the rounding errors in it */
        for (size_t node = 0; node < count; node++) {
            residual[node] = b[node] - residual[node];
            rounding_norm += pow(1e-14 * system->diagonal[node] * x[node], 2);
        }
        double squared_norm = vector_dot(residual, residual, count),
               target_norm = pow(system->tolerance, 2) * initial_norm;
        if (squared_norm <= MAX(target_norm, MIN(rounding_norm, 1e-8 * initial_norm)))
            return true;
        if (!stage_report(stage, get_convergence_progress(system, squared_norm / initial_norm), error))
            return false;
        if (squared_norm < 0.9 * previous_norm) {
            previous_norm = squared_norm;
            reduce_residual(system, x, residual, target_norm / 4, memory);
            continue;
        }
        /* Restarted GCR can stall, for example on long chains. Gauss-Seidel always converges. */
        for (size_t i = 0; i < sweep_count; i++) {
            run_gauss_seidel_sweep(system, b, x);
            if (!stage_report(stage, 0, error))
                return false;
        }
        sweep_count = MIN(2 * sweep_count, 256);
        previous_norm = INFINITY;
    }
    return set_convergence_error(error);
}

bool system_solve(const struct walk_system *system, double *vector, struct stage stage, GError **error)
{
    return system->symmetric ? solve_symmetric(system, 1, vector, stage, error)
                             : solve_directed(system, vector, stage, error);
}

bool system_solve_many(const struct walk_system *system, const struct right_hand_sides *sides, struct stage stage,
                       GError **error)
{
    size_t count = system->links->row_count;
    size_t width = !system->symmetric                                           ? 1
                   : sides->count > 2 * NARROW_LANES && count <= WIDE_MAX_NODES ? WIDE_LANES
                                                                                : NARROW_LANES;
    g_autofree double *block = g_new(double, count *width), *vector = g_new(double, count);
    for (uint32_t first = 0; first < sides->count; first += width) {
        size_t lanes = MIN(width, sides->count - first);
        for (size_t lane = 0; lane < width; lane++) {
            memset(vector, 0, count * sizeof *vector);
            if (lane < lanes)
                sides->fill(sides->data, first + lane, vector);
            for (size_t node = 0; node < count; node++)
                block[node * width + lane] = vector[node];
        }
        struct stage part = stage_get_part(stage, (double)first / sides->count, (double)(first + lanes) / sides->count);
        if (!(width == 1 ? system_solve(system, block, part, error)
                         : solve_symmetric(system, width, block, part, error)))
            return false;
        for (size_t lane = 0; lane < lanes; lane++) {
            for (size_t node = 0; node < count; node++)
                vector[node] = block[node * width + lane];
            sides->consume(sides->data, first + lane, vector);
        }
    }
    return true;
}
