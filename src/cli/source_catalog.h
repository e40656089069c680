/* Look-ups in the response of GET /sources, and in the sources of a session request. */
#pragma once

#include "base/json.h"

/* The item of `array` whose "name" is `name`, or null. */
static inline json_t *find_by_name(const json_t *array, const char *name)
{
    size_t index;
    json_t *item;
    json_array_foreach (array, index, item)
        if (!g_strcmp0(json_get_string(item, "name"), name))
            return item;
    return nullptr;
}

/* The catalog's description of a request's source object, or null. */
static inline json_t *find_source_description(const json_t *catalog, const json_t *source)
{
    return find_by_name(json_object_get(catalog, "sources"), json_get_string(source, "type"));
}
