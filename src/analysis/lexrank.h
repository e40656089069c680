#pragma once

#include <jansson.h>

#include "analysis/term_matrix.h"

/* Returns the most central sentences of `nodes`, as [{"id", "sentence"}]. Unless `keywords`, an array of word numbers,
 * is empty, each sentence contains one of them. Reads a bounded sample of the nodes' text. */
[[nodiscard]] json_t *lexrank_summarize(const struct dataset *dataset, struct term_matrix *term_matrix,
                                        const node_t *nodes, uint32_t count, const GArray *keywords, struct stage stage,
                                        GError **error);
