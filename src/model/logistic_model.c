#include "model/logistic_model.h"

#include "base/array.h"
#include "base/json.h"
#include "model/probability.h"

constexpr uint32_t MAX_FITTED_EXAMPLES = 3000;
constexpr int64_t WORK_PER_EXAMPLE = 100;
constexpr int MAX_NEWTON_STEPS = 8;
constexpr uint32_t SIMD_WIDTH = 4;
/* The prior standard deviation of a feature group's scale factor. */
constexpr float GROUP_DEVIATION = 0.3F;
/* An example's weight halves after this fraction of all examples, but no sooner than after MIN_HALF_LIFE. */
constexpr float HALF_LIFE_FRACTION = 0.5F;
constexpr float MIN_HALF_LIFE = 90;

typedef float simd_block [[gnu::vector_size(SIMD_WIDTH * sizeof(float))]];
typedef double matrix[MAX_FEATURES][MAX_FEATURES];

/* Values beyond the schema's count are zero. */
union vector {
    float values[MAX_FEATURES];
    simd_block blocks[MAX_FEATURES / SIMD_WIDTH];
};

struct example {
    union vector features;
    node_t node; /* NO_NODE once removed */
};

struct weighted_example {
    const union vector *features;
    float outcome, weight;
};

struct logistic_model {
    const struct network *network;
    struct feature_schema schema;
    union vector weights;
    matrix prior_precision;
    struct example *examples; /* a ring buffer */
    size_t example_count, example_capacity;
    GHashTable *example_index_by_node;
};

/* The covariance is diagonal plus one outer product per group, so the Sherman-Morrison formula gives its inverse. */
static void compute_prior_precision(struct logistic_model *model)
{
    const struct feature *features = model->schema.features;
    double loadings[MAX_FEATURES], group_totals[MAX_FEATURE_GROUPS] = {};
    for (uint32_t i = 0; i < model->schema.count; i++) {
        model->prior_precision[i][i] = 1.0 / (features[i].prior_deviation * features[i].prior_deviation);
        loadings[i] = features[i].group ? GROUP_DEVIATION * features[i].prior_mean * model->prior_precision[i][i] : 0;
        group_totals[features[i].group] += GROUP_DEVIATION * features[i].prior_mean * loadings[i];
    }
    for (uint32_t i = 0; i < model->schema.count; i++)
        for (uint32_t j = 0; j < model->schema.count; j++)
            if (features[i].group == features[j].group)
                model->prior_precision[i][j] -= loadings[i] * loadings[j] / (1 + group_totals[features[i].group]);
}

struct logistic_model *logistic_model_new(const struct network *network, struct feature_schema schema)
{
    g_assert(schema.count <= MAX_FEATURES);
    struct logistic_model *model = g_new0(struct logistic_model, 1);
    model->network = network;
    model->schema = schema;
    model->example_index_by_node = g_hash_table_new(nullptr, nullptr);
    for (uint32_t i = 0; i < schema.count; i++)
        model->weights.values[i] = schema.features[i].prior_mean;
    compute_prior_precision(model);
    return model;
}

void logistic_model_free(struct logistic_model *model)
{
    g_hash_table_unref(model->example_index_by_node);
    g_free(model->examples);
    g_free(model);
}

void logistic_model_remove_example(struct logistic_model *model, node_t node)
{
    void *index;
    if (g_hash_table_steal_extended(model->example_index_by_node, GUINT_TO_POINTER(node), nullptr, &index))
        model->examples[GPOINTER_TO_SIZE(index)].node = NO_NODE;
}

void logistic_model_add_example(struct logistic_model *model, node_t node, const float *values)
{
    for (uint32_t i = 0; i < model->schema.count; i++)
        if (!isfinite(values[i]))
            return;
    size_t index = model->example_count++ % LOGISTIC_MAX_EXAMPLES;
    ARRAY_RESERVE(model->examples, model->example_capacity, index + 1);
    struct example *example = &model->examples[index];
    if (model->example_count > LOGISTIC_MAX_EXAMPLES)
        g_hash_table_remove(model->example_index_by_node, GUINT_TO_POINTER(example->node));
    logistic_model_remove_example(model, node);
    g_hash_table_insert(model->example_index_by_node, GUINT_TO_POINTER(node), GSIZE_TO_POINTER(index));
    example->node = node;
    memcpy(example->features.values, values, model->schema.count * sizeof *values);
}

size_t logistic_model_get_example_count(const struct logistic_model *model)
{
    return model->example_count;
}

float logistic_model_get_log_odds(const struct logistic_model *model, const float *values)
{
    simd_block sums = {}, block;
    uint32_t index = 0;
    for (; index + SIMD_WIDTH <= model->schema.count; index += SIMD_WIDTH) {
        memcpy(&block, &values[index], sizeof block);
        sums += block * model->weights.blocks[index / SIMD_WIDTH];
    }
    float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    for (; index < model->schema.count; index++)
        sum += values[index] * model->weights.values[index];
    return sum;
}

/* `age` 1 is the newest. */
static const struct example *get_example(const struct logistic_model *model, size_t age)
{
    return &model->examples[(model->example_count - age) % LOGISTIC_MAX_EXAMPLES];
}

static uint32_t collect_examples(const struct logistic_model *model, outcome_function *get_outcome,
                                 struct weighted_example *examples)
{
    uint32_t count = 0;
    for (size_t age = 1; age <= MIN(model->example_count, LOGISTIC_MAX_EXAMPLES) && count < MAX_FITTED_EXAMPLES;
         age++) {
        const struct example *example = get_example(model, age);
        enum label label = example->node == NO_NODE ? LABEL_NONE : get_outcome(model->network, example->node);
        if (label != LABEL_NONE)
            examples[count++] = (struct weighted_example){&example->features, label == LABEL_TARGET};
    }
    float weight = 1, decay = exp2f(-1 / MAX(MIN_HALF_LIFE, HALF_LIFE_FRACTION * count));
    for (uint32_t i = 0; i < count; i++) {
        examples[i].weight = weight;
        weight *= decay;
    }
    return count;
}

/* Solves in place, from the lower triangle. Returns false if `system` is not numerically positive definite. */
static bool solve_cholesky(matrix system, double *values, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j <= i; j++) {
            double remainder = system[i][j];
            for (uint32_t k = 0; k < j; k++)
                remainder -= system[i][k] * system[j][k];
            if (i == j && !(remainder > 0))
                return false;
            system[i][j] = i == j ? sqrt(remainder) : remainder / system[j][j];
        }
        for (uint32_t k = 0; k < i; k++)
            values[i] -= system[i][k] * values[k];
        values[i] /= system[i][i];
    }
    for (uint32_t i = count; i-- > 0;) {
        for (uint32_t k = i + 1; k < count; k++)
            values[i] -= system[k][i] * values[k];
        values[i] /= system[i][i];
    }
    return true;
}

/* Returns the squared Newton decrement, which is about twice the reduction of the loss. */
static double take_newton_step(struct logistic_model *model, const struct weighted_example *examples,
                               uint32_t example_count)
{
    uint32_t count = model->schema.count;
    union vector data_gradient = {}, hessian[MAX_FEATURES] = {};
    for (const struct weighted_example *example = examples; example < examples + example_count; example++) {
        const union vector *features = example->features;
        float probability = log_odds_to_probability(logistic_model_get_log_odds(model, features->values));
        float residual = probability - example->outcome;
        /* The lower bound keeps the step short where the model is confident and wrong. */
        float curvature = example->weight * MAX(probability * (1 - probability), 0.1F * fabsf(residual));
        for (uint32_t block = 0; block * SIMD_WIDTH < count; block++) {
            data_gradient.blocks[block] += features->blocks[block] * (example->weight * residual);
            simd_block scaled = features->blocks[block] * curvature;
            for (uint32_t i = block * SIMD_WIDTH; i < count; i++)
                hessian[i].blocks[block] += scaled * features->values[i];
        }
    }
    matrix system;
    double gradient[MAX_FEATURES], step[MAX_FEATURES], decrement = 0;
    for (uint32_t i = 0; i < count; i++) {
        gradient[i] = data_gradient.values[i];
        for (uint32_t j = 0; j < count; j++) {
            gradient[i] +=
                model->prior_precision[i][j] * (model->weights.values[j] - model->schema.features[j].prior_mean);
            system[i][j] = model->prior_precision[i][j] + hessian[i].values[j];
        }
        step[i] = gradient[i];
    }
    if (!solve_cholesky(system, step, count))
        return 0;
    for (uint32_t i = 0; i < count; i++)
        decrement += step[i] * gradient[i];
    /* Far from the optimum, a full step overshoots. */
    double step_size = MIN(1, sqrt((4 + 0.1 * example_count) / (decrement + 1e-9)));
    for (uint32_t i = 0; i < count; i++)
        model->weights.values[i] -= step_size * step[i];
    return decrement;
}

int64_t logistic_model_fit_outcomes(struct logistic_model *model, outcome_function *get_outcome)
{
    if (!model->example_count)
        return 0;
    g_autofree struct weighted_example *examples = g_new(struct weighted_example, MAX_FITTED_EXAMPLES);
    uint32_t count = collect_examples(model, get_outcome, examples);
    for (int i = 0; i < MAX_NEWTON_STEPS; i++)
        if (take_newton_step(model, examples, count) < 1 + count / 200.0)
            break;
    return WORK_PER_EXAMPLE * (int64_t)MIN(model->example_count, LOGISTIC_MAX_EXAMPLES);
}

static enum label get_label(const struct network *network, node_t node)
{
    return network->nodes[node].label;
}

int64_t logistic_model_fit(struct logistic_model *model)
{
    return logistic_model_fit_outcomes(model, get_label);
}

/* The standard deviation of the contribution of the features that share the description of feature `first`. It has the
 * sign of the contribution's covariance with that feature. */
static double get_standardized_weight(const struct logistic_model *model, uint32_t first)
{
    const struct feature *features = model->schema.features;
    union vector weights = {};
    for (uint32_t i = first; i < model->schema.count; i++)
        if (g_strcmp0(features[i].description, features[first].description) == 0)
            weights.values[i] = model->weights.values[i];

    double count = 0, sum = 0, square_sum = 0, first_sum = 0, product_sum = 0;
    for (size_t age = 1; age <= MIN(model->example_count, MAX_FITTED_EXAMPLES); age++) {
        const struct example *example = get_example(model, age);
        if (example->node == NO_NODE)
            continue;
        double contribution = 0;
        for (uint32_t i = first; i < model->schema.count; i++)
            contribution += weights.values[i] * example->features.values[i];
        count++;
        sum += contribution;
        square_sum += contribution * contribution;
        first_sum += example->features.values[first];
        product_sum += contribution * example->features.values[first];
    }
    if (count < 2)
        return 0;
    return copysign(sqrt(MAX(0, square_sum - sum * sum / count) / count), product_sum - sum * first_sum / count);
}

json_t *logistic_model_get_report(const struct logistic_model *model)
{
    json_t *report = json_array();
    for (uint32_t i = 0; i < model->schema.count; i++) {
        const char *description = model->schema.features[i].description;
        uint32_t first = 0;
        while (g_strcmp0(model->schema.features[first].description, description) != 0)
            first++;
        if (description && first == i)
            json_array_append_new(report, json_pack("{ssso}", "name", description, "weight",
                                                    json_new_rounded(get_standardized_weight(model, i))));
    }
    return report;
}
