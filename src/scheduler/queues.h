/* The scheduler's pools, channels and queued entries. Private to this directory. */
#pragma once

#include "graph/idmap.h"
#include "scheduler/retry_policy.h"
#include "scheduler/scheduler.h"

enum channel_kind : uint8_t { CHANNEL_KIND_RECORDS, CHANNEL_KIND_ENDPOINT, CHANNEL_KIND_HOST, CHANNEL_KIND_JUDGE };

struct channel {
    uint32_t number;
    enum channel_kind kind;
    uint8_t pool;
    GQueue queue;    /* of entries that are not in flight, by `order` */
    GList busy_link; /* in `busy_channels` while the queue is not empty */
    uint32_t entry_count, slot_count;
    bool is_closed; /* listed in `closed_hosts` */
    int64_t closed_until;
    struct circuit_breaker breaker;
    struct entry *probe;           /* queued or in flight */
    struct request *probe_request; /* the cheapest recent request that succeeded */
    char *last_error;
};

struct entry {
    struct action action;
    struct channel *channel;
    GList queue_link, all_link;
    uint64_t order;
    uint32_t stored_number; /* 0 until it is journaled */
    struct retry_state retry;
    int64_t quota_until;
    enum wait_cause quota_cause;
    char *quota_reason;
    bool is_sent, is_held, holds_slot, reserves_nodes, is_retrying, has_succeeded;
    bool is_outage_probe;  /* it was sent while the breaker was open */
    bool is_foreign_probe; /* its request belongs to another channel */
};

struct pool {
    struct pool_options options;
    struct pool_state state;
    struct usage usage;
    struct idmap *channel_keys;
    GPtrArray *keyed_channels;
    struct channel *last_working_channel;
    uint64_t success_count;
    uint32_t in_flight_count, open_probe_count, blocked_host_count;
};

struct scheduler {
    struct journal *journal;
    struct budget *budget;
    struct scheduler_hooks hooks;
    struct scheduler_state state;
    struct pool pools[SOURCES_MAX];
    uint8_t pool_count;
    GPtrArray *channels, *closed_hosts;
    GQueue entries, busy_channels, held_pages;
    uint64_t last_order;
    uint32_t last_stored_number;
};

static inline struct usage get_price(const struct request *request)
{
    return (struct usage){1, request->credits, request->tokens};
}

void queues_publish_host_state(struct scheduler *scheduler, const struct channel *channel);
void queues_enqueue_entry(struct scheduler *scheduler, struct entry *entry);
void queues_dequeue_entry(struct scheduler *scheduler, struct entry *entry);
void queues_set_reservation(struct scheduler *scheduler, struct entry *entry, bool reserves_nodes);
void queues_release_slot(struct scheduler *scheduler, struct entry *entry);
void queues_set_retrying(struct scheduler *scheduler, struct entry *entry, bool is_retrying);
struct entry *queues_add_entry(struct scheduler *scheduler, struct action action, uint64_t order);
uint64_t queues_get_evidence(const struct scheduler *scheduler, const struct channel *channel);
struct retry_context queues_make_retry_context(const struct scheduler *scheduler, const struct entry *entry,
                                               int64_t now);
