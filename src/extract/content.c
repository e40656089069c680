#include "extract/content.h"

#include <math.h>

/* The model has seen few pages with less text than this, so only what is marked up as boilerplate is removed. */
constexpr size_t SHORT_PAGE_MAX_BYTES = 500;

const struct content_model *content_get_default_model(void)
{
    static const union {
        uint8_t bytes[sizeof(struct content_model)];
        struct content_model model;
    } embedded = {{
#embed "content_model.bin"
    }};
    return &embedded.model;
}

static void predict_blocks(const struct feature_table *table, const struct tree *trees, size_t block_count,
                           float *probabilities)
{
    for (size_t first = 0; first < block_count; first += FOREST_BATCH_ROWS)
        forest_predict(trees, CONTENT_TREE_COUNT, feature_table_get_batch(table, first),
                       MIN(block_count - first, FOREST_BATCH_ROWS), probabilities + first);
    for (size_t i = 0; i < block_count; i++)
        probabilities[i] = 1 / (1 + expf(-probabilities[i]));
}

/* The expected F1 is highest when the threshold is half of it, which a few iterations find. */
static float find_threshold(const struct document *document, const float *probabilities)
{
    float threshold = 0;
    for (int iteration = 0; iteration < 6; iteration++) {
        double main_bytes = 0, selected_bytes = 0, selected_main_bytes = 0;
        for (uint32_t i = 0; i < document->block_count; i++) {
            double bytes = document->blocks[i].end - document->blocks[i].start;
            main_bytes += probabilities[i] * bytes;
            selected_bytes += probabilities[i] >= threshold ? bytes : 0;
            selected_main_bytes += probabilities[i] >= threshold ? probabilities[i] * bytes : 0;
        }
        threshold = (float)(selected_main_bytes / (main_bytes + selected_bytes));
    }
    return threshold;
}

/* Deselects the blocks that are marked as boilerplate, unless they are nearly all of the selected text. Returns the
 * length that remains selected. */
static size_t remove_marked_boilerplate(struct document *document, const struct feature_table *table)
{
    size_t bytes = 0, unmarked_bytes = 0;
    for (uint32_t i = 0; i < document->block_count; i++) {
        size_t length = document->blocks[i].is_main ? document->blocks[i].end - document->blocks[i].start : 0;
        bytes += length;
        unmarked_bytes += feature_table_is_marked_boilerplate(table, i) ? 0 : length;
    }
    if (!unmarked_bytes || (bytes > 4 * SHORT_PAGE_MAX_BYTES && 10 * unmarked_bytes < bytes))
        return bytes;
    for (uint32_t i = 0; i < document->block_count; i++)
        document->blocks[i].is_main &= !feature_table_is_marked_boilerplate(table, i);
    return unmarked_bytes;
}

static bool is_structural(const struct document *document, const struct block *block)
{
    enum html_tag tag = document->elements[block->element].tag;
    return tag <= TAG_LI && tag != TAG_P && 2 * block->link_bytes <= block->end - block->start;
}

/* Selects each run of headings, list items, cells and code between two selected blocks, so that no list has holes. */
static void fill_gaps(struct document *document)
{
    struct block *gap = nullptr;
    for (struct block *block = document->blocks; block < document->blocks + document->block_count; block++) {
        if (block->is_main) {
            for (; gap && gap < block; gap++)
                gap->is_main = true;
            gap = block + 1;
        } else if (!is_structural(document, block)) {
            gap = nullptr;
        }
    }
}

/* A logo or a breadcrumb has too few words to matter to the model's training. */
static void remove_leading_links(struct document *document, uint32_t headline)
{
    bool has_content = false;
    for (uint32_t i = headline; i < document->block_count; i++)
        has_content |= document->blocks[i].is_main;
    for (struct block *block = document->blocks; has_content && block < document->blocks + headline; block++) {
        if (block->is_main && 2 * block->link_bytes < block->end - block->start)
            break;
        block->is_main = false;
    }
}

void content_select_all_blocks(struct document *document)
{
    for (uint32_t i = 0; i < document->block_count; i++)
        document->blocks[i].is_main = true;
}

void content_select_blocks(struct document *document, const struct content_model *model)
{
    if (!document->block_count)
        return;
    struct feature_table *table = feature_table_new(document, model->lexicon);
    content_select_all_blocks(document);
    if (remove_marked_boilerplate(document, table) > SHORT_PAGE_MAX_BYTES) {
        g_autofree float *probabilities = g_new(float, document->block_count);
        predict_blocks(table, model->trees, document->block_count, probabilities);
        float threshold = find_threshold(document, probabilities);
        for (uint32_t i = 0; i < document->block_count; i++)
            document->blocks[i].is_main = probabilities[i] >= threshold;
        fill_gaps(document);
        remove_leading_links(document, feature_table_get_headline(table));
        remove_marked_boilerplate(document, table);
    }
    feature_table_free(table);
}

char *content_join_text(const struct document *document)
{
    GString *text = g_string_sized_new(document->text->len);
    for (uint32_t i = 0; i < document->block_count; i++) {
        struct span block_text = document_get_block_text(document, &document->blocks[i]);
        if (document->blocks[i].is_main)
            g_string_append_len(text->len ? g_string_append_c(text, '\n') : text, block_text.start,
                                (gssize)block_text.length);
    }
    return g_string_free(text, FALSE);
}
