/* The node API: GET URL/nodes/ID gives a node with its neighbors. */
#include "base/text.h"
#include "source/source.h"

struct node_api {
    struct source source;
    char *prefix, *query;
};

static bool open_node_api(struct source *source, const json_t *spec, const struct source_context *context,
                          GError **error)
{
    struct node_api *api = (struct node_api *)source;
    const char *url;
    if (!fields_check_keys(spec, "source", STRING_LIST(SOURCE_KEYS, "url"), error) ||
        !field_read_url(spec, "source", "url", &url, error))
        return false;
    size_t length = strcspn(url, "?#");
    api->query = g_strndup(url + length, strcspn(url + length, "#"));
    while (url[length - 1] == '/')
        length--;
    api->prefix = g_strdup_printf("%.*s/nodes/", (int)length, url);
    return true;
}

static void close_node_api(struct source *source)
{
    struct node_api *api = (struct node_api *)source;
    g_free(api->prefix);
    g_free(api->query);
}

static void plan_request(struct source *source, enum action_kind kind, const struct fetch_item *nodes, size_t count,
                         struct parse_result *out)
{
    const struct node_api *api = (struct node_api *)source;
    g_autoptr(GString) url = g_string_new(api->prefix);
    if (g_strv_contains(STRING_LIST(".", ".."), nodes->id)) /* unescaped, they would be dot segments */
        g_string_append(url, nodes->id[1] ? "%2E%2E" : "%2E");
    else
        g_string_append_uri_escaped(url, nodes->id, nullptr, FALSE);
    g_string_append(url, api->query);
    parse_result_add_request(out, source_new_request(source, url->str, nodes->id));
}

static json_t *get_attrs(const json_t *node)
{
    json_t *attrs = json_object_get(node, "attrs");
    return json_object_size(attrs) ? json_incref(attrs) : nullptr;
}

static bool read_neighbor(const char *from, const json_t *neighbor, struct parse_result *out)
{
    g_autofree char *id = json_scalar_to_text(json_is_object(neighbor) ? json_object_get(neighbor, "id") : neighbor);
    if (!id)
        return false;
    const char *direction_name = json_get_string(neighbor, "direction"), *text = json_get_string(neighbor, "text");
    enum direction direction = g_strcmp0(direction_name, "in") == 0     ? DIRECTION_IN
                               : g_strcmp0(direction_name, "both") == 0 ? DIRECTION_BOTH
                                                                        : DIRECTION_OUT;
    json_t *attrs = g_str_equal(id, from) ? nullptr : get_attrs(neighbor);
    if (attrs)
        parse_result_add_record(out, id, text, attrs, nullptr);
    parse_result_add_link(out, (struct parsed_link){from, id, attrs ? nullptr : text, direction});
    return true;
}

/* A NUL would hide the rest of a text from the judge. Returns nullptr if `text` has none. */
static char *remove_nul_bytes(const json_t *text)
{
    const char *bytes = json_string_value(text);
    return bytes && strlen(bytes) < json_string_length(text)
               ? text_decode(bytes, json_string_length(text), "UTF-8", nullptr)
               : nullptr;
}

static bool has_optional_type(const json_t *node, const char *key, json_type type)
{
    const json_t *value = json_object_get(node, key);
    return !value || json_is_null(value) || json_typeof(value) == type;
}

static void parse_response(const struct source *source, const struct request *request, const struct response *response,
                           struct parse_result *out)
{
    if (!parse_result_accept_status(out, request, response))
        return;
    json_error_t json_error;
    g_autoptr(json_t) node = json_loadb(response->body->str, response->body->len, JSON_ALLOW_NUL, &json_error);
    if (!node) {
        fetch_outcome_fail(&out->outcome, FETCH_UNREADABLE, "the reply is not JSON: %s", json_error.text);
        return;
    }
    g_autofree char *id = json_scalar_to_text(json_object_get(node, "id"));
    if (!id || !*id || !has_optional_type(node, "text", JSON_STRING) ||
        !has_optional_type(node, "attrs", JSON_OBJECT) || !has_optional_type(node, "neighbors", JSON_ARRAY)) {
        fetch_outcome_fail(&out->outcome, FETCH_UNREADABLE,
                           "the reply is not a node: an \"id\", and perhaps a string \"text\", an object \"attrs\" and "
                           "a list \"neighbors\"");
        return;
    }
    if (!g_str_equal(id, request->subject))
        parse_result_add_alias(out, request->subject, id);
    const json_t *text = json_object_get(node, "text");
    g_autofree char *cleaned_text = remove_nul_bytes(text);
    parse_result_add_record(out, id, cleaned_text ? cleaned_text : json_string_value(text), get_attrs(node), nullptr);

    size_t index;
    json_t *neighbor;
    json_array_foreach (json_object_get(node, "neighbors"), index, neighbor) {
        if (!read_neighbor(id, neighbor, out)) {
            fetch_outcome_fail(&out->outcome, FETCH_UNREADABLE, "neighbor %zu of the reply has no \"id\"", index + 1);
            return;
        }
    }
}

const struct source_ops source_node_api = {
    .name = "node-api",
    .size = sizeof(struct node_api),
    .open = open_node_api,
    .close = close_node_api,
    .plan = plan_request,
    .parse = parse_response,
};
