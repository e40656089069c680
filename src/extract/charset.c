#include "extract/charset.h"

#include <stdint.h>
#include <string.h>

#include "base/static_regex.h"
#include "base/text.h"

constexpr size_t DECLARATION_MAX_BYTES = 8192;
#define LABEL_PATTERN "\\s*=[\\s\"']*([-_a-z0-9]{1,40})"

/* Labels that browsers read as a larger character set. */
static const char *const supersets[][2] = {
    {"iso-8859-1", "windows-1252"}, {"latin1", "windows-1252"},     {"us-ascii", "windows-1252"},
    {"ascii", "windows-1252"},      {"gb2312", "gb18030"},          {"gbk", "gb18030"},
    {"euc-kr", "windows-949"},      {"iso-8859-9", "windows-1254"},
};

/* The label in a Content-Type header, or at the start of a document. */
static char *find_label(const char *text, size_t size, bool in_document)
{
    static GRegex *patterns[2];
    const char *pattern = in_document
                              ? "(?:<meta\\b[^<>]{0,200}?\\bcharset|^<\\?xml\\b[^<>]*?\\bencoding)" LABEL_PATTERN
                              : "charset" LABEL_PATTERN;
    const GRegex *regex = compile_regex_once(&patterns[in_document], pattern, G_REGEX_CASELESS | G_REGEX_RAW);
    g_autoptr(GMatchInfo) match = nullptr;
    if (!g_regex_match_full(regex, text, (gssize)size, 0, 0, &match, nullptr))
        return nullptr;
    g_autofree char *label = g_match_info_fetch(match, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(supersets); i++)
        if (!g_ascii_strcasecmp(label, supersets[i][0]))
            return g_strdup(supersets[i][1]);
    /* A declaration that is readable as ASCII is not in UTF-16. */
    return in_document && !g_ascii_strncasecmp(label, "utf-16", 6) ? nullptr : g_ascii_strdown(label, -1);
}

static const char *read_byte_order_mark(const char *bytes)
{
    if (g_str_has_prefix(bytes, "\xef\xbb\xbf"))
        return "utf-8";
    return g_str_has_prefix(bytes, "\xff\xfe") || g_str_has_prefix(bytes, "\xfe\xff") ? "utf-16" : nullptr;
}

/* GLib reads a byte at a time, so this skips ASCII by the word. */
static bool is_valid_utf8(const char *bytes, size_t size)
{
    if (strlen(bytes) != size)
        return false;
    for (const char *cursor = bytes, *end = bytes + size; cursor < end;) {
        uint64_t word = UINT64_MAX;
        if (end - cursor >= (ptrdiff_t)sizeof word)
            memcpy(&word, cursor, sizeof word);
        const char *start = cursor;
        cursor = MIN(cursor + sizeof word, end);
        if (!(word & 0x8080808080808080))
            continue;
        while (*cursor & 0x80)
            cursor++;
        if (!g_utf8_validate_len(start, cursor - start, nullptr))
            return false;
    }
    return true;
}

const char *charset_decode_document(const char *bytes, size_t size, const char *content_type, char **copy)
{
    const char *marked_label = read_byte_order_mark(bytes);
    g_autofree char *label = g_strdup(marked_label);
    if (!label && content_type)
        label = find_label(content_type, strlen(content_type), false);
    if (!label)
        label = find_label(bytes, MIN(size, DECLARATION_MAX_BYTES), true);
    if ((!label || !strcmp(label, "utf-8")) && is_valid_utf8(bytes, size))
        return marked_label ? bytes + strlen("\xef\xbb\xbf") : bytes;
    *copy = label ? text_decode(bytes, size, label, nullptr) : nullptr;
    return *copy ? *copy : (*copy = text_decode(bytes, size, nullptr, nullptr));
}
