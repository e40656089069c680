#include "api/reply.h"

#include <microhttpd.h>
#include <stdio_ext.h>

#include "api/stream.h"

/* Each download holds a database connection and its cache. */
constexpr int MAX_DOWNLOADS = 16;
constexpr int MAX_EVENT_STREAMS = 1000;

struct reply {
    struct server_metrics *metrics;
    void *server_data;
    void (*suspend)(void *data);
    int status;
    char *content_type;
    GPtrArray *headers; /* names and values in turn */
    GString *body;

    struct stream *stream;
    FILE *file;
    atomic_int *stream_count; /* the metric that counts this reply, once it has opened its stream */
    bool is_streamed;
};

struct reply *reply_new(struct server_metrics *metrics, void (*notify)(void *data), void *data)
{
    struct reply *reply = g_new(struct reply, 1);
    *reply = (struct reply){metrics, data, .status = MHD_HTTP_NO_CONTENT,
                            .headers = g_ptr_array_new_with_free_func(g_free), .stream = stream_new(notify, data)};
    return reply;
}

void reply_free(struct reply *reply)
{
    if (reply->stream_count)
        --*reply->stream_count;
    reply_set_body(reply, 0, nullptr, nullptr);
    g_ptr_array_unref(reply->headers);
    stream_free(reply->stream);
    g_free(reply);
}

void reply_set_body(struct reply *reply, int status, const char *content_type, GString *body)
{
    if (reply->body)
        g_string_free(reply->body, TRUE);
    g_free(reply->content_type);
    reply->status = status;
    reply->content_type = g_strdup(content_type);
    reply->body = body;
}

void reply_set_json(struct reply *reply, int status, const char *content_type, json_t *value)
{
    g_autofree char *text = json_to_text(value);
    json_decref(value);
    reply_set_body(reply, status, content_type, g_string_append_c(g_string_new(text ? text : "null"), '\n'));
}

const GString *reply_get_body(const struct reply *reply)
{
    return reply->body;
}

void reply_add_header(struct reply *reply, const char *name, const char *value)
{
    g_ptr_array_add(reply->headers, g_strdup(name));
    g_ptr_array_add(reply->headers, g_strdup(value));
}

static ssize_t write_to_stream(void *stream, const char *bytes, size_t size)
{
    return stream_write(stream, bytes, size) ? (ssize_t)size : 0;
}

FILE *reply_open_stream(struct reply *reply, enum stream_kind kind, const char *content_type, GError **error)
{
    bool is_download = kind == STREAM_DOWNLOAD;
    int limit = is_download ? MAX_DOWNLOADS : MAX_EVENT_STREAMS;
    reply->stream_count = is_download ? &reply->metrics->download_count : &reply->metrics->event_stream_count;
    if (++*reply->stream_count > limit) {
        error_set(error, ERROR_UNAVAILABLE, "%d %s are open, which is the limit; try again shortly", limit,
                  is_download ? "downloads" : "event streams");
        return nullptr;
    }
    reply_set_body(reply, MHD_HTTP_OK, content_type, nullptr);
    reply_add_header(reply, "X-Accel-Buffering", "no"); /* for nginx */
    reply->file = fopencookie(reply->stream, "w", (cookie_io_functions_t){.write = write_to_stream});
    /* A write may resume on another thread, which would not own the file's lock. */
    __fsetlocking(reply->file, FSETLOCKING_BYCALLER);
    reply->is_streamed = true;
    return reply->file;
}

bool reply_flush_stream(struct reply *reply)
{
    fflush(reply->file);
    return stream_advance(reply->stream, STREAM_STARTED) != STREAM_ABORTED;
}

static int get_error_status(const GError *error)
{
    if (error->domain != SPOOR_ERROR)
        return error->domain == HTTP_ERROR ? error->code : MHD_HTTP_INTERNAL_SERVER_ERROR;
    switch (error->code) {
    case ERROR_INVALID:
        return MHD_HTTP_BAD_REQUEST;
    case ERROR_NOT_FOUND:
        return MHD_HTTP_NOT_FOUND;
    case ERROR_CONFLICT:
        return MHD_HTTP_CONFLICT;
    case ERROR_TOO_LARGE:
        return MHD_HTTP_CONTENT_TOO_LARGE;
    case ERROR_UPSTREAM:
        return MHD_HTTP_BAD_GATEWAY;
    case ERROR_UNAVAILABLE:
    case ERROR_CANCELLED:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

static void set_problem(struct reply *reply, const GError *error)
{
    int status = get_error_status(error);
    g_autofree char *detail = g_utf8_make_valid(error->message, -1);
    reply_set_json(reply, status, "application/problem+json",
                   json_pack("{sssssiss}", "type", "about:blank", "title", MHD_get_reason_phrase_for(status), "status",
                             status, "detail", detail));
}

void reply_finish(struct reply *reply, const GError *error)
{
    if (reply->file) {
        fclose(g_steal_pointer(&reply->file));
        if (!error || stream_get_state(reply->stream) != STREAM_PENDING) {
            stream_advance(reply->stream, error ? STREAM_ABORTED : STREAM_COMPLETE);
            return;
        }
        reply->is_streamed = false;
        g_ptr_array_set_size(reply->headers, 0);
    }
    if (error)
        set_problem(reply, error);
}

bool reply_is_streaming(struct reply *reply)
{
    enum stream_state state = stream_get_state(reply->stream);
    return state == STREAM_STARTED || state == STREAM_COMPLETE;
}

void reply_abort_stream(struct reply *reply)
{
    stream_advance(reply->stream, STREAM_ABORTED);
}

static ssize_t read_from_stream(void *data, uint64_t position, char *buffer, size_t capacity)
{
    struct reply *reply = data;
    enum stream_state state;
    size_t size = stream_read(reply->stream, buffer, capacity, &state);
    if (size)
        return (ssize_t)size;
    if (state == STREAM_STARTED) {
        reply->suspend(reply->server_data);
        return 0;
    }
    bool is_truncated = state == STREAM_ABORTED && reply->stream_count == &reply->metrics->download_count;
    return is_truncated ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
}

static struct MHD_Response *create_response(struct reply *reply)
{
    if (reply->is_streamed)
        return MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_CHUNK_BYTES, read_from_stream, reply,
                                                 nullptr);
    if (!reply->body)
        return MHD_create_response_from_buffer(0, nullptr, MHD_RESPMEM_PERSISTENT);
    size_t size = reply->body->len;
    return MHD_create_response_from_buffer(size, g_string_free(g_steal_pointer(&reply->body), FALSE),
                                           MHD_RESPMEM_MUST_FREE);
}

bool reply_send(struct reply *reply, struct MHD_Connection *connection, void (*suspend)(void *data))
{
    static const char *const security_headers[][2] = {
        {"Content-Security-Policy", "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri "
                                    "'none'; form-action 'self'; frame-ancestors 'none'"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cache-Control", "no-store"},
    };
    reply->suspend = suspend;
    struct MHD_Response *response = create_response(reply);
    if (!response)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(security_headers); i++)
        MHD_add_response_header(response, security_headers[i][0], security_headers[i][1]);
    if (reply->content_type)
        MHD_add_response_header(response, "Content-Type", reply->content_type);
    for (unsigned i = 0; i < reply->headers->len; i += 2)
        MHD_add_response_header(response, reply->headers->pdata[i], reply->headers->pdata[i + 1]);
    bool is_queued = MHD_queue_response(connection, reply->status, response) == MHD_YES;
    MHD_destroy_response(response);
    reply->metrics->reply_counts[reply->status / 100]++;
    return is_queued;
}
