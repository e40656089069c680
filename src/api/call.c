#include "api/call.h"

#include <microhttpd.h>
#include <poll.h>

constexpr unsigned MAX_FORM_FIELDS = 16;
constexpr size_t FORM_BUFFER_BYTES = 64 << 10;

const char *call_get_header(const struct call *call, const char *name)
{
    g_autofree char *lower_case_name = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(call->headers, lower_case_name);
}

static enum MHD_Result append_to_field(void *fields, enum MHD_ValueKind kind, const char *name, const char *file_name,
                                       const char *type, const char *encoding, const char *bytes, uint64_t offset,
                                       size_t size)
{
    if (!name || g_hash_table_size(fields) > MAX_FORM_FIELDS)
        return MHD_NO;
    if (!g_hash_table_contains(fields, name))
        g_hash_table_insert(fields, g_strdup(name), g_string_new(nullptr));
    g_string_append_len(g_hash_table_lookup(fields, name), bytes, (gssize)size);
    return MHD_YES;
}

static void free_string(void *string)
{
    g_string_free(string, TRUE);
}

GHashTable *call_read_form(const struct call *call)
{
    const char *type = call_get_header(call, "Content-Type");
    if (!call->raw_body || !type || g_ascii_strncasecmp(type, "multipart/", strlen("multipart/")) != 0)
        return nullptr;
    GHashTable *fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_string);
    /* The connection is suspended, so this thread may read it. */
    struct MHD_PostProcessor *parser =
        MHD_create_post_processor(call->connection, FORM_BUFFER_BYTES, append_to_field, fields);
    bool is_parsed = parser && MHD_post_process(parser, call->raw_body->str, call->raw_body->len) == MHD_YES;
    if (MHD_destroy_post_processor(parser) != MHD_YES || !is_parsed)
        g_hash_table_remove_all(fields);
    return fields;
}

bool call_is_cancelled(const struct call *call)
{
    /* libmicrohttpd does not watch a suspended connection. */
    struct pollfd socket = {MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                            POLLRDHUP};
    return call->service->is_shutting_down || poll(&socket, 1, 0) > 0;
}

bool call_is_authorized(const struct call *call)
{
    return !call->token || tokens_get_access(call->service->tokens, call->token) ||
           reviewers_authenticate(call->service->reviewers, call->token);
}

bool call_reply(struct call *call, int status, json_t *value)
{
    reply_set_json(call->reply, status, "application/json", value);
    return true;
}

bool call_reply_text(struct call *call, int status, const char *content_type, GString *text)
{
    reply_set_body(call->reply, status, content_type, text);
    return true;
}

void call_add_header(struct call *call, const char *name, const char *value)
{
    reply_add_header(call->reply, name, value);
}

FILE *call_open_download(struct call *call, const char *content_type, const char *file_name, GError **error)
{
    FILE *out = reply_open_stream(call->reply, STREAM_DOWNLOAD, content_type, error);
    g_autofree char *ascii_name = g_strcanon(g_strdup(file_name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
    g_autofree char *disposition = g_strdup_printf("attachment; filename=\"%s\"", ascii_name);
    if (out)
        call_add_header(call, "Content-Disposition", disposition);
    return out;
}

FILE *call_open_events(struct call *call, GError **error)
{
    return reply_open_stream(call->reply, STREAM_EVENTS, "text/event-stream", error);
}

bool call_flush_events(struct call *call)
{
    return reply_flush_stream(call->reply);
}
