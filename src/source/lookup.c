#include "source/lookup.h"

#include "base/clock.h"
#include "base/text.h"
#include "http/retry.h"

/* A client is waiting, so a look-up gives up much sooner than a session. */
constexpr unsigned MAX_ATTEMPTS = 3;
constexpr unsigned MAX_THROTTLED_ATTEMPTS = 20;
constexpr unsigned BACKOFF_MAX_STEPS = 5;
constexpr unsigned MAX_CONSECUTIVE_FAILURES = 3;
constexpr int64_t MAX_WAIT_MS = 6000;
constexpr int MAX_SECONDS = 100;
constexpr int MAX_REQUESTS = 4000;
constexpr int LIST_MAX_PAGES = 10;
constexpr size_t TRACE_RESPONSE_BYTES = 2000;
constexpr size_t TRACE_REQUEST_BYTES = 20'000;

struct source_lookup {
    struct source *source;
    struct network *network;
    struct lookup_transport transport;
    int64_t request_count, credit_count;
    int64_t deadline;
    unsigned consecutive_failure_count;
    char *outage;
    json_t *trace; /* or nullptr */
};

struct source_lookup *source_lookup_open(const json_t *spec, struct source_context context,
                                         struct lookup_transport transport, GError **error)
{
    g_autoptr(SourceLookup) lookup = g_new0(struct source_lookup, 1);
    lookup->transport = transport;
    lookup->deadline = clock_get_monotonic_ms() + MAX_SECONDS * 1000;
    context.network = lookup->network = network_new(0);
    lookup->source = source_open(spec, &context, error);
    return lookup->source ? g_steal_pointer(&lookup) : nullptr;
}

void source_lookup_close(struct source_lookup *lookup)
{
    if (!lookup)
        return;
    source_close(lookup->source);
    network_free(lookup->network);
    json_decref(lookup->trace);
    g_free(lookup->outage);
    g_free(lookup);
}

struct source *source_lookup_get_source(const struct source_lookup *lookup)
{
    return lookup->source;
}

void source_lookup_add_seed(struct source_lookup *lookup, const char *id)
{
    if (network_find(lookup->network, id) != NO_NODE)
        return;
    node_t node = network_add(lookup->network, id);
    lookup->network->nodes[node].seed = true;
}

void source_lookup_set_trace(struct source_lookup *lookup, json_t *trace)
{
    json_decref(lookup->trace);
    lookup->trace = json_incref(trace);
}

const char *source_lookup_get_outage(const struct source_lookup *lookup)
{
    return lookup->outage;
}

json_t *source_lookup_quote_text(const char *text, size_t max_bytes)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, (gssize)text_get_prefix_length(text, max_bytes)) : nullptr;
    return valid ? json_string(valid) : json_null();
}

/* The outcome's reason, and a note if the source's usual secret was not sent. The caller frees it. */
static char *explain_outcome(const struct source *source, const struct request *request,
                             const struct response *response, const struct fetch_outcome *outcome)
{
    bool needs_note = source->ops->explain_withheld_secret && !response->has_secret && outcome->status != FETCH_DENIED;
    const char *note = needs_note ? source->ops->explain_withheld_secret(source, request) : nullptr;
    return note && outcome->reason ? g_strconcat(outcome->reason, ". ", note, nullptr)
                                   : g_strdup(note ? note : outcome->reason);
}

static json_t *describe_exchange(const struct request *request, const struct response *response,
                                 enum fetch_status status, const char *reason, int64_t duration_ms)
{
    static const char *const status_names[] = {
        [FETCH_OK] = "ok",           [FETCH_RETRY] = "retry", [FETCH_UNREADABLE] = "unreadable",
        [FETCH_THROTTLED] = "retry", [FETCH_WAIT] = "wait",   [FETCH_DENIED] = "denied",
        [FETCH_FAILED] = "failed"};
    return json_pack("{ss so so ss? sI so sI sI ss ss? so}", "method", request->body ? "POST" : "GET", "url",
                     source_lookup_quote_text(request->url, TRACE_REQUEST_BYTES), "body",
                     source_lookup_quote_text(request->body, TRACE_REQUEST_BYTES), "secret", request->secret.name,
                     "credits", (json_int_t)request->credits, "status",
                     response->transport == TRANSPORT_DONE ? json_integer(response->status) : json_null(), "bytes",
                     (json_int_t)response->body->len, "ms", (json_int_t)duration_ms, "verdict", status_names[status],
                     "reason", reason, "reply", source_lookup_quote_text(response->body->str, TRACE_RESPONSE_BYTES));
}

struct attempt {
    int64_t wait_ms; /* that the service or its rate limit requires */
    bool is_too_heavy;
};

static struct attempt send_once(struct source_lookup *lookup, const struct request *request, struct parse_result *out)
{
    int64_t started_at = clock_get_monotonic_ms();
    parse_result_clear(out);
    struct response *response = lookup->transport.exchange(lookup->transport.owner, lookup->source, request, out);
    if (request->url && response->sent) {
        lookup->request_count++;
        lookup->credit_count += out->outcome.credits >= 0 ? out->outcome.credits : request->credits;
    }
    if (request->url && lookup->trace) {
        g_autofree char *reason = explain_outcome(lookup->source, request, response, &out->outcome);
        json_array_append_new(lookup->trace, describe_exchange(request, response, out->outcome.status, reason,
                                                               clock_get_monotonic_ms() - started_at));
        if (out->outcome.status != FETCH_OK)
            fetch_outcome_fail(&out->outcome, out->outcome.status, "%s", reason);
    }
    struct attempt attempt = {MAX(out->outcome.limits.wait_ms, response->ready_in_ms), retry_is_too_heavy(response)};
    response_free(response);
    return attempt;
}

/* Replaces a failed `out` by smaller requests, if the source has any. */
static bool split_request(struct source *source, const struct request *request, struct parse_result *out)
{
    if (!source->ops->split)
        return false;
    struct parse_result *parts = parse_result_new();
    source->ops->split(source, request, parts);
    bool is_split = parts->requests->len;
    if (is_split) {
        parse_result_clear(out);
        parse_result_append(out, parts);
        while (parts->requests->len)
            parse_result_add_request(out, g_ptr_array_steal_index(parts->requests, 0));
    }
    parse_result_free(parts);
    return is_split;
}

/* Returns false if the look-up cannot go on. Otherwise `out` has the outcome of the last attempt. */
static bool send_with_retries(struct source_lookup *lookup, const struct request *request, struct parse_result *out,
                              GError **error)
{
    for (unsigned attempt_count = 1;; attempt_count++) {
        if (lookup->transport.is_cancelled(lookup->transport.owner))
            return error_set(error, ERROR_UNAVAILABLE, "the look-up was cancelled");
        if (clock_get_monotonic_ms() > lookup->deadline || lookup->request_count >= MAX_REQUESTS)
            return error_set(error, ERROR_UNAVAILABLE, "a look-up may take at most %d s and %d requests", MAX_SECONDS,
                             MAX_REQUESTS);
        struct attempt attempt = send_once(lookup, request, out);
        enum fetch_status status = out->outcome.status;
        if (status == FETCH_DENIED)
            return error_set(error, ERROR_UPSTREAM, "%s", out->outcome.reason);
        if (status == FETCH_OK || (attempt.is_too_heavy && split_request(lookup->source, request, out)) ||
            status == FETCH_FAILED)
            return true;
        bool is_rate_limited = status == FETCH_THROTTLED || status == FETCH_WAIT;
        if (attempt_count < (is_rate_limited ? MAX_THROTTLED_ATTEMPTS : MAX_ATTEMPTS) &&
            attempt.wait_ms <= MAX_WAIT_MS) {
            lookup->transport.sleep(lookup->transport.owner,
                                    MAX(attempt.wait_ms, retry_get_delay_ms(MIN(attempt_count, BACKOFF_MAX_STEPS))));
            continue;
        }
        if (!is_rate_limited)
            return true;
        g_autoptr(json_t) retry_time = json_new_time(clock_get_unix_ms() + attempt.wait_ms);
        return error_set(error, ERROR_UNAVAILABLE, "%s; try again at %s", out->outcome.reason,
                         json_string_value(retry_time));
    }
}

static void report_subjects(const struct request *request, enum action_kind kind, const char *reason,
                            struct parse_result *result)
{
    const char *const *subjects =
        request->subjects ? (const char *const *)request->subjects : STRING_LIST(request->subject);
    for (; *subjects && !request->is_optional; subjects++)
        parse_result_add_issue(result, *subjects, kind == ACTION_EXPAND ? ISSUE_CUT_SHORT : ISSUE_FAILED, "%s", reason);
}

/* Returns false if the failure ends the look-up. */
static bool handle_failure(struct source_lookup *lookup, enum action_kind kind, const struct request *request,
                           const struct fetch_outcome *outcome, struct parse_result *result, GError **error)
{
    report_subjects(request, kind, outcome->reason, result);
    if (outcome->status == FETCH_RETRY && !request->is_optional) {
        g_free(lookup->outage);
        lookup->outage = g_strdup(outcome->reason);
    }
    lookup->consecutive_failure_count += outcome->status != FETCH_FAILED;
    bool has_subjects = request->subject || request->subjects || request->is_optional;
    return (has_subjects && lookup->consecutive_failure_count < MAX_CONSECUTIVE_FAILURES) ||
           error_set(error, ERROR_UPSTREAM, "%s", outcome->reason);
}

/* `latest` is a buffer. The request's follow-ups go to the front of `result->requests`. */
static bool run_request(struct source_lookup *lookup, enum action_kind kind, const struct request *request,
                        struct parse_result *latest, struct parse_result *result, GError **error)
{
    if (kind == ACTION_EXPAND && request->page > LIST_MAX_PAGES) {
        g_autofree char *reason = g_strdup_printf("a test reads only the first %d pages of a list", LIST_MAX_PAGES);
        report_subjects(request, kind, reason, result);
        return true;
    }
    if (!send_with_retries(lookup, request, latest, error))
        return false;
    if (latest->outcome.status == FETCH_OK && lookup->source->ops->postprocess)
        lookup->source->ops->postprocess(lookup->source, request, latest);
    if (latest->outcome.status != FETCH_OK)
        return handle_failure(lookup, kind, request, &latest->outcome, result, error);
    lookup->consecutive_failure_count = 0;
    while (latest->requests->len)
        g_ptr_array_insert(result->requests, 0, g_ptr_array_steal_index(latest->requests, latest->requests->len - 1));
    parse_result_append(result, latest);
    return true;
}

bool source_lookup_run(struct source_lookup *lookup, enum action_kind kind, struct parse_result *result, GError **error)
{
    if (result->outcome.status != FETCH_OK)
        return error_set(error, ERROR_UPSTREAM, "%s", result->outcome.reason);
    struct parse_result *latest = parse_result_new();
    bool ok = true;
    while (ok && result->requests->len) {
        struct request *request = g_ptr_array_steal_index(result->requests, 0);
        ok = run_request(lookup, kind, request, latest, result, error);
        request_free(request);
    }
    parse_result_free(latest);
    return ok;
}

json_t *source_lookup_describe_record(const struct record *record, size_t max_text_bytes)
{
    return json_pack("{ssss?soso}", "id", record->id, "title", json_string_value(attrs_get(record->attrs, "title")),
                     "text", source_lookup_quote_text(record->text, max_text_bytes), "attrs",
                     record->attrs ? json_deep_copy(record->attrs) : json_object());
}

json_t *source_lookup_get_usage(const struct source_lookup *lookup)
{
    return json_pack("{sIsI}", "requests", (json_int_t)lookup->request_count, "credits",
                     (json_int_t)lookup->credit_count);
}

json_t *source_lookup_search(struct source_lookup *lookup, const char *query, size_t limit, GError **error)
{
    const struct source *source = lookup->source;
    if (!source->can_search) {
        error_set(error, ERROR_INVALID, "the source %s cannot search", json_get_string(source->spec, "type"));
        return nullptr;
    }
    struct request *request =
        source->ops->search(source, &(struct search_query){query, .max_results = (int64_t)limit}, error);
    if (!request)
        return nullptr;
    struct parse_result *result = parse_result_new();
    parse_result_add_request(result, request);
    json_t *nodes = source_lookup_run(lookup, ACTION_FETCH, result, error) ? json_array() : nullptr;
    ARRAY_FOREACH (struct record, record, result->records)
        if (nodes && json_array_size(nodes) < limit)
            json_array_append_new(nodes, source_lookup_describe_record(record, LOOKUP_PREVIEW_BYTES));
    json_int_t hit_count = result->hit_count;
    parse_result_free(result);
    if (!nodes)
        return nullptr;
    bool has_hit_count = hit_count || !json_array_size(nodes);
    return json_pack("{sososo}", "nodes", nodes, "hit_count", has_hit_count ? json_integer(hit_count) : json_null(),
                     "spent", source_lookup_get_usage(lookup));
}
