#include "source/website/cookies.h"

#include <curl/curl.h>
#include <libpsl.h>
#include <string.h>

#include "source/website/string_table.h"
#include "source/website/url.h"

constexpr size_t COOKIE_MAX_BYTES = 4096;
constexpr size_t DOMAIN_MAX_COOKIES = 50;
/* Common servers reject a longer header line. */
constexpr size_t HEADER_MAX_BYTES = 8000;
constexpr size_t JAR_MAX_BYTES = 64 << 20;
constexpr int64_t MAX_AGE_SECONDS = 400 * 24 * 60 * 60;

struct cookie {
    char *pair; /* "name=value" */
    char *path;
    int64_t expires_ms;
    bool includes_subdomains, is_secure;
};

struct cookie_jar {
    struct string_table *domains; /* GPtrArray * of cookies, oldest first */
    size_t byte_count;
};

static void free_cookie(void *data)
{
    struct cookie *cookie = data;
    g_free(cookie->pair);
    g_free(cookie->path);
    g_free(cookie);
}

static void clear_domain(void *cookies)
{
    g_ptr_array_unref(*(GPtrArray **)cookies);
}

struct cookie_jar *cookie_jar_new(void)
{
    return g_memdup2(&(struct cookie_jar){string_table_new(sizeof(GPtrArray *), clear_domain)},
                     sizeof(struct cookie_jar));
}

void cookie_jar_free(struct cookie_jar *jar)
{
    string_table_free(jar->domains);
    g_free(jar);
}

static char *copy_host_name(const char *url)
{
    const char *host = url_get_host(url);
    return g_strndup(host, strcspn(host, *host == '[' ? "]" : ":/"));
}

static char *copy_default_path(const char *url)
{
    const char *path = url_get_path(url), *last_slash = memrchr(path, '/', strcspn(path, "?"));
    return g_strndup(path, MAX(last_slash - path, 1));
}

/* Returns the value of the Domain attribute, which the caller frees, or nullptr. */
static char *read_attributes(struct cookie *cookie, char **attributes, int64_t now_ms)
{
    char *domain = nullptr;
    bool has_max_age = false;
    for (; *attributes; attributes++) {
        char *value = strchrnul(*attributes, '=');
        if (*value)
            *value++ = '\0';
        const char *name = g_strstrip(*attributes);
        g_strstrip(value);
        time_t seconds;
        if (!g_ascii_strcasecmp(name, "secure")) {
            cookie->is_secure = true;
        } else if (!g_ascii_strcasecmp(name, "path") && *value == '/') {
            g_free(cookie->path);
            cookie->path = g_strdup(value);
        } else if (!g_ascii_strcasecmp(name, "domain") && *value) {
            g_free(domain);
            domain = g_ascii_strdown(value + (*value == '.'), -1);
        } else if (!g_ascii_strcasecmp(name, "max-age") && g_ascii_isdigit(value[*value == '-'])) {
            seconds = g_ascii_strtoll(value, nullptr, 10);
            cookie->expires_ms = seconds > 0 ? now_ms + 1000 * MIN(seconds, MAX_AGE_SECONDS) : 0;
            has_max_age = true;
        } else if (!g_ascii_strcasecmp(name, "expires") && !has_max_age &&
                   (seconds = curl_getdate(value, nullptr)) != -1) {
            cookie->expires_ms = 1000 * CLAMP(seconds, 0, now_ms / 1000 + MAX_AGE_SECONDS);
        }
    }
    return domain;
}

static size_t get_cookie_size(const struct cookie *cookie)
{
    return sizeof *cookie + strlen(cookie->pair) + strlen(cookie->path);
}

static void remove_cookie(struct cookie_jar *jar, GPtrArray *cookies, guint index)
{
    jar->byte_count -= get_cookie_size(cookies->pdata[index]);
    g_ptr_array_remove_index(cookies, index);
}

/* Takes ownership of `cookie`. */
static void insert_cookie(struct cookie_jar *jar, const char *domain, struct cookie *cookie, int64_t now_ms)
{
    GPtrArray **slot = string_table_ensure(jar->domains, domain, strlen(domain));
    GPtrArray *cookies = *slot ? *slot : (*slot = g_ptr_array_new_with_free_func(free_cookie));
    for (guint i = cookies->len; i--;) {
        const struct cookie *stored = cookies->pdata[i];
        if (!strncmp(stored->pair, cookie->pair, strcspn(cookie->pair, "=") + 1) && !strcmp(stored->path, cookie->path))
            remove_cookie(jar, cookies, i);
    }
    if (cookie->expires_ms <= now_ms || jar->byte_count > JAR_MAX_BYTES) {
        free_cookie(cookie);
        return;
    }
    if (cookies->len == DOMAIN_MAX_COOKIES)
        remove_cookie(jar, cookies, 0);
    jar->byte_count += get_cookie_size(cookie);
    g_ptr_array_add(cookies, cookie);
}

void cookie_jar_store(struct cookie_jar *jar, const char *url, const char *header, int64_t now_ms)
{
    if (strlen(header) > COOKIE_MAX_BYTES || header[strcspn(header, "=;")] != '=')
        return;
    for (const char *byte = header; *byte; byte++)
        if (g_ascii_iscntrl(*byte) && *byte != '\t')
            return;
    g_auto(GStrv) fields = g_strsplit(header, ";", -1);
    struct cookie *cookie = g_new(struct cookie, 1);
    *cookie = (struct cookie){g_strdup(g_strstrip(fields[0])), copy_default_path(url), INT64_MAX};
    g_autofree char *host = copy_host_name(url), *domain = read_attributes(cookie, fields + 1, now_ms);
    cookie->includes_subdomains = domain;
    if (!domain || psl_is_cookie_domain_acceptable(psl_builtin(), host, domain))
        insert_cookie(jar, domain ? domain : host, cookie, now_ms);
    else
        free_cookie(cookie);
}

static bool matches_path(const struct cookie *cookie, const char *path)
{
    size_t length = strlen(cookie->path);
    return !strncmp(path, cookie->path, length) && (cookie->path[length - 1] == '/' || strchr("/?", path[length]));
}

char *cookie_jar_format_header(const struct cookie_jar *jar, const char *url, int64_t now_ms)
{
    if (!jar->byte_count)
        return nullptr;
    g_autofree char *host = copy_host_name(url);
    GString *header = g_string_new(nullptr);
    for (const char *domain = host; *domain; domain = strchrnul(domain, '.'), domain += *domain == '.') {
        GPtrArray **cookies = string_table_find(jar->domains, domain, strlen(domain));
        /* Newest first, so that a full header omits the oldest. */
        for (guint i = cookies ? (*cookies)->len : 0; i--;) {
            const struct cookie *cookie = (*cookies)->pdata[i];
            if ((domain == host || cookie->includes_subdomains) && cookie->expires_ms > now_ms &&
                (!cookie->is_secure || g_str_has_prefix(url, "https:")) && matches_path(cookie, url_get_path(url)) &&
                header->len + strlen(cookie->pair) <= HEADER_MAX_BYTES)
                g_string_append(g_string_append(header, header->len ? "; " : ""), cookie->pair);
        }
    }
    return g_string_free(header, !header->len);
}
