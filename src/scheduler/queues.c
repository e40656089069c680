#include "scheduler/queues.h"

#include "base/array.h"

constexpr int IMMEDIATE_PAGES = 10;
/* While an endpoint has never worked, up to this many nodes take turns as its probe. */
constexpr unsigned PROBE_CANDIDATES_MAX = 64;
constexpr unsigned JUDGE_PROBE_CANDIDATES_MAX = 8;

static struct channel *add_channel(struct scheduler *scheduler, enum channel_kind kind, uint8_t pool)
{
    struct channel *channel = g_new(struct channel, 1);
    *channel = (struct channel){scheduler->channels->len, kind, pool, .busy_link.data = channel};
    g_ptr_array_add(scheduler->channels, channel);
    return channel;
}

static void free_channel(void *data)
{
    struct channel *channel = data;
    request_free(channel->probe_request);
    g_free(channel->last_error);
    g_free(channel);
}

static void free_entry(struct entry *entry)
{
    request_free(entry->action.request);
    g_free(entry->action.nodes);
    g_free(entry->quota_reason);
    g_free(entry);
}

struct scheduler *scheduler_new(struct journal *journal, struct budget *budget, struct scheduler_hooks hooks)
{
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){journal,
                                    budget,
                                    hooks,
                                    .state.wake_time = UNLIMITED,
                                    .channels = g_ptr_array_new_with_free_func(free_channel),
                                    .closed_hosts = g_ptr_array_new(),
                                    .state.next_opening_time = UNLIMITED};
    for (uint32_t number = 0; number < CHANNEL_JUDGE; number++)
        add_channel(scheduler, CHANNEL_KIND_RECORDS, number % SOURCES_MAX);
    for (uint32_t number = CHANNEL_JUDGE; number <= CHANNEL_EMBEDDINGS; number++)
        add_channel(scheduler, CHANNEL_KIND_JUDGE, 0);
    return scheduler;
}

void scheduler_free(struct scheduler *scheduler)
{
    while (scheduler->entries.length)
        free_entry(g_queue_pop_head_link(&scheduler->entries)->data);
    for (struct pool *pool = scheduler->pools; pool < scheduler->pools + scheduler->pool_count; pool++) {
        idmap_free(pool->channel_keys);
        g_ptr_array_unref(pool->keyed_channels);
    }
    g_ptr_array_unref(scheduler->channels);
    g_ptr_array_unref(scheduler->closed_hosts);
    g_free(scheduler);
}

void scheduler_configure_pool(struct scheduler *scheduler, uint8_t source, struct pool_options options)
{
    if (source == scheduler->pool_count)
        scheduler->pools[scheduler->pool_count++] =
            (struct pool){.channel_keys = idmap_new(), .keyed_channels = g_ptr_array_new()};
    scheduler->pools[source].options = options;
}

uint8_t scheduler_get_pool_count(const struct scheduler *scheduler)
{
    return scheduler->pool_count;
}

uint32_t scheduler_get_channel(struct scheduler *scheduler, uint8_t source, const char *key, size_t length)
{
    struct pool *pool = &scheduler->pools[source];
    uint32_t index = idmap_add(pool->channel_keys, key, length);
    enum channel_kind kind = pool->options.host_concurrency ? CHANNEL_KIND_HOST : CHANNEL_KIND_ENDPOINT;
    if (index == pool->keyed_channels->len)
        g_ptr_array_add(pool->keyed_channels, add_channel(scheduler, kind, source));
    return ((struct channel *)pool->keyed_channels->pdata[index])->number;
}

bool scheduler_has_channel_worked(const struct scheduler *scheduler, uint32_t number)
{
    const struct channel *channel = scheduler->channels->pdata[number];
    const struct pool *pool = &scheduler->pools[channel->pool];
    return channel->kind == CHANNEL_KIND_JUDGE ? channel->breaker.success_count
                                               : pool->success_count || pool->options.has_worked;
}

bool scheduler_is_channel_open(const struct scheduler *scheduler, uint32_t number)
{
    const struct channel *channel = scheduler->channels->pdata[number];
    if (channel->is_closed || (channel->kind == CHANNEL_KIND_HOST &&
                               channel->slot_count >= scheduler->pools[channel->pool].options.host_concurrency))
        return false;
    if (!channel->breaker.is_open)
        return true;
    /* Only the nodes that were tried so far may be failing, so each probe is a new one. */
    unsigned max_count = channel->kind == CHANNEL_KIND_JUDGE ? JUDGE_PROBE_CANDIDATES_MAX : PROBE_CANDIDATES_MAX;
    return !scheduler_has_channel_worked(scheduler, number) &&
           channel->entry_count < MIN(channel->breaker.probe_count + channel->breaker.failure_streak, max_count);
}

void queues_publish_host_state(struct scheduler *scheduler, const struct channel *channel)
{
    if (channel->kind == CHANNEL_KIND_HOST)
        scheduler->hooks.set_host_open(scheduler->hooks.owner, channel->number,
                                       scheduler_is_channel_open(scheduler, channel->number));
}

void queues_enqueue_entry(struct scheduler *scheduler, struct entry *entry)
{
    GQueue *queue = &entry->channel->queue;
    if (!queue->length)
        g_queue_push_tail_link(&scheduler->busy_channels, &entry->channel->busy_link);
    GList *next = queue->tail && ((struct entry *)queue->tail->data)->order > entry->order ? queue->head : nullptr;
    while (next && ((struct entry *)next->data)->order <= entry->order)
        next = next->next;
    g_queue_insert_before_link(queue, next, &entry->queue_link);
}

void queues_dequeue_entry(struct scheduler *scheduler, struct entry *entry)
{
    g_queue_unlink(&entry->channel->queue, &entry->queue_link);
    if (!entry->channel->queue.length)
        g_queue_unlink(&scheduler->busy_channels, &entry->channel->busy_link);
}

void queues_set_reservation(struct scheduler *scheduler, struct entry *entry, bool reserves_nodes)
{
    reserves_nodes &= entry->action.kind == ACTION_FETCH;
    scheduler->state.reserved_node_count += (reserves_nodes - entry->reserves_nodes) * entry->action.node_count;
    entry->reserves_nodes = reserves_nodes;
}

void queues_release_slot(struct scheduler *scheduler, struct entry *entry)
{
    entry->channel->slot_count -= entry->holds_slot;
    entry->holds_slot = false;
    if (entry->channel->kind == CHANNEL_KIND_HOST) /* other hosts may use its share of the node budget */
        queues_set_reservation(scheduler, entry, false);
}

void queues_set_retrying(struct scheduler *scheduler, struct entry *entry, bool is_retrying)
{
    scheduler->state.retrying_count += is_retrying - entry->is_retrying;
    entry->is_retrying = is_retrying;
}

struct entry *queues_add_entry(struct scheduler *scheduler, struct action action, uint64_t order)
{
    struct entry *entry = g_new(struct entry, 1);
    struct channel *channel = scheduler->channels->pdata[action.channel];
    *entry = (struct entry){action, channel, {entry}, {entry}, order, .holds_slot = true};
    channel->entry_count++;
    channel->slot_count++;
    queues_set_reservation(scheduler, entry, true);
    if (channel->breaker.is_open)
        queues_release_slot(scheduler, entry);
    g_queue_push_tail_link(&scheduler->entries, &entry->all_link);
    scheduler->state.action_count++;
    queues_publish_host_state(scheduler, channel);
    return entry;
}

struct action *scheduler_add(struct scheduler *scheduler, struct action action, const struct action *parent,
                             uint32_t stored_number)
{
    bool is_held =
        action.kind == ACTION_EXPAND && action.request->page > IMMEDIATE_PAGES && !action.request->is_optional;
    action.is_forced &= !is_held;
    uint64_t order = parent && !is_held ? ((const struct entry *)parent)->order : ++scheduler->last_order;
    struct entry *entry = queues_add_entry(scheduler, action, order);
    entry->stored_number = stored_number;
    scheduler->last_stored_number = MAX(scheduler->last_stored_number, stored_number);
    entry->is_held = is_held;
    scheduler->state.held_page_count += is_held;
    if (is_held)
        g_queue_push_tail_link(&scheduler->held_pages, &entry->queue_link);
    else
        queues_enqueue_entry(scheduler, entry);
    return &entry->action;
}

bool scheduler_release_page(struct scheduler *scheduler)
{
    if (!scheduler->held_pages.length)
        return false;
    struct entry *entry = g_queue_pop_head_link(&scheduler->held_pages)->data;
    entry->is_held = false;
    entry->order = ++scheduler->last_order;
    scheduler->state.held_page_count--;
    queues_enqueue_entry(scheduler, entry);
    return true;
}

static void retain_probe_request(struct entry *entry)
{
    struct channel *channel = entry->channel;
    if (channel->probe_request && channel->probe_request->credits < entry->action.request->credits)
        return;
    request_free(channel->probe_request);
    struct request *request = channel->probe_request = g_steal_pointer(&entry->action.request);
    if (request->probe_body) {
        g_free(request->body);
        request->body = g_steal_pointer(&request->probe_body);
    }
}

void scheduler_remove(struct scheduler *scheduler, struct action *action)
{
    struct entry *entry = (struct entry *)action;
    struct channel *channel = entry->channel;
    if (entry->is_held) {
        g_queue_unlink(&scheduler->held_pages, &entry->queue_link);
        scheduler->state.held_page_count--;
    } else {
        queues_dequeue_entry(scheduler, entry);
    }
    queues_release_slot(scheduler, entry);
    queues_set_reservation(scheduler, entry, false);
    queues_set_retrying(scheduler, entry, false);
    if (channel->probe == entry)
        channel->probe = nullptr;
    if (!--channel->entry_count && channel->breaker.is_open) /* nothing is left that would cause a probe */
        circuit_breaker_reset(&channel->breaker);
    queues_publish_host_state(scheduler, channel);
    if (entry->has_succeeded)
        retain_probe_request(entry);
    if (entry->stored_number)
        journal_add(scheduler->journal, (struct change){CHANGE_ACTION_REMOVED, NO_NODE, entry->stored_number});
    g_queue_unlink(&scheduler->entries, &entry->all_link);
    scheduler->state.action_count--;
    free_entry(entry);
}

GPtrArray *scheduler_list_actions(const struct scheduler *scheduler)
{
    GPtrArray *actions = g_ptr_array_sized_new(scheduler->entries.length);
    for (const GList *link = scheduler->entries.head; link; link = link->next)
        g_ptr_array_add(actions, link->data);
    return actions;
}

bool scheduler_is_sent(const struct action *action)
{
    return ((const struct entry *)action)->is_sent;
}

void scheduler_retry_now(struct scheduler *scheduler)
{
    for (GList *link = scheduler->entries.head; link; link = link->next) {
        struct entry *entry = link->data;
        entry->quota_until = 0;
        retry_reset(&entry->retry);
    }
    for (unsigned i = 0; i < scheduler->channels->len; i++) {
        struct channel *channel = scheduler->channels->pdata[i];
        if (!channel->probe)
            circuit_breaker_reset(&channel->breaker);
        queues_publish_host_state(scheduler, channel);
    }
}

void scheduler_reset_judge_channel(struct scheduler *scheduler)
{
    struct channel *channel = scheduler->channels->pdata[CHANNEL_JUDGE];
    g_clear_pointer(&channel->probe_request, request_free);
    channel->breaker = (struct circuit_breaker){};
}

uint32_t scheduler_count_judge_actions(const struct scheduler *scheduler)
{
    return ((const struct channel *)scheduler->channels->pdata[CHANNEL_JUDGE])->entry_count;
}

void scheduler_journal_actions(struct scheduler *scheduler)
{
    for (GList *link = scheduler->entries.head; link; link = link->next) {
        struct entry *entry = link->data;
        const struct action *action = &entry->action;
        if (entry->stored_number || (action->kind != ACTION_EXPAND && action->kind != ACTION_SEARCH))
            continue;
        entry->stored_number = ++scheduler->last_stored_number;
        g_autoptr(json_t) request = request_to_json(action->request);
        g_autofree char *text = json_to_text(request);
        journal_add(scheduler->journal,
                    (struct change){CHANGE_ACTION, NO_NODE, entry->stored_number, .bytes = action->nodes,
                                    .size = action->node_count * sizeof(node_t),
                                    .action = {action->kind, action->source, action->origin, text}});
    }
}

/* Hosts are independent, but one that has never answered is judged by the others. */
uint64_t queues_get_evidence(const struct scheduler *scheduler, const struct channel *channel)
{
    bool is_self_contained =
        channel->kind == CHANNEL_KIND_JUDGE || (channel->kind == CHANNEL_KIND_HOST && channel->breaker.success_count);
    return is_self_contained ? channel->breaker.success_count : scheduler->pools[channel->pool].success_count;
}

struct retry_context queues_make_retry_context(const struct scheduler *scheduler, const struct entry *entry,
                                               int64_t now)
{
    const struct channel *channel = entry->channel;
    const struct pool_options *options = &scheduler->pools[channel->pool].options;
    bool has_worked = scheduler_has_channel_worked(scheduler, channel->number);
    return (struct retry_context){
        .now = now,
        .window_ms = options->retry_window_ms,
        .evidence = queues_get_evidence(scheduler, channel),
        .has_worked = has_worked,
        .can_be_unavailable = has_worked && (channel->kind == CHANNEL_KIND_ENDPOINT ||
                                             (channel->kind == CHANNEL_KIND_HOST && !channel->breaker.success_count)),
        .is_probe = channel->probe == entry,
        .refusal_attempts = entry->action.kind == ACTION_EXPAND   ? 0
                            : channel->kind == CHANNEL_KIND_JUDGE ? 1
                                                                  : options->refusal_attempts,
    };
}

const struct pool_state *scheduler_get_pool_state(const struct scheduler *scheduler, uint8_t source)
{
    return &scheduler->pools[source].state;
}

const struct scheduler_state *scheduler_get_state(const struct scheduler *scheduler)
{
    return &scheduler->state;
}

struct usage scheduler_get_usage(const struct scheduler *scheduler, uint8_t source)
{
    return scheduler->pools[source].usage;
}

void scheduler_restore_usage(struct scheduler *scheduler, uint8_t source, struct usage usage)
{
    scheduler->pools[source].usage = usage;
}
