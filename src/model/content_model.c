#include "model/content_model.h"

#include "base/rng.h"
#include "model/attribute_model.h"
#include "model/embedding_terms.h"
#include "model/pool_index.h"

/* A fit samples at most this many nodes of each label and twice as many open ones, and fewer if texts are long. */
constexpr float MAX_SAMPLE_NODES = 5000;
constexpr float MIN_SAMPLE_NODES = 100;
constexpr uint32_t LENGTH_SAMPLE_NODES = 100;
constexpr float MIN_OPEN_NODES = 25;
/* The weight of an open node as a non-target of the attribute model. */
constexpr float OPEN_ATTRIBUTE_WEIGHT = 0.5F;
constexpr int64_t ATTRIBUTE_WORK = 10;
constexpr float MIN_SCORE_VARIANCE = 1e-6F;
/* The fractions by which a field's weight falls if the records have embeddings, or if all have references. */
constexpr float EMBEDDED_LANDMARK_REDUCTION = 0.3F;
constexpr float LINKED_LANDMARK_REDUCTION = 0.5F;
constexpr float LINKED_EMBEDDING_REDUCTION = 1;
/* The fraction by which the bias input rises if all have references. */
constexpr float LINKED_BIAS_GAIN = 1.5F;

struct profile {
    struct text_options text;
    view_vector labelled_weights, open_weights;
    float recency;      /* the latest label weighs this fraction more than the mean, and the first as much less */
    float sample_terms; /* the size of the sample of each label */
    float open_nodes_per_label;
};

static const struct profile CRAWL_PROFILE = {
    .text = {.svm = {.bias_input = {0.33F, 0.33F, 0.33F, 0.33F},
                     .target_share = {0.5F, 0.5F, 0.5F, 0.5F},
                     .skew_gain = {4, 5, 5, 1.5F},
                     .coverage_gain = {0, 0, 300, 0},
                     .epoch_count = 3},
             .min_idf = 2,
             .fields = {[FIELD_WORDS] = {1}, [FIELD_PAIRS] = {1}, [FIELD_TITLE] = {0.5F}, [FIELD_YEAR] = {0.06F}}},
    .labelled_weights = {5.5F, 2.8F, 2.7F, 3.2F},
    .open_weights = {1.7F, 0, 0.8F, 1.2F},
    .recency = 0.3F,
    .sample_terms = 400'000,
    .open_nodes_per_label = 4,
};

/* The non-targets of a pool are near misses of one search, so they weigh little. */
static const struct profile POOL_PROFILE = {
    .text = {.svm = {.bias_input = {1, 1, 1, 1},
                     .target_share = {0.9F, 0.9F, 0.9F, 0.5F},
                     .skew_gain = {0, 0, 5, 0},
                     .coverage_gain = {0, 0, 30, 0},
                     .epoch_count = 3},
             .min_idf = 2,
             .fields = {[FIELD_WORDS] = {1},
                        [FIELD_PAIRS] = {1},
                        [FIELD_TITLE] = {0.1F},
                        [FIELD_NAMES] = {0.4F, 200},
                        [FIELD_YEAR] = {0.06F},
                        [FIELD_LANDMARKS] = {0.2F},
                        [FIELD_EMBEDDING] = {0.35F},
                        [FIELD_REFERENCES] = {0.4F},
                        [FIELD_CITERS] = {0.3F},
                        [FIELD_NEIGHBORS] = {1, 200},
                        [FIELD_DEGREES] = {1, 500}}},
    .labelled_weights = {1, 1, 1, 1},
    .open_weights = {0.4F, 0, 0.4F, 0.6F},
    .recency = 0.2F,
    .sample_terms = 2'000'000,
    .open_nodes_per_label = 0.5F,
};

/* Every node seen has one, so the scores are fixed-point numbers from -8 to 8. */
constexpr float FIXED_POINT_SCALE = 4096;
struct packed_features {
    int16_t text_scores[VIEW_COUNT], attribute_log_odds;
    uint8_t keyword_count;
    bool has_text : 1, is_full_text : 1;
};

struct sampled_node {
    node_t node;
    uint32_t example;
};

struct moments {
    view_vector mean, squared_deviations;
};

/* Of the pool's unlabelled records. */
struct pool_statistics {
    struct moments scores, link_scores;
    float log_reference_sum, count;
};

struct content_model {
    const struct network *network;
    struct text_model *text_model;
    struct attribute_model *attribute_model;
    struct pool_index *pool;
    struct embedding_terms *embedding_terms;
    const struct profile *profile;
    struct packed_features *features; /* by node */
    size_t node_capacity;
    struct rng rng;
    double text_count, term_count; /* of all texts read */
    double node_text_count;        /* the nodes that have a text */
    double bibliographic_count;    /* the texts that have further fields */
    float weight_scale;
    float sample_rates[LABEL_OTHER + 1]; /* in this fit, by label */
    struct sampled_node *sample;         /* in index order */
    uint32_t sample_count, scored_count;
    size_t sample_capacity;
    struct pool_statistics pool_statistics, next_pool_statistics;
    view_vector pool_score_scale;
    float link_share;        /* the standard deviation of the links' part of the pool's scores, relative to the whole */
    view_vector score_scale; /* 0 before the first fit */
};

struct content_model *content_model_new(const struct network *network, const char *const *keywords,
                                        const char *description, uint64_t seed)
{
    struct content_model *model = g_new0(struct content_model, 1);
    model->network = network;
    model->text_model = text_model_new(network->vocabulary, keywords, description, seed);
    model->attribute_model = attribute_model_new(network);
    model->pool = pool_index_new(network, model->text_model);
    model->embedding_terms = embedding_terms_new(network);
    model->rng.state = rng_mix_bits(seed);
    return model;
}

void content_model_free(struct content_model *model)
{
    pool_index_free(model->pool);
    embedding_terms_free(model->embedding_terms);
    text_model_free(model->text_model);
    attribute_model_free(model->attribute_model);
    g_free(model->features);
    g_free(model->sample);
    g_free(model);
}

const struct text_model *content_model_get_text_model(const struct content_model *model)
{
    return model->text_model;
}

uint32_t content_model_get_pool_size(const struct content_model *model)
{
    return pool_index_get_size(model->pool);
}

struct content_features content_model_get_features(const struct content_model *model, node_t node)
{
    struct packed_features packed = node < model->node_capacity ? model->features[node] : (struct packed_features){};
    const int16_t *scores = packed.text_scores;
    return (struct content_features){(view_vector){scores[0], scores[1], scores[2], scores[3]} / FIXED_POINT_SCALE,
                                     packed.attribute_log_odds / FIXED_POINT_SCALE, packed.keyword_count,
                                     packed.has_text};
}

struct pool_features content_model_get_pool_features(const struct content_model *model, node_t node)
{
    const struct pool_statistics *statistics = &model->pool_statistics;
    view_vector scores = content_model_get_features(model, node).text_scores;
    float mean_log_references = statistics->log_reference_sum / MAX(statistics->count, 1);
    return (struct pool_features){(scores - statistics->scores.mean) * model->pool_score_scale,
                                  model->link_share *
                                      (pool_index_get_log_reference_count(model->pool, node) - mean_log_references)};
}

float content_model_get_unlabelled_count(const struct content_model *model)
{
    return model->pool_statistics.count;
}

static struct document get_document(const struct content_model *model, node_t node)
{
    const struct node *node_data = &model->network->nodes[node];
    return (struct document){node_get_terms(node_data),
                             node_data->is_imported ? pool_index_get_terms(model->pool, node) : nullptr,
                             embedding_terms_get(model->embedding_terms, node)};
}

static int64_t get_work(const struct content_model *model, struct document document)
{
    /* Further fields are estimated, since counting them would cost a cache miss each. */
    bool has_fields = document.terms && document.terms->has_next_field;
    return 5 + terms_get_count(document.terms) * (has_fields ? 3 : 1) + 2 * terms_get_count(document.embedding_terms) +
           ATTRIBUTE_WORK * model->network->feature_count;
}

static int16_t to_fixed_point(float value)
{
    return (int16_t)CLAMP(value * FIXED_POINT_SCALE, INT16_MIN, INT16_MAX);
}

static view_vector update_scores(struct content_model *model, node_t node, struct document document,
                                 view_vector self_scores)
{
    struct packed_features *features = &model->features[node];
    view_vector scores = {};
    if (document.terms)
        scores = (text_model_get_scores(model->text_model, document) - self_scores) * model->score_scale;
    for (int view = 0; view < VIEW_COUNT; view++)
        features->text_scores[view] = to_fixed_point(scores[view]);
    if (model->network->feature_count)
        features->attribute_log_odds = to_fixed_point(attribute_model_get_log_odds(model->attribute_model, node));
    return scores;
}

int64_t content_model_read_node(struct content_model *model, node_t node)
{
    ARRAY_RESERVE(model->features, model->node_capacity, model->network->node_count);
    struct packed_features *features = &model->features[node];
    const struct node *node_data = &model->network->nodes[node];
    struct document document = get_document(model, node);
    bool is_full_text = document.terms != node_data->preview;
    if (document.terms && (!features->has_text || is_full_text > features->is_full_text)) {
        text_model_count_document(model->text_model, (struct document){document.terms}, 1);
        model->node_text_count += !features->has_text;
        model->text_count++;
        model->bibliographic_count += document.terms->has_next_field;
        model->term_count += document.terms->count;
        features->has_text = true;
        features->is_full_text = is_full_text;
    }
    if (node_data->is_imported && document.terms)
        pool_index_invalidate(model->pool, node);
    uint32_t keyword_count = text_model_count_keywords(model->text_model, document.terms);
    features->keyword_count = MIN(keyword_count, UINT8_MAX);
    if (model->score_scale[0] > 0)
        update_scores(model, node, document, (view_vector){});
    return 3 * get_work(model, document);
}

void content_model_add_links(struct content_model *model, node_t node, uint32_t first)
{
    const struct node *node_data = &model->network->nodes[node];
    if (!pool_index_get_size(model->pool) || first == node_data->degree)
        return;
    if (pool_index_get_terms(model->pool, node))
        pool_index_invalidate(model->pool, node);
    for (uint32_t i = first; node_data->is_imported && i < node_data->degree; i++)
        if (pool_index_get_terms(model->pool, node_data->links[i].node))
            pool_index_invalidate(model->pool, node_data->links[i].node);
}

/* The mean over all texts or over the fetched ones, whichever is larger: previews may be only titles. */
static double get_mean_length(const struct content_model *model)
{
    const struct network *network = model->network;
    double term_count = 0, text_count = 0;
    for (uint32_t step = 0; step < network->step_count; step += 1 + network->step_count / LENGTH_SAMPLE_NODES) {
        text_count++;
        term_count += terms_get_count(node_get_terms(&network->nodes[network->steps[step]]));
    }
    return MAX(1, MAX(term_count / (text_count + 1), model->term_count / (model->text_count + 1)));
}

/* Links, embeddings and landmarks all describe a record's subtopic, and the worse ones would dilute the better. */
static struct text_options get_text_options(const struct content_model *model)
{
    struct text_options options = model->profile->text;
    float linked_share = pool_index_get_linked_share(model->pool);
    options.fields[FIELD_EMBEDDING].weight *= 1 - LINKED_EMBEDDING_REDUCTION * linked_share;
    options.fields[FIELD_LANDMARKS].weight *= (1 - LINKED_LANDMARK_REDUCTION * linked_share) *
                                              (model->network->embeddings ? 1 - EMBEDDED_LANDMARK_REDUCTION : 1);
    /* Otherwise the weights of links would stand in for the bias, and raise every record that has many. */
    options.svm.bias_input *= 1 + LINKED_BIAS_GAIN * linked_share;
    return options;
}

bool content_model_start_fit(struct content_model *model, uint32_t target_count, uint32_t other_count, int64_t *budget)
{
    ARRAY_RESERVE(model->features, model->node_capacity, model->network->node_count);
    bool has_pool = pool_index_get_size(model->pool);
    model->profile = has_pool ? &POOL_PROFILE : &CRAWL_PROFILE;
    text_model_set_options(model->text_model, &model->profile->text);
    if (!pool_index_update(model->pool, budget))
        return false;
    struct text_options options = get_text_options(model);
    text_model_set_options(model->text_model, &options);
    if (options.fields[FIELD_EMBEDDING].weight > 0)
        embedding_terms_update_mean(model->embedding_terms);

    float max_count = CLAMP(model->profile->sample_terms / get_mean_length(model), MIN_SAMPLE_NODES, MAX_SAMPLE_NODES);
    float label_count = target_count + other_count;
    /* The works that a pool cites have no text, and outnumber it. */
    float open_count = (has_pool ? model->node_text_count : model->network->node_count) - label_count;
    model->sample_rates[LABEL_TARGET] = max_count / MAX(target_count, 1);
    model->sample_rates[LABEL_OTHER] = max_count / MAX(other_count, 1);
    model->sample_rates[LABEL_NONE] =
        MIN(2 * max_count, model->profile->open_nodes_per_label * label_count + MIN_OPEN_NODES) / MAX(open_count, 1);
    model->sample_count = model->scored_count = 0;
    /* The further fields of a record about double its squared norm. */
    model->weight_scale = 1 / (1 + model->bibliographic_count / MAX(model->text_count, 1));
    return true;
}

int64_t content_model_sample_node(struct content_model *model, node_t node, float probability)
{
    const struct node *node_data = &model->network->nodes[node];
    /* A fetched seed counts as a target until it has a label. */
    bool is_presumed = node_data->seed && node_data->state == NODE_FETCHED && node_data->label == LABEL_NONE;
    if ((!is_presumed && rng_draw_uniform(&model->rng) >= model->sample_rates[node_data->label]) ||
        node_data->state == NODE_MERGED)
        return 2;

    float soft_label = 2 * probability - 1, step = node_data->step;
    view_vector labels, weights;
    if (node_data->label != LABEL_NONE || is_presumed) {
        attribute_model_add_example(model->attribute_model, node, probability, 1 - probability);
        labels = (view_vector){} + soft_label;
        weights = model->profile->labelled_weights *
                  (step ? 1 + model->profile->recency * (2 * step / model->network->step_count - 1) : 1);
    } else {
        attribute_model_add_example(model->attribute_model, node, 0, OPEN_ATTRIBUTE_WEIGHT * (1 - probability));
        labels = (view_vector){-1, 0, -1, soft_label};
        weights = model->profile->open_weights * (view_vector){1 - probability, 0, 1 - probability, 1};
    }
    struct document document = get_document(model, node);
    if (document.terms) {
        ARRAY_RESERVE(model->sample, model->sample_capacity, model->sample_count + 1);
        model->sample[model->sample_count++] = (struct sampled_node){
            node, text_model_add_example(model->text_model, document, labels, model->weight_scale * weights)};
    }
    return 2 * get_work(model, document);
}

bool content_model_train(struct content_model *model, int64_t *budget)
{
    if (!text_model_train(model->text_model, budget))
        return false;
    attribute_model_fit(model->attribute_model);
    /* Scores spread out as the model learns. Part of that is a real gain in confidence, so the exponent is not -0.5. */
    view_vector variance = linear_svm_get_score_variance(text_model_get_svm(model->text_model), VIEW_LABELS_ONLY);
    for (int view = 0; view < VIEW_COUNT; view++)
        model->score_scale[view] = powf(variance[view] + 0.01F, -0.3F);
    return true;
}

/* Welford's update, for the `count`th value. */
static void add_moment(struct moments *moments, view_vector value, float count)
{
    view_vector deviation = value - moments->mean;
    moments->mean += deviation / count;
    moments->squared_deviations += deviation * (value - moments->mean);
}

static void add_pool_statistics(struct content_model *model, node_t node, struct document document, view_vector scores)
{
    struct pool_statistics *statistics = &model->next_pool_statistics;
    view_vector link_scores = {};
    if (model->network->nodes[node].degree)
        link_scores = model->score_scale * text_model_score_fields(model->text_model, document, FIELD_REFERENCES);
    add_moment(&statistics->scores, scores, ++statistics->count);
    add_moment(&statistics->link_scores, link_scores, statistics->count);
    statistics->log_reference_sum += pool_index_get_log_reference_count(model->pool, node);
}

int64_t content_model_score_node(struct content_model *model, node_t node)
{
    ARRAY_RESERVE(model->features, model->node_capacity, model->network->node_count);
    /* A node is scored as if the fit had left it out. So an open node is not penalized for having been a weak negative,
     * and in a blind crawl a labelled node's text tells its neighbors more than its label does. With previews, the
     * second does harm. */
    const struct node *node_data = &model->network->nodes[node];
    view_vector self_scores = {};
    if (model->scored_count < model->sample_count && model->sample[model->scored_count].node == node)
        self_scores = linear_svm_get_self_score(text_model_get_svm(model->text_model),
                                                model->sample[model->scored_count++].example);
    if (node_data->label != LABEL_NONE && node_data->preview)
        self_scores = (view_vector){};
    struct document document = get_document(model, node);
    view_vector scores = update_scores(model, node, document, self_scores);
    if (document.extra_terms && node_data->label == LABEL_NONE && node_data->state != NODE_MERGED)
        add_pool_statistics(model, node, document, scores);
    return get_work(model, document);
}

void content_model_finish_fit(struct content_model *model)
{
    struct pool_statistics statistics = model->pool_statistics = model->next_pool_statistics;
    model->next_pool_statistics = (struct pool_statistics){};
    float count = MAX(statistics.count, 1);
    for (int view = 0; view < VIEW_COUNT; view++)
        model->pool_score_scale[view] =
            1 / sqrtf(statistics.scores.squared_deviations[view] / count + MIN_SCORE_VARIANCE);
    float link_deviation = sqrtf(statistics.link_scores.squared_deviations[VIEW_LABELS_ONLY] / count);
    model->link_share = MIN(link_deviation * model->pool_score_scale[VIEW_LABELS_ONLY], 1);
}
