/* The embedding vectors of a session's nodes and of its query. A vector is keyed by the hash of its text, so equal
 * texts share one, and stored vectors can be loaded before the nodes are. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A token has at least one byte, so this prefix fits the 512-token context of the smallest models. */
constexpr size_t EMBEDDED_TEXT_BYTES = 500;
constexpr uint32_t MAX_EMBEDDING_DIMENSIONS = 8192;
/* In place of a node: the description and the keywords. */
constexpr uint32_t EMBEDDING_QUERY = UINT32_MAX;

/* `scale` times `values` is a unit vector. */
struct embedding {
    float scale;
    int8_t values[];
};

struct embeddings;

struct embeddings *embeddings_new();
void embeddings_free(struct embeddings *embeddings);

/* Replaces the node's text, which becomes pending unless its vector is known. A blank text is ignored. */
void embeddings_set_text(struct embeddings *embeddings, uint32_t node, const char *text);
/* Returns nullptr if the node has no text, or its text has no vector. */
const struct embedding *embeddings_get(const struct embeddings *embeddings, uint32_t node);
/* 0 before the first vector. */
uint32_t embeddings_get_dimensions(const struct embeddings *embeddings);

struct embedding_counts {
    uint32_t stored, pending, failed; /* distinct texts */
};
struct embedding_counts embeddings_get_counts(const struct embeddings *embeddings);

/* Pending texts form a FIFO queue. `index` is less than their count. */
const char *embeddings_get_pending_text(const struct embeddings *embeddings, uint32_t index);
/* Dequeues the first pending text, and appends the nodes that were given that text to `nodes`. `vector` is nullptr if
 * the request failed. Otherwise its serialized form is appended to `bytes`. */
void embeddings_resolve_first(struct embeddings *embeddings, const float *vector, uint32_t dimensions, GArray *nodes,
                              GByteArray *bytes);
/* Loads serialized vectors. Returns false if `size` or `dimensions` is invalid. */
[[nodiscard]] bool embeddings_load(struct embeddings *embeddings, uint32_t dimensions, const uint8_t *bytes,
                                   size_t size);
