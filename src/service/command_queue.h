/* A serial executor on the thread pool. Any thread posts commands, and one thread at a time drains them, so the state
 * that they use needs no mutex. Interactive commands overtake background ones. */
#pragma once

#include "base/thread_pool.h"

/* Embedded in the poster's own struct. */
struct queued_command {
    void (*run)(void *data);
    void *data;
    GList link; /* the queue's */
};

struct command_queue_owner {
    void *data;
    /* Keep the owner, and so the queue, alive while it has work. */
    void (*retain)(void *data);
    void (*release)(void *data);
    /* Runs after each batch of commands. Returns whether it has more to do at once. */
    bool (*advance)(void *data);
};

/* After this time a queue lets other tasks run. */
constexpr int64_t TIME_SLICE_MS = 5;

struct command_queue;

struct command_queue *command_queue_new(struct thread_pool *pool, struct command_queue_owner owner);
void command_queue_free(struct command_queue *queue);

/* `priority` is not PRIORITY_BULK. With a null command, only `advance` runs. */
void command_queue_post(struct command_queue *queue, struct queued_command *command, enum task_priority priority);

/* For work elsewhere that will post a command when it ends. */
void command_queue_retain(struct command_queue *queue);
void command_queue_release(struct command_queue *queue);
