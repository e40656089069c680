#include "cli/client.h"

#include <curl/curl.h>

#include "base/files.h"

struct response_sink {
    CURL *curl;
    GString *body; /* collects an error response, or any response if `on_chunk` is null */
    client_chunk_fn *on_chunk;
    void *data;
    bool is_stopped;
};

/* Options override the environment, which overrides the files in the state directory. */
static bool find_daemon(struct client *client, GError **error)
{
    if (!client->state_directory)
        client->state_directory = get_default_state_directory();
    g_autofree char *url_path = g_build_filename(client->state_directory, "url", nullptr);
    g_autofree char *token_path = g_build_filename(client->state_directory, "token", nullptr);
    if (!client->url && !(client->url = g_strdup(g_getenv("SPOOR_URL"))) &&
        !(client->url = file_read_trimmed(url_path, nullptr)))
        client->url = g_strdup("http://127.0.0.1:7767");
    if (g_str_has_suffix(client->url, "/"))
        client->url[strlen(client->url) - 1] = '\0';
    return (client->token = g_strdup(g_getenv("SPOOR_TOKEN"))) ||
           (client->token = file_read_trimmed(token_path, nullptr)) ||
           error_set(
               error, ERROR_UNAVAILABLE,
               "cannot read the token in %s; start spoord, name its state directory with --state, or set SPOOR_TOKEN",
               token_path);
}

bool client_parse_options(struct client *client, const struct command *command, const GOptionEntry *options,
                          int min_arguments, int max_arguments, int *argc, char ***argv, GError **error)
{
    const GOptionEntry client_options[] = {
        {"state", 0, 0, G_OPTION_ARG_FILENAME, &client->state_directory,
         "The daemon's state directory, which has its token and URL", "DIR"},
        {"url", 0, 0, G_OPTION_ARG_STRING, &client->url, "The daemon's URL", "URL"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &client->json, "Print JSON, for scripts"},
        {},
    };
    g_autofree GOptionEntry *all_options = concatenate_options(options, client_options);
    return command_parse_options(command, all_options, min_arguments, max_arguments, argc, argv, error);
}

void client_clear(struct client *client)
{
    g_clear_pointer(&client->curl, curl_easy_cleanup);
    g_free(client->url);
    g_free(client->token);
    g_free(client->state_directory);
}

char *make_session_path(const char *id, const char *suffix)
{
    g_autofree char *escaped = g_uri_escape_string(id, nullptr, FALSE);
    return g_strconcat("sessions/", escaped, suffix, nullptr);
}

static long get_http_status(CURL *curl)
{
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive_chunk(char *bytes, size_t item_size, size_t size, void *data)
{
    struct response_sink *sink = data;
    if (!sink->on_chunk || get_http_status(sink->curl) / 100 != 2)
        g_string_append_len(sink->body, bytes, (gssize)size);
    else
        sink->is_stopped = !sink->on_chunk(sink->data, bytes, size);
    return sink->is_stopped ? 0 : size;
}

static CURL *prepare_handle(struct client *client, GError **error)
{
    if (!client->curl && find_daemon(client, error))
        client->curl = curl_easy_init();
    if (client->curl)
        curl_easy_reset(client->curl);
    return client->curl;
}

static bool perform_request(struct client *client, const char *path, const char *content_type,
                            struct response_sink *sink, GError **error)
{
    CURL *curl = sink->curl = client->curl;
    g_autofree char *url = g_strconcat(client->url, "/api/v1/", path, nullptr);
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", client->token, nullptr);
    struct curl_slist *headers = curl_slist_append(nullptr, authorization);
    if (content_type)
        headers = curl_slist_append(headers, content_type);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    /* Otherwise libcurl ignores SIGPIPE while the callback writes to standard output. */
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive_chunk);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, sink);
    CURLcode result = curl_easy_perform(curl);
    curl_slist_free_all(headers);

    long status = get_http_status(curl);
    if (status >= 300) {
        g_autoptr(json_t) problem = json_loads(sink->body->str, 0, nullptr);
        const char *detail = json_get_string(problem, "detail");
        enum error_kind kind = status == 404 ? ERROR_NOT_FOUND : status >= 502 ? ERROR_UNAVAILABLE : ERROR_INVALID;
        return detail ? error_set(error, kind, "%s", detail)
                      : error_set(error, kind, "%s answered HTTP %ld", client->url, status);
    }
    return result == CURLE_OK || sink->is_stopped ||
           error_set(error, ERROR_UNAVAILABLE,
                     status ? "the response of %s was interrupted: %s" : "cannot reach spoord at %s: %s", client->url,
                     curl_easy_strerror(result));
}

static json_t *perform_json_request(struct client *client, const char *path, const char *content_type, GError **error)
{
    g_autoptr(GString) body = g_string_new(nullptr);
    if (!perform_request(client, path, content_type, &(struct response_sink){.body = body}, error))
        return nullptr;
    json_t *response = body->len ? json_loadb(body->str, body->len, JSON_ALLOW_NUL, nullptr) : json_null();
    if (!response)
        error_set(error, ERROR_UPSTREAM, "%s did not answer with JSON; is it spoord?", client->url);
    return response;
}

json_t *client_request_json(struct client *client, const char *method, const char *path, const json_t *body,
                            GError **error)
{
    g_autofree char *text = body ? json_to_text(body) : nullptr;
    if (!prepare_handle(client, error))
        return nullptr;
    curl_easy_setopt(client->curl, CURLOPT_CUSTOMREQUEST, method);
    if (text)
        curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, text);
    return perform_json_request(client, path, text ? "Content-Type: application/json" : nullptr, error);
}

json_t *client_upload_files(struct client *client, const char *path, const char *const *files, GError **error)
{
    if (!prepare_handle(client, error))
        return nullptr;
    curl_mime *form = curl_mime_init(client->curl);
    for (; *files; files += 2) {
        curl_mimepart *part = files[1] ? curl_mime_addpart(form) : nullptr;
        curl_mime_name(part, files[0]);
        curl_mime_filedata(part, files[1]);
    }
    curl_easy_setopt(client->curl, CURLOPT_MIMEPOST, form);
    json_t *response = perform_json_request(client, path, nullptr, error);
    curl_easy_reset(client->curl);
    curl_mime_free(form);
    return response;
}

bool client_stream_response(struct client *client, const char *path, client_chunk_fn *on_chunk, void *data,
                            GError **error)
{
    g_autoptr(GString) error_body = g_string_new(nullptr);
    return prepare_handle(client, error) &&
           perform_request(client, path, nullptr, &(struct response_sink){nullptr, error_body, on_chunk, data}, error);
}

static bool write_to_file(void *file, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, file) == size;
}

bool client_download_response(struct client *client, const char *path, FILE *output, GError **error)
{
    return client_stream_response(client, path, write_to_file, output, error) &&
           ((fflush(output) == 0 && !ferror(output)) ||
            error_set(error, ERROR_INTERNAL, "cannot write the output: %s", g_strerror(errno)));
}

void print_json(const json_t *value)
{
    g_autofree char *text = json_to_text(value);
    puts(text);
}

void append_query_parameter(GString *path, const char *name, const char *value)
{
    if (!value)
        return;
    g_string_append_printf(path, "%c%s=", strchr(path->str, '?') ? '&' : '?', name);
    g_string_append_uri_escaped(path, value, nullptr, FALSE);
}
