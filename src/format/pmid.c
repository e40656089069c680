#include "format/pmid.h"

#include "base/json.h"
#include "format/scan.h"

constexpr size_t PMID_MAX_DIGITS = 9;

/* Spreadsheets and data frames write 12345678 as 12,345,678 or 12345678.0 or 1.2345678E+07. Returns the digits, or
 * nullptr if the cell is not an integer or was rounded. */
static char *parse_formatted_integer(const char *cell)
{
    g_autofree char *plain = g_utf8_normalize(cell, -1, G_NORMALIZE_NFKC);
    g_autoptr(GString) digits = g_string_new(nullptr);
    bool may_be_grouped = strspn(plain, G_CSET_DIGITS) <= 3 && !strpbrk(plain, "eE");
    const char *cursor = plain;
    for (; *cursor; cursor++) {
        if (g_ascii_isdigit(*cursor))
            g_string_append_c(digits, *cursor);
        else if (!may_be_grouped || cursor - plain >= 8 || !strchr(",.' ", *cursor) ||
                 strspn(cursor + 1, G_CSET_DIGITS) != 3)
            break;
    }
    size_t decimal_count = *cursor == '.' ? strspn(++cursor, G_CSET_DIGITS) : 0, exponent = 0;
    const char *end = cursor + decimal_count;
    if (g_ascii_tolower(*end) == 'e')
        exponent = g_ascii_strtoull(end + 1, (char **)&end, 10);
    if (*end || exponent > decimal_count || strspn(cursor + exponent, "0") < decimal_count - exponent)
        return nullptr;
    return g_string_free(g_string_append_len(g_steal_pointer(&digits), cursor, (gssize)exponent), FALSE);
}

char *pmid_parse(const char *text, bool accepts_bare_number)
{
    const char *host = skip_any_prefix(text, STRING_LIST("https://", "http://"));
    const char *digits =
        skip_any_prefix(host ? host : text, STRING_LIST("pubmed.ncbi.nlm.nih.gov/", "www.ncbi.nlm.nih.gov/pubmed/",
                                                        "pmid", "pubmed id", "pubmed", "medline"));
    g_autofree char *number = !digits && accepts_bare_number ? parse_formatted_integer(text) : nullptr;
    if (!digits && !number)
        return nullptr;
    digits = digits ? digits + strspn(digits, ": 0") : number + strspn(number, "0");
    size_t length = strspn(digits, G_CSET_DIGITS);
    bool is_valid = length && length <= PMID_MAX_DIGITS && strchr("/?.,;) ", digits[length]);
    return is_valid ? g_strndup(digits, length) : nullptr;
}
