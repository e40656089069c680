#include "model/strength_fit.h"

#include <lbfgs.h>
#include <math.h>

constexpr int MAX_SWEEPS = 40;
constexpr int MAX_ITERATIONS = 8;
constexpr int MAX_LINE_STEPS = 5;
constexpr int MAX_EVALUATIONS = 12;
constexpr double EXPONENT_LIMIT = 8;
constexpr double LINEAR_FLOOR = 0.01;

double strength_evaluate(enum strength_form form, double sum, double *slope)
{
    if (form == STRENGTH_LINEAR) {
        *slope = 1 + sum > LINEAR_FLOOR;
        return CLAMP(1 + sum, LINEAR_FLOOR, 1e6);
    }
    double strength = exp(CLAMP(sum, -EXPONENT_LIMIT, EXPONENT_LIMIT));
    *slope = fabs(sum) < EXPONENT_LIMIT ? strength : 0;
    return strength;
}

static double get_link_strength(const struct strength_problem *problem, const double *weights, size_t link,
                                double *slope)
{
    double sum = 0;
    for (uint32_t i = 0; i < problem->feature_count; i++)
        sum += weights[i] * problem->features[link * problem->feature_count + i];
    return strength_evaluate(problem->form, sum, slope);
}

static double get_continuation_probability(const struct strength_problem *problem, uint32_t row)
{
    return problem->labels[row] == LABEL_NONE ? 1 : 0.5;
}

/* Each link's transition probability, and its strength's slope on the same scale. */
static void compute_transitions(const struct strength_problem *problem, const double *weights, double *transitions,
                                double *slopes)
{
    for (uint32_t row = 0; row < problem->row_count; row++) {
        double total = 0;
        for (uint32_t link = problem->offsets[row]; link < problem->offsets[row + 1]; link++)
            total += transitions[link] = get_link_strength(problem, weights, link, &slopes[link]);
        double scale = get_continuation_probability(problem, row) / total;
        for (uint32_t link = problem->offsets[row]; link < problem->offsets[row + 1]; link++) {
            transitions[link] *= scale;
            slopes[link] *= scale;
        }
    }
}

static double get_neighbor_sum(const struct strength_problem *problem, const double *transitions, uint32_t row)
{
    double sum = 0;
    for (uint32_t link = problem->offsets[row]; link < problem->offsets[row + 1]; link++)
        sum += transitions[link] * problem->values[problem->ends[link]];
    return sum;
}

/* Gauss-Seidel, from the last solution. */
static void solve_values(struct strength_problem *problem, const double *transitions)
{
    double max_change = 1;
    for (int sweep = 0; sweep < MAX_SWEEPS && max_change > problem->precision; sweep++) {
        max_change = 0;
        for (uint32_t row = 0; row < problem->row_count; row++) {
            double value = 0.5 * (problem->labels[row] == LABEL_TARGET) + get_neighbor_sum(problem, transitions, row);
            max_change = MAX(max_change, fabs(value - problem->values[row]));
            problem->values[row] = value;
        }
    }
}

/* The pair sums, and in `value_gradient` their derivative by each row's value. */
static double compute_pair_loss(const struct strength_problem *problem, double *value_gradient, double *pairs)
{
    double count[3] = {}, mean[3] = {}, squared_deviations[3] = {};
    for (uint32_t row = 0; row < problem->row_count; row++) {
        count[problem->labels[row]]++;
        mean[problem->labels[row]] += problem->values[row];
    }
    for (int label = 0; label < 3; label++)
        mean[label] /= MAX(count[label], 1);

    double targets = count[LABEL_TARGET], others = count[LABEL_OTHER], labelled = targets + others;
    double margin_error = mean[LABEL_OTHER] + 1 - mean[LABEL_TARGET];
    for (uint32_t row = 0; row < problem->row_count; row++) {
        enum label label = problem->labels[row];
        double deviation = problem->values[row] - mean[label];
        squared_deviations[label] += deviation * deviation;
        if (label != LABEL_NONE)
            value_gradient[row] =
                2 * (labelled * deviation + (label == LABEL_TARGET ? -others : targets) * margin_error);
    }
    *pairs = MAX(labelled * (labelled - 1) / 2, 1);
    return targets * others * margin_error * margin_error +
           labelled * (squared_deviations[LABEL_TARGET] + squared_deviations[LABEL_OTHER]);
}

/* Solves adjoint = residuals + transitions' * adjoint by pushing the residuals. */
static void solve_adjoint(const struct strength_problem *problem, const double *transitions, double *residuals,
                          double *adjoint)
{
    double initial_change = 0;
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        double max_change = 0;
        for (uint32_t row = 0; row < problem->row_count; row++) {
            double residual = residuals[row];
            residuals[row] = 0;
            adjoint[row] += residual;
            max_change += fabs(residual);
            for (uint32_t link = problem->offsets[row]; link < problem->offsets[row + 1]; link++)
                residuals[problem->ends[link]] += residual * transitions[link];
        }
        initial_change = MAX(initial_change, max_change);
        if (max_change <= 10 * problem->precision * initial_change)
            break;
    }
}

double strength_compute_loss(struct strength_problem *problem, const double *weights, double *gradient)
{
    size_t links = problem->offsets[problem->row_count], width = problem->feature_count;
    g_autofree double *transitions = g_new(double, links), *slopes = g_new(double, links);
    g_autofree double *residuals = g_new0(double, problem->node_count), *adjoint = g_new0(double, problem->row_count);
    compute_transitions(problem, weights, transitions, slopes);
    solve_values(problem, transitions);
    double pairs, loss = compute_pair_loss(problem, residuals, &pairs);
    solve_adjoint(problem, transitions, residuals, adjoint);

    for (size_t i = 0; i < width; i++) {
        loss += problem->lambda * weights[i] * weights[i];
        gradient[i] = 2 * problem->lambda * weights[i] / pairs;
    }
    for (uint32_t row = 0; row < problem->row_count; row++) {
        double neighbor_mean = get_neighbor_sum(problem, transitions, row) / get_continuation_probability(problem, row),
               row_weight = adjoint[row] / pairs;
        for (size_t link = problem->offsets[row]; link < problem->offsets[row + 1]; link++) {
            double link_gradient = row_weight * slopes[link] * (problem->values[problem->ends[link]] - neighbor_mean);
            for (size_t i = 0; i < width; i++)
                gradient[i] += link_gradient * problem->features[link * width + i];
        }
    }
    return loss / pairs;
}

struct search {
    struct strength_problem *problem;
    int evaluations;
    double min_loss;
    double *best_weights;
};

static double evaluate_loss(void *data, const double *weights, double *gradient, const int count, const double step)
{
    struct search *search = data;
    double loss = strength_compute_loss(search->problem, weights, gradient);
    search->evaluations++;
    if (loss < search->min_loss) {
        search->min_loss = loss;
        memcpy(search->best_weights, weights, count * sizeof *weights);
    }
    return loss;
}

static int should_stop(void *data, const double *weights, const double *gradient, const double loss,
                       const double weight_norm, const double gradient_norm, const double step, int count,
                       int iteration, int line_steps)
{
    return ((struct search *)data)->evaluations >= MAX_EVALUATIONS;
}

void strength_minimize_loss(struct strength_problem *problem, double *weights)
{
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.max_iterations = MAX_ITERATIONS;
    parameters.max_linesearch = MAX_LINE_STEPS;
    parameters.epsilon = 1e-4;

    /* However the search ends, the best point that it evaluated is kept. */
    int count = (int)problem->feature_count;
    double *trial = lbfgs_malloc(count);
    memcpy(trial, weights, count * sizeof *weights);
    struct search search = {.problem = problem, .min_loss = INFINITY, .best_weights = weights};
    lbfgs(count, trial, nullptr, evaluate_loss, should_stop, &search, &parameters);
    lbfgs_free(trial);
}

double strength_get_mean(const struct strength_problem *problem, const double *weights)
{
    double sum = 0, slope;
    uint32_t links = problem->offsets[problem->row_count];
    for (uint32_t link = 0; link < links; link++)
        sum += get_link_strength(problem, weights, link, &slope);
    return sum / links;
}
