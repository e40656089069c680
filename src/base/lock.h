/* Helpers for POSIX locks. ThreadSanitizer intercepts those, but not GLib's. */
#pragma once

#include <glib.h>
#include <pthread.h>

static inline void lock_release(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex to the end of the block. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define LOCK_GUARD(mutex)                                                                                              \
    __attribute__((cleanup(lock_release), unused)) pthread_mutex_t *G_PASTE(lock_guard_, __LINE__) =                   \
        (pthread_mutex_lock(mutex), (mutex))
// NOLINTEND(bugprone-macro-parentheses)

/* Returns false on a timeout. */
static inline bool condition_wait_ms(pthread_cond_t *condition, pthread_mutex_t *mutex, int64_t timeout_ms)
{
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    int64_t nanoseconds = deadline.tv_nsec + timeout_ms % 1000 * 1000000;
    deadline =
        (struct timespec){deadline.tv_sec + timeout_ms / 1000 + nanoseconds / 1000000000, nanoseconds % 1000000000};
    return pthread_cond_clockwait(condition, mutex, CLOCK_MONOTONIC, &deadline) == 0;
}
