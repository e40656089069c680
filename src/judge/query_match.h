/* How strongly a text matches the session's keywords and description. The unit is one occurrence of a keyword in a text
 * of abstract length. */
#pragma once

#include "judge/judge.h"
#include "judge/topic_space.h"

struct query_match;

/* Returns nullptr if the session has neither keywords nor a description. */
struct query_match *query_match_new(const struct judge_context *context);
void query_match_free(struct query_match *match);
/* Derives the weights and scales from the sample of `space`. Precedes query_match_get_strength. */
void query_match_fit(struct query_match *match, const struct topic_space *space, const struct terms *const *documents,
                     uint32_t document_count);
/* `entries` is the text's vector in that space. */
float query_match_get_strength(const struct query_match *match, const struct terms *terms,
                               const struct sparse_entry *entries, uint32_t entry_count);
