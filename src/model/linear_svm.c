#include "model/linear_svm.h"

#include "base/array.h"
#include "base/rng.h"

/* The cost of an error on an example of weight 1, relative to the squared norm of the weights. */
constexpr float ERROR_COST = 0.22F;
/* A column's skew is computed as if it were also in neutral examples of this total cost. */
constexpr float NEUTRAL_COST = 4;
constexpr float EPSILON = 1e-6F;

/* The lanes of a column's `statistics`. */
enum { SIGNED_COST, TOTAL_COST, SQUARE_SUM };

struct column {
    union {
        view_vector statistics; /* in the first pass */
        view_vector weight;
    };
    view_vector inverse_penalty;
};

struct example {
    view_vector label, cost, dual, score;
    view_vector squared_norm; /* with each column scaled by its inverse penalty */
    size_t first_entry;
    uint32_t entry_count;
};

struct linear_svm {
    struct example *examples;
    struct svm_entry *entries;
    struct column *columns;
    uint32_t *order; /* nullptr unless a fit is in progress */
    view_vector bias;
    uint32_t example_count, fitted_count;
    size_t example_capacity, entry_count, entry_capacity;
    size_t visit_count; /* of examples: one pass for the column statistics, and then the epochs */
    struct rng rng;
};

struct linear_svm *linear_svm_new(uint64_t seed)
{
    struct linear_svm *svm = g_new0(struct linear_svm, 1);
    svm->rng.state = seed;
    return svm;
}

void linear_svm_free(struct linear_svm *svm)
{
    g_free(svm->examples);
    g_free(svm->entries);
    g_free(svm->columns);
    g_free(svm->order);
    g_free(svm);
}

struct svm_entry *linear_svm_add_example(struct linear_svm *svm, uint32_t entry_count, view_vector labels,
                                         view_vector weights)
{
    ARRAY_RESERVE(svm->examples, svm->example_capacity, svm->example_count + 1);
    ARRAY_RESERVE(svm->entries, svm->entry_capacity, svm->entry_count + entry_count + 1);
    svm->examples[svm->example_count++] = (struct example){.label = labels,
                                                           .cost = entry_count ? weights : (view_vector){},
                                                           .first_entry = svm->entry_count,
                                                           .entry_count = entry_count};
    svm->entry_count += entry_count;
    return &svm->entries[svm->entry_count - entry_count];
}

uint32_t linear_svm_get_example_count(const struct linear_svm *svm)
{
    return svm->example_count;
}

bool linear_svm_is_training(const struct linear_svm *svm)
{
    return svm->order;
}

/* Turns the weights into costs. A label between -1 and 1 counts for both classes. */
static void balance_classes(struct linear_svm *svm, view_vector target_share)
{
    view_vector positive_total = {}, negative_total = {};
    for (uint32_t i = 0; i < svm->example_count; i++) {
        positive_total += svm->examples[i].cost * (1 + svm->examples[i].label) / 2;
        negative_total += svm->examples[i].cost * (1 - svm->examples[i].label) / 2;
    }
    view_vector total = positive_total + negative_total;
    view_vector positive_scale = (total * target_share + EPSILON) / (positive_total + EPSILON);
    view_vector negative_scale = (total * (1 - target_share) + EPSILON) / (negative_total + EPSILON);
    for (struct example *example = svm->examples; example < svm->examples + svm->example_count; example++) {
        view_vector positive = positive_scale * (1 + example->label) / 2;
        view_vector negative = negative_scale * (1 - example->label) / 2;
        example->label = (positive - negative) / (positive + negative);
        example->cost *= ERROR_COST * (positive + negative);
    }
}

static void start_fit(struct linear_svm *svm, uint32_t column_count, const struct svm_options *options)
{
    if (svm->example_count)
        balance_classes(svm, options->target_share);
    g_free(svm->columns);
    svm->columns = g_new0(struct column, column_count + 1);
    svm->bias = (view_vector){};
    svm->order = g_new0(uint32_t, svm->example_count + 1);
    for (uint32_t i = 0; i < svm->example_count; i++) {
        uint32_t other = rng_draw_below(&svm->rng, i + 1);
        svm->order[i] = svm->order[other];
        svm->order[other] = i;
    }
}

static void add_column_statistics(struct linear_svm *svm, const struct example *example)
{
    const struct svm_entry *entries = &svm->entries[example->first_entry];
    view_vector costs = {example->cost[0] * example->label[0], example->cost[0]}, square_lane = {0, 0, 1};
    for (uint32_t i = 0; i < example->entry_count; i++)
        svm->columns[entries[i].column].statistics += costs + square_lane * (entries[i].value * entries[i].value);
}

/* The penalties are normalized so that the examples keep their mean squared norm. */
static void set_penalties(struct linear_svm *svm, uint32_t column_count, const struct svm_options *options)
{
    float total_cost = EPSILON;
    for (uint32_t i = 0; i < svm->example_count; i++)
        total_cost += svm->examples[i].cost[0];
    view_vector plain_squares = {}, scaled_squares = {};
    for (struct column *column = svm->columns; column < svm->columns + column_count; column++) {
        float skew = column->statistics[SIGNED_COST] / (column->statistics[TOTAL_COST] + NEUTRAL_COST);
        float coverage = 2 * fabsf(column->statistics[SIGNED_COST]) / total_cost;
        column->inverse_penalty = 1 + skew * skew * (options->skew_gain + options->coverage_gain * coverage);
        plain_squares += column->statistics[SQUARE_SUM];
        scaled_squares += column->statistics[SQUARE_SUM] * column->inverse_penalty;
        column->weight = (view_vector){};
    }
    view_vector scale = (plain_squares + EPSILON) / (scaled_squares + EPSILON);
    for (uint32_t i = 0; i < column_count; i++)
        svm->columns[i].inverse_penalty *= scale;
}

/* Solves for one example's dual variables. A label of -1 or 1 has no loss for a score beyond it. */
static void update_dual(struct linear_svm *svm, struct example *example, view_vector bias_square, bool is_first_epoch)
{
    const struct svm_entry *entries = &svm->entries[example->first_entry];
    struct column *columns = svm->columns;
    uint32_t count = example->entry_count, index = 0;
    if (is_first_epoch) {
        view_vector squared_norm = {};
        for (uint32_t i = 0; i < count; i++)
            squared_norm += columns[entries[i].column].inverse_penalty * (entries[i].value * entries[i].value);
        example->squared_norm = squared_norm;
    }
    /* Two sums halve the dependency chain. */
    view_vector score = svm->bias, second_sum = {};
    for (; index + 1 < count; index += 2) {
        score += columns[entries[index].column].weight * entries[index].value;
        second_sum += columns[entries[index + 1].column].weight * entries[index + 1].value;
    }
    if (index < count)
        score += columns[entries[index].column].weight * entries[index].value;
    score += second_sum;

    view_vector change = (example->cost * (example->label - score) - example->dual) /
                         (example->cost * (example->squared_norm + bias_square) + 1);
    for (int view = 0; view < VIEW_COUNT; view++)
        if (fabsf(example->label[view]) == 1 && (example->dual[view] + change[view]) * example->label[view] < 0)
            change[view] = -example->dual[view];
    example->dual += change;
    example->score = score + change * example->squared_norm;
    svm->bias += change * bias_square;
    for (uint32_t i = 0; i < count; i++)
        columns[entries[i].column].weight += change * entries[i].value * columns[entries[i].column].inverse_penalty;
}

/* One step of a Fisher-Yates shuffle, so that each epoch has its own order. */
static struct example *draw_example(struct linear_svm *svm, uint32_t position)
{
    uint32_t other = position + rng_draw_below(&svm->rng, svm->example_count - position), example = svm->order[other];
    svm->order[other] = svm->order[position];
    svm->order[position] = example;
    return &svm->examples[example];
}

bool linear_svm_train(struct linear_svm *svm, uint32_t column_count, const struct svm_options *options, int64_t *budget)
{
    if (!svm->order)
        start_fit(svm, column_count, options);
    for (; svm->visit_count < (size_t)(1 + options->epoch_count) * svm->example_count; svm->visit_count++) {
        if (*budget <= 0)
            return false;
        size_t pass = svm->visit_count / svm->example_count, position = svm->visit_count % svm->example_count;
        if (pass == 0) {
            add_column_statistics(svm, &svm->examples[position]);
            *budget -= svm->examples[position].entry_count;
            continue;
        }
        if (pass == 1 && position == 0)
            set_penalties(svm, column_count, options);
        struct example *example = draw_example(svm, position);
        update_dual(svm, example, options->bias_input * options->bias_input, pass == 1);
        *budget -= 2 * (int64_t)example->entry_count + 1;
    }
    svm->fitted_count = svm->example_count;
    svm->visit_count = svm->entry_count = svm->example_count = 0;
    g_clear_pointer(&svm->order, g_free);
    return true;
}

view_vector linear_svm_get_weight(const struct linear_svm *svm, uint32_t column)
{
    return svm->columns[column].weight;
}

view_vector linear_svm_get_bias(const struct linear_svm *svm)
{
    return svm->bias;
}

view_vector linear_svm_get_self_score(const struct linear_svm *svm, uint32_t example)
{
    return svm->examples[example].dual * svm->examples[example].squared_norm;
}

view_vector linear_svm_get_score_variance(const struct linear_svm *svm, int view)
{
    view_vector sum = {}, square_sum = {};
    float count = EPSILON;
    for (uint32_t i = 0; i < svm->fitted_count; i++) {
        const struct example *example = &svm->examples[i];
        if (example->cost[view] > 0) {
            sum += example->score;
            square_sum += example->score * example->score;
            count++;
        }
    }
    return square_sum / count - sum * sum / (count * count);
}
