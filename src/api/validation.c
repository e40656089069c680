#include "api/validation.h"

#include "base/api_schema.h"
#include "base/json_schema.h"

#define API_PREFIX "/api/v1/"

static char *make_path_template(const char *route)
{
    return g_strconcat(*route == '/' ? "" : API_PREFIX, route, nullptr);
}

const json_t *find_operation(const char *method, const char *route, const json_t **path_item)
{
    g_autofree char *path_template = make_path_template(route), *key = g_ascii_strdown(method, -1);
    *path_item = api_schema_find_path(path_template);
    return json_object_get(*path_item, key);
}

static const json_t *get_schema(const json_t *parameter_or_media_type)
{
    return json_object_get(parameter_or_media_type, "schema");
}

/* Text that is not of the schema's type stays a string, which the schema then rejects with its usual message. */
static json_t *parse_parameter(const json_t *schema, const char *text)
{
    const char *type = json_get_string(schema, "type");
    gint64 integer;
    if (!g_strcmp0(type, "integer") && g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, nullptr))
        return json_integer(integer);
    if (!g_strcmp0(type, "boolean") && g_strv_contains(STRING_LIST("true", "false"), text))
        return json_boolean(*text == 't');
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

/* `parameters` are in the order of their segments in the template. */
static bool validate_path(const json_t *parameters, const char *path_template, const char *path, GError **error)
{
    g_auto(GStrv) patterns = g_strsplit(path_template, "/", 0), segments = g_strsplit(path, "/", 0);
    for (size_t i = 0, parameter_index = 0; patterns[i] && segments[i]; i++) {
        if (*patterns[i] != '{')
            continue;
        const json_t *parameter = json_array_get(parameters, parameter_index++);
        g_autoptr(json_t) value = parse_parameter(get_schema(parameter), segments[i]);
        g_autoptr(GError) cause = nullptr;
        if (!json_schema_validate(get_schema(parameter), value, json_get_string(parameter, "name"), &cause))
            return error_set(error, ERROR_NOT_FOUND, "%s", cause->message);
    }
    return true;
}

static bool is_query_parameter(const json_t *parameter)
{
    return g_str_equal(json_get_string(parameter, "in"), "query");
}

static bool check_query_names(const json_t *parameters, GHashTable *query, GError **error)
{
    g_autofree const char **names = g_new0(const char *, json_array_size(parameters) + 1);
    for (size_t i = 0, name_count = 0; i < json_array_size(parameters); i++)
        if (is_query_parameter(json_array_get(parameters, i)))
            names[name_count++] = json_get_string(json_array_get(parameters, i), "name");
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, query);
    /* A ticket is a credential, which the router has checked. "a=1&" has a parameter without a name. */
    for (void *name; g_hash_table_iter_next(&iterator, &name, nullptr);)
        if (!g_strv_contains(names, name) && !g_strv_contains(STRING_LIST("ticket", ""), name))
            return error_set_unknown(error, "query parameter", name, names);
    return true;
}

static json_t *read_query(const json_t *parameters, GHashTable *query, GError **error)
{
    g_autoptr(json_t) values = json_object();
    size_t index;
    const json_t *parameter;
    json_array_foreach (parameters, index, parameter) {
        if (!is_query_parameter(parameter))
            continue;
        const char *name = json_get_string(parameter, "name"), *text = g_hash_table_lookup(query, name);
        const json_t *schema = get_schema(parameter);
        json_t *value = text && *text ? parse_parameter(schema, text) : json_copy(json_object_get(schema, "default"));
        json_object_set_new(values, name, value);
        if (value ? !json_schema_validate(schema, value, name, error)
                  : json_get_boolean(parameter, "required", false) &&
                        !error_set(error, ERROR_INVALID, "the query parameter %s is required", name))
            return nullptr;
    }
    return g_steal_pointer(&values);
}

static bool has_content_type(const struct raw_request *raw, const char *prefix)
{
    return raw->content_type && !g_ascii_strncasecmp(raw->content_type, prefix, strlen(prefix));
}

/* Content-Type alone cannot decide this, because `curl -d` labels JSON as a form. */
static bool is_json_body(const json_t *media_types, const struct raw_request *raw)
{
    if (!json_object_get(media_types, "application/json"))
        return false;
    if (json_object_size(media_types) == 1 || has_content_type(raw, "application/json"))
        return true;
    size_t start = 0;
    while (start < raw->body_size && g_ascii_isspace(raw->body[start]))
        start++;
    return !has_content_type(raw, "multipart/") && start < raw->body_size && raw->body[start] == '{';
}

static json_t *read_body(const json_t *schema, const struct raw_request *raw, GError **error)
{
    g_autoptr(GError) syntax_error = nullptr;
    g_autoptr(json_t) body =
        raw->body_size ? json_parse_bytes(raw->body, raw->body_size, &syntax_error) : json_object();
    if (body)
        return json_schema_validate(schema, body, "", error) ? g_steal_pointer(&body) : nullptr;
    /* The parser's message quotes the text. */
    if (json_get_boolean(schema, "writeOnly", false))
        error_set(error, ERROR_INVALID, "the body is not JSON");
    else
        error_set(error, ERROR_INVALID, "the body is not JSON: %s", syntax_error->message);
    return nullptr;
}

bool validate_request(const struct raw_request *raw, struct validated_request *out, GError **error)
{
    *out = (struct validated_request){};
    bool is_api_route = *raw->route != '/';
    g_autofree char *path_template = make_path_template(raw->route);
    const json_t *path_item, *operation = find_operation(raw->method, raw->route, &path_item);
    if (!operation)
        return error_set(error, ERROR_INTERNAL, "openapi.yaml does not describe %s %s", raw->method, path_template);

    /* Browsers and monitors add parameters of their own to the URLs outside the API. */
    const json_t *parameters = json_object_get(operation, "parameters");
    if (!validate_path(json_object_get(path_item, "parameters"), path_template, raw->path, error) ||
        (is_api_route && !check_query_names(parameters, raw->query, error)))
        return false;
    g_autoptr(json_t) query = read_query(parameters, raw->query, error);
    const json_t *media_types = json_object_get(json_object_get(operation, "requestBody"), "content");
    if (!query || (is_json_body(media_types, raw) &&
                   !(out->body = read_body(get_schema(json_object_get(media_types, "application/json")), raw, error))))
        return false;
    out->query = g_steal_pointer(&query);
    return true;
}

void validated_request_clear(struct validated_request *request)
{
    g_clear_pointer(&request->query, json_decref);
    g_clear_pointer(&request->body, json_decref);
}
