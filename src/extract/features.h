/* The features of each block of a document, as the content model reads them. */
#pragma once

#include "extract/forest.h"
#include "extract/lexicon.h"

constexpr size_t FEATURE_COUNT = 129;

struct feature_table;

/* `document` has at least one block, and outlives the table. */
struct feature_table *feature_table_new(const struct document *document, const struct lexicon_slot *lexicon);
void feature_table_free(struct feature_table *table);

/* The FEATURE_COUNT columns of the batch that starts at block `first_block`, a multiple of FOREST_BATCH_ROWS. */
const struct feature_column *feature_table_get_batch(const struct feature_table *table, size_t first_block);

/* Whether the tag or class of an element around the block says that it is a menu, sidebar, footer or advertisement. */
bool feature_table_is_marked_boilerplate(const struct feature_table *table, size_t block);
/* The block that is most likely the page's headline, or the block count if there is none. */
uint32_t features_find_headline(const struct document *document);
uint32_t feature_table_get_headline(const struct feature_table *table);
