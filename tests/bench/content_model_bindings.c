/* What train_content_model.py needs of src/extract, as flat arrays. The script compiles this into a shared library. */
#include "extract/content.h"

struct dimensions {
    uint32_t feature_count, slot_count, leaf_count, tree_count, max_tokens;
};

extern const struct dimensions dimensions;
void get_counts(const struct document *document, uint32_t counts[2]);
const char *get_blocks(const struct document *document, uint32_t (*offsets)[2], uint32_t (*tokens)[MAX_TOKENS]);
void get_elements(const struct document *document, uint32_t (*block_ranges)[2], uint32_t (*tokens)[MAX_TOKENS]);
void get_features(const struct document *document, const struct lexicon_slot *lexicon, int8_t (*rows)[FEATURE_COUNT]);
void get_selection(struct document *document, const struct content_model *model, bool *is_main);

const struct dimensions dimensions = {FEATURE_COUNT, LEXICON_SLOT_COUNT, TREE_LEAF_COUNT, CONTENT_TREE_COUNT,
                                      MAX_TOKENS};

void get_counts(const struct document *document, uint32_t counts[2])
{
    counts[0] = document->block_count;
    counts[1] = document->element_count;
}

/* Returns the text that the offsets refer to. */
const char *get_blocks(const struct document *document, uint32_t (*offsets)[2], uint32_t (*tokens)[MAX_TOKENS])
{
    for (uint32_t i = 0; i < document->block_count; i++) {
        offsets[i][0] = document->blocks[i].start;
        offsets[i][1] = document->blocks[i].end;
        lexicon_tokenize_text(document_get_block_text(document, &document->blocks[i]), tokens[i]);
    }
    return document->text->str;
}

void get_elements(const struct document *document, uint32_t (*block_ranges)[2], uint32_t (*tokens)[MAX_TOKENS])
{
    for (uint32_t i = 0; i < document->element_count; i++) {
        block_ranges[i][0] = document->elements[i].first_block;
        block_ranges[i][1] = document->elements[i].end_block;
        lexicon_tokenize_element(&document->elements[i], tokens[i]);
    }
}

void get_features(const struct document *document, const struct lexicon_slot *lexicon, int8_t (*rows)[FEATURE_COUNT])
{
    struct feature_table *table = feature_table_new(document, lexicon);

    for (uint32_t i = 0; i < document->block_count; i++) {
        const struct feature_column *columns = feature_table_get_batch(table, i - i % FOREST_BATCH_ROWS);
        for (size_t feature = 0; feature < FEATURE_COUNT; feature++)
            rows[i][feature] = columns[feature].values[i % FOREST_BATCH_ROWS];
    }
    feature_table_free(table);
}

void get_selection(struct document *document, const struct content_model *model, bool *is_main)
{
    content_select_blocks(document, model);
    for (uint32_t i = 0; i < document->block_count; i++)
        is_main[i] = document->blocks[i].is_main;
}
