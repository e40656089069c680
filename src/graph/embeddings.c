#include "graph/embeddings.h"

#include <math.h>

#include "base/array.h"
#include "base/text.h"

struct entry {
    uint64_t text_hash;
    struct embedding *embedding;
    char *pending_text;
    GArray *waiting_nodes; /* while the text is pending */
};

struct embeddings {
    GHashTable *entries;         /* by text hash */
    struct entry **node_entries; /* by node + 1, which is 0 for EMBEDDING_QUERY */
    size_t node_capacity;
    GQueue pending;
    uint32_t dimensions, stored_count, failed_count;
};

static void free_entry(void *data)
{
    struct entry *entry = data;
    g_free(entry->embedding);
    g_free(entry->pending_text);
    g_clear_pointer(&entry->waiting_nodes, g_array_unref);
    g_free(entry);
}

struct embeddings *embeddings_new()
{
    struct embeddings *embeddings = g_new0(struct embeddings, 1);
    embeddings->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, free_entry);
    return embeddings;
}

void embeddings_free(struct embeddings *embeddings)
{
    if (!embeddings)
        return;
    g_hash_table_unref(embeddings->entries);
    g_free(embeddings->node_entries);
    g_queue_clear(&embeddings->pending);
    g_free(embeddings);
}

static struct entry *add_entry(struct embeddings *embeddings, uint64_t text_hash)
{
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){text_hash};
    g_hash_table_insert(embeddings->entries, &entry->text_hash, entry);
    return entry;
}

/* The hash is stored, and a page must not be able to choose another page's. */
static uint64_t hash_text(const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[2 * sizeof(uint64_t)] = '\0';
    return g_ascii_strtoull(digest, nullptr, 16);
}

void embeddings_set_text(struct embeddings *embeddings, uint32_t node, const char *text)
{
    g_autofree char *prefix = text ? g_utf8_make_valid(text, (gssize)strnlen(text, EMBEDDED_TEXT_BYTES + 4)) : nullptr;
    if (!prefix || !*g_strstrip(prefix))
        return;
    if (strlen(prefix) > EMBEDDED_TEXT_BYTES)
        prefix[text_get_prefix_length(prefix, EMBEDDED_TEXT_BYTES)] = '\0';
    uint64_t text_hash = hash_text(prefix);
    struct entry *entry = g_hash_table_lookup(embeddings->entries, &text_hash);
    if (!entry) {
        entry = add_entry(embeddings, text_hash);
        entry->pending_text = g_steal_pointer(&prefix);
        entry->waiting_nodes = g_array_new(FALSE, FALSE, sizeof node);
        g_queue_push_tail(&embeddings->pending, entry);
    }
    uint32_t index = node + 1;
    ARRAY_RESERVE(embeddings->node_entries, embeddings->node_capacity, (size_t)index + 1);
    if (entry->waiting_nodes && embeddings->node_entries[index] != entry)
        g_array_append_val(entry->waiting_nodes, node);
    embeddings->node_entries[index] = entry;
}

const struct embedding *embeddings_get(const struct embeddings *embeddings, uint32_t node)
{
    uint32_t index = node + 1;
    const struct entry *entry = index < embeddings->node_capacity ? embeddings->node_entries[index] : nullptr;
    return entry ? entry->embedding : nullptr;
}

uint32_t embeddings_get_dimensions(const struct embeddings *embeddings)
{
    return embeddings->dimensions;
}

struct embedding_counts embeddings_get_counts(const struct embeddings *embeddings)
{
    return (struct embedding_counts){embeddings->stored_count, embeddings->pending.length, embeddings->failed_count};
}

const char *embeddings_get_pending_text(const struct embeddings *embeddings, uint32_t index)
{
    return ((const struct entry *)g_queue_peek_nth((GQueue *)&embeddings->pending, index))->pending_text;
}

static void dequeue_entry(struct embeddings *embeddings, struct entry *entry)
{
    g_queue_remove(&embeddings->pending, entry);
    g_clear_pointer(&entry->waiting_nodes, g_array_unref);
    g_clear_pointer(&entry->pending_text, g_free);
}

static void store_values(struct embeddings *embeddings, struct entry *entry, const int8_t *values)
{
    int64_t squared_norm = 0;
    for (uint32_t i = 0; i < embeddings->dimensions; i++)
        squared_norm += (int64_t)values[i] * values[i];
    entry->embedding = g_malloc(sizeof(struct embedding) + embeddings->dimensions);
    entry->embedding->scale = squared_norm ? 1 / sqrtf((float)squared_norm) : 0;
    memcpy(entry->embedding->values, values, embeddings->dimensions);
    embeddings->stored_count++;
}

static void quantize_vector(const float *vector, uint32_t dimensions, int8_t *values)
{
    float max_magnitude = FLT_MIN;
    for (uint32_t i = 0; i < dimensions; i++)
        max_magnitude = fmaxf(max_magnitude, fabsf(vector[i]));
    for (uint32_t i = 0; i < dimensions; i++)
        values[i] = (int8_t)lrintf(vector[i] / max_magnitude * INT8_MAX);
}

/* The serialized form is the hash in little-endian order, and one byte for each dimension. */
void embeddings_resolve_first(struct embeddings *embeddings, const float *vector, uint32_t dimensions, GArray *nodes,
                              GByteArray *bytes)
{
    struct entry *entry = g_queue_peek_head(&embeddings->pending);
    g_array_append_vals(nodes, entry->waiting_nodes->data, entry->waiting_nodes->len);
    dequeue_entry(embeddings, entry);
    if (!vector) {
        embeddings->failed_count++;
        return;
    }
    g_autofree int8_t *values = g_new(int8_t, dimensions);
    embeddings->dimensions = dimensions;
    quantize_vector(vector, dimensions, values);
    store_values(embeddings, entry, values);
    uint64_t text_hash = GUINT64_TO_LE(entry->text_hash);
    g_byte_array_append(bytes, (const uint8_t *)&text_hash, sizeof text_hash);
    g_byte_array_append(bytes, (const uint8_t *)values, dimensions);
}

bool embeddings_load(struct embeddings *embeddings, uint32_t dimensions, const uint8_t *bytes, size_t size)
{
    size_t stride = sizeof(uint64_t) + dimensions;
    if (!dimensions || size % stride || (embeddings->dimensions && embeddings->dimensions != dimensions))
        return false;
    embeddings->dimensions = dimensions;
    for (size_t offset = 0; offset < size; offset += stride) {
        uint64_t text_hash;
        memcpy(&text_hash, bytes + offset, sizeof text_hash);
        text_hash = GUINT64_FROM_LE(text_hash);
        struct entry *entry = g_hash_table_lookup(embeddings->entries, &text_hash);
        if (!entry)
            entry = add_entry(embeddings, text_hash);
        if (entry->pending_text)
            dequeue_entry(embeddings, entry);
        if (!entry->embedding)
            store_values(embeddings, entry, (const int8_t *)bytes + offset + sizeof text_hash);
    }
    return true;
}
