#include "jobs/job_queue.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/lock.h"
#include "base/thread_pool.h"
#include "store/jobs.h"

constexpr int MAX_UNFINISHED_JOBS = 32;
constexpr int MAX_RETAINED_JOBS = 100;
constexpr int MAX_CACHED_OUTPUTS = 3;
constexpr int64_t MAX_RETAINED_BYTES = 1 << 30;
/* A job that exhausts the memory would otherwise kill the daemon after every restart. */
constexpr int MAX_CRASH_COUNT = 3;
constexpr int LOWEST_PRIORITY = 19;

enum job_state { JOB_QUEUED, JOB_RUNNING, JOB_FINISHED, JOB_FAILED, JOB_CANCELLED };
static const char *const state_names[] = {"queued", "running", "finished", "failed", "cancelled", nullptr};

struct job_outcome {
    enum job_state state;
    double seconds;
    char *error;
    json_t *result;
    int64_t output_bytes;
};

struct job {
    struct reference_count references;
    struct job_queue *queue;
    int64_t id, created;
    enum job_kind kind;
    json_t *request;
    int crash_count;
    struct progress progress;
    atomic_bool is_cancelled; /* by the user, as opposed to a shutdown */

    /* Under the queue's mutex. */
    struct job_outcome outcome;
    struct computation *output; /* while the job is in `cached_jobs` */
};

struct job_queue {
    struct job_environment environment;
    pthread_mutex_t mutex;
    pthread_cond_t job_queued;
    GQueue jobs;        /* newest first; it owns a reference to each */
    GQueue cached_jobs; /* most recently used first */
    atomic_bool is_closing;
    unsigned thread_count;
    pthread_t *threads;
};

static struct job *job_ref(struct job *job)
{
    reference_count_increment(&job->references);
    return job;
}

void job_unref(struct job *job)
{
    if (!job || !reference_count_decrement(&job->references))
        return;
    json_decref(job->request);
    g_free(job->outcome.error);
    json_decref(job->outcome.result);
    computation_unref(job->output);
    g_free(job);
}

const json_t *job_get_request(const struct job *job)
{
    return job->request;
}

/* With the mutex held. */
static json_t *describe_without_result(const struct job *job)
{
    const struct job_outcome *outcome = &job->outcome;
    return json_pack("{so sO ss so ss? so so}", "id", json_sprintf("%" PRId64, job->id), "request", job->request,
                     "state", state_names[outcome->state], "progress", json_new_rounded(job->progress.done), "error",
                     outcome->error, "created", json_new_time(job->created), "seconds",
                     json_new_rounded(outcome->seconds));
}

json_t *job_describe(struct job *job)
{
    LOCK_GUARD(&job->queue->mutex);
    json_t *description = describe_without_result(job);
    json_object_set(description, "result", job->outcome.result ? job->outcome.result : json_null());
    return description;
}

static void cache_output(struct job *job, struct computation *output)
{
    struct job_queue *queue = job->queue;
    g_autoptr(Computation) evicted = nullptr;
    LOCK_GUARD(&queue->mutex);
    if (!g_queue_find(&queue->jobs, job))
        return;
    job->output = job->output ? job->output : computation_ref(output);
    g_queue_remove(&queue->cached_jobs, job);
    g_queue_push_head(&queue->cached_jobs, job);
    if (queue->cached_jobs.length > MAX_CACHED_OUTPUTS)
        evicted = g_steal_pointer(&((struct job *)g_queue_pop_tail(&queue->cached_jobs))->output);
}

struct computation *job_load_output(struct job *job, GError **error)
{
    pthread_mutex_lock(&job->queue->mutex);
    struct job_outcome outcome = job->outcome;
    struct computation *output = job->output ? computation_ref(job->output) : nullptr;
    pthread_mutex_unlock(&job->queue->mutex);
    if (!output && outcome.state != JOB_FINISHED) {
        error_set(error, ERROR_CONFLICT, "the job has no result: its state is %s", state_names[outcome.state]);
        return nullptr;
    }
    g_autoptr(GBytes) bytes =
        output ? nullptr : store_load_job_output(job->queue->environment.store, job->id, outcome.output_bytes, error);
    output = bytes ? computation_deserialize(job->kind, bytes) : output;
    if (output)
        cache_output(job, output);
    return output;
}

static bool save_outcome(const struct job *job, const struct job_outcome *outcome, int crash_count, GError **error)
{
    g_autofree char *result = outcome->result ? json_to_text(outcome->result) : nullptr;
    return store_update_job(job->queue->environment.store,
                            &(struct job_row){job->id, .state = state_names[outcome->state], crash_count,
                                              outcome->seconds, outcome->error, result, outcome->output_bytes},
                            error);
}

/* Returns whether the job was queued. A running one ends at its next progress report. */
static bool interrupt_job(struct job *job)
{
    job->is_cancelled = job->progress.cancelled = true;
    bool was_queued = job->outcome.state == JOB_QUEUED;
    if (was_queued)
        job->outcome.state = JOB_CANCELLED;
    return was_queued;
}

bool job_cancel(struct job *job, GError **error)
{
    pthread_mutex_lock(&job->queue->mutex);
    bool was_queued = interrupt_job(job);
    pthread_mutex_unlock(&job->queue->mutex);
    return !was_queued || save_outcome(job, &(struct job_outcome){JOB_CANCELLED, NAN}, 0, error);
}

bool job_delete(struct job *job, GError **error)
{
    struct job_queue *queue = job->queue;
    if (!store_delete_job(queue->environment.store, job->id, error))
        return false;
    LOCK_GUARD(&queue->mutex);
    interrupt_job(job);
    g_queue_remove(&queue->cached_jobs, job);
    if (g_queue_remove(&queue->jobs, job))
        job_unref(job);
    return true;
}

/* New references, newest first. */
static GPtrArray *list_jobs(struct job_queue *queue)
{
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)job_unref);
    LOCK_GUARD(&queue->mutex);
    for (GList *link = queue->jobs.head; link; link = link->next)
        g_ptr_array_add(jobs, job_ref(link->data));
    return jobs;
}

bool job_queue_delete_for_session(struct job_queue *queue, int64_t session, GError **error)
{
    g_autoptr(GPtrArray) jobs = list_jobs(queue);
    for (unsigned i = 0; i < jobs->len; i++)
        if (job_request_get_id(job_get_request(jobs->pdata[i]), "session") == session &&
            !job_delete(jobs->pdata[i], error))
            return false;
    return true;
}

/* The newest ended job that exceeds the retention limits, other than `latest`; or nullptr. */
static struct job *find_expired_job(struct job_queue *queue, const struct job *latest)
{
    LOCK_GUARD(&queue->mutex);
    int64_t count = 1, bytes = latest->outcome.output_bytes;
    for (GList *link = queue->jobs.head; link; link = link->next) {
        struct job *job = link->data;
        if (job != latest && job->outcome.state >= JOB_FINISHED &&
            (++count > MAX_RETAINED_JOBS || (bytes += job->outcome.output_bytes) > MAX_RETAINED_BYTES))
            return job_ref(job);
    }
    return nullptr;
}

static void delete_expired_jobs(struct job_queue *queue, const struct job *latest)
{
    for (;;) {
        g_autoptr(Job) job = find_expired_job(queue, latest);
        if (!job || !job_delete(job, nullptr))
            return;
    }
}

/* Computes and stores the result. Returns the output, or nullptr. */
static struct computation *compute_job(struct job *job, struct job_outcome *outcome, GError **error)
{
    struct job_queue *queue = job->queue;
    if (job->crash_count >= MAX_CRASH_COUNT) {
        error_set(error, ERROR_UNAVAILABLE, "the daemon was killed %d times while this job ran", job->crash_count);
        return nullptr;
    }
    int64_t start = g_get_monotonic_time();
    g_autoptr(Computation) computation = computation_new(job->kind, job->request, error);
    if (!computation || !save_outcome(job, &(struct job_outcome){JOB_QUEUED, NAN}, job->crash_count + 1, error))
        return nullptr;
    outcome->result = computation_run(computation, job->request, &queue->environment, &job->progress, error);
    outcome->seconds = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
    if (!outcome->result)
        return nullptr;
    g_autoptr(GBytes) bytes = computation_serialize(computation);
    outcome->output_bytes = (int64_t)g_bytes_get_size(bytes);
    bool is_stored =
        store_save_job_output(queue->environment.store, job->id, bytes, error) && save_outcome(job, outcome, 0, error);
    return is_stored ? g_steal_pointer(&computation) : nullptr;
}

static void run_job(struct job *job)
{
    struct job_queue *queue = job->queue;
    struct job_outcome outcome = {JOB_FINISHED, NAN};
    g_autoptr(GError) error = nullptr;
    g_autoptr(Computation) output = compute_job(job, &outcome, &error);
    if (output) {
        cache_output(job, output);
    } else {
        json_decref(outcome.result);
        if (job->is_cancelled)
            outcome = (struct job_outcome){JOB_CANCELLED, outcome.seconds};
        else if (queue->is_closing || g_error_matches(error, SPOOR_ERROR, ERROR_CANCELLED))
            outcome = (struct job_outcome){JOB_QUEUED, NAN};
        else
            outcome = (struct job_outcome){JOB_FAILED, outcome.seconds, g_strdup(error->message)};
        /* If this fails, the job runs again after a restart. */
        save_outcome(job, &outcome, job->crash_count, nullptr);
    }
    pthread_mutex_lock(&queue->mutex);
    if (outcome.state != JOB_QUEUED) /* else the daemon is stopping */
        job->outcome = outcome;
    pthread_mutex_unlock(&queue->mutex);
    delete_expired_jobs(queue, job);
}

/* The oldest queued job, or nullptr once the queue is closing. */
static struct job *wait_for_job(struct job_queue *queue)
{
    LOCK_GUARD(&queue->mutex);
    while (!queue->is_closing) {
        for (GList *link = queue->jobs.tail; link; link = link->prev) {
            struct job *job = link->data;
            if (job->outcome.state == JOB_QUEUED) {
                job->outcome.state = JOB_RUNNING;
                return job_ref(job);
            }
        }
        pthread_cond_wait(&queue->job_queued, &queue->mutex);
    }
    return nullptr;
}

static void *run_jobs(void *queue)
{
    setpriority(PRIO_PROCESS, gettid(), LOWEST_PRIORITY); /* on Linux this applies to the thread alone */
    for (struct job *job; (job = wait_for_job(queue)); job_unref(job))
        run_job(job);
    return nullptr;
}

static int find_name(const char *const *names, const char *name)
{
    int index = 0;
    while (names[index + 1] && !g_str_equal(names[index], name))
        index++;
    return index;
}

static void restore_job(void *data, const struct job_row *row)
{
    struct job_queue *queue = data;
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.queue = queue,
                        .id = row->id,
                        .created = row->created,
                        .kind = find_name(job_kind_names, row->kind),
                        .request = json_loads(row->request, 0, nullptr),
                        .crash_count = row->crash_count,
                        .progress = {row->result != nullptr},
                        .outcome = {find_name(state_names, row->state), row->seconds, g_strdup(row->error),
                                    row->result ? json_loads(row->result, 0, nullptr) : nullptr, row->output_bytes}};
    g_queue_push_head(&queue->jobs, job);
}

struct job_queue *job_queue_open(struct job_environment environment, GError **error)
{
    struct job_queue *queue = g_new(struct job_queue, 1);
    *queue = (struct job_queue){environment, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    if (!store_for_each_job(environment.store, restore_job, queue, error))
        g_clear_pointer(&queue, job_queue_close);
    return queue;
}

void job_queue_start(struct job_queue *queue, unsigned thread_count)
{
    queue->threads = g_new(pthread_t, thread_count);
    while (queue->thread_count < thread_count)
        queue->threads[queue->thread_count++] = thread_start("jobs", run_jobs, queue);
}

void job_queue_close(struct job_queue *queue)
{
    pthread_mutex_lock(&queue->mutex);
    queue->is_closing = true;
    for (GList *link = queue->jobs.head; link; link = link->next)
        ((struct job *)link->data)->progress.cancelled = true;
    pthread_cond_broadcast(&queue->job_queued);
    pthread_mutex_unlock(&queue->mutex);
    for (unsigned i = 0; i < queue->thread_count; i++)
        pthread_join(queue->threads[i], nullptr);
    g_free(queue->threads);
    g_queue_clear(&queue->cached_jobs);
    g_queue_clear_full(&queue->jobs, (GDestroyNotify)job_unref);
    g_free(queue);
}

static bool check_capacity(struct job_queue *queue, GError **error)
{
    LOCK_GUARD(&queue->mutex);
    int unfinished_count = 0;
    for (GList *link = queue->jobs.head; link; link = link->next)
        unfinished_count += ((struct job *)link->data)->outcome.state < JOB_FINISHED;
    return unfinished_count < MAX_UNFINISHED_JOBS ||
           error_set(error, ERROR_UNAVAILABLE, "%d jobs are queued or running, which is the limit; wait, or cancel one",
                     unfinished_count);
}

struct job *job_queue_submit(struct job_queue *queue, enum job_kind kind, json_t *request, GError **error)
{
    g_autoptr(Computation) checked = computation_new(kind, request, error);
    g_autofree char *request_text = json_to_text(request);
    struct job_row row = {.kind = job_kind_names[kind], request_text, clock_get_unix_ms()};
    if (!checked || !check_capacity(queue, error) || !store_insert_job(queue->environment.store, &row, error))
        return nullptr;
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.queue = queue, row.id, row.created, kind, json_incref(request), .outcome = {JOB_QUEUED, NAN}};
    LOCK_GUARD(&queue->mutex);
    g_queue_push_head(&queue->jobs, job_ref(job));
    pthread_cond_signal(&queue->job_queued);
    return job;
}

struct job *job_queue_find(struct job_queue *queue, enum job_kind kind, const char *id, GError **error)
{
    int64_t number = parse_row_id(id);
    LOCK_GUARD(&queue->mutex);
    for (GList *link = queue->jobs.head; link; link = link->next)
        if (((struct job *)link->data)->id == number && ((struct job *)link->data)->kind == kind)
            return job_ref(link->data);
    error_set(error, ERROR_NOT_FOUND, "there is no %s \"%.60s\"; only the last %d jobs are kept", job_kind_names[kind],
              id, MAX_RETAINED_JOBS);
    return nullptr;
}

static bool matches_filter(const struct job *job, const json_t *filter, const char *key)
{
    int64_t id = job_request_get_id(job->request, key);
    return !json_object_get(filter, key) || (id && id == job_request_get_id(filter, key));
}

json_t *job_queue_list(struct job_queue *queue, enum job_kind kind, const json_t *filter)
{
    json_t *descriptions = json_array();
    LOCK_GUARD(&queue->mutex);
    for (GList *link = queue->jobs.head; link; link = link->next) {
        const struct job *job = link->data;
        if (job->kind == kind && matches_filter(job, filter, "session") && matches_filter(job, filter, "graph"))
            json_array_append_new(descriptions, describe_without_result(job));
    }
    return descriptions;
}
