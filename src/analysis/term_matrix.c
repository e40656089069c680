#include "analysis/term_matrix.h"

#include "analysis/product.h"

constexpr double MAX_COMPARISONS = 3e9;

/* Function words, and then words that occur in abstracts on any topic. */
static const char stop_words[] = {
#embed "stop_words.txt" suffix(, 0)
};

void append_term_counts(struct sparse *counts, struct vocabulary *vocabulary, const char *text, uint32_t first_word)
{
    g_autofree struct terms *terms = text ? vocabulary_read(vocabulary, text, nullptr) : nullptr;
    for (uint32_t i = 0; i < terms_get_count(terms); i++)
        if (terms_get(terms, i).word >= first_word)
            sparse_add_entry(counts, terms_get(terms, i).word, (float)terms_get(terms, i).count);
    sparse_end_row(counts);
    counts->column_count = vocabulary_get_size(vocabulary);
}

uint32_t *count_document_frequencies(const struct sparse *counts)
{
    uint32_t *document_frequencies = g_new0(uint32_t, (size_t)counts->column_count + 1);
    for (size_t i = 0; i < counts->row_starts[counts->row_count]; i++)
        document_frequencies[counts->indices[i]]++;
    return document_frequencies;
}

struct term_matrix *term_matrix_new(const struct dataset *dataset, struct stage stage, GError **error)
{
    g_autoptr(TermMatrix) term_matrix = g_new0(struct term_matrix, 1);
    term_matrix->vocabulary = vocabulary_new();
    g_free(vocabulary_read(term_matrix->vocabulary, stop_words, nullptr));
    term_matrix->stop_word_count = vocabulary_get_size(term_matrix->vocabulary);
    term_matrix->counts = sparse_new(0);
    for (node_t node = 0; node < dataset->node_count; node++) {
        if (!stage_report(stage, (double)node / dataset->node_count, error))
            return nullptr;
        append_term_counts(term_matrix->counts, term_matrix->vocabulary, dataset_get_text(dataset, node),
                           term_matrix->stop_word_count);
        term_matrix->text_count += sparse_get_row_length(term_matrix->counts, node) > 0;
    }
    term_matrix->document_frequencies = count_document_frequencies(term_matrix->counts);
    return g_steal_pointer(&term_matrix);
}

void term_matrix_free(struct term_matrix *term_matrix)
{
    vocabulary_free(term_matrix->vocabulary);
    sparse_free(term_matrix->counts);
    g_free(term_matrix->document_frequencies);
    g_free(term_matrix);
}

bool term_matrix_require_words(const struct term_matrix *term_matrix, GError **error)
{
    return term_matrix->text_count || error_set(error, ERROR_INVALID, "this method reads text, and no node has any");
}

static double count_comparisons(const struct sparse *index, uint32_t max_texts)
{
    double total = 0;
    for (uint32_t word = 0; word < index->row_count; word++)
        total += (double)sparse_get_row_length(index, word) * MIN(sparse_get_row_length(index, word), max_texts);
    return total;
}

struct sparse *build_inverted_index(const struct sparse *weights, bool *exact)
{
    g_autoptr(Sparse) index = sparse_transpose(weights);
    uint32_t max_texts = weights->row_count;
    while (max_texts > 16 && count_comparisons(index, max_texts) > MAX_COMPARISONS)
        max_texts -= max_texts / 8;
    if (max_texts == weights->row_count)
        return g_steal_pointer(&index);
    *exact = false;
    return sparse_prune_rows(index, max_texts);
}

bool word_is_displayable(const char *spelling)
{
    return spelling[1] && spelling[strspn(spelling, "0123456789")];
}
