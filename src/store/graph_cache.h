/* Keeps the most recently used uploaded graphs in memory. Any thread may call it. */
#pragma once

#include "graph/dataset.h"
#include "store/store.h"

struct graph_cache;

struct graph_cache *graph_cache_new(struct store *store);
void graph_cache_free(struct graph_cache *cache);

/* A new reference. A graph that is not cached is read and parsed on this thread. */
[[nodiscard]] struct dataset *graph_cache_load(struct graph_cache *cache, const char *id, GError **error);
void graph_cache_add(struct graph_cache *cache, const char *id, struct dataset *dataset);
/* Deletes the graph from the store too. */
[[nodiscard]] bool graph_cache_delete(struct graph_cache *cache, const char *id, GError **error);
