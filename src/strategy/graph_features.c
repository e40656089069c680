/* The feature set for graphs and pools of records: what a node's links, text and attributes say. */
#include <math.h>

#include "model/content_model.h"
#include "model/discovery_model.h"
#include "model/embedding_model.h"
#include "model/link_model.h"
#include "model/node_stack.h"
#include "strategy/reasons.h"
#include "strategy/scorer.h"

constexpr int64_t NODE_WORK = 80;
constexpr int64_t LINK_WORK = 8;
/* A reviewer takes seconds to decide, so a pool may spend more work on each step. */
constexpr struct refit_policy POOL_REFIT_POLICY = {0.04F, 0.09F, .work_per_step = 5 * SLICE_WORK};
/* The recent target rate of a pool has a prior that counts as one label, and a half-life in labels. */
constexpr float PRIOR_POOL_RATE = 0.15F;
constexpr float RECENT_HALF_LIFE = 50;
/* The calibration was not fitted to fewer unlabelled records. */
constexpr float MIN_POOL_SIZE = 50;
/* A fetched seed has at least this probability until it has a label. */
constexpr float MIN_SEED_PROBABILITY = 0.9F;

/* The value of revealing a target, in fetched targets. Many would also be revealed later at no cost. */
constexpr float DISCOVERY_VALUE = 0.25F;
constexpr float MIN_EMBEDDING_SCORE = -3;
constexpr float TYPICAL_EMBEDDING_SCORE = 2;
constexpr float MAX_EMBEDDING_SCORE = 8;

enum schema_index { SCHEMA_PREVIEWED, SCHEMA_BLIND, SCHEMA_IMPORTED };
enum feature_group {
    GROUP_LINKS = 1,
    GROUP_NEIGHBOR_TEXT,
    GROUP_TEXT,
    GROUP_ATTRIBUTES,
    GROUP_KEYWORDS,
    GROUP_EMBEDDING
};

/* Each table is followed by the function that fills its values, in the same order. docs/method.md says where the priors
 * come from. */
static const struct feature PREVIEWED_FEATURES[] = {
    {"constant", nullptr, -0.30F, 0.80F},
    {"text_against_frontier", "its words", 0.90F, 0.47F, GROUP_TEXT},
    {"text_labels_only", "its words", 0.60F, 0.40F, GROUP_TEXT},
    {"text_sparse", "its words", 0.45F, 0.54F, GROUP_TEXT},
    {"text_self_trained", "its words", 1.45F, 0.47F, GROUP_TEXT},
    {"text_length_interaction", "its words", 2.40F, 0.99F, GROUP_TEXT},
    {"keywords", "keywords", 1.00F, 0.50F, GROUP_KEYWORDS},
    {"attributes", "its features", 0.70F, 0.40F, GROUP_ATTRIBUTES},
    {"target_links", "links from targets", 0.30F, 0.25F, GROUP_LINKS},
    {"non_target_links", "links from non-targets", -0.20F, 0.35F, GROUP_LINKS},
    {"pagerank", "walks to targets", 0.45F, 0.14F, GROUP_LINKS},
    {"walk", "walks to targets", 0.28F, 0.14F, GROUP_LINKS},
    {"neighbor_probability", "its neighbors' hit rates", 0.18F, 0.11F, GROUP_LINKS},
    {"neighbor_residual", "its neighbors' hit rates", 0.10F, 0.28F, GROUP_LINKS},
    {"max_neighbor_rate", "its neighbors' hit rates", 0.15F, 0.11F, GROUP_LINKS},
    {"mutual_target_links", "direction of its links", 0.50F, 0.65F},
    {"outgoing_target_links", "direction of its links", 0.10F, 0.33F},
    {"neighbor_text", "its neighbors' words", -0.30F, 0.33F, GROUP_NEIGHBOR_TEXT},
    {"embedding", "its embedding", 0.80F, 0.25F, GROUP_EMBEDDING},
};

#define SET_VALUES(vector, schema_index, features, ...)                                                                \
    do {                                                                                                               \
        const float values[] = {__VA_ARGS__};                                                                          \
        static_assert(G_N_ELEMENTS(values) == G_N_ELEMENTS(features));                                                 \
        (vector)->schema = schema_index;                                                                               \
        memcpy((vector)->values, values, sizeof values);                                                               \
    } while (false)

static float get_keyword_value(const struct content_features *content)
{
    return content->keyword_count ? logf(1 + content->keyword_count) : 0;
}

static void set_previewed_values(struct feature_vector *vector, const struct content_features *content,
                                 const struct link_features *links, uint32_t word_count, float embedding)
{
    view_vector text = content->text_scores;
    /* A longer text's score is more reliable, up to about the length of an abstract. */
    float length_factor = 0.3F * logf(CLAMP(word_count, 5, 200) / 33.0F);
    SET_VALUES(vector, SCHEMA_PREVIEWED, PREVIEWED_FEATURES, 1, text[VIEW_AGAINST_FRONTIER], text[VIEW_LABELS_ONLY],
               text[VIEW_SPARSE], text[VIEW_SELF_TRAINED], text[VIEW_AGAINST_FRONTIER] * length_factor,
               get_keyword_value(content), content->attribute_log_odds, links->target_links, links->non_target_links,
               links->pagerank, links->walk, links->neighbor_probability, links->neighbor_residual,
               links->max_neighbor_rate, links->mutual_target_links, links->outgoing_target_links, links->neighbor_text,
               embedding);
}

static const struct feature BLIND_FEATURES[] = {
    {"constant", nullptr, -1.20F, 1.37F},
    {"attributes", "its features", 0.70F, 0.40F, GROUP_ATTRIBUTES},
    {"target_links", "links from targets", 0.84F, 0.30F, GROUP_LINKS},
    {"target_fraction", "links from targets", 0.30F, 0.95F, GROUP_LINKS},
    {"non_target_links", "links from non-targets", -0.48F, 0.36F, GROUP_LINKS},
    {"pagerank", "walks to targets", 0.46F, 0.11F, GROUP_LINKS},
    {"walk", "walks to targets", 0.11F, 0.15F, GROUP_LINKS},
    {"neighbor_probability", "its neighbors' hit rates", 0.13F, 0.16F, GROUP_LINKS},
    {"neighbor_residual", "its neighbors' hit rates", 0.84F, 0.40F, GROUP_LINKS},
    {"mean_neighbor_residual", "its neighbors' hit rates", -0.84F, 0.46F, GROUP_LINKS},
    {"mutual_target_links", "direction of its links", 0.50F, 0.38F},
    {"outgoing_target_links", "direction of its links", 0.02F, 0.39F},
    {"outgoing_non_target_links", "direction of its links", 0.05F, 0.29F},
    {"neighbor_text", "its neighbors' words", 1.35F, 0.34F, GROUP_NEIGHBOR_TEXT},
};

static void set_blind_values(struct feature_vector *vector, const struct content_features *content,
                             const struct link_features *links)
{
    SET_VALUES(vector, SCHEMA_BLIND, BLIND_FEATURES, 1, content->attribute_log_odds, links->target_links,
               links->target_fraction, links->non_target_links, links->pagerank, links->walk,
               links->neighbor_probability, links->neighbor_residual, links->mean_neighbor_residual,
               links->mutual_target_links, links->outgoing_target_links, links->outgoing_non_target_links,
               links->neighbor_text);
}

/* As of the last refit, so that all scores rest on the same values. */
struct pool_progress {
    float recent_log_odds, log_unlabelled_count, target_count;
};

/* The links of an imported record are inputs of its text scores. */
static const struct feature IMPORTED_FEATURES[] = {
    {"constant", nullptr, 2.7F, 0.5F},
    {"standard_text_against_frontier", "its words and references", 0.46F, 0.04F, GROUP_TEXT},
    {"standard_text_labels_only", "its words and references", 0.46F, 0.04F, GROUP_TEXT},
    {"standard_text_sparse", "its words and references", 0, 0.04F},
    {"standard_text_self_trained", "its words and references", 0, 0.04F},
    {"reference_excess", "its words and references", -1.20F, 0.50F, GROUP_TEXT},
    {"keywords", "keywords", 0.30F, 0.30F, GROUP_KEYWORDS},
    {"attributes", "its features", 0.70F, 0.40F, GROUP_ATTRIBUTES},
    {"early_embedding", "its embedding", 0.50F, 0.10F, GROUP_EMBEDDING},
    /* These two are the same for all records, so they calibrate the probabilities without changing their order. */
    {"recent_rate", nullptr, 0.65F, 0.10F},
    {"unlabelled_count", nullptr, -0.90F, 0.02F},
};

static void set_imported_values(struct feature_vector *vector, const struct content_features *content,
                                struct pool_features pool, float embedding, struct pool_progress progress)
{
    view_vector text = pool.text_scores;
    SET_VALUES(vector, SCHEMA_IMPORTED, IMPORTED_FEATURES, 1, text[VIEW_AGAINST_FRONTIER], text[VIEW_LABELS_ONLY],
               text[VIEW_SPARSE], text[VIEW_SELF_TRAINED], pool.reference_excess, get_keyword_value(content),
               content->attribute_log_odds, embedding, progress.recent_log_odds, progress.log_unlabelled_count);
}

static const struct feature_schema SCHEMAS[] = {
    [SCHEMA_PREVIEWED] = {"previewed", PREVIEWED_FEATURES, G_N_ELEMENTS(PREVIEWED_FEATURES)},
    [SCHEMA_BLIND] = {"blind", BLIND_FEATURES, G_N_ELEMENTS(BLIND_FEATURES)},
    [SCHEMA_IMPORTED] = {"imported", IMPORTED_FEATURES, G_N_ELEMENTS(IMPORTED_FEATURES)},
};

struct graph_features {
    const struct network *network;
    struct scorer *scorer;
    struct refit_scheduler *scheduler;
    struct link_model *links;
    struct content_model *content;
    struct embedding_model *embeddings;
    struct discovery_model *discovery; /* nullptr if the links of non-targets are not followed */
    struct node_stack stale_summaries;
    struct pool_progress pool_progress;
    node_t next_unread_node;
    uint32_t label_counts[LABEL_OTHER + 1]; /* that of LABEL_NONE is unused */
    bool has_query;
};

static void copy_text_score(struct graph_features *features, node_t node)
{
    struct content_features content = content_model_get_features(features->content, node);
    if (content.has_text)
        link_model_set_text_score(features->links, node, content.text_scores[VIEW_AGAINST_FRONTIER]);
}

static int64_t read_content(struct graph_features *features, node_t node)
{
    uint32_t pool_size = content_model_get_pool_size(features->content);
    int64_t work = content_model_read_node(features->content, node);
    copy_text_score(features, node);
    /* Records are compared with the rest of the pool during a refit. */
    if (content_model_get_pool_size(features->content) > pool_size) {
        refit_scheduler_set_policy(features->scheduler, POOL_REFIT_POLICY);
        refit_scheduler_request_refit(features->scheduler);
    }
    return work;
}

static bool start_fit(void *self, int64_t *budget)
{
    struct graph_features *features = self;
    return content_model_start_fit(features->content, features->label_counts[LABEL_TARGET],
                                   features->label_counts[LABEL_OTHER], budget);
}

static int64_t summarize_node(void *self, node_t node)
{
    struct graph_features *features = self;
    if (link_model_get_role(features->links, node) == ROLE_OPEN)
        return 1;
    /* No event tells that a fetched node was merged into another. */
    if (features->network->nodes[node].state == NODE_MERGED)
        link_model_update_role(features->links, node);
    link_model_summarize(features->links, node);
    return NODE_WORK + LINK_WORK * features->network->nodes[node].degree;
}

/* Also rescores a node that waits for its label, since its summary includes its probability. */
static int64_t refresh_node(struct graph_features *features, node_t node)
{
    bool is_unlabelled = link_model_get_role(features->links, node) == ROLE_UNLABELLED;
    int64_t work = is_unlabelled ? scorer_update_node(features->scorer, node) : 0;
    return work + summarize_node(features, node);
}

static int64_t sample_node(void *self, node_t node)
{
    struct graph_features *features = self;
    int64_t work = refit_scheduler_get_refit_count(features->scheduler) ? 0 : refresh_node(features, node);
    enum label label = features->network->nodes[node].label;
    if (label != LABEL_NONE)
        embedding_model_add_label(features->embeddings, node, label == LABEL_TARGET);
    return work + content_model_sample_node(features->content, node, link_model_get_probability(features->links, node));
}

static bool train_content(void *self, int64_t *budget)
{
    struct graph_features *features = self;
    if (!content_model_train(features->content, budget))
        return false;
    *budget -= embedding_model_fit(features->embeddings);
    *budget -= features->discovery ? discovery_model_fit(features->discovery) : 0;
    return true;
}

static int64_t score_content(void *self, node_t node)
{
    struct graph_features *features = self;
    int64_t work = content_model_score_node(features->content, node);
    copy_text_score(features, node);
    return work;
}

/* An exponential moving average of the labels. */
static float get_recent_rate(const struct network *network)
{
    float target_weight = PRIOR_POOL_RATE, total_weight = 1, weight = 1;
    for (uint32_t step = network->step_count; step-- > 0 && weight > 0.001F;) {
        enum label label = network->nodes[network->steps[step]].label;
        if (label == LABEL_NONE)
            continue;
        target_weight += label == LABEL_TARGET ? weight : 0;
        total_weight += weight;
        weight *= exp2f(-1 / RECENT_HALF_LIFE);
    }
    return target_weight / total_weight;
}

static bool finish_fit(void *self, int64_t *budget)
{
    struct graph_features *features = self;
    content_model_finish_fit(features->content);
    float unlabelled_count = content_model_get_unlabelled_count(features->content);
    float rate = unlabelled_count ? get_recent_rate(features->network) : PRIOR_POOL_RATE;
    features->pool_progress = (struct pool_progress){
        logf(rate / (1 - rate)), logf(MAX(unlabelled_count, MIN_POOL_SIZE)), features->label_counts[LABEL_TARGET]};
    return true;
}

static void *open_features(const struct strategy_context *context, struct scorer *scorer,
                           struct refit_scheduler *scheduler)
{
    static const struct refit_stage STAGES[] = {
        {.run = start_fit},  {.visit_node = sample_node},    {.run = train_content}, {.visit_node = score_content},
        {.run = finish_fit}, {.visit_node = summarize_node},
    };
    const struct network *network = context->network;
    struct graph_features *features = g_new(struct graph_features, 1);
    *features = (struct graph_features){
        network,
        scorer,
        scheduler,
        link_model_new(network),
        content_model_new(network, context->keywords, context->description, context->random_seed),
        embedding_model_new(network),
        context->expands_only_targets ? nullptr : discovery_model_new(network, SCHEMAS[SCHEMA_PREVIEWED]),
        .has_query = context->description || *context->keywords};
    for (size_t i = 0; i < G_N_ELEMENTS(STAGES); i++)
        refit_scheduler_add_stage(scheduler, STAGES[i], features);

    link_model_grow(features->links);
    for (node_t node = 0; node < network->node_count; node++) {
        link_model_update_role(features->links, node);
        features->label_counts[network->nodes[node].label]++;
    }
    for (uint32_t step = 0; step < network->step_count; step++)
        link_model_count_directions(features->links, network->steps[step], 0);
    return features;
}

static void close_features(void *self)
{
    struct graph_features *features = self;
    link_model_free(features->links);
    content_model_free(features->content);
    embedding_model_free(features->embeddings);
    g_clear_pointer(&features->discovery, discovery_model_free);
    node_stack_clear(&features->stale_summaries);
    g_free(features);
}

static void on_preview_changed(void *self, node_t node)
{
    struct graph_features *features = self;
    link_model_grow(features->links);
    link_model_update_role(features->links, node);
    if (node < features->next_unread_node)
        read_content(features, node);
}

static void on_selected(void *self, node_t node)
{
    struct graph_features *features = self;
    link_model_grow(features->links);
    if (node >= features->next_unread_node)
        read_content(features, node);
}

static void on_fetched(void *self, node_t node)
{
    struct graph_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    link_model_grow(features->links);
    if (node_data->text != node_data->preview || features->network->feature_count)
        read_content(features, node);
    link_model_update_role(features->links, node);
    node_stack_push(&features->stale_summaries, node);
}

static void on_linked(void *self, node_t node, uint32_t first)
{
    struct graph_features *features = self;
    link_model_grow(features->links);
    content_model_add_links(features->content, node, first);
    if (!features->network->nodes[node].step) {
        scorer_invalidate(features->scorer, node);
        return;
    }
    link_model_count_directions(features->links, node, first);
    node_stack_push(&features->stale_summaries, node);
}

static void on_labelled(void *self, node_t node, enum label previous_label)
{
    struct graph_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    link_model_grow(features->links);
    link_model_update_role(features->links, node);
    features->label_counts[previous_label]--;
    features->label_counts[node_data->label]++;
    bool is_first_label = previous_label == LABEL_NONE && node_data->step;
    for (uint32_t i = 0; i < node_data->degree; i++) {
        node_t neighbor = node_data->links[i].node;
        if (link_model_get_role(features->links, neighbor) != ROLE_OPEN &&
            !node_stack_contains(&features->stale_summaries, neighbor) &&
            (!is_first_label || link_model_add_drift(features->links, neighbor, node_data->label == LABEL_TARGET)))
            node_stack_push(&features->stale_summaries, neighbor);
    }
    scorer_invalidate(features->scorer, node);
    node_stack_push(&features->stale_summaries, node);
}

static void set_selection(void *self, node_t node, const struct feature_vector *vector, float probability)
{
    struct graph_features *features = self;
    link_model_grow(features->links);
    link_model_set_selection_probability(features->links, node, probability);
    if (features->discovery && !vector)
        discovery_model_remove_example(features->discovery, node);
    else if (features->discovery && vector->schema == SCHEMA_PREVIEWED)
        discovery_model_add_example(features->discovery, node, vector->values);
}

/* Stale summaries beyond the budget carry over to later steps. */
static bool apply_changes(void *self)
{
    struct graph_features *features = self;
    int64_t budget = SLICE_WORK;
    if (embedding_model_is_outdated(features->embeddings))
        refit_scheduler_request_refit(features->scheduler);
    link_model_grow(features->links);
    for (; features->next_unread_node < features->network->node_count; features->next_unread_node++) {
        if (budget <= 0)
            return false;
        budget -= read_content(features, features->next_unread_node);
    }

    node_t node;
    for (budget = SLICE_WORK; budget > 0 && (node = node_stack_pop(&features->stale_summaries)) != NO_NODE;) {
        budget -= refresh_node(features, node);
        const struct node *node_data = &features->network->nodes[node];
        for (uint32_t i = 0; i < node_data->degree; i++)
            if (link_model_get_role(features->links, node_data->links[i].node) < ROLE_OTHER)
                scorer_invalidate(features->scorer, node_data->links[i].node);
    }
    return true;
}

/* Centered on a typical selected node, so that the other priors stay calibrated; 0 without a score. */
static float get_embedding_value(const struct graph_features *features, node_t node)
{
    float score = embedding_model_get_score(features->embeddings, node);
    return isnan(score) ? 0 : CLAMP(score, MIN_EMBEDDING_SCORE, MAX_EMBEDDING_SCORE) - TYPICAL_EMBEDDING_SCORE;
}

static int64_t extract_features(void *self, node_t node, struct feature_vector *vector)
{
    struct graph_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    struct content_features content = content_model_get_features(features->content, node);
    if (node_data->is_imported && content.has_text) {
        /* The text scores compare the embedding with those of the targets, but not with that of the query. */
        float embedding =
            features->has_query ? get_embedding_value(features, node) / (1 + features->pool_progress.target_count) : 0;
        set_imported_values(vector, &content, content_model_get_pool_features(features->content, node), embedding,
                            features->pool_progress);
        return NODE_WORK / 2;
    }
    struct link_features links;
    link_model_compute_features(features->links, node, &links);
    if (content.has_text)
        set_previewed_values(vector, &content, &links, terms_get_count(node_get_terms(node_data)),
                             get_embedding_value(features, node));
    else
        set_blind_values(vector, &content, &links);
    return NODE_WORK + LINK_WORK * MIN(node_data->degree, MAX_SAMPLED_LINKS);
}

static float set_probability(void *self, node_t node, const struct feature_vector *vector, float probability)
{
    struct graph_features *features = self;
    const struct node *node_data = &features->network->nodes[node];
    if (node_data->seed && node_data->step)
        probability = MAX(probability, MIN_SEED_PROBABILITY);
    link_model_set_probability(features->links, node, probability);
    /* A reviewer of imported records is not asked to read a record for the sake of its links. */
    if (!features->discovery || vector->schema != SCHEMA_PREVIEWED || content_model_get_pool_size(features->content))
        return probability;
    return probability +
           (1 - probability) * DISCOVERY_VALUE * discovery_model_get_probability(features->discovery, vector->values);
}

static double get_probability(void *self, node_t node)
{
    return link_model_get_probability(((struct graph_features *)self)->links, node);
}

static const struct text_model *get_text_model(void *self)
{
    return content_model_get_text_model(((struct graph_features *)self)->content);
}

static void explain_score(void *self, node_t node, json_t *reasons)
{
    const struct graph_features *features = self;
    struct content_features content = content_model_get_features(features->content, node);
    reasons_add_links(features->network, node, reasons);
    text_model_explain(get_text_model(self), node_get_terms(&features->network->nodes[node]), reasons);
    if (content.keyword_count)
        json_array_append_new(
            reasons, json_sprintf("has %d keyword%s", content.keyword_count, content.keyword_count == 1 ? "" : "s"));
    if (content.attribute_log_odds > 0.5F)
        json_array_append_new(reasons, json_string("its features are like the targets'"));
    link_model_explain(features->links, node, reasons);
}

const struct feature_set_ops graph_feature_set = {
    .schemas = SCHEMAS,
    .schema_count = G_N_ELEMENTS(SCHEMAS),
    .refit_policy = {.early_growth = 0.01F, .late_growth = 0.09F, .work_per_step = SLICE_WORK},
    .open = open_features,
    .close = close_features,
    .on_selected = on_selected,
    .on_fetched = on_fetched,
    .on_linked = on_linked,
    .on_labelled = on_labelled,
    .on_preview_changed = on_preview_changed,
    .set_selection = set_selection,
    .apply_changes = apply_changes,
    .extract_features = extract_features,
    .set_probability = set_probability,
    .get_probability = get_probability,
    .get_review_priority = get_probability,
    .explain = explain_score,
    .get_text_model = get_text_model,
};
