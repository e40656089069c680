/* Interns strings and indexes them from 0 in insertion order. The hash seed is random, since the input is untrusted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr uint32_t IDMAP_NONE = UINT32_MAX;

struct idmap;

struct idmap *idmap_new(void);
void idmap_free(struct idmap *map);

/* Returns the string's index, which equals the previous count if the string is new. */
uint32_t idmap_add(struct idmap *map, const char *name, size_t length);
uint32_t idmap_find(const struct idmap *map, const char *name, size_t length);
/* Valid for as long as the map. */
const char *idmap_get_name(const struct idmap *map, uint32_t index);
uint32_t idmap_get_count(const struct idmap *map);

/* Prefetches the memory that looking up `names` will read, so that the cache misses overlap. */
constexpr uint32_t IDMAP_PREFETCH_MAX = 128;
void idmap_prefetch(const struct idmap *map, const char *const *names, size_t count);
