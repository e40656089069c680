/* Runs a worker's jobs: it queues and fetches them, and parses them on libuv's thread pool. Loop thread only. */
#pragma once

#include "http/fetcher.h"
#include "worker/bus.h"

struct job_executor;

/* A daemon that sends jobs. */
struct coordinator {
    struct fetcher *fetcher;
    int64_t clock_offset; /* an upper bound of its monotonic clock minus the worker's */
    int64_t unix_offset;  /* its Unix time minus its monotonic clock */
    unsigned job_count;   /* queued or being fetched; maintained by the executor */
};

struct job_executor *job_executor_new(uv_loop_t *loop, struct bus *bus, const char *worker_name, unsigned connections);
/* No job may be in flight. */
void job_executor_free(struct job_executor *executor);

/* Starts, forwards or queues the job. If `coordinator` is nullptr, the job is returned to its sender. */
void job_executor_submit(struct job_executor *executor, struct coordinator *coordinator,
                         const struct bus_message *message);
/* Returns the queued jobs that have expired to their senders, and all jobs of `coordinator` unless it is nullptr. */
void job_executor_return_jobs(struct job_executor *executor, const struct coordinator *coordinator);
unsigned job_executor_count_in_flight(const struct job_executor *executor);
