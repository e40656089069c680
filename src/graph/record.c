#include "graph/record.h"

json_t *attrs_get(const json_t *attrs, const char *name)
{
    json_t *exact = json_object_get(attrs, name), *value;
    if (exact)
        return exact;
    const char *key;
    json_object_foreach ((json_t *)attrs, key, value)
        if (g_ascii_strcasecmp(key, name) == 0)
            return value;
    return nullptr;
}

void record_overlay(struct record *record, const struct record *newer)
{
    record->word_counts = newer->text ? newer->word_counts : record->word_counts;
    record->text = newer->text ? newer->text : record->text;
    record->payload = newer->payload ? newer->payload : record->payload;
    record->markdown = newer->markdown ? newer->markdown : record->markdown;
    if (!newer->attrs)
        return;
    g_autoptr(json_t) older = record->attrs;
    record->attrs = older ? json_copy(older) : json_incref(newer->attrs);
    if (older)
        json_object_update(record->attrs, newer->attrs);
}
