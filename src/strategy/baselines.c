/* The strategies that learn nothing: breadth first, random, most neighbors and most target neighbors. */
#include "base/rng.h"
#include "strategy/reasons.h"
#include "strategy/strategy.h"

struct baseline {
    const struct network *network;
    struct frontier *frontier;
    node_t next_unscored_node;
    struct rng rng;
    double virtual_time;
};

static void *open_baseline(const struct strategy_context *context, GError **error)
{
    if (!fields_check_keys(context->options, "strategy", STRING_LIST("type"), error))
        return nullptr;
    struct baseline *baseline = g_new(struct baseline, 1);
    *baseline = (struct baseline){context->network, context->frontier,
                                  .rng = {rng_mix_bits(context->random_seed + context->network->step_count)}};
    return baseline;
}

static uint32_t get_parent_step(const struct network *network, node_t node)
{
    node_t parent = network->nodes[node].parent;
    return parent == NO_NODE ? 0 : network->nodes[parent].step;
}

static bool update_bfs_scores(void *self)
{
    struct baseline *bfs = self;
    for (; bfs->next_unscored_node < bfs->network->node_count; bfs->next_unscored_node++)
        frontier_set_score(bfs->frontier, bfs->next_unscored_node,
                           0 - (float)get_parent_step(bfs->network, bfs->next_unscored_node));
    return true;
}

static void explain_bfs(void *self, node_t node, json_t *reasons)
{
    uint32_t step = get_parent_step(((struct baseline *)self)->network, node);
    json_array_append_new(reasons,
                          step ? json_sprintf("first seen at step %u", step) : json_string("a starting point"));
}

const struct strategy_ops strategy_bfs = {
    .name = "bfs",
    .summary = "Breadth first: nodes in the order in which they were seen.",
    .open = open_baseline,
    .close = g_free,
    .update_scores = update_bfs_scores,
    .explain = explain_bfs,
};

/* Each node waits an exponential time from when it was seen. Such a wait has no memory, so every selection is uniform
 * over the frontier, although no score ever changes. */
static bool update_random_scores(void *self)
{
    struct baseline *random = self;
    for (; random->next_unscored_node < random->network->node_count; random->next_unscored_node++)
        frontier_set_score(random->frontier, random->next_unscored_node,
                           (float)(log(1 - rng_draw_uniform(&random->rng)) - random->virtual_time));
    return true;
}

static void advance_virtual_time(void *self, node_t node, GByteArray *step_data)
{
    struct baseline *random = self;
    float score = frontier_get_score(random->frontier, node);
    node_t next = frontier_get_best(random->frontier);
    /* A seed, or a script's choice, may be taken out of turn. */
    if (next == NO_NODE || score >= frontier_get_score(random->frontier, next))
        random->virtual_time = MAX(random->virtual_time, -score);
}

static void explain_random(void *self, node_t node, json_t *reasons)
{
    json_array_append_new(reasons, json_string("drawn at random"));
}

const struct strategy_ops strategy_random = {
    .name = "random",
    .summary = "Any frontier node, each as likely as the next.",
    .open = open_baseline,
    .close = g_free,
    .on_selected = advance_virtual_time,
    .update_scores = update_random_scores,
    .explain = explain_random,
};

static void score_degree(const struct baseline *baseline, node_t node)
{
    frontier_set_score(baseline->frontier, node, (float)baseline->network->nodes[node].degree);
}

static void *open_degree(const struct strategy_context *context, GError **error)
{
    struct baseline *baseline = open_baseline(context, error);
    for (node_t node = 0; baseline && node < context->network->node_count; node++)
        score_degree(baseline, node);
    return baseline;
}

static void rescore_degrees(void *self, node_t node, uint32_t first)
{
    const struct node *node_data = &((struct baseline *)self)->network->nodes[node];
    score_degree(self, node);
    for (uint32_t i = first; i < node_data->degree; i++)
        score_degree(self, node_data->links[i].node);
}

static void explain_degree(void *self, node_t node, json_t *reasons)
{
    uint32_t degree = ((struct baseline *)self)->network->nodes[node].degree;
    json_array_append_new(reasons, json_sprintf("%u known neighbor%s", degree, degree == 1 ? "" : "s"));
}

const struct strategy_ops strategy_degree = {
    .name = "degree",
    .summary = "The node with the most known neighbors.",
    .open = open_degree,
    .close = g_free,
    .on_linked = rescore_degrees,
    .explain = explain_degree,
};

static void add_votes(const struct baseline *mod, node_t node, int votes)
{
    if (votes)
        frontier_set_score(mod->frontier, node, frontier_get_score(mod->frontier, node) + (float)votes);
}

static void count_label_votes(void *self, node_t node, enum label previous_label)
{
    const struct node *node_data = &((struct baseline *)self)->network->nodes[node];
    int votes = (node_data->label == LABEL_TARGET) - (previous_label == LABEL_TARGET);
    for (uint32_t i = 0; votes && i < node_data->degree; i++)
        add_votes(self, node_data->links[i].node, votes);
}

static void *open_mod(const struct strategy_context *context, GError **error)
{
    struct baseline *mod = open_baseline(context, error);
    for (node_t node = 0; mod && node < context->network->node_count; node++)
        frontier_set_score(context->frontier, node, 0);
    for (node_t node = 0; mod && node < context->network->node_count; node++)
        count_label_votes(mod, node, LABEL_NONE);
    return mod;
}

static void count_link_votes(void *self, node_t node, uint32_t first)
{
    const struct node *nodes = ((struct baseline *)self)->network->nodes;
    for (uint32_t i = first; i < nodes[node].degree; i++) {
        node_t other = nodes[node].links[i].node;
        add_votes(self, other, nodes[node].label == LABEL_TARGET);
        add_votes(self, node, nodes[other].label == LABEL_TARGET);
    }
}

static void explain_mod(void *self, node_t node, json_t *reasons)
{
    reasons_add_links(((struct baseline *)self)->network, node, reasons);
}

const struct strategy_ops strategy_mod = {
    .name = "mod",
    .summary = "The node with the most target neighbors (maximum observed degree).",
    .open = open_mod,
    .close = g_free,
    .on_linked = count_link_votes,
    .on_labelled = count_label_votes,
    .explain = explain_mod,
};
