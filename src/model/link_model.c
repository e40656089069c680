#include "model/link_model.h"

#include "model/probability.h"

/* The prior target rate among the neighbors of a target and of a non-target. */
constexpr float RATE_NEAR_TARGET = 0.8F;
constexpr float RATE_NEAR_OTHER = 0.28F;
/* How many neighbors the priors of a summary's rate, mean probability and residual count as. */
constexpr float RATE_PRIOR_WEIGHT = 1.8F;
constexpr float PROBABILITY_PRIOR_WEIGHT = 1.3F;
constexpr float RESIDUAL_PRIOR_WEIGHT = 1.2F;
/* The change in a target rate that is propagated before the next refit. */
constexpr float DRIFT_TOLERANCE = 0.07F;
constexpr float PAGERANK_DAMPING = 0.7F;
/* In the absorbing walk, an open node has one more link, to this value. */
constexpr float WALK_PRIOR = 0.1F;
constexpr float EPSILON = 1e-6F;

struct node_estimate {
    float probability, selection_probability, text_score;
    float walk;     /* the probability that a walk from here is absorbed by a target */
    float pagerank; /* personalized PageRank from the targets, divided by the degree */
    uint32_t summary_index : 29, role : 2, has_text : 1; /* index 0 is no summary */
};

struct summary {
    float probability, walk, pagerank; /* as in its estimate */
    float specificity;                 /* 1 / sqrt(1 + degree): a hub says little about any one neighbor */
    float rate_log_odds;               /* of a target among its labelled neighbors */
    float probability_log_odds;        /* of the mean probability of all its neighbors */
    float residual;                    /* its neighbors' observed minus predicted target rate, in log odds */
    float text_score;                  /* the mean over it and its neighbors */
    float target_count, label_count;   /* among its neighbors */
    float drift;                       /* targets gained since it was computed, beyond its rate */
};

struct link_model {
    const struct network *network;
    struct node_estimate *estimates;
    struct summary *summaries;
    double direction_counts[DIRECTION_BOTH + 1]; /* of links, as seen from the end that was open */
    uint32_t summary_count;
    size_t node_capacity, summary_capacity;
};

struct link_model *link_model_new(const struct network *network)
{
    struct link_model *model = g_new0(struct link_model, 1);
    model->network = network;
    return model;
}

void link_model_free(struct link_model *model)
{
    g_free(model->estimates);
    g_free(model->summaries);
    g_free(model);
}

void link_model_grow(struct link_model *model)
{
    ARRAY_RESERVE(model->estimates, model->node_capacity, model->network->node_count);
}

static struct summary *get_summary(const struct link_model *model, node_t node)
{
    return &model->summaries[model->estimates[node].summary_index];
}

void link_model_update_role(struct link_model *model, node_t node)
{
    const struct node *node_data = &model->network->nodes[node];
    struct node_estimate *estimate = &model->estimates[node];
    if (node_data->label != LABEL_NONE) {
        estimate->role = node_data->label == LABEL_TARGET ? ROLE_TARGET : ROLE_OTHER;
        estimate->probability = estimate->role == ROLE_TARGET;
    } else {
        estimate->role = node_data->state == NODE_FETCHED ? ROLE_UNLABELLED : ROLE_OPEN;
        estimate->probability = estimate->selection_probability;
    }
    if (estimate->role == ROLE_OPEN || estimate->summary_index)
        return;
    estimate->summary_index = ++model->summary_count;
    ARRAY_RESERVE(model->summaries, model->summary_capacity, model->summary_count + 1);
}

enum node_role link_model_get_role(const struct link_model *model, node_t node)
{
    return model->estimates[node].role;
}

float link_model_get_probability(const struct link_model *model, node_t node)
{
    return node < model->node_capacity ? model->estimates[node].probability : 0;
}

void link_model_set_probability(struct link_model *model, node_t node, float probability)
{
    model->estimates[node].probability = probability;
}

void link_model_set_selection_probability(struct link_model *model, node_t node, float probability)
{
    model->estimates[node].selection_probability = probability;
}

void link_model_set_text_score(struct link_model *model, node_t node, float score)
{
    model->estimates[node].text_score = score;
    model->estimates[node].has_text = true;
}

void link_model_count_directions(struct link_model *model, node_t node, uint32_t first)
{
    const struct node *nodes = model->network->nodes;
    for (uint32_t i = first; i < nodes[node].degree; i++) {
        struct link link = nodes[node].links[i];
        if (model->estimates[link.node].role == ROLE_OPEN || nodes[link.node].step > nodes[node].step)
            model->direction_counts[network_get_direction(model->network, link.node, (struct link){node, link.edge})]++;
    }
}

struct estimate_sums {
    float target_count, label_count, scored_count, text_count;
    float probability, walk, pagerank, text_score;
    float residual, variance; /* of the labels, given their selection probabilities */
};

static struct estimate_sums sum_neighbor_estimates(const struct link_model *model, const struct node *node_data)
{
    struct estimate_sums sums = {};
    for (uint32_t i = 0; i < node_data->degree; i++) {
        const struct node_estimate *neighbor = &model->estimates[node_data->links[i].node];
        bool is_labelled = neighbor->role >= ROLE_OTHER;
        sums.text_score += neighbor->text_score;
        sums.text_count += neighbor->has_text;
        sums.probability += neighbor->probability;
        sums.walk += neighbor->walk;
        sums.pagerank += neighbor->pagerank;
        sums.scored_count += neighbor->probability > 0 || is_labelled;
        if (!is_labelled)
            continue;
        float predicted = neighbor->selection_probability;
        sums.target_count += neighbor->probability;
        sums.label_count++;
        sums.residual += predicted > 0 ? neighbor->probability - predicted : 0;
        sums.variance += predicted * (1 - predicted);
    }
    return sums;
}

static float get_prior_rate(float probability)
{
    return RATE_NEAR_OTHER + (RATE_NEAR_TARGET - RATE_NEAR_OTHER) * probability;
}

static float get_target_rate(const struct summary *summary)
{
    return (summary->target_count + RATE_PRIOR_WEIGHT * get_prior_rate(summary->probability)) /
           (summary->label_count + RATE_PRIOR_WEIGHT);
}

/* One update of each walk at a fetched node, which absorbs half of the walks. A neighbor without a score has no other
 * link, so its value is solved for together with this node's. */
static void update_walks(struct node_estimate *estimate, const struct estimate_sums *sums, float degree)
{
    float leaf_count = degree - sums->scored_count;
    degree = MAX(degree, 1);
    estimate->walk =
        (estimate->probability * degree + sums->walk + leaf_count * WALK_PRIOR / 2) / (2 * degree - leaf_count / 2);
    estimate->pagerank = ((1 - PAGERANK_DAMPING) * estimate->probability + PAGERANK_DAMPING * sums->pagerank) /
                         (degree - leaf_count * PAGERANK_DAMPING * PAGERANK_DAMPING);
}

void link_model_summarize(struct link_model *model, node_t node)
{
    const struct node *node_data = &model->network->nodes[node];
    struct node_estimate *estimate = &model->estimates[node];
    struct estimate_sums sums = sum_neighbor_estimates(model, node_data);
    update_walks(estimate, &sums, node_data->degree);
    float mean_probability = (sums.probability + PROBABILITY_PRIOR_WEIGHT * get_prior_rate(estimate->probability)) /
                             (sums.scored_count + PROBABILITY_PRIOR_WEIGHT);
    struct summary *summary = get_summary(model, node);
    *summary = (struct summary){
        .probability = estimate->probability,
        .walk = estimate->walk,
        .pagerank = estimate->pagerank,
        .specificity = 1 / sqrtf(1 + node_data->degree),
        .probability_log_odds = probability_to_log_odds(mean_probability),
        .residual = sums.residual / (sums.variance + RESIDUAL_PRIOR_WEIGHT),
        .text_score = (sums.text_score + estimate->text_score) / (sums.text_count + 1),
        .target_count = sums.target_count,
        .label_count = sums.label_count,
    };
    summary->rate_log_odds = probability_to_log_odds(get_target_rate(summary));
}

bool link_model_add_drift(struct link_model *model, node_t node, bool is_target)
{
    struct summary *summary = get_summary(model, node);
    summary->drift += is_target - get_target_rate(summary);
    return fabsf(summary->drift) > DRIFT_TOLERANCE * (summary->label_count + 3);
}

struct summary_sums {
    float count, targets, specific_others, walk, pagerank, max_rate_log_odds, residual;
    float target_directions[DIRECTION_BOTH + 1], other_directions[DIRECTION_BOTH + 1];
    float specificity, weighted_log_odds, weighted_residual, weighted_text_score; /* weighted by specificity */
};

static struct summary_sums sum_neighbor_summaries(const struct link_model *model, node_t node, uint32_t stride)
{
    const struct node *node_data = &model->network->nodes[node];
    struct summary_sums sums = {.max_rate_log_odds = -4, .specificity = EPSILON, .count = EPSILON};
    for (uint32_t i = 0; i < node_data->degree; i += stride) {
        struct link link = node_data->links[i];
        if (model->estimates[link.node].role == ROLE_OPEN)
            continue;
        const struct summary *neighbor = get_summary(model, link.node);
        enum direction direction = network_get_direction(model->network, node, link);
        float probability = neighbor->probability, specificity = neighbor->specificity;
        sums.count++;
        sums.targets += probability;
        sums.specific_others += (1 - probability) * specificity;
        sums.walk += neighbor->walk;
        sums.pagerank += neighbor->pagerank;
        sums.max_rate_log_odds = MAX(sums.max_rate_log_odds, neighbor->rate_log_odds);
        sums.residual += neighbor->residual;
        sums.target_directions[direction] += probability;
        sums.other_directions[direction] += 1 - probability;
        sums.specificity += specificity;
        sums.weighted_log_odds += specificity * neighbor->probability_log_odds;
        sums.weighted_residual += specificity * neighbor->residual;
        sums.weighted_text_score += specificity * neighbor->text_score;
    }
    return sums;
}

/* A direction's fraction of `counts` minus its fraction in the network, which is 0 if a source shows one direction. */
static inline float get_excess_fraction(const struct link_model *model, const float *counts, enum direction direction)
{
    const double *totals = model->direction_counts;
    float network_total = totals[DIRECTION_OUT] + totals[DIRECTION_IN] + totals[DIRECTION_BOTH] + EPSILON;
    float total = counts[DIRECTION_OUT] + counts[DIRECTION_IN] + counts[DIRECTION_BOTH];
    return (counts[direction] - total * (float)totals[direction] / network_total) / (total + 1e-3F);
}

static inline float get_outgoing_excess(const struct link_model *model, const float *counts)
{
    return get_excess_fraction(model, counts, DIRECTION_OUT) - get_excess_fraction(model, counts, DIRECTION_IN);
}

void link_model_compute_features(struct link_model *model, node_t node, struct link_features *features)
{
    struct node_estimate *estimate = &model->estimates[node];
    uint32_t stride = 1 + model->network->nodes[node].degree / (MAX_SAMPLED_LINKS + 1);
    struct summary_sums sums = sum_neighbor_summaries(model, node, stride);
    float walk = (sums.walk + WALK_PRIOR) / (sums.count + 1), target_links = logf(1 + stride * sums.targets);
    if (estimate->role == ROLE_OPEN) {
        estimate->walk = walk;
        estimate->pagerank = PAGERANK_DAMPING * sums.pagerank / sums.count;
    }
    *features = (struct link_features){
        .target_links = target_links,
        .non_target_links = logf(1 + 2 * stride * sums.specific_others),
        .pagerank = logf(stride * sums.pagerank + 0.005F) + 3,
        .walk = probability_to_log_odds(walk),
        .neighbor_probability = sums.weighted_log_odds / sums.specificity,
        .neighbor_residual = sums.residual / sqrtf(sums.count),
        .max_neighbor_rate = sums.count < 1 ? 0 : sums.max_rate_log_odds,
        .mutual_target_links = target_links * get_excess_fraction(model, sums.target_directions, DIRECTION_BOTH),
        .outgoing_target_links = target_links * get_outgoing_excess(model, sums.target_directions),
        .neighbor_text = sums.weighted_text_score / sums.specificity,
    };
    if (estimate->has_text)
        return;
    features->target_fraction = sums.targets / sums.count;
    features->mean_neighbor_residual = sums.weighted_residual / sums.specificity;
    features->outgoing_non_target_links =
        logf(1 + sums.count - sums.targets) * get_outgoing_excess(model, sums.other_directions);
}

void link_model_explain(const struct link_model *model, node_t node, json_t *reasons)
{
    const struct node *node_data = &model->network->nodes[node];
    const struct summary *best = nullptr;
    for (uint32_t i = 0; i < MIN(node_data->degree, MAX_SAMPLED_LINKS); i++) {
        node_t neighbor = node_data->links[i].node;
        if (neighbor >= model->node_capacity || model->estimates[neighbor].role == ROLE_OPEN)
            continue;
        const struct summary *summary = get_summary(model, neighbor);
        if (summary->target_count >= 3 && summary->rate_log_odds > (best ? best->rate_log_odds : 0))
            best = summary;
    }
    if (best)
        json_array_append_new(reasons, json_sprintf("a neighbor's links led to %.0f targets in %.0f fetches",
                                                    best->target_count, best->label_count));
}
