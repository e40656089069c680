#include "strategy/website_gain.h"

#include <math.h>

/* The prior number of targets that fetching an index or a listing brings within reach. */
constexpr float INDEX_GAIN = 2;
constexpr float LISTING_GAIN = 0.15F;
/* A link below this fraction of the recently selected probabilities will not be fetched soon. */
constexpr float REACHABLE_FRACTION = 0.7F;

struct website_gain {
    const struct network *network;
    struct scorer *scorer;
    struct url_model *urls;
    GArray *in_flight_nodes;
    GArray *unmeasured_nodes; /* fetched pages whose gain is still to be measured */
    float recent_probability; /* a moving average over the selected pages */
    float *probabilities;     /* by node */
    size_t node_capacity;
    /* The progress on the last of `unmeasured_nodes`. */
    uint32_t measured_link_count;
    float measured_gain;
};

struct website_gain *website_gain_new(const struct network *network, struct scorer *scorer, struct url_model *urls)
{
    struct website_gain gain = {network,
                                scorer,
                                urls,
                                g_array_new(FALSE, FALSE, sizeof(node_t)),
                                g_array_new(FALSE, FALSE, sizeof(node_t)),
                                .recent_probability = 0.3F};
    return g_memdup2(&gain, sizeof gain);
}

void website_gain_free(struct website_gain *gain)
{
    g_array_unref(gain->in_flight_nodes);
    g_array_unref(gain->unmeasured_nodes);
    g_free(gain->probabilities);
    g_free(gain);
}

void website_gain_add_selection(struct website_gain *gain, node_t node)
{
    g_array_append_val(gain->in_flight_nodes, node);
}

void website_gain_add_selection_probability(struct website_gain *gain, float probability)
{
    gain->recent_probability += (MIN(probability, 0.6F) - gain->recent_probability) / 10;
}

void website_gain_add_fetch(struct website_gain *gain, node_t node)
{
    g_array_prepend_val(gain->unmeasured_nodes, node);
}

float website_gain_get_probability(const struct website_gain *gain, node_t node)
{
    return node < gain->node_capacity ? gain->probabilities[node] : 0;
}

/* The number of targets that a page's links are expected to bring within reach, going by its name alone. */
static float get_prior_gain(struct website_gain *gain, node_t node)
{
    const struct parsed_url *url = url_model_get_url(gain->urls, node);
    if (url->kind == PAGE_INDEX)
        return url->depth <= 2 || gain->network->nodes[node].parent == NO_NODE ? INDEX_GAIN : INDEX_GAIN / 4;
    if (url->kind != PAGE_LISTING)
        return 0;
    /* A listing gains more in a directory with many targets, with a promising name, or at the root of a site. */
    float base_rate = url_model_get_base_rate(gain->urls);
    float relative_rate = url_model_get_directory_rate(gain->urls, node, base_rate) / base_rate;
    return LISTING_GAIN * (0.3F * relative_rate + 2 * website_gain_get_probability(gain, node) + (url->depth <= 1));
}

/* The prior is scaled by what fetched pages of the same name gained. So one useless "index-1.html" defers the rest of
 * its series, and a useful "package-summary.html" promotes the others. */
float website_gain_get_expected(struct website_gain *gain, node_t node)
{
    const struct group_statistics *same_name = url_model_get_group(gain->urls, node, BY_NAME);
    return get_prior_gain(gain, node) * (same_name->observed_gain + 1) / (same_name->prior_gain + 1);
}

/* That a URL yields a page at all, going by the others with its extension. */
static float get_fetch_probability(struct website_gain *gain, node_t node)
{
    const struct group_statistics *group = url_model_get_group(gain->urls, node, BY_EXTENSION);
    float prior = url_model_get_url(gain->urls, node)->kind == PAGE_FILE ? 0.02F : 1;
    return (group->fetched_count + 4 * prior) / (group->fetched_count + group->dropped_count + 4);
}

float website_gain_score_page(struct website_gain *gain, node_t node, float probability)
{
    ARRAY_RESERVE(gain->probabilities, gain->node_capacity, node + 1);
    float fetch_probability = get_fetch_probability(gain, node);
    probability = gain->probabilities[node] = fetch_probability * probability;
    float expected = website_gain_get_expected(gain, node);
    return expected > 0 ? probability + (1 - probability) * fetch_probability * (1 - expf(-expected)) : probability;
}

/* No event tells of a fetch that fails. */
static void count_dropped_nodes(struct website_gain *gain)
{
    for (guint i = gain->in_flight_nodes->len; i-- > 0;) {
        node_t node = g_array_index(gain->in_flight_nodes, node_t, i);
        enum node_state state = gain->network->nodes[node].state;
        if (state == NODE_DROPPED)
            url_model_get_group(gain->urls, node, BY_EXTENSION)->dropped_count++;
        if (state != NODE_IN_FLIGHT)
            g_array_remove_index_fast(gain->in_flight_nodes, i);
    }
}

/* Rescores a fetched page's links, and sums how far that raises them. Returns false if `budget` ran out first. */
static bool measure_gain(struct website_gain *gain, node_t node, int64_t *budget)
{
    const struct node *node_data = &gain->network->nodes[node];
    for (; gain->measured_link_count < node_data->degree; gain->measured_link_count++) {
        node_t neighbor = node_data->links[gain->measured_link_count].node;
        if (*budget <= 0)
            return false;
        if (!scorer_is_stale(gain->scorer, neighbor))
            continue;
        float threshold =
            MAX(website_gain_get_probability(gain, neighbor), REACHABLE_FRACTION * gain->recent_probability);
        *budget -= scorer_update_node(gain->scorer, neighbor);
        gain->measured_gain += MAX(0, website_gain_get_probability(gain, neighbor) - threshold);
    }
    float prior_gain = get_prior_gain(gain, node);
    struct group_statistics *same_name = url_model_get_group(gain->urls, node, BY_NAME);
    same_name->observed_gain += gain->measured_gain;
    same_name->prior_gain += prior_gain;
    gain->measured_gain = gain->measured_link_count = 0;
    return true;
}

bool website_gain_update(struct website_gain *gain)
{
    GArray *nodes = gain->unmeasured_nodes;
    count_dropped_nodes(gain);
    for (int64_t budget = SLICE_WORK; nodes->len; g_array_set_size(nodes, nodes->len - 1))
        if (!measure_gain(gain, g_array_index(nodes, node_t, nodes->len - 1), &budget))
            return false;
    return true;
}
