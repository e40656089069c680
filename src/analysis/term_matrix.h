/* The texts of a dataset as a matrix of word counts, without English stop words. */
#pragma once

#include "analysis/progress.h"
#include "analysis/sparse.h"

typedef struct term_matrix {
    struct vocabulary *vocabulary;
    struct sparse *counts;          /* a row per node */
    uint32_t *document_frequencies; /* per word, how many nodes have it */
    uint32_t text_count;            /* of nodes with any word */
    uint32_t stop_word_count;       /* the words with lower numbers are the stop words */
} TermMatrix;

[[nodiscard]] struct term_matrix *term_matrix_new(const struct dataset *dataset, struct stage stage, GError **error);
void term_matrix_free(struct term_matrix *term_matrix);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TermMatrix, term_matrix_free)
/* Fails if no node has a word. */
[[nodiscard]] bool term_matrix_require_words(const struct term_matrix *term_matrix, GError **error);

/* Appends the counts of the words numbered `first_word` and above as a row. `text` may be null. */
void append_term_counts(struct sparse *counts, struct vocabulary *vocabulary, const char *text, uint32_t first_word);
/* Returns a new array with the number of rows that have each column. */
uint32_t *count_document_frequencies(const struct sparse *counts);
/* Transposes a matrix of texts by words, for comparing all pairs of texts. If that would take too long, each common
 * word keeps only the texts in which it weighs most, and *exact becomes false. */
struct sparse *build_inverted_index(const struct sparse *weights, bool *exact);

/* False for numbers and single letters. */
bool word_is_displayable(const char *spelling);
