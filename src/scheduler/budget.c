#include "scheduler/budget.h"

#include <glib.h>

/* A fast crawl reserves ahead, by twice what it completed in the last two intervals, so that it need not wait for each
 * commit. A slow one reserves only the requests that are ready. */
constexpr int64_t RATE_INTERVAL_MS = 25;
constexpr int64_t UNSETTLED_MAX_REQUESTS = 128;
constexpr int64_t UNSETTLED_BUDGET_DIVISOR = 25;

struct budget {
    bool is_stored;
    struct usage limit, used;
    struct usage granted, requested; /* the reservation on disk, and the one being committed */
    struct usage demand;
    struct usage completed[2]; /* in the current and the previous interval */
    int64_t interval_end, in_flight_count;
};

struct budget *budget_new(bool is_stored)
{
    struct usage unlimited = {UNLIMITED, UNLIMITED, UNLIMITED};
    struct budget budget = {is_stored, unlimited, .granted = is_stored ? (struct usage){} : unlimited};
    return g_memdup2(&budget, sizeof budget);
}

void budget_free(struct budget *budget)
{
    g_free(budget);
}

void budget_set_limit(struct budget *budget, struct usage limit)
{
    budget->limit = limit;
}

void budget_restore(struct budget *budget, struct usage reservation)
{
    budget->used = budget->granted = budget->requested = reservation;
}

struct usage budget_get_usage(const struct budget *budget)
{
    return budget->used;
}

/* The most requests that may be reserved beyond those in flight. It bounds what a crash forfeits. */
static int64_t get_max_headroom(const struct budget *budget)
{
    int64_t max_unsettled = MAX(UNSETTLED_MAX_REQUESTS, 2 * (budget->in_flight_count + budget->demand.requests));
    return MAX(MIN(max_unsettled, MAX(budget->limit.requests / UNSETTLED_BUDGET_DIVISOR, 2)) - budget->in_flight_count,
               0);
}

static struct usage get_surplus(const struct budget *budget)
{
    int64_t requests = budget->completed[0].requests + budget->completed[1].requests;
    if (requests < 2)
        return (struct usage){};
    int64_t surplus = MIN(2 * (requests - 1), get_max_headroom(budget));
    int64_t credits = (budget->completed[0].credits + budget->completed[1].credits) * surplus / requests;
    return (struct usage){surplus, MIN(credits, budget->limit.credits / UNSETTLED_BUDGET_DIVISOR)};
}

int64_t budget_begin_pass(struct budget *budget, int64_t now)
{
    if (!budget->is_stored)
        return UNLIMITED;
    budget->demand = (struct usage){};
    if (now >= budget->interval_end) {
        budget->completed[1] = now < budget->interval_end + RATE_INTERVAL_MS ? budget->completed[0] : (struct usage){};
        budget->completed[0] = (struct usage){};
        budget->interval_end = now + RATE_INTERVAL_MS;
    }
    return get_surplus(budget).requests ? budget->interval_end : UNLIMITED;
}

static bool covers_request(struct usage limit, struct usage used, struct usage price)
{
    return used.requests < limit.requests && (!price.credits || price.credits <= limit.credits - used.credits) &&
           (!price.tokens || price.tokens <= limit.tokens - used.tokens);
}

bool budget_can_afford(const struct budget *budget, struct usage price)
{
    return covers_request(budget->limit, budget->used, price);
}

bool budget_is_reserved(const struct budget *budget, struct usage price)
{
    return covers_request(budget->granted, budget->used, price);
}

static void add_request(struct usage *usage, struct usage price)
{
    usage->requests++;
    usage->credits += price.credits;
    usage->tokens += price.tokens;
}

void budget_add_demand(struct budget *budget, struct usage price)
{
    add_request(&budget->demand, price);
}

void budget_charge(struct budget *budget, struct usage price)
{
    add_request(&budget->used, price);
    budget->in_flight_count++;
}

void budget_settle(struct budget *budget, struct usage price, struct usage refund)
{
    budget->in_flight_count--;
    budget->used.requests -= refund.requests;
    budget->used.credits -= refund.credits;
    budget->used.tokens -= refund.tokens;
    if (!refund.requests)
        add_request(&budget->completed[0], price);
}

static int64_t add_headroom(int64_t used, int64_t headroom, int64_t limit)
{
    return MAX(used, MIN(limit, used + headroom));
}

static struct usage compute_reservation(const struct budget *budget, bool is_active)
{
    struct usage surplus = is_active ? get_surplus(budget) : (struct usage){};
    int64_t demand = MIN(budget->demand.requests, get_max_headroom(budget));
    return (struct usage){
        add_headroom(budget->used.requests, MAX(demand, surplus.requests), budget->limit.requests),
        add_headroom(budget->used.credits, MAX(budget->demand.credits, surplus.credits), budget->limit.credits),
        add_headroom(budget->used.tokens, budget->demand.tokens, budget->limit.tokens)};
}

bool budget_has_changes(const struct budget *budget, bool is_active)
{
    struct usage reservation = compute_reservation(budget, is_active);
    return reservation.requests != budget->requested.requests || reservation.credits != budget->requested.credits ||
           reservation.tokens != budget->requested.tokens;
}

bool budget_needs_commit(const struct budget *budget)
{
    return budget->demand.requests ||
           2 * (budget->granted.requests - budget->used.requests) < get_surplus(budget).requests;
}

struct usage budget_take_reservation(struct budget *budget, bool is_active)
{
    /* A smaller reservation binds at once, and a larger one only when it is on disk. */
    budget->requested = compute_reservation(budget, is_active);
    budget->granted.requests = MIN(budget->granted.requests, budget->requested.requests);
    budget->granted.credits = MIN(budget->granted.credits, budget->requested.credits);
    budget->granted.tokens = MIN(budget->granted.tokens, budget->requested.tokens);
    return budget->requested;
}

void budget_confirm_commit(struct budget *budget)
{
    budget->granted = budget->requested;
}
