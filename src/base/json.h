/* Helpers for jansson values. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "base/error.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A null-terminated array of strings with the lifetime of the enclosing block. */
#define STRING_LIST(...) ((const char *const[]){__VA_ARGS__, nullptr})

/* These getters check nothing, so they are for objects that a schema has validated. `object` may be null.
 * A key that is absent, null or of another type gives `fallback`. */
int64_t json_get_integer(const json_t *object, const char *key, int64_t fallback);
double json_get_number(const json_t *object, const char *key, double fallback);
bool json_get_boolean(const json_t *object, const char *key, bool fallback);
/* The index of the key's value in `choices`. */
int json_get_choice(const json_t *object, const char *key, const char *const *choices, int fallback);

/* A borrowed string, or null. */
static inline const char *json_get_string(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* True for an integer, and for a real such as 5.0 that represents one exactly. */
bool json_is_integral(const json_t *value);

/* Parses a JSON text in any character encoding. The error gives the line and column. */
[[nodiscard]] json_t *json_parse_bytes(const char *bytes, size_t size, GError **error);

/* Compact JSON. The caller frees it with g_free. */
char *json_to_text(const json_t *value);
/* A string or a number as text, which the caller frees. Null for any other type. */
char *json_scalar_to_text(const json_t *value);
/* An array of strings as a GStrv, which is empty if `array` is null. */
char **json_to_strings(const json_t *array);

/* A null-terminated array of strings as a JSON array. Null if `strings` is null. */
json_t *json_new_strings(const char *const *strings);
/* A number rounded to six significant digits, or JSON's null if `value` is not finite. */
json_t *json_new_rounded(double value);
/* An RFC 3339 timestamp, or JSON's null if `unix_ms` is 0. */
json_t *json_new_time(int64_t unix_ms);
