#include "extract/lexicon.h"

constexpr size_t TEXT_MAX_TOKENS = 20;

static uint32_t finish_token(uint32_t hash, bool is_markup)
{
    hash = (hash ^ hash >> 15) * 0x2c1b3c6d;
    return ((hash ^ hash >> 13) & ~1U) | 0x10000 | is_markup;
}

static uint32_t extend_hash(uint32_t hash, uint8_t byte)
{
    return (hash ^ byte) * 0x01000193;
}

/* "post-metaInfo x1" gives post, meta, info, and postmetainfo. Words of under two letters are dropped. */
static size_t tokenize_names(struct span names, uint32_t *tokens, size_t count)
{
    const char *cursor = names.start, *end = cursor + names.length;
    uint32_t name_hash = 1, word_count = 0;
    while (cursor < end && count + 2 <= MAX_TOKENS) {
        const char *start = cursor;
        uint32_t hash = 1;
        for (; cursor < end && g_ascii_isalpha(*cursor) && (cursor == start || *cursor & 0x20 || !(cursor[-1] & 0x20));
             cursor++)
            hash = extend_hash(hash, *cursor | 0x20);
        if (cursor - start >= 2) {
            tokens[count++] = finish_token(hash, true);
            name_hash = name_hash * 31 + hash;
            word_count++;
        }
        while (cursor < end && !g_ascii_isalpha(*cursor) && (uint8_t)*cursor > ' ')
            cursor++;
        if (cursor < end && (uint8_t)*cursor > ' ')
            continue;
        if (word_count > 1)
            tokens[count++] = finish_token(name_hash, true);
        name_hash = 1;
        word_count = 0;
        cursor += cursor < end;
    }
    return count;
}

size_t lexicon_tokenize_element(const struct element *element, uint32_t tokens[MAX_TOKENS])
{
    size_t count = 0;
    tokens[count++] = finish_token(element->tag + 1, true);
    const struct span attributes[] = {element->role, element->id, element->class_name};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        if (attributes[i].length)
            count = tokenize_names(attributes[i], tokens, count);
    return count;
}

/* The first words and their first two pairs. All digits are one character. */
size_t lexicon_tokenize_text(struct span text, uint32_t tokens[MAX_TOKENS])
{
    size_t count = 0, word_count = 0;
    uint32_t previous_hash = 0;
    const char *end = text.start + MIN(text.length, 300);
    for (const char *cursor = text.start; cursor < end && count < TEXT_MAX_TOKENS; cursor++) {
        uint32_t hash = 2;
        for (; cursor < end && (g_ascii_isalnum(*cursor) || *cursor & 0x80); cursor++)
            hash = extend_hash(hash, g_ascii_isdigit(*cursor) ? '0' : *cursor | 0x20);
        if (hash == 2 && *cursor != '$' && *cursor != '@' && *cursor != '|')
            continue;
        hash = hash == 2 ? (uint8_t)*cursor : hash;
        tokens[count++] = finish_token(hash, false);
        if (word_count++ < 3)
            tokens[count++] = finish_token(previous_hash * 31 + hash + 7, false);
        previous_hash = hash;
    }
    return count;
}

float lexicon_score_tokens(const struct lexicon_slot *lexicon, const uint32_t *tokens, size_t count,
                           struct page_kind_sums *kinds)
{
    int32_t sum = 0;
    for (const uint32_t *token = tokens; token < tokens + count; token++) {
        size_t index = *token % LEXICON_SLOT_COUNT;
        uint32_t check;
        while ((check = lexicon[index].check[0] | lexicon[index].check[1] << 8) && check != *token >> 16)
            index = (index + 1) % LEXICON_SLOT_COUNT;
        sum += lexicon[index].weight;
        if (!check || kinds->seen_slots[index / 64] >> index % 64 & 1)
            continue;
        kinds->seen_slots[index / 64] |= 1ULL << index % 64;
        kinds->token_count++;
        for (size_t kind = 0; kind < PAGE_KIND_COUNT; kind++)
            kinds->sums[kind] += lexicon[index].kind_weights[kind];
    }
    return (float)sum / LEXICON_UNIT;
}
