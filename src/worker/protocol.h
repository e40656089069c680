/* The messages between daemons and workers. A `run` is a random name for one daemon process.
 *
 *   Subject               From     Content
 *   PREFIX.call           daemon   JSON {daemon, run} at its start, {daemon} at its end: its earlier runs have ended
 *   PREFIX.hello          worker   the heartbeat, each second:
 *                                  JSON {id, host, version, clock, connections, in_flight, serves, leaving, left}
 *   PREFIX.welcome.ID     daemon   JSON {daemon, run, version, clock, unix, your_clock, contact}, for each heartbeat
 *   PREFIX.jobs.RUN       daemon   a job, for one worker of the queue group
 *   PREFIX.results.RUN.N  worker   reports on job N
 *
 * All versions keep the JSON keys id, run and version, so that a version mismatch can be reported. */
#pragma once

#include "source/parse_result.h"
#include "worker/bus.h"

enum { DAEMONS_MAX = 64 }; /* of one worker */
constexpr int HEARTBEAT_INTERVAL_MS = 1000;
constexpr int CONTROL_MESSAGE_MAX_BYTES = 16384;
constexpr int RESULT_MAX_BYTES = 2 * DEFAULT_BODY_LIMIT;

/* A report's first byte. */
enum report_kind : char {
    REPORT_STARTED = 'S',  /* only if the job has `reports_start` */
    REPORT_RETURNED = 'R', /* the request was not sent, and will not be */
    REPORT_CHUNK = 'P',    /* of the result */
};

/* Takes ownership of `control_message`. */
void control_message_send(struct bus *bus, const char *subject, json_t *control_message);
/* nullptr unless the message is a JSON object within the limit. */
json_t *control_message_parse(const struct bus_message *message);
/* The text at `key`, if it is safe in a subject, a log line and a metric's label; else nullptr. */
const char *control_message_get_name(const json_t *control_message, const char *key);
/* A safe and unique name that starts with `host_name`. The caller frees it. */
char *make_process_name(const char *host_name);

struct job_message {
    uint8_t forwards_left;         /* how often a busy worker may still forward it; the first byte of the message */
    bool reports_start;            /* the worker sends REPORT_STARTED */
    int64_t start_deadline;        /* on the daemon's clock */
    const char *serialized_config; /* of the source that parses; nullptr to return the response unparsed */
    struct request *request;       /* without its secret and rate limit, which stay with the daemon */
};

GString *job_message_encode(const struct job_message *job);
/* `serialized_config` points into `bytes`. The caller frees the request. */
[[nodiscard]] bool job_message_decode(const char *bytes, size_t size, struct job_message *job);

struct result_message {
    const char *worker;
    struct response *response;
    /* May be nullptr. It never has requests, so that a worker cannot choose where the daemon sends a secret. */
    struct parse_result *result;
};

GString *result_message_encode(const struct result_message *message);
/* Checks every length, range and text. `worker` points into `bytes`. The caller frees the rest. */
[[nodiscard]] bool result_message_decode(const char *bytes, size_t size, struct result_message *message);

struct result_chunk {
    size_t total, offset;
    const char *bytes;
    size_t size;
};

/* Sends a result in as many chunks as the server's payload limit requires. */
void result_send_chunks(struct bus *bus, const char *subject, const GString *result);
[[nodiscard]] bool result_chunk_decode(const struct bus_message *report, struct result_chunk *chunk);
