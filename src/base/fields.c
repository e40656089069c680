#include "base/fields.h"

#include <inttypes.h>

#include "base/text.h"

constexpr size_t QUOTED_VALUE_MAX_BYTES = 60;

G_GNUC_PRINTF(5, 6)
static bool reject_value(GError **error, const char *path, const char *key, const json_t *value, const char *format,
                         ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *expected = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = value ? json_to_text(value) : g_strdup("nothing");
    g_autofree char *quoted = text_to_single_line(text, QUOTED_VALUE_MAX_BYTES);
    return error_set(error, ERROR_INVALID, "%s%s%s must be %s, not %s", path, *path && *key ? "." : "", key, expected,
                     quoted);
}

static json_t *get_non_null(const json_t *object, const char *key)
{
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? nullptr : value;
}

bool fields_check_keys(const json_t *object, const char *path, const char *const *keys, GError **error)
{
    if (!json_is_object(object))
        return reject_value(error, *path ? path : "the body", "", object, "a JSON object");
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) {
        if (!g_strv_contains(keys, key)) {
            g_autofree char *subject = g_strconcat(path, *path ? " key" : "key", nullptr);
            return error_set_unknown(error, subject, key, keys);
        }
    }
    return true;
}

bool field_require_key(const json_t *object, const char *path, const char *key, GError **error)
{
    return get_non_null(object, key) ||
           error_set(error, ERROR_INVALID, "%s%s%s is required", path, *path ? "." : "", key);
}

bool field_read_string(const json_t *object, const char *path, const char *key, size_t max_bytes, const char **out,
                       GError **error)
{
    const json_t *value = get_non_null(object, key);
    if (!value)
        return true;
    if (!json_is_string(value) || json_string_length(value) > max_bytes)
        return reject_value(error, path, key, value, "a string of at most %zu bytes", max_bytes);
    *out = json_string_value(value);
    return true;
}

bool field_read_integer(const json_t *object, const char *path, const char *key, int64_t min, int64_t max, int64_t *out,
                        GError **error)
{
    const json_t *value = get_non_null(object, key);
    int64_t integer = json_get_integer(object, key, *out);
    if (value && (!json_is_integral(value) || integer < min || integer > max))
        return reject_value(error, path, key, value, "an integer from %" PRId64 " to %" PRId64, min, max);
    *out = integer;
    return true;
}

bool field_read_number(const json_t *object, const char *path, const char *key, double min, double max, double *out,
                       GError **error)
{
    const json_t *value = get_non_null(object, key);
    double number = json_get_number(object, key, *out);
    if (value && (!json_is_number(value) || number < min || number > max))
        return reject_value(error, path, key, value, "a number from %g to %g", min, max);
    *out = number;
    return true;
}

bool field_read_boolean(const json_t *object, const char *path, const char *key, bool *out, GError **error)
{
    const json_t *value = get_non_null(object, key);
    if (value && !json_is_boolean(value))
        return reject_value(error, path, key, value, "true or false");
    *out = json_get_boolean(object, key, *out);
    return true;
}

bool field_read_choice(const json_t *object, const char *path, const char *key, const char *const *choices, int *out,
                       GError **error)
{
    const json_t *value = get_non_null(object, key);
    if (value && json_get_choice(object, key, choices, -1) < 0) {
        g_autofree char *allowed = g_strjoinv(", ", (char **)choices);
        return reject_value(error, path, key, value, "one of %s", allowed);
    }
    *out = json_get_choice(object, key, choices, *out);
    return true;
}

bool field_read_array(const json_t *object, const char *path, const char *key, size_t max_items, json_t **out,
                      GError **error)
{
    json_t *value = get_non_null(object, key);
    if (!value)
        return true;
    if (!json_is_array(value) || json_array_size(value) > max_items)
        return reject_value(error, path, key, value, "a list of at most %zu items", max_items);
    *out = value;
    return true;
}

bool field_read_strings(const json_t *object, const char *path, const char *key, size_t max_items, size_t max_bytes,
                        json_t **out, GError **error)
{
    if (!field_read_array(object, path, key, max_items, out, error))
        return false;
    size_t index;
    json_t *item;
    json_array_foreach (get_non_null(object, key), index, item)
        if (!json_string_length(item) || json_string_length(item) > max_bytes)
            return reject_value(error, path, key, item, "a list of strings of 1 to %zu bytes", max_bytes);
    return true;
}

json_t *plugin_read_spec(const json_t *value, const char *path, GError **error)
{
    constexpr size_t TYPE_MAX_BYTES = 100;
    if (json_is_string(value))
        return json_pack("{sO}", "type", value);
    const char *type;
    if (!json_is_object(value))
        reject_value(error, path, "", value, "a name, or an object with a \"type\"");
    else if (field_require_key(value, path, "type", error) &&
             field_read_string(value, path, "type", TYPE_MAX_BYTES, &type, error))
        return json_incref((json_t *)value);
    return nullptr;
}
