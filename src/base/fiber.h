/* Stackful coroutines on a thread pool. A fiber that waits is suspended and holds no thread, so sequential code can
 * wait for a commit, a response or a slow client.
 *
 * A fiber may resume on another thread. Across a call that suspends, hold no pthread mutex and no pointer to
 * thread-local data, which includes errno. */
#pragma once

#include <semaphore.h>
#include <stdatomic.h>

#include "base/error.h"
#include "base/thread_pool.h"

struct fiber;

/* Fails if there is no memory for the stack. */
[[nodiscard]] bool fiber_start(struct thread_pool *pool, enum task_priority priority, void (*run)(void *data),
                               void *data, GError **error);

/* nullptr outside a fiber. */
struct fiber *fiber_get_current(void);
enum task_priority fiber_get_priority(const struct fiber *fiber);

/* Suspends the current fiber. `on_suspended` may be nullptr; it runs once the fiber can safely be resumed. */
void fiber_suspend(void (*on_suspended)(struct fiber *fiber, void *data), void *data);
/* Queues a suspended fiber in its pool. */
void fiber_schedule(struct fiber *fiber);
/* Runs a suspended fiber on this thread until it suspends again or ends. */
void fiber_resume(struct fiber *fiber);
/* Moves the current fiber to the end of the pool's queue, and sets the priority at which it runs from now on. */
void fiber_yield(enum task_priority priority);

/* A one-shot event with one waiter: a fiber, which suspends, or a plain thread, which blocks. */
struct completion {
    struct fiber *fiber;
    atomic_int arrival_count;
    sem_t semaphore;
};

/* The waiter calls these two. */
void completion_init(struct completion *completion);
void completion_wait(struct completion *completion);
/* Any thread, once, before or after the wait begins. */
void completion_signal(struct completion *completion);

/* A mutex that may be held across calls that suspend. Zeroed memory is an unlocked one. */
typedef struct fiber_mutex {
    pthread_mutex_t mutex;
    GQueue waiters;
    bool is_locked;
} FiberMutexLocker;

/* Returns the mutex, for g_autoptr(FiberMutexLocker). */
struct fiber_mutex *fiber_mutex_lock(struct fiber_mutex *mutex);
void fiber_mutex_unlock(struct fiber_mutex *mutex);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FiberMutexLocker, fiber_mutex_unlock)
