#include "judge/llm_server.h"

#include "base/text.h"
#include "http/secret.h"

constexpr size_t ERROR_MAX_BYTES = 300;

static bool is_loopback_url(const char *url)
{
    g_autofree char *origin = url_get_origin(url);
    return g_regex_match_simple("://(localhost|127(\\.\\d+){3}|\\[?::1]?):\\d+$", origin, 0, 0);
}

bool llm_server_init(struct llm_server *server, const json_t *options, const char *option_name, const char *path,
                     const char *operator_url, GError **error)
{
    const char *url = nullptr;
    if (!field_read_url(options, option_name, "url", &url, error))
        return false;
    if (strpbrk(url, "?#"))
        return error_set(error, ERROR_INVALID,
                         "%s.url must be a base URL without a query, such as http://localhost:11434/v1", option_name);
    /* Users give the base URL, with or without a trailing slash, or the complete one. */
    int length = (int)(strlen(url) - g_str_has_suffix(url, "/"));
    *server = (struct llm_server){
        .option_name = option_name,
        .url = g_strdup_printf("%.*s%s", length, url, g_str_has_suffix(url, path) ? "" : path),
        .secret = {secret_bind_name("llm", url, nullptr), g_strdup("Authorization"), .prefix = g_strdup("Bearer ")},
        .allows_loopback = is_loopback_url(url) && g_strcmp0(url, operator_url) == 0,
    };
    return true;
}

void llm_server_clear(struct llm_server *server)
{
    g_free(server->url);
    secret_use_clear(&server->secret);
}

struct request *llm_server_make_request(const struct llm_server *server, char *body)
{
    struct request *request = request_new(server->url, nullptr);
    request->body = body;
    request->secret = secret_use_copy(&server->secret);
    request->allows_loopback = server->allows_loopback;
    request_add_header(request, "Content-Type", "application/json");
    return request;
}

char *llm_server_get_error_message(const struct response *response, const json_t *body)
{
    const json_t *error = json_object_get(body, "error");
    const char *text =
        json_is_string(error) ? json_string_value(error) : json_get_string(error ? error : body, "message");
    return text_to_single_line(text ? text : response->body->str, ERROR_MAX_BYTES);
}

void llm_server_report_error(const struct llm_server *server, const struct response *response, const char *message,
                             struct fetch_outcome *outcome)
{
    int status = response->status;
    /* A gateway's timeout does not stop the model. */
    outcome->tokens = status == 504 ? -1 : 0;
    bool is_transient = status == 408 || (status >= 500 && status != 501);
    bool is_throttled = status == 429 && !strstr(response->body->str, "insufficient_quota");
    g_autofree char *url_advice =
        g_strdup_printf("; check %s.url and %s.model", server->option_name, server->option_name);
    const char *advice = status == 401 || status == 403       ? "; check its key in the settings"
                         : status == 404 || status / 100 == 3 ? url_advice
                                                              : "";
    enum fetch_status permanent = status == 400 || status == 413 || status == 422 ? FETCH_FAILED : FETCH_DENIED;
    fetch_outcome_fail(outcome,
                       is_throttled   ? FETCH_THROTTLED
                       : is_transient ? FETCH_RETRY
                                      : permanent,
                       "the language model's server answered HTTP %d (%s)%s", status, message, advice);
    if (is_throttled || is_transient)
        outcome->limits.wait_ms = response->retry_after_ms;
}

int64_t llm_server_get_token_count(const json_t *body)
{
    const json_t *usage = json_object_get(body, "usage");
    double tokens =
        json_get_number(usage, "total_tokens",
                        json_get_number(usage, "prompt_tokens", 0) + json_get_number(usage, "completion_tokens", 0));
    return tokens > 0 ? (int64_t)MIN(tokens, INT32_MAX) : -1;
}
