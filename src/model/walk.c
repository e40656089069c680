#include "model/walk.h"

#include <math.h>

#include "base/array.h"

/* Work is counted in links visited. */
constexpr int64_t WORK_PER_CALL = 30000;
constexpr int64_t WORK_PER_NEW_LINK = 16;
constexpr int64_t REWEIGHTED_LINKS_PER_CALL = 30000;
constexpr uint32_t MAX_UPDATED_LINKS = 32; /* a hub's preview may change at every step */

enum membership { IN_FRESH = 1, IN_BACKLOG = 2, IN_CHANGED = 4 };

struct walk_state {
    double sum;       /* of strength times `propagated`, over the node's neighbors */
    double total;     /* of strength */
    float propagated; /* the value that the neighbors know */
    uint8_t label, flags;
};

/* A node's value is offset + (extra_mass + gain * sum) / (total + extra_weight), with one rule for each label. */
struct update_rule {
    double offset, extra_mass, gain, extra_weight;
};

struct node_queue {
    node_t *nodes;
    size_t head, end, capacity;
    enum membership membership;
};

struct walk {
    const struct network *network;
    struct update_rule rules[LABEL_OTHER + 1];
    double tolerance;
    struct walk_state *states;
    size_t state_capacity;
    struct node_queue fresh, backlog, changed;
    size_t new_links;

    struct strengths *strengths;
    float *excess; /* each edge's strength less 1, so that zeroed entries are right; nullptr while all are 1 */
    size_t excess_capacity;
    node_t next_reweighted_node; /* the position of the pass that applies new weights, or NO_NODE */
};

static inline void enqueue_node(struct node_queue *queue, struct walk_state *state, node_t node)
{
    if (state->flags & queue->membership)
        return;
    state->flags |= queue->membership;
    if (queue->end == queue->capacity && queue->head > queue->end / 2) {
        queue->end -= queue->head;
        memmove(queue->nodes, queue->nodes + queue->head, queue->end * sizeof *queue->nodes);
        queue->head = 0;
    }
    ARRAY_RESERVE(queue->nodes, queue->capacity, queue->end + 1);
    queue->nodes[queue->end++] = node;
}

static inline bool is_empty(const struct node_queue *queue)
{
    return queue->head == queue->end;
}

static inline node_t dequeue_node(struct walk *walk, struct node_queue *queue)
{
    node_t node = queue->nodes[queue->head++];
    walk->states[node].flags &= ~queue->membership;
    if (is_empty(queue))
        queue->head = queue->end = 0;
    return node;
}

static inline double compute_value(const struct walk *walk, const struct walk_state *state)
{
    const struct update_rule *rule = &walk->rules[state->label];
    if (state->total == 0)
        return rule->extra_weight > 0 ? rule->extra_mass / rule->extra_weight : state->label == LABEL_TARGET;
    return rule->offset + (rule->extra_mass + rule->gain * state->sum) / (state->total + rule->extra_weight);
}

/* Compares the residual without a division. */
static inline bool exceeds_tolerance(const struct walk *walk, const struct walk_state *state)
{
    const struct update_rule *rule = &walk->rules[state->label];
    double weight = state->total + rule->extra_weight;
    return fabs(rule->extra_mass + rule->gain * state->sum + (rule->offset - state->propagated) * weight) >
           walk->tolerance * weight;
}

static void mark_changed(struct walk *walk, struct node_queue *queue, node_t node)
{
    enqueue_node(queue, &walk->states[node], node);
    enqueue_node(&walk->changed, &walk->states[node], node);
}

/* Pushes until the queue is empty or `budget` is used up, and returns what is left of it. One push is never split:
 * a hub moves so little with each neighbor that its pushes are as rare as they are long. */
static int64_t push_values(struct walk *walk, struct node_queue *queue, int64_t budget)
{
    struct walk_state *states = walk->states;
    const float *excess = walk->excess;
    while (budget > 0 && !is_empty(queue)) {
        node_t node = dequeue_node(walk, queue);
        struct walk_state *state = &states[node];
        budget--;
        if (!exceeds_tolerance(walk, state))
            continue;
        double previous = state->propagated;
        state->propagated = (float)compute_value(walk, state);
        double change = state->propagated - previous;
        enqueue_node(&walk->changed, state, node);

        const struct link *link = walk->network->nodes[node].links;
        uint32_t remaining = walk->network->nodes[node].degree;
        for (budget -= remaining; remaining; remaining--, link++) {
            struct walk_state *neighbor = &states[link->node];
            neighbor->sum += excess ? change * (1.0 + excess[link->edge]) : change;
            if (!(neighbor->flags & queue->membership) && exceeds_tolerance(walk, neighbor))
                mark_changed(walk, queue, link->node);
        }
    }
    return budget;
}

static void grow_arrays(struct walk *walk)
{
    ARRAY_RESERVE(walk->states, walk->state_capacity, walk->network->node_count);
    if (walk->excess)
        ARRAY_RESERVE(walk->excess, walk->excess_capacity, walk->network->edge_count);
}

static void add_strength(struct walk *walk, struct node_queue *queue, node_t node, struct link link, double strength)
{
    struct walk_state *source = &walk->states[node], *target = &walk->states[link.node];
    source->total += strength;
    source->sum += strength * target->propagated;
    target->total += strength;
    target->sum += strength * source->propagated;
    mark_changed(walk, queue, node);
    mark_changed(walk, queue, link.node);
}

/* Brings a link that is in the sums to the strength that the weights now give it. */
static void reweight_link(struct walk *walk, struct node_queue *queue, node_t node, struct link link)
{
    double previous = walk->excess[link.edge];
    walk->excess[link.edge] = strengths_get(walk->strengths, link.edge) - 1;
    if (walk->excess[link.edge] != previous)
        add_strength(walk, queue, node, link, walk->excess[link.edge] - previous);
}

static void start_reweighting(struct walk *walk)
{
    ARRAY_RESERVE(walk->excess, walk->excess_capacity, walk->network->edge_count + 1);
    walk->next_reweighted_node = 0;
}

static void continue_reweighting(struct walk *walk, int64_t budget)
{
    for (; budget > 0 && walk->next_reweighted_node < walk->network->node_count; walk->next_reweighted_node++) {
        const struct node *node = &walk->network->nodes[walk->next_reweighted_node];
        for (uint32_t i = 0; i < node->degree; i++)
            if (node->links[i].node > walk->next_reweighted_node)
                reweight_link(walk, &walk->backlog, walk->next_reweighted_node, node->links[i]);
        budget -= node->degree + 1;
    }
    if (walk->next_reweighted_node >= walk->network->node_count)
        walk->next_reweighted_node = NO_NODE;
}

static void set_rules(struct walk *walk, const struct walk_options *options)
{
    struct update_rule *rules = walk->rules;
    if (options->damping > 0) {
        rules[LABEL_NONE] = rules[LABEL_OTHER] = (struct update_rule){.gain = options->damping};
        rules[LABEL_TARGET] = (struct update_rule){.extra_mass = 1 - options->damping, .gain = options->damping};
        return;
    }
    rules[LABEL_NONE] =
        (struct update_rule){.extra_mass = options->pull * options->prior, .gain = 1, .extra_weight = options->pull};
    rules[LABEL_OTHER] = (struct update_rule){.gain = 0.5};
    rules[LABEL_TARGET] = (struct update_rule){.offset = 0.5, .gain = 0.5};
}

static void read_network(struct walk *walk)
{
    const struct network *network = walk->network;
    grow_arrays(walk);
    for (node_t node = 0; node < network->node_count; node++) {
        struct walk_state *state = &walk->states[node];
        state->label = network->nodes[node].label;
        state->propagated = state->label == LABEL_TARGET && walk->rules[LABEL_TARGET].offset > 0;
    }
    for (node_t node = 0; node < network->node_count; node++) {
        const struct node *node_data = &network->nodes[node];
        struct walk_state *state = &walk->states[node];
        state->total = node_data->degree;
        for (uint32_t i = 0; i < node_data->degree; i++)
            state->sum += walk->states[node_data->links[i].node].propagated;
        if (walk->strengths)
            strengths_compute_features(walk->strengths, node, 0, node);
        enqueue_node(&walk->changed, state, node);
    }
    /* Unlabelled nodes first: the others start near their answer. */
    for (int is_labelled = 0; is_labelled <= 1; is_labelled++)
        for (node_t node = 0; node < network->node_count; node++)
            if ((walk->states[node].label != LABEL_NONE) == is_labelled)
                enqueue_node(&walk->fresh, &walk->states[node], node);
    walk->new_links = network->edge_count + (size_t)network->node_count;
}

struct walk *walk_new(const struct network *network, const struct walk_options *options)
{
    struct walk *walk = g_new0(struct walk, 1);
    walk->network = network;
    walk->tolerance = options->tolerance > 0 ? options->tolerance : 1e-3;
    walk->fresh.membership = IN_FRESH;
    walk->backlog.membership = IN_BACKLOG;
    walk->changed.membership = IN_CHANGED;
    walk->next_reweighted_node = NO_NODE;
    if (options->strengths)
        walk->strengths = strengths_new(network, options->strengths);
    set_rules(walk, options);
    read_network(walk);
    return walk;
}

void walk_free(struct walk *walk)
{
    if (!walk)
        return;
    strengths_free(walk->strengths);
    g_free(walk->excess);
    g_free(walk->states);
    g_free(walk->fresh.nodes);
    g_free(walk->backlog.nodes);
    g_free(walk->changed.nodes);
    g_free(walk);
}

void walk_add_links(struct walk *walk, node_t node, uint32_t first)
{
    grow_arrays(walk);
    const struct node *node_data = &walk->network->nodes[node];
    if (walk->strengths)
        strengths_compute_features(walk->strengths, node, first, 0);

    /* A node without links has propagated nothing, so it can start at a good estimate without a push. */
    const struct update_rule *rule = &walk->rules[LABEL_NONE];
    double value = compute_value(walk, &walk->states[node]);
    if (walk->states[node].total == 0)
        walk->states[node].propagated = (float)value;
    for (uint32_t i = first; i < node_data->degree; i++) {
        struct link link = node_data->links[i];
        if (walk->excess)
            walk->excess[link.edge] = strengths_get(walk->strengths, link.edge) - 1;
        double strength = walk_get_strength(walk, link.edge);
        if (walk->states[link.node].total == 0)
            walk->states[link.node].propagated =
                (float)((rule->extra_mass + rule->gain * strength * value) / (strength + rule->extra_weight));
        add_strength(walk, &walk->fresh, node, link, strength);
    }
    walk->new_links += node_data->degree - first;
}

void walk_update_label(struct walk *walk, node_t node)
{
    grow_arrays(walk);
    walk->states[node].label = walk->network->nodes[node].label;
    mark_changed(walk, &walk->fresh, node);
}

void walk_update_preview(struct walk *walk, node_t node)
{
    if (!walk->strengths)
        return;
    grow_arrays(walk);
    const struct node *node_data = &walk->network->nodes[node];
    uint32_t first = node_data->degree - MIN(node_data->degree, MAX_UPDATED_LINKS);
    strengths_compute_features(walk->strengths, node, first, 0);
    for (uint32_t i = first; walk->excess && i < node_data->degree; i++)
        reweight_link(walk, &walk->fresh, node, node_data->links[i]);
}

static double get_value_callback(const void *walk, node_t node)
{
    return walk_get_value(walk, node);
}

struct walk_changes walk_propagate(struct walk *walk)
{
    grow_arrays(walk);
    int64_t budget = WORK_PER_CALL + WORK_PER_NEW_LINK * (int64_t)walk->new_links;
    walk->new_links = 0;
    budget = push_values(walk, &walk->fresh, budget);
    while (!is_empty(&walk->fresh)) {
        node_t node = dequeue_node(walk, &walk->fresh);
        enqueue_node(&walk->backlog, &walk->states[node], node);
    }

    if (walk->strengths && walk->next_reweighted_node == NO_NODE &&
        strengths_refit(walk->strengths, (struct walk_values){get_value_callback, walk}))
        start_reweighting(walk);
    if (walk->next_reweighted_node != NO_NODE)
        continue_reweighting(walk, REWEIGHTED_LINKS_PER_CALL);
    push_values(walk, &walk->backlog, MAX(budget, WORK_PER_CALL / 4));

    struct walk_changes changes = {walk->changed.nodes, (uint32_t)walk->changed.end};
    while (!is_empty(&walk->changed))
        dequeue_node(walk, &walk->changed);
    return changes;
}

bool walk_is_converged(const struct walk *walk)
{
    return is_empty(&walk->fresh) && is_empty(&walk->backlog) && walk->next_reweighted_node == NO_NODE;
}

double walk_get_value(const struct walk *walk, node_t node)
{
    double value = compute_value(walk, node < walk->state_capacity ? &walk->states[node] : &(struct walk_state){});
    return CLAMP(value, 0, 1);
}

double walk_get_strength(const struct walk *walk, uint32_t edge)
{
    return edge < walk->excess_capacity ? 1.0 + walk->excess[edge] : 1;
}

double walk_get_total_strength(const struct walk *walk, node_t node)
{
    return node < walk->state_capacity ? walk->states[node].total : 0;
}

size_t walk_get_saved_size(const struct walk *walk)
{
    return walk->strengths ? strengths_get_saved_size(walk->strengths) : 0;
}

void walk_save(const struct walk *walk, GByteArray *state)
{
    if (walk->strengths)
        strengths_save(walk->strengths, state);
}

void walk_restore(struct walk *walk, const uint8_t *bytes, size_t size)
{
    if (!walk->strengths || !strengths_restore(walk->strengths, bytes, size))
        return;
    grow_arrays(walk);
    start_reweighting(walk);
    while (walk->next_reweighted_node != NO_NODE)
        continue_reweighting(walk, REWEIGHTED_LINKS_PER_CALL);
}

const struct strengths *walk_get_strengths(const struct walk *walk)
{
    return walk->strengths;
}
