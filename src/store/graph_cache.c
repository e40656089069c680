#include "store/graph_cache.h"

#include "base/lock.h"
#include "store/graphs.h"

constexpr size_t CACHED_GRAPH_COUNT = 3;

struct cache_entry {
    int64_t id; /* 0 if the entry is empty */
    struct dataset *dataset;
    uint64_t last_use;
};

struct graph_cache {
    struct store *store;
    pthread_mutex_t load_mutex; /* so that sessions which share a graph load one copy of it */
    pthread_mutex_t mutex;
    struct cache_entry entries[CACHED_GRAPH_COUNT];
    uint64_t use_count;
};

struct graph_cache *graph_cache_new(struct store *store)
{
    struct graph_cache *cache = g_new(struct graph_cache, 1);
    *cache = (struct graph_cache){store, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
    return cache;
}

void graph_cache_free(struct graph_cache *cache)
{
    for (size_t i = 0; i < CACHED_GRAPH_COUNT; i++)
        dataset_unref(cache->entries[i].dataset);
    g_free(cache);
}

/* The entry of `id`, or else the least recently used one. */
static struct cache_entry *find_entry(struct graph_cache *cache, int64_t id)
{
    struct cache_entry *oldest = cache->entries;
    for (struct cache_entry *entry = cache->entries; entry < cache->entries + CACHED_GRAPH_COUNT; entry++) {
        if (entry->id == id)
            return entry;
        oldest = entry->last_use < oldest->last_use ? entry : oldest;
    }
    return oldest;
}

static struct dataset *get_cached_graph(struct graph_cache *cache, int64_t id)
{
    LOCK_GUARD(&cache->mutex);
    struct cache_entry *entry = find_entry(cache, id);
    if (entry->id != id)
        return nullptr;
    entry->last_use = ++cache->use_count;
    return dataset_ref(entry->dataset);
}

void graph_cache_add(struct graph_cache *cache, const char *id, struct dataset *dataset)
{
    LOCK_GUARD(&cache->mutex);
    struct cache_entry *entry = find_entry(cache, parse_row_id(id));
    dataset_unref(entry->dataset);
    *entry = (struct cache_entry){parse_row_id(id), dataset_ref(dataset), ++cache->use_count};
}

struct dataset *graph_cache_load(struct graph_cache *cache, const char *id, GError **error)
{
    int64_t number = parse_row_id(id);
    if (!number) {
        error_set(error, ERROR_NOT_FOUND, "there is no graph \"%.60s\"; /graphs lists the ids of the uploaded ones",
                  id);
        return nullptr;
    }
    struct dataset *dataset = get_cached_graph(cache, number);
    if (dataset)
        return dataset;
    LOCK_GUARD(&cache->load_mutex);
    if (!(dataset = get_cached_graph(cache, number)) && (dataset = store_load_graph(cache->store, number, error)))
        graph_cache_add(cache, id, dataset);
    return dataset;
}

bool graph_cache_delete(struct graph_cache *cache, const char *id, GError **error)
{
    if (!store_delete_graph(cache->store, parse_row_id(id), error))
        return false;
    LOCK_GUARD(&cache->load_mutex);
    LOCK_GUARD(&cache->mutex);
    struct cache_entry *entry = find_entry(cache, parse_row_id(id));
    if (entry->id == parse_row_id(id)) {
        dataset_unref(entry->dataset);
        *entry = (struct cache_entry){};
    }
    return true;
}
