/* The highest-weighted words of a model, for users to read. */
#pragma once

#include "graph/words.h"

constexpr uint32_t TOP_WORDS_MAX = 30;

/* Set the first two fields and zero the others. */
struct top_words {
    const struct vocabulary *vocabulary;
    uint32_t limit, count;
    struct weighted_word {
        const char *spelling;
        float weight;
    } items[TOP_WORDS_MAX + 1]; /* highest first */
};

/* Ignores English function words, and weights that are not positive. */
void top_words_add(struct top_words *top, uint32_t word, float weight);
