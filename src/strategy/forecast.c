#include "strategy/forecast.h"

#include "model/probability.h"

constexpr uint32_t MIN_LABELS = 10;
constexpr uint32_t MAX_READ_STEPS = 2000;
constexpr uint32_t MAX_SAMPLED_NODES = 20000;
constexpr uint32_t TOP_FEW = 20;
constexpr uint32_t TOP_MANY = 300;
constexpr uint32_t LATEST_LABELS = 25;

/* A regression from the inputs below to the log odds of the coming target rate. docs/method.md says what each set of
 * coefficients was fitted to. */
struct forecast_model {
    double constant, top_weight, recent_weight, latest_weight;
    double early_constant, early_top_weight; /* added while there are few labels */
    double margin_scale;
};

constexpr struct forecast_model GRAPH_MODEL = {-0.04, 0.53, 0.29, 0.19, 0.4, -0.49, 1};
constexpr struct forecast_model POOL_MODEL = {-0.94, 0.84, -0.19, 0.25, 0.74, -0.88, 0.5};
constexpr struct forecast_model WEBSITE_MODEL = {-0.44, 0.77, -0.13, 0.03, 0.45, -0.04, 0.7};

struct forecast_inputs {
    double few_mean, next_mean, many_mean; /* of the best TOP_FEW, FORECAST_FETCHES and TOP_MANY probabilities */
    double latest_rate, recent_rate;       /* of the last LATEST_LABELS and FORECAST_FETCHES labels */
    double label_count;
    double frontier_sum; /* of all probabilities */
    bool is_pool;
};

static void read_labels(const struct network *network, struct forecast_inputs *inputs)
{
    uint32_t label_count = 0, latest_targets = 0, recent_targets = 0;
    for (uint32_t age = 1; age <= MIN(network->step_count, MAX_READ_STEPS); age++) {
        enum label label = network->nodes[network->steps[network->step_count - age]].label;
        latest_targets += label == LABEL_TARGET && label_count < LATEST_LABELS;
        recent_targets += label == LABEL_TARGET && label_count < FORECAST_FETCHES;
        label_count += label != LABEL_NONE;
    }
    inputs->latest_rate = (latest_targets + 0.5) / (MIN(label_count, LATEST_LABELS) + 1);
    inputs->recent_rate = (recent_targets + 0.5) / (MIN(label_count, FORECAST_FETCHES) + 1);
    inputs->label_count = label_count < MAX_READ_STEPS ? label_count : network->step_count;
}

static void read_frontier(const struct strategy_context *context,
                          double (*get_probability)(void *strategy, node_t node), void *strategy,
                          struct forecast_inputs *inputs)
{
    const struct network *network = context->network;
    node_t best[TOP_MANY];
    uint32_t count = frontier_list_best(context->frontier, TOP_MANY, best), imported_count = 0;
    if (!count)
        inputs->few_mean = inputs->next_mean = inputs->many_mean = inputs->recent_rate;
    for (uint32_t i = 0; i < count; i++) {
        double probability = get_probability(strategy, best[i]);
        inputs->few_mean += i < TOP_FEW ? probability / MIN(count, TOP_FEW) : 0;
        inputs->next_mean += i < FORECAST_FETCHES ? probability / MIN(count, FORECAST_FETCHES) : 0;
        inputs->many_mean += probability / count;
        imported_count += network->nodes[best[i]].is_imported;
    }
    inputs->is_pool = imported_count > count / 2;

    double sum = 0, sample_size = 0;
    for (node_t node = 0; node < network->node_count; node += 1 + network->node_count / MAX_SAMPLED_NODES) {
        if (network->nodes[node].state == NODE_FRONTIER) {
            sum += get_probability(strategy, node);
            sample_size++;
        }
    }
    inputs->frontier_sum =
        MAX(count * inputs->many_mean, sum / MAX(sample_size, 1) * frontier_get_size(context->frontier));
}

/* FORECAST_FETCHES, unless the frontier will run out first at the rate at which it is being refilled. */
static double count_remaining_fetches(const struct network *network, const struct frontier *frontier)
{
    uint32_t pending_count = frontier_get_size(frontier), step_count = MIN(network->step_count, LATEST_LABELS);
    uint32_t added_count = 0;
    for (node_t node = network->node_count;
         node-- > 0 && pending_count < FORECAST_FETCHES && added_count < step_count;) {
        const struct node *node_data = &network->nodes[node];
        pending_count += node_data->state == NODE_IN_FLIGHT || node_data->links_pending;
        added_count += (node_data->state == NODE_FRONTIER || node_data->state == NODE_IN_FLIGHT || node_data->step) &&
                       node_data->parent != NO_NODE &&
                       network->nodes[node_data->parent].step + step_count > network->step_count;
    }
    if (added_count >= step_count)
        return FORECAST_FETCHES;
    return MIN(FORECAST_FETCHES, (double)pending_count * step_count / (step_count - added_count));
}

/* Unlike probability_to_log_odds, this resolves the low rates at the end of a review. */
static double rate_to_log_odds(double rate)
{
    rate = CLAMP(rate, 1e-4, 0.99);
    return log(rate / (1 - rate));
}

/* The arcsine transform, under which a count has the same variance at every rate. */
static double rate_to_angle(double rate)
{
    return asin(sqrt(CLAMP(rate, 0, 1)));
}

static double angle_to_rate(double angle)
{
    return pow(sin(CLAMP(angle, 0, M_PI_2)), 2);
}

/* Half of the 80% interval, as an angle. Its four terms are sampling noise, few labels, a frontier whose best nodes are
 * far above the others, and one whose probabilities differ from the recent rate. */
static double get_margin(const struct forecast_inputs *inputs, double fetch_count)
{
    double score_gap = 0.22 * (rate_to_angle(inputs->few_mean) - rate_to_angle(inputs->many_mean));
    double rate_gap = 0.41 * (rate_to_angle(inputs->recent_rate) - rate_to_angle(inputs->next_mean));
    return sqrt(0.41 / MAX(fetch_count, 1) + 5.1 / (inputs->label_count + 36) + score_gap * score_gap +
                rate_gap * rate_gap);
}

bool forecast_compute(const struct strategy_context *context, double (*get_probability)(void *strategy, node_t node),
                      void *strategy, struct forecast *forecast)
{
    struct forecast_inputs inputs = {};
    read_labels(context->network, &inputs);
    if (inputs.label_count < MIN_LABELS)
        return false;
    read_frontier(context, get_probability, strategy, &inputs);

    struct forecast_model model = context->has_anchor_previews ? WEBSITE_MODEL
                                  : inputs.is_pool             ? POOL_MODEL
                                                               : GRAPH_MODEL;
    /* Early in a crawl, most of the next fetches are not on the frontier yet. */
    double early_weight = 50 / (inputs.label_count + 50), top_log_odds = rate_to_log_odds(inputs.next_mean);
    double rate = log_odds_to_probability(
        model.constant + model.top_weight * top_log_odds + model.recent_weight * rate_to_log_odds(inputs.recent_rate) +
        model.latest_weight * rate_to_log_odds(inputs.latest_rate) +
        early_weight * (model.early_constant + model.early_top_weight * top_log_odds));
    double fetch_count = count_remaining_fetches(context->network, context->frontier);
    /* Screening a pool finds no targets beyond those that it holds. */
    if (inputs.is_pool)
        rate = MIN(rate, inputs.frontier_sum / MAX(fetch_count, 1));
    double margin = model.margin_scale * get_margin(&inputs, fetch_count), next = fetch_count * rate;
    *forecast = (struct forecast){
        .next = next,
        .low = MIN(next, round(fetch_count * angle_to_rate(rate_to_angle(rate) - margin))),
        .high = MAX(next, round(fetch_count * angle_to_rate(rate_to_angle(rate) + margin))),
        .frontier = inputs.frontier_sum,
    };
    return true;
}
