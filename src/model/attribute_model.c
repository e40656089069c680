#include "model/attribute_model.h"

#include <glib.h>
#include <math.h>

/* Each class is shrunk towards the pooled distribution, which counts as this many examples. */
constexpr double POOLED_WEIGHT = 3;
constexpr double MAX_ATTRIBUTE_LOG_ODDS = 3;
constexpr double MAX_TOTAL_LOG_ODDS = 4;

struct moments {
    double weight, mean, squared_deviations;
};

/* All zero for an attribute that does not vary. */
struct gaussian {
    double mean, precision, log_normalizer;
};

/* Both arrays are indexed by whether the class is the targets. */
struct attribute {
    struct moments moments[2];
    struct gaussian gaussians[2];
};

struct attribute_model {
    const struct network *network;
    struct attribute attributes[];
};

struct attribute_model *attribute_model_new(const struct network *network)
{
    struct attribute_model *model = g_malloc0(sizeof *model + network->feature_count * sizeof(struct attribute));
    model->network = network;
    return model;
}

void attribute_model_free(struct attribute_model *model)
{
    g_free(model);
}

static double get_value(const struct network *network, node_t node, uint32_t attribute)
{
    return asinh((double)network->features[(size_t)node * network->feature_count + attribute]);
}

static struct moments merge_moments(struct moments first, struct moments second)
{
    if (second.weight <= 0)
        return first;
    double weight = first.weight + second.weight, difference = second.mean - first.mean;
    return (struct moments){weight, first.mean + difference * (second.weight / weight),
                            first.squared_deviations + second.squared_deviations +
                                difference * difference * first.weight * second.weight / weight};
}

void attribute_model_add_example(struct attribute_model *model, node_t node, float target_weight, float other_weight)
{
    for (uint32_t i = 0; i < model->network->feature_count; i++) {
        struct moments *moments = model->attributes[i].moments;
        double value = get_value(model->network, node, i);
        if (!isfinite(value))
            continue;
        moments[0] = merge_moments(moments[0], (struct moments){other_weight, value});
        moments[1] = merge_moments(moments[1], (struct moments){target_weight, value});
    }
}

static struct gaussian fit_gaussian(struct moments moments, struct moments pooled)
{
    if (pooled.squared_deviations <= 1e-20)
        return (struct gaussian){};
    moments = merge_moments(moments, (struct moments){POOLED_WEIGHT, pooled.mean,
                                                      POOLED_WEIGHT * pooled.squared_deviations / pooled.weight});
    double precision = moments.weight / moments.squared_deviations;
    return (struct gaussian){moments.mean, precision, log(precision) / 2};
}

void attribute_model_fit(struct attribute_model *model)
{
    for (uint32_t i = 0; i < model->network->feature_count; i++) {
        struct moments *moments = model->attributes[i].moments, pooled = merge_moments(moments[0], moments[1]);
        model->attributes[i] =
            (struct attribute){.gaussians = {fit_gaussian(moments[0], pooled), fit_gaussian(moments[1], pooled)}};
    }
}

static double get_log_density(const struct gaussian *gaussian, double value)
{
    return gaussian->log_normalizer - gaussian->precision * (value - gaussian->mean) * (value - gaussian->mean) / 2;
}

float attribute_model_get_log_odds(const struct attribute_model *model, node_t node)
{
    double sum = 0;
    for (uint32_t i = 0; i < model->network->feature_count; i++) {
        const struct gaussian *gaussians = model->attributes[i].gaussians;
        double value = get_value(model->network, node, i);
        double log_odds = get_log_density(&gaussians[1], value) - get_log_density(&gaussians[0], value);
        if (isfinite(log_odds))
            sum += CLAMP(log_odds, -MAX_ATTRIBUTE_LOG_ODDS, MAX_ATTRIBUTE_LOG_ODDS);
    }
    return CLAMP(sum, -MAX_TOTAL_LOG_ODDS, MAX_TOTAL_LOG_ODDS);
}
