#include "service/settings.h"

#include "base/files.h"
#include "base/lock.h"
#include "http/secret.h"

constexpr int CONTACT_MAX_BYTES = 200;
constexpr int SECRETS_MAX = 200;

struct settings {
    char *path;
    pthread_mutex_t file_mutex, mutex;
    json_t *entered, *configured; /* each is {"contact", "secrets": {NAME: VALUE}, "llm": see get_llm} */
};

struct settings *settings_open(const char *path, GError **error)
{
    json_t *entered = path && g_file_test(path, G_FILE_TEST_EXISTS) ? json_load_file(path, 0, nullptr)
                                                                    : json_pack("{s{}}", "secrets");
    if (!json_is_object(json_object_get(entered, "secrets"))) {
        json_decref(entered);
        error_set(error, ERROR_INVALID, "cannot read the settings in %s; delete the file to enter them again", path);
        return nullptr;
    }
    struct settings *settings = g_new(struct settings, 1);
    *settings = (struct settings){g_strdup(path), PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, entered};
    return settings;
}

void settings_close(struct settings *settings)
{
    if (!settings)
        return;
    json_decref(settings->entered);
    json_decref(settings->configured);
    g_free(settings->path);
    g_free(settings);
}

static void add_secret(json_t *secrets, const char *name, const char *value)
{
    g_autofree char *normalized_name = g_strdelimit(g_ascii_strdown(name, -1), "-.", '_');
    if (value && *value)
        json_object_set_new(secrets, normalized_name, json_string(value));
}

bool settings_configure(struct settings *settings, const char *contact, const json_t *configured_secrets,
                        const json_t *llm)
{
    json_t *secrets = json_object(), *value;
    const char *name;
    json_object_foreach ((json_t *)configured_secrets, name, value)
        add_secret(secrets, name, json_string_value(value));

    g_autofree char *key_name = secret_bind_name("llm", json_get_string(llm, "url"), nullptr);
    if (key_name)
        add_secret(secrets, key_name, json_get_string(llm, "key"));

    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++)
        if (g_str_has_prefix(*variable, "SPOOR_SECRET_"))
            add_secret(secrets, *variable + strlen("SPOOR_SECRET_"), g_getenv(*variable));

    const char *directory = g_getenv("CREDENTIALS_DIRECTORY");
    g_autoptr(GDir) credentials = directory ? g_dir_open(directory, 0, nullptr) : nullptr;
    while (credentials && (name = g_dir_read_name(credentials))) {
        g_autofree char *path = g_build_filename(directory, name, nullptr), *text = file_read_trimmed(path, nullptr);
        add_secret(secrets, name, text);
    }

    LOCK_GUARD(&settings->mutex);
    bool has_changed = !json_equal(secrets, json_object_get(settings->configured, "secrets"));
    json_decref(settings->configured);
    settings->configured = json_pack("{ss? so s{ss* ss* ss*}}", "contact", contact, "secrets", secrets, "llm", "url",
                                     json_get_string(llm, "url"), "model", json_get_string(llm, "model"),
                                     "embedding_model", json_get_string(llm, "embedding_model"));
    return has_changed;
}

char *settings_get_contact(void *data)
{
    struct settings *settings = data;
    LOCK_GUARD(&settings->mutex);
    const char *entered = json_get_string(settings->entered, "contact");
    return g_strdup(entered ? entered : json_get_string(settings->configured, "contact"));
}

char *settings_get_secret(void *data, const char *name)
{
    struct settings *settings = data;
    LOCK_GUARD(&settings->mutex);
    const char *entered = json_get_string(json_object_get(settings->entered, "secrets"), name);
    return g_strdup(entered ? entered : json_get_string(json_object_get(settings->configured, "secrets"), name));
}

/* Returns those of {"url", "model", "embedding_model"} that are set. Models belong to a server, so all come from one
 * place. */
static json_t *get_llm(struct settings *settings)
{
    LOCK_GUARD(&settings->mutex);
    const json_t *entered = json_object_get(settings->entered, "llm");
    return json_deep_copy(json_get_string(entered, "url") ? entered : json_object_get(settings->configured, "llm"));
}

char *settings_get_llm_url(struct settings *settings)
{
    g_autoptr(json_t) llm = get_llm(settings);
    return g_strdup(json_get_string(llm, "url"));
}

static void set_default(json_t *options, const char *key, json_t *value)
{
    if (value && !json_get_string(options, key))
        json_object_set(options, key, value);
}

void settings_complete_judge(struct settings *settings, json_t *judge)
{
    g_autoptr(json_t) llm = g_strcmp0(json_get_string(judge, "type"), "llm") == 0 ? get_llm(settings) : nullptr;
    set_default(judge, "url", json_object_get(llm, "url"));
    set_default(judge, "model", json_object_get(llm, "model"));
}

void settings_complete_embeddings(struct settings *settings, json_t *request)
{
    if (json_is_true(json_object_get(request, "embeddings")))
        json_object_set_new(request, "embeddings", json_object());
    json_t *options = json_object_get(request, "embeddings");
    g_autoptr(json_t) llm = json_is_object(options) ? get_llm(settings) : nullptr;
    set_default(options, "url", json_object_get(llm, "url"));
    set_default(options, "model", json_object_get(llm, "embedding_model"));
}

static json_t *describe_llm(struct settings *settings)
{
    g_autoptr(json_t) llm = get_llm(settings);
    g_autofree char *key_name = secret_bind_name("llm", json_get_string(llm, "url"), nullptr);
    g_autofree char *key = key_name ? settings_get_secret(settings, key_name) : nullptr;
    return json_get_string(llm, "url") ? json_pack("{ss ss? ss* sb}", "url", json_get_string(llm, "url"), "model",
                                                   json_get_string(llm, "model"), "embedding_model",
                                                   json_get_string(llm, "embedding_model"), "has_key", key != nullptr)
                                       : nullptr;
}

json_t *settings_describe(struct settings *settings)
{
    g_autofree char *contact = settings_get_contact(settings);
    json_t *llm = describe_llm(settings);
    LOCK_GUARD(&settings->mutex);
    g_autoptr(json_t) secrets = json_object();
    json_object_update(secrets, json_object_get(settings->configured, "secrets"));
    json_object_update(secrets, json_object_get(settings->entered, "secrets"));
    json_t *names = json_array(), *value;
    const char *name;
    json_object_foreach (secrets, name, value)
        json_array_append_new(names, json_string(name));
    return json_pack("{ss? so so*}", "contact", contact, "secrets", names, "llm", llm);
}

bool check_contact_address(const char *contact, GError **error)
{
    return (strlen(contact) <= CONTACT_MAX_BYTES &&
            g_regex_match_simple("^[ -'*-~]*(@|://)[ -'*-~]+\\z", contact, 0, 0)) ||
           error_set(
               error, ERROR_INVALID,
               "the contact must be an e-mail or web address of at most %d ASCII characters, without brackets; not "
               "\"%.60s\"",
               CONTACT_MAX_BYTES, contact);
}

/* Errors never quote the value. */
static bool update_secret(json_t *secrets, const char *name, const json_t *value, GError **error)
{
    if (!g_regex_match_simple("^[a-z0-9_]{1,300}\\z", name, 0, 0))
        return error_set(error, ERROR_INVALID, "a secret's name has only a-z, 0-9 and _, unlike \"%.60s\"", name);
    g_autofree char *text = json_is_string(value) ? g_strstrip(g_strdup(json_string_value(value))) : nullptr;
    if (json_is_null(value) || (text && !*text)) {
        json_object_del(secrets, name);
        return true;
    }
    if (!g_regex_match_simple("^[ -~]+\\z", text, 0, 0))
        return error_set(error, ERROR_INVALID, "secrets.%s must be null, or printable ASCII characters", name);
    json_object_set_new(secrets, name, json_string(text));
    return json_object_size(secrets) <= SECRETS_MAX ||
           error_set(error, ERROR_TOO_LARGE, "at most %d secrets can be stored", SECRETS_MAX);
}

bool check_llm_url(const char *url, GError **error)
{
    g_autofree char *origin = url_get_origin(url);
    return (origin && !strpbrk(url, "?#")) ||
           error_set(error, ERROR_INVALID,
                     "the language model's url must be an http(s) URL without a query, such as "
                     "http://localhost:11434/v1");
}

/* The key is stored as the secret of the server's origin, so it never goes to a server that is entered later. */
static bool update_llm(json_t *entered, const json_t *llm, GError **error)
{
    const char *url = json_get_string(llm, "url");
    if (!url) {
        json_object_del(entered, "llm");
        return true;
    }
    if (!check_llm_url(url, error))
        return false;
    const json_t *former = json_object_get(entered, "llm");
    bool keeps_model = !json_object_get(llm, "embedding_model") && g_strcmp0(url, json_get_string(former, "url")) == 0;
    json_object_set_new(entered, "llm",
                        json_pack("{ss ss* ss*}", "url", url, "model", json_get_string(llm, "model"), "embedding_model",
                                  json_get_string(keeps_model ? former : llm, "embedding_model")));
    g_autofree char *key_name = secret_bind_name("llm", url, nullptr);
    if (!key_name && json_get_string(llm, "key"))
        return error_set(error, ERROR_INVALID, "llm.key needs a host name or an IPv4 address in llm.url");
    return !key_name || !json_object_get(llm, "key") ||
           update_secret(json_object_get(entered, "secrets"), key_name, json_object_get(llm, "key"), error);
}

bool settings_apply_patch(struct settings *settings, const json_t *patch, GError **error)
{
    const char *contact = json_get_string(patch, "contact"), *name;
    json_t *secrets = json_object_get(patch, "secrets"), *value;
    if (contact && *contact && !check_contact_address(contact, error))
        return false;

    /* Only this function changes `entered`, so the main loop need not wait for the fsync. */
    LOCK_GUARD(&settings->file_mutex);
    g_autoptr(json_t) updated = json_deep_copy(settings->entered);
    if (json_object_get(patch, "contact"))
        json_object_set_new(updated, "contact", contact && *contact ? json_string(contact) : json_null());
    json_object_foreach (secrets, name, value)
        if (!update_secret(json_object_get(updated, "secrets"), name, value, error))
            return false;
    if (json_object_get(patch, "llm") && !update_llm(updated, json_object_get(patch, "llm"), error))
        return false;
    g_autofree char *text = json_to_text(updated);
    if (!file_write_private(settings->path, text, error))
        return false;
    LOCK_GUARD(&settings->mutex);
    json_decref(settings->entered);
    settings->entered = g_steal_pointer(&updated);
    return true;
}
