#include "model/discovery_model.h"

#include "model/logistic_model.h"
#include "model/probability.h"

/* Of one fetched node. */
constexpr uint32_t MAX_READ_LINKS = 500;

/* A node that many fetched nodes link to has many more links, whatever the labels of those nodes are. */
static const struct feature FEATURES[] = {
    {"constant", nullptr, -2.5F, 1.0F},
    {"pagerank", nullptr, 0.45F, 0.15F},
    {"text_against_frontier", nullptr, 0.25F, 0.20F},
    {"non_target_links", nullptr, 0.30F, 0.30F},
    {"outgoing_target_links", nullptr, -0.20F, 0.20F},
};
constexpr uint32_t FEATURE_COUNT = G_N_ELEMENTS(FEATURES);

struct discovery_model {
    struct logistic_model *logistic_model;
    uint32_t value_indexes[FEATURE_COUNT];
};

struct discovery_model *discovery_model_new(const struct network *network, struct feature_schema schema)
{
    struct discovery_model model = {
        logistic_model_new(network, (struct feature_schema){"discovery", FEATURES, FEATURE_COUNT})};
    for (uint32_t i = 0; i < FEATURE_COUNT; i++)
        while (!g_str_equal(schema.features[model.value_indexes[i]].name, FEATURES[i].name))
            if (++model.value_indexes[i] == schema.count)
                g_error("the schema %s lacks the feature %s", schema.name, FEATURES[i].name);
    return g_memdup2(&model, sizeof model);
}

void discovery_model_free(struct discovery_model *model)
{
    logistic_model_free(model->logistic_model);
    g_free(model);
}

static void select_values(const struct discovery_model *model, const float *values, float selected[FEATURE_COUNT])
{
    for (uint32_t i = 0; i < FEATURE_COUNT; i++)
        selected[i] = values[model->value_indexes[i]];
}

void discovery_model_add_example(struct discovery_model *model, node_t node, const float *values)
{
    float selected[FEATURE_COUNT];
    select_values(model, values, selected);
    logistic_model_add_example(model->logistic_model, node, selected);
}

void discovery_model_remove_example(struct discovery_model *model, node_t node)
{
    logistic_model_remove_example(model->logistic_model, node);
}

static enum label get_outcome(const struct network *network, node_t node)
{
    const struct node *node_data = &network->nodes[node];
    if (node_data->label != LABEL_OTHER || node_data->links_pending)
        return LABEL_NONE;
    for (uint32_t i = 0; i < MIN(node_data->degree, MAX_READ_LINKS); i++) {
        const struct node *neighbor = &network->nodes[node_data->links[i].node];
        if (neighbor->parent == node && neighbor->label == LABEL_TARGET)
            return LABEL_TARGET;
    }
    return LABEL_OTHER;
}

int64_t discovery_model_fit(struct discovery_model *model)
{
    return logistic_model_fit_outcomes(model->logistic_model, get_outcome);
}

float discovery_model_get_probability(const struct discovery_model *model, const float *values)
{
    float selected[FEATURE_COUNT];
    select_values(model, values, selected);
    return log_odds_to_probability(logistic_model_get_log_odds(model->logistic_model, selected));
}
