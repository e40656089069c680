/* Selects the next action to send, or a probe of a channel that is failing. */
#include "scheduler/queues.h"

static void open_due_hosts(struct scheduler *scheduler, int64_t now)
{
    if (now < scheduler->state.next_opening_time)
        return;
    scheduler->state.next_opening_time = UNLIMITED;
    for (unsigned i = scheduler->closed_hosts->len; i-- > 0;) {
        struct channel *channel = scheduler->closed_hosts->pdata[i];
        if (channel->closed_until > now) {
            scheduler->state.next_opening_time = MIN(scheduler->state.next_opening_time, channel->closed_until);
            continue;
        }
        channel->is_closed = false;
        g_ptr_array_remove_index_fast(scheduler->closed_hosts, i);
        queues_publish_host_state(scheduler, channel);
    }
}

/* A request of another channel that would show whether the source as a whole is up, or nullptr. */
static struct request *find_foreign_probe(const struct scheduler *scheduler, const struct channel *channel)
{
    const struct pool *pool = &scheduler->pools[channel->pool];
    const struct channel *records = scheduler->channels->pdata[channel->pool];
    const struct channel *working = records->probe_request ? records : pool->last_working_channel;
    if (channel->kind == CHANNEL_KIND_JUDGE)
        return nullptr;
    struct request *request = pool->options.host_concurrency || working == records
                                  ? nullptr
                                  : scheduler->hooks.make_probe(scheduler->hooks.owner, channel->pool);
    return request || !working || !working->probe_request ? request : request_copy(working->probe_request);
}

static bool may_send(const struct entry *entry, struct scheduler_limits limits)
{
    bool is_stopped = limits.is_stopped && entry->channel->kind != CHANNEL_KIND_JUDGE;
    return !limits.is_halted && (entry->action.is_forced || (!limits.is_paused && !is_stopped));
}

static bool can_afford(const struct scheduler *scheduler, const struct entry *entry)
{
    return entry->action.is_free || budget_can_afford(scheduler->budget, get_price(entry->action.request));
}

static struct entry *find_least_tried(const struct scheduler *scheduler, struct entry *first,
                                      struct scheduler_limits limits)
{
    struct entry *least_tried = first;
    for (GList *link = first->queue_link.next; link; link = link->next) {
        struct entry *entry = link->data;
        if (entry->retry.attempt_count < least_tried->retry.attempt_count && may_send(entry, limits) &&
            can_afford(scheduler, entry))
            least_tried = entry;
    }
    return least_tried;
}

/* Chooses the channel's probe: a request that is known to have worked, or else a waiting one. The two alternate during
 * an outage, because the known one may have expired. */
static void start_probe(struct scheduler *scheduler, struct entry *waiting, struct scheduler_limits limits, int64_t now)
{
    struct channel *channel = waiting->channel;
    struct circuit_breaker *breaker = &channel->breaker;
    bool is_own = channel->probe_request && !breaker->needs_evidence;
    bool is_foreign =
        !is_own && (breaker->needs_evidence || !breaker->is_open || channel->kind == CHANNEL_KIND_RECORDS);
    bool uses_waiting = breaker->is_open && !breaker->needs_evidence && breaker->probe_count % 2 == 0;
    struct request *request = uses_waiting ? nullptr
                              : is_own     ? request_copy(channel->probe_request)
                              : is_foreign ? find_foreign_probe(scheduler, channel)
                                           : nullptr;
    if (request && !budget_can_afford(scheduler->budget, get_price(request)))
        g_clear_pointer(&request, request_free);

    if (request) {
        struct action action = {ACTION_PROBE, waiting->action.source, request, .channel = channel->number,
                                .is_forced = waiting->action.is_forced};
        channel->probe = queues_add_entry(scheduler, action, 0);
        channel->probe->is_foreign_probe = is_foreign && channel->kind != CHANNEL_KIND_RECORDS;
        queues_enqueue_entry(scheduler, channel->probe);
    } else if (breaker->is_open && !breaker->needs_evidence) {
        channel->probe = find_least_tried(scheduler, waiting, limits);
    } else {
        struct retry_context context = queues_make_retry_context(scheduler, waiting, now);
        circuit_breaker_record_probe_failure(breaker, &context, &(struct fetch_outcome){FETCH_RETRY});
        queues_publish_host_state(scheduler, channel);
    }
}

static void set_wait(struct pool_state *state, struct wait wait)
{
    if (!state->wait.cause || wait.until < state->wait.until)
        state->wait = wait;
}

struct scan {
    struct scheduler_limits limits;
    int64_t now;
    struct entry *next;        /* the ready entry with the lowest order */
    struct entry *needs_probe; /* an entry for which a probe is due */
    bool awaits_reservation;   /* an entry is ready but for its budget reservation */
};

/* Counts an entry that may be sent and is affordable. Returns whether it is ready now. */
static bool scan_entry(struct scheduler *scheduler, struct entry *entry, struct scan *scan)
{
    struct channel *channel = entry->channel;
    struct pool_state *state = &scheduler->pools[channel->pool].state;
    int64_t ready_time =
        MAX(MAX(entry->retry.not_before, entry->quota_until), channel->is_closed ? channel->closed_until : 0);
    bool is_sleeping = ready_time > scan->now;
    state->slot_count += entry->holds_slot && !(is_sleeping && channel->kind == CHANNEL_KIND_HOST);
    if (is_sleeping)
        scheduler->state.wake_time = MIN(scheduler->state.wake_time, ready_time);

    if (entry->quota_until > scan->now && entry->quota_cause)
        set_wait(state, (struct wait){entry->quota_cause, entry->quota_reason,
                                      entry->quota_cause == WAIT_QUOTA ? ready_time : 0});
    else if (is_sleeping && !entry->holds_slot)
        state->delayed_count++;
    else if (!channel->breaker.is_open)
        state->active_count++;
    if (is_sleeping)
        return false;
    if (channel->probe != entry && retry_needs_probe(&entry->retry, queues_get_evidence(scheduler, channel))) {
        scan->needs_probe = channel->probe ? scan->needs_probe : entry;
        return false;
    }
    return entry->reserves_nodes || entry->action.kind != ACTION_FETCH ||
           scheduler->state.reserved_node_count + entry->action.node_count <= scan->limits.node_capacity;
}

static void offer_entry(struct scheduler *scheduler, struct entry *entry, struct scan *scan)
{
    const struct action *action = &entry->action;
    if (!action->is_free && !budget_is_reserved(scheduler->budget, get_price(action->request))) {
        budget_add_demand(scheduler->budget, get_price(action->request));
        scan->awaits_reservation = true;
    } else if (!scan->next || entry->order < scan->next->order) {
        scan->next = entry;
    }
}

static void scan_channel(struct scheduler *scheduler, struct channel *channel, struct scan *scan)
{
    struct pool *pool = &scheduler->pools[channel->pool];
    const struct circuit_breaker *breaker = &channel->breaker;
    int64_t free_count = pool->options.concurrency - pool->in_flight_count, ready_count = 0;
    for (GList *link = channel->queue.head; link && ready_count < MAX(free_count, 1); link = link->next) {
        struct entry *entry = link->data;
        if (!may_send(entry, scan->limits))
            continue;
        if (!can_afford(scheduler, entry)) {
            pool->state.is_starved = true;
            pool->state.lacks_tokens |=
                !budget_can_afford(scheduler->budget, (struct usage){.tokens = entry->action.request->tokens}) &&
                budget_can_afford(scheduler->budget, (struct usage){});
            pool->state.is_fetch_starved |= entry->action.kind == ACTION_FETCH || channel->kind == CHANNEL_KIND_JUDGE;
            entry->action.is_forced &= scheduler->state.in_flight_count > 0;
            channel->probe = channel->probe == entry && entry->action.kind != ACTION_PROBE ? nullptr : channel->probe;
            continue;
        }
        if (breaker->is_open) {
            set_wait(&pool->state,
                     (struct wait){WAIT_SOURCE, channel->last_error, channel->probe ? 0 : breaker->next_probe_at});
            bool has_usable_probe =
                channel->probe && (channel->probe->is_sent || may_send(channel->probe, scan->limits));
            if (!channel->probe && breaker->next_probe_at <= scan->now)
                scan->needs_probe = entry;
            else if (!channel->probe)
                scheduler->state.wake_time = MIN(scheduler->state.wake_time, breaker->next_probe_at);
            else if (!has_usable_probe) /* a forced request needs the probe to go ahead of it */
                channel->probe->action.is_forced = true;
            if (channel->probe && !channel->probe->is_sent && can_afford(scheduler, channel->probe) &&
                scan_entry(scheduler, channel->probe, scan) && free_count > 0)
                offer_entry(scheduler, channel->probe, scan);
            return;
        }
        if (scan_entry(scheduler, entry, scan) && ready_count++ < free_count)
            offer_entry(scheduler, entry, scan);
    }
}

static void send_entry(struct scheduler *scheduler, struct entry *entry)
{
    struct pool *pool = &scheduler->pools[entry->channel->pool];
    queues_dequeue_entry(scheduler, entry);
    queues_set_reservation(scheduler, entry, true);
    entry->is_sent = true;
    scheduler->state.in_flight_count++;
    pool->in_flight_count++;
    pool->open_probe_count += entry->is_outage_probe = entry->channel->breaker.is_open;
    if (!entry->action.is_free)
        budget_charge(scheduler->budget, get_price(entry->action.request));
}

struct action *scheduler_poll(struct scheduler *scheduler, struct scheduler_limits limits, int64_t now)
{
    open_due_hosts(scheduler, now);
    for (;;) {
        struct scan scan = {limits, now};
        scheduler->state.wake_time = MIN(budget_begin_pass(scheduler->budget, now), scheduler->state.next_opening_time);
        for (struct pool *pool = scheduler->pools; pool < scheduler->pools + scheduler->pool_count; pool++)
            pool->state = (struct pool_state){pool->in_flight_count, pool->in_flight_count - pool->open_probe_count};
        for (GList *link = scheduler->busy_channels.head; link; link = link->next)
            scan_channel(scheduler, link->data, &scan);
        /* A source plans deferred previews after its lists, which may make them unnecessary. */
        if (scan.next && scan.awaits_reservation && scan.next->action.is_free && scan.next->action.request->is_optional)
            return nullptr;
        if (scan.next) {
            send_entry(scheduler, scan.next);
            return &scan.next->action;
        }
        if (!scan.needs_probe)
            return nullptr;
        start_probe(scheduler, scan.needs_probe, limits, now);
    }
}
