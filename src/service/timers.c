#include "service/timers.h"

#include "base/clock.h"
#include "base/fiber.h"
#include "base/lock.h"
#include "service/handles.h"

struct timers {
    uv_timer_t loop_timer;
    uv_async_t rearm;
    pthread_mutex_t mutex;
    GSequence *pending;  /* by time */
    int64_t armed_until; /* when loop_timer fires */
};

static int compare_times(const void *first, const void *second, void *)
{
    const struct timer *a = first, *b = second;
    return (a->time > b->time) - (a->time < b->time);
}

static void fire_timer(struct timer *timer)
{
    g_sequence_remove(g_steal_pointer(&timer->position));
    timer->fire(timer->data);
}

static void fire_due_timers(uv_timer_t *loop_timer)
{
    struct timers *timers = loop_timer->data;
    int64_t now = clock_get_monotonic_ms();
    LOCK_GUARD(&timers->mutex);
    timers->armed_until = TIMER_NEVER;
    while (!g_sequence_is_empty(timers->pending)) {
        struct timer *timer = g_sequence_get(g_sequence_get_begin_iter(timers->pending));
        if (timer->time > now) {
            timers->armed_until = MIN(timer->time, now + TIMER_MAX_MS);
            uv_timer_start(loop_timer, fire_due_timers, timers->armed_until - now, 0);
            break;
        }
        fire_timer(timer);
    }
}

static void rearm_loop_timer(uv_async_t *rearm)
{
    fire_due_timers(&((struct timers *)rearm->data)->loop_timer);
}

struct timers *timers_new(uv_loop_t *loop)
{
    struct timers *timers = g_rc_box_new(struct timers);
    *timers = (struct timers){
        .mutex = PTHREAD_MUTEX_INITIALIZER, .pending = g_sequence_new(nullptr), .armed_until = TIMER_NEVER};
    uv_timer_init(loop, &timers->loop_timer);
    uv_async_init(loop, &timers->rearm, rearm_loop_timer);
    timers->loop_timer.data = timers->rearm.data = timers;
    return timers;
}

void timers_close(struct timers *timers)
{
    g_sequence_free(timers->pending);
    close_handles(timers, HANDLES(&timers->loop_timer, &timers->rearm));
}

void timers_set(struct timers *timers, struct timer *timer, int64_t time)
{
    LOCK_GUARD(&timers->mutex);
    if (timer->position && timer->time == time)
        return;
    g_clear_pointer(&timer->position, g_sequence_remove);
    if (time == TIMER_NEVER)
        return;
    timer->time = time;
    timer->position = g_sequence_insert_sorted(timers->pending, timer, compare_times, nullptr);
    if (time < timers->armed_until) {
        timers->armed_until = time;
        uv_async_send(&timers->rearm);
    }
}

void timers_fire_early(struct timers *timers, struct timer *timer)
{
    LOCK_GUARD(&timers->mutex);
    if (timer->position)
        fire_timer(timer);
}

static void signal_completion(void *completion)
{
    completion_signal(completion);
}

void timers_sleep(struct timers *timers, int64_t duration_ms)
{
    struct completion elapsed;
    struct timer timer = {signal_completion, &elapsed};
    completion_init(&elapsed);
    timers_set(timers, &timer, clock_get_monotonic_ms() + duration_ms);
    completion_wait(&elapsed);
}
