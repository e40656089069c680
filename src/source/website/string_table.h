/* A map from untrusted strings to values of one size. */
#pragma once

#include <glib.h>

struct string_table;

/* `clear_value` may be nullptr. */
struct string_table *string_table_new(size_t value_size, GDestroyNotify clear_value);
void string_table_free(struct string_table *table);

/* Both return a pointer that is valid until the next insertion. The first inserts a zeroed value if `key` is absent,
 * and the second returns nullptr. */
void *string_table_ensure(struct string_table *table, const char *key, size_t length);
void *string_table_find(const struct string_table *table, const char *key, size_t length);
