#include <string.h>

#include "source/website/url.h"

constexpr size_t SESSION_ID_MIN_BYTES = 16;

static const char *const dropped_prefixes[] = {"utm_", "mtm_", "hsa_", "aspsessionid", nullptr};
static const char *const dropped_names[] = {
    "gclid",  "gclsrc",  "dclid",     "gbraid",     "wbraid",      "gad_source", "srsltid", "_ga",
    "_gl",    "fbclid",  "igshid",    "msclkid",    "twclid",      "ttclid",     "yclid",   "mc_cid",
    "mc_eid", "mkt_tok", "_hsenc",    "_hsmi",      "pk_campaign", "pk_kwd",     "ref_src", "phpsessid",
    "cfid",   "cftoken", "sessionid", "jsessionid", "sessid",      "oscsid",     "zenid",   nullptr};
/* These can also identify content, such as a story or a parliament's session, so only a long value is dropped. */
static const char *const ambiguous_names[] = {"sid", "session", "session_id", "sess", nullptr};

static bool is_dropped_parameter(const char *parameter)
{
    size_t length = strcspn(parameter, "=");
    g_autofree char *name = g_ascii_strdown(parameter, (gssize)length);
    for (const char *const *prefix = dropped_prefixes; *prefix; prefix++)
        if (g_str_has_prefix(name, *prefix))
            return true;
    if (!*parameter || g_strv_contains(dropped_names, name))
        return true;
    const char *value = parameter + length + (parameter[length] == '=');
    return g_strv_contains(ambiguous_names, name) && strspn(value, "0123456789abcdefABCDEF-") >= SESSION_ID_MIN_BYTES;
}

static int compare_names(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    size_t a_length = strcspn(a, "=["), b_length = strcspn(b, "=[");
    int order = memcmp(a, b, MIN(a_length, b_length));
    return order ? order : (int)a_length - (int)b_length;
}

static void normalize_query(GString *url, size_t start)
{
    g_auto(GStrv) parameters = g_strsplit(url->str + start + 1, "&", -1);
    g_autoptr(GPtrArray) retained = g_ptr_array_new();
    bool all_have_names = true;
    for (char **parameter = parameters; *parameter; parameter++) {
        if (!is_dropped_parameter(*parameter)) {
            g_ptr_array_add(retained, *parameter);
            all_have_names &= strchr(*parameter, '=') != nullptr;
        }
    }
    /* The sort is stable, so repeats of a name keep their order. The order of values without a name is significant. */
    if (all_have_names)
        g_ptr_array_sort(retained, compare_names);
    g_string_truncate(url, start);
    for (guint i = 0; i < retained->len; i++)
        g_string_append(g_string_append_c(url, i ? '&' : '?'), retained->pdata[i]);
}

static void remove_path_session_ids(GString *url)
{
    /* After a dot, removing it could create the segment "..". */
    for (const char *cursor = url_get_path(url->str); (cursor = strcasestr(cursor, ";jsessionid="));)
        if (cursor[-1] == '.')
            cursor++;
        else
            g_string_erase(url, cursor - url->str, (gssize)strcspn(cursor + 1, ";/?") + 1);
}

static void normalize_escapes(GString *url)
{
    g_autofree char *original = g_strdup(url->str);
    const char *end = original + url->len;
    g_string_truncate(url, 0);
    for (const char *cursor = original; cursor < end; cursor++) {
        int byte = url_decode_escape(cursor, end);
        if (url_is_unreserved(byte))
            g_string_append_c(url, (char)byte);
        else if (byte >= 0 || *cursor == '%') /* a stray % must not join what is unescaped after it */
            url_append_escape(url, byte >= 0 ? byte : '%');
        else
            g_string_append_c(url, *cursor);
        cursor += byte >= 0 ? 2 : 0;
    }
}

void url_normalize(GString *url)
{
    g_string_truncate(url, strcspn(url->str, "#"));
    if (!strpbrk(url->str, "%;?"))
        return;
    normalize_escapes(url);
    remove_path_session_ids(url);
    const char *query = strchr(url->str, '?');
    if (query)
        normalize_query(url, query - url->str);
}

char *url_to_id(const char *url)
{
    GString *id = g_string_new(url);
    url_normalize(id);
    return g_string_free(id, FALSE);
}

char *url_resolve_id(const char *base, const char *reference)
{
    g_autofree char *url = url_resolve_fetchable(base, reference), *id = url ? url_to_id(url) : nullptr;
    return id && strlen(id) <= PAGE_URL_MAX_BYTES ? g_steal_pointer(&id) : nullptr;
}
