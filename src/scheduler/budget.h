/* The budget of requests, credits and tokens, which holds across a crash.
 *
 * Each commit stores a reservation: the usage so far, plus the requests that may be sent before the next commit.
 * Nothing beyond the stored reservation is sent, and after a crash all of it counts as used. */
#pragma once

#include <stdint.h>

constexpr int64_t UNLIMITED = INT64_MAX;

struct usage {
    int64_t requests, credits, tokens;
};

struct budget;

/* A budget that is not stored needs no reservations. */
struct budget *budget_new(bool is_stored);
void budget_free(struct budget *budget);
void budget_set_limit(struct budget *budget, struct usage limit);
void budget_restore(struct budget *budget, struct usage reservation);
struct usage budget_get_usage(const struct budget *budget);

/* Starts a scheduler pass. Returns when the reservation can shrink, or UNLIMITED. */
int64_t budget_begin_pass(struct budget *budget, int64_t now);
/* A `price` is that of one request, so its `requests` is ignored. */
bool budget_can_afford(const struct budget *budget, struct usage price);
bool budget_is_reserved(const struct budget *budget, struct usage price);
/* Asks for the next reservation to cover a request that is ready to be sent. */
void budget_add_demand(struct budget *budget, struct usage price);
void budget_charge(struct budget *budget, struct usage price);
/* The response to a charged request has come. `refund` is the part of the charge that was not used. */
void budget_settle(struct budget *budget, struct usage price, struct usage refund);

/* An inactive session reserves only for requests that are waiting. */
bool budget_has_changes(const struct budget *budget, bool is_active);
/* Whether sending has stopped, or soon will, for lack of a reservation. */
bool budget_needs_commit(const struct budget *budget);
struct usage budget_take_reservation(struct budget *budget, bool is_active);
void budget_confirm_commit(struct budget *budget);
