/* One-shot timers that any thread may set. They fire on the main loop. Times are those of clock_get_monotonic_ms. */
#pragma once

#include <glib.h>
#include <uv.h>

constexpr int64_t TIMER_NEVER = INT64_MAX;

struct timer {
    /* Runs with the timers' mutex held, so it must be brief and set no timer. */
    void (*fire)(void *data);
    void *data;

    int64_t time; /* timers.c's */
    GSequenceIter *position;
};

struct timers;

/* Loop thread. The memory is freed as the loop runs on. */
struct timers *timers_new(uv_loop_t *loop);
void timers_close(struct timers *timers);

/* TIMER_NEVER cancels it; once that returns, `fire` is not running. */
void timers_set(struct timers *timers, struct timer *timer, int64_t time);
/* Fires the timer on this thread, if it is set. */
void timers_fire_early(struct timers *timers, struct timer *timer);

/* Suspends the calling fiber. */
void timers_sleep(struct timers *timers, int64_t duration_ms);
