#include "model/pool_index.h"

#include <math.h>

#include "model/landmark_index.h"
#include "model/node_stack.h"

/* The landmarks are drawn again when the pool has grown by this factor. */
constexpr float REDRAW_GROWTH = 1.25F;
constexpr uint32_t MAX_READ_LINKS = 1000;

struct member {
    struct terms *terms;
    float log_reference_count;
    bool is_member;
};

struct pool_index {
    const struct network *network;
    struct text_model *model;
    GArray *nodes;
    struct member *members; /* by node */
    size_t member_capacity;
    struct node_stack invalid_nodes;
    struct landmark_index *landmarks;
    uint32_t redraw_size, linked_count;
    struct term_counter counter;
};

struct pool_index *pool_index_new(const struct network *network, struct text_model *model)
{
    struct pool_index *index = g_new(struct pool_index, 1);
    *index = (struct pool_index){network, model, g_array_new(FALSE, FALSE, sizeof(node_t))};
    return index;
}

void pool_index_free(struct pool_index *index)
{
    ARRAY_FOREACH (node_t, node, index->nodes)
        g_free(index->members[*node].terms);
    g_array_unref(index->nodes);
    g_free(index->members);
    node_stack_clear(&index->invalid_nodes);
    landmark_index_free(index->landmarks);
    term_counter_clear(&index->counter);
    g_free(index);
}

void pool_index_invalidate(struct pool_index *index, node_t node)
{
    ARRAY_RESERVE(index->members, index->member_capacity, node + 1);
    if (!index->members[node].is_member)
        g_array_append_val(index->nodes, node);
    index->members[node].is_member = true;
    node_stack_add(&index->invalid_nodes, node);
}

uint32_t pool_index_get_size(const struct pool_index *index)
{
    return index->nodes->len;
}

static const struct terms *get_record_terms(const struct pool_index *index, node_t node)
{
    return node_get_terms(&index->network->nodes[node]);
}

static void draw_landmarks(struct pool_index *index)
{
    const struct terms *landmarks[MAX_LANDMARKS];
    uint32_t size = index->nodes->len, count = MIN(size, MAX_LANDMARKS);
    for (uint32_t i = 0; i < count; i++)
        landmarks[i] = get_record_terms(index, g_array_index(index->nodes, node_t, (uint64_t)i * size / count));
    landmark_index_free(index->landmarks);
    index->landmarks = landmark_index_new(index->model, landmarks, count);
    index->redraw_size = (uint32_t)(REDRAW_GROWTH * size);
    ARRAY_FOREACH (node_t, node, index->nodes)
        node_stack_add(&index->invalid_nodes, *node);
}

/* Starts a field with the neighbors in `directions`, and the node itself if there are any. Returns their number. */
static uint32_t add_link_field(struct pool_index *index, node_t node, enum direction directions, bool is_pool_only)
{
    const struct node *node_data = &index->network->nodes[node];
    uint32_t count = 0;
    term_counter_start_field(&index->counter);
    for (uint32_t i = 0; i < MIN(node_data->degree, MAX_READ_LINKS); i++) {
        struct link link = node_data->links[i];
        const struct node *neighbor = &index->network->nodes[link.node];
        if (network_get_direction(index->network, node, link) & directions && neighbor->state != NODE_MERGED &&
            (!is_pool_only || neighbor->is_imported)) {
            term_counter_add(&index->counter, (uint16_t)link.node, 1);
            count++;
        }
    }
    if (node_data->degree)
        term_counter_add(&index->counter, (uint16_t)node, 1);
    return count;
}

/* A thermometer code on a logarithmic scale, in the even or the odd terms. */
static void add_degree(struct pool_index *index, uint32_t degree, uint32_t parity)
{
    for (uint32_t level = 0; level + 1 <= 2 * logf(1 + degree); level++)
        term_counter_add(&index->counter, 2 * level + parity, 1);
}

static int64_t update_member(struct pool_index *index, node_t node)
{
    int64_t work = landmark_index_add_nearest(index->landmarks, get_record_terms(index, node), &index->counter);
    uint32_t reference_count = add_link_field(index, node, DIRECTION_OUT, false);
    uint32_t in_degree = add_link_field(index, node, DIRECTION_IN, true);
    uint32_t out_degree = add_link_field(index, node, DIRECTION_BOTH, true) - in_degree;
    term_counter_start_field(&index->counter);
    add_degree(index, in_degree, 0);
    add_degree(index, out_degree, 1);

    struct member *member = &index->members[node];
    index->linked_count += (reference_count > 0) - (member->log_reference_count > 0);
    member->log_reference_count = log1pf(reference_count);
    text_model_count_document(index->model, (struct document){.extra_terms = member->terms}, -1);
    g_free(member->terms);
    member->terms = term_counter_finish(&index->counter);
    text_model_count_document(index->model, (struct document){.extra_terms = member->terms}, 1);
    return work + 40 * MIN(index->network->nodes[node].degree, MAX_READ_LINKS);
}

bool pool_index_update(struct pool_index *index, int64_t *budget)
{
    if (index->nodes->len > index->redraw_size)
        draw_landmarks(index);
    for (node_t node; *budget > 0;) {
        if ((node = node_stack_pop(&index->invalid_nodes)) == NO_NODE)
            return true;
        *budget -= update_member(index, node);
    }
    return false;
}

const struct terms *pool_index_get_terms(const struct pool_index *index, node_t node)
{
    return node < index->member_capacity ? index->members[node].terms : nullptr;
}

float pool_index_get_log_reference_count(const struct pool_index *index, node_t node)
{
    return node < index->member_capacity ? index->members[node].log_reference_count : 0;
}

float pool_index_get_linked_share(const struct pool_index *index)
{
    return (float)index->linked_count / MAX(index->nodes->len, 1);
}
