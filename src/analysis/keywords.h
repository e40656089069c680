/* Finds the words that distinguish a cluster's texts from all other texts by more than chance. */
#pragma once

#include "analysis/term_matrix.h"

typedef struct keyword_finder KeywordFinder;

/* Borrows `term_matrix`. `is_clustered_by_text` says whether the `cluster_count` clusters were derived from it. */
struct keyword_finder *keyword_finder_new(const struct term_matrix *term_matrix, uint32_t cluster_count,
                                          bool is_clustered_by_text);
void keyword_finder_free(struct keyword_finder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeywordFinder, keyword_finder_free)

/* Returns the word numbers of the keywords of the cluster `members`, the most distinctive first. There may be none. */
GArray *keyword_finder_find(const struct keyword_finder *finder, const node_t *members, uint32_t size);
