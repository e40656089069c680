#include "screening/spot_check.h"

#include "base/array.h"
#include "base/rng.h"
#include "screening/ranked_nodes.h"

/* Answers stop being a random sample when the judge has since labelled many nodes that sort among them. They count up
 * to the last position at which there are this many answers for each such unanswered node. */
constexpr uint32_t ANSWERS_PER_LATE_NODE = 4;

/* A node that a reviewer chose to label is no random draw, so it is left out. */
static GArray *shuffle_labelled(const struct screening *screening, const struct network *network, uint64_t random_seed,
                                enum label label)
{
    GArray *population = g_array_new(FALSE, FALSE, sizeof(struct ranked_node));
    for (uint32_t step = 0; step < network->step_count; step++) {
        node_t node = network->steps[step];
        struct node_decisions decisions = screening_get_decisions(screening, node);
        if (decisions.judge_label != label || (decisions.reviewer_label && !decisions.is_drawn) ||
            network->nodes[node].state == NODE_MERGED)
            continue;
        struct rng rng = {rng_mix_bits(random_seed) + node};
        g_array_append_vals(population, &(struct ranked_node){node, rng_draw_uniform(&rng)}, 1);
    }
    ranked_nodes_sort(population);
    return population;
}

struct spot_check spot_check_draw(struct screening *screening, const struct network *network, uint64_t random_seed,
                                  enum label label, uint32_t limit, node_t *nodes)
{
    g_autoptr(GArray) population = shuffle_labelled(screening, network, random_seed, label);
    struct spot_check check = {.population_count = population->len};
    uint32_t answer_count = 0, correct_count = 0, late_count = 0;
    ARRAY_FOREACH (struct ranked_node, member, population) {
        struct node_decisions decisions = screening_get_decisions(screening, member->node);
        answer_count += decisions.reviewer_label != LABEL_NONE;
        correct_count += decisions.reviewer_label == label;
        late_count += !decisions.reviewer_label && decisions.is_late;
        if (answer_count >= ANSWERS_PER_LATE_NODE * late_count) {
            check.checked_count = answer_count;
            check.correct_count = correct_count;
        }
        if (decisions.reviewer_label || check.drawn_count == limit)
            continue;
        nodes[check.drawn_count++] = member->node;
        if (!decisions.is_drawn)
            screening_add_decision(screening, member->node, (struct decision){AUTHOR_NONE, DECISION_DRAW});
    }
    return check;
}
