/* Learned weights of words and of class names: the linear part of the content model. */
#pragma once

#include "extract/document.h"

constexpr size_t LEXICON_SLOT_COUNT = 1 << 14;
/* Article, forum, product, collection or listing, documentation. */
constexpr size_t PAGE_KIND_COUNT = 5;
/* The weight that adds 1 to the log odds. */
constexpr float LEXICON_UNIT = 32;

/* A hash table with linear probing. A token's low bits select the slot, and its high half is the check. */
struct lexicon_slot {
    uint8_t check[2]; /* little-endian; 0 in an empty slot */
    int8_t weight;    /* for being main content */
    int8_t kind_weights[PAGE_KIND_COUNT];
};

constexpr size_t MAX_TOKENS = 48;

/* Both write up to MAX_TOKENS hashes and return their count. Those of an element are odd, and those of text even. */
size_t lexicon_tokenize_element(const struct element *element, uint32_t tokens[MAX_TOKENS]);
size_t lexicon_tokenize_text(struct span text, uint32_t tokens[MAX_TOKENS]);

/* Accumulates the evidence for the kind of page, counting each token once. */
struct page_kind_sums {
    uint64_t seen_slots[LEXICON_SLOT_COUNT / 64];
    int32_t sums[PAGE_KIND_COUNT];
    uint32_t token_count;
};

/* The log odds that something with these tokens is main content. */
float lexicon_score_tokens(const struct lexicon_slot *lexicon, const uint32_t *tokens, size_t count,
                           struct page_kind_sums *kinds);
