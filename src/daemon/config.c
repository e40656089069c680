#include "daemon/config.h"

#include "base/files.h"
#include "base/text.h"
#include "service/settings.h"

bool arguments_parse(struct arguments *arguments, int argc, char **argv, GError **error)
{
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &arguments->config, "Read this configuration file", "FILE"},
        {"state", 0, 0, G_OPTION_ARG_FILENAME, &arguments->state, "Keep the database and the token here", "DIR"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &arguments->listen, "Serve the API here (127.0.0.1:7767)", "HOST:PORT"},
        {"listen-anywhere", 0, 0, G_OPTION_ARG_NONE, &arguments->listen_anywhere, "Allow --listen beyond loopback"},
        {"allow-private", 0, 0, G_OPTION_ARG_STRING_ARRAY, &arguments->allow_private,
         "Allow fetching from a loopback or private address; may be repeated", "ADDRESS[/BITS][:PORT]"},
        {"demo", 0, 0, G_OPTION_ARG_NONE, &arguments->demo, "Start a crawl of a generated network"},
        {"nats", 0, 0, G_OPTION_ARG_STRING, &arguments->nats, "Fetch through workers on this NATS server", "URL"},
        {"worker", 0, 0, G_OPTION_ARG_NONE, &arguments->worker,
         "Be a worker: fetch and parse for the daemons on --nats"},
        {"connections", 0, 0, G_OPTION_ARG_STRING, &arguments->connections,
         "A worker's maximum of concurrent fetches (64)", "N"},
        {"check-config", 0, 0, G_OPTION_ARG_NONE, &arguments->check_config,
         "Check the configuration and the sources, and exit"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &arguments->version, "Print the version"},
        {},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_summary(context, "Finds the nodes that you want in a network too costly to download.");
    g_option_context_add_main_entries(context, options, nullptr);
    return g_option_context_parse(context, &argc, &argv, error) &&
           (argc == 1 || error_set(error, ERROR_INVALID, "unexpected argument \"%s\"; see --help", argv[1]));
}

void arguments_clear(struct arguments *arguments)
{
    g_free(arguments->config);
    g_free(arguments->state);
    g_free(arguments->listen);
    g_free(arguments->nats);
    g_free(arguments->connections);
    g_strfreev(arguments->allow_private);
}

static bool add_allow_rules(struct policy *policy, char **rules, GError **error)
{
    for (; rules && *rules; rules++)
        if (**rules && !policy_allow(policy, *rules, error))
            return false;
    return true;
}

static void replace_setting(char **setting, const char *value)
{
    g_free(*setting);
    *setting = *value ? g_strdup(value) : nullptr;
}

/* A relative path is resolved against the configuration file's directory. */
static void replace_path(char **setting, const char *value, const char *directory)
{
    g_autofree char *path = g_str_has_prefix(value, "~/") ? g_build_filename(g_get_home_dir(), value + 2, nullptr)
                                                          : g_canonicalize_filename(value, directory);
    replace_setting(setting, *value ? path : "");
}

static bool set_daemon_key(struct config *config, const char *key, const char *value, const char *directory,
                           GError **error)
{
    if (g_str_equal(key, "state")) {
        replace_path(&config->state, value, directory);
    } else if (g_str_equal(key, "sources")) {
        replace_path(&config->sources, value, directory);
    } else if (g_str_equal(key, "listen")) {
        replace_setting(&config->listen, value);
    } else if (g_str_equal(key, "proxy")) {
        replace_setting(&config->proxy, value);
    } else if (g_str_equal(key, "contact")) {
        replace_setting(&config->contact, value);
        return !*value || check_contact_address(value, error);
    } else if (g_str_equal(key, "listen_anywhere")) {
        g_autofree char *word = g_ascii_strdown(value, -1);
        config->listen_anywhere = g_strv_contains(STRING_LIST("true", "yes", "on", "1"), word);
        return config->listen_anywhere || g_strv_contains(STRING_LIST("false", "no", "off", "0", ""), word) ||
               error_set(error, ERROR_INVALID, "listen_anywhere must be true or false, not \"%s\"", value);
    } else if (g_str_equal(key, "allow_private")) {
        g_auto(GStrv) rules = g_strsplit_set(value, " ,;\t", 0);
        return add_allow_rules(config->policy, rules, error);
    } else {
        return error_set_unknown(
            error, "key", key,
            STRING_LIST("state", "listen", "listen_anywhere", "allow_private", "contact", "proxy", "sources"));
    }
    return true;
}

static bool set_llm_key(struct config *config, const char *key, const char *value, GError **error)
{
    if (!g_strv_contains(STRING_LIST("url", "model", "embedding_model", "key"), key))
        return error_set_unknown(error, "key", key, STRING_LIST("url", "model", "embedding_model", "key"));
    if (*value)
        json_object_set_new(config->llm, key, json_string(value));
    return !*value || !g_str_equal(key, "url") || check_llm_url(value, error);
}

static bool read_group(struct config *config, GKeyFile *file, const char *group, const char *directory, GError **error)
{
    g_autofree char *name = g_ascii_strdown(group, -1);
    if (!g_strv_contains(STRING_LIST("daemon", "secrets", "llm", "nats"), name))
        return error_set_unknown(error, "section", group, STRING_LIST("daemon", "secrets", "llm", "nats"));
    g_auto(GStrv) keys = g_key_file_get_keys(file, group, nullptr, nullptr);
    for (char **raw_key = keys; *raw_key; raw_key++) {
        g_autofree char *key = g_strdelimit(g_ascii_strdown(*raw_key, -1), "-", '_');
        g_autofree char *value = g_strstrip(g_key_file_get_value(file, group, *raw_key, nullptr));
        size_t length = strlen(value);
        bool is_quoted = length >= 2 && value[0] == '"' && value[length - 1] == '"';
        value[length - is_quoted] = '\0';
        if (g_str_equal(name, "secrets"))
            json_object_set_new(config->secrets, key, json_string(value + is_quoted));
        else if (g_str_equal(name, "llm") ? !set_llm_key(config, key, value + is_quoted, error)
                 : g_str_equal(name, "nats")
                     ? !worker_options_set(&config->nats, key, value + is_quoted, directory, error)
                     : !set_daemon_key(config, key, value + is_quoted, directory, error))
            return false;
    }
    return true;
}

/* GLib's message would quote the line, which may hold a secret. */
static bool report_invalid_line(const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    g_autoptr(GString) start = g_string_new(nullptr);
    g_autoptr(GKeyFile) file = g_key_file_new();
    unsigned count = 0;
    while (lines[count] && g_key_file_load_from_data(file, start->str, start->len, G_KEY_FILE_NONE, nullptr))
        g_string_append_printf(start, "%s\n", lines[count++]);
    return error_set(error, ERROR_INVALID, "line %u is not a [section], a key = value under one, or a # comment",
                     count);
}

static bool read_file(struct config *config, const char *path, const char *directory, GError **error)
{
    g_autofree char *bytes = nullptr, *text = nullptr;
    size_t size;
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_file_get_contents(path, &bytes, &size, error))
        return false;
    bool ok = (text = text_decode(bytes, size, nullptr, error)) &&
              (g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, nullptr) || report_invalid_line(text, error));
    g_auto(GStrv) groups = g_key_file_get_groups(file, nullptr);
    for (char **group = groups; ok && *group; group++)
        ok = read_group(config, file, *group, directory, error);
    g_prefix_error(error, "%s: ", path);
    return ok;
}

struct config *config_read(const struct arguments *arguments, GError **error)
{
    g_autofree char *path = arguments->config
                                ? g_canonicalize_filename(arguments->config, nullptr)
                                : g_build_filename(g_get_user_config_dir(), "spoor", "spoord.conf", nullptr);
    g_autofree char *directory = g_path_get_dirname(path);
    struct config *config = g_new(struct config, 1);
    *config = (struct config){.sources = g_build_filename(directory, "sources", nullptr),
                              .policy = policy_new(),
                              .secrets = json_object(),
                              .llm = json_object()};
    if (((arguments->config || g_file_test(path, G_FILE_TEST_EXISTS)) && !read_file(config, path, directory, error)) ||
        !add_allow_rules(config->policy, arguments->allow_private, error) ||
        (arguments->nats && !worker_options_set(&config->nats, "url", arguments->nats, nullptr, error)) ||
        (arguments->connections &&
         !worker_options_set(&config->nats, "connections", arguments->connections, nullptr, error))) {
        config_free(config);
        return nullptr;
    }
    if (arguments->state)
        replace_setting(&config->state, arguments->state);
    if (arguments->listen)
        replace_setting(&config->listen, arguments->listen);
    config->listen_anywhere |= arguments->listen_anywhere;
    config->state = config->state ? config->state : get_default_state_directory();
    config->listen = config->listen ? config->listen : g_strdup("127.0.0.1:7767");
    return config;
}

void config_free(struct config *config)
{
    if (!config)
        return;
    g_free(config->state);
    g_free(config->listen);
    g_free(config->contact);
    g_free(config->proxy);
    g_free(config->sources);
    policy_free(config->policy);
    json_decref(config->secrets);
    json_decref(config->llm);
    worker_options_clear(&config->nats);
    g_free(config);
}
