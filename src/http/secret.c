#include "http/secret.h"

/* Among the hosts that it accepts, no two are encoded alike. */
static bool append_origin(GString *name, const char *separator, const char *origin)
{
    const char *host = origin ? strstr(origin, "://") + 3 : "";
    if (!g_regex_match_simple("^[a-z0-9]+(?:(?:\\.|-+)[a-z0-9]+)*:[0-9]+$", host, G_REGEX_DOLLAR_ENDONLY, 0))
        return false;
    g_autoptr(GString) encoded = g_string_new(host);
    if (g_str_has_prefix(origin, "https:") && g_str_has_suffix(host, ":443"))
        g_string_truncate(encoded, encoded->len - strlen(":443"));
    g_string_replace(encoded, ".", "_", 0);
    g_string_replace(encoded, "-", "__", 0);
    g_string_replace(encoded, ":", "___", 0);
    g_string_append(g_string_append(name, separator), encoded->str);
    return true;
}

char *secret_bind_name(const char *prefix, const char *url, const char *token_url)
{
    g_autofree char *origin = url ? url_get_origin(url) : nullptr;
    g_autofree char *token_origin = token_url ? url_get_origin(token_url) : g_strdup(origin);
    GString *name = g_string_new(prefix);
    bool ok = append_origin(name, "_", origin) &&
              (!g_strcmp0(origin, token_origin) || append_origin(name, "_____", token_origin));
    return g_string_free(name, !ok);
}

bool secret_use_read_webhook(const json_t *spec, const char *path, const char *url, struct secret_use *out,
                             GError **error)
{
    const char *header = json_get_string(spec, "secret_header"), *prefix = json_get_string(spec, "secret_prefix");
    if (!header)
        return !prefix || error_set(error, ERROR_INVALID, "%s.secret_prefix needs %s.secret_header", path, path);
    if (!http_is_token(header) || http_is_reserved_header(header))
        return error_set(error, ERROR_INVALID, "%s.secret_header must be a header's name, such as Authorization", path);
    char *name = secret_bind_name("webhook", url, nullptr);
    if (!name)
        return error_set(error, ERROR_INVALID, "%s.secret_header needs a host name or an IPv4 address in %s.url", path,
                         path);
    *out = (struct secret_use){name, g_strdup(header),
                               .prefix = prefix && *prefix ? g_strconcat(prefix, " ", nullptr) : nullptr};
    return true;
}
