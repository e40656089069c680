/* Finds a page's main content with a learned model: a lexicon, whose scores are among the features of boosted trees.
 *
 * tests/bench/train_content_model.py fits content_model.bin to the WCXB data set (Murrough Foley, 2026, CC BY 4.0).
 * Run it again after any change to the tokens or features. */
#pragma once

#include "extract/features.h"

constexpr size_t CONTENT_TREE_COUNT = 150;

struct content_model {
    struct lexicon_slot lexicon[LEXICON_SLOT_COUNT];
    struct tree trees[CONTENT_TREE_COUNT];
};

const struct content_model *content_get_default_model(void);

/* Sets `is_main` of each block, for at least one if there is any. */
void content_select_blocks(struct document *document, const struct content_model *model);
void content_select_all_blocks(struct document *document);
/* The text of the selected blocks, a line each, which the caller frees. */
char *content_join_text(const struct document *document);
