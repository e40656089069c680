#include "scheduler/retry_policy.h"

#include "http/retry.h"

constexpr uint32_t QUICK_ATTEMPTS = 3;
constexpr uint32_t UNREADABLE_SERVICE_ATTEMPTS = 5;
constexpr uint32_t OPENING_STREAK = 3;
constexpr uint32_t THROTTLED_WINDOW_FACTOR = 5;
constexpr uint32_t REFUSAL_WINDOW_DIVISOR = 4;

void circuit_breaker_reset(struct circuit_breaker *breaker)
{
    *breaker = (struct circuit_breaker){breaker->success_count};
}

void circuit_breaker_record_success(struct circuit_breaker *breaker)
{
    circuit_breaker_reset(breaker);
    breaker->success_count++;
}

static void mark_unavailable(struct circuit_breaker *breaker)
{
    circuit_breaker_reset(breaker);
    breaker->is_unavailable = true;
}

void circuit_breaker_record_evidence(struct circuit_breaker *breaker)
{
    if (breaker->needs_evidence)
        mark_unavailable(breaker);
}

void circuit_breaker_record_probe_failure(struct circuit_breaker *breaker, const struct retry_context *context,
                                          const struct fetch_outcome *outcome)
{
    /* If the other endpoint failed too, the whole source is down, which is waited out. */
    if (!breaker->is_open || breaker->needs_evidence || outcome->status == FETCH_THROTTLED) {
        breaker->opened_at = context->now;
        breaker->evidence_mark = context->evidence;
    }
    int64_t deadline = context->can_be_unavailable ? breaker->opened_at + context->window_ms : INT64_MAX;
    if (context->now >= deadline && breaker->evidence_mark != context->evidence) {
        mark_unavailable(breaker);
        return;
    }
    breaker->is_open = true;
    breaker->needs_evidence = context->now >= deadline;
    breaker->evidence_mark = context->evidence;
    breaker->probe_count++;
    breaker->next_probe_at = MAX(MIN(context->now + retry_get_delay_ms(breaker->probe_count + 1), deadline),
                                 context->now + outcome->limits.wait_ms);
}

bool retry_needs_probe(const struct retry_state *state, uint64_t evidence)
{
    return state->needs_evidence && state->evidence_mark == evidence;
}

void retry_reset(struct retry_state *state)
{
    *state = (struct retry_state){MIN(state->attempt_count, 1), .evidence_mark = state->evidence_mark};
}

static int64_t get_window_ms(const struct retry_context *context, enum fetch_status status)
{
    return status == FETCH_THROTTLED ? context->window_ms * THROTTLED_WINDOW_FACTOR
           : status == FETCH_FAILED  ? context->window_ms / REFUSAL_WINDOW_DIVISOR
                                     : context->window_ms;
}

enum retry_decision retry_handle_failure(struct retry_state *state, struct circuit_breaker *breaker,
                                         const struct retry_context *context, const struct request *request,
                                         const struct response *response, const struct fetch_outcome *outcome)
{
    bool is_refusal = outcome->status == FETCH_FAILED;
    bool has_evidence = state->attempt_count && state->evidence_mark != context->evidence;
    state->attempt_count++;
    state->evidence_mark = context->evidence;
    state->is_isolated |= has_evidence;
    state->not_before = context->now + MAX(retry_get_delay_ms(state->attempt_count), outcome->limits.wait_ms);

    /* A service that answers, but has never answered properly, is misconfigured rather than down. */
    if (!context->has_worked && (is_refusal || outcome->status == FETCH_UNREADABLE)) {
        circuit_breaker_reset(breaker);
        return is_refusal || state->attempt_count >= UNREADABLE_SERVICE_ATTEMPTS ? RETRY_NEVER : RETRY_SOON;
    }

    bool extends_streak = state->attempt_count == 1 && ++breaker->failure_streak >= OPENING_STREAK;
    if (!breaker->is_unavailable && (breaker->is_open ? context->is_probe : extends_streak || !response->sent))
        circuit_breaker_record_probe_failure(breaker, context, outcome);
    if (breaker->is_unavailable && outcome->status != FETCH_THROTTLED)
        return RETRY_NEVER;
    if (breaker->is_open) {
        state->not_before = context->now + outcome->limits.wait_ms;
        return RETRY_LATER;
    }

    if (!state->is_window_started)
        state->window_start = context->now;
    state->is_window_started = true;
    int64_t deadline = state->window_start + get_window_ms(context, outcome->status);
    uint32_t max_attempts = request->is_optional ? QUICK_ATTEMPTS : is_refusal ? context->refusal_attempts : 0;
    if (max_attempts ? state->attempt_count >= max_attempts
                     : has_evidence && context->now >= deadline && state->attempt_count >= QUICK_ATTEMPTS)
        return RETRY_NEVER;

    if (context->now < deadline)
        state->not_before = MAX(MIN(state->not_before, deadline), context->now + outcome->limits.wait_ms);
    bool is_delayed = state->attempt_count >= QUICK_ATTEMPTS;
    state->needs_evidence = is_delayed && (!state->is_isolated || state->not_before >= deadline);
    return is_delayed ? RETRY_LATER : RETRY_SOON;
}
