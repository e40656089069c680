/* The queue of a session's actions. It decides which one is sent next, within the budget and the concurrency, and what
 * happens after a failure. It has no clock: times are milliseconds that the caller passes in.
 *
 * Each source has a pool of slots. Within a pool, a channel is the queue and circuit breaker of one endpoint or host.
 */
#pragma once

#include "http/outcome.h"
#include "journal/journal.h"
#include "scheduler/action.h"
#include "scheduler/budget.h"

constexpr uint32_t SOURCES_MAX = 8;
/* Channel N below SOURCES_MAX carries the record requests of source N. Channel numbers also name frontier queues. */
constexpr uint32_t CHANNEL_IMPORTS = SOURCES_MAX; /* never has actions */
constexpr uint32_t CHANNEL_JUDGE = SOURCES_MAX + 1;
constexpr uint32_t CHANNEL_EMBEDDINGS = SOURCES_MAX + 2; /* is treated like the judge's */

struct pool_options {
    int64_t concurrency;
    int64_t host_concurrency; /* 0 unless the source has many hosts */
    int64_t retry_window_ms;
    uint32_t refusal_attempts; /* for a record request that gets a permanent HTTP error */
    bool has_worked;           /* in an earlier run of the daemon */
};

struct scheduler_hooks {
    void *owner;
    /* A host can take another node, or no longer can. */
    void (*set_host_open)(void *owner, uint32_t channel, bool is_open);
    /* A request to the source that is known to have worked, or nullptr. */
    struct request *(*make_probe)(void *owner, uint8_t source);
};

struct scheduler;

struct scheduler *scheduler_new(struct journal *journal, struct budget *budget, struct scheduler_hooks hooks);
void scheduler_free(struct scheduler *scheduler);
/* Pool 0 also serves the judge, so it is configured even without a source. */
void scheduler_configure_pool(struct scheduler *scheduler, uint8_t source, struct pool_options options);
uint8_t scheduler_get_pool_count(const struct scheduler *scheduler);
/* The channel of a host, or of an endpoint if the source has one host. */
uint32_t scheduler_get_channel(struct scheduler *scheduler, uint8_t source, const char *key, size_t length);

/* Takes the request and the nodes over. A follow-up is sent before later work; `parent` is otherwise nullptr.
 * `stored_number` is 0 unless the action is being restored. */
struct action *scheduler_add(struct scheduler *scheduler, struct action action, const struct action *parent,
                             uint32_t stored_number);
/* Frees an action that is not in flight. */
void scheduler_remove(struct scheduler *scheduler, struct action *action);
/* All actions, as struct action *. The caller frees the array. */
GPtrArray *scheduler_list_actions(const struct scheduler *scheduler);
bool scheduler_is_sent(const struct action *action);
/* Later pages of a long list are held back until this releases one. Returns false if there is none. */
bool scheduler_release_page(struct scheduler *scheduler);
/* Ends every backoff and quota wait. */
void scheduler_retry_now(struct scheduler *scheduler);
/* Forgets whether the judge has worked, since another one replaces it. */
void scheduler_reset_judge_channel(struct scheduler *scheduler);
uint32_t scheduler_count_judge_actions(const struct scheduler *scheduler);
/* Journals the list and search actions that are outstanding and not yet stored. */
void scheduler_journal_actions(struct scheduler *scheduler);

struct scheduler_limits {
    bool is_halted;        /* nothing is sent */
    bool is_paused;        /* only forced actions are sent */
    bool is_stopped;       /* only forced actions and the judge's are sent */
    int64_t node_capacity; /* what is left of the node budget */
};

/* Returns the next action to send, already charged, or nullptr. In that case the two states below are up to date. */
struct action *scheduler_poll(struct scheduler *scheduler, struct scheduler_limits limits, int64_t now);

enum wait_cause : uint8_t { WAIT_NONE, WAIT_QUOTA, WAIT_WORKERS, WAIT_SOURCE, WAIT_REVIEWER, WAIT_STEP };

struct wait {
    enum wait_cause cause;
    const char *reason; /* valid until the scheduler changes */
    int64_t until;      /* or 0 */
};

struct pool_state {
    uint32_t slot_count;    /* in use */
    uint32_t active_count;  /* actions that are in flight, or will be shortly */
    uint32_t delayed_count; /* in a long backoff */
    bool is_starved;        /* the budget cannot pay for some action */
    bool is_fetch_starved;  /* nor for one that is about a record */
    bool lacks_tokens;      /* the budget of tokens is the cause */
    struct wait wait;
};

struct scheduler_state {
    uint32_t action_count, in_flight_count, held_page_count;
    uint32_t reserved_node_count; /* the nodes of record requests, which count toward the node budget */
    uint32_t retrying_count;
    const char *retry_reason;
    int64_t next_opening_time; /* when the next host's delay ends, or UNLIMITED */
    int64_t wake_time;         /* or UNLIMITED */
};

const struct pool_state *scheduler_get_pool_state(const struct scheduler *scheduler, uint8_t source);
const struct scheduler_state *scheduler_get_state(const struct scheduler *scheduler);
struct usage scheduler_get_usage(const struct scheduler *scheduler, uint8_t source);
void scheduler_restore_usage(struct scheduler *scheduler, uint8_t source, struct usage usage);
/* Whether a new action on the channel would be sent soon. */
bool scheduler_is_channel_open(const struct scheduler *scheduler, uint32_t number);
bool scheduler_has_channel_worked(const struct scheduler *scheduler, uint32_t number);

enum attempt_status : uint8_t {
    ATTEMPT_SUCCEEDED, /* the caller records the result, adds its follow-ups, and removes the action */
    ATTEMPT_ABANDONED, /* the caller lists the failure and removes the action */
    ATTEMPT_REQUEUED,
    ATTEMPT_DELAYED, /* requeued after repeated failures */
    ATTEMPT_FATAL,   /* requeued; no request can succeed until the user has acted */
    ATTEMPT_PROBED,  /* the action was the scheduler's own, and may be gone */
};

struct attempt_result {
    enum attempt_status status;
    bool should_split;  /* smaller requests may succeed where this one failed */
    bool has_recovered; /* an endpoint that was unavailable works again */
};

struct attempt_result scheduler_handle_response(struct scheduler *scheduler, struct action *action,
                                                const struct response *response, const struct fetch_outcome *outcome,
                                                int64_t now);
