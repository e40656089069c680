#include "engine/revisit_queue.h"

#include <math.h>

#include "engine/plan_log.h"
#include "engine/source_set.h"

/* The probability of a change within one run, before a node has been checked. A rate r counts as one change
 * in 1 / r runs, so a low one is not refuted by a few checks. */
constexpr double LEAF_CHANGE_RATE = 0.01;
constexpr double SHALLOW_CHANGE_RATE =
    0.2; /* added, divided by the square of the depth: a site links to its news early */
constexpr double RECENT_CHANGE_RATE = 0.3;
constexpr double HUB_CHANGE_RATE = 0.5;
constexpr double SEED_CHANGE_RATE = 0.9;
/* A node through which this many others were discovered is halfway between a leaf and a hub. */
constexpr double HUB_CHILD_COUNT = 10;
/* Relative to a changed target. */
constexpr double OTHER_CHANGE_GAIN = 0.05;
constexpr double GONE_GAIN_FACTOR = 0.1;
constexpr double UNMODIFIED_GAIN_FACTOR = 0.05;
/* The targets that the first run found through a node accumulated over its whole life. */
constexpr double FIRST_RUN_TARGET_GAIN = 0.3;
constexpr double FIRST_RUN_MAX_GAIN = 1.5;
constexpr unsigned NEW_NODE_SCAN_MAX = 256;

struct revisit {
    node_t node;
    uint32_t channel;
    double value;
    GSequenceIter *position;
};

struct channel_queue {
    uint8_t source;
    GSequence *revisits; /* best first */
};

struct revisit_queue {
    GHashTable *revisits; /* by node */
    GHashTable *channels; /* struct channel_queue by number; none is empty */
    GQueue new_nodes;
    node_t next_new_node;
};

/* The nodes that were discovered through a node. */
struct children {
    uint32_t count, first_run_target_count, later_target_count;
};

static void free_channel_queue(void *channel)
{
    g_sequence_free(((struct channel_queue *)channel)->revisits);
    g_free(channel);
}

struct revisit_queue *revisit_queue_new(void)
{
    struct revisit_queue queue = {g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                                  g_hash_table_new_full(nullptr, nullptr, nullptr, free_channel_queue)};
    return g_memdup2(&queue, sizeof queue);
}

void revisit_queue_free(struct revisit_queue *queue)
{
    g_hash_table_unref(queue->revisits);
    g_hash_table_unref(queue->channels);
    g_queue_clear(&queue->new_nodes);
    g_free(queue);
}

uint32_t revisit_queue_get_size(const struct revisit_queue *queue)
{
    return g_hash_table_size(queue->revisits);
}

static int compare_revisits(const void *first, const void *second, void *)
{
    const struct revisit *a = first, *b = second;
    return a->value != b->value ? (a->value < b->value ? 1 : -1) : (a->node > b->node) - (a->node < b->node);
}

static uint32_t get_last_read_run(const struct engine *engine, node_t node)
{
    uint32_t checked_run = run_log_get_visit(engine->run_log, node).checked_run;
    return checked_run ? checked_run : run_log_find_run_of_step(engine->run_log, get_node(engine, node)->step);
}

/* The probability that the node has changed since it was last read, times what a change yields. */
static double estimate_value(const struct engine *engine, node_t node, struct children children)
{
    const struct node *node_data = get_node(engine, node);
    struct visit visit = run_log_get_visit(engine->run_log, node);
    uint32_t fetch_run = run_log_find_run_of_step(engine->run_log, node_data->step);
    uint32_t read_run = get_last_read_run(engine, node);
    double leaf_rate = LEAF_CHANGE_RATE + (node_data->depth ? SHALLOW_CHANGE_RATE / pow(node_data->depth, 2) : 0);
    double hub_weight = children.count / (children.count + HUB_CHILD_COUNT);
    double prior = node_data->seed ? SEED_CHANGE_RATE
                                   : MAX(fetch_run > 1 ? RECENT_CHANGE_RATE : leaf_rate, HUB_CHANGE_RATE * hub_weight);
    double rate = (visit.change_count + 1) / (read_run - fetch_run + 1 / prior);
    double probability = 1 - pow(1 - rate, run_log_get_number(engine->run_log) - read_run);
    double child_gain =
        MIN(FIRST_RUN_TARGET_GAIN * children.first_run_target_count, FIRST_RUN_MAX_GAIN) + children.later_target_count;
    double gain = (node_data->label == LABEL_TARGET ? 1 : OTHER_CHANGE_GAIN) + node_data->seed +
                  child_gain / (visit.change_count + 1);
    return probability * gain * (visit.is_gone ? GONE_GAIN_FACTOR : 1);
}

static struct children *count_children(const struct engine *engine)
{
    struct children *children = g_new0(struct children, engine->network->node_count);
    for (node_t node = 0; node < engine->network->node_count; node++) {
        const struct node *node_data = get_node(engine, node);
        if (node_data->parent == NO_NODE || node_data->state == NODE_MERGED)
            continue;
        struct children *counts = &children[network_resolve_merges(engine->network, node_data->parent)];
        bool is_later = node_data->step > run_log_get_start(engine->run_log, 2)->step_count;
        counts->count++;
        *(is_later ? &counts->later_target_count : &counts->first_run_target_count) += node_data->label == LABEL_TARGET;
    }
    return children;
}

/* Where links cost requests of their own, only those of targets and seeds are worth reading again. An uploaded graph
 * never changes. */
static void add_revisit(const struct engine *engine, node_t node, node_t member, double value)
{
    struct revisit_queue *queue = engine->revisit_queue;
    uint8_t index = corpus_get_info(engine->corpus, member).source;
    const struct source *source = source_set_get(engine->sources, index);
    bool is_selected = source->has_list_requests
                           ? get_node(engine, node)->label == LABEL_TARGET || get_node(engine, node)->seed
                           : !source->dataset && member == node;
    if (!is_selected)
        return;
    uint32_t number = source->ops->get_host_key ? source_set_get_fetch_channel(engine, member) : index;
    struct channel_queue *channel = g_hash_table_lookup(queue->channels, GUINT_TO_POINTER(number));
    if (!channel)
        g_hash_table_insert(queue->channels, GUINT_TO_POINTER(number),
                            channel =
                                g_memdup2(&(struct channel_queue){index, g_sequence_new(nullptr)}, sizeof *channel));
    struct revisit *revisit = g_memdup2(&(struct revisit){member, number, value}, sizeof *revisit);
    revisit->position = g_sequence_insert_sorted(channel->revisits, revisit, compare_revisits, nullptr);
    g_hash_table_insert(queue->revisits, GUINT_TO_POINTER(member), revisit);
}

static GHashTable *list_nodes_in_progress(const struct engine *engine)
{
    GHashTable *nodes = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++) {
        const struct action *action = actions->pdata[i];
        for (uint32_t k = 0; action->kind == ACTION_REFRESH && k < action->node_count; k++)
            g_hash_table_add(nodes, GUINT_TO_POINTER(action->nodes[k]));
    }
    return nodes;
}

void revisit_queue_rebuild(const struct engine *engine)
{
    uint32_t run = run_log_get_number(engine->run_log);
    if (run == 1)
        return;
    struct revisit_queue *queue = engine->revisit_queue;
    const struct run_start *start = run_log_get_start(engine->run_log, run);
    g_hash_table_remove_all(queue->channels);
    g_hash_table_remove_all(queue->revisits);
    g_queue_clear(&queue->new_nodes);
    queue->next_new_node = start->node_count;

    g_autofree struct children *children = count_children(engine);
    g_autoptr(GHashTable) in_progress = list_nodes_in_progress(engine);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (uint32_t step = 0; step < MIN(start->step_count, engine->network->step_count); step++) {
        node_t node = engine->network->steps[step];
        if (get_node(engine, node)->state != NODE_FETCHED || get_last_read_run(engine, node) == run ||
            g_hash_table_contains(in_progress, GUINT_TO_POINTER(node)))
            continue;
        plan_log_list_source_members(engine, node, g_array_set_size(members, 0));
        ARRAY_FOREACH (node_t, member, members)
            add_revisit(engine, node, *member, estimate_value(engine, node, children[node]));
    }
}

void revisit_queue_apply_modification(const struct engine *engine, node_t node, int64_t time)
{
    struct revisit *revisit = g_hash_table_lookup(engine->revisit_queue->revisits, GUINT_TO_POINTER(node));
    if (!revisit || !get_node(engine, node)->step)
        return;
    /* A date without a time stands for its midnight, in any time zone. */
    constexpr int64_t TOLERANCE_MS = 36 * 3'600'000;
    int64_t read_time = run_log_get_start(engine->run_log, get_last_read_run(engine, node))->time;
    if (time > read_time)
        revisit->value = MAX(revisit->value, get_node(engine, node)->label == LABEL_TARGET ? 1 : RECENT_CHANGE_RATE);
    else if (time < read_time - TOLERANCE_MS)
        revisit->value *= UNMODIFIED_GAIN_FACTOR;
    g_sequence_sort_changed(revisit->position, compare_revisits, nullptr);
}

struct revisit_choice revisit_queue_choose(const struct engine *engine,
                                           bool (*can_request)(const struct engine *engine, uint8_t source))
{
    struct revisit_choice choice = {NO_SOURCE, .value = -1};
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, engine->revisit_queue->channels);
    for (struct channel_queue *channel; g_hash_table_iter_next(&iterator, nullptr, (void **)&channel);) {
        const struct revisit *best = g_sequence_get(g_sequence_get_begin_iter(channel->revisits));
        if (best->value > choice.value && can_request(engine, channel->source) &&
            scheduler_is_channel_open(engine->scheduler, best->channel))
            choice = (struct revisit_choice){channel->source, best->channel, best->value};
    }
    return choice;
}

node_t revisit_queue_pop(struct revisit_queue *queue, uint32_t number)
{
    struct channel_queue *channel = g_hash_table_lookup(queue->channels, GUINT_TO_POINTER(number));
    if (!channel)
        return NO_NODE;
    const struct revisit *best = g_sequence_get(g_sequence_get_begin_iter(channel->revisits));
    node_t node = best->node;
    g_sequence_remove(best->position);
    g_hash_table_remove(queue->revisits, GUINT_TO_POINTER(node));
    if (g_sequence_is_empty(channel->revisits))
        g_hash_table_remove(queue->channels, GUINT_TO_POINTER(number));
    return node;
}

node_t revisit_queue_find_new_node(const struct engine *engine, bool (*is_usable)(const struct engine *, node_t))
{
    struct revisit_queue *queue = engine->revisit_queue;
    while (queue->next_new_node < engine->network->node_count)
        g_queue_push_head(&queue->new_nodes, GUINT_TO_POINTER(queue->next_new_node++));
    node_t best = NO_NODE;
    unsigned scanned_count = 0;
    for (GList *link = queue->new_nodes.head, *next; link && scanned_count < NEW_NODE_SCAN_MAX; link = next) {
        node_t node = GPOINTER_TO_UINT(link->data);
        next = link->next;
        if (get_node(engine, node)->state != NODE_FRONTIER) {
            g_queue_delete_link(&queue->new_nodes, link);
            continue;
        }
        scanned_count++;
        if ((best == NO_NODE ||
             frontier_get_score(engine->frontier, node) > frontier_get_score(engine->frontier, best)) &&
            is_usable(engine, node))
            best = node;
    }
    return best;
}
