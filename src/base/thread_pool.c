#include "base/thread_pool.h"

#include "base/lock.h"

struct thread_pool {
    pthread_mutex_t mutex;
    pthread_cond_t wake_interactive, wake_general;
    GQueue queues[PRIORITY_BULK + 1];
    bool is_interactive_thread_idle, is_closing;
    unsigned thread_count, running_bulk_count;
    pthread_t threads[];
};

static thread_local bool is_general_thread;

pthread_t thread_start(const char *name, void *(*run)(void *data), void *data)
{
    pthread_t thread;
    int code = pthread_create(&thread, nullptr, run, data);
    if (code)
        g_error("cannot start the thread %s: %s", name, g_strerror(code));
    pthread_setname_np(thread, name);
    return thread;
}

static enum task_priority choose_priority(const struct thread_pool *pool)
{
    if (pool->queues[PRIORITY_INTERACTIVE].head || !is_general_thread)
        return PRIORITY_INTERACTIVE;
    bool can_run_bulk = pool->queues[PRIORITY_BULK].head && pool->running_bulk_count < pool->thread_count - 2;
    return can_run_bulk ? PRIORITY_BULK : PRIORITY_BACKGROUND;
}

/* *priority is that of the thread's previous task, and becomes that of the next. Returns nullptr once the pool is
 * closing and has no task for this thread. */
static struct task *wait_for_task(struct thread_pool *pool, enum task_priority *priority)
{
    LOCK_GUARD(&pool->mutex);
    pool->running_bulk_count -= *priority == PRIORITY_BULK;
    for (;;) {
        *priority = choose_priority(pool);
        GList *link = g_queue_pop_head_link(&pool->queues[*priority]);
        if (!is_general_thread)
            pool->is_interactive_thread_idle = !link;
        if (link) {
            struct task *task = link->data;
            task->queue = nullptr;
            pool->running_bulk_count += *priority == PRIORITY_BULK;
            /* A resubmitted task woke no thread, and this one is now busy with another. */
            if (is_general_thread && pool->queues[choose_priority(pool)].head)
                pthread_cond_signal(&pool->wake_general);
            return task;
        }
        if (pool->is_closing)
            return nullptr;
        pthread_cond_wait(is_general_thread ? &pool->wake_general : &pool->wake_interactive, &pool->mutex);
    }
}

static void *run_tasks(void *pool)
{
    enum task_priority priority = PRIORITY_INTERACTIVE;
    for (struct task *task; (task = wait_for_task(pool, &priority));)
        task->run(task->data, priority);
    return nullptr;
}

static void *run_all_priorities(void *pool)
{
    is_general_thread = true;
    return run_tasks(pool);
}

struct thread_pool *thread_pool_new(unsigned thread_count)
{
    struct thread_pool *pool = g_malloc0(sizeof *pool + thread_count * sizeof(pthread_t));
    pthread_mutex_init(&pool->mutex, nullptr);
    pthread_cond_init(&pool->wake_interactive, nullptr);
    pthread_cond_init(&pool->wake_general, nullptr);
    pool->thread_count = thread_count;
    pool->threads[0] = thread_start("interactive", run_tasks, pool);
    for (unsigned i = 1; i < thread_count; i++)
        pool->threads[i] = thread_start("pool", run_all_priorities, pool);
    return pool;
}

void thread_pool_free(struct thread_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->wake_interactive);
    pthread_cond_broadcast(&pool->wake_general);
    pthread_mutex_unlock(&pool->mutex);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], nullptr);
    g_free(pool);
}

static void enqueue_task(struct thread_pool *pool, struct task *task, enum task_priority priority, bool wakes_thread)
{
    task->link = (GList){task};
    task->queue = &pool->queues[priority];
    g_queue_push_tail_link(task->queue, &task->link);
    if (priority == PRIORITY_INTERACTIVE && pool->is_interactive_thread_idle) {
        pool->is_interactive_thread_idle = false;
        pthread_cond_signal(&pool->wake_interactive);
    } else if (wakes_thread) {
        pthread_cond_signal(&pool->wake_general);
    }
}

void thread_pool_submit(struct thread_pool *pool, struct task *task, enum task_priority priority)
{
    LOCK_GUARD(&pool->mutex);
    enqueue_task(pool, task, priority, true);
}

void thread_pool_resubmit(struct thread_pool *pool, struct task *task, enum task_priority priority)
{
    LOCK_GUARD(&pool->mutex);
    enqueue_task(pool, task, priority, !is_general_thread);
}

void thread_pool_promote(struct thread_pool *pool, struct task *task)
{
    LOCK_GUARD(&pool->mutex);
    if (task->queue != &pool->queues[PRIORITY_BACKGROUND])
        return;
    g_queue_unlink(task->queue, &task->link);
    enqueue_task(pool, task, PRIORITY_INTERACTIVE, true);
}
