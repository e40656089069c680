#include "worker/job_executor.h"

#include "base/clock.h"
#include "base/log.h"
#include "source/source.h"
#include "worker/protocol.h"

constexpr int QUEUED_JOBS_MAX = 16384;
constexpr int IDLE_PARSERS_MAX = 128;
constexpr int WORD_COUNT_MIN_BYTES = 1000;

/* A source parses one response at a time, so each job borrows one. */
struct cached_parser {
    char *serialized_config;
    struct source *source; /* nullptr until it is first needed */
};

struct job_executor {
    uv_loop_t *loop;
    struct bus *bus;
    const char *worker_name;
    unsigned connections, in_flight;
    GQueue queued_jobs, idle_parsers;
};

struct job {
    uv_work_t work;
    struct job_executor *executor;
    struct coordinator *coordinator; /* until it is fetched */
    char *encoded, *reply;
    struct job_message decoded;
    struct response *response;
    struct cached_parser *parser;
};

static void free_parser(void *data)
{
    struct cached_parser *parser = data;
    source_close(parser->source);
    g_free(parser->serialized_config);
    g_free(parser);
}

static struct cached_parser *borrow_parser(struct job_executor *executor, const char *serialized_config)
{
    for (GList *link = executor->idle_parsers.head; link; link = link->next) {
        struct cached_parser *parser = link->data;
        if (g_str_equal(parser->serialized_config, serialized_config)) {
            g_queue_delete_link(&executor->idle_parsers, link);
            return parser;
        }
    }
    struct cached_parser *parser = g_new0(struct cached_parser, 1);
    parser->serialized_config = g_strdup(serialized_config);
    return parser;
}

static void free_job(struct job *job)
{
    request_free(job->decoded.request);
    response_free(job->response);
    g_free(job->encoded);
    g_free(job->reply);
    g_free(job);
}

static void send_report(struct job_executor *executor, const char *subject, enum report_kind kind)
{
    bus_publish(executor->bus, subject, nullptr, &(char){kind}, 1);
}

static void return_job(struct job *job)
{
    send_report(job->executor, job->reply, REPORT_RETURNED);
    job->coordinator->job_count--;
    free_job(job);
}

/* Saves the daemon a vocabulary lookup for each repeated word. */
static void count_words(struct parse_result *result)
{
    ARRAY_FOREACH (struct record, record, result->records) {
        g_autofree char *word_counts =
            record->text && strlen(record->text) >= WORD_COUNT_MIN_BYTES ? words_count(record->text) : nullptr;
        record->word_counts = parse_result_copy_string(result, word_counts);
    }
}

/* Returns nullptr if the daemon must parse: the source cannot be opened, or the result has requests or is too large. */
static GString *encode_parsed_result(struct job *job)
{
    struct cached_parser *parser = job->parser;
    if (!parser || (!parser->source && !(parser->source = source_open_serialized(parser->serialized_config, nullptr))))
        return nullptr;
    struct parse_result *result = parse_result_new();
    source_parse_response(parser->source, job->decoded.request, job->response, result);
    count_words(result);
    struct response response = *job->response;
    GString empty = {""};
    if (!parser->source->stores_responses)
        response.headers = response.body = &empty;
    GString *message =
        result->requests->len
            ? nullptr
            : result_message_encode(&(struct result_message){job->executor->worker_name, &response, result});
    parse_result_free(result);
    if (message && message->len > RESULT_MAX_BYTES)
        g_string_free(g_steal_pointer(&message), TRUE);
    return message;
}

static void parse_and_report(uv_work_t *work)
{
    struct job *job = work->data;
    g_autoptr(GString) result = encode_parsed_result(job);
    if (!result)
        result = result_message_encode(&(struct result_message){job->executor->worker_name, job->response});
    result_send_chunks(job->executor->bus, job->reply, result);
}

static void start_queued_jobs(struct job_executor *executor);

static void on_reported(uv_work_t *work, int status)
{
    struct job *job = work->data;
    struct job_executor *executor = job->executor;
    if (job->parser)
        g_queue_push_head(&executor->idle_parsers, job->parser);
    if (executor->idle_parsers.length > IDLE_PARSERS_MAX)
        free_parser(g_queue_pop_tail(&executor->idle_parsers));
    free_job(job);
    executor->in_flight--;
    start_queued_jobs(executor);
}

static void on_fetched(void *data, struct response *response)
{
    struct job *job = data;
    struct coordinator *coordinator = g_steal_pointer(&job->coordinator);
    coordinator->job_count--;
    /* Sources compare this with other times, so it must be on the daemon's clock. */
    response->received_at = MAX(clock_get_monotonic_ms() + coordinator->clock_offset + coordinator->unix_offset, 0);
    if (response->error_message) {
        g_autofree char *error_message = response->error_message;
        response->error_message = g_strdup_printf("%s (on worker %s)", error_message, job->executor->worker_name);
    }
    job->response = response;
    job->parser =
        job->decoded.serialized_config ? borrow_parser(job->executor, job->decoded.serialized_config) : nullptr;
    job->work.data = job;
    uv_queue_work(job->executor->loop, &job->work, parse_and_report, on_reported);
}

static bool has_expired(const struct job *job)
{
    return clock_get_monotonic_ms() + job->coordinator->clock_offset > job->decoded.start_deadline;
}

static void start_queued_jobs(struct job_executor *executor)
{
    while (executor->queued_jobs.length && executor->in_flight < executor->connections) {
        struct job *job = g_queue_pop_head(&executor->queued_jobs);
        if (has_expired(job)) {
            return_job(job);
            continue;
        }
        executor->in_flight++;
        if (job->decoded.reports_start)
            send_report(executor, job->reply, REPORT_STARTED);
        fetcher_start(job->coordinator->fetcher, job->decoded.request, on_fetched, job);
    }
}

void job_executor_submit(struct job_executor *executor, struct coordinator *coordinator,
                         const struct bus_message *message)
{
    if (!message->reply || !message->size)
        return;
    if (!coordinator || executor->queued_jobs.length >= QUEUED_JOBS_MAX) {
        send_report(executor, message->reply, REPORT_RETURNED);
        return;
    }
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.executor = executor,
                        .coordinator = coordinator,
                        .encoded = g_memdup2(message->bytes, message->size),
                        .reply = g_strdup(message->reply)};
    if (!job_message_decode(job->encoded, message->size, &job->decoded)) {
        log_warning("a job cannot be read");
        free_job(job);
    } else if (executor->in_flight >= executor->connections && job->decoded.forwards_left) {
        /* NATS assigns jobs at random, so without forwarding they would accumulate on the slowest worker. */
        job->encoded[0]--;
        bus_publish(executor->bus, message->subject, message->reply, job->encoded, message->size);
        free_job(job);
    } else {
        coordinator->job_count++;
        g_queue_push_tail(&executor->queued_jobs, job);
        start_queued_jobs(executor);
    }
}

void job_executor_return_jobs(struct job_executor *executor, const struct coordinator *coordinator)
{
    for (unsigned remaining = executor->queued_jobs.length; remaining; remaining--) {
        struct job *job = g_queue_pop_head(&executor->queued_jobs);
        if (job->coordinator == coordinator || has_expired(job))
            return_job(job);
        else
            g_queue_push_tail(&executor->queued_jobs, job);
    }
}

unsigned job_executor_count_in_flight(const struct job_executor *executor)
{
    return executor->in_flight;
}

struct job_executor *job_executor_new(uv_loop_t *loop, struct bus *bus, const char *worker_name, unsigned connections)
{
    struct job_executor *executor = g_new(struct job_executor, 1);
    *executor = (struct job_executor){loop, bus, worker_name, connections};
    return executor;
}

void job_executor_free(struct job_executor *executor)
{
    g_queue_clear_full(&executor->idle_parsers, free_parser);
    g_free(executor);
}
