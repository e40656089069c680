#include "source/website/url.h"

#include <arpa/inet.h>
#include <string.h>

/* A longer reference is usually an inline image. */
constexpr size_t REFERENCE_MAX_BYTES = 16384;
constexpr GUriFlags PARSE_FLAGS = G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_SCHEME_NORMALIZE;

const char *url_get_host(const char *url)
{
    return url + (url[4] == 's' ? strlen("https://") : strlen("http://"));
}

const char *url_get_path(const char *url)
{
    return strchr(url_get_host(url), '/');
}

const char *url_get_site(const char *url, size_t *length)
{
    const char *host = url_get_host(url);
    *length = url_get_path(url) - host;
    size_t skipped = g_str_has_prefix(host, "www.") && *length > 4 && memchr(host + 4, '.', *length - 4) ? 4 : 0;
    *length -= skipped;
    return host + skipped;
}

bool url_is_resolved(const char *text)
{
    return (g_str_has_prefix(text, "http://") || g_str_has_prefix(text, "https://")) && url_get_path(text);
}

int url_decode_escape(const char *cursor, const char *end)
{
    if (end - cursor < 3 || *cursor != '%' || !g_ascii_isxdigit(cursor[1]) || !g_ascii_isxdigit(cursor[2]))
        return -1;
    return g_ascii_xdigit_value(cursor[1]) << 4 | g_ascii_xdigit_value(cursor[2]);
}

void url_append_escape(GString *out, unsigned char byte)
{
    static const char digits[] = "0123456789ABCDEF";
    g_string_append_len(out, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
}

/* What browsers do before they parse: trim, remove line breaks, read \ as /, and escape what a URL may not hold. */
static void clean_reference(const char *cursor, const char *end, GString *out)
{
    while (cursor < end && (unsigned char)*cursor <= ' ')
        cursor++;
    while (cursor < end && (unsigned char)end[-1] <= ' ')
        end--;
    g_string_truncate(out, 0);
    for (bool in_path = true; cursor < end; cursor++) {
        in_path &= *cursor != '?' && *cursor != '#';
        if (*cursor == '\t' || *cursor == '\n' || *cursor == '\r')
            continue;
        if (!g_ascii_isgraph(*cursor) || *cursor == '"' || *cursor == '<' || *cursor == '>')
            url_append_escape(out, *cursor);
        else
            g_string_append_c(out, in_path && *cursor == '\\' ? '/' : *cursor);
    }
}

/* GLib unescapes letters and digits, which would complete a stray % before them: %%32e would become a dot. */
static void escape_stray_percents(GString *url)
{
    for (size_t i = strcspn(url->str, "%"); i < url->len; i += 1 + strcspn(url->str + i + 1, "%")) {
        const char *next = url->str + i + 1 + g_ascii_isxdigit(url->str[i + 1]);
        if (g_ascii_isxdigit(url_decode_escape(next, url->str + url->len)))
            g_string_insert(url, (gssize)i + 1, "25");
    }
}

/* Writes a name in lower case and an IP address in its canonical form. Returns false if `host` is invalid. */
static bool append_host(GString *out, const char *host)
{
    char address[sizeof(struct in6_addr)], text[INET6_ADDRSTRLEN];
    if (inet_pton(AF_INET6, host, address) == 1) {
        g_string_append_printf(out, "[%s]", inet_ntop(AF_INET6, address, text, sizeof text));
        return true;
    }
    size_t start = out->len;
    for (; *host; host++) {
        if (!g_ascii_isalnum(*host) && !strchr("-._", *host))
            return false;
        g_string_append_c(out, g_ascii_tolower(*host));
    }
    /* A name whose last label is a number must be an IPv4 address. */
    g_autofree char *name = g_strndup(out->str + start, out->len - start - g_str_has_suffix(out->str, "."));
    const char *label = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
    const char *non_digits = g_str_has_prefix(label, "0x") ? label + 2 + strspn(label + 2, "0123456789abcdef")
                                                           : label + strspn(label, "0123456789");
    if (!*label || *non_digits)
        return *name;
    struct in_addr ipv4;
    if (!inet_aton(name, &ipv4))
        return false;
    g_string_append(g_string_truncate(out, start), inet_ntop(AF_INET, &ipv4, text, sizeof text));
    return true;
}

static enum url_result write_url(GUri *uri, GString *out)
{
    const char *scheme = g_uri_get_scheme(uri), *host = g_uri_get_host(uri), *path = g_uri_get_path(uri);
    bool is_https = !strcmp(scheme, "https");
    if (!is_https && strcmp(scheme, "http") != 0)
        return URL_NOT_WEB;
    if (g_uri_get_userinfo(uri))
        return URL_HAS_USER;
    g_string_assign(out, is_https ? "https://" : "http://");
    if (!host || !append_host(out, host))
        return URL_INVALID;
    if (g_uri_get_port(uri) >= 0 && g_uri_get_port(uri) != (is_https ? 443 : 80))
        g_string_append_printf(out, ":%d", g_uri_get_port(uri));
    g_string_append(*path == '/' ? out : g_string_append_c(out, '/'), path);
    if (g_uri_get_query(uri))
        g_string_append(g_string_append_c(out, '?'), g_uri_get_query(uri));
    if (g_uri_get_fragment(uri))
        g_string_append(g_string_append_c(out, '#'), g_uri_get_fragment(uri));
    return URL_OK;
}

/* "http:page" is relative to an http base, and any number of slashes may stand before a host. */
static void normalize_slashes(GString *reference, GUri *base)
{
    g_autofree char *scheme = g_uri_parse_scheme(reference->str);
    if (scheme && strcmp(scheme, "http") != 0 && strcmp(scheme, "https") != 0)
        return;
    size_t start = scheme ? strlen(scheme) + 1 : 0, slash_count = strspn(reference->str + start, "/");
    if (slash_count >= 2 || (scheme && (!base || strcmp(scheme, g_uri_get_scheme(base)) != 0)))
        g_string_insert(g_string_erase(reference, (gssize)start, (gssize)slash_count), (gssize)start, "//");
    else
        g_string_erase(reference, 0, (gssize)start);
}

static enum url_result resolve_with_glib(GUri *base, const char *reference, size_t length, GString *out)
{
    if (length > REFERENCE_MAX_BYTES)
        return URL_INVALID;
    clean_reference(reference, reference + length, out);
    escape_stray_percents(out);
    normalize_slashes(out, base);
    g_autoptr(GUri) uri = g_uri_parse_relative(base, out->str, PARSE_FLAGS, nullptr);
    return uri ? write_url(uri, out) : URL_INVALID;
}

enum url_result url_resolve(const char *base, const char *reference, size_t length, GString *out)
{
    g_autoptr(GUri) parsed = base ? g_uri_parse(base, PARSE_FLAGS, nullptr) : nullptr;
    return resolve_with_glib(parsed, reference, length, out);
}

/* Most links are a path of unreserved characters, with dot segments only at its start. Returns false for any other. */
static bool resolve_plain_path(const char *base, const char *path, const char *end, GString *out)
{
    if (path == end || end - path > (ptrdiff_t)PAGE_URL_MAX_BYTES)
        return false;
    const char *root = url_get_path(base), *last_slash = *path == '/' ? root : memrchr(root, '/', strcspn(root, "?#"));
    if (*path == '/')
        path++;
    for (; end - path >= 3 && !memcmp(path, "../", 3); path += 3)
        last_slash = last_slash > root ? memrchr(root, '/', last_slash - root) : root;
    for (const char *cursor = path; cursor < end; cursor++)
        if (((cursor == path || cursor[-1] == '/') && (*cursor == '.' || *cursor == '/')) ||
            (*cursor != '/' && !url_is_unreserved(*cursor)))
            return false;
    g_string_append_len(g_string_truncate(out, 0), base, last_slash + 1 - base);
    g_string_append_len(out, path, end - path);
    return true;
}

enum url_result url_resolve_from(struct url_base *base, const char *reference, size_t length, GString *out)
{
    if (resolve_plain_path(base->url, reference, reference + length, out))
        return URL_OK;
    if (!base->parsed)
        base->parsed = g_uri_parse(base->url, PARSE_FLAGS, nullptr);
    return resolve_with_glib(base->parsed, reference, length, out);
}

char *url_resolve_fetchable(const char *base, const char *reference)
{
    g_autoptr(GString) url = g_string_new(nullptr);
    if (!reference || url_resolve(base, reference, strlen(reference), url) != URL_OK)
        return nullptr;
    size_t length = strcspn(url->str, "#");
    return length <= PAGE_URL_MAX_BYTES ? g_strndup(url->str, length) : nullptr;
}
