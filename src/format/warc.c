#include "format/warc.h"

#include <string.h>
#include <zlib.h>

#include "base/json.h"

constexpr int GZIP_WINDOW = 16 + MAX_WBITS;
constexpr int MEMORY_LEVEL = 8;

static void write_gzipped(FILE *out, const GString *record)
{
    z_stream stream = {.next_in = (Bytef *)record->str, .avail_in = record->len};
    if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("out of memory");
    stream.avail_out = deflateBound(&stream, record->len);
    g_autofree Bytef *output = stream.next_out = g_malloc(stream.avail_out);
    deflate(&stream, Z_FINISH);
    fwrite(output, 1, stream.total_out, out);
    deflateEnd(&stream);
}

static GString *start_record(const char *type, int64_t time)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(json_t) date = json_new_time(MAX(time, 1));
    GString *record = g_string_new(nullptr);
    g_string_printf(record, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: <urn:uuid:%s>\r\nWARC-Date: %s\r\n", type, id,
                    json_string_value(date));
    return record;
}

static void add_digest(GString *record, const char *name, const char *bytes, size_t size)
{
    g_autofree char *digest = g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, size);
    g_string_append_printf(record, "%s: sha256:%s\r\n", name, digest);
}

static void finish_record(FILE *out, bool is_gzipped, GString *record, const char *type, const GString *block)
{
    g_string_append_printf(record, "Content-Type: %s\r\nContent-Length: %zu\r\n\r\n", type, block->len);
    g_string_append(g_string_append_len(record, block->str, (gssize)block->len), "\r\n\r\n");
    if (is_gzipped)
        write_gzipped(out, record);
    else
        fwrite(record->str, 1, record->len, out);
}

void warc_write_info(FILE *out, bool is_gzipped, int64_t now)
{
    g_autoptr(GString) record = start_record("warcinfo", now);
    g_autoptr(GString) block =
        g_string_new("software: Spoor/" PACKAGE_VERSION "\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n");
    finish_record(out, is_gzipped, record, "application/warc-fields", block);
}

static bool is_transfer_header(const char *line)
{
    for (const char *const *name = STRING_LIST("Content-Encoding:", "Content-Length:", "Transfer-Encoding:"); *name;
         name++)
        if (!g_ascii_strncasecmp(line, *name, strlen(*name)))
            return true;
    return false;
}

/* Headers that do not describe the decoded body are renamed. WARC readers do not accept an HTTP/2 status line. */
static GString *make_http_message(const struct warc_reply *reply)
{
    g_auto(GStrv) lines = g_strsplit(reply->headers, "\n", -1);
    GString *message = g_string_sized_new(strlen(reply->headers) + reply->size + 100);
    for (char **line = lines; *line && *g_strchomp(*line); line++) {
        if (line == lines && !g_str_has_prefix(*line, "HTTP/1."))
            g_string_append_printf(message, "HTTP/1.1%s \r\n", *line + strcspn(*line, " "));
        else
            g_string_append_printf(message, "%s%s\r\n", is_transfer_header(*line) ? "X-Crawler-" : "", *line);
    }
    g_string_append_printf(message, "Content-Length: %zu\r\n\r\n", reply->size);
    return g_string_append_len(message, reply->body, (gssize)reply->size);
}

void warc_write_reply(FILE *out, bool is_gzipped, const struct warc_reply *reply)
{
    g_autoptr(GString) record = start_record("response", reply->received_at), block = make_http_message(reply);
    g_string_append_printf(record, "WARC-Target-URI: %s\r\n", reply->url);
    if (reply->partial)
        g_string_append(record, "WARC-Truncated: unspecified\r\n");
    add_digest(record, "WARC-Payload-Digest", block->str + block->len - reply->size, reply->size);
    finish_record(out, is_gzipped, record, "application/http;msgtype=response", block);
}
