#include "worker/options.h"

#include "base/fields.h"

static bool replace_setting(char **setting, char *value)
{
    g_free(*setting);
    *setting = value;
    return true;
}

static bool set_url(struct worker_options *options, const char *value, GError **error)
{
    /* The message does not quote the value, which may hold a password. */
    if (*value && (!g_regex_match_simple("^(?<url>((nats|tls)://)?[^\\s,/]+)/?([\\s,]+(?&url)/?)*$", value, 0, 0)))
        return error_set(
            error, ERROR_INVALID,
            "the NATS address must be nats://HOST:PORT or tls://HOST:PORT, or several with commas between");
    return replace_setting(&options->url, *value ? g_strdup(value) : nullptr);
}

static bool set_subject(struct worker_options *options, const char *value, GError **error)
{
    if (*value && (strlen(value) > 100 || !g_regex_match_simple("^[\\w-]+(\\.[\\w-]+)*$", value, G_REGEX_RAW, 0)))
        return error_set(error, ERROR_INVALID,
                         "the NATS subject must be up to 100 letters, digits, - and _, with single dots between, not "
                         "\"%.120s\"",
                         value);
    return replace_setting(&options->subject, *value ? g_strdup(value) : nullptr);
}

static bool set_connections(struct worker_options *options, const char *value, GError **error)
{
    gint64 number = 0;
    if (*value && !g_ascii_string_to_signed(value, 10, 1, CONNECTIONS_MAX, &number, nullptr))
        return error_set(error, ERROR_INVALID, "connections must be a number from 1 to %d, not \"%.60s\"",
                         CONNECTIONS_MAX, value);
    options->connections = (int)number;
    return true;
}

bool worker_options_set(struct worker_options *options, const char *key, const char *value, const char *directory,
                        GError **error)
{
    const char *const *keys = STRING_LIST("credentials", "ca", "certificate", "key", "url", "subject", "connections");
    char **files[] = {&options->credentials, &options->ca, &options->certificate, &options->key};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        if (g_str_equal(key, keys[i]))
            return replace_setting(files[i], *value ? g_canonicalize_filename(value, directory) : nullptr);
    if (g_str_equal(key, "url"))
        return set_url(options, value, error);
    if (g_str_equal(key, "subject"))
        return set_subject(options, value, error);
    if (g_str_equal(key, "connections"))
        return set_connections(options, value, error);
    return error_set_unknown(error, "key", key, keys);
}

void worker_options_clear(struct worker_options *options)
{
    char *texts[] = {options->url, options->subject,     options->credentials,
                     options->ca,  options->certificate, options->key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}
