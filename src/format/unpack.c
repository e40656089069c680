#include "format/unpack.h"

#define ZLIB_CONST
#include <stdint.h>
#include <zlib.h>

#include "base/text.h"
#include "format/scan.h"

constexpr unsigned INFLATE_STEP_BYTES = 1 << 18;
constexpr int GZIP_WINDOW = 16 + MAX_WBITS;

static bool is_gzip(const void *bytes, size_t size)
{
    return size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0;
}

/* Stops once `output` is longer than `limit`. */
static bool inflate_gzip(const char *bytes, size_t size, size_t limit, GByteArray *output, GError **error)
{
    z_stream stream = {.next_in = (const Bytef *)bytes, .avail_in = size};
    int status = inflateInit2(&stream, GZIP_WINDOW);
    while (status == Z_OK && output->len <= limit) {
        g_byte_array_set_size(output, output->len + INFLATE_STEP_BYTES);
        stream.next_out = output->data + output->len - INFLATE_STEP_BYTES;
        stream.avail_out = INFLATE_STEP_BYTES;
        status = inflate(&stream, Z_NO_FLUSH);
        g_byte_array_set_size(output, output->len - stream.avail_out);
        if (status == Z_STREAM_END && is_gzip(stream.next_in, stream.avail_in))
            status = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return status == Z_OK || status == Z_STREAM_END ||
           error_set(error, ERROR_INVALID, "the gzip data is %s", status == Z_BUF_ERROR ? "truncated" : "corrupt");
}

GBytes *unpack_bytes(const char *bytes, size_t size, size_t limit, GError **error)
{
    g_autoptr(GByteArray) inflated = size <= limit && is_gzip(bytes, size) ? g_byte_array_new() : nullptr;
    if (inflated && !inflate_gzip(bytes, size, limit, inflated, error))
        return nullptr;
    if ((inflated ? inflated->len : size) > limit) {
        error_set(error, ERROR_TOO_LARGE, "the file has more than %zu MB, which is the limit", limit / 1'000'000);
        return nullptr;
    }
    return inflated ? g_byte_array_free_to_bytes(g_steal_pointer(&inflated)) : g_bytes_new_static(bytes, size);
}

enum line_encoding : uint8_t { LINE_ASCII, LINE_UTF8, LINE_CORRUPT_UTF8, LINE_OTHER, LINE_ENCODING_COUNT };

/* Includes the terminator. */
static size_t measure_line(const char *line, const char *end)
{
    const char *newline = memchr(line, '\n', end - line);
    return (newline ? newline + 1 : end) - line;
}

static enum line_encoding classify_line(const char *line, size_t length)
{
    size_t valid_count = 0, invalid_count = 0;
    for (const char *end = line + length; line < end; line++) {
        bool is_valid = (int)g_utf8_get_char_validated(line, end - line) >= 0;
        valid_count += is_valid && (unsigned char)*line >= 0x80;
        invalid_count += !is_valid;
        if (is_valid)
            line = g_utf8_next_char(line) - 1;
    }
    if (!invalid_count)
        return valid_count ? LINE_UTF8 : LINE_ASCII;
    return valid_count >= invalid_count ? LINE_CORRUPT_UTF8 : LINE_OTHER;
}

/* Joined exports can mix encodings, and a detector would then garble all the valid UTF-8. */
static bool is_partly_utf8(const char *bytes, size_t size)
{
    if (memchr(bytes, '\0', size))
        return false;
    size_t counts[LINE_ENCODING_COUNT] = {};
    for (size_t offset = 0, length; offset < size; offset += length) {
        length = measure_line(bytes + offset, bytes + size);
        counts[classify_line(bytes + offset, length)]++;
    }
    return 10 * counts[LINE_UTF8] + counts[LINE_CORRUPT_UTF8] >= counts[LINE_OTHER];
}

static char *decode_by_line(const char *bytes, size_t size, GArray *invalid_lines)
{
    GString *text = g_string_sized_new(size);
    for (size_t offset = 0, line = 1, length; offset < size; offset += length, line++) {
        length = measure_line(bytes + offset, bytes + size);
        enum line_encoding encoding = classify_line(bytes + offset, length);
        g_autofree char *decoded =
            encoding < LINE_CORRUPT_UTF8
                ? nullptr
                : text_decode(bytes + offset, length, encoding == LINE_OTHER ? "windows-1252" : "UTF-8", nullptr);
        g_string_append_len(text, decoded ? decoded : bytes + offset, decoded ? -1 : (gssize)length);
        if (decoded && invalid_lines)
            g_array_append_val(invalid_lines, line);
    }
    return g_string_free(text, FALSE);
}

char *unpack_decode(GBytes *input, GArray *invalid_lines, GError **error)
{
    size_t size = 0, line = 1;
    const char *bytes = g_bytes_get_data(input, &size);
    if (size >= strlen("\ufeff") && memcmp(bytes, "\ufeff", strlen("\ufeff")) == 0) {
        bytes += strlen("\ufeff");
        size -= strlen("\ufeff");
    }
    if (!size || g_utf8_validate_len(bytes, size, nullptr))
        return g_strndup(size ? bytes : "", size);
    if (is_partly_utf8(bytes, size))
        return decode_by_line(bytes, size, invalid_lines);
    char *text = text_decode(bytes, size, nullptr, error);
    const char *cursor = text, *replacement = text && invalid_lines ? strstr(text, "\ufffd") : nullptr;
    for (; replacement; replacement = strstr(strchrnul(replacement, '\n'), "\ufffd")) {
        line += count_newlines(&cursor, replacement);
        g_array_append_val(invalid_lines, line);
    }
    return text;
}

char *unpack_text(const char *bytes, size_t size, size_t limit, GError **error)
{
    g_autoptr(GBytes) inflated = unpack_bytes(bytes, size, limit, error);
    return inflated ? unpack_decode(inflated, nullptr, error) : nullptr;
}
