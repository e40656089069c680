/* Growable C arrays, for hot paths where GArray's function calls are too slow. */
#pragma once

#include <glib.h>
#include <string.h>

constexpr size_t LARGE_ARRAY_BYTES = 4 << 20;

static inline void *array_grow(void *items, size_t item_size, size_t *capacity, size_t min_capacity)
{
    /* A large array is moved by remapping its pages, so small steps cost little and leave little unused. */
    size_t step = *capacity * item_size < LARGE_ARRAY_BYTES ? *capacity / 2 : *capacity / 16;
    size_t new_capacity = MAX(MAX(min_capacity, 16), *capacity + step);
    char *grown = g_realloc_n(items, new_capacity, item_size);
    memset(grown + *capacity * item_size, 0, (new_capacity - *capacity) * item_size);
    *capacity = new_capacity;
    return grown;
}

/* Ensures a capacity of `min_capacity` items; new items are zero. `capacity` is a size_t variable. */
#define ARRAY_RESERVE(items, capacity, min_capacity)                                                                   \
    ((size_t)(min_capacity) > (capacity)                                                                               \
         ? (void)((items) = array_grow(items, sizeof *(items), &(capacity), min_capacity))                             \
         : (void)0)

/* Iterates over a GArray, which must not grow meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): a type and a name cannot be put in parentheses
#define ARRAY_FOREACH(type, item, array)                                                                               \
    for (type *item = (type *)(array)->data; item && item < (type *)(array)->data + (array)->len; item++)
// NOLINTEND(bugprone-macro-parentheses)
