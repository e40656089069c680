/* Runs a source outside any session, for a client that waits for the result. It has no I/O of its own. */
#pragma once

#include "source/source.h"

constexpr int LOOKUP_MAX_RESULTS = 100;
constexpr size_t LOOKUP_PREVIEW_BYTES = 400;

/* The callbacks may suspend the calling fiber. */
struct lookup_transport {
    void *owner;
    /* Sends `request`, calls source_parse_response with `out`, and returns the response. */
    struct response *(*exchange)(void *owner, const struct source *source, const struct request *request,
                                 struct parse_result *out);
    void (*sleep)(void *owner, int64_t duration_ms);
    bool (*is_cancelled)(void *owner);
};

struct source_lookup;

/* The look-up replaces the context's network by an empty one. */
[[nodiscard]] struct source_lookup *source_lookup_open(const json_t *spec, struct source_context context,
                                                       struct lookup_transport transport, GError **error);
void source_lookup_close(struct source_lookup *lookup);

typedef struct source_lookup SourceLookup;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceLookup, source_lookup_close)

struct source *source_lookup_get_source(const struct source_lookup *lookup);
/* Adds a seed to the look-up's network, where a source may look for it. */
void source_lookup_add_seed(struct source_lookup *lookup, const char *id);
/* From now on, each exchange is described in the array `trace`. */
void source_lookup_set_trace(struct source_lookup *lookup, json_t *trace);

/* Sends the requests of `result` and their follow-ups, and appends what they give to `result`. A request that fails
 * becomes an issue of its subjects. It returns false if the look-up cannot go on: the error is ERROR_UNAVAILABLE at a
 * quota or a limit, else ERROR_UPSTREAM. */
[[nodiscard]] bool source_lookup_run(struct source_lookup *lookup, enum action_kind kind, struct parse_result *result,
                                     GError **error);
/* The reason of the latest request that failed transiently on every attempt, or nullptr. */
const char *source_lookup_get_outage(const struct source_lookup *lookup);

/* The response of POST /sources/search. */
[[nodiscard]] json_t *source_lookup_search(struct source_lookup *lookup, const char *query, size_t limit,
                                           GError **error);
/* {"requests", "credits"} */
json_t *source_lookup_get_usage(const struct source_lookup *lookup);
/* {"id", "title", "text", "attrs"}, with at most `max_text_bytes` of the text. */
json_t *source_lookup_describe_record(const struct record *record, size_t max_text_bytes);
/* A JSON string of at most `max_bytes` of `text`, or null. */
json_t *source_lookup_quote_text(const char *text, size_t max_bytes);
