#include "support.h"

#include "base/rng.h"
#include "model/strength_fit.h"

constexpr int ROWS = 30;
constexpr int NODES = 35;
constexpr int ROW_LINKS = 4;
constexpr int LINKS = ROWS * ROW_LINKS;
constexpr int FEATURES = 3;

struct example {
    struct strength_problem problem;
    uint32_t offsets[ROWS + 1], ends[LINKS];
    float features[LINKS * FEATURES];
    uint8_t labels[ROWS];
    double values[NODES], weights[FEATURES];
};

/* With unlabelled rows, one-way links and nodes beyond the rows. */
static void make_example(struct example *example, uint64_t seed)
{
    struct rng rng = {seed};
    *example = (struct example){{seed % 2, 1.5, 1e-13, ROWS, NODES, FEATURES, example->offsets, example->ends,
                                 example->features, example->labels, example->values}};
    for (uint32_t row = 0; row < ROWS; row++) {
        example->offsets[row + 1] = (row + 1) * ROW_LINKS;
        example->labels[row] = row % 3;
    }
    for (int link = 0; link < LINKS; link++)
        example->ends[link] = (link / ROW_LINKS + 1 + rng_draw_below(&rng, NODES - 1)) % NODES;
    for (int i = 0; i < LINKS * FEATURES; i++)
        example->features[i] = (float)rng_draw_normal(&rng);
    for (int node = 0; node < NODES; node++)
        example->values[node] = rng_draw_uniform(&rng);
    for (int i = 0; i < FEATURES; i++)
        example->weights[i] = 0.4 * rng_draw_normal(&rng);
}

static double compute_loss(struct example *example)
{
    return strength_compute_loss(&example->problem, example->weights, (double[FEATURES]){0});
}

static void test_gradient_agrees_with_finite_differences(void **state)
{
    const double step = 1e-6;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct example example;
        make_example(&example, seed);
        double gradient[FEATURES];
        strength_compute_loss(&example.problem, example.weights, gradient);
        for (int i = 0; i < FEATURES; i++) {
            example.weights[i] += step;
            double above = compute_loss(&example);
            example.weights[i] -= 2 * step;
            double below = compute_loss(&example);
            example.weights[i] += step;
            assert_true(fabs(gradient[i]) > 1e-5);
            assert_true(fabs((above - below) / (2 * step) - gradient[i]) < 1e-7);
        }
    }
}

static void test_moments_equal_sum_over_pairs(void **state)
{
    struct example example;
    make_example(&example, 1);
    double loss = compute_loss(&example), sum = 0, pairs = 0;
    for (int one = 0; one < ROWS; one++) {
        for (int other = 0; other < one; other++) {
            if (!example.labels[one] || !example.labels[other])
                continue;
            double gap = example.values[one] - example.values[other];
            if (example.labels[one] != example.labels[other])
                gap = 1 + (example.labels[one] == LABEL_TARGET ? -gap : gap);
            sum += gap * gap;
            pairs++;
        }
    }
    for (int i = 0; i < FEATURES; i++)
        sum += example.problem.lambda * example.weights[i] * example.weights[i];
    assert_true(fabs(loss - sum / pairs) < 1e-12);
}

static void test_minimizing_lowers_loss(void **state)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct example example;
        make_example(&example, seed);
        double before = compute_loss(&example);
        strength_minimize_loss(&example.problem, example.weights);
        assert_true(compute_loss(&example) < before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gradient_agrees_with_finite_differences),
        cmocka_unit_test(test_moments_equal_sum_over_pairs),
        cmocka_unit_test(test_minimizing_lowers_loss),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
