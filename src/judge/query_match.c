#include "judge/query_match.h"

#include <math.h>

#include "model/keyword_set.h"

constexpr float TITLE_WEIGHT = 2;
/* In words. One occurrence says more in a collection of shorter texts. */
constexpr float REFERENCE_LENGTH = 250;
/* The strength of the texts that are closest to the description. */
constexpr float DESCRIPTION_STRENGTH = 11;
constexpr float EPSILON = 1e-9F;

struct query_match {
    struct keyword_set *keywords; /* those of one word */
    GPtrArray *phrases;           /* the others, as struct terms */
    float *keyword_weights;       /* by word */
    size_t word_count;
    float mean_length;

    struct terms *description;  /* or nullptr */
    float *description_weights; /* by column */
    float mean_cosine, top_cosine;
};

struct query_match *query_match_new(const struct judge_context *context)
{
    struct vocabulary *vocabulary = context->network->vocabulary;
    struct terms *description =
        context->description ? vocabulary_read(vocabulary, context->description, nullptr) : nullptr;
    if (!description && !context->keywords[0])
        return nullptr;
    struct query_match match = {.phrases = g_ptr_array_new_with_free_func(g_free), .description = description};
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(1, nullptr, TRUE);
    for (const char *const *keyword = context->keywords; *keyword; keyword++) {
        g_autofree struct terms *terms = vocabulary_read(vocabulary, *keyword, nullptr);
        if (terms_get_count(terms) > 1)
            g_ptr_array_add(match.phrases, g_steal_pointer(&terms));
        else
            g_ptr_array_add(words, (char *)*keyword);
    }
    match.keywords = keyword_set_new(vocabulary, (const char *const *)words->pdata);
    return g_memdup2(&match, sizeof match);
}

void query_match_free(struct query_match *match)
{
    keyword_set_free(match->keywords);
    g_ptr_array_unref(match->phrases);
    g_free(match->keyword_weights);
    g_free(match->description);
    g_free(match->description_weights);
    g_free(match);
}

static void raise_weight(struct query_match *match, uint32_t word, float weight)
{
    ARRAY_RESERVE(match->keyword_weights, match->word_count, word + 1);
    match->keyword_weights[word] = fmaxf(match->keyword_weights[word], weight);
}

/* Every keyword has weight 1. The words of a phrase share it by their IDF, so its stop words count for little. */
static void fit_keywords(struct query_match *match, const struct topic_space *space)
{
    g_clear_pointer(&match->keyword_weights, g_free);
    match->word_count = 0;
    const GArray *words = keyword_set_get_words(match->keywords);
    ARRAY_FOREACH (uint32_t, word, words)
        raise_weight(match, *word, 1);
    for (unsigned i = 0; i < match->phrases->len; i++) {
        const struct terms *phrase = match->phrases->pdata[i];
        float idf_sum = 0;
        TERMS_FOREACH (term, phrase)
            idf_sum += topic_space_get_idf(space, term.word);
        TERMS_FOREACH (term, phrase)
            raise_weight(match, term.word, topic_space_get_idf(space, term.word) / idf_sum);
    }
}

/* Cosines depend on the lengths of the texts, so they are measured from the sample's mean to its highest values. */
static void fit_description(struct query_match *match, const struct topic_space *space,
                            const struct terms *const *documents, uint32_t document_count)
{
    g_autofree struct sparse_entry *entries = g_new(struct sparse_entry, match->description->count);
    size_t entry_capacity = match->description->count;
    g_free(match->description_weights);
    match->description_weights = g_new0(float, topic_space_count_columns(space) + 1);
    sparse_add(entries, topic_space_vectorize(space, match->description, entries), 1, match->description_weights);

    double sum = 0, cube_sum = EPSILON, fourth_power_sum = 0;
    for (uint32_t i = 0; i < document_count; i++) {
        ARRAY_RESERVE(entries, entry_capacity, documents[i]->count);
        double cosine =
            sparse_dot(entries, topic_space_vectorize(space, documents[i], entries), match->description_weights);
        sum += cosine;
        cube_sum += pow(cosine, 3);
        fourth_power_sum += pow(cosine, 4);
    }
    match->mean_cosine = (float)(sum / MAX(document_count, 1));
    match->top_cosine = (float)(fourth_power_sum / cube_sum);
}

void query_match_fit(struct query_match *match, const struct topic_space *space, const struct terms *const *documents,
                     uint32_t document_count)
{
    float total_length = 1;
    for (uint32_t i = 0; i < document_count; i++)
        TERMS_FOREACH (term, documents[i])
            total_length += term.count;
    match->mean_length = total_length / MAX(document_count, 1);
    fit_keywords(match, space);
    if (match->description)
        fit_description(match, space, documents, document_count);
}

static float count_keywords(const struct query_match *match, const struct terms *terms, uint32_t *length)
{
    float count = 0;
    TERMS_FOREACH (term, terms) {
        count += term.word < match->word_count ? term.count * match->keyword_weights[term.word] : 0;
        *length += term.count;
    }
    return count;
}

static float get_keyword_strength(const struct query_match *match, const struct terms *terms)
{
    uint32_t length = 0;
    float strength = count_keywords(match, terms, &length);
    strength *= sqrtf(REFERENCE_LENGTH / match->mean_length) / (0.5F + 0.5F * length / match->mean_length);
    for (int field = FIELD_WORDS; terms && field < FIELD_TITLE; field++)
        terms = terms_get_next_field(terms);
    return strength + TITLE_WEIGHT * count_keywords(match, terms, &length);
}

float query_match_get_strength(const struct query_match *match, const struct terms *terms,
                               const struct sparse_entry *entries, uint32_t entry_count)
{
    float keyword_strength = match->word_count ? get_keyword_strength(match, terms) : 0;
    if (!match->description)
        return keyword_strength;
    float excess = fmaxf(sparse_dot(entries, entry_count, match->description_weights) - match->mean_cosine, 0);
    float description_strength = DESCRIPTION_STRENGTH * excess /
                                 (fmaxf(match->top_cosine - match->mean_cosine, match->top_cosine / 2) + EPSILON);
    return match->word_count ? (keyword_strength + description_strength) / 2 : description_strength;
}
