#include "judge/topic_space.h"

#include "base/rng.h"

constexpr int POWER_ITERATIONS = 3;
/* A projection that is much shorter than this is mostly noise, and is not scaled up to norm 1. */
constexpr float MIN_TOPIC_NORM = 0.05F;
/* In a sample of a few documents, a word that all of them contain must keep some weight. */
constexpr float MIN_IDF = 0.05F;
constexpr uint32_t NO_COLUMN = UINT32_MAX;

struct word_entry {
    uint32_t column;
    float idf;
};

struct topic_vector {
    float values[TOPIC_COUNT];
};

struct topic_space {
    struct word_entry *words;
    size_t word_count;
    float max_idf;
    uint32_t column_count;
    struct topic_vector *loadings; /* by column; the components are orthonormal */
    struct topic_vector mean;      /* of the sample's projections */
    float sublinear_tfs[TERM_MAX_COUNT + 1];
};

/* The sample's TF-IDF vectors, in compressed sparse rows. */
struct sample_matrix {
    struct sparse_entry *entries;
    size_t *offsets;
    uint32_t row_count;
};

static void index_words(struct topic_space *space, const struct terms *const *documents, uint32_t document_count)
{
    g_autofree uint32_t *frequencies = nullptr;
    for (uint32_t i = 0; i < document_count; i++) {
        TERMS_FOREACH (term, documents[i]) {
            ARRAY_RESERVE(frequencies, space->word_count, term.word + 1);
            frequencies[term.word]++;
        }
    }
    space->max_idf = MIN_IDF + logf(1 + document_count);
    space->words = g_new(struct word_entry, space->word_count);
    for (size_t word = 0; word < space->word_count; word++)
        space->words[word] = (struct word_entry){frequencies[word] > 1 ? space->column_count++ : NO_COLUMN,
                                                 space->max_idf - logf(1 + frequencies[word])};
}

static inline void add_scaled(struct topic_vector *restrict sum, float scale,
                              const struct topic_vector *restrict vector)
{
    for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++)
        sum->values[topic] += scale * vector->values[topic];
}

static struct topic_vector project_centered(const struct topic_space *space, const struct sparse_entry *entries,
                                            size_t entry_count)
{
    struct topic_vector sum = {};
    for (size_t i = 0; i < entry_count; i++)
        add_scaled(&sum, entries[i].value, &space->loadings[entries[i].column]);
    add_scaled(&sum, -1, &space->mean);
    return sum;
}

static void update_mean(struct topic_space *space, const struct sample_matrix *matrix)
{
    struct topic_vector sum = {};
    for (size_t i = 0; i < matrix->offsets[matrix->row_count]; i++)
        add_scaled(&sum, matrix->entries[i].value / matrix->row_count, &space->loadings[matrix->entries[i].column]);
    space->mean = sum;
}

/* Modified Gram-Schmidt. A component that depends on the earlier ones, as in a tiny sample, becomes zero. */
static void orthonormalize(struct topic_vector *loadings, uint32_t column_count)
{
    constexpr float MIN_SQUARED_NORM = 1e-6F;
    for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++) {
        struct topic_vector products = {};
        for (uint32_t column = 0; column < column_count; column++)
            add_scaled(&products, loadings[column].values[topic], &loadings[column]);
        float squared_norm = products.values[topic];
        bool is_independent = squared_norm > MIN_SQUARED_NORM;
        memset(products.values, 0, topic * sizeof(float));
        /* Subtracting this share of the component from itself leaves it with norm 1. */
        products.values[topic] = is_independent ? squared_norm - sqrtf(squared_norm) : 0;
        for (uint32_t column = 0; column < column_count; column++)
            if (is_independent)
                add_scaled(&loadings[column], -loadings[column].values[topic] / squared_norm, &products);
            else
                loadings[column].values[topic] = 0;
    }
}

/* Subspace iteration on the covariance matrix, from a random start. */
static void find_components(struct topic_space *space, const struct sample_matrix *matrix, uint64_t seed)
{
    struct rng rng = {seed};
    space->loadings = g_new(struct topic_vector, space->column_count + 1);
    for (uint32_t column = 0; column < space->column_count; column++)
        for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++)
            space->loadings[column].values[topic] = (float)(rng_draw_uniform(&rng) - 0.5) / sqrtf(space->column_count);
    update_mean(space, matrix);
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        struct topic_vector *loadings = g_new0(struct topic_vector, space->column_count + 1);
        for (uint32_t row = 0; row < matrix->row_count; row++) {
            size_t start = matrix->offsets[row], end = matrix->offsets[row + 1];
            struct topic_vector projection = project_centered(space, matrix->entries + start, end - start);
            for (size_t i = start; i < end; i++)
                add_scaled(&loadings[matrix->entries[i].column], matrix->entries[i].value, &projection);
        }
        orthonormalize(loadings, space->column_count);
        g_free(space->loadings);
        space->loadings = loadings;
        update_mean(space, matrix);
    }
}

struct topic_space *topic_space_new(const struct terms *const *documents, uint32_t document_count, uint64_t seed)
{
    struct topic_space *space = g_new0(struct topic_space, 1);
    for (uint32_t count = 1; count <= TERM_MAX_COUNT; count++)
        space->sublinear_tfs[count] = 1 + logf(count);
    index_words(space, documents, document_count);

    size_t term_count = 1;
    for (uint32_t i = 0; i < document_count; i++)
        term_count += terms_get_count(documents[i]);
    g_autofree struct sparse_entry *entries = g_new(struct sparse_entry, term_count);
    g_autofree size_t *offsets = g_new0(size_t, document_count + 1);
    for (uint32_t i = 0; i < document_count; i++)
        offsets[i + 1] = offsets[i] + topic_space_vectorize(space, documents[i], entries + offsets[i]);
    find_components(space, &(struct sample_matrix){entries, offsets, document_count}, seed);
    return space;
}

void topic_space_free(struct topic_space *space)
{
    g_free(space->words);
    g_free(space->loadings);
    g_free(space);
}

uint32_t topic_space_count_columns(const struct topic_space *space)
{
    return space->column_count;
}

static struct word_entry get_word(const struct topic_space *space, uint32_t word)
{
    return word < space->word_count ? space->words[word] : (struct word_entry){NO_COLUMN, space->max_idf};
}

float topic_space_get_idf(const struct topic_space *space, uint32_t word)
{
    return get_word(space, word).idf;
}

uint32_t topic_space_vectorize(const struct topic_space *space, const struct terms *terms, struct sparse_entry *entries)
{
    uint32_t entry_count = 0;
    float squared_norm = 0;
    TERMS_FOREACH (term, terms) {
        struct word_entry word = get_word(space, term.word);
        float value = space->sublinear_tfs[term.count] * word.idf;
        squared_norm += value * value;
        entries[entry_count] = (struct sparse_entry){word.column, value};
        entry_count += word.column != NO_COLUMN;
    }
    float scale = entry_count ? 1 / sqrtf(squared_norm) : 0;
    for (uint32_t i = 0; i < entry_count; i++)
        entries[i].value *= scale;
    return entry_count;
}

void topic_space_project(const struct topic_space *space, const struct sparse_entry *entries, uint32_t entry_count,
                         float topics[TOPIC_COUNT])
{
    struct topic_vector projection = project_centered(space, entries, entry_count);
    float squared_norm = MIN_TOPIC_NORM * MIN_TOPIC_NORM;
    for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++)
        squared_norm += projection.values[topic] * projection.values[topic];
    for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++)
        topics[topic] = projection.values[topic] / sqrtf(squared_norm);
}
