#include "source/definition/record_values.h"

#include "format/doi.h"
#include "graph/network.h"

json_t *record_values_to_id(const json_t *value)
{
    g_autofree char *text = json_scalar_to_text(value);
    return text && *text && strlen(text) <= ID_MAX_BYTES ? json_string_nocheck(text) : nullptr;
}

static bool is_empty(const json_t *value)
{
    return !value || json_is_null(value) || (json_is_string(value) && !json_string_length(value));
}

/* Takes ownership of `members`. Returns nullptr if all are empty. */
static json_t *omit_empty_members(json_t *members)
{
    g_autoptr(json_t) list = json_array();
    for (size_t i = 0; i < json_array_size(members); i++)
        if (!is_empty(json_array_get(members, i)))
            json_array_append(list, json_array_get(members, i));
    json_decref(members);
    return json_array_size(list) ? g_steal_pointer(&list) : nullptr;
}

/* SQL returns arrays and objects as JSON text. */
static json_t *convert_custom_attribute(struct sandbox *sandbox, json_t *value)
{
    const char *text = json_string_value(value);
    if (!text || (*text != '[' && *text != '{'))
        return json_incref(value);
    json_t *parsed = json_loads(text, 0, nullptr);
    if (!parsed && *text == '[' && sandbox_is_json(sandbox, text)) /* it has an integer beyond 64 bits */
        parsed = sandbox_to_array(sandbox, value);
    return json_is_array(parsed) ? omit_empty_members(parsed) : parsed ? parsed : json_incref(value);
}

/* Returns nullptr if `key` is no attribute, or `value` is invalid for it. */
static json_t *convert_attribute(struct sandbox *sandbox, const char *key, json_t *value)
{
    if (g_str_has_prefix(key, "attr."))
        return convert_custom_attribute(sandbox, value);
    if (g_strv_contains(STRING_LIST("authors", "urls"), key))
        return omit_empty_members(sandbox_to_array(sandbox, value));
    g_autofree char *text = json_scalar_to_text(value);
    if (!text)
        return nullptr;
    if (g_str_equal(key, "year")) {
        int64_t year = g_ascii_strtoll(text, nullptr, 10);
        return year > 0 && year <= 9999 ? json_integer(year) : nullptr;
    }
    g_autofree char *doi = g_str_equal(key, "doi") ? doi_normalize(text) : nullptr;
    bool is_text = g_strv_contains(STRING_LIST("title", "abstract", "venue", "pmid", "url", "language"), key);
    return is_text ? json_string_nocheck(text) : json_string(doi);
}

json_t *record_values_make_attrs(struct sandbox *sandbox, json_t *values)
{
    json_t *attrs = json_object(), *value;
    const char *key;
    json_object_foreach (values, key, value)
        if (!is_empty(value))
            json_object_set_new_nocheck(attrs, g_str_has_prefix(key, "attr.") ? strchr(key, '.') + 1 : key,
                                        convert_attribute(sandbox, key, value));
    return attrs;
}

char *record_values_make_text(const struct operation *operation, const json_t *values, const json_t *attrs)
{
    const json_t *text = json_object_get(values, "text");
    if (expression_set_has_key(operation->stages[STAGE_RECORD], "text"))
        return is_empty(text) ? nullptr : json_scalar_to_text(text);
    const char *title = json_get_string(attrs, "title"), *abstract = json_get_string(attrs, "abstract");
    return title && abstract ? g_strconcat(title, "\n", abstract, nullptr) : g_strdup(title ? title : abstract);
}

static void add_list(struct sandbox *sandbox, const json_t *values, json_t *payload, const char *ids_key,
                     const char *previews_key, const char *count_key)
{
    g_autofree char *digits = json_scalar_to_text(json_object_get(values, count_key));
    gint64 count;
    if (digits && g_ascii_string_to_signed(digits, 10, 0, INT32_MAX, &count, nullptr))
        json_object_set_new(payload, count_key, json_integer(count));
    if (!json_object_get(values, ids_key))
        return;

    g_autoptr(json_t) members = sandbox_to_array(sandbox, json_object_get(values, ids_key));
    g_autoptr(json_t) texts = sandbox_to_array(sandbox, json_object_get(values, previews_key));
    g_autoptr(json_t) ids = json_array(), previews = json_array();
    for (size_t i = 0; i < json_array_size(members); i++) {
        json_t *text = json_array_get(texts, i);
        if (!json_array_append_new(ids, record_values_to_id(json_array_get(members, i))))
            json_array_append(previews, json_string_length(text) ? text : json_null());
    }
    json_object_set(payload, ids_key, ids);
    if (json_array_size(texts))
        json_object_set(payload, previews_key, previews);
}

json_t *record_values_make_payload(struct sandbox *sandbox, const json_t *values)
{
    json_t *payload = json_object();
    add_list(sandbox, values, payload, "out", "out_previews", "out_count");
    add_list(sandbox, values, payload, "in", "in_previews", "in_count");
    if (expression_is_true(values, "hidden")) {
        const char *reason = json_get_string(values, "hidden");
        json_object_set_new(payload, "hidden", json_string(reason ? reason : "its lists are hidden"));
    }
    return payload;
}
