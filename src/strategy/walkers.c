/* Samplers that walk. Moves among fetched nodes are free, and counted; the walk pauses where it needs a fetch. */
#include "base/array.h"
#include "base/rng.h"
#include "strategy/samplers.h"

/* A walk that reaches no new node in this many moves is trapped. It discards those moves, and jumps to the frontier. */
constexpr uint32_t MAX_MOVES = 100000;
constexpr uint32_t MAX_RESTART_MOVES = 2000;

struct visits {
    node_t node;
    uint32_t count;
};

/* Stored as bytes. */
struct position {
    struct rng rng;
    uint64_t jumps;
    uint32_t step_count; /* when it was saved */
    node_t current;
    node_t next;         /* where it is about to move, or NO_NODE */
    node_t restart_node; /* where it restarts; NO_NODE means at any seed */
    uint32_t is_jump;    /* whether `next` is a jump */
    uint32_t padding;
};

struct visit_count {
    uint64_t visits;
    uint32_t unstored; /* those of them that are in no step's data yet */
};

struct walker {
    const struct network *network;
    struct frontier *frontier;
    double restart;
    bool is_metropolis;
    struct position position;
    struct visit_count *counts;
    size_t count_capacity;
    GArray *seeds, *path, *unstored; /* of nodes */
    node_t storing_node;             /* the node whose step will store the unstored visits */
};

static void *open_walker(const struct strategy_context *context, double restart, bool is_metropolis)
{
    if (isnan(restart))
        return nullptr;
    struct walker *walker = g_new(struct walker, 1);
    *walker = (struct walker){context->network, context->frontier, restart, is_metropolis, .storing_node = NO_NODE};
    walker->position = (struct position){
        {rng_mix_bits(context->random_seed)}, .current = NO_NODE, .next = NO_NODE, .restart_node = NO_NODE};
    walker->seeds = g_array_new(FALSE, FALSE, sizeof(node_t));
    walker->path = g_array_new(FALSE, FALSE, sizeof(node_t));
    walker->unstored = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (node_t node = 0; node < walker->network->node_count; node++)
        frontier_set_score(walker->frontier, node, 0);
    for (uint32_t i = 0; i < walker->network->step_count; i++)
        if (walker->network->nodes[walker->network->steps[i]].seed)
            g_array_append_val(walker->seeds, walker->network->steps[i]);
    return walker;
}

static void close_walker(void *self)
{
    struct walker *walker = self;
    g_array_unref(walker->seeds);
    g_array_unref(walker->path);
    g_array_unref(walker->unstored);
    g_free(walker->counts);
    g_free(walker);
}

static void count_visits(struct walker *walker, struct visits visits, bool is_stored)
{
    ARRAY_RESERVE(walker->counts, walker->count_capacity, (size_t)visits.node + 1);
    struct visit_count *count = &walker->counts[visits.node];
    count->visits += visits.count;
    if (!is_stored && !count->unstored)
        g_array_append_val(walker->unstored, visits.node);
    count->unstored += is_stored ? 0 : visits.count;
}

static uint64_t get_visit_count(const struct walker *walker, node_t node)
{
    return node < walker->count_capacity ? walker->counts[node].visits : 0;
}

static void jump_to_node(struct walker *walker, node_t node)
{
    walker->position.next = node;
    walker->position.is_jump = true;
    if (walker->position.current != NO_NODE) {
        walker->position.restart_node = node;
        walker->position.jumps++;
    }
}

/* Makes the move to `next`, unless that must wait for a fetch or for links. It stays if that node cannot be fetched. */
static bool complete_move(struct walker *walker)
{
    struct position *position = &walker->position;
    const struct node *nodes = walker->network->nodes;
    const struct node *next = &nodes[position->next = network_resolve_merges(walker->network, position->next)];
    if (next->state == NODE_FRONTIER || next->state == NODE_IN_FLIGHT || next->links_pending)
        return false;
    bool needs_acceptance = walker->is_metropolis && !position->is_jump && next->state == NODE_FETCHED;
    bool is_rejected =
        needs_acceptance && rng_draw_uniform(&position->rng) * next->degree >= MAX(nodes[position->current].degree, 1);
    if (next->state == NODE_FETCHED && !is_rejected)
        position->current = position->next;
    position->next = NO_NODE;
    position->is_jump = false;
    return true;
}

static node_t propose_move(struct walker *walker)
{
    struct position *position = &walker->position;
    if (walker->restart > 0 && rng_draw_uniform(&position->rng) < walker->restart && walker->seeds->len)
        return position->restart_node != NO_NODE
                   ? position->restart_node
                   : g_array_index(walker->seeds, node_t, rng_draw_below(&position->rng, walker->seeds->len));
    const struct node *current = &walker->network->nodes[position->current];
    return current->degree ? current->links[rng_draw_below(&position->rng, current->degree)].node : position->current;
}

static bool resume_walk(void *self)
{
    struct walker *walker = self;
    if (walker->position.current == NO_NODE && walker->position.next == NO_NODE && walker->network->step_count)
        jump_to_node(walker, walker->network->steps[0]);
    if (walker->position.next != NO_NODE && complete_move(walker) && walker->position.current != NO_NODE)
        count_visits(walker, (struct visits){walker->position.current, 1}, false);
    return true;
}

/* Walks until it must wait at `next`. Returns false if it is trapped. */
static bool advance_walk(struct walker *walker)
{
    g_array_set_size(walker->path, walker->restart > 0 ? MAX_RESTART_MOVES : MAX_MOVES);
    node_t *path = (node_t *)walker->path->data;
    for (uint32_t moves = 0; moves < walker->path->len; moves++) {
        walker->position.next = propose_move(walker);
        if (!complete_move(walker)) {
            for (uint32_t i = 0; i < moves; i++)
                count_visits(walker, (struct visits){path[i], 1}, false);
            return true;
        }
        path[moves] = walker->position.current;
    }
    return false;
}

static node_t select_node(void *self)
{
    struct walker *walker = self;
    resume_walk(walker);
    node_t jump_target;
    if (walker->position.next == NO_NODE) {
        if (!frontier_list_best(walker->frontier, 1, &jump_target))
            return NO_NODE;
        if (walker->position.current == NO_NODE || !advance_walk(walker))
            jump_to_node(walker, jump_target);
    }
    return walker->network->nodes[walker->position.next].state == NODE_FRONTIER ? walker->position.next : NO_NODE;
}

static void append_unstored_visits(const struct walker *walker, GByteArray *bytes)
{
    for (uint32_t i = 0; i < walker->unstored->len; i++) {
        node_t node = g_array_index(walker->unstored, node_t, i);
        struct visits visits = {node, walker->counts[node].unstored};
        g_byte_array_append(bytes, (const uint8_t *)&visits, sizeof visits);
    }
}

static void on_selected(void *self, node_t node, GByteArray *step_data)
{
    struct walker *walker = self;
    if (node == walker->position.next) {
        walker->storing_node = node;
        append_unstored_visits(walker, step_data);
    }
}

static void on_fetched(void *self, node_t node)
{
    struct walker *walker = self;
    if (walker->storing_node != NO_NODE && network_resolve_merges(walker->network, walker->storing_node) == node) {
        for (uint32_t i = 0; i < walker->unstored->len; i++)
            walker->counts[g_array_index(walker->unstored, node_t, i)].unstored = 0;
        g_array_set_size(walker->unstored, 0);
        walker->storing_node = NO_NODE;
    }
    if (!walker->network->nodes[node].seed)
        return;
    g_array_append_val(walker->seeds, node);
    if (walker->position.next == NO_NODE &&
        !frontier_get_size(walker->frontier)) /* there is nothing left to find elsewhere */
        jump_to_node(walker, node);
}

static void save_state(const void *self, GByteArray *state)
{
    const struct walker *walker = self;
    struct position position = walker->position;
    position.step_count = walker->network->step_count;
    g_byte_array_append(state, (const uint8_t *)&position, sizeof position);
    append_unstored_visits(walker, state);
}

static void restore_visits(struct walker *walker, const uint8_t *bytes, size_t size, bool is_stored)
{
    struct visits visits;
    for (size_t offset = 0; size % sizeof visits == 0 && offset < size; offset += sizeof visits) {
        memcpy(&visits, bytes + offset, sizeof visits);
        if (visits.node < walker->network->node_count && visits.count)
            count_visits(walker, visits, is_stored);
    }
}

static void restore_data(void *self, node_t node, const uint8_t *bytes, size_t size)
{
    struct walker *walker = self;
    if (node != NO_NODE) {
        restore_visits(walker, bytes, size, true);
        walker->position.next = node;
        walker->position.is_jump = true;
        walker->position.rng.state = rng_mix_bits(walker->position.rng.state + node);
        return;
    }
    struct position position;
    if (size < sizeof position)
        return;
    memcpy(&position, bytes, sizeof position);
    walker->position.jumps = position.jumps;
    /* After a crash the state may be older than the steps, and the walk goes on from the last of those. */
    uint32_t count = walker->network->node_count;
    if (position.step_count == walker->network->step_count && position.current < count &&
        (position.next < count || position.next == NO_NODE) &&
        (position.restart_node < count || position.restart_node == NO_NODE)) {
        walker->position = position;
        restore_visits(walker, bytes + sizeof position, size - sizeof position, false);
    }
}

static void write_report(void *self, json_t *report)
{
    const struct walker *walker = self;
    double moves = 0, degree_sum = 0, labelled_moves = 0, target_moves = 0;
    json_t *visits = json_array();
    for (uint32_t i = 0; i < walker->network->step_count; i++) {
        const struct node *node = &walker->network->nodes[walker->network->steps[i]];
        double count = (double)get_visit_count(walker, walker->network->steps[i]);
        json_array_append_new(visits, json_integer((json_int_t)count));
        moves += count;
        degree_sum += count * node->degree;
        labelled_moves += node->label != LABEL_NONE ? count : 0;
        target_moves += node->label == LABEL_TARGET ? count : 0;
    }
    json_object_set_new(report, "walk",
                        json_pack("{sI sI so so so}", "moves", (json_int_t)moves, "jumps",
                                  (json_int_t)walker->position.jumps, "mean_degree",
                                  json_new_rounded(degree_sum / moves), "target_share",
                                  json_new_rounded(target_moves / labelled_moves), "visits", visits));
}

static void *open_random_walk(const struct strategy_context *context, GError **error)
{
    return open_walker(context, sampler_read_option(context, nullptr, 0, 0, 0, error), false);
}

static void *open_restart_walk(const struct strategy_context *context, GError **error)
{
    return open_walker(context, sampler_read_option(context, "restart", WALK_RESTART, error), false);
}

static void *open_metropolis_hastings(const struct strategy_context *context, GError **error)
{
    return open_walker(context, sampler_read_option(context, nullptr, 0, 0, 0, error), true);
}

#define WALKER(symbol, name, summary)                                                                                  \
    const struct strategy_ops strategy_##symbol = {name,                                                               \
                                                   summary,                                                            \
                                                   .open = open_##symbol,                                              \
                                                   .close = close_walker,                                              \
                                                   .on_selected = on_selected,                                         \
                                                   .on_fetched = on_fetched,                                           \
                                                   .update_scores = resume_walk,                                       \
                                                   .select_node = select_node,                                         \
                                                   .save = save_state,                                                 \
                                                   .restore = restore_data,                                            \
                                                   .write_report = write_report}

WALKER(random_walk, "random-walk", RANDOM_WALK_SUMMARY);
WALKER(restart_walk, "restart-walk", RESTART_WALK_SUMMARY);
WALKER(metropolis_hastings, "metropolis-hastings", METROPOLIS_HASTINGS_SUMMARY);
