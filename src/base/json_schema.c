#include "base/json_schema.h"

#include "base/near_miss.h"
#include "base/text.h"

constexpr size_t QUOTED_VALUE_MAX_BYTES = 60;

/* A value's position in the document. It is a list on the stack, so that a valid value costs no allocation. */
struct location {
    const struct location *parent;
    const char *key; /* null for an array item */
    size_t index;
    bool is_secret;
};

static bool validate_value(const json_t *schema, const json_t *value, struct location location, GError **error);

/* `type` is one name or an array of names. */
static const char *get_type_name(const json_t *type, size_t index)
{
    return json_string_value(json_is_array(type) ? json_array_get(type, index) : index ? nullptr : type);
}

static bool matches_type(const json_t *type, const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "object", [JSON_ARRAY] = "array",  [JSON_STRING] = "string", [JSON_INTEGER] = "number",
        [JSON_REAL] = "number",   [JSON_TRUE] = "boolean", [JSON_FALSE] = "boolean", [JSON_NULL] = "null",
    };
    const char *name;
    for (size_t i = 0; (name = get_type_name(type, i)); i++)
        if (g_str_equal(name, "integer") ? json_is_integral(value) : g_str_equal(name, names[json_typeof(value)]))
            return true;
    return !type;
}

static void append_path(GString *path, const struct location *location)
{
    if (location->parent)
        append_path(path, location->parent);
    if (location->key) {
        g_autofree char *key = text_to_single_line(location->key, QUOTED_VALUE_MAX_BYTES);
        g_string_append_printf(path, "%s%s", path->len ? "." : "", key);
    } else {
        g_string_append_printf(path, "[%zu]", location->index);
    }
}

static char *format_path(const struct location *location)
{
    GString *path = g_string_new(nullptr);
    append_path(path, location);
    return g_string_free(path, FALSE);
}

static void append_bounds(GString *text, const json_t *schema, const char *min_key, const char *max_key,
                          const char *unit)
{
    g_autofree char *min = json_scalar_to_text(json_object_get(schema, min_key));
    g_autofree char *max = json_scalar_to_text(json_object_get(schema, max_key));
    if (min && max)
        g_string_append_printf(text, " %s %s to %s%s", *unit ? "of" : "from", min, max, unit);
    else if (min || max)
        g_string_append_printf(text, " of at %s %s%s", min ? "least" : "most", min ? min : max, unit);
}

static void append_type_description(GString *text, const json_t *schema, const char *type)
{
    if (g_str_equal(type, "boolean")) {
        g_string_append(text, "true or false");
    } else if (g_str_equal(type, "object")) {
        g_string_append(text, "a JSON object");
    } else if (g_str_equal(type, "array")) {
        append_bounds(g_string_append(text, "a list"), schema, "minItems", "maxItems", " items");
    } else if (g_str_equal(type, "string")) {
        append_bounds(g_string_append(text, "a string"), schema, "minLength", "maxLength", " characters");
        if (json_get_string(schema, "pattern"))
            g_string_append_printf(text, " that matches %s", json_get_string(schema, "pattern"));
    } else {
        g_string_append(text, g_str_equal(type, "integer") ? "an integer" : "a number");
        append_bounds(text, schema, "minimum", "maximum", "");
    }
}

/* Null goes without saying in an error, since it only stands for an absent key. */
static void append_description(GString *text, const json_t *schema)
{
    g_auto(GStrv) choices = json_to_strings(json_object_get(schema, "enum"));
    g_autofree char *joined = g_strjoinv(", ", choices);
    if (*choices)
        g_string_append_printf(text, "%sone of %s", text->len ? " or " : "", joined);
    const char *type;
    for (size_t i = 0; !*choices && (type = get_type_name(json_object_get(schema, "type"), i)); i++) {
        g_autoptr(GString) description = g_string_new(nullptr);
        if (!g_str_equal(type, "null"))
            append_type_description(description, schema, type);
        if (!strstr(text->str, description->str))
            g_string_append_printf(text, "%s%s", text->len ? " or " : "", description->str);
    }
    for (size_t i = 0; i < json_array_size(json_object_get(schema, "anyOf")); i++)
        append_description(text, json_array_get(json_object_get(schema, "anyOf"), i));
}

static char *quote_value(const json_t *value)
{
    if (json_array_size(value) > 3)
        return g_strdup_printf("a list of %zu items", json_array_size(value));
    g_autofree char *text = json_to_text(value);
    return text_to_single_line(text, QUOTED_VALUE_MAX_BYTES);
}

static bool reject_value(const json_t *schema, const json_t *value, const struct location *location, GError **error)
{
    if (!error)
        return false;
    g_autofree char *path = format_path(location);
    g_autoptr(GString) message = g_string_new(nullptr);
    append_description(message, schema);
    if (!location->is_secret) {
        g_autofree char *quoted = quote_value(value);
        g_auto(GStrv) choices = json_to_strings(json_object_get(schema, "enum"));
        const char *suggestion =
            json_is_string(value) ? find_near_miss(json_string_value(value), (const char **)choices) : nullptr;
        g_string_append_printf(message, ", not %s", quoted);
        if (suggestion)
            g_string_append_printf(message, "; did you mean \"%s\"?", suggestion);
    }
    return error_set(error, ERROR_INVALID, "%s must be %s", *path ? path : "the body", message->str);
}

static bool reject_missing_key(const char *key, const struct location *location, GError **error)
{
    if (!error)
        return false;
    g_autofree char *path = format_path(&(struct location){location, key});
    return error_set(error, ERROR_INVALID, "%s is required", path);
}

static bool reject_unknown_key(const json_t *properties, const char *key, const struct location *location,
                               GError **error)
{
    if (!error)
        return false;
    g_autofree char *path = format_path(location), *subject = g_strconcat(path, *path ? " key" : "key", nullptr);
    g_autofree const char **names = g_new0(const char *, json_object_size(properties) + 1);
    const char *name, **next = names;
    json_t *property;
    json_object_foreach ((json_t *)properties, name, property)
        *next++ = name;
    return error_set_unknown(error, subject, key, names);
}

static bool validate_members(const json_t *schema, const json_t *object, const struct location *location,
                             GError **error)
{
    const json_t *properties = json_object_get(schema, "properties");
    const json_t *additional = json_object_get(schema, "additionalProperties");
    const char *key;
    json_t *member;
    json_object_foreach ((json_t *)object, key, member) {
        const json_t *property = json_object_get(properties, key);
        if (!property && json_is_false(additional))
            return reject_unknown_key(properties, key, location, error);
        if (!validate_value(property ? property : additional, member,
                            (struct location){location, key, .is_secret = location->is_secret}, error))
            return false;
    }
    size_t index;
    json_t *required;
    json_array_foreach (json_object_get(schema, "required"), index, required)
        if (!json_object_get(object, json_string_value(required)))
            return reject_missing_key(json_string_value(required), location, error);
    return true;
}

static bool validate_items(const json_t *schema, const json_t *array, const struct location *location, GError **error)
{
    const json_t *item_schema = json_object_get(schema, "items");
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!validate_value(item_schema, json_array_get(array, i),
                            (struct location){location, nullptr, i, location->is_secret}, error))
            return false;
    return true;
}

static void collect_alternatives(const json_t *schema, const json_t *value, GPtrArray *alternatives)
{
    const json_t *nested = json_object_get(schema, "anyOf");
    for (size_t i = 0; i < json_array_size(nested); i++)
        collect_alternatives(json_array_get(nested, i), value, alternatives);
    if (!nested && matches_type(json_object_get(schema, "type"), value))
        g_ptr_array_add(alternatives, (json_t *)schema);
}

/* Reports the error of the alternative that the sender meant: the one with the value's JSON type or, among several
 * kinds of object, the one that accepts the value's "type" key. */
static bool reject_alternatives(const json_t *schema, const json_t *value, const struct location *location,
                                GError **error)
{
    if (!error)
        return false;
    g_autoptr(GPtrArray) alternatives = g_ptr_array_new();
    collect_alternatives(schema, value, alternatives);
    if (alternatives->len == 1)
        return validate_value(alternatives->pdata[0], value, *location, error);
    if (!alternatives->len || !json_is_object(value))
        return reject_value(schema, value, location, error);
    const json_t *tag = json_object_get(value, "type");
    if (!tag)
        return reject_missing_key("type", location, error);
    g_autoptr(json_t) tags = json_array();
    for (unsigned i = 0; i < alternatives->len; i++) {
        const json_t *tag_schema = json_object_get(json_object_get(alternatives->pdata[i], "properties"), "type");
        if (validate_value(tag_schema, tag, *location, nullptr))
            return validate_value(alternatives->pdata[i], value, *location, error);
        json_array_extend(tags, json_object_get(tag_schema, "enum"));
    }
    g_autoptr(json_t) any_tag = json_pack("{sO}", "enum", tags);
    return reject_value(any_tag, tag, &(struct location){location, "type"}, error);
}

static bool matches_any_schema(const json_t *schemas, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(schemas); i++)
        if (validate_value(json_array_get(schemas, i), value, (struct location){}, nullptr))
            return true;
    return false;
}

static bool contains_value(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

/* Compares a string's length in characters with `limit`. It counts them only if the length in bytes is not enough. */
static int compare_length(const json_t *string, const json_t *limit)
{
    json_int_t length = (json_int_t)json_string_length(string), bound = json_integer_value(limit);
    if (length >= bound && length <= 4 * bound)
        length = g_utf8_strlen(json_string_value(string), -1);
    return (length > bound) - (length < bound);
}

enum keyword_result { KEYWORD_PASSED, KEYWORD_FAILED, KEYWORD_UNSUPPORTED };

/* A keyword for one JSON type passes values of the other types. */
static enum keyword_result apply_keyword(const char *keyword, const json_t *argument, const json_t *value)
{
    bool passed;
    if (g_str_equal(keyword, "type"))
        passed = matches_type(argument, value);
    else if (g_str_equal(keyword, "anyOf"))
        passed = matches_any_schema(argument, value);
    else if (g_str_equal(keyword, "enum"))
        passed = contains_value(argument, value);
    else if (g_str_equal(keyword, "not"))
        passed = !validate_value(argument, value, (struct location){}, nullptr);
    else if (g_str_equal(keyword, "minimum"))
        passed = !json_is_number(value) || json_number_value(value) >= json_number_value(argument);
    else if (g_str_equal(keyword, "maximum"))
        passed = !json_is_number(value) || json_number_value(value) <= json_number_value(argument);
    else if (g_str_equal(keyword, "minLength"))
        passed = !json_is_string(value) || compare_length(value, argument) >= 0;
    else if (g_str_equal(keyword, "maxLength"))
        passed = !json_is_string(value) || compare_length(value, argument) <= 0;
    else if (g_str_equal(keyword, "pattern"))
        passed = !json_is_string(value) ||
                 g_regex_match_simple(json_string_value(argument), json_string_value(value), G_REGEX_DOLLAR_ENDONLY, 0);
    else if (g_str_equal(keyword, "minItems"))
        passed = !json_is_array(value) || (json_int_t)json_array_size(value) >= json_integer_value(argument);
    else if (g_str_equal(keyword, "maxItems"))
        passed = !json_is_array(value) || (json_int_t)json_array_size(value) <= json_integer_value(argument);
    else if (g_strv_contains(STRING_LIST("description", "items", "properties", "additionalProperties", "required",
                                         "default", "format", "writeOnly"),
                             keyword))
        passed = true;
    else
        return KEYWORD_UNSUPPORTED;
    return passed ? KEYWORD_PASSED : KEYWORD_FAILED;
}

/* An absent schema, or `true`, accepts everything. */
static bool validate_value(const json_t *schema, const json_t *value, struct location location, GError **error)
{
    if (error)
        location.is_secret |= json_get_boolean(schema, "writeOnly", false);
    const char *keyword;
    json_t *argument;
    json_object_foreach ((json_t *)schema, keyword, argument) {
        enum keyword_result result = apply_keyword(keyword, argument, value);
        if (result == KEYWORD_UNSUPPORTED)
            return error_set(error, ERROR_INTERNAL, "the schema keyword \"%s\" is not implemented", keyword);
        if (result == KEYWORD_FAILED)
            return (g_str_equal(keyword, "anyOf") ? reject_alternatives : reject_value)(schema, value, &location,
                                                                                        error);
    }
    if (json_is_object(schema) && json_is_object(value))
        return validate_members(schema, value, &location, error);
    return !json_is_object(schema) || !json_is_array(value) || validate_items(schema, value, &location, error);
}

bool json_schema_validate(const json_t *schema, const json_t *value, const char *name, GError **error)
{
    return validate_value(schema, value, (struct location){.key = name}, error);
}
