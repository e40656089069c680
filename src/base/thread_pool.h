/* A fixed number of threads that run tasks in FIFO order, interactive ones first. One thread runs only interactive
 * tasks, so that background work can never delay them for long. Any thread may submit. */
#pragma once

#include <glib.h>
#include <pthread.h>

enum task_priority {
    PRIORITY_INTERACTIVE,
    PRIORITY_BACKGROUND,
    PRIORITY_BULK, /* may run for seconds, so one thread is always left for background tasks */
};

/* Embedded in the submitter's own struct. It is queued at most once at a time. */
struct task {
    void (*run)(void *data, enum task_priority priority);
    void *data;

    GList link; /* the pool's */
    GQueue *queue;
};

struct thread_pool;

/* `thread_count` is at least 3. */
struct thread_pool *thread_pool_new(unsigned thread_count);
/* Runs the queued tasks, then joins the threads. */
void thread_pool_free(struct thread_pool *pool);

void thread_pool_submit(struct thread_pool *pool, struct task *task, enum task_priority priority);
/* For a task that is about to return: its own thread takes the next task, so no other is woken. */
void thread_pool_resubmit(struct thread_pool *pool, struct task *task, enum task_priority priority);
/* Makes the task interactive, if it is queued. */
void thread_pool_promote(struct thread_pool *pool, struct task *task);

/* Starts a named thread, or aborts. */
pthread_t thread_start(const char *name, void *(*run)(void *data), void *data);
