#include "strategy/frontier.h"

#include "base/array.h"
#include "base/rng.h"

/* The key holds the score in its high half and the tie-break in its low one, so one comparison orders two items. */
struct [[gnu::packed]] item {
    uint64_t key;
    uint32_t index;
};

/* Positions start at 1, so that 0 can mean absent. */
struct heap {
    struct item *items;
    uint32_t size;
    size_t capacity;
};

struct positions {
    uint32_t *by_index;
    size_t capacity;
};

struct queue {
    struct heap members;
    bool is_closed;
};

struct candidate {
    float score;
    uint32_t queue;
};

struct frontier {
    struct candidate *candidates;
    struct queue *queues;
    size_t candidate_capacity, queue_capacity;
    struct positions node_positions, queue_positions;
    struct heap open_queues; /* those with members, keyed by their best */
    uint32_t size;
    uint64_t seed;
};

static void sift_item(struct heap *heap, struct positions *positions, uint32_t position, struct item item)
{
    struct item *items = heap->items;
    for (; position > 1 && items[position / 2].key < item.key; position /= 2) {
        items[position] = items[position / 2];
        positions->by_index[items[position].index] = position;
    }
    for (uint32_t child; (child = 2 * position) <= heap->size; position = child) {
        child += child < heap->size && items[child + 1].key > items[child].key;
        if (items[child].key <= item.key)
            break;
        items[position] = items[child];
        positions->by_index[items[position].index] = position;
    }
    items[position] = item;
    positions->by_index[item.index] = position;
}

static uint32_t get_position(const struct positions *positions, uint32_t index)
{
    return index < positions->capacity ? positions->by_index[index] : 0;
}

static void heap_put(struct heap *heap, struct positions *positions, struct item item)
{
    uint32_t position = get_position(positions, item.index);
    if (!position) {
        ARRAY_RESERVE(positions->by_index, positions->capacity, item.index + 1);
        ARRAY_RESERVE(heap->items, heap->capacity, heap->size + 2);
        position = ++heap->size;
    }
    sift_item(heap, positions, position, item);
}

static void heap_remove(struct heap *heap, struct positions *positions, uint32_t index)
{
    uint32_t position = get_position(positions, index);
    if (!position)
        return;
    struct item last = heap->items[heap->size--];
    positions->by_index[index] = 0;
    if (last.index != index)
        sift_item(heap, positions, position, last);
}

struct frontier *frontier_new(uint64_t seed)
{
    struct frontier *frontier = g_new0(struct frontier, 1);
    frontier->seed = rng_mix_bits(seed + 1);
    return frontier;
}

void frontier_free(struct frontier *frontier)
{
    if (!frontier)
        return;
    for (size_t queue = 0; queue < frontier->queue_capacity; queue++)
        g_free(frontier->queues[queue].members.items);
    g_free(frontier->queues);
    g_free(frontier->candidates);
    g_free(frontier->node_positions.by_index);
    g_free(frontier->queue_positions.by_index);
    g_free(frontier->open_queues.items);
    g_free(frontier);
}

static struct item make_item(const struct frontier *frontier, node_t node)
{
    uint32_t bits;
    memcpy(&bits, &frontier->candidates[node].score, sizeof bits);
    bits = bits >> 31 ? ~bits : bits | 1U << 31; /* now floats order as integers do */
    return (struct item){(uint64_t)bits << 32 | (uint32_t)rng_mix_bits(frontier->seed + node), node};
}

static void update_queue_rank(struct frontier *frontier, uint32_t index)
{
    const struct queue *queue = &frontier->queues[index];
    if (queue->is_closed || !queue->members.size)
        heap_remove(&frontier->open_queues, &frontier->queue_positions, index);
    else
        heap_put(&frontier->open_queues, &frontier->queue_positions, (struct item){queue->members.items[1].key, index});
}

void frontier_set_score(struct frontier *frontier, node_t node, float score)
{
    ARRAY_RESERVE(frontier->candidates, frontier->candidate_capacity, node + 1);
    struct candidate *candidate = &frontier->candidates[node];
    if (candidate->score == score)
        return;
    candidate->score = score;
    uint32_t position = get_position(&frontier->node_positions, node);
    if (!position)
        return;
    sift_item(&frontier->queues[candidate->queue].members, &frontier->node_positions, position,
              make_item(frontier, node));
    if (position == 1 || frontier->node_positions.by_index[node] == 1)
        update_queue_rank(frontier, candidate->queue);
}

float frontier_get_score(const struct frontier *frontier, node_t node)
{
    return node < frontier->candidate_capacity ? frontier->candidates[node].score : 0;
}

uint32_t frontier_get_size(const struct frontier *frontier)
{
    return frontier->size;
}

void frontier_add(struct frontier *frontier, node_t node, uint32_t queue)
{
    if (get_position(&frontier->node_positions, node))
        return;
    ARRAY_RESERVE(frontier->candidates, frontier->candidate_capacity, node + 1);
    ARRAY_RESERVE(frontier->queues, frontier->queue_capacity, queue + 1);
    frontier->candidates[node].queue = queue;
    frontier->size++;
    heap_put(&frontier->queues[queue].members, &frontier->node_positions, make_item(frontier, node));
    update_queue_rank(frontier, queue);
}

void frontier_remove(struct frontier *frontier, node_t node)
{
    if (!get_position(&frontier->node_positions, node))
        return;
    uint32_t queue = frontier->candidates[node].queue;
    frontier->size--;
    heap_remove(&frontier->queues[queue].members, &frontier->node_positions, node);
    update_queue_rank(frontier, queue);
}

void frontier_set_queue_open(struct frontier *frontier, uint32_t queue, bool is_open)
{
    ARRAY_RESERVE(frontier->queues, frontier->queue_capacity, queue + 1);
    frontier->queues[queue].is_closed = !is_open;
    update_queue_rank(frontier, queue);
}

node_t frontier_get_best(const struct frontier *frontier)
{
    if (!frontier->open_queues.size)
        return NO_NODE;
    return frontier->queues[frontier->open_queues.items[1].index].members.items[1].index;
}

uint32_t frontier_list_best(const struct frontier *frontier, uint32_t limit, node_t *nodes)
{
    /* A second heap holds the members that could come next: each queue's best, then the children of those taken.
     * Its items are indexed by `heap_nodes`, so that its memory is O(limit). */
    struct heap next = {0};
    struct positions positions = {0};
    g_autoptr(GArray) heap_nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (size_t queue = 0; queue < frontier->queue_capacity; queue++) {
        const struct heap *members = &frontier->queues[queue].members;
        if (members->size) {
            heap_put(&next, &positions, (struct item){members->items[1].key, heap_nodes->len});
            g_array_append_val(heap_nodes, members->items[1].index);
        }
    }
    uint32_t count = 0;
    while (count < limit && next.size) {
        node_t node = nodes[count++] = g_array_index(heap_nodes, node_t, next.items[1].index);
        heap_remove(&next, &positions, next.items[1].index);
        const struct heap *members = &frontier->queues[frontier->candidates[node].queue].members;
        uint32_t first_child = 2 * frontier->node_positions.by_index[node];
        for (uint32_t child = first_child; child <= first_child + 1 && child <= members->size; child++) {
            heap_put(&next, &positions, (struct item){members->items[child].key, heap_nodes->len});
            g_array_append_val(heap_nodes, members->items[child].index);
        }
    }
    g_free(next.items);
    g_free(positions.by_index);
    return count;
}
