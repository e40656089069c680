#include "judge/offset_regression.h"

#include <glib.h>
#include <string.h>

#include "base/rng.h"
#include "model/probability.h"

constexpr uint32_t MIN_EPOCHS = 6;
constexpr uint32_t MAX_EPOCHS = 30;
constexpr uint32_t EXAMPLE_VISITS = 10'000; /* the target for all epochs together */
constexpr uint32_t FOLD_COUNT = 8;
constexpr uint32_t NO_FOLD = FOLD_COUNT;
constexpr float MAX_CURVATURE = 0.25F; /* of the logistic loss */

/* The weights are the sum of the examples' vectors, each multiplied by its dual value and by the prior variance. */
struct dual_variable {
    struct offset_example *example;
    float value, step_size;
};

/* A variable's fold is its index modulo FOLD_COUNT. Returns the number of entries read. */
static int64_t run_epochs(struct dual_variable *duals, uint32_t count, uint32_t epoch_count, uint32_t excluded_fold,
                          float variance, float *weights)
{
    int64_t work = 0;
    for (uint32_t epoch = 0; epoch < epoch_count; epoch++) {
        for (uint32_t i = 0; i < count; i++) {
            if (i % FOLD_COUNT == excluded_fold)
                continue;
            const struct offset_example *example = duals[i].example;
            float log_odds = example->offset + sparse_dot(example->entries, example->entry_count, weights);
            float change =
                duals[i].step_size * (example->is_target - log_odds_to_probability(log_odds) - duals[i].value);
            duals[i].value += change;
            sparse_add(example->entries, example->entry_count, variance * change, weights);
            work += 2 * (int64_t)example->entry_count;
        }
    }
    return work;
}

int64_t offset_regression_fit(struct offset_example *examples, uint32_t example_count, float variance, float *weights,
                              uint32_t column_count)
{
    /* The order is shuffled, because a file lists its labels by class. */
    g_autofree struct dual_variable *duals = g_new0(struct dual_variable, example_count);
    struct rng rng = {};
    for (uint32_t i = 0; i < example_count; i++) {
        float squared_norm = sparse_get_squared_norm(examples[i].entries, examples[i].entry_count);
        uint32_t index = rng_draw_below(&rng, i + 1);
        duals[i] = duals[index];
        duals[index] = (struct dual_variable){&examples[i], 0, 1 / (1 + MAX_CURVATURE * variance * squared_norm)};
    }
    memset(weights, 0, column_count * sizeof *weights);
    uint32_t epoch_count = CLAMP(EXAMPLE_VISITS / (example_count + 1), MIN_EPOCHS, MAX_EPOCHS);
    int64_t work = run_epochs(duals, example_count, epoch_count, NO_FOLD, variance, weights);

    /* Each fold starts from the full solution, so it needs few epochs. */
    for (uint32_t fold = 0; fold < MIN(FOLD_COUNT, example_count); fold++) {
        g_autofree struct dual_variable *fold_duals = g_memdup2(duals, example_count * sizeof *duals);
        g_autofree float *fold_weights = g_memdup2(weights, column_count * sizeof *weights);
        for (uint32_t i = fold; i < example_count; i += FOLD_COUNT)
            sparse_add(duals[i].example->entries, duals[i].example->entry_count, -variance * duals[i].value,
                       fold_weights);
        work += run_epochs(fold_duals, example_count, epoch_count / 4, fold, variance, fold_weights);
        for (uint32_t i = fold; i < example_count; i += FOLD_COUNT)
            duals[i].example->held_out_product =
                sparse_dot(duals[i].example->entries, duals[i].example->entry_count, fold_weights);
    }
    return work;
}
