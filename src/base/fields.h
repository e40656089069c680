/* Reads and checks the keys of a JSON object whose rules are not in the OpenAPI document, such as a plug-in's options.
 * An error names the key, the value and what is allowed. `path` is the object's own path ("strategy"), or "" for the
 * root. An absent or null key leaves *out unchanged, so set the default first. Strings and arrays are borrowed. */
#pragma once

#include "base/json.h"

/* Fails unless `object` is an object whose keys are all in `keys`. */
bool fields_check_keys(const json_t *object, const char *path, const char *const *keys, GError **error);
bool field_require_key(const json_t *object, const char *path, const char *key, GError **error);

bool field_read_string(const json_t *object, const char *path, const char *key, size_t max_bytes, const char **out,
                       GError **error);
bool field_read_integer(const json_t *object, const char *path, const char *key, int64_t min, int64_t max, int64_t *out,
                        GError **error);
bool field_read_number(const json_t *object, const char *path, const char *key, double min, double max, double *out,
                       GError **error);
bool field_read_boolean(const json_t *object, const char *path, const char *key, bool *out, GError **error);
/* *out is the index in `choices`. */
bool field_read_choice(const json_t *object, const char *path, const char *key, const char *const *choices, int *out,
                       GError **error);
bool field_read_array(const json_t *object, const char *path, const char *key, size_t max_items, json_t **out,
                      GError **error);
/* An array of non-empty strings. */
bool field_read_strings(const json_t *object, const char *path, const char *key, size_t max_items, size_t max_bytes,
                        json_t **out, GError **error);

/* Converts a source, judge or strategy, given as a name or as an object, to an object with a "type".
 * Returns a new reference. */
json_t *plugin_read_spec(const json_t *value, const char *path, GError **error);

/* The type of a source, judge or strategy in either form, or null. */
static inline const char *get_plugin_type(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : json_get_string(value, "type");
}
