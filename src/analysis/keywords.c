#include "analysis/keywords.h"

#include <math.h>

#include "analysis/order.h"

constexpr int MAX_KEYWORDS = 8;
/* A keyword occurs in at least this share of its cluster's texts, and this many times as often as in other texts. */
constexpr double MIN_SHARE = 0.03;
constexpr double MIN_LIFT = 2;

struct keyword_finder {
    const struct term_matrix *term_matrix;
    struct sparse *texts_by_word; /* null unless the clusters were derived from the text */
    double min_word_score, min_pair_score;
};

struct keyword_finder *keyword_finder_new(const struct term_matrix *term_matrix, uint32_t cluster_count,
                                          bool is_clustered_by_text)
{
    double word_count = 1;
    for (uint32_t word = 0; word < term_matrix->counts->column_count; word++)
        word_count += term_matrix->document_frequencies[word] > 1;
    struct keyword_finder *finder = g_new(struct keyword_finder, 1);
    /* A score above log(10 n) has a p-value below 0.01 / n, which is the Bonferroni correction for n tests. */
    *finder =
        (struct keyword_finder){term_matrix, is_clustered_by_text ? sparse_transpose(term_matrix->counts) : nullptr,
                                log(10 * word_count * cluster_count), log(word_count * word_count / 2)};
    return finder;
}

void keyword_finder_free(struct keyword_finder *finder)
{
    sparse_free(finder->texts_by_word);
    g_free(finder);
}

/* The log-likelihood of `count` successes in `total` trials, at the rate that maximizes it. */
static double compute_log_likelihood(double count, double total)
{
    return count > 0 && count < total ? count * log(count / total) + (total - count) * log1p(-count / total) : 0;
}

/* The log-likelihood ratio (Dunning) of a word that occurs in `count` of a group of `text_count` texts having a higher
 * rate there than elsewhere. 0 if the word is too rare in the group, or too common elsewhere, to be a keyword. */
static double score_keyword(const struct term_matrix *term_matrix, uint32_t word, double count, double text_count)
{
    double other_count = term_matrix->document_frequencies[word] - count,
           other_text_count = term_matrix->text_count - text_count;
    if (count < MIN_SHARE * text_count || count * other_text_count < MIN_LIFT * other_count * text_count)
        return 0;
    return compute_log_likelihood(count, text_count) + compute_log_likelihood(other_count, other_text_count) -
           compute_log_likelihood(count + other_count, term_matrix->text_count);
}

static uint32_t count_texts_with_both(const struct sparse *texts_by_word, uint32_t first_word, uint32_t second_word)
{
    uint32_t count = 0;
    size_t i = texts_by_word->row_starts[first_word], j = texts_by_word->row_starts[second_word];
    while (i < texts_by_word->row_starts[first_word + 1] && j < texts_by_word->row_starts[second_word + 1]) {
        node_t first_text = texts_by_word->indices[i], second_text = texts_by_word->indices[j];
        count += first_text == second_text;
        i += first_text <= second_text;
        j += second_text <= first_text;
    }
    return count;
}

/* Clustering by text gives every cluster frequent words, even on random texts. Only in a real topic do those words also
 * co-occur, measured over all texts. */
static bool has_correlated_pair(const struct keyword_finder *finder, const GArray *keywords)
{
    const uint32_t *words = (const uint32_t *)keywords->data;
    for (uint32_t i = 1; i < keywords->len; i++)
        for (uint32_t j = 0; j < i; j++)
            if (score_keyword(finder->term_matrix, words[j],
                              count_texts_with_both(finder->texts_by_word, words[i], words[j]),
                              finder->term_matrix->document_frequencies[words[i]]) > finder->min_pair_score)
                return true;
    return false;
}

GArray *keyword_finder_find(const struct keyword_finder *finder, const node_t *members, uint32_t size)
{
    const struct term_matrix *term_matrix = finder->term_matrix;
    const struct sparse *counts = term_matrix->counts;
    g_autofree uint32_t *frequencies = g_new0(uint32_t, (size_t)counts->column_count + 1);
    g_autoptr(GArray) words = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    double text_count = 0;
    for (uint32_t member = 0; member < size; member++) {
        text_count += sparse_get_row_length(counts, members[member]) > 0;
        for (size_t i = counts->row_starts[members[member]]; i < counts->row_starts[members[member] + 1]; i++)
            if (++frequencies[counts->indices[i]] == 2)
                g_array_append_val(words, counts->indices[i]);
    }
    g_autofree double *scores = g_new(double, words->len);
    for (uint32_t i = 0; i < words->len; i++) {
        uint32_t word = g_array_index(words, uint32_t, i);
        scores[i] = score_keyword(term_matrix, word, frequencies[word], text_count);
    }
    g_autofree uint32_t *order = order_sort_by_score(scores, words->len, true);
    GArray *keywords = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (uint32_t i = 0; i < words->len && scores[order[i]] > finder->min_word_score && keywords->len < MAX_KEYWORDS;
         i++) {
        uint32_t word = g_array_index(words, uint32_t, order[i]);
        if (word_is_displayable(vocabulary_get_spelling(term_matrix->vocabulary, word)))
            g_array_append_val(keywords, word);
    }
    return finder->texts_by_word && !has_correlated_pair(finder, keywords) ? g_array_set_size(keywords, 0) : keywords;
}
