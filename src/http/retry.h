/* The backoff between the attempts of a request, for sessions and look-ups alike. */
#pragma once

#include "http/message.h"

constexpr int64_t RETRY_FIRST_DELAY_MS = 200;
constexpr int64_t RETRY_MAX_DELAY_MS = 30'000;

/* The delay after `failure_count` consecutive failures, counted from 1. It doubles each time, up to the maximum. */
static inline int64_t retry_get_delay_ms(unsigned failure_count)
{
    return MIN(RETRY_FIRST_DELAY_MS << (CLAMP(failure_count, 1U, 16U) - 1), RETRY_MAX_DELAY_MS);
}

/* Whether a smaller request may succeed where this one failed. */
static inline bool retry_is_too_heavy(const struct response *response)
{
    return response->sent && (response->transport == TRANSPORT_BROKEN || response->transport == TRANSPORT_TOO_LARGE ||
                              response->status == 504);
}
