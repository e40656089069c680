#include "strategy/scorer.h"

#include "model/node_stack.h"
#include "model/probability.h"

constexpr uint32_t MAX_BEST_CHECKS = 8;
/* Beyond these, probabilities would round to 0 or 1 and lose their order. */
constexpr float MIN_LOG_ODDS = -56;
constexpr float MAX_LOG_ODDS = 14;

struct scorer {
    const struct network *network;
    struct frontier *frontier;
    const struct feature_set_ops *ops;
    void *features;
    struct logistic_model *models[MAX_SCHEMAS];
    struct node_stack stale_nodes;
    node_t next_new_node; /* this node and the later ones have no score yet */
};

struct scorer *scorer_new(const struct strategy_context *context, const struct feature_set_ops *ops)
{
    struct scorer *scorer = g_new(struct scorer, 1);
    *scorer = (struct scorer){context->network, context->frontier, ops};
    for (uint32_t i = 0; i < ops->schema_count; i++)
        scorer->models[i] = logistic_model_new(context->network, ops->schemas[i]);
    return scorer;
}

void scorer_free(struct scorer *scorer)
{
    for (uint32_t i = 0; i < scorer->ops->schema_count; i++)
        logistic_model_free(scorer->models[i]);
    node_stack_clear(&scorer->stale_nodes);
    g_free(scorer);
}

void scorer_attach(struct scorer *scorer, void *features)
{
    scorer->features = features;
}

struct logistic_model *scorer_get_model(const struct scorer *scorer, uint32_t schema)
{
    return scorer->models[schema];
}

static float get_probability(const struct scorer *scorer, const struct feature_vector *vector)
{
    float log_odds = logistic_model_get_log_odds(scorer->models[vector->schema], vector->values);
    return log_odds_to_probability(CLAMP(log_odds, MIN_LOG_ODDS, MAX_LOG_ODDS));
}

float scorer_predict(struct scorer *scorer, node_t node, struct feature_vector *vector)
{
    scorer->ops->extract_features(scorer->features, node, vector);
    return get_probability(scorer, vector);
}

/* A work that only one imported record cites. These outnumber a pool many times, and are no candidates until that
 * record is a target. */
static bool is_dormant_reference(const struct network *network, const struct node *node_data)
{
    return node_data->state == NODE_SEEN && node_data->degree == 1 && node_data->parent != NO_NODE &&
           network->nodes[node_data->parent].is_imported && network->nodes[node_data->parent].label != LABEL_TARGET;
}

int64_t scorer_update_node(struct scorer *scorer, node_t node)
{
    const struct node *node_data = &scorer->network->nodes[node];
    node_stack_remove(&scorer->stale_nodes, node);
    scorer->next_new_node += node == scorer->next_new_node;
    if (node_data->label != LABEL_NONE || is_dormant_reference(scorer->network, node_data))
        return 2;
    struct feature_vector vector;
    int64_t work = scorer->ops->extract_features(scorer->features, node, &vector);
    float score = scorer->ops->set_probability(scorer->features, node, &vector, get_probability(scorer, &vector));
    if (node_data->state != NODE_FETCHED)
        frontier_set_score(scorer->frontier, node, score);
    return work;
}

void scorer_invalidate(struct scorer *scorer, node_t node)
{
    if (node < scorer->next_new_node)
        node_stack_add(&scorer->stale_nodes, node);
}

bool scorer_is_stale(const struct scorer *scorer, node_t node)
{
    return node >= scorer->next_new_node || node_stack_contains(&scorer->stale_nodes, node);
}

bool scorer_update_stale(struct scorer *scorer)
{
    for (int64_t budget = SLICE_WORK; scorer->next_new_node < scorer->network->node_count;)
        if ((budget -= scorer_update_node(scorer, scorer->next_new_node)) <= 0)
            return false;
    node_t node;
    for (int64_t budget = SLICE_WORK; budget > 0 && (node = node_stack_pop(&scorer->stale_nodes)) != NO_NODE;)
        budget -= scorer_update_node(scorer, node);
    return true;
}

void scorer_confirm_best(struct scorer *scorer)
{
    node_t checked = NO_NODE;
    for (uint32_t i = 0; i < MAX_BEST_CHECKS && frontier_get_best(scorer->frontier) != checked; i++)
        scorer_update_node(scorer, checked = frontier_get_best(scorer->frontier));
}
