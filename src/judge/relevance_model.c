#include "judge/relevance_model.h"

#include <math.h>

#include "judge/embedding_prior.h"
#include "judge/offset_regression.h"
#include "judge/query_match.h"

/* The limits of each half of the sample: full texts, and previews. */
constexpr uint32_t MAX_SAMPLE_DOCUMENTS = 1000;
constexpr uint32_t MAX_SAMPLE_TERMS = 250'000;
constexpr float RESAMPLE_GROWTH = 1.25F;

/* A text with this match strength is a target with probability 0.5, as far as the centroid is concerned. */
constexpr float EVEN_STRENGTH = 4;
/* The prior log odds, fitted across classes. Without a query, the centroid also stands in for the match. */
constexpr float PRIOR_INTERCEPT = -2.3F;
constexpr float PRIOR_MATCH_WEIGHT = 0.67F;
constexpr float PRIOR_CENTROID_WEIGHT = 1.95F;
constexpr float TYPICAL_TARGET_MATCH = 1.8F;
/* The centroid gives way to the match if it explains less than this share of the variance of the soft labels. */
constexpr float MIN_EXPLAINED_VARIANCE = 0.5F;

/* The standard deviations of the correction's weights. */
constexpr float WORD_DEVIATION = 4.5F;
constexpr float TOPIC_DEVIATION = 2.1F;
constexpr float BIAS_DEVIATION = 1;
constexpr float MATCH_DEVIATION = 0.7F;
constexpr float CENTROID_DEVIATION = 1;
/* With a query, this many labels have half their full effect, so that a first, wrong label changes little. */
constexpr float HALF_EFFECT_LABELS = 8;

/* These columns follow those of the words. */
enum dense_column : uint8_t { COLUMN_BIAS = TOPIC_COUNT, COLUMN_MATCH, COLUMN_CENTROID, DENSE_COLUMN_COUNT };

/* What is needed to score a node that took part in the fit as if it had not. */
struct fitted_node {
    float centroid_coefficient; /* of its own vector */
    float held_out_correction;  /* from cross-validation, if it is labelled */
    bool is_labelled;
};

struct relevance_model {
    const struct network *network;
    uint64_t random_seed;
    struct query_match *query; /* or nullptr */

    GArray *sample; /* of node_t */
    uint32_t sampled_step_count, sampled_node_count;
    struct topic_space *space;
    struct embedding_model *embeddings;
    struct embedding_prior embedding_prior;

    bool has_evidence;
    float *centroid; /* by column: the mean target minus the mean non-target */
    float centroid_offset, centroid_scale, centroid_reliability;
    float *weights;                   /* by column */
    struct fitted_node *fitted_nodes; /* by node */
    uint32_t fitted_node_count;

    struct sparse_entry *entries; /* the vector of the node last read */
    uint32_t entry_count;
    size_t entry_capacity;
};

struct relevance_model *relevance_model_new(const struct judge_context *context)
{
    struct relevance_model model = {context->network, context->random_seed, query_match_new(context),
                                    g_array_new(FALSE, FALSE, sizeof(node_t)),
                                    .embeddings = embedding_model_new(context->network)};
    return g_memdup2(&model, sizeof model);
}

void relevance_model_free(struct relevance_model *model)
{
    g_clear_pointer(&model->query, query_match_free);
    g_clear_pointer(&model->space, topic_space_free);
    g_array_unref(model->sample);
    embedding_model_free(model->embeddings);
    g_free(model->centroid);
    g_free(model->fitted_nodes);
    g_free(model->weights);
    g_free(model->entries);
    g_free(model);
}

static const struct terms *get_terms(const struct relevance_model *model, node_t node)
{
    return node_get_terms(&model->network->nodes[node]);
}

/* Appends evenly spaced nodes that have a full text, or only a preview. Returns their mean number of terms. */
static uint32_t sample_nodes(struct relevance_model *model, bool has_text, uint32_t min_term_count)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(node_t));
    uint64_t term_count = 0;
    for (node_t node = 0; node < model->network->node_count; node++) {
        const struct node *node_data = &model->network->nodes[node];
        if (node_data->state == NODE_MERGED || (node_data->text != nullptr) != has_text ||
            terms_get_count(node_get_terms(node_data)) < min_term_count)
            continue;
        g_array_append_val(candidates, node);
        term_count += node_get_terms(node_data)->count;
    }
    if (!candidates->len)
        return 0;
    uint32_t mean_term_count = term_count / candidates->len;
    uint32_t count = MIN(candidates->len, MIN(MAX_SAMPLE_DOCUMENTS, 1 + MAX_SAMPLE_TERMS / mean_term_count));
    for (uint64_t i = 0; i < count; i++)
        g_array_append_val(model->sample, g_array_index(candidates, node_t, i * candidates->len / count));
    return mean_term_count;
}

void relevance_model_resample(struct relevance_model *model)
{
    /* Among the fetched texts alone, the topic's words would look common. Short previews, such as anchors, are left
     * out, because every full text would differ from them. */
    g_array_set_size(model->sample, 0);
    sample_nodes(model, false, 1 + sample_nodes(model, true, 1) / 4);
    model->sampled_step_count = model->network->step_count;
    model->sampled_node_count = model->network->node_count;

    g_autofree const struct terms **documents = g_new(const struct terms *, model->sample->len);
    for (uint32_t i = 0; i < model->sample->len; i++)
        documents[i] = get_terms(model, g_array_index(model->sample, node_t, i));
    g_clear_pointer(&model->space, topic_space_free);
    model->space = topic_space_new(documents, model->sample->len, model->random_seed);
    if (model->query)
        query_match_fit(model->query, model->space, documents, model->sample->len);
}

bool relevance_model_is_outdated(const struct relevance_model *model)
{
    return embedding_model_is_outdated(model->embeddings) || !model->space ||
           model->network->step_count > RESAMPLE_GROWTH * model->sampled_step_count ||
           model->network->node_count > RESAMPLE_GROWTH * model->sampled_node_count;
}

/* Fills model->entries with the node's words. Returns its match strength. */
static float read_words(struct relevance_model *model, node_t node)
{
    const struct terms *terms = get_terms(model, node);
    ARRAY_RESERVE(model->entries, model->entry_capacity, terms_get_count(terms) + DENSE_COLUMN_COUNT);
    model->entry_count = topic_space_vectorize(model->space, terms, model->entries);
    return model->query ? query_match_get_strength(model->query, terms, model->entries, model->entry_count) : 0;
}

static struct fitted_node get_fitted_node(const struct relevance_model *model, node_t node)
{
    return node < model->fitted_node_count ? model->fitted_nodes[node] : (struct fitted_node){};
}

/* Of the node last read, without its own contribution to the centroid. */
static float get_centroid_similarity(const struct relevance_model *model, node_t node)
{
    float coefficient = get_fitted_node(model, node).centroid_coefficient;
    return sparse_dot(model->entries, model->entry_count, model->centroid) -
           (coefficient ? coefficient * sparse_get_squared_norm(model->entries, model->entry_count) : 0);
}

/* `labels`, and the rest of the sample with labels that follow from the query. */
static GArray *list_soft_labels(struct relevance_model *model, const struct labelled_node *labels, uint32_t label_count)
{
    GArray *soft_labels = g_array_new(FALSE, FALSE, sizeof(struct soft_label));
    g_autofree bool *is_labelled = g_new0(bool, model->network->node_count);
    for (uint32_t i = 0; i < label_count; i++) {
        is_labelled[labels[i].node] = true;
        g_array_append_vals(soft_labels, &(struct soft_label){labels[i].node, labels[i].is_target}, 1);
    }
    ARRAY_FOREACH (node_t, node, model->sample) {
        if (is_labelled[*node])
            continue;
        float odds = model->query ? powf(read_words(model, *node) / EVEN_STRENGTH, 2) : 0;
        g_array_append_vals(soft_labels, &(struct soft_label){*node, odds / (1 + odds)}, 1);
    }
    return soft_labels;
}

/* Scales the similarity to 0 for the mean non-target and 1 for the mean target. Where either class has few members, the
 * distance between them is shrunk towards two standard deviations. */
static void scale_centroid(struct relevance_model *model, const GArray *soft_labels, double target_mass,
                           double other_mass)
{
    double target_sum = 0, other_sum = 0, square_sum = 0, label_square_sum = 0;
    ARRAY_FOREACH (struct soft_label, label, soft_labels) {
        read_words(model, label->node);
        double similarity = get_centroid_similarity(model, label->node);
        target_sum += label->probability * similarity;
        other_sum += (1 - label->probability) * similarity;
        square_sum += similarity * similarity;
        label_square_sum += label->probability * label->probability;
    }
    double mean = (target_sum + other_sum) / soft_labels->len;
    double deviation = sqrt(fmax(square_sum / soft_labels->len - mean * mean, 0));
    double covariance = (target_sum - target_mass * mean) / soft_labels->len;
    double label_variance = label_square_sum / soft_labels->len - pow(target_mass / soft_labels->len, 2);
    double explained_variance = covariance > 0 ? pow(covariance / deviation, 2) / label_variance : 0;
    model->centroid_reliability = (float)fmin(explained_variance / MIN_EXPLAINED_VARIANCE, 1);
    double mass = fmin(target_mass, other_mass), distance = target_sum / target_mass - other_sum / other_mass;
    distance = fmax((mass * distance + 2 * deviation) / (mass + 1), deviation);
    model->centroid_offset = (float)(other_sum / other_mass);
    /* A centroid of a few passing mentions says little. */
    model->centroid_scale = distance > 0 ? (float)(fmin(target_mass, 1) / distance) : 0;
}

static void fit_centroid(struct relevance_model *model, const GArray *soft_labels)
{
    g_free(model->centroid);
    model->centroid = g_new0(float, topic_space_count_columns(model->space) + 1);
    model->centroid_scale = model->centroid_reliability = 0;

    double target_mass = 0;
    ARRAY_FOREACH (struct soft_label, label, soft_labels)
        target_mass += label->probability;
    double other_mass = soft_labels->len - target_mass;
    model->has_evidence = model->query || target_mass > 0;
    if (target_mass <= 0 || other_mass <= 0)
        return;
    ARRAY_FOREACH (struct soft_label, label, soft_labels) {
        model->fitted_nodes[label->node].centroid_coefficient =
            (float)(label->probability / target_mass - (1 - label->probability) / other_mass);
        read_words(model, label->node);
        sparse_add(model->entries, model->entry_count, model->fitted_nodes[label->node].centroid_coefficient,
                   model->centroid);
    }
    scale_centroid(model, soft_labels, target_mass, other_mass);
}

/* Returns the work done. */
static int64_t fit_embeddings(struct relevance_model *model, const struct labelled_node *labels, uint32_t label_count,
                              const GArray *soft_labels)
{
    const struct network *network = model->network;
    if (!network->embeddings)
        return 0;
    g_autofree bool *is_rejected = g_new0(bool, network->node_count);
    for (uint32_t i = 0; i < label_count; i++) {
        is_rejected[labels[i].node] = !labels[i].is_target;
        if (!model->query)
            embedding_model_add_label(model->embeddings, labels[i].node, labels[i].is_target);
    }
    for (node_t node = 0; model->query && node < network->node_count; node++)
        if (network->nodes[node].seed && !is_rejected[node])
            embedding_model_add_seed(model->embeddings, node);
    int64_t work = embedding_model_fit(model->embeddings);
    model->embedding_prior = embedding_prior_fit(network, model->embeddings, soft_labels);
    return work;
}

/* Fills model->entries with all the node's features, each multiplied by its weight's standard deviation. Returns the
 * prior log odds. */
static float read_features(struct relevance_model *model, node_t node)
{
    float match = log1pf(read_words(model, node));
    float similarity = (get_centroid_similarity(model, node) - model->centroid_offset) * model->centroid_scale;
    float dense[DENSE_COLUMN_COUNT] = {[COLUMN_BIAS] = BIAS_DEVIATION,
                                       [COLUMN_MATCH] = model->query ? MATCH_DEVIATION * (match - 1) : 0,
                                       [COLUMN_CENTROID] = CENTROID_DEVIATION * (similarity - 0.6F)};
    topic_space_project(model->space, model->entries, model->entry_count, dense);
    for (uint32_t i = 0; i < model->entry_count; i++)
        model->entries[i].value *= WORD_DEVIATION;
    for (uint32_t i = 0; i < DENSE_COLUMN_COUNT; i++)
        model->entries[model->entry_count++] = (struct sparse_entry){
            topic_space_count_columns(model->space) + i, i < TOPIC_COUNT ? TOPIC_DEVIATION * dense[i] : dense[i]};
    if (model->query)
        similarity += (1 - model->centroid_reliability) * (match / TYPICAL_TARGET_MATCH - similarity);
    else
        match = TYPICAL_TARGET_MATCH * similarity;
    float log_odds = PRIOR_INTERCEPT + PRIOR_CENTROID_WEIGHT * similarity + PRIOR_MATCH_WEIGHT * match;
    return embedding_prior_apply(model->embedding_prior, embedding_model_get_score(model->embeddings, node), log_odds);
}

static int64_t fit_correction(struct relevance_model *model, const struct labelled_node *labels, uint32_t label_count)
{
    g_autofree struct offset_example *examples = g_new(struct offset_example, label_count);
    for (uint32_t i = 0; i < label_count; i++) {
        float prior_log_odds = read_features(model, labels[i].node);
        examples[i] = (struct offset_example){g_memdup2(model->entries, model->entry_count * sizeof *model->entries),
                                              model->entry_count, prior_log_odds, labels[i].is_target};
    }
    uint32_t column_count = topic_space_count_columns(model->space) + DENSE_COLUMN_COUNT;
    float variance = model->query ? 1 / (1 + powf(HALF_EFFECT_LABELS / MAX(label_count, 1), 2)) : 1;
    model->weights = g_renew(float, model->weights, column_count);
    int64_t work = offset_regression_fit(examples, label_count, variance, model->weights, column_count);
    for (uint32_t i = 0; i < label_count; i++) {
        model->fitted_nodes[labels[i].node].held_out_correction = examples[i].held_out_product;
        model->fitted_nodes[labels[i].node].is_labelled = true;
        g_free(examples[i].entries);
    }
    return work;
}

int64_t relevance_model_fit(struct relevance_model *model, const struct labelled_node *labels, uint32_t label_count)
{
    model->fitted_node_count = model->network->node_count;
    g_free(model->fitted_nodes);
    model->fitted_nodes = g_new0(struct fitted_node, model->fitted_node_count);
    /* A reviewer is asked about borderline nodes, so their labels would blur a centroid that the query defines. */
    g_autoptr(GArray) soft_labels = list_soft_labels(model, labels, model->query ? 0 : label_count);
    fit_centroid(model, soft_labels);
    int64_t work = model->network->node_count + fit_embeddings(model, labels, label_count, soft_labels);
    return work + fit_correction(model, labels, label_count);
}

bool relevance_model_has_evidence(const struct relevance_model *model)
{
    return model->has_evidence;
}

float relevance_model_get_log_odds(struct relevance_model *model, node_t node)
{
    float prior_log_odds = read_features(model, node);
    struct fitted_node fitted = get_fitted_node(model, node);
    return prior_log_odds + (fitted.is_labelled ? fitted.held_out_correction
                                                : sparse_dot(model->entries, model->entry_count, model->weights));
}
