#include "source/definition/request_builder.h"

#include "source/definition/ini.h"
#include "source/definition/options.h"

constexpr size_t BATCH_URL_MAX_BYTES = 3900;

/* A service, at the URL that the session chose. */
struct resolved_service {
    char *base_url, *origin;
    char *bucket;               /* or nullptr */
    struct secret_use secret;   /* without a name if requests carry none */
    char *withheld_secret_note; /* or nullptr */
    bool has_own_url;           /* the definition's rate limits apply */
};

struct request_builder {
    const struct source *source;
    const struct definition *definition;
    json_t *options;
    struct resolved_service services[];
};

/* If `url` is overridden, the other services move there too, so that no request reaches an unintended host. */
static char *get_overriding_url(const struct request_builder *builder, unsigned index, const char *own_url)
{
    g_autofree char *option_name = options_get_url_name(builder->definition->services[index].label);
    const char *url = json_get_string(builder->options, option_name);
    if (url || !index || !json_get_string(builder->options, "url"))
        return g_strdup(url);
    const char *path = strchr(strstr(own_url, "://") + 3, '/');
    return g_strconcat(builder->services[0].base_url, path, nullptr);
}

static void resolve_secret(struct resolved_service *resolved, const struct service_definition *service,
                           const json_t *address, bool is_trusted, bool is_overridden)
{
    const char *declared_name = ini_get_text(service->section, "secret");
    const char *prefix = ini_get_text(service->section, "secret_prefix");
    char *name = is_overridden ? nullptr : service_get_secret_name(service, address, is_trusted);
    if (name)
        resolved->secret = (struct secret_use){
            .name = name,
            .header = g_strdup(ini_get_text(service->section, "secret_header")),
            .parameter = g_strdup(ini_get_text(service->section, "secret_parameter")),
            .prefix = prefix ? g_strconcat(prefix, " ", nullptr) : nullptr,
            .scheme = service->auth_scheme,
            .token_url = g_strdup(json_get_string(address, "token_url")),
            .token_parameters = g_strdup(json_get_string(address, "token_parameters")),
        };
    if (declared_name && !name)
        resolved->withheld_secret_note =
            g_strdup_printf("Spoor withheld the secret \"%s\", because %s", declared_name,
                            is_overridden ? "the service's url is overridden" : "it cannot be bound to this host name");
    else if (declared_name && !is_trusted)
        resolved->withheld_secret_note = g_strdup_printf("Spoor withheld the secret \"%s\", because the definition is "
                                                         "not in the daemon's sources directory; to send "
                                                         "a secret to %s, set \"%s\"",
                                                         declared_name, resolved->origin, name);
}

static bool resolve_service(struct request_builder *builder, unsigned index, bool is_trusted, GError **error)
{
    const struct service_definition *service = &builder->definition->services[index];
    struct resolved_service *resolved = &builder->services[index];
    struct expression_scope scope = {.options = builder->options};
    g_autoptr(json_t) address = expression_set_evaluate(service->address, &scope, error);
    g_autoptr(json_t) ownership = address ? expression_set_evaluate(service->is_own_url, &scope, error) : nullptr;
    if (!ownership)
        return false;
    const char *own_url = json_get_string(address, "url"), *bucket = json_get_string(address, "bucket");
    g_autofree char *own_origin = own_url ? url_get_origin(own_url) : nullptr;
    if (!own_origin || strpbrk(own_url, "?" NULL_VALUE_MARKER))
        return ini_entry_set_error(error, json_object_get(service->section, "url"),
                                   "with these options it is not a valid URL");

    g_autofree char *overriding_url = get_overriding_url(builder, index, own_url);
    resolved->base_url = g_strdup(overriding_url ? overriding_url : own_url);
    if (g_str_has_suffix(resolved->base_url, "/"))
        resolved->base_url[strlen(resolved->base_url) - 1] = '\0';
    resolved->origin = url_get_origin(resolved->base_url);
    resolved->has_own_url = !g_strcmp0(resolved->origin, own_origin) || expression_is_true(ownership, "own");
    if (resolved->has_own_url && bucket)
        resolved->bucket = g_strconcat(is_trusted ? "" : "posted ", bucket, nullptr);
    resolve_secret(resolved, service, address, is_trusted, overriding_url);
    return true;
}

struct request_builder *request_builder_new(const struct source *source, const struct definition *definition,
                                            bool is_trusted, const char *contact, GError **error)
{
    struct request_builder *builder =
        g_malloc0(sizeof *builder + definition->service_count * sizeof *builder->services);
    builder->source = source;
    builder->definition = definition;
    bool ok = (builder->options = options_resolve(definition->options, source->spec, error));
    for (unsigned i = 0; ok && i < definition->service_count; i++)
        ok = resolve_service(builder, i, is_trusted, error);
    if (!ok) {
        request_builder_free(builder);
        return nullptr;
    }
    json_object_set_new(builder->options, "contact", json_string(contact));
    json_object_set_new(builder->options, "base", json_string(builder->services[0].base_url));
    return builder;
}

void request_builder_free(struct request_builder *builder)
{
    if (!builder)
        return;
    for (unsigned i = 0; i < builder->definition->service_count; i++) {
        struct resolved_service *service = &builder->services[i];
        g_free(service->base_url);
        g_free(service->origin);
        g_free(service->bucket);
        g_free(service->withheld_secret_note);
        secret_use_clear(&service->secret);
    }
    json_decref(builder->options);
    g_free(builder);
}

const struct definition *request_builder_get_definition(const struct request_builder *builder)
{
    return builder->definition;
}

const json_t *request_builder_get_options(const struct request_builder *builder)
{
    return builder->options;
}

bool request_builder_has_own_url(const struct request_builder *builder)
{
    return builder->services[0].has_own_url;
}

const char *request_builder_explain_withheld_secret(const struct request_builder *builder, unsigned service_index)
{
    return builder->services[service_index].withheld_secret_note;
}

/* Removes the query parameters whose value is NULL, and those called `name` unless that is nullptr. */
static void remove_parameters(GString *url, const char *name)
{
    const char *query = strchr(url->str, '?');
    if (!query)
        return;
    g_auto(GStrv) parameters = g_strsplit(query + 1, "&", -1);
    g_autofree char *prefix = name ? g_strconcat(name, "=", nullptr) : nullptr;
    g_string_truncate(url, query - url->str);
    char separator = '?';
    for (char **parameter = parameters; *parameter; parameter++) {
        if (!**parameter || strstr(*parameter, NULL_VALUE_MARKER) || (prefix && g_str_has_prefix(*parameter, prefix)))
            continue;
        g_string_append(g_string_append_c(url, separator), *parameter);
        separator = '&';
    }
}

static void append_query(GString *url, const char *query)
{
    g_string_append(g_string_append_c(url, strchr(url->str, '?') ? '&' : '?'), query);
}

static void set_parameter(GString *url, const char *name, const json_t *value)
{
    g_autofree char *text = json_scalar_to_text(value), *key = g_uri_escape_string(name, nullptr, FALSE);
    remove_parameters(url, key);
    if (text) {
        append_query(url, key);
        g_string_append_uri_escaped(g_string_append_c(url, '='), text, nullptr, FALSE);
    }
}

static void add_headers(struct request *request, const struct operation *operation)
{
    const char *key;
    json_t *entry;
    json_object_foreach (operation->settings, key, entry)
        if (g_str_has_prefix(key, "header."))
            request_add_header(request, strchr(key, '.') + 1, ini_entry_get_text(entry));
    if (!json_object_get(operation->settings, "header.accept") && !operation->returns_references)
        request_add_header(request, "Accept", "application/json");
    if (request->body && !json_object_get(operation->settings, "header.content-type"))
        request_add_header(request, "Content-Type", "application/json");
}

/* A session's per_host can lower the service's rate, but never raise it. */
static void add_rate_limit(struct request *request, const struct resolved_service *service,
                           const struct operation *operation)
{
    struct rate_limit *rate_limit = &request->rate_limit;
    const char *suffix = ini_get_text(operation->settings, "own_bucket");
    const char *shared_name = service->bucket ? service->bucket : service->origin;
    rate_limit->bucket = suffix ? g_strconcat(shared_name, " ", suffix, nullptr) : g_strdup(service->bucket);
    if (!service->has_own_url)
        return;
    rate_limit->delay_ms = MAX(rate_limit->delay_ms, operation->rate_limit.delay_ms);
    rate_limit->concurrency =
        MIN(rate_limit->concurrency ? rate_limit->concurrency : INT_MAX, operation->rate_limit.concurrency);
    memcpy(rate_limit->windows, operation->rate_limit.windows, sizeof rate_limit->windows);
}

static bool is_same_origin(const struct resolved_service *service, const char *url)
{
    g_autofree char *origin = url_get_origin(url);
    return !g_strcmp0(origin, service->origin);
}

static bool has_dot_segment(const char *url)
{
    g_autofree char *path = g_strndup(url, strcspn(url, "?"));
    return strstr(path, "/../") || strstr(path, "/./") || g_str_has_suffix(path, "/..") || g_str_has_suffix(path, "/.");
}

/* Writes the first page's URL to `url`, and returns the values of the request stage. */
static json_t *expand_templates(const struct request_builder *builder, const struct operation *operation,
                                const json_t *context, GString *url, GError **error)
{
    const struct resolved_service *service = &builder->services[operation->service_index];
    const json_t *attrs = json_object_get(context, "attrs"), *path_entry = json_object_get(operation->settings, "path");
    g_autofree char *json = attrs ? json_to_text(attrs) : nullptr;
    struct expression_scope scope = {.json = json, .variables = context, .options = builder->options};
    g_autoptr(json_t) values = expression_set_evaluate(operation->stages[STAGE_REQUEST], &scope, error);
    if (!values)
        return nullptr;
    const char *path = json_get_string(values, "path"), *query = json_get_string(values, "query");
    g_string_printf(url, "%s%s", service->base_url, path ? path : "");
    if (query)
        append_query(url, query);
    remove_parameters(url, nullptr);
    if (strstr(url->str, NULL_VALUE_MARKER))
        ini_entry_set_error(error, path_entry, "a placeholder has no value");
    else if (has_dot_segment(url->str) || !is_same_origin(service, url->str))
        ini_entry_set_error(error, path_entry, "with this id it leaves the service's address");
    else
        return g_steal_pointer(&values);
    return nullptr;
}

static bool resolve_next_url(const struct request_builder *builder, const struct operation *operation, GString *url,
                             const char *next, GError **error)
{
    const json_t *entry = json_object_get(operation->settings, "next");
    if (!next || !(strchr("/?", *next) || strstr(next, "://")))
        return ini_entry_set_error(error, entry, "gave neither a URL nor an object; name its parameter with cursor");
    g_autofree char *resolved = g_uri_resolve_relative(url->str, next, G_URI_FLAGS_ENCODED, nullptr);
    if (!resolved || !is_same_origin(&builder->services[operation->service_index], resolved))
        return ini_entry_set_error(error, entry, "the next page is on another host");
    g_string_assign(url, resolved);
    g_string_truncate(url, strcspn(url->str, "#"));
    remove_parameters(
        url, ini_get_text(builder->definition->services[operation->service_index].section, "secret_parameter"));
    return true;
}

static bool apply_next_page(const struct request_builder *builder, const struct operation *operation, GString *url,
                            const json_t *next, GError **error)
{
    const char *cursor = ini_get_text(operation->settings, "cursor"), *text = json_string_value(next), *name;
    if (cursor)
        set_parameter(url, cursor, next);
    if (cursor || expression_set_uses_variable(operation->stages[STAGE_REQUEST], "next"))
        return true;
    g_autoptr(json_t) parameters = text && *text == '{' ? json_loads(text, 0, nullptr) : nullptr;
    json_t *value;
    json_object_foreach (parameters, name, value)
        set_parameter(url, name, value);
    return parameters || resolve_next_url(builder, operation, url, text, error);
}

json_t *request_context_new(const json_t *ids, const json_t *extra)
{
    json_t *context = json_pack("{ss* so* si si}", "id", json_string_value(json_array_get(ids, 0)), "ids",
                                json_deep_copy(ids), "page", 1, "seen", 0);
    json_object_update_new(context, json_deep_copy(extra));
    return context;
}

struct request *request_builder_build(const struct request_builder *builder, const struct operation *operation,
                                      json_t *context, GError **error)
{
    const json_t *next = json_object_get(context, "next"), *targets = json_object_get(context, "targets");
    g_autoptr(GString) url = g_string_new(nullptr);
    g_autoptr(json_t) values = expand_templates(builder, operation, context, url, error);
    if (!values || (next && !apply_next_page(builder, operation, url, next, error)))
        return nullptr;

    const json_t *subjects = targets ? targets : json_object_get(context, "ids");
    const struct resolved_service *service = &builder->services[operation->service_index];
    struct request *request =
        source_new_request(builder->source, url->str, json_string_value(json_array_get(subjects, 0)));
    request->context = json_incref(context);
    request->body = g_strdup(json_get_string(values, "body"));
    request->credits = operation->credits;
    request->subjects = request->subject ? json_to_strings(subjects) : nullptr;
    request->endpoint = g_strdup(operation->name);
    request->is_optional = json_is_true(json_object_get(context, "is_preview"));
    if (operation_is_list(operation) || json_object_get(context, "max_results"))
        request->page = (int)json_integer_value(json_object_get(context, "page"));
    request->secret = secret_use_copy(&service->secret);
    add_headers(request, operation);
    add_rate_limit(request, service, operation);
    return request;
}

json_t *slice_ids(const json_t *ids, size_t start, size_t count)
{
    json_t *slice = json_array();
    for (size_t i = start; i < start + count; i++)
        json_array_append_new(slice, json_deep_copy(json_array_get(ids, i)));
    return slice;
}

size_t request_builder_fit_batch(const struct request_builder *builder, const struct operation *operation,
                                 const json_t *ids, size_t start)
{
    g_autoptr(GString) url = g_string_new(nullptr);
    size_t count = MIN((size_t)operation->batch_size, json_array_size(ids) - start);
    for (; count > 1; count = count * 3 / 4) {
        g_autoptr(json_t) batch = slice_ids(ids, start, count), context = request_context_new(batch, nullptr);
        g_autoptr(json_t) values = expand_templates(builder, operation, context, url, nullptr);
        if (!values || url->len <= BATCH_URL_MAX_BYTES)
            break;
    }
    return count;
}

bool request_builder_accepts_id(const struct request_builder *builder, const struct operation *operation,
                                const char *id, const json_t *attrs, GError **error)
{
    const struct expression_set *condition = operation->stages[STAGE_CONDITION];
    if (!expression_set_has_key(condition, "when"))
        return true;
    g_autoptr(json_t) variables = json_pack("{ss}", "id", id);
    g_autofree char *json = attrs ? json_to_text(attrs) : nullptr;
    struct expression_scope scope = {.json = json, .variables = variables, .options = builder->options};
    g_autoptr(json_t) values = expression_set_evaluate(condition, &scope, error);
    return expression_is_true(values, "when");
}
