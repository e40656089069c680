#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t clock_read_ms(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

/* For timeouts and delays. It never jumps, and it advances while the machine is suspended. */
static inline int64_t clock_get_monotonic_ms(void)
{
    return clock_read_ms(CLOCK_BOOTTIME);
}

/* Only for timestamps that are shown or stored. */
static inline int64_t clock_get_unix_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}

/* Timers do not advance while the machine is suspended, so no timer is longer than this. */
constexpr int TIMER_MAX_MS = 5000;
