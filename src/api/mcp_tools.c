#include "api/mcp_tools.h"

#include "api/access.h"
#include "api/router.h"
#include "api/validation.h"
#include "base/array.h"
#include "base/text.h"

/* Results go into a language model's context, so they are kept short. */
constexpr int DEFAULT_ITEM_COUNT = 10;
constexpr int MAX_ITEM_COUNT = 50;
constexpr size_t TEXT_BYTES_PER_RESULT = 20000;

struct tool {
    const struct route *route;
    const json_t *path_item, *operation;
    const json_t *omitted_keys;
};

static const char *get_tool_name(const struct tool *tool)
{
    return json_get_string(tool->operation, "operationId");
}

static GArray *collect_tools(void)
{
    GArray *tools = g_array_new(FALSE, FALSE, sizeof(struct tool));
    for (auto table = router_get_tables(); *table; table++) {
        for (const struct route *route = *table; route->method; route++) {
            struct tool tool = {route};
            tool.operation = find_operation(route->method, route->path, &tool.path_item);
            const json_t *settings = json_object_get(tool.operation, "x-mcp");
            tool.omitted_keys = json_object_get(settings, "omit");
            if (settings)
                g_array_append_val(tools, tool);
        }
    }
    return tools;
}

static void delete_keys(json_t *object, const json_t *keys)
{
    for (size_t i = 0; i < json_array_size(keys); i++)
        json_object_del(object, json_string_value(json_array_get(keys, i)));
}

static const json_t *get_body_schema(const struct tool *tool)
{
    const json_t *media_types = json_object_get(json_object_get(tool->operation, "requestBody"), "content");
    return json_object_get(json_object_get(media_types, "application/json"), "schema");
}

static void add_parameters(json_t *input_schema, const json_t *parameters)
{
    size_t index;
    const json_t *parameter;
    json_array_foreach (parameters, index, parameter) {
        if (g_str_equal(json_get_string(parameter, "in"), "header"))
            continue;
        json_t *schema = json_copy(json_object_get(parameter, "schema")), *name = json_object_get(parameter, "name");
        json_object_set(schema, "description", json_object_get(parameter, "description"));
        json_object_set_new(json_object_get(input_schema, "properties"), json_string_value(name), schema);
        if (json_get_boolean(parameter, "required", false))
            json_array_append(json_object_get(input_schema, "required"), name);
    }
}

/* One object with the operation's path parameters, its query parameters and the keys of its body. */
static json_t *build_input_schema(const struct tool *tool)
{
    json_t *schema = json_pack("{ss s{} s[]}", "type", "object", "properties", "required");
    json_t *properties = json_object_get(schema, "properties");
    add_parameters(schema, json_object_get(tool->path_item, "parameters"));
    add_parameters(schema, json_object_get(tool->operation, "parameters"));
    json_object_update(properties, json_object_get(get_body_schema(tool), "properties"));
    json_array_extend(json_object_get(schema, "required"), json_object_get(get_body_schema(tool), "required"));
    json_object_update_existing_new(properties, json_pack("{s{ss si si si}}", "limit", "type", "integer", "minimum", 1,
                                                          "maximum", MAX_ITEM_COUNT, "default", DEFAULT_ITEM_COUNT));
    delete_keys(properties, tool->omitted_keys);
    return schema;
}

static json_t *describe_tool(const struct tool *tool)
{
    const char *hint = json_get_string(json_object_get(tool->operation, "x-mcp"), "hint");
    g_autofree char *description = g_strjoin(". ", json_get_string(tool->operation, "summary"),
                                             hint ? hint : json_get_string(tool->operation, "description"), nullptr);
    return json_pack("{ss ss so s{sb}}", "name", get_tool_name(tool), "description", description, "inputSchema",
                     build_input_schema(tool), "annotations", "readOnlyHint", !route_needs_full_access(tool->route));
}

json_t *mcp_tools_list(enum access access)
{
    g_autoptr(GArray) tools = collect_tools();
    json_t *definitions = json_array();
    ARRAY_FOREACH (struct tool, tool, tools)
        if (access_allows_route(access, tool->route))
            json_array_append_new(definitions, describe_tool(tool));
    return definitions;
}

static char *format_argument(const json_t *value)
{
    return json_is_string(value) ? g_strdup(json_string_value(value)) : json_to_text(value);
}

/* Removes the path parameters from `arguments`. */
static char *build_path(const struct tool *tool, json_t *arguments, GError **error)
{
    g_autoptr(GString) path = g_string_append(g_string_new("/api/v1/"), tool->route->path);
    size_t index;
    const json_t *parameter;
    json_array_foreach (json_object_get(tool->path_item, "parameters"), index, parameter) {
        const char *name = json_get_string(parameter, "name");
        g_autofree char *value = json_scalar_to_text(json_object_get(arguments, name));
        if (!value || !*value) {
            error_set(error, ERROR_INVALID, "%s is required", name);
            return nullptr;
        }
        g_autofree char *placeholder = g_strdup_printf("{%s}", name);
        g_autofree char *segment = g_uri_escape_string(value, nullptr, FALSE);
        g_string_replace(path, placeholder, segment, 1);
        json_object_del(arguments, name);
    }
    return g_strdup(path->str);
}

/* Returns the operation's JSON response. The arguments are its body if it takes one, and otherwise its query. */
static json_t *call_operation(const struct call *outer_call, const struct tool *tool, json_t *arguments, GError **error)
{
    g_autofree char *path = build_path(tool, arguments, error);
    if (!path)
        return nullptr;
    g_autoptr(GHashTable) query = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    const char *key;
    json_t *value;
    json_object_foreach (arguments, key, value)
        if (!get_body_schema(tool) && !json_is_null(value))
            g_hash_table_insert(query, (char *)key, format_argument(value));
    g_autofree char *body = json_to_text(arguments);
    /* No tool streams its response, so the reply needs neither metrics nor a callback. */
    struct call call = {outer_call->service, .raw_body = g_string_new(body),
                        .reply = reply_new(nullptr, nullptr, nullptr), .headers = outer_call->headers,
                        .connection = outer_call->connection};
    bool has_succeeded = router_resolve(&call, tool->route->method, path, query, error) &&
                         router_validate(&call, path, query, error) && call.route->handle(&call, error);
    json_t *response = has_succeeded ? json_loads(reply_get_body(call.reply)->str, 0, nullptr) : nullptr;
    reply_free(call.reply);
    g_clear_pointer(&call.session, session_unref);
    if (call.raw_body)
        g_string_free(call.raw_body, TRUE);
    json_decref(call.query);
    json_decref(call.body);
    g_free(call.id);
    g_free(call.token);
    return response;
}

/* Removes nulls and omitted keys, and truncates long lists and long strings other than ids. */
static void shorten_value(json_t *value, const json_t *omitted_keys, size_t max_text_bytes)
{
    if (json_string_length(value) > max_text_bytes) {
        g_autofree char *truncated = text_to_single_line(json_string_value(value), max_text_bytes);
        json_string_set(value, truncated);
    }
    size_t item_count = json_array_size(value);
    while (json_array_size(value) > MAX_ITEM_COUNT)
        json_array_remove(value, json_array_size(value) - 1);
    for (size_t i = 0; i < json_array_size(value); i++)
        shorten_value(json_array_get(value, i), omitted_keys, max_text_bytes);
    if (item_count > MAX_ITEM_COUNT)
        json_array_append_new(value, json_sprintf("… %zu more", item_count - MAX_ITEM_COUNT));

    delete_keys(value, omitted_keys);
    const char *key;
    json_t *member;
    void *next;
    json_object_foreach_safe (value, next, key, member) {
        if (json_is_null(member))
            json_object_del(value, key);
        else if (!g_str_equal(key, "id"))
            shorten_value(member, omitted_keys, max_text_bytes);
    }
}

static json_t *run_tool(const struct call *call, const struct tool *tool, const json_t *given_arguments)
{
    g_autoptr(json_t) arguments = given_arguments ? json_copy((json_t *)given_arguments) : json_object();
    g_autoptr(json_t) schema = build_input_schema(tool);
    int64_t item_count = 1;
    if (json_object_get(json_object_get(schema, "properties"), "limit")) {
        item_count = CLAMP(json_get_integer(arguments, "limit", DEFAULT_ITEM_COUNT), 1, MAX_ITEM_COUNT);
        json_object_set_new(arguments, "limit", json_integer(item_count));
    }
    g_autoptr(GError) error = nullptr;
    g_autoptr(json_t) response = call_operation(call, tool, arguments, &error);
    shorten_value(response, tool->omitted_keys, TEXT_BYTES_PER_RESULT / item_count);
    g_autofree char *text = error ? g_utf8_make_valid(error->message, -1) : json_to_text(response);
    return json_pack("{s[{ss ss}] sb}", "content", "type", "text", "text", text, "isError", error != nullptr);
}

json_t *mcp_tools_call(const struct call *call, const char *name, const json_t *arguments, GError **error)
{
    g_autoptr(GArray) tools = collect_tools();
    g_autofree const char **names = g_new0(const char *, tools->len + 1);
    for (unsigned i = 0; i < tools->len; i++) {
        const struct tool *tool = &g_array_index(tools, struct tool, i);
        names[i] = get_tool_name(tool);
        if (g_str_equal(names[i], name))
            return run_tool(call, tool, arguments);
    }
    error_set_unknown(error, "tool", name, names);
    return nullptr;
}
