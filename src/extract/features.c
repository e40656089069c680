#include "extract/features.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/array.h"

/* Non-link text beyond this length in a block counts as paragraph text. */
constexpr uint32_t PARAGRAPH_MIN_BYTES = 60;
constexpr size_t SAMPLED_TEXT_BYTES = 64;
constexpr size_t SUMMARY_CACHE_SIZE = 256;
constexpr size_t ANCESTOR_COUNT = 4;
constexpr size_t ELEMENT_FEATURE_COUNT = 10;
constexpr size_t PAGE_FEATURE_COUNT = 14;

/* Sums over the blocks before an index. */
struct prefix_sums {
    uint32_t bytes, link_bytes, paragraph_bytes, heading_count;
    float word_score;
};

/* Blocks with one DOM path or one text, or siblings with one tag and class. */
struct group {
    uint64_t key;
    uint32_t count, bytes, link_bytes;
    float word_score; /* of a text */
};

struct markup_summary {
    uint64_t key, hash;
    float score;
    bool has_boilerplate_name;
};

struct element_state {
    uint64_t path_hash;
    struct group *siblings;
    uint32_t outer;             /* the nearest ancestor with more blocks */
    uint32_t large_ancestor;    /* the innermost element around it with half of the paragraph text */
    uint32_t section;           /* the outermost with under a quarter of the text */
    uint32_t common_ancestor;   /* the innermost that also contains the headline */
    float score, wrapper_score; /* the latter sums the ancestors with the same blocks */
    float min_score, max_score, decayed_score, min_small_score;
    uint32_t max_sibling_count;
    bool is_marked_boilerplate, has_features;
    int8_t features[ELEMENT_FEATURE_COUNT];
};

struct block_state {
    struct group *path_group, *text_group;
    uint32_t ancestors[ANCESTOR_COUNT];
    uint32_t heading; /* the latest heading block at or before it, or the block count */
    uint32_t earlier_copy_count;
    float word_score, min_heading_score;
    int8_t summary[4]; /* the features that its neighbors also get */
};

struct feature_table {
    const struct document *document;
    uint32_t block_count, headline;
    struct prefix_sums *sums; /* block_count + 1 */
    struct element_state *elements;
    struct block_state *blocks;
    struct group *groups;
    size_t group_mask;
    int8_t page_features[PAGE_FEATURE_COUNT];
    struct feature_column *columns;
};

/* Six steps for each doubling. */
static int8_t quantize_count(float count)
{
    union {
        float value;
        int32_t bits;
    } number = {count + 1};
    return (int8_t)MIN((number.bits - 0x3f800000) / ((1 << 23) / 6), 127);
}

static int8_t quantize_signed(float count)
{
    return (int8_t)(64 + (count < 0 ? -quantize_count(-count) : quantize_count(count)) / 2);
}

static int8_t quantize_share(float part, float total)
{
    return (int8_t)(total > 0 ? CLAMP(127 * part / total, 0, 127) : 0);
}

static int8_t quantize_score(float log_odds)
{
    return (int8_t)CLAMP(64 + 12 * log_odds, 0, 127);
}

static struct prefix_sums sum_blocks(const struct feature_table *table, int64_t first, int64_t end)
{
    const struct prefix_sums *from = &table->sums[CLAMP(first, 0, table->block_count)];
    const struct prefix_sums *to = &table->sums[CLAMP(end, 0, table->block_count)];
    return (struct prefix_sums){to->bytes - from->bytes, to->link_bytes - from->link_bytes,
                                to->paragraph_bytes - from->paragraph_bytes, to->heading_count - from->heading_count,
                                to->word_score - from->word_score};
}

static struct prefix_sums sum_element(const struct feature_table *table, uint32_t index)
{
    const struct element *element = &table->document->elements[index];
    return sum_blocks(table, element->first_block, element->end_block);
}

/* Probing is bounded, so crafted collisions only merge groups. */
static struct group *find_group(struct feature_table *table, uint64_t key)
{
    struct group *group;
    for (size_t i = 0; (group = &table->groups[(key + i) & table->group_mask])->key && group->key != key && i < 32;)
        i++;
    group->key = key;
    return group;
}

static bool is_heading(const struct document *document, uint32_t block)
{
    return document->elements[document->blocks[block].element].flags & IN_HEADING;
}

uint32_t features_find_headline(const struct document *document)
{
    const char *titles[] = {document->title->str, document_find_meta(document, "og:title")};
    const size_t title_lengths[] = {strnlen(titles[0], 400), titles[1] ? strnlen(titles[1], 400) : 0};
    uint32_t best_block = document->block_count;
    float best_score = 0;
    for (uint32_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        const struct element *element = &document->elements[block->element];
        struct span text = document_get_block_text(document, block);
        float score = element->tag == TAG_H1 ? 1 : 0;
        for (size_t j = 0; j < G_N_ELEMENTS(titles); j++) {
            size_t length = title_lengths[j];
            if ((element->flags & IN_HEADING ? 4 : 2) * text.length > length && text.length <= length &&
                memmem(titles[j] ? titles[j] : "", length, text.start, text.length))
                score += (element->flags & IN_HEADING ? 1.F : 0.3F) * (float)text.length / (float)length;
        }
        score *= (element->flags & IN_NAVIGATION ? 0.6F : 1) * (block->link_bytes ? 0.8F : 1);
        if (score > best_score) {
            best_score = score;
            best_block = i;
        }
    }
    return best_block;
}

static void analyze_blocks(struct feature_table *table, const struct lexicon_slot *lexicon,
                           struct page_kind_sums *kinds)
{
    const struct document *document = table->document;
    uint32_t heading = table->block_count;
    float min_heading_score = 0;
    for (uint32_t i = 0; i < table->block_count; i++) {
        const struct block *block = &document->blocks[i];
        struct block_state *state = &table->blocks[i];
        struct span text = document_get_block_text(document, block);
        uint32_t plain_bytes = text.length - block->link_bytes;
        state->text_group = find_group(table, XXH3_64bits(text.start, text.length));
        state->earlier_copy_count = state->text_group->count++;
        if (!state->earlier_copy_count) {
            uint32_t tokens[MAX_TOKENS];
            size_t count = lexicon_tokenize_text(text, tokens);
            state->text_group->word_score = lexicon_score_tokens(lexicon, tokens, count, kinds) / sqrtf(MAX(count, 1));
        }
        state->word_score = state->text_group->word_score;
        if (is_heading(document, i)) {
            heading = i;
            min_heading_score = i > table->headline ? MIN(min_heading_score, state->word_score) : 0;
        }
        state->heading = heading;
        state->min_heading_score = min_heading_score;
        state->summary[0] = quantize_count(text.length);
        state->summary[1] = quantize_share(block->link_bytes, text.length);
        state->summary[2] = (int8_t)document->elements[block->element].tag;
        state->summary[3] = quantize_score(state->word_score);
        const struct prefix_sums *sums = &table->sums[i];
        table->sums[i + 1] = (struct prefix_sums){
            sums->bytes + text.length,
            sums->link_bytes + block->link_bytes,
            sums->paragraph_bytes + MAX(plain_bytes, PARAGRAPH_MIN_BYTES) - PARAGRAPH_MIN_BYTES,
            sums->heading_count + (heading == i),
            sums->word_score + state->word_score,
        };
    }
}

/* Of the tag and the first class name without digits, which are the same in the items of a list. */
static uint64_t hash_element(const struct element *element)
{
    uint64_t hash = element->tag + 1;
    for (size_t i = 0; i < element->class_name.length && element->class_name.start[i] != ' '; i++)
        if (!g_ascii_isdigit(element->class_name.start[i]))
            hash = hash * 131 + (uint8_t)element->class_name.start[i];
    return hash;
}

static uint64_t mix_hashes(uint64_t first, uint64_t second)
{
    uint64_t hash = (first * 0x9e3779b97f4a7c15 + second) * 0xff51afd7ed558ccd;
    return hash ^ hash >> 32;
}

static bool has_boilerplate_name(const struct element *element)
{
    static const char *const names[] = {"ad",          "ads",           "advert",   "advertisement", "breadcrumb",
                                        "breadcrumbs", "cookie-banner", "footer",   "menu",          "nav",
                                        "navbar",      "navigation",    "promo",    "related",       "side",
                                        "sidebar",     "sponsor",       "sponsored"};
    if (element->tag == TAG_NAV ||
        ((element->tag == TAG_ASIDE || element->tag == TAG_FOOTER) && element->flags & IN_NAVIGATION))
        return true;
    /* An id alone is often made from the heading of a section. */
    struct span name = element->tag == TAG_DIV && !element->class_name.length ? element->id : element->class_name;
    const char *space = name.length ? memchr(name.start, ' ', name.length) : nullptr;
    name.length = space ? (size_t)(space - name.start) : name.length;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && name.length; i++)
        if ((*name.start | 0x20) == *names[i] && span_equals(name, names[i]))
            return true;
    return false;
}

/* Pages repeat their tags and classes, so the results are cached. */
static const struct markup_summary *summarize_markup(struct markup_summary cache[SUMMARY_CACHE_SIZE],
                                                     const struct element *element, const struct lexicon_slot *lexicon,
                                                     struct page_kind_sums *kinds)
{
    uint64_t key = 2 * element->tag + 2 + (element->flags & IN_NAVIGATION);
    const struct span attributes[] = {element->class_name, element->id, element->role};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        key = attributes[i].length ? mix_hashes(key + i, XXH3_64bits(attributes[i].start, attributes[i].length)) : key;
    struct markup_summary *summary = &cache[key % SUMMARY_CACHE_SIZE];
    if (summary->key != key) {
        uint32_t tokens[MAX_TOKENS];
        float score = lexicon_score_tokens(lexicon, tokens, lexicon_tokenize_element(element, tokens), kinds);
        *summary = (struct markup_summary){key, hash_element(element), score, has_boilerplate_name(element)};
    }
    return summary;
}

static void analyze_elements(struct feature_table *table, const struct lexicon_slot *lexicon,
                             struct page_kind_sums *kinds)
{
    const struct document *document = table->document;
    const struct prefix_sums *page = &table->sums[table->block_count];
    uint32_t tokens[MAX_TOKENS];
    lexicon_score_tokens(lexicon, tokens, lexicon_tokenize_element(document->elements, tokens), kinds);
    table->elements[0] = (struct element_state){.siblings = find_group(table, 1)};
    struct markup_summary summaries[SUMMARY_CACHE_SIZE] = {};
    for (uint32_t i = 1; i < document->element_count; i++) {
        const struct element *element = &document->elements[i], *parent_element = &document->elements[element->parent];
        const struct element_state *parent = &table->elements[element->parent];
        bool is_wrapped =
            element->first_block == parent_element->first_block && element->end_block == parent_element->end_block;
        struct prefix_sums sums = sum_element(table, i);
        const struct markup_summary *summary = summarize_markup(summaries, element, lexicon, kinds);
        float score = summary->score;
        uint64_t hash = summary->hash;
        bool has_headline = element->first_block <= table->headline && table->headline < element->end_block;
        bool is_large = 2 * sums.paragraph_bytes > page->paragraph_bytes;
        table->elements[i] = (struct element_state){
            .path_hash = mix_hashes(parent->path_hash, hash),
            .siblings = find_group(table, mix_hashes(element->parent + 1, hash)),
            .outer = is_wrapped ? parent->outer : element->parent,
            .large_ancestor = is_large ? i : parent->large_ancestor,
            .section = 4 * sum_element(table, parent->section).bytes < page->bytes ? parent->section : i,
            .common_ancestor = has_headline ? i : parent->common_ancestor,
            .score = score,
            .wrapper_score = score + (is_wrapped ? parent->wrapper_score : 0),
            .min_score = MIN(score, parent->min_score),
            .max_score = MAX(score, parent->max_score),
            .decayed_score = score + 0.8F * parent->decayed_score,
            .min_small_score = is_large ? 0 : MIN(score, parent->min_small_score),
            /* An element that was never closed may contain the content. */
            .is_marked_boilerplate = parent->is_marked_boilerplate ? element->tag != TAG_MAIN
                                                                   : !has_headline && summary->has_boilerplate_name,
        };
        table->elements[i].siblings->count++;
    }
    for (uint32_t i = 1; i < document->element_count; i++) {
        const struct element *element = &document->elements[i];
        uint32_t count = element->end_block - element->first_block > 1 ? table->elements[i].siblings->count : 0;
        table->elements[i].max_sibling_count = MAX(count, table->elements[element->parent].max_sibling_count);
    }
}

static void link_blocks_to_elements(struct feature_table *table)
{
    for (uint32_t i = 0; i < table->block_count; i++) {
        const struct block *block = &table->document->blocks[i];
        const struct element *element = &table->document->elements[block->element];
        const struct element_state *element_state = &table->elements[block->element];
        struct block_state *state = &table->blocks[i];
        state->ancestors[0] = element->end_block - element->first_block > 1 ? block->element : element_state->outer;
        state->ancestors[1] = table->elements[state->ancestors[0]].outer;
        state->ancestors[2] = element_state->section;
        state->ancestors[3] = element_state->large_ancestor;
        state->path_group = find_group(table, element_state->path_hash + 2);
        state->path_group->count++;
        state->path_group->bytes += block->end - block->start;
        state->path_group->link_bytes += block->link_bytes;
    }
}

static void compute_page_features(struct feature_table *table, const struct page_kind_sums *kinds)
{
    const struct document *document = table->document;
    const struct prefix_sums *page = &table->sums[table->block_count];
    uint32_t article_count = 0, main_bytes = 0, largest_element = 0;
    for (uint32_t i = 0; i < document->element_count; i++) {
        article_count += document->elements[i].tag == TAG_ARTICLE;
        if (document->elements[i].flags & IN_MAIN)
            main_bytes = MAX(main_bytes, document->elements[i].end - document->elements[i].start);
        largest_element = table->elements[i].large_ancestor == i ? i : largest_element;
    }
    int8_t *feature = table->page_features;
    for (size_t kind = 0; kind < PAGE_KIND_COUNT; kind++)
        *feature++ = quantize_score((float)kinds->sums[kind] / LEXICON_UNIT / sqrtf(kinds->token_count + 1));
    *feature++ = quantize_count(page->bytes) / 3;
    *feature++ = quantize_share(page->link_bytes, page->bytes) / 8;
    *feature++ = quantize_count(page->paragraph_bytes) / 3;
    *feature++ = quantize_share(page->paragraph_bytes, page->bytes) / 8;
    *feature++ = quantize_count(article_count) / 6;
    *feature++ = quantize_share(main_bytes, page->bytes) / 16;
    *feature++ = (int8_t)(table->headline < table->block_count);
    *feature++ = quantize_share(sum_element(table, largest_element).paragraph_bytes, page->paragraph_bytes) / 8;
    *feature++ = (int8_t)span_equals(span_from_string(document_find_meta(document, "og:type")), "article");
}

/* Writes the features of one row in order. */
struct row_writer {
    int8_t *next;
};

static void add_feature(struct row_writer *row, int value)
{
    *row->next = (int8_t)value;
    row->next += sizeof(struct feature_column);
}

static void add_features(struct row_writer *row, const int8_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_feature(row, values[i]);
}

static void add_text_features(struct row_writer *row, struct span text)
{
    uint32_t length = MIN(text.length, SAMPLED_TEXT_BYTES);
    uint8_t space_count = 0, capital_count = 0;
    for (uint32_t i = 0; i < length; i++) {
        uint8_t byte = text.start[i];
        space_count += byte == ' ';

        capital_count += (uint8_t)(byte - 'A') < 26;
    }
    static const char endings[] = "!?:.";
    const char *ending = strchr(endings, text.start[text.length - 1]);
    bool is_truncated = text.length > 3 && (!memcmp(text.start + text.length - 3, "...", 3) ||
                                            !memcmp(text.start + text.length - 3, "…", 3));
    add_feature(row, quantize_share(space_count, length));

    add_feature(row, quantize_share(capital_count, space_count + 1) / 2);

    add_feature(row, is_truncated ? 0 : ending ? 2 + (int)(ending - endings) : 1);
    add_feature(row, g_ascii_isupper(*text.start)   ? 3
                     : g_ascii_islower(*text.start) ? 2
                                                    : g_ascii_isdigit(*text.start));
}

static void add_markup_features(struct row_writer *row, const struct feature_table *table, const struct block *block)
{
    const struct element *inner = &table->document->elements[block->inner_element];
    const struct element_state *state = &table->elements[block->inner_element];
    for (uint32_t flag = 1; flag <= IN_HEADING; flag <<= 1)
        add_feature(row, (inner->flags & flag) != 0);
    add_feature(row, state->is_marked_boilerplate);
    add_feature(row, inner->tag);
    add_feature(row, quantize_score(table->elements[block->element].score));
    add_feature(row, quantize_score(state->wrapper_score));
    add_feature(row, quantize_score(state->min_score));
    add_feature(row, quantize_score(state->max_score));
    add_feature(row, quantize_score(state->min_small_score));
    add_feature(row, quantize_score(state->decayed_score / 2));
    add_feature(row, quantize_count(state->max_sibling_count));
    add_feature(row, quantize_count(table->elements[block->element].siblings->count));
    const struct element *large = &table->document->elements[state->large_ancestor];
    add_feature(row, MIN(MAX(table->document->elements[block->element].depth - large->depth, 0), 127));
    const struct prefix_sums *page = &table->sums[table->block_count];
    struct prefix_sums common = sum_element(table, state->common_ancestor);
    add_feature(row, quantize_share(common.bytes, page->bytes));
    add_feature(row, quantize_share(common.paragraph_bytes, page->paragraph_bytes));
}

static void add_ancestor_features(struct row_writer *row, struct feature_table *table, uint32_t index, uint32_t block)
{
    const struct element *element = &table->document->elements[index];
    struct element_state *state = &table->elements[index];
    uint32_t block_count = element->end_block - element->first_block;
    if (!state->has_features) {
        const struct prefix_sums *page = &table->sums[table->block_count];
        struct prefix_sums sums = sum_element(table, index);
        const int8_t features[ELEMENT_FEATURE_COUNT] = {
            quantize_count(sums.bytes),
            quantize_share(sums.link_bytes, sums.bytes),
            quantize_share(sums.paragraph_bytes, page->paragraph_bytes),
            quantize_count((float)sums.bytes / MAX(block_count, 1)),
            quantize_score(state->wrapper_score),
            quantize_score(sums.word_score / MAX(block_count, 1)),
            quantize_share(element->image_count, block_count),
            quantize_share(sums.heading_count, block_count),
            quantize_count(state->siblings->count),
            (int8_t)element->tag,
        };
        memcpy(state->features, features, sizeof features);
        state->has_features = true;
    }
    add_features(row, state->features, ELEMENT_FEATURE_COUNT);
    add_feature(row, quantize_share((float)block - element->first_block, (float)block_count - 1));
}

static void add_position_features(struct row_writer *row, const struct feature_table *table, uint32_t index)
{
    const struct block_state *state = &table->blocks[index];
    const struct prefix_sums *page = &table->sums[table->block_count], *before = &table->sums[index];
    uint32_t headline = table->headline < table->block_count ? table->headline : 0;
    add_feature(row, quantize_share(before->bytes, page->bytes));
    add_feature(row, quantize_share(before->paragraph_bytes, page->paragraph_bytes));
    add_feature(row, quantize_count(page->paragraph_bytes - before[1].paragraph_bytes));
    add_feature(row, quantize_count(table->block_count - index));
    add_feature(row, quantize_signed((float)index - headline));
    add_feature(row, quantize_signed((float)before->paragraph_bytes - table->sums[headline].paragraph_bytes));
    add_feature(row, quantize_signed((float)before->link_bytes - table->sums[headline].link_bytes));
    bool has_heading = state->heading < table->block_count;
    add_features(row, has_heading ? table->blocks[state->heading].summary : (int8_t[4]){}, 4);
    add_feature(row, has_heading ? quantize_count(index - state->heading) : 127);
    add_feature(row, quantize_score(state->min_heading_score));
    for (int64_t neighbor = (int64_t)index - 1; neighbor <= index + 1; neighbor++)
        add_features(
            row, neighbor >= 0 && neighbor < table->block_count ? table->blocks[neighbor].summary : (int8_t[4]){}, 4);
    const struct prefix_sums windows[] = {sum_blocks(table, (int64_t)index - 6, index),
                                          sum_blocks(table, index + 1, index + 7)};
    for (size_t i = 0; i < G_N_ELEMENTS(windows); i++) {
        add_feature(row, quantize_count(windows[i].paragraph_bytes));
        add_feature(row, quantize_share(windows[i].link_bytes, windows[i].bytes));
        add_feature(row, quantize_score(windows[i].word_score / 6));
    }
}

static void write_row(struct feature_table *table, uint32_t index)
{
    const struct block *block = &table->document->blocks[index];
    const struct block_state *state = &table->blocks[index];
    const struct group *path_group = state->path_group;
    int8_t *first_value = (int8_t *)feature_table_get_batch(table, index) + index % FOREST_BATCH_ROWS;
    struct row_writer row = {first_value};
    add_text_features(&row, document_get_block_text(table->document, block));
    add_markup_features(&row, table, block);
    add_position_features(&row, table, index);
    for (size_t i = 0; i < ANCESTOR_COUNT; i++)
        add_ancestor_features(&row, table, state->ancestors[i], index);
    add_feature(&row, quantize_count(state->earlier_copy_count));
    add_feature(&row, quantize_count(state->text_group->count));
    add_feature(&row, quantize_count(path_group->count));
    add_feature(&row, quantize_count(path_group->bytes));
    add_feature(&row, quantize_count((float)path_group->bytes / path_group->count));
    add_feature(&row, quantize_share(path_group->link_bytes, path_group->bytes));
    add_feature(&row, quantize_share(path_group->bytes, table->sums[table->block_count].bytes));
    add_features(&row, table->page_features, PAGE_FEATURE_COUNT);
    g_assert(row.next == first_value + FEATURE_COUNT * sizeof(struct feature_column));
}

struct feature_table *feature_table_new(const struct document *document, const struct lexicon_slot *lexicon)
{
    uint32_t block_count = document->block_count;
    size_t group_count = (size_t)1 << g_bit_storage(3 * block_count + 3 * document->element_count / 2);
    size_t batch_count = (block_count + FOREST_BATCH_ROWS - 1) / FOREST_BATCH_ROWS;
    struct feature_table *table = g_new(struct feature_table, 1);
    *table = (struct feature_table){
        .document = document,
        .block_count = block_count,
        .headline = features_find_headline(document),
        .sums = g_new0(struct prefix_sums, block_count + 1),
        .elements = g_new(struct element_state, document->element_count),
        .blocks = g_new(struct block_state, block_count),
        .groups = g_new0(struct group, group_count),
        .group_mask = group_count - 1,
        .columns = g_new0(struct feature_column, batch_count * FEATURE_COUNT),
    };
    struct page_kind_sums kinds = {};
    analyze_blocks(table, lexicon, &kinds);
    analyze_elements(table, lexicon, &kinds);
    link_blocks_to_elements(table);
    compute_page_features(table, &kinds);
    for (uint32_t i = 0; i < block_count; i++)
        write_row(table, i);
    return table;
}

void feature_table_free(struct feature_table *table)
{
    g_free(table->sums);
    g_free(table->elements);
    g_free(table->blocks);
    g_free(table->groups);
    g_free(table->columns);
    g_free(table);
}

const struct feature_column *feature_table_get_batch(const struct feature_table *table, size_t first_block)
{
    return table->columns + first_block / FOREST_BATCH_ROWS * FEATURE_COUNT;
}

bool feature_table_is_marked_boilerplate(const struct feature_table *table, size_t block)
{
    return table->elements[table->document->blocks[block].inner_element].is_marked_boilerplate;
}

uint32_t feature_table_get_headline(const struct feature_table *table)
{
    return table->headline;
}
