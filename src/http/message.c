#include "http/message.h"

struct request *request_new(const char *url, const char *subject)
{
    struct request *request = g_new0(struct request, 1);
    request->url = g_strdup(url);
    request->subject = g_strdup(subject);
    request->body_limit = DEFAULT_BODY_LIMIT;
    request->timeout_ms = DEFAULT_TIMEOUT_MS;
    return request;
}

struct secret_use secret_use_copy(const struct secret_use *use)
{
    return (struct secret_use){
        g_strdup(use->name), g_strdup(use->header),    g_strdup(use->parameter),       g_strdup(use->prefix),
        use->scheme,         g_strdup(use->token_url), g_strdup(use->token_parameters)};
}

void secret_use_clear(struct secret_use *use)
{
    char *strings[] = {use->name, use->header, use->parameter, use->prefix, use->token_url, use->token_parameters};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    *use = (struct secret_use){};
}

struct request *request_copy(const struct request *request)
{
    struct request *copy = g_memdup2(request, sizeof *request);
    char **strings[] = {&copy->url,      &copy->body,    &copy->probe_body,
                        &copy->endpoint, &copy->subject, &copy->rate_limit.bucket};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = g_strdup(*strings[i]);
    copy->secret = secret_use_copy(&request->secret);
    copy->headers = g_strdupv(copy->headers);
    copy->accepted_types = g_strdupv(copy->accepted_types);
    copy->subjects = g_strdupv(copy->subjects);
    json_incref(copy->context);
    return copy;
}

void request_add_header(struct request *request, const char *name, const char *value)
{
    size_t count = request->headers ? g_strv_length(request->headers) : 0;
    request->headers = g_renew(char *, request->headers, count + 2);
    /* A line break would start a header of its own. */
    request->headers[count] = g_strdelimit(g_strconcat(name, ": ", value, nullptr), "\r\n", ' ');
    request->headers[count + 1] = nullptr;
}

void request_free(struct request *request)
{
    if (!request)
        return;
    secret_use_clear(&request->secret);
    g_free(request->url);
    g_free(request->body);
    g_free(request->probe_body);
    g_free(request->subject);
    g_free(request->rate_limit.bucket);
    g_strfreev(request->headers);
    g_strfreev(request->accepted_types);
    g_strfreev(request->subjects);
    g_free(request->endpoint);
    json_decref(request->context);
    g_free(request);
}

struct response *response_new(void)
{
    struct response *response = g_new0(struct response, 1);
    response->headers = g_string_new(nullptr);
    response->body = g_string_new(nullptr);
    return response;
}

struct response *response_new_empty(void)
{
    struct response *response = response_new();
    response->sent = true;
    response->status = 200;
    return response;
}

void response_free(struct response *response)
{
    if (!response)
        return;
    g_free(response->error_message);
    g_string_free(response->headers, TRUE);
    g_string_free(response->body, TRUE);
    g_free(response);
}

char *response_get_header(const struct response *response, const char *name)
{
    size_t length = strlen(name);
    char *joined = nullptr;
    for (const char *line = strchr(response->headers->str, '\n'); line; line = strchr(line, '\n')) {
        line++;
        if (g_ascii_strncasecmp(line, name, length) != 0 || line[length] != ':')
            continue;
        g_autofree char *value = g_utf8_make_valid(line + length + 1, (gssize)strcspn(line + length + 1, "\r\n"));
        g_autofree char *earlier = joined;
        joined = earlier ? g_strconcat(earlier, ", ", g_strstrip(value), nullptr) : g_strdup(g_strstrip(value));
    }
    return joined;
}

bool http_is_token(const char *text)
{
    return *text && !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.")];
}

bool http_is_reserved_header(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains(STRING_LIST("host", "user-agent", "content-length", "transfer-encoding", "connection"),
                           lower);
}

char *url_get_origin(const char *url)
{
    g_autofree char *scheme = nullptr, *user = nullptr, *host = nullptr;
    int port;
    if (!g_uri_split(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, &scheme, &user, &host, &port, nullptr,
                     nullptr, nullptr, nullptr))
        return nullptr;
    if (!scheme || !g_strv_contains(STRING_LIST("http", "https"), scheme) || user || !host || !*host)
        return nullptr;
    g_autofree char *lower = g_ascii_strdown(host, -1);
    bool is_ipv6 = strchr(host, ':');
    if (port < 0)
        port = g_str_equal(scheme, "https") ? 443 : 80;
    return g_strdup_printf("%s://%s%s%s:%d", scheme, is_ipv6 ? "[" : "", lower, is_ipv6 ? "]" : "", port);
}

bool field_read_url(const json_t *object, const char *where, const char *key, const char **out, GError **error)
{
    const char *url = nullptr;
    if (!field_require_key(object, where, key, error) ||
        !field_read_string(object, where, key, URL_MAX_BYTES, &url, error))
        return false;
    g_autofree char *origin = url_get_origin(url);
    if (!origin || url[strcspn(url, " \t\r\n")])
        return error_set(error, ERROR_INVALID,
                         "%s.%s must be an http:// or https:// address without spaces or a user name, not \"%.200s\"",
                         where, key, strchr(url, '@') ? strrchr(url, '@') : url);
    *out = url;
    return true;
}
