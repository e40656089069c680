/* Each line is a Set-Cookie header. The Cookie header is one bounded line, and no cookie reaches another site. */
#include <glib.h>
#include <string.h>

#include "source/website/cookies.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    constexpr int64_t NOW_MS = 1700000000000;
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    struct cookie_jar *jar = cookie_jar_new();
    for (char **line = lines; *line; line++)
        cookie_jar_store(jar, "https://www.site.test/a/b", *line, NOW_MS);
    g_autofree char *header = cookie_jar_format_header(jar, "https://www.site.test/a/c?d", NOW_MS);
    g_assert(!header || (!strpbrk(header, "\r\n") && strlen(header) < 8192));
    g_assert(!cookie_jar_format_header(jar, "https://other.test/a/c", NOW_MS));
    cookie_jar_free(jar);
    return 0;
}
