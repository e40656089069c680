#include "source/definition/response_rules.h"

#include <time.h>

#include "base/text.h"

constexpr size_t MESSAGE_MAX_BYTES = 200;
constexpr int64_t RESET_MIN_MS = 1000;
constexpr int64_t RESET_MAX_MS = 7 * 86'400'000;
constexpr int64_t DEFAULT_WAIT_MS = 60'000;
constexpr double FIRST_EPOCH_SECOND = 1e9; /* a smaller `reset` counts seconds from now */

static bool read_number(const json_t *rules, const char *key, double *number)
{
    g_autofree char *text = json_scalar_to_text(json_object_get(rules, key));
    char *end = nullptr;
    *number = text ? g_ascii_strtod(text, &end) : 0;
    return text && end != text && !*end && *number > -1e15 && *number < 1e15;
}

/* Prefers the Date header, so that clock skew cannot shorten a wait. */
static int64_t get_server_time_ms(const struct response *response)
{
    g_autofree char *date = response_get_header(response, "Date");
    struct tm time = {};
    return date && strptime(date, "%a, %d %b %Y %T GMT", &time) ? timegm(&time) * 1000 : response->received_at;
}

/* Returns 0 if the response has no reset time. */
static int64_t read_reset_ms(const json_t *rules, const struct response *response)
{
    const char *text = json_get_string(rules, "reset");
    double number, wait_ms;
    if (read_number(rules, "reset", &number)) {
        wait_ms = number < FIRST_EPOCH_SECOND
                      ? number * 1000
                      : number * (number < FIRST_EPOCH_SECOND * 1e3 ? 1000 : 1) - (double)get_server_time_ms(response);
    } else {
        g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
        g_autoptr(GDateTime) time = text ? g_date_time_new_from_iso8601(text, utc) : nullptr;
        if (!time)
            return 0;
        wait_ms = ((double)g_date_time_to_unix(time) + g_date_time_get_microsecond(time) / 1e6) * 1000 -
                  (double)get_server_time_ms(response);
    }
    return (int64_t)CLAMP(wait_ms, RESET_MIN_MS, RESET_MAX_MS);
}

static void read_quota(const json_t *rules, const struct request *request, const struct response *response,
                       struct fetch_outcome *outcome)
{
    struct rate_limit_update *limits = &outcome->limits;
    double number;
    if (read_number(rules, "charged", &number) && number >= 0 && number < (double)request->credits)
        outcome->credits = (int64_t)number;
    limits->wait_ms = response->retry_after_ms;
    /* A per-second rejection may carry the headers of an exhausted daily quota, so its Retry-After takes precedence. */
    if (response->status == 429 && limits->wait_ms)
        return;
    limits->reset_ms = read_reset_ms(rules, response);
    limits->remaining_credits = read_number(rules, "remaining_credits", &number);
    if (limits->remaining_credits || read_number(rules, "remaining", &number)) {
        limits->remaining = (int64_t)MAX(number, 0);
        limits->reset_ms = limits->reset_ms ? limits->reset_ms : DEFAULT_WAIT_MS;
    }
}

static char *describe_response(const json_t *rules, const struct response *response)
{
    g_autofree char *message = json_scalar_to_text(json_object_get(rules, "message"));
    g_autofree char *line = message && *message ? text_to_single_line(message, MESSAGE_MAX_BYTES) : nullptr;
    return g_strdup_printf("HTTP %d%s%s", response->status, line ? ": " : "", line ? line : "");
}

static void report_denial(struct fetch_outcome *outcome, const char *description, const char *secret_name,
                          const char *withheld_note)
{
    if (withheld_note)
        fetch_outcome_fail(outcome, FETCH_DENIED, "%s. The service answered %s", withheld_note, description);
    else if (secret_name)
        fetch_outcome_fail(outcome, FETCH_DENIED, "the service refuses (%s); set or correct the secret \"%s\"",
                           description, secret_name);
    else
        fetch_outcome_fail(outcome, FETCH_DENIED, "the service refuses (%s)", description);
}

static void report_quota(struct fetch_outcome *outcome, const char *description, bool is_exhausted)
{
    fetch_outcome_fail(outcome, FETCH_WAIT,
                       is_exhausted ? "the service's allowance is spent (%s)" : "the service asked for a pause (%s)",
                       description);
    if (!outcome->limits.wait_ms)
        outcome->limits.wait_ms = outcome->limits.remaining == 0 ? outcome->limits.reset_ms : DEFAULT_WAIT_MS;
}

static enum response_class classify_permanent_error(const json_t *rules, int status)
{
    if (expression_is_true(rules, "if_withheld"))
        return RESPONSE_WITHHELD;
    if (expression_is_true(rules, "if_missing"))
        return RESPONSE_MISSING;
    if (status == 400 || status == 413 || status == 414 || status == 422)
        return RESPONSE_REJECTED;
    return (status == 404 || status == 410) && !expression_is_true(rules, "if_failed") ? RESPONSE_NOT_FOUND
                                                                                       : RESPONSE_FAILED;
}

enum response_class response_rules_classify(const struct request_builder *builder, const struct operation *operation,
                                            const struct request *request, const struct response *response,
                                            const struct expression_scope *scope, struct parse_result *out,
                                            char **reason)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) rules = expression_set_evaluate(operation->stages[STAGE_RULES], scope, &error);
    struct fetch_outcome *outcome = &out->outcome;
    read_quota(rules, request, response, outcome);

    int status = response->status;
    bool may_be_limit = status == 429 || status == 403;
    bool is_exhausted = expression_is_true(rules, "if_quota") || (may_be_limit && outcome->limits.remaining == 0);
    bool is_permanent = expression_is_true(rules, "if_withheld") || expression_is_true(rules, "if_missing") ||
                        expression_is_true(rules, "if_failed");
    /* Gateways and firewalls answer 403 now and then to requests that they otherwise accept. */
    bool is_transient = may_be_limit || status >= 500 || status == 408 || status == 425 ||
                        (status == 401 && response->has_expired_token);
    g_autofree char *description = describe_response(rules, response);
    const char *withheld_note =
        response->has_secret ? nullptr : request_builder_explain_withheld_secret(builder, operation->service_index);

    if (!response->has_expired_token && (expression_is_true(rules, "if_denied") || (status == 401 && !is_permanent))) {
        report_denial(outcome, description, request->secret.name, withheld_note);
    } else if (is_exhausted || (may_be_limit && outcome->limits.wait_ms)) {
        report_quota(outcome, description, is_exhausted);
    } else if (expression_is_true(rules, "if_retry") || (is_transient && !is_permanent)) {
        fetch_outcome_fail(outcome, status == 429 ? FETCH_THROTTLED : FETCH_RETRY, "the service answered %s",
                           description);
    } else if (error) {
        *reason = g_strdup(error->message);
        return RESPONSE_FAILED;
    } else if (is_permanent || status >= 400) {
        enum response_class class = classify_permanent_error(rules, status);
        bool is_missing = class == RESPONSE_MISSING || (class == RESPONSE_NOT_FOUND && operation->role == ROLE_NODE);
        *reason = g_strdup_printf(class == RESPONSE_WITHHELD ? "the service withholds it (%s)"
                                  : is_missing               ? "it does not exist (%s)"
                                                             : "the service answered %s",
                                  description);
        return class;
    } else if (parse_result_accept_status(out, request, response)) {
        return RESPONSE_CONTENT;
    }
    return RESPONSE_HANDLED;
}
