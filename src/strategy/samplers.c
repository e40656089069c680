/* Samplers that score a node's neighbors when its links arrive. Their random numbers depend on the seed and the node
 * alone, so replaying the steps after a restart gives the same scores. */
#include "strategy/samplers.h"

#include "base/rng.h"

const char *const whole_graph_samplers[] = {"uniform-node", "degree-node",         "pagerank-node",
                                            "uniform-edge", "node-edge",           "induced-edge",
                                            "jump-walk",    "metropolis-subgraph", nullptr};

constexpr float MIN_NEW_FRACTION = 0.3F;
constexpr float FIRST_QUEUE_SCORE = 0x1p24F; /* floats count exactly up to here */

struct sampler {
    const struct strategy_context *context;
    void (*score_neighbors)(struct sampler *sampler, node_t node, uint32_t first);
    double option;
    GArray *candidates;
};

double sampler_read_option(const struct strategy_context *context, const char *key, double default_value, double min,
                           double max, GError **error)
{
    bool is_valid = fields_check_keys(context->options, "strategy", STRING_LIST("type", key), error) &&
                    (!key || field_read_number(context->options, "strategy", key, min, max, &default_value, error));
    return is_valid ? default_value : NAN;
}

static void on_linked(void *self, node_t node, uint32_t first)
{
    struct sampler *sampler = self;
    if (sampler->context->network->nodes[node].step)
        sampler->score_neighbors(sampler, node, first);
}

static void *open_sampler(const struct strategy_context *context,
                          void (*score_neighbors)(struct sampler *, node_t, uint32_t), double option)
{
    if (isnan(option))
        return nullptr;
    struct sampler *sampler = g_new(struct sampler, 1);
    *sampler = (struct sampler){context, score_neighbors, option, g_array_new(FALSE, FALSE, sizeof(node_t))};
    const struct network *network = context->network;
    for (node_t node = 0; node < network->node_count; node++)
        frontier_set_score(context->frontier, node, 0);
    for (uint32_t i = 0; i < network->step_count; i++)
        on_linked(sampler, network->steps[i], 0);
    return sampler;
}

static void close_sampler(void *self)
{
    g_array_unref(((struct sampler *)self)->candidates);
    g_free(self);
}

/* Whether the neighbor was still to be fetched at the node's step. */
static bool is_fetched_later(const struct network *network, node_t neighbor, node_t node)
{
    return node_is_open(&network->nodes[neighbor]) || network->nodes[neighbor].step > network->nodes[node].step;
}

static void score_depth_first(struct sampler *sampler, node_t node, uint32_t first)
{
    const struct node *from = &sampler->context->network->nodes[node];
    struct frontier *frontier = sampler->context->frontier;
    for (uint32_t i = first; i < from->degree; i++)
        if (frontier_get_score(frontier, from->links[i].node) < (float)from->step)
            frontier_set_score(frontier, from->links[i].node, (float)from->step);
}

/* Snowball, forest fire and ego queue some neighbors, which are fetched in that order. When the queue is
 * empty, the sample restarts from a random node of the frontier. */
static void list_unqueued_neighbors(struct sampler *sampler, node_t node, uint32_t first)
{
    const struct network *network = sampler->context->network;
    g_array_set_size(sampler->candidates, 0);
    for (uint32_t i = first; i < network->nodes[node].degree; i++) {
        node_t neighbor = network->nodes[node].links[i].node;
        if (is_fetched_later(network, neighbor, node) && frontier_get_score(sampler->context->frontier, neighbor) <= 0)
            g_array_append_val(sampler->candidates, neighbor);
    }
}

static void enqueue_neighbor(struct sampler *sampler, node_t neighbor, node_t node)
{
    float order = MAX(FIRST_QUEUE_SCORE - (float)sampler->context->network->nodes[node].step, 1);
    frontier_set_score(sampler->context->frontier, neighbor, order);
}

static struct rng get_node_rng(const struct sampler *sampler, node_t node)
{
    return (struct rng){rng_mix_bits(rng_mix_bits(sampler->context->random_seed) + node)};
}

static void enqueue_random_neighbors(struct sampler *sampler, node_t node, uint32_t first, double count,
                                     struct rng *rng)
{
    list_unqueued_neighbors(sampler, node, first);
    for (uint32_t queued_count = 0; queued_count < count && sampler->candidates->len; queued_count++) {
        uint32_t index = rng_draw_below(rng, sampler->candidates->len);
        enqueue_neighbor(sampler, g_array_index(sampler->candidates, node_t, index), node);
        g_array_remove_index_fast(sampler->candidates, index);
    }
}

static void score_snowball(struct sampler *sampler, node_t node, uint32_t first)
{
    struct rng rng = get_node_rng(sampler, node);
    enqueue_random_neighbors(sampler, node, first, floor(sampler->option), &rng);
}

/* A geometric number of neighbors catch fire, with mean burn / (1 - burn). */
static void score_forest_fire(struct sampler *sampler, node_t node, uint32_t first)
{
    struct rng rng = get_node_rng(sampler, node);
    double count = floor(log1p(-rng_draw_uniform(&rng)) / log(sampler->option));
    enqueue_random_neighbors(sampler, node, first, count, &rng);
}

/* It restarts from the node that is nearest to a seed. */
static void score_ego(struct sampler *sampler, node_t node, uint32_t first)
{
    struct rng rng = get_node_rng(sampler, node);
    list_unqueued_neighbors(sampler, node, first);
    for (uint32_t i = 0; i < sampler->candidates->len; i++) {
        node_t neighbor = g_array_index(sampler->candidates, node_t, i);
        if (rng_draw_uniform(&rng) < sampler->option)
            enqueue_neighbor(sampler, neighbor, node);
        else
            frontier_set_score(sampler->context->frontier, neighbor,
                               -(float)sampler->context->network->nodes[neighbor].depth);
    }
}

/* Maiya and Berger-Wolf take the node with the most neighbors that are new to the sample. Those are unknown before the
 * fetch, so they are estimated: each link from the sample hints at a high degree, and counts by the fraction of its
 * fetched end's links that were new. Below MIN_NEW_FRACTION it counts against the node, whose surroundings are known.
 */
static void score_expansion(struct sampler *sampler, node_t node, uint32_t first)
{
    const struct node *nodes = sampler->context->network->nodes, *from = &nodes[node];
    struct frontier *frontier = sampler->context->frontier;
    uint32_t new_count = 0;
    for (uint32_t i = 0; i < from->degree; i++)
        new_count += nodes[from->links[i].node].parent == node;
    float novelty = (float)(new_count + 1) / (float)(from->degree + 2) - MIN_NEW_FRACTION;
    for (uint32_t i = first; i < from->degree; i++)
        frontier_set_score(frontier, from->links[i].node, frontier_get_score(frontier, from->links[i].node) + novelty);
}

static void *open_dfs(const struct strategy_context *context, GError **error)
{
    return open_sampler(context, score_depth_first, sampler_read_option(context, nullptr, 0, 0, 0, error));
}

static void *open_snowball(const struct strategy_context *context, GError **error)
{
    return open_sampler(context, score_snowball, sampler_read_option(context, "neighbors", SNOWBALL_NEIGHBORS, error));
}

static void *open_forest_fire(const struct strategy_context *context, GError **error)
{
    return open_sampler(context, score_forest_fire, sampler_read_option(context, "burn", FOREST_FIRE_BURN, error));
}

static void *open_ego(const struct strategy_context *context, GError **error)
{
    return open_sampler(context, score_ego, sampler_read_option(context, "chance", EGO_CHANCE, error));
}

static void *open_expansion(const struct strategy_context *context, GError **error)
{
    return open_sampler(context, score_expansion, sampler_read_option(context, nullptr, 0, 0, 0, error));
}

#define SAMPLER(symbol, name, summary)                                                                                 \
    const struct strategy_ops strategy_##symbol = {name, summary, .open = open_##symbol, .close = close_sampler,       \
                                                   .on_linked = on_linked}

SAMPLER(dfs, "dfs", DFS_SUMMARY);
SAMPLER(snowball, "snowball", SNOWBALL_SUMMARY);
SAMPLER(forest_fire, "forest-fire", FOREST_FIRE_SUMMARY);
SAMPLER(ego, "ego", EGO_SUMMARY);
SAMPLER(expansion, "expansion", EXPANSION_SUMMARY);
