/* Tells a request that fails from an endpoint that is down, and decides when to retry and when to give up.
 *
 * A request is abandoned only if it fails for the whole retry window although other requests succeed. When several
 * requests fail in a row, the endpoint's circuit breaker opens: only one probe at a time is sent, at growing intervals,
 * and failures during the outage do not count toward any window. An endpoint that stays down for a whole window while
 * the rest of its source works is unavailable: each of its requests is then tried once. */
#pragma once

#include "http/outcome.h"

/* Both structs start zeroed. Only this module changes them. */
struct retry_state {
    uint32_t attempt_count;
    int64_t window_start, not_before;
    uint64_t evidence_mark; /* `evidence` at the last failure */
    bool is_window_started;
    bool is_isolated;    /* another request has succeeded between two of its failures */
    bool needs_evidence; /* its next attempt must follow another request's success */
};

struct circuit_breaker {
    uint64_t success_count;
    uint32_t failure_streak; /* distinct requests since the last success */
    uint32_t probe_count;    /* likewise */
    bool is_open, is_unavailable;
    bool needs_evidence; /* the next probe is to test another endpoint of the source */
    int64_t opened_at, next_probe_at;
    uint64_t evidence_mark;
};

/* What the scheduler knows about a request and its endpoint. */
struct retry_context {
    int64_t now, window_ms;
    uint64_t evidence;         /* the number of successes that would show the service to be up */
    bool has_worked;           /* the service has ever answered properly in this session */
    bool can_be_unavailable;   /* false if the session should wait for the endpoint without limit */
    bool is_probe;             /* the request was sent while the breaker was open */
    uint32_t refusal_attempts; /* allowed for a permanent HTTP error; 0 means a quarter of the window */
};

enum retry_decision : uint8_t {
    RETRY_SOON,  /* the request keeps its slot, so a brief fault does not change the order of fetches */
    RETRY_LATER, /* other work goes on meanwhile */
    RETRY_NEVER,
};

enum retry_decision retry_handle_failure(struct retry_state *state, struct circuit_breaker *breaker,
                                         const struct retry_context *context, const struct request *request,
                                         const struct response *response, const struct fetch_outcome *outcome);
/* Whether a probe must be sent before the request's next attempt. */
bool retry_needs_probe(const struct retry_state *state, uint64_t evidence);
/* Starts the request's window again, after an outage or when the user resumes. */
void retry_reset(struct retry_state *state);

void circuit_breaker_record_success(struct circuit_breaker *breaker);
/* A probe failed, or none was available. */
void circuit_breaker_record_probe_failure(struct circuit_breaker *breaker, const struct retry_context *context,
                                          const struct fetch_outcome *outcome);
/* A probe of another endpoint of the same source succeeded. */
void circuit_breaker_record_evidence(struct circuit_breaker *breaker);
/* Lets requests pass again, without the evidence of a success. */
void circuit_breaker_reset(struct circuit_breaker *breaker);
