#include "engine/ranker.h"

extern const struct strategy_ops strategy_external;

struct ranker {
    struct strategy_context context;
    const struct strategy_ops *ops;
    void *strategy; /* nullptr until it is started */
    bool has_stale_scores;
    GByteArray *stored_data; /* for each item a struct stored_header, and its bytes padded to that struct's size */
};

struct stored_header {
    node_t node;
    uint32_t size;
};

struct ranker *ranker_new(struct strategy_context context, GError **error)
{
    const struct strategy_ops *ops = strategy_find(json_get_string(context.options, "type"), error);
    return ops ? g_memdup2(&(struct ranker){context, ops, .stored_data = g_byte_array_new()}, sizeof(struct ranker))
               : nullptr;
}

void ranker_free(struct ranker *ranker)
{
    if (ranker->strategy)
        ranker->ops->close(ranker->strategy);
    g_clear_pointer(&ranker->stored_data, g_byte_array_unref);
    g_free(ranker);
}

static size_t pad_size(size_t size)
{
    return (size + sizeof(struct stored_header) - 1) / sizeof(struct stored_header) * sizeof(struct stored_header);
}

void ranker_restore(struct ranker *ranker, const char *strategy, node_t node, const void *bytes, size_t size)
{
    if (!size || !ranker->ops->restore || g_strcmp0(strategy, ranker->ops->name) != 0)
        return;
    struct stored_header header = {node, (uint32_t)size};
    g_byte_array_append(ranker->stored_data, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(ranker->stored_data, bytes, size);
    g_byte_array_set_size(ranker->stored_data, pad_size(ranker->stored_data->len));
}

bool ranker_start(struct ranker *ranker, GError **error)
{
    g_autoptr(GByteArray) data = g_steal_pointer(&ranker->stored_data);
    ranker->strategy = ranker->ops->open(&ranker->context, error);
    ranker->has_stale_scores = true;
    for (size_t offset = 0; ranker->strategy && data && offset < data->len;) {
        struct stored_header header;
        memcpy(&header, data->data + offset, sizeof header);
        ranker->ops->restore(ranker->strategy, header.node, data->data + offset + sizeof header, header.size);
        offset += sizeof header + pad_size(header.size);
    }
    return ranker->strategy;
}

/* Opens the strategy on an empty network, so that a bad option does not cost the running one its state. */
static bool check_options(struct strategy_context context, const struct strategy_ops *ops, GError **error)
{
    struct network *network = network_new(context.network->feature_count);
    context.network = network;
    context.frontier = frontier_new(0);
    void *strategy = ops->open(&context, error);
    if (strategy)
        ops->close(strategy);
    frontier_free(context.frontier);
    network_free(network);
    return strategy;
}

bool ranker_replace_strategy(struct ranker *ranker, const json_t *options, GError **error)
{
    struct strategy_context context = ranker->context;
    context.options = options;
    const struct strategy_ops *ops = strategy_find(json_get_string(context.options, "type"), error);
    if (!ops || !check_options(context, ops, error))
        return false;
    ranker->ops->close(ranker->strategy);
    for (node_t node = 0; node < context.network->node_count; node++)
        frontier_set_score(context.frontier, node, 0);
    ranker->context = context;
    ranker->ops = ops;
    return ranker_start(ranker, error);
}

void ranker_journal_state(const struct ranker *ranker, struct journal *journal)
{
    if (!ranker->ops->save)
        return;
    g_autoptr(GByteArray) state = g_byte_array_new();
    ranker->ops->save(ranker->strategy, state);
    journal_add(journal, (struct change){CHANGE_STRATEGY, NO_NODE, .bytes = state->data, .size = state->len,
                                         .step.strategy = ranker->ops->name});
}

const struct strategy_ops *ranker_get_ops(const struct ranker *ranker)
{
    return ranker->ops;
}

void *ranker_get_strategy(const struct ranker *ranker)
{
    return ranker->strategy;
}

bool ranker_is_external(const struct ranker *ranker)
{
    return ranker->ops == &strategy_external;
}

GByteArray *ranker_notify_selected(struct ranker *ranker, node_t node)
{
    GByteArray *step_data = ranker->strategy && ranker->ops->on_selected ? g_byte_array_new() : nullptr;
    if (step_data)
        ranker->ops->on_selected(ranker->strategy, node, step_data);
    return step_data;
}

#define NOTIFY_STRATEGY(ranker, callback, ...)                                                                         \
    do {                                                                                                               \
        (ranker)->has_stale_scores = true;                                                                             \
        if ((ranker)->strategy && (ranker)->ops->callback)                                                             \
            (ranker)->ops->callback((ranker)->strategy, __VA_ARGS__);                                                  \
    } while (0)

void ranker_notify_fetched(struct ranker *ranker, node_t node)
{
    NOTIFY_STRATEGY(ranker, on_fetched, node);
}

void ranker_notify_linked(struct ranker *ranker, node_t node, uint32_t first)
{
    NOTIFY_STRATEGY(ranker, on_linked, node, first);
}

void ranker_notify_labelled(struct ranker *ranker, node_t node, enum label previous_label)
{
    NOTIFY_STRATEGY(ranker, on_labelled, node, previous_label);
}

void ranker_notify_preview_changed(struct ranker *ranker, node_t node)
{
    if (node_is_open(&ranker->context.network->nodes[node]))
        NOTIFY_STRATEGY(ranker, on_preview_changed, node);
}

bool ranker_update_scores(struct ranker *ranker)
{
    if (ranker->has_stale_scores)
        ranker->has_stale_scores = ranker->ops->update_scores && !ranker->ops->update_scores(ranker->strategy);
    return !ranker->has_stale_scores;
}

void ranker_finish_update(struct ranker *ranker)
{
    while (!ranker_update_scores(ranker))
        continue;
}

node_t ranker_select_node(struct ranker *ranker)
{
    return ranker->ops->select_node ? ranker->ops->select_node(ranker->strategy)
                                    : frontier_get_best(ranker->context.frontier);
}
