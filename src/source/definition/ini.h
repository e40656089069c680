/* Parses a definition into [sections] of `key = value` entries, each with its location for error messages.
 * A document is a JSON object of sections, and a section is an object of entries. Both keep their order. */
#pragma once

#include "base/fields.h"

[[nodiscard]] json_t *ini_parse(const char *text, GError **error);

/* Returns nullptr if the section lacks the key. */
const char *ini_get_text(const json_t *section, const char *key);

/* An absent key leaves *out unchanged. */
[[nodiscard]] bool ini_read_integer(const json_t *section, const char *key, int64_t min, int64_t max, int64_t *out,
                                    GError **error);
[[nodiscard]] bool ini_read_boolean(const json_t *section, const char *key, bool *out, GError **error);
[[nodiscard]] bool ini_read_choice(const json_t *section, const char *key, const char *const *choices, const char **out,
                                   GError **error);

/* Whether `name` is KIND or "KIND LABEL". If so, and `label` is not nullptr, it points to the label. */
bool ini_match_section(const char *name, const char *kind, const char **label);

/* A new entry with the location of `entry` and another value. */
json_t *ini_entry_replace_text(const json_t *entry, const char *text);
const char *ini_entry_get_text(const json_t *entry);
/* For example "line 3, [node] path". */
const char *ini_entry_get_location(const json_t *entry);
/* Sets an error that starts with the entry's location, and returns false. */
bool ini_entry_set_error(GError **error, const json_t *entry, const char *format, ...) G_GNUC_PRINTF(3, 4);
