#include "support.h"

#include <math.h>

#include "base/rng.h"
#include "stopping/hypergeometric_test.h"
#include "stopping/recall_estimate.h"

static void assert_close(double actual, double expected)
{
    if (!(fabs(actual - expected) <= 1e-6 * expected))
        fail_msg("%.9g is not %.9g", actual, expected);
}

/* The expected values are from calculate_h0 of buscarpy 0.0.2. Target i has the index i + i * i / divisor. */
static void test_p_values_match_buscarpy(void **state)
{
    static const struct {
        uint32_t target_count, divisor, decision_count, pool_size;
        double recall_target, p_value;
    } cases[] = {
        {0, 1, 50, 400, 0.95, 0.875},
        {5, 1, 300, 400, 0.95, 0.263852243},
        {19, 2, 600, 1000, 0.95, 0.238229578},
        {38, 4, 900, 1000, 0.95, 0.00409063243},
        {100, 8, 1800, 2500, 0.95, 0.0443183024},
        {100, 8, 1400, 2500, 0.8, 0.176567339},
        {300, 40, 2700, 6000, 0.9, 0.188809879},
        {300, 40, 3500, 6000, 0.99, 0.270804928},
        {40, 4, 900, 1000, 1, 0.172413793},
        {2000, 100, 60000, 2000000, 0.95, 0.374875086},
        {2000, 100, 110000, 2000000, 0.95, 0.0235408147},
    };
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autofree uint32_t *indexes = g_new(uint32_t, cases[c].target_count);
        for (uint32_t i = 0; i < cases[c].target_count; i++)
            indexes[i] = i + i * i / cases[c].divisor;
        struct screening_history history = {indexes, cases[c].target_count, cases[c].decision_count,
                                            .unscreened_count = cases[c].pool_size - cases[c].decision_count};
        assert_close(hypergeometric_test_get_p_value(&history, cases[c].recall_target, 1), cases[c].p_value);
    }
}

static double get_log_binomial(double n, double k)
{
    return k < 0 || k > n ? -INFINITY : lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

static double search_every_sample(const struct screening_history *history, const bool *is_target, double recall_target)
{
    double found_count = screening_history_count_found(history), p_value = 1;
    double missed_count = floor(found_count / recall_target + 1) - found_count;
    if (missed_count > history->unscreened_count)
        return 0;
    for (uint32_t size = 1, hit_count = 0; size <= history->decision_count - history->sample_start; size++) {
        hit_count += is_target[history->decision_count - size];
        double population = history->unscreened_count + size, relevant_count = missed_count + hit_count, sum = 0;
        for (uint32_t x = 0; x <= hit_count; x++)
            sum += exp(get_log_binomial(relevant_count, x) +
                       get_log_binomial(population - relevant_count, size - (double)x) -
                       get_log_binomial(population, size));
        p_value = fmin(p_value, sum);
    }
    return p_value;
}

static void test_pruning_finds_the_minimum(void **state)
{
    constexpr uint32_t MAX_DECISIONS = 150;
    struct rng rng = {1};
    for (int trial = 0; trial < 500; trial++) {
        bool is_target[MAX_DECISIONS];
        uint32_t indexes[MAX_DECISIONS], decision_count = rng_draw_below(&rng, MAX_DECISIONS);
        struct screening_history history = {indexes,
                                            0,
                                            decision_count,
                                            trial % 2 ? rng_draw_below(&rng, decision_count + 1) : 0,
                                            30,
                                            rng_draw_below(&rng, 30),
                                            rng_draw_below(&rng, 100)};
        double rate = rng_draw_uniform(&rng), decay = 1 - rng_draw_uniform(&rng) / 20,
               recall_target = 1 - rng_draw_uniform(&rng) / 3;
        for (uint32_t i = 0; i < decision_count; i++)
            if ((is_target[i] = rng_draw_uniform(&rng) < rate * pow(decay, i)))
                indexes[history.target_count++] = i;
        double expected = search_every_sample(&history, is_target, recall_target);
        assert_close(hypergeometric_test_get_p_value(&history, recall_target, 1), expected);
        assert_close(hypergeometric_test_get_p_value(&history, recall_target, 0.05), fmin(expected, 0.05));
    }
}

static void test_estimate_rises_with_each_non_target(void **state)
{
    constexpr uint32_t POOL_SIZE = 1000;
    const uint32_t indexes[] = {0, 1, 2, 4, 7, 9, 15, 22, 30, 49};
    struct recall_estimate estimate, previous = {};
    for (uint32_t count = 50; count <= POOL_SIZE; count++, previous = estimate) {
        struct screening_history history = {indexes, G_N_ELEMENTS(indexes), count,
                                            .unscreened_count = POOL_SIZE - count};
        assert_true(recall_estimate_compute(&history, 0.95, &estimate));
        assert_true(estimate.low <= estimate.median && estimate.median <= estimate.high && estimate.high <= 1);
        assert_true(estimate.low >= previous.low && estimate.recommends_stopping >= previous.recommends_stopping);
        assert_true(count > 200 || !estimate.recommends_stopping);
    }
    assert_true(previous.low == 1 && previous.recommends_stopping);
}

static void test_estimate_needs_a_target_and_a_sample(void **state)
{
    struct recall_estimate estimate;
    struct screening_history history = {.decision_count = 500, .unscreened_count = 500};
    assert_false(recall_estimate_compute(&history, 0.95, &estimate));
    history.prior_count = history.prior_target_count = 1;
    assert_true(recall_estimate_compute(&history, 0.95, &estimate));
    history.sample_start = 490;
    assert_false(recall_estimate_compute(&history, 0.95, &estimate));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_p_values_match_buscarpy),
        cmocka_unit_test(test_pruning_finds_the_minimum),
        cmocka_unit_test(test_estimate_rises_with_each_non_target),
        cmocka_unit_test(test_estimate_needs_a_target_and_a_sample),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
