#include "format/doi.h"

#include "format/scan.h"

constexpr size_t DOI_MAX_BYTES = 512;
constexpr size_t REGISTRANT_MIN_DIGITS = 4;

static bool is_doi_start(const char *text)
{
    const char *registrant = text + strlen("10.");
    if (strspn(registrant, "0123456789") < REGISTRANT_MIN_DIGITS)
        return false;
    size_t length = 0;
    while (length < DOI_MAX_BYTES && (g_ascii_isdigit(registrant[length]) || registrant[length] == '.'))
        length++;
    return registrant[length] == '/' || g_ascii_strncasecmp(registrant + length, "%2f", 3) == 0;
}

static const char *find_start(const char *text)
{
    for (const char *cursor = text; (cursor = strstr(cursor, "10.")); cursor++)
        if ((cursor == text || !g_ascii_isdigit(cursor[-1])) && is_doi_start(cursor))
            return cursor;
    return nullptr;
}

/* Skips white space, or everything but white space. */
static const char *skip_run(const char *text, bool skips_spaces)
{
    while (*text && (bool)g_unichar_isspace(g_utf8_get_char(text)) == skips_spaces)
        text = g_utf8_next_char(text);
    return text;
}

static int count_character(const char *text, char character)
{
    int count = 0;
    for (; *text; text++)
        count += *text == character;
    return count;
}

/* Removes trailing punctuation. A closing bracket stays if the DOI has its opening bracket. */
static void trim_end(char *doi)
{
    static const char OPENING[] = "([{<", CLOSING[] = ")]}>";
    for (size_t length = strlen(doi); length > 0; doi[--length] = '\0') {
        const char *bracket = strchr(CLOSING, doi[length - 1]);
        if (bracket ? count_character(doi, OPENING[bracket - CLOSING]) >= count_character(doi, *bracket)
                    : !strchr(".,;:\"'", doi[length - 1]))
            return;
    }
}

static char *extract_doi(const char *text, const char *start)
{
    size_t length = skip_run(start, false) - start;
    if (length > DOI_MAX_BYTES)
        return nullptr;
    g_autofree char *doi = g_ascii_strdown(start, (gssize)length);
    if (g_strstr_len(text, start - text, "://") && start[-1] != ' ')
        doi[strcspn(doi, start[-1] == '=' ? "?&" : "?")] = '\0';
    g_autofree char *decoded = g_uri_unescape_string(doi, nullptr);
    g_autofree char *bare = g_ascii_strdown(decoded && g_utf8_validate(decoded, -1, nullptr) ? decoded : doi, -1);
    trim_end(bare);
    const char *slash = strchr(bare, '/');
    return slash && slash[1] ? g_steal_pointer(&bare) : nullptr;
}

char *doi_find(const char *text)
{
    const char *start = find_start(text);
    return start ? extract_doi(text, start) : nullptr;
}

static bool is_doi_prefix(const char *text, size_t length)
{
    static GRegex *cache;
    const GRegex *prefix =
        compile_byte_regex_once(&cache,
                                "^(\\s|\xc2\xa0|[<(\"])*((info:|urn:)?doi[:/]?(\\s|\xc2\xa0)*)?((https?:/"
                                "/)?(dx[.-]|www\\.)?doi[.-]org[^/\\s]*/)*$",
                                G_REGEX_CASELESS);
    return length <= DOI_MAX_BYTES && g_regex_match_full(prefix, text, (gssize)length, 0, 0, nullptr, nullptr);
}

char *doi_normalize(const char *text)
{
    const char *start = find_start(text);
    if (!start || *skip_run(skip_run(start, false), true))
        return nullptr;
    return start == text || is_doi_prefix(text, start - text) ? extract_doi(text, start) : nullptr;
}
