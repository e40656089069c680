/* A text as a sparse vector of word counts. Further vectors, called fields, may follow it in the same allocation.
 *
 * Term vectors are most of a large session's memory, so the common term, which occurs once and has an index below
 * 65,536, takes two bytes instead of four. Every function accepts nullptr as the empty vector. */
#pragma once

#include <stdint.h>

#include "base/array.h"

constexpr uint32_t TERM_MAX_COUNT = 255;

struct term {
    uint32_t word : 24;
    uint32_t count : 8; /* saturates at TERM_MAX_COUNT */
};

/* Each word once, in no particular order. Freed with g_free. */
struct terms {
    uint32_t count;
    uint32_t wide_count : 31, has_next_field : 1;
    struct term wide[]; /* followed by the indexes of the other terms, as uint16_t */
};

static inline uint32_t terms_get_count(const struct terms *terms)
{
    return terms ? terms->count : 0;
}

/* The words of terms wide_count to count - 1, whose counts are 1. */
static inline const uint16_t *terms_get_compact(const struct terms *terms)
{
    return (const uint16_t *)(terms->wide + terms->wide_count);
}

static inline struct term terms_get(const struct terms *terms, uint32_t index)
{
    return index < terms->wide_count ? terms->wide[index]
                                     : (struct term){terms_get_compact(terms)[index - terms->wide_count], 1};
}

// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot be put in parentheses
#define TERMS_FOREACH(item, terms)                                                                                     \
    for (uint32_t item##_index = 0, item##_end = terms_get_count(terms); item##_index < item##_end; item##_index++)    \
        for (struct term item = terms_get(terms, item##_index), *item##_once = &item; item##_once;                     \
             item##_once = nullptr)
// NOLINTEND(bugprone-macro-parentheses)

/* Borrowed from `terms`; nullptr after the last field. */
const struct terms *terms_get_next_field(const struct terms *terms);
/* Over all fields. */
uint32_t terms_get_total_count(const struct terms *terms);
bool terms_equal(const struct terms *first, const struct terms *second);

/* Builds term vectors in time proportional to their length. Zero-initialize it. */
struct term_counter {
    struct term *items; /* of the current field, in order of first occurrence */
    uint32_t item_count;
    uint32_t *item_index_by_word; /* valid only if that item has this word */
    size_t item_capacity, word_capacity;
    GByteArray *finished_fields;
};

void term_counter_clear(struct term_counter *counter);

static inline bool term_counter_contains(struct term_counter *counter, uint32_t word)
{
    ARRAY_RESERVE(counter->item_index_by_word, counter->word_capacity, word + 1);
    uint32_t index = counter->item_index_by_word[word];
    return index < counter->item_count && counter->items[index].word == word;
}

static inline void term_counter_add(struct term_counter *counter, uint32_t word, uint32_t count)
{
    if (term_counter_contains(counter, word)) {
        struct term *item = &counter->items[counter->item_index_by_word[word]];
        item->count = MIN(item->count + count, TERM_MAX_COUNT);
        return;
    }
    ARRAY_RESERVE(counter->items, counter->item_capacity, counter->item_count + 1);
    counter->item_index_by_word[word] = counter->item_count;
    counter->items[counter->item_count++] = (struct term){word, count};
}

/* Ends the current field, which may be empty, and starts another. */
void term_counter_start_field(struct term_counter *counter);
/* Returns the fields and resets the counter. Returns nullptr for a single empty field. */
struct terms *term_counter_finish(struct term_counter *counter);
