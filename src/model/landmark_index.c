#include "model/landmark_index.h"

#include <math.h>

constexpr uint32_t NEAREST_COUNT = 32;
/* Only the first words of a long landmark are indexed. */
constexpr uint32_t MAX_INDEXED_TERMS = 400;
/* A word in more than this fraction of the landmarks costs the most time and says the least. */
constexpr float MAX_WORD_FRACTION = 0.25F;
constexpr float TITLE_WEIGHT = 0.2F;
constexpr int BISECTION_STEPS = 12;

struct posting {
    uint32_t landmark;
    float value;
};

/* An inverted index: the postings of a word are offsets[word] to offsets[word + 1]. */
struct field_index {
    uint32_t *offsets, word_count;
    struct posting *postings;
};

struct landmark_index {
    const struct text_model *model;
    uint32_t count;
    struct field_index words, title;
};

static const struct terms *get_field(const struct terms *terms, enum record_field field)
{
    for (uint32_t i = 0; i < field; i++)
        terms = terms_get_next_field(terms);
    return terms;
}

static float get_norm(const struct text_model *model, enum record_field field, const struct terms *terms)
{
    float squared_norm = 1e-6F;
    TERMS_FOREACH (term, terms)
        squared_norm += powf(text_model_get_tfidf(model, field, term), 2);
    return sqrtf(squared_norm);
}

static struct field_index index_field(const struct text_model *model, enum record_field field,
                                      const struct terms *const *landmarks, uint32_t count)
{
    struct field_index index = {};
    size_t capacity = 0;
    ARRAY_RESERVE(index.offsets, capacity, 1);
    for (uint32_t landmark = 0; landmark < count; landmark++) {
        const struct terms *terms = get_field(landmarks[landmark], field);
        for (uint32_t i = 0; i < MIN(terms_get_count(terms), MAX_INDEXED_TERMS); i++) {
            uint32_t word = terms_get(terms, i).word;
            index.word_count = MAX(index.word_count, word + 1);
            ARRAY_RESERVE(index.offsets, capacity, word + 2);
            index.offsets[word]++;
        }
    }
    /* Each offset starts at the end of its word's postings, and moves back as they are filled in. */
    for (uint32_t word = 1; word <= index.word_count; word++)
        index.offsets[word] += index.offsets[word - 1];
    index.postings = g_new(struct posting, index.offsets[index.word_count] + 1);
    for (uint32_t landmark = 0; landmark < count; landmark++) {
        const struct terms *terms = get_field(landmarks[landmark], field);
        float norm = get_norm(model, field, terms);
        for (uint32_t i = 0; i < MIN(terms_get_count(terms), MAX_INDEXED_TERMS); i++) {
            struct term term = terms_get(terms, i);
            index.postings[--index.offsets[term.word]] =
                (struct posting){landmark, text_model_get_tfidf(model, field, term) / norm};
        }
    }
    return index;
}

struct landmark_index *landmark_index_new(const struct text_model *model, const struct terms *const *landmarks,
                                          uint32_t count)
{
    struct landmark_index *index = g_new(struct landmark_index, 1);
    *index = (struct landmark_index){model, count, index_field(model, FIELD_WORDS, landmarks, count),
                                     index_field(model, FIELD_TITLE, landmarks, count)};
    return index;
}

void landmark_index_free(struct landmark_index *index)
{
    if (!index)
        return;
    g_free(index->words.offsets);
    g_free(index->words.postings);
    g_free(index->title.offsets);
    g_free(index->title.postings);
    g_free(index);
}

/* Returns the work done. */
static int64_t add_similarities(const struct landmark_index *index, enum record_field field, const struct terms *record,
                                float *similarities)
{
    const struct field_index *field_index = field == FIELD_TITLE ? &index->title : &index->words;
    const struct terms *terms = get_field(record, field);
    float scale = (field == FIELD_TITLE ? TITLE_WEIGHT : 1) / get_norm(index->model, field, terms);
    int64_t work = 8 * terms_get_count(terms);
    TERMS_FOREACH (term, terms) {
        if (term.word >= field_index->word_count)
            continue;
        uint32_t first = field_index->offsets[term.word], end = field_index->offsets[term.word + 1];
        if (end - first > MAX_WORD_FRACTION * index->count)
            continue;
        float value = scale * text_model_get_tfidf(index->model, field, term);
        for (const struct posting *posting = field_index->postings + first; posting < field_index->postings + end;
             posting++)
            similarities[posting->landmark] += value * posting->value;
        work += end - first;
    }
    return work;
}

/* A similarity that at most `count` of them exceed. */
static float find_threshold(const float similarities[MAX_LANDMARKS], uint32_t count)
{
    float low = 0, high = 1;
    for (int step = 0; step < BISECTION_STEPS; step++) {
        float middle = (low + high) / 2;
        uint32_t above_count = 0;
        for (uint32_t i = 0; i < MAX_LANDMARKS; i++)
            above_count += similarities[i] > middle;
        *(above_count > count ? &low : &high) = middle;
    }
    return high;
}

int64_t landmark_index_add_nearest(const struct landmark_index *index, const struct terms *terms,
                                   struct term_counter *counter)
{
    float similarities[MAX_LANDMARKS] = {};
    int64_t work = add_similarities(index, FIELD_WORDS, terms, similarities) +
                   add_similarities(index, FIELD_TITLE, terms, similarities);
    float threshold = find_threshold(similarities, MIN(NEAREST_COUNT, index->count / 3));
    for (uint32_t i = 0; i < index->count; i++) {
        /* The classifier takes the logarithm of a count. The cap keeps a landmark from dominating its own vector. */
        float excess = (similarities[i] - threshold) / threshold;
        if (excess > 0)
            term_counter_add(counter, i, (uint32_t)MIN(expf(4 * sqrtf(excess)), TERM_MAX_COUNT));
    }
    return work + 4 * MAX_LANDMARKS;
}
