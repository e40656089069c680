#include "base/text.h"

#include <uchardet.h>
#include <unicode/ucnv.h>

constexpr size_t DETECTION_CHUNK_BYTES = 1 << 20;

static char *detect_charset(const char *bytes, size_t size)
{
    if (g_utf8_validate_len(bytes, size, nullptr))
        return g_strdup("UTF-8");
    uchardet_t detector = uchardet_new();
    for (size_t offset = 0; offset < size; offset += DETECTION_CHUNK_BYTES)
        uchardet_handle_data(detector, bytes + offset, MIN(size - offset, DETECTION_CHUNK_BYTES));
    uchardet_data_end(detector);
    char *charset = g_strdup(uchardet_get_charset(detector));
    uchardet_delete(detector);
    return charset;
}

char *text_decode(const char *bytes, size_t size, const char *charset, GError **error)
{
    if (size > INT32_MAX / 3 - 1) {
        error_set(error, ERROR_TOO_LARGE, "the text has %zu bytes; the limit is %d", size, INT32_MAX / 3 - 1);
        return nullptr;
    }
    g_autofree char *detected = charset ? nullptr : detect_charset(bytes, size);
    if (!charset)
        charset = detected;

    int32_t capacity = (int32_t)(3 * size + 1);
    g_autofree char *text = g_malloc(capacity);
    UErrorCode status = *charset ? U_ZERO_ERROR : U_FILE_ACCESS_ERROR;
    int32_t length = ucnv_convert("UTF-8", charset, text, capacity, size ? bytes : "", (int32_t)size, &status);
    if (U_FAILURE(status)) {
        error_set(error, ERROR_INVALID, "this is not text in a known encoding%s%.40s; save it as UTF-8",
                  *charset ? ": " : "", charset);
        return nullptr;
    }
    text[length] = '\0';
    for (char *nul = text; (nul = memchr(nul, '\0', text + length - nul));)
        *nul = ' ';
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        memmove(text, text + 3, length - 2);
    return g_realloc(g_steal_pointer(&text), length + 1);
}

size_t text_get_prefix_length(const char *text, size_t max_bytes)
{
    size_t length = strnlen(text, max_bytes);
    while (length > 0 && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

char *text_to_single_line(const char *text, size_t max_bytes)
{
    size_t length = text_get_prefix_length(text, max_bytes);
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    GString *line = g_string_sized_new(length + 4);
    for (const char *cursor = valid; *cursor; cursor = g_utf8_next_char(cursor)) {
        gunichar character = g_utf8_get_char(cursor);
        g_string_append_unichar(line, g_unichar_iscntrl(character) ? ' ' : character);
    }
    if (text[length])
        g_string_append(line, "…");
    return g_string_free(line, FALSE);
}

char *text_normalize_for_matching(const char *text)
{
    g_autofree char *folded = g_utf8_casefold(text, -1);
    g_autofree char *decomposed = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKD);
    GString *words = g_string_new(nullptr);
    bool has_separator = false;
    for (const char *cursor = decomposed; cursor && *cursor; cursor = g_utf8_next_char(cursor)) {
        gunichar character = g_utf8_get_char(cursor);
        if (g_unichar_isalnum(character)) {
            if (has_separator && words->len)
                g_string_append_c(words, ' ');
            g_string_append_unichar(words, character);
            has_separator = false;
        } else if (!g_unichar_ismark(character)) {
            has_separator = true;
        }
    }
    return g_string_free(words, FALSE);
}
