#include "graph/idmap.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/array.h"

struct slot {
    uint32_t hash;
    uint32_t index_plus_one; /* 0 while empty */
};

struct idmap {
    GStringChunk *strings;
    const char **names;
    size_t names_capacity;
    struct slot *slots;
    uint32_t count, mask;
    uint64_t seed;
};

struct idmap *idmap_new(void)
{
    struct idmap *map = g_new0(struct idmap, 1);
    map->strings = g_string_chunk_new(16384);
    map->mask = 63;
    map->slots = g_new0(struct slot, map->mask + 1);
    map->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    return map;
}

void idmap_free(struct idmap *map)
{
    if (!map)
        return;
    g_string_chunk_free(map->strings);
    g_free(map->names);
    g_free(map->slots);
    g_free(map);
}

static inline struct slot *find_slot(const struct idmap *map, const char *name, size_t length, uint32_t hash)
{
    for (uint32_t position = hash;; position++) {
        struct slot *slot = &map->slots[position & map->mask];
        if (!slot->index_plus_one)
            return slot;
        if (slot->hash == hash) {
            const char *stored_name = map->names[slot->index_plus_one - 1];
            if (strncmp(stored_name, name, length) == 0 && !stored_name[length])
                return slot;
        }
    }
}

static void double_slots(struct idmap *map)
{
    uint32_t mask = map->mask * 2 + 1;
    struct slot *slots = g_new0(struct slot, (size_t)mask + 1);
    for (uint32_t old_position = 0; old_position <= map->mask; old_position++) {
        if (!map->slots[old_position].index_plus_one)
            continue;
        uint32_t position = map->slots[old_position].hash;
        while (slots[position & mask].index_plus_one)
            position++;
        slots[position & mask] = map->slots[old_position];
    }
    g_free(map->slots);
    map->slots = slots;
    map->mask = mask;
}

uint32_t idmap_add(struct idmap *map, const char *name, size_t length)
{
    uint32_t hash = (uint32_t)XXH3_64bits_withSeed(name, length, map->seed);
    struct slot *slot = find_slot(map, name, length, hash);
    if (slot->index_plus_one)
        return slot->index_plus_one - 1;

    ARRAY_RESERVE(map->names, map->names_capacity, map->count + 1);
    map->names[map->count++] = g_string_chunk_insert_len(map->strings, name, (gssize)length);
    *slot = (struct slot){hash, map->count};
    if (map->count > map->mask / 8 * 5)
        double_slots(map);
    return map->count - 1;
}

uint32_t idmap_find(const struct idmap *map, const char *name, size_t length)
{
    return find_slot(map, name, length, (uint32_t)XXH3_64bits_withSeed(name, length, map->seed))->index_plus_one - 1;
}

const char *idmap_get_name(const struct idmap *map, uint32_t index)
{
    return map->names[index];
}

uint32_t idmap_get_count(const struct idmap *map)
{
    return map->count;
}

void idmap_prefetch(const struct idmap *map, const char *const *names, size_t count)
{
    const struct slot *slots[IDMAP_PREFETCH_MAX];
    for (size_t i = 0; i < count; i++) {
        slots[i] = &map->slots[XXH3_64bits_withSeed(names[i], strlen(names[i]), map->seed) & map->mask];
        __builtin_prefetch(slots[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (slots[i]->index_plus_one)
            __builtin_prefetch(&map->names[slots[i]->index_plus_one - 1]);
    for (size_t i = 0; i < count; i++)
        if (slots[i]->index_plus_one)
            __builtin_prefetch(map->names[slots[i]->index_plus_one - 1]);
}
