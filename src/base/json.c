#include "base/json.h"

#include <math.h>

#include "base/text.h"

bool json_is_integral(const json_t *value)
{
    double real = json_real_value(value);
    return json_is_integer(value) || (json_is_real(value) && fabs(real) < 0x1p53 && real == floor(real));
}

int64_t json_get_integer(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        return json_integer_value(value);
    return json_is_integral(value) ? (int64_t)json_real_value(value) : fallback;
}

double json_get_number(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool json_get_boolean(const json_t *object, const char *key, bool fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

int json_get_choice(const json_t *object, const char *key, const char *const *choices, int fallback)
{
    const char *value = json_get_string(object, key);
    for (int i = 0; value && choices[i]; i++)
        if (g_str_equal(choices[i], value))
            return i;
    return fallback;
}

json_t *json_parse_bytes(const char *bytes, size_t size, GError **error)
{
    /* Decoding copies the text, which a large request in plain UTF-8 does not need. */
    g_autofree char *decoded = nullptr;
    if (!size || !g_ascii_isprint(*bytes) || !g_utf8_validate_len(bytes, size, nullptr)) {
        if (!(bytes = decoded = text_decode(bytes, size, nullptr, error)))
            return nullptr;
        size = strlen(decoded);
    }
    json_error_t syntax_error;
    json_t *value = json_loadb(bytes, size, JSON_REJECT_DUPLICATES, &syntax_error);
    if (!value)
        error_set(error, ERROR_INVALID, "%s, at line %d, column %d", syntax_error.text, syntax_error.line,
                  syntax_error.column);
    return value;
}

char *json_to_text(const json_t *value)
{
    return json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

char *json_scalar_to_text(const json_t *value)
{
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    return json_is_number(value) ? json_to_text(value) : nullptr;
}

char **json_to_strings(const json_t *array)
{
    char **strings = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++)
        strings[i] = g_strdup(json_string_value(json_array_get(array, i)));
    return strings;
}

json_t *json_new_strings(const char *const *strings)
{
    json_t *array = strings ? json_array() : nullptr;
    for (; strings && *strings; strings++)
        json_array_append_new(array, json_string(*strings));
    return array;
}

json_t *json_new_rounded(double value)
{
    if (!isfinite(value))
        return json_null();
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return json_real(g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.6g", value), nullptr));
}

json_t *json_new_time(int64_t unix_ms)
{
    g_autoptr(GDateTime) time = unix_ms ? g_date_time_new_from_unix_utc(unix_ms / 1000) : nullptr;
    g_autofree char *text = time ? g_date_time_format_iso8601(time) : nullptr;
    return text ? json_string(text) : json_null();
}
