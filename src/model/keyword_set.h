/* The vocabulary's words that match a session's keywords: those with the stem of a keyword's word, and those that
 * start with one of five bytes or more. */
#pragma once

#include "graph/words.h"

struct keyword_set;

/* `keywords` is nullptr-terminated, or nullptr. */
struct keyword_set *keyword_set_new(struct vocabulary *vocabulary, const char *const *keywords);
void keyword_set_free(struct keyword_set *set);

/* Borrowed: the matching words, as uint32_t. */
const GArray *keyword_set_get_words(struct keyword_set *set);
/* How many of the text's distinct words match. */
uint32_t keyword_set_count_matches(struct keyword_set *set, const struct terms *terms);
