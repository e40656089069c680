#include "model/embedding_model.h"

#include <math.h>

#include "base/array.h"
#include "graph/embeddings.h"
#include "model/probability.h"

constexpr uint32_t MIN_SAMPLE_SIZE = 10;
constexpr uint32_t MAX_SAMPLE_SIZE = 2000;
/* The top score is the mean of this fraction of the sample. */
constexpr float TOP_FRACTION = 0.007F;
constexpr float REFIT_GROWTH = 1.25F;
/* The weights in the centroid, in labelled targets. */
constexpr float QUERY_WEIGHT = 4;
constexpr float SEED_WEIGHT = 2.5F;
constexpr float FEEDBACK_WEIGHT = 4;
/* The weight of the non-targets' mean, relative to the whole centroid. */
constexpr float NON_TARGET_SHARE = 0.6F;
/* These two are fractions of the top score: that at which a seed has its full weight, and that at which a node counts
 * as half a target in the feedback. */
constexpr float SEED_SCORE = 0.5F;
constexpr float FEEDBACK_SCORE = 0.6F;
constexpr float NORMAL_INTERQUARTILE_RANGE = 1.35F;

struct weighted_vector {
    const struct embedding *embedding;
    float weight;
};

struct embedding_model {
    const struct network *network;
    GArray *targets, *non_targets, *seeds; /* of struct weighted_vector, for the next fit */
    uint32_t dimensions, fitted_vector_count;
    float *direction;
    float median, top_score, scale; /* `scale` is 0 if there are no scores */
};

static GArray *new_vector_array()
{
    return g_array_new(FALSE, FALSE, sizeof(struct weighted_vector));
}

struct embedding_model *embedding_model_new(const struct network *network)
{
    return g_memdup2(&(struct embedding_model){network, new_vector_array(), new_vector_array(), new_vector_array()},
                     sizeof(struct embedding_model));
}

void embedding_model_free(struct embedding_model *model)
{
    g_array_unref(model->targets);
    g_array_unref(model->non_targets);
    g_array_unref(model->seeds);
    g_free(model->direction);
    g_free(model);
}

static void append_vector(const struct embedding_model *model, GArray *vectors, node_t node)
{
    const struct embeddings *embeddings = model->network->embeddings;
    struct weighted_vector vector = {embeddings ? embeddings_get(embeddings, node) : nullptr, 1};
    if (vector.embedding)
        g_array_append_val(vectors, vector);
}

void embedding_model_add_label(struct embedding_model *model, node_t node, bool is_target)
{
    append_vector(model, is_target ? model->targets : model->non_targets, node);
}

void embedding_model_add_seed(struct embedding_model *model, node_t node)
{
    append_vector(model, model->seeds, node);
}

static float project_vector(const struct embedding_model *model, const struct embedding *embedding)
{
    /* Independent sums let the compiler vectorize the loop. */
    constexpr uint32_t LANE_COUNT = 16;
    float sums[LANE_COUNT] = {}, sum = 0;
    size_t i = 0;
    for (; i + LANE_COUNT <= model->dimensions; i += LANE_COUNT)
        for (size_t lane = 0; lane < LANE_COUNT; lane++)
            sums[lane] += model->direction[i + lane] * embedding->values[i + lane];
    for (; i < model->dimensions; i++)
        sum += model->direction[i] * embedding->values[i];
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        sum += sums[lane];
    return sum * embedding->scale;
}

/* Adds `factor` times the weighted sum of the vectors to `sums`. Returns the total weight that this adds. */
static float sum_vectors(const GArray *vectors, float factor, float *sums, uint32_t dimensions)
{
    float total_weight = 0;
    ARRAY_FOREACH (struct weighted_vector, vector, vectors) {
        float scale = factor * vector->weight * vector->embedding->scale;
        for (uint32_t i = 0; scale != 0 && i < dimensions; i++)
            sums[i] += scale * vector->embedding->values[i];
        total_weight += factor * vector->weight;
    }
    return total_weight;
}

/* The same for the direction, with `mean` subtracted from each vector. */
static float add_deviations(struct embedding_model *model, const GArray *vectors, float factor, const float *mean)
{
    float total_weight = sum_vectors(vectors, factor, model->direction, model->dimensions);
    for (uint32_t i = 0; i < model->dimensions; i++)
        model->direction[i] -= total_weight * mean[i];
    return total_weight;
}

static int compare_weights(const void *left, const void *right)
{
    float first = ((const struct weighted_vector *)left)->weight,
          second = ((const struct weighted_vector *)right)->weight;
    return (first > second) - (first < second);
}

static float score_vector(const struct embedding_model *model, const struct embedding *embedding)
{
    return (project_vector(model, embedding) - model->median) * model->scale;
}

/* Derives the scores' scale. Sorts the sample by its projections, which replace its weights. */
static void calibrate_scores(struct embedding_model *model, GArray *sample)
{
    ARRAY_FOREACH (struct weighted_vector, vector, sample)
        vector->weight = project_vector(model, vector->embedding);
    g_array_sort(sample, compare_weights);
    const struct weighted_vector *sorted = (const struct weighted_vector *)sample->data;
    uint32_t count = sample->len, top_count = 1 + (uint32_t)(TOP_FRACTION * count);
    float range = sorted[3 * count / 4].weight - sorted[count / 4].weight;
    model->median = sorted[count / 2].weight;
    model->scale = range > FLT_EPSILON ? NORMAL_INTERQUARTILE_RANGE / range : 0;
    model->top_score = FLT_EPSILON;
    for (uint32_t i = count - top_count; i < count; i++)
        model->top_score += (sorted[i].weight - model->median) * model->scale / top_count;
}

static void add_seeds(struct embedding_model *model, const float *mean)
{
    ARRAY_FOREACH (struct weighted_vector, seed, model->seeds) {
        float weight = score_vector(model, seed->embedding) / (SEED_SCORE * model->top_score);
        seed->weight = CLAMP(weight, 0, 1);
    }
    add_deviations(model, model->seeds, SEED_WEIGHT, mean);
}

/* Adds the sample's highest-scoring vectors to the direction. */
static void add_feedback(struct embedding_model *model, const GArray *sample, const float *mean)
{
    g_autoptr(GArray) feedback = new_vector_array();
    float total_probability = 0;
    for (uint32_t i = sample->len; i-- > 0;) {
        struct weighted_vector vector = g_array_index(sample, struct weighted_vector, i);
        float score = (vector.weight - model->median) * model->scale / model->top_score;
        if ((vector.weight = log_odds_to_probability(10 * (score - FEEDBACK_SCORE))) < 0.02F)
            break;
        g_array_append_val(feedback, vector);
        total_probability += vector.weight;
    }
    add_deviations(model, feedback, FEEDBACK_WEIGHT / (total_probability + 1), mean);
}

static void fit_direction(struct embedding_model *model, const GArray *query, GArray *sample)
{
    g_autofree float *mean = g_new0(float, model->dimensions);
    sum_vectors(sample, 1.0F / sample->len, mean, model->dimensions);
    g_free(model->direction);
    model->direction = g_new0(float, model->dimensions);
    float weight = add_deviations(model, query, QUERY_WEIGHT, mean) + add_deviations(model, model->targets, 1, mean);
    add_deviations(model, model->non_targets, -NON_TARGET_SHARE * weight / (model->non_targets->len + 3), mean);
    if (model->seeds->len) {
        calibrate_scores(model, sample);
        add_seeds(model, mean);
    }
    calibrate_scores(model, sample);
    add_feedback(model, sample, mean);
    calibrate_scores(model, sample);
}

int64_t embedding_model_fit(struct embedding_model *model)
{
    const struct network *network = model->network;
    if (!network->embeddings)
        return 0;
    g_autoptr(GArray) query = new_vector_array();
    g_autoptr(GArray) nodes = new_vector_array();
    g_autoptr(GArray) sample = new_vector_array();
    append_vector(model, query, EMBEDDING_QUERY);
    for (node_t node = 0; node < network->node_count; node++)
        append_vector(model, nodes, node);
    for (uint32_t i = 0; i < nodes->len; i += 1 + nodes->len / MAX_SAMPLE_SIZE)
        g_array_append_val(sample, g_array_index(nodes, struct weighted_vector, i));

    model->fitted_vector_count = embeddings_get_counts(network->embeddings).stored;
    model->dimensions = embeddings_get_dimensions(network->embeddings);
    model->scale = 0;
    if (sample->len >= MIN_SAMPLE_SIZE && (query->len || model->targets->len))
        fit_direction(model, query, sample);
    int64_t vector_count = 6 * (int64_t)sample->len + model->targets->len + model->non_targets->len;
    g_array_set_size(model->targets, 0);
    g_array_set_size(model->non_targets, 0);
    g_array_set_size(model->seeds, 0);
    return 10 * (int64_t)network->node_count + vector_count * model->dimensions / 4;
}

bool embedding_model_is_outdated(const struct embedding_model *model)
{
    return model->network->embeddings &&
           embeddings_get_counts(model->network->embeddings).stored > REFIT_GROWTH * model->fitted_vector_count;
}

float embedding_model_get_score(const struct embedding_model *model, node_t node)
{
    const struct embedding *embedding = model->scale > 0 ? embeddings_get(model->network->embeddings, node) : nullptr;
    return embedding ? score_vector(model, embedding) : NAN;
}

float embedding_model_get_top_score(const struct embedding_model *model)
{
    return model->top_score;
}
