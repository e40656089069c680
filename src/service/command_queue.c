#include "service/command_queue.h"

#include "base/clock.h"
#include "base/lock.h"

enum queue_state {
    QUEUE_IDLE,
    QUEUE_SCHEDULED,
    QUEUE_DRAINING,
    QUEUE_DRAINING_AGAIN, /* something was posted after the batch ended */
};

struct command_queue {
    struct thread_pool *pool;
    struct command_queue_owner owner;
    struct task drain_task;
    pthread_mutex_t mutex;
    GQueue commands[PRIORITY_BACKGROUND + 1];
    enum queue_state state;
};

void command_queue_retain(struct command_queue *queue)
{
    queue->owner.retain(queue->owner.data);
}

void command_queue_release(struct command_queue *queue)
{
    queue->owner.release(queue->owner.data);
}

static struct queued_command *pop_command(struct command_queue *queue, enum task_priority priority)
{
    LOCK_GUARD(&queue->mutex);
    queue->state = QUEUE_DRAINING;
    GList *link = g_queue_pop_head_link(&queue->commands[PRIORITY_INTERACTIVE]);
    if (!link)
        link = g_queue_pop_head_link(&queue->commands[priority]);
    return link ? link->data : nullptr;
}

/* Returns whether the queue is scheduled again. */
static bool finish_drain(struct command_queue *queue, bool has_more_work)
{
    LOCK_GUARD(&queue->mutex);
    bool is_interactive = queue->commands[PRIORITY_INTERACTIVE].head;
    has_more_work |=
        is_interactive || queue->commands[PRIORITY_BACKGROUND].head || queue->state == QUEUE_DRAINING_AGAIN;
    queue->state = has_more_work ? QUEUE_SCHEDULED : QUEUE_IDLE;
    if (has_more_work)
        thread_pool_resubmit(queue->pool, &queue->drain_task,
                             is_interactive ? PRIORITY_INTERACTIVE : PRIORITY_BACKGROUND);
    return has_more_work;
}

static void drain_commands(void *data, enum task_priority priority)
{
    struct command_queue *queue = data;
    int64_t deadline = clock_get_monotonic_ms() + TIME_SLICE_MS;
    for (struct queued_command *command; (command = pop_command(queue, priority));) {
        command->run(command->data);
        if (clock_get_monotonic_ms() >= deadline)
            break;
    }
    if (!finish_drain(queue, queue->owner.advance(queue->owner.data)))
        command_queue_release(queue);
}

struct command_queue *command_queue_new(struct thread_pool *pool, struct command_queue_owner owner)
{
    struct command_queue *queue = g_new(struct command_queue, 1);
    *queue = (struct command_queue){pool, owner, {drain_commands, queue}, PTHREAD_MUTEX_INITIALIZER};
    return queue;
}

void command_queue_free(struct command_queue *queue)
{
    pthread_mutex_destroy(&queue->mutex);
    g_free(queue);
}

void command_queue_post(struct command_queue *queue, struct queued_command *command, enum task_priority priority)
{
    LOCK_GUARD(&queue->mutex);
    if (command) {
        command->link = (GList){command};
        g_queue_push_tail_link(&queue->commands[priority], &command->link);
    }
    if (queue->state == QUEUE_IDLE) {
        queue->state = QUEUE_SCHEDULED;
        command_queue_retain(queue);
        thread_pool_submit(queue->pool, &queue->drain_task, priority);
    } else if (queue->state != QUEUE_SCHEDULED) {
        queue->state = QUEUE_DRAINING_AGAIN;
    } else if (priority == PRIORITY_INTERACTIVE) {
        thread_pool_promote(queue->pool, &queue->drain_task);
    }
}
