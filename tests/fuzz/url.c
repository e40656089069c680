/* The id of any reference is printable ASCII, and normalizing it again does not change it. */
#include <stdint.h>

#include "source/website/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) id = g_string_new(nullptr), second_id = g_string_new(nullptr);
    if (url_resolve("http://site.test/a/b?c=d", (const char *)data, size, id) != URL_OK)
        return 0;
    url_normalize(id);
    for (size_t i = 0; i < id->len; i++)
        g_assert(g_ascii_isgraph(id->str[i]));
    g_assert(url_resolve(nullptr, id->str, id->len, second_id) == URL_OK);
    url_normalize(second_id);
    g_assert_cmpstr(id->str, ==, second_id->str);
    return 0;
}
