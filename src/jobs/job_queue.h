/* Stored analyses and comparisons, and the low-priority threads that run them. A job reads its graph from the store, so
 * a session goes on meanwhile. Any thread may call these functions; those that change a job wait for the commit. */
#pragma once

#include "jobs/computation.h"

struct job_queue;
typedef struct job Job;

[[nodiscard]] struct job_queue *job_queue_open(struct job_environment environment, GError **error);
/* Jobs that were queued or running at the last stop run again. */
void job_queue_start(struct job_queue *queue, unsigned thread_count);
/* Interrupts the running jobs, and joins the threads. */
void job_queue_close(struct job_queue *queue);

/* These two return a new reference. `request` is validated, and its session or graph exists. */
[[nodiscard]] struct job *job_queue_submit(struct job_queue *queue, enum job_kind kind, json_t *request,
                                           GError **error);
[[nodiscard]] struct job *job_queue_find(struct job_queue *queue, enum job_kind kind, const char *id, GError **error);
/* The jobs without their results, newest first. `filter` may have a "session" and a "graph". */
json_t *job_queue_list(struct job_queue *queue, enum job_kind kind, const json_t *filter);
[[nodiscard]] bool job_queue_delete_for_session(struct job_queue *queue, int64_t session, GError **error);

void job_unref(struct job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_unref)

const json_t *job_get_request(const struct job *job);
json_t *job_describe(struct job *job);
/* A new reference to the rows or trials, which may have to be read from the store. Fails unless the job finished. */
[[nodiscard]] struct computation *job_load_output(struct job *job, GError **error);
[[nodiscard]] bool job_cancel(struct job *job, GError **error);
[[nodiscard]] bool job_delete(struct job *job, GError **error);
