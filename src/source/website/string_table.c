#include "source/website/string_table.h"

#include "graph/idmap.h"

struct string_table {
    struct idmap *keys;
    GArray *values;
};

struct string_table *string_table_new(size_t value_size, GDestroyNotify clear_value)
{
    struct string_table table = {idmap_new(), g_array_new(FALSE, TRUE, value_size)};
    g_array_set_clear_func(table.values, clear_value);
    return g_memdup2(&table, sizeof table);
}

void string_table_free(struct string_table *table)
{
    idmap_free(table->keys);
    g_array_unref(table->values);
    g_free(table);
}

static void *get_value(const struct string_table *table, size_t index)
{
    return table->values->data + index * g_array_get_element_size(table->values);
}

void *string_table_ensure(struct string_table *table, const char *key, size_t length)
{
    uint32_t index = idmap_add(table->keys, key, length);
    if (index == table->values->len)
        g_array_set_size(table->values, index + 1);
    return get_value(table, index);
}

void *string_table_find(const struct string_table *table, const char *key, size_t length)
{
    uint32_t index = idmap_find(table->keys, key, length);
    return index == IDMAP_NONE ? nullptr : get_value(table, index);
}
