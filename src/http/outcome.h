/* What a response means for retries, rate limits and charges, apart from its content. */
#pragma once

#include "http/message.h"

enum fetch_status : uint8_t {
    FETCH_OK,
    FETCH_RETRY,      /* 5xx or a timeout: retried with backoff */
    FETCH_UNREADABLE, /* an unusable body: likewise */
    FETCH_THROTTLED,  /* 429: retried with backoff, and never counted against the node */
    FETCH_WAIT,       /* an exhausted quota: retried after `wait_ms`, without limit */
    FETCH_DENIED,     /* bad credentials: the session fails, and continues when resumed */
    FETCH_FAILED,     /* permanent: the nodes fail, or their lists stay incomplete */
};

/* Applies to the request's bucket in all sessions, whatever the status. */
struct rate_limit_update {
    int64_t wait_ms;
    int64_t remaining;      /* the quota that is left, or -1 */
    int64_t reset_ms;       /* until that quota is renewed */
    bool remaining_credits; /* `remaining` counts credits, so free requests still pass */
};

struct fetch_outcome {
    enum fetch_status status;
    char *reason; /* owned; nullptr for FETCH_OK */
    struct rate_limit_update limits;
    int64_t credits; /* what the service reports that it charged, or -1 */
    int64_t tokens;  /* likewise */
};

/* Frees the reason and restores the defaults. A zeroed outcome needs this before its first use. */
void fetch_outcome_reset(struct fetch_outcome *outcome);
void fetch_outcome_fail(struct fetch_outcome *outcome, enum fetch_status status, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Returns whether the response has an HTTP status; otherwise it fails the outcome. */
bool fetch_outcome_accept_transport(struct fetch_outcome *outcome, const struct response *response);
/* Returns whether the status is 2xx. For a redirect it sets *redirect to the next hop, which carries no secret. Any
 * other status fails the outcome: 408, 425, 429 and 5xx are transient, and the rest permanent. */
bool fetch_outcome_accept_status(struct fetch_outcome *outcome, const struct request *request,
                                 const struct response *response, struct request **redirect);
