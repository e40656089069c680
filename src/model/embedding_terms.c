#include "model/embedding_terms.h"

#include <math.h>

#include "graph/embeddings.h"

/* Longer embeddings are summed in blocks of this many dimensions, which is a random projection. */
constexpr uint32_t MAX_DIMENSIONS = 384;
constexpr uint32_t MIN_SAMPLE_SIZE = 10;
constexpr uint32_t MAX_SAMPLE_SIZE = 1000;
/* In root mean squares of the deviations. About half of the dimensions exceed it. */
constexpr float MIN_DEVIATION = 0.6F;

struct cached_terms {
    const struct embedding *embedding; /* from which they were computed; nullptr if they are stale */
    struct terms *terms;
};

struct embedding_terms {
    const struct network *network;
    struct cached_terms *cache; /* by node */
    size_t node_capacity;
    struct term_counter counter;
    uint32_t embedding_count; /* when the mean was computed */
    float mean[MAX_DIMENSIONS];
};

struct embedding_terms *embedding_terms_new(const struct network *network)
{
    return g_memdup2(&(struct embedding_terms){network}, sizeof(struct embedding_terms));
}

void embedding_terms_free(struct embedding_terms *encoder)
{
    for (size_t node = 0; node < encoder->node_capacity; node++)
        g_free(encoder->cache[node].terms);
    g_free(encoder->cache);
    term_counter_clear(&encoder->counter);
    g_free(encoder);
}

static void add_embedding(const struct embedding *embedding, uint32_t dimensions, float sums[MAX_DIMENSIONS])
{
    for (uint32_t first = 0; first < dimensions; first += MAX_DIMENSIONS)
        for (uint32_t i = 0; i < MIN(MAX_DIMENSIONS, dimensions - first); i++)
            sums[i] += embedding->scale * embedding->values[first + i];
}

void embedding_terms_update_mean(struct embedding_terms *encoder)
{
    const struct embeddings *embeddings = encoder->network->embeddings;
    uint32_t stored_count = embeddings ? embeddings_get_counts(embeddings).stored : 0;
    if (stored_count < MAX(MIN_SAMPLE_SIZE, 2 * encoder->embedding_count))
        return;
    float sums[MAX_DIMENSIONS] = {};
    uint32_t embedded_count = 0, sample_size = 0, stride = 1 + stored_count / MAX_SAMPLE_SIZE;
    for (node_t node = 0; node < encoder->network->node_count; node++) {
        const struct embedding *embedding = embeddings_get(embeddings, node);
        if (embedding && embedded_count++ % stride == 0) {
            add_embedding(embedding, embeddings_get_dimensions(embeddings), sums);
            sample_size++;
        }
    }
    for (uint32_t i = 0; i < MAX_DIMENSIONS; i++)
        encoder->mean[i] = sums[i] / MAX(sample_size, 1);
    for (size_t node = 0; node < encoder->node_capacity; node++)
        encoder->cache[node].embedding = nullptr;
    encoder->embedding_count = sample_size ? stored_count : 0;
}

static struct terms *encode_embedding(struct embedding_terms *encoder, const struct embedding *embedding)
{
    uint32_t dimensions = embeddings_get_dimensions(encoder->network->embeddings);
    float deviations[MAX_DIMENSIONS] = {}, square_sum = 0;
    add_embedding(embedding, dimensions, deviations);
    dimensions = MIN(dimensions, MAX_DIMENSIONS);
    for (uint32_t i = 0; i < dimensions; i++) {
        deviations[i] -= encoder->mean[i];
        square_sum += deviations[i] * deviations[i];
    }
    float scale = 1 / sqrtf(square_sum / dimensions + FLT_MIN);
    for (uint32_t i = 0; i < dimensions; i++) {
        /* The classifier takes 1 plus the logarithm of a count. */
        float excess = scale * fabsf(deviations[i]) - MIN_DEVIATION;
        if (excess > 0)
            term_counter_add(&encoder->counter, 2 * i + (deviations[i] < 0),
                             (uint32_t)MIN(expf(2.5F * excess), TERM_MAX_COUNT));
    }
    return term_counter_finish(&encoder->counter);
}

const struct terms *embedding_terms_get(struct embedding_terms *encoder, node_t node)
{
    const struct embedding *embedding =
        encoder->embedding_count ? embeddings_get(encoder->network->embeddings, node) : nullptr;
    if (!embedding)
        return nullptr;
    ARRAY_RESERVE(encoder->cache, encoder->node_capacity, node + 1);
    struct cached_terms *cached = &encoder->cache[node];
    if (cached->embedding != embedding) {
        g_free(cached->terms);
        *cached = (struct cached_terms){embedding, encode_embedding(encoder, embedding)};
    }
    return cached->terms;
}
