#include "source/definition/definition.h"

#include "http/secret.h"
#include "source/definition/functions.h"
#include "source/definition/ini.h"
#include "source/definition/options.h"

constexpr int64_t DAY_SECONDS = 86400;
constexpr int64_t WINDOW_MAX_SECONDS = 31 * DAY_SECONDS;
constexpr int64_t BATCH_MAX_SIZE = 1000;
constexpr int64_t REQUEST_MAX_CREDITS = 1'000'000;
constexpr int64_t PAGE_MAX_SIZE = 1'000'000;

constexpr unsigned KEYS_INHERITED = KEYS_CLIENT | 1 << STAGE_RULES;
constexpr unsigned KEYS_ANY_OPERATION = KEYS_INHERITED | KEYS_OPERATION | 1 << STAGE_REQUEST | 1 << STAGE_RECORD;
constexpr unsigned KEYS_ITEMS = KEYS_ANY_OPERATION | 1 << STAGE_CONTENT | 1 << STAGE_PAGING;
constexpr unsigned KEYS_LIST = KEYS_ITEMS | 1 << STAGE_CONDITION | KEYS_BATCH | KEYS_PAGED;

static const char *const role_names[] = {"node", "out", "in", "search", "more", nullptr};

static const unsigned role_keys[] = {
    [ROLE_NODE] = KEYS_ITEMS | 1 << STAGE_CONDITION | KEYS_BATCH | KEYS_NODE | KEYS_ID_ONLY,
    [ROLE_OUT] = KEYS_LIST,
    [ROLE_IN] = KEYS_LIST,
    [ROLE_SEARCH] = KEYS_ITEMS | KEYS_PAGED | KEYS_ID_ONLY,
    [ROLE_MORE] = KEYS_ANY_OPERATION | 1 << STAGE_CONDITION,
};

static bool require_key(const json_t *section, const char *section_name, const char *key, GError **error)
{
    return json_object_get(section, key) || error_set(error, ERROR_INVALID, "[%s] needs the key %s", section_name, key);
}

static struct expression_set *compile_entries(const struct definition *definition, const json_t *entries,
                                              GError **error)
{
    return expression_set_new(definition->sandbox, entries, (const char *const *)definition->variable_names, error);
}

/* `entry` may be nullptr. */
static struct expression_set *compile_entry(const struct definition *definition, const char *key, const json_t *entry,
                                            GError **error)
{
    g_autoptr(json_t) entries = json_pack("{sO*}", key, entry);
    return compile_entries(definition, entries, error);
}

static bool is_printable(const char *text)
{
    while (g_ascii_isprint(*text))
        text++;
    return !*text;
}

static bool read_auth_scheme(struct service_definition *service, GError **error)
{
    static const char *const names[] = {[AUTH_KEY] = "key", [AUTH_BASIC] = "basic", [AUTH_OAUTH2] = "oauth2", nullptr};
    const char *name = names[AUTH_KEY];
    if (!ini_read_choice(service->section, "auth", names, &name, error))
        return false;
    while (names[service->auth_scheme] != name)
        service->auth_scheme++;
    const json_t *token_url = json_object_get(service->section, "token_url");
    return (service->auth_scheme == AUTH_OAUTH2) == (token_url != nullptr) ||
           ini_entry_set_error(error, token_url ? token_url : json_object_get(service->section, "auth"),
                               "auth = oauth2 and token_url require each other");
}

static bool check_secret(const struct service_definition *service, GError **error)
{
    const json_t *section = service->section, *secret = json_object_get(section, "secret");
    const json_t *prefix = json_object_get(section, "secret_prefix"),
                 *header = json_object_get(section, "secret_header");
    const json_t *parameter = json_object_get(section, "secret_parameter"), *field = header ? header : parameter;
    const json_t *dependent = field ? field : json_object_get(section, "auth");
    if (!secret)
        return !dependent || ini_entry_set_error(error, dependent, "name the secret too, with the key secret");
    if (!keys_is_identifier(ini_entry_get_text(secret), '_'))
        return ini_entry_set_error(error, secret,
                                   "this is the secret's name, of letters, digits and _, never its value");
    if (service->auth_scheme != AUTH_KEY)
        return (!field && !prefix) ||
               ini_entry_set_error(error, field ? field : prefix, "this key applies only to auth = key");
    if (!header == !parameter)
        return ini_entry_set_error(error, secret, "give either secret_header or secret_parameter with it");
    if (prefix && !is_printable(ini_entry_get_text(prefix)))
        return ini_entry_set_error(error, prefix, "only printable ASCII is allowed");
    return http_is_token(ini_entry_get_text(field)) ||
           ini_entry_set_error(error, field, "must be a name of letters, digits, - and _");
}

static bool check_service_url(struct service_definition *service, const char *key, GError **error)
{
    const char *url = ini_get_text(service->section, key);
    if (!url)
        return true;
    bool is_template = strchr(url, '{');
    service->has_variable_url |= is_template;
    g_autofree char *origin = url_get_origin(url);
    return (is_template ? g_str_has_prefix(url, "http") : origin && !strpbrk(url, "?#")) ||
           ini_entry_set_error(error, json_object_get(service->section, key),
                               "must be an http or https address without user, query or fragment");
}

static bool compile_service(const struct definition *definition, struct service_definition *service, GError **error)
{
    if (!check_service_url(service, "url", error) || !check_service_url(service, "token_url", error) ||
        !read_auth_scheme(service, error) || !check_secret(service, error))
        return false;
    g_autoptr(json_t) address = json_object();
    for (const char *const *key = STRING_LIST("url", "bucket", "token_url", "token_parameters"); *key; key++)
        if (!expression_add_template(address, service->section, *key, error))
            return false;
    return (service->address = compile_entries(definition, address, error)) &&
           (service->is_own_url = compile_entry(definition, "own", json_object_get(service->section, "own"), error));
}

static bool add_service(struct definition *definition, const char *name, const char *label, GError **error)
{
    const json_t *section = json_object_get(definition->document, name);
    if (label && !keys_is_identifier(label, '_'))
        return error_set(error, ERROR_INVALID, "[%s] needs a label of letters, digits and _", name);
    definition->services[definition->service_count++] = (struct service_definition){label, section};
    return keys_check(section, KEYS_SERVICE | KEYS_INHERITED | (label ? 0 : KEYS_SOURCE), error) &&
           require_key(section, name, "url", error);
}

/* For example "10/s, 300/5m, 1000 credits/d". */
static bool read_rate_windows(const json_t *entry, struct rate_limit *rate_limit, GError **error)
{
    g_auto(GStrv) limits = g_strsplit(entry ? ini_entry_get_text(entry) : "", ",", -1);
    for (int i = 0; limits[i]; i++) {
        g_auto(GStrv) parts = g_regex_split_simple(
            "^\\s*([1-9][0-9]{0,8})\\s*(credits|)\\s*/\\s*([1-9][0-9]{0,6}|)\\s*([smhd])\\s*$", limits[i], 0, 0);
        if (g_strv_length(parts) < 5 || i == RATE_LIMIT_MAX_WINDOWS)
            return ini_entry_set_error(error, entry,
                                       "must be up to %d limits such as 10/s, 300/5m, 60/h, 1000 credits/d",
                                       RATE_LIMIT_MAX_WINDOWS);
        int64_t unit = *parts[4] == 's' ? 1 : *parts[4] == 'm' ? 60 : *parts[4] == 'h' ? 3600 : DAY_SECONDS;
        rate_limit->windows[i] = (struct rate_window){.limit = g_ascii_strtoll(parts[1], nullptr, 10),
                                                      .seconds = MAX(g_ascii_strtoll(parts[3], nullptr, 10), 1) * unit,
                                                      .credits = *parts[2]};
        if (rate_limit->windows[i].seconds > WINDOW_MAX_SECONDS)
            return ini_entry_set_error(error, entry, "a limit may span at most 31 days");
    }
    return true;
}

static bool read_rate_limit(struct operation *operation, GError **error)
{
    int64_t concurrency = 4, delay_ms = 0;
    bool ok = ini_read_integer(operation->settings, "concurrency", 1, 64, &concurrency, error) &&
              ini_read_integer(operation->settings, "delay_ms", 0, 3'600'000, &delay_ms, error) &&
              read_rate_windows(json_object_get(operation->settings, "limits"), &operation->rate_limit, error);
    operation->rate_limit.concurrency = (int)concurrency;
    operation->rate_limit.delay_ms = (int)delay_ms;
    return ok;
}

static bool check_headers(const json_t *settings, GError **error)
{
    const char *key;
    json_t *entry;
    json_object_foreach ((json_t *)settings, key, entry) {
        if (!g_str_has_prefix(key, "header."))
            continue;
        if (!http_is_token(key) || !is_printable(ini_entry_get_text(entry)))
            return ini_entry_set_error(error, entry, "a header's name and value must be printable ASCII");
        if (http_is_reserved_header(strchr(key, '.') + 1))
            return ini_entry_set_error(error, entry, "Spoor sets this header itself");
    }
    return true;
}

static bool select_service(const struct definition *definition, struct operation *operation, const json_t *section,
                           GError **error)
{
    const char *labels[DEFINITION_MAX_SECTIONS + 1] = {}, *label = nullptr;
    for (unsigned i = 1; i < definition->service_count; i++)
        labels[i - 1] = definition->services[i].label;
    if (!ini_read_choice(section, "service", labels, &label, error))
        return false;
    while (definition->services[operation->service_index].label != label)
        operation->service_index++;
    return true;
}

/* A section with its own `id` parses another shape of record, so it inherits nothing from [record]. */
static json_t *merge_settings(const struct definition *definition, const struct operation *operation, json_t *section)
{
    json_t *settings = keys_select(definition->services[operation->service_index].section, KEYS_INHERITED);
    if (operation->role != ROLE_MORE && !json_object_get(section, "id"))
        json_object_update(settings, json_object_get(definition->document, "record"));
    json_object_update(settings, section);
    return settings;
}

static bool compile_stages(const struct definition *definition, struct operation *operation, GError **error)
{
    for (enum expression_stage stage = 0; stage < STAGE_COUNT; stage++) {
        g_autoptr(json_t) entries = keys_select(operation->settings, 1U << stage);
        if (stage == STAGE_REQUEST && !(expression_add_template(entries, operation->settings, "path", error) &&
                                        expression_add_template(entries, operation->settings, "query", error)))
            return false;
        if (stage == STAGE_RULES && !json_object_get(entries, "message"))
            json_object_set_new(entries, "message",
                                ini_entry_replace_text(json_object_get(operation->settings, "path"),
                                                       "iif(:status >= 300, coalesce($.message, $.error.message, "
                                                       "$.error, $.detail), NULL)"));
        operation->stages[stage] = compile_entries(definition, entries, error);
        if (!operation->stages[stage])
            return false;
    }
    return true;
}

static bool check_operation(const struct operation *operation, GError **error)
{
    const json_t *settings = operation->settings, *path = json_object_get(settings, "path");
    const json_t *batch = json_object_get(settings, "batch"), *cursor = json_object_get(settings, "cursor");
    if (*ini_entry_get_text(path) && !strchr("/?", *ini_entry_get_text(path)))
        return ini_entry_set_error(error, path, "must start with / or ?, since it is added to the service's url");
    if (cursor && !http_is_token(ini_entry_get_text(cursor)))
        return ini_entry_set_error(error, cursor, "must be the name of a query parameter");
    if (cursor && !require_key(settings, operation->name, "next", error))
        return false;
    if (operation->role == ROLE_MORE)
        return require_key(settings, operation->name, "text", error);
    if (operation->batch_size > 1 && !expression_set_uses_variable(operation->stages[STAGE_REQUEST], "ids"))
        return ini_entry_set_error(error, batch, "a batch needs {ids} in its path, or :ids in its body");
    if (operation->batch_size > 1 && operation_is_list(operation) && !json_object_get(settings, "in") &&
        !json_object_get(settings, "out"))
        return ini_entry_set_error(error, batch,
                                   "each record of a batched list needs the key out or in, which says "
                                   "whose links they are");
    if (operation->is_id_only && !require_key(settings, operation->name, "id", error))
        return false;
    return (operation->role == ROLE_NODE && operation->batch_size == 1) ||
           ((json_object_get(settings, "item") || require_key(settings, operation->name, "items", error)) &&
            require_key(settings, operation->name, "id", error));
}

static bool read_operation_constants(struct operation *operation, GError **error)
{
    const json_t *settings = operation->settings;
    static const char *const formats[] = {"json", "references", nullptr};
    const char *format = formats[0];
    bool ok = ini_read_integer(settings, "batch", 1, BATCH_MAX_SIZE, &operation->batch_size, error) &&
              ini_read_integer(settings, "least", 1, operation->batch_size, &operation->min_batch_size, error) &&
              ini_read_integer(settings, "credits", 0, REQUEST_MAX_CREDITS, &operation->credits, error) &&
              ini_read_integer(settings, "page_size", 1, PAGE_MAX_SIZE, &operation->page_size, error) &&
              ini_read_boolean(settings, "whole", &operation->has_complete_records, error) &&
              ini_read_boolean(settings, "by_position", &operation->matches_by_position, error) &&
              ini_read_boolean(settings, "previews", &operation->provides_previews, error) &&
              ini_read_boolean(settings, "id_only", &operation->is_id_only, error) &&
              ini_read_boolean(settings, "empty_pages", &operation->allows_empty_pages, error) &&
              ini_read_choice(settings, "format", formats, &format, error);
    operation->returns_references = format != formats[0];
    return ok;
}

static bool add_operation(struct definition *definition, const char *name, enum operation_role role, GError **error)
{
    json_t *section = json_object_get(definition->document, name);
    if (role >= ROLE_SEARCH && definition_find_role(definition, role))
        return error_set(error, ERROR_INVALID, "[%s]: there can be only one such section", name);
    struct operation *operation = &definition->operations[definition->operation_count++];
    *operation = (struct operation){
        .name = name, .role = role, .batch_size = 1, .min_batch_size = 1, .has_complete_records = role == ROLE_NODE};
    if (!keys_check(section, role_keys[role], error) || !require_key(section, name, "path", error) ||
        !select_service(definition, operation, section, error))
        return false;
    operation->settings = merge_settings(definition, operation, section);
    return read_operation_constants(operation, error) && read_rate_limit(operation, error) &&
           check_headers(operation->settings, error) && compile_stages(definition, operation, error) &&
           check_operation(operation, error);
}

static bool read_source_section(struct definition *definition, GError **error)
{
    static const char *const kinds[] = {"papers", "pages", "accounts", "other", nullptr};
    static const char *const expansions[] = {"all", "targets", nullptr};
    const json_t *section = definition->source_section = json_object_get(definition->document, "source");
    const char *expand = "all";
    definition->kind = "other";
    if (!section)
        return error_set(error, ERROR_INVALID, "a definition needs the section [source]");
    if (!add_service(definition, "source", nullptr, error) || !require_key(section, "source", "name", error) ||
        !ini_read_choice(section, "kind", kinds, &definition->kind, error) ||
        !ini_read_choice(section, "expand", expansions, &expand, error) ||
        !ini_read_boolean(section, "needs_contact", &definition->needs_contact, error))
        return false;
    definition->expands_targets_only = g_str_equal(expand, "targets");
    definition->name = ini_get_text(section, "name");
    return keys_is_identifier(definition->name, '-') ||
           ini_entry_set_error(error, json_object_get(section, "name"),
                               "must be up to 40 lower-case letters, digits and -");
}

static bool read_services_and_options(struct definition *definition, GError **error)
{
    const char *name, *label;
    json_t *section;
    json_object_foreach (definition->document, name, section) {
        g_autofree char *kind = g_strndup(name, strcspn(name, " "));
        if (!g_strv_contains(STRING_LIST("source", "record"), name) && !g_strv_contains(role_names, kind) &&
            !g_strv_contains(STRING_LIST("service", "option"), kind))
            return error_set_unknown(
                error, "section", name,
                STRING_LIST("source", "service", "option", "record", "node", "out", "in", "search", "more"));
        if (ini_match_section(name, "service", &label) && !add_service(definition, name, label, error))
            return false;
    }
    definition->options = options_read(definition->document, error);
    if (!definition->options || !keys_check(json_object_get(definition->document, "record"), 1 << STAGE_RECORD, error))
        return false;
    definition->variable_names = options_list_variable_names(definition->options);
    for (unsigned i = 0; i < definition->service_count; i++)
        if (!compile_service(definition, &definition->services[i], error))
            return false;
    return true;
}

static bool compile_shared_expressions(struct definition *definition, GError **error)
{
    g_autoptr(json_t) error_entry = ini_entry_replace_text(
        json_object_get(definition->source_section, "name"),
        "iif(coalesce($.error, $.errors) IN (0, '', '[]', '{}'), NULL, coalesce($.error.message, $.error, $.errors))");
    return (definition->error_reader = compile_entry(definition, "error", error_entry, error)) &&
           (definition->id_normalizer =
                compile_entry(definition, "pasted", json_object_get(definition->source_section, "pasted"), error));
}

static bool read_operations(struct definition *definition, GError **error)
{
    const char *name;
    json_t *section;
    json_object_foreach (definition->document, name, section)
        for (enum operation_role role = 0; role_names[role]; role++)
            if (ini_match_section(name, role_names[role], nullptr) && !add_operation(definition, name, role, error))
                return false;
    return definition_find_role(definition, ROLE_NODE) ||
           error_set(error, ERROR_INVALID, "a definition needs a section [node]");
}

struct definition *definition_new(const char *text, GError **error)
{
    if (strlen(text) > DEFINITION_MAX_BYTES) {
        error_set(error, ERROR_TOO_LARGE, "the definition has %zu bytes; the limit is %d", strlen(text),
                  DEFINITION_MAX_BYTES);
        return nullptr;
    }
    g_autoptr(Definition) definition = g_new0(struct definition, 1);
    definition->document = ini_parse(text, error);
    if (!definition->document)
        return nullptr;
    if (json_object_size(definition->document) > DEFINITION_MAX_SECTIONS) {
        error_set(error, ERROR_TOO_LARGE, "the definition has %zu sections; the limit is %d",
                  json_object_size(definition->document), DEFINITION_MAX_SECTIONS);
        return nullptr;
    }
    definition->sandbox = sandbox_new();
    functions_register(definition->sandbox);
    /* Services and options precede the expressions, which refer to them. */
    bool ok = read_source_section(definition, error) && read_services_and_options(definition, error) &&
              compile_shared_expressions(definition, error) && read_operations(definition, error);
    return ok ? g_steal_pointer(&definition) : nullptr;
}

void definition_free(struct definition *definition)
{
    if (!definition)
        return;
    for (unsigned i = 0; i < definition->operation_count; i++) {
        for (enum expression_stage stage = 0; stage < STAGE_COUNT; stage++)
            expression_set_free(definition->operations[i].stages[stage]);
        json_decref(definition->operations[i].settings);
    }
    for (unsigned i = 0; i < definition->service_count; i++) {
        expression_set_free(definition->services[i].address);
        expression_set_free(definition->services[i].is_own_url);
    }
    expression_set_free(definition->id_normalizer);
    expression_set_free(definition->error_reader);
    sandbox_free(definition->sandbox);
    g_strfreev(definition->variable_names);
    json_decref(definition->options);
    json_decref(definition->document);
    g_free(definition);
}

const struct operation *definition_find_role(const struct definition *definition, enum operation_role role)
{
    for (unsigned i = 0; i < definition->operation_count; i++)
        if (definition->operations[i].role == role)
            return &definition->operations[i];
    return nullptr;
}

const struct operation *definition_find_operation(const struct definition *definition, const struct request *request)
{
    for (unsigned i = 0; i < definition->operation_count; i++)
        if (!g_strcmp0(definition->operations[i].name, request->endpoint))
            return &definition->operations[i];
    return nullptr;
}

uint32_t definition_get_node_batch_size(const struct definition *definition)
{
    int64_t batch_size = 1;
    for (unsigned i = 0; i < definition->operation_count; i++)
        if (definition->operations[i].role == ROLE_NODE)
            batch_size = MAX(batch_size, definition->operations[i].batch_size);
    return (uint32_t)batch_size;
}

char *service_get_secret_name(const struct service_definition *service, const json_t *address, bool is_trusted)
{
    const char *name = ini_get_text(service->section, "secret");
    if (!name || (is_trusted && !service->has_variable_url))
        return g_strdup(name);
    return secret_bind_name(is_trusted ? name : "posted", json_get_string(address, "url"),
                            json_get_string(address, "token_url"));
}
