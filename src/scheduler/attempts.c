/* Decides from a response whether its action has succeeded, is retried or is abandoned. */
#include "http/retry.h"
#include "scheduler/queues.h"

/* A shorter wait is ordinary rate limiting, and does not make the session "waiting". */
constexpr int64_t QUOTA_WAIT_MS = 1000;
constexpr unsigned BLOCKED_HOSTS_MAX = 3;

static void close_host(struct scheduler *scheduler, struct channel *channel, int64_t until)
{
    if (!channel->is_closed)
        g_ptr_array_add(scheduler->closed_hosts, channel);
    channel->is_closed = true;
    channel->closed_until = until;
    scheduler->state.next_opening_time = MIN(scheduler->state.next_opening_time, until);
}

static void settle_charge(struct scheduler *scheduler, const struct action *action, const struct response *response,
                          const struct fetch_outcome *outcome)
{
    int64_t price = action->request->credits;
    struct usage cost = {response->sent, !response->sent         ? 0
                                         : outcome->credits >= 0 ? MIN(outcome->credits, price)
                                                                 : price};
    /* A server that reports more tokens than were reserved is believed, so that the usage stays true. */
    cost.tokens = !response->sent ? 0 : outcome->tokens >= 0 ? outcome->tokens : action->request->tokens;
    budget_settle(scheduler->budget, get_price(action->request),
                  (struct usage){1 - cost.requests, price - cost.credits, action->request->tokens - cost.tokens});
    if (action->source == NO_SOURCE)
        return;
    scheduler->pools[action->source].usage.requests += cost.requests;
    scheduler->pools[action->source].usage.credits += cost.credits;
}

static void record_success(struct scheduler *scheduler, struct entry *entry)
{
    struct channel *channel = entry->channel;
    struct pool *pool = &scheduler->pools[channel->pool];
    pool->success_count += channel->kind != CHANNEL_KIND_JUDGE;
    if (entry->is_foreign_probe) {
        circuit_breaker_record_evidence(&channel->breaker);
        return;
    }
    if (channel->breaker.is_open && channel->breaker.probe_count > 1) /* a probe failed, so it was a real outage */
        for (GList *link = channel->queue.head; link; link = link->next)
            retry_reset(&((struct entry *)link->data)->retry);
    circuit_breaker_record_success(&channel->breaker);
    if (channel->kind != CHANNEL_KIND_JUDGE)
        pool->last_working_channel = channel;
}

static void wait_for_quota(struct entry *entry, const struct response *response, const char *reason, int64_t now,
                           int64_t wait_ms)
{
    entry->quota_until = now + wait_ms;
    entry->quota_cause = wait_ms < QUOTA_WAIT_MS                      ? WAIT_NONE
                         : response->transport == TRANSPORT_NO_WORKER ? WAIT_WORKERS
                                                                      : WAIT_QUOTA;
    g_free(entry->quota_reason);
    entry->quota_reason = g_strdup(reason);
}

static enum attempt_status handle_refused_address(struct scheduler *scheduler, const struct channel *channel)
{
    /* Any link of a website may lead to a private address, but not all of its seeds. */
    struct pool *pool = &scheduler->pools[channel->pool];
    if (channel->kind == CHANNEL_KIND_HOST && (pool->success_count || ++pool->blocked_host_count < BLOCKED_HOSTS_MAX))
        return ATTEMPT_ABANDONED;
    pool->blocked_host_count = 0;
    return ATTEMPT_FATAL;
}

static enum attempt_status handle_failure(struct scheduler *scheduler, struct entry *entry,
                                          const struct response *response, const struct fetch_outcome *outcome,
                                          int64_t now)
{
    struct channel *channel = entry->channel;
    struct retry_context context = queues_make_retry_context(scheduler, entry, now);
    g_free(channel->last_error);
    scheduler->state.retry_reason = channel->last_error = g_strdup(outcome->reason);
    if (entry->action.kind == ACTION_PROBE) {
        circuit_breaker_record_probe_failure(&channel->breaker, &context, outcome);
        return ATTEMPT_ABANDONED;
    }
    if (response->transport == TRANSPORT_REFUSED && !entry->action.request->redirects)
        return handle_refused_address(scheduler, channel);
    if (outcome->status == FETCH_FAILED && (channel->kind == CHANNEL_KIND_HOST || response->status / 100 != 4)) {
        if (context.is_probe &&
            response->sent) /* any page may be forbidden, and the refusal shows that the host is up */
            circuit_breaker_reset(&channel->breaker);
        return ATTEMPT_ABANDONED;
    }

    enum retry_decision decision =
        retry_handle_failure(&entry->retry, &channel->breaker, &context, entry->action.request, response, outcome);
    if (decision == RETRY_NEVER)
        return ATTEMPT_ABANDONED;
    queues_set_retrying(scheduler, entry, true);
    if (outcome->limits.wait_ms)
        wait_for_quota(entry, response, outcome->reason, now, outcome->limits.wait_ms);
    if (decision == RETRY_LATER)
        queues_release_slot(scheduler, entry);
    return decision == RETRY_LATER ? ATTEMPT_DELAYED : ATTEMPT_REQUEUED;
}

static bool should_split(const struct entry *entry, const struct response *response,
                         const struct fetch_outcome *outcome)
{
    return response->sent && outcome->status != FETCH_THROTTLED &&
           (retry_is_too_heavy(response) || entry->retry.attempt_count > 1);
}

struct attempt_result scheduler_handle_response(struct scheduler *scheduler, struct action *action,
                                                const struct response *response, const struct fetch_outcome *outcome,
                                                int64_t now)
{
    struct entry *entry = (struct entry *)action;
    struct channel *channel = entry->channel;
    struct pool *pool = &scheduler->pools[channel->pool];
    entry->is_sent = false;
    scheduler->state.in_flight_count--;
    pool->in_flight_count--;
    pool->open_probe_count -= entry->is_outage_probe;
    queues_enqueue_entry(scheduler, entry);
    if (!action->is_free)
        settle_charge(scheduler, action, response, outcome);
    int64_t wait_ms = MAX(outcome->limits.wait_ms, response->ready_in_ms);
    if (channel->kind == CHANNEL_KIND_HOST && wait_ms > 0 && !entry->is_foreign_probe)
        close_host(scheduler, channel, now + wait_ms);

    struct attempt_result result = {ATTEMPT_REQUEUED};
    bool was_open = channel->breaker.is_open;
    if (outcome->status == FETCH_WAIT) {
        wait_for_quota(entry, response, outcome->reason, now, wait_ms ? wait_ms : QUOTA_WAIT_MS);
    } else if (outcome->status == FETCH_DENIED) {
        result.status = ATTEMPT_FATAL;
    } else if (outcome->status == FETCH_OK) {
        result =
            (struct attempt_result){ATTEMPT_SUCCEEDED, .has_recovered = !action->is_free && !entry->is_foreign_probe &&
                                                                        channel->breaker.is_unavailable};
        entry->has_succeeded = !action->is_free && !entry->is_foreign_probe;
        if (!action->is_free)
            record_success(scheduler, entry);
    } else {
        result.status = handle_failure(scheduler, entry, response, outcome, now);
        result.should_split = result.status != ATTEMPT_FATAL && should_split(entry, response, outcome);
    }

    if (channel->probe == entry && outcome->status != FETCH_WAIT && result.status != ATTEMPT_FATAL)
        channel->probe = nullptr;
    for (GList *link = channel->queue.head; link && !was_open && channel->breaker.is_open; link = link->next)
        queues_release_slot(scheduler, link->data);
    queues_publish_host_state(scheduler, channel);
    if (action->kind != ACTION_PROBE || result.status == ATTEMPT_FATAL)
        return result;
    if (outcome->status != FETCH_WAIT)
        scheduler_remove(scheduler, action);
    return (struct attempt_result){ATTEMPT_PROBED};
}
