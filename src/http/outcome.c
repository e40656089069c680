#include "http/outcome.h"

void fetch_outcome_reset(struct fetch_outcome *outcome)
{
    g_free(outcome->reason);
    *outcome = (struct fetch_outcome){.limits.remaining = -1, .credits = -1, .tokens = -1};
}

void fetch_outcome_fail(struct fetch_outcome *outcome, enum fetch_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_free(outcome->reason);
    outcome->reason = g_utf8_make_valid(reason, -1);
    outcome->status = status;
}

bool fetch_outcome_accept_transport(struct fetch_outcome *outcome, const struct response *response)
{
    static const enum fetch_status statuses[] = {
        [TRANSPORT_UNREACHABLE] = FETCH_RETRY, [TRANSPORT_BROKEN] = FETCH_RETRY,  [TRANSPORT_REFUSED] = FETCH_FAILED,
        [TRANSPORT_TOO_LARGE] = FETCH_FAILED,  [TRANSPORT_DEFERRED] = FETCH_WAIT, [TRANSPORT_NO_WORKER] = FETCH_WAIT,
    };
    if (response->transport != TRANSPORT_DONE)
        fetch_outcome_fail(outcome, statuses[response->transport], "%s", response->error_message);
    return response->transport == TRANSPORT_DONE;
}

static struct request *follow_redirect(struct fetch_outcome *outcome, const struct request *request,
                                       const struct response *response)
{
    g_autofree char *location = response_get_header(response, "Location");
    g_autofree char *url = location ? g_uri_resolve_relative(request->url, location,
                                                             G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, nullptr)
                                    : nullptr;
    g_autofree char *origin = url ? url_get_origin(url) : nullptr;
    if (!origin) {
        fetch_outcome_fail(outcome, FETCH_FAILED, "HTTP %d does not redirect to an http(s) address", response->status);
        return nullptr;
    }
    if (request->redirects >= REDIRECT_LIMIT) {
        fetch_outcome_fail(outcome, FETCH_FAILED, "more than %d redirects", REDIRECT_LIMIT);
        return nullptr;
    }
    struct request *hop = request_copy(request);
    g_free(hop->url);
    hop->url = g_steal_pointer(&url);
    hop->redirects++;
    secret_use_clear(&hop->secret);
    if (response->status == 303)
        g_clear_pointer(&hop->body, g_free);
    return hop;
}

bool fetch_outcome_accept_status(struct fetch_outcome *outcome, const struct request *request,
                                 const struct response *response, struct request **redirect)
{
    int status = response->status;
    if (status / 100 == 2)
        return true;
    if (status == 301 || status == 302 || status == 303 || status == 307 || status == 308) {
        *redirect = follow_redirect(outcome, request, response);
        return false;
    }
    bool is_transient = status == 408 || status == 425 || status == 429 || status >= 500;
    fetch_outcome_fail(outcome,
                       status == 429  ? FETCH_THROTTLED
                       : is_transient ? FETCH_RETRY
                                      : FETCH_FAILED,
                       "the server answered HTTP %d", status);
    if (is_transient)
        outcome->limits.wait_ms = MAX(outcome->limits.wait_ms, response->retry_after_ms);
    return false;
}
