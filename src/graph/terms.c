#include "graph/terms.h"

static bool is_compact(struct term term)
{
    return term.count == 1 && term.word <= UINT16_MAX;
}

/* Padded so that the next field is aligned. */
static size_t get_field_size(const struct terms *terms)
{
    return sizeof *terms + (terms->wide_count + (terms->count - terms->wide_count + 1) / 2) * sizeof(struct term);
}

const struct terms *terms_get_next_field(const struct terms *terms)
{
    return terms && terms->has_next_field ? (const void *)((const char *)terms + get_field_size(terms)) : nullptr;
}

uint32_t terms_get_total_count(const struct terms *terms)
{
    uint32_t count = 0;
    for (; terms; terms = terms_get_next_field(terms))
        count += terms->count;
    return count;
}

bool terms_equal(const struct terms *first, const struct terms *second)
{
    for (; first && second; first = terms_get_next_field(first), second = terms_get_next_field(second))
        if (memcmp(first, second, sizeof *first) != 0 || memcmp(first, second, get_field_size(first)) != 0)
            return false;
    return first == second;
}

void term_counter_clear(struct term_counter *counter)
{
    g_free(counter->items);
    g_free(counter->item_index_by_word);
    g_clear_pointer(&counter->finished_fields, g_byte_array_unref);
}

static void finish_field(struct term_counter *counter, bool has_next_field)
{
    uint32_t wide_count = 0;
    for (uint32_t i = 0; i < counter->item_count; i++)
        wide_count += !is_compact(counter->items[i]);
    struct terms header = {counter->item_count, wide_count, has_next_field};

    if (!counter->finished_fields)
        counter->finished_fields = g_byte_array_new();
    size_t offset = counter->finished_fields->len;
    struct terms *field =
        (void *)(g_byte_array_set_size(counter->finished_fields, offset + get_field_size(&header))->data + offset);
    *field = header;
    struct term *wide = field->wide;
    uint16_t *compact = (uint16_t *)(wide + wide_count);
    for (uint32_t i = 0; i < counter->item_count; i++) {
        if (is_compact(counter->items[i]))
            *compact++ = counter->items[i].word;
        else
            *wide++ = counter->items[i];
    }
    if ((counter->item_count - wide_count) % 2)
        *compact = 0;
    counter->item_count = 0;
}

void term_counter_start_field(struct term_counter *counter)
{
    finish_field(counter, true);
}

struct terms *term_counter_finish(struct term_counter *counter)
{
    finish_field(counter, false);
    GByteArray *bytes = counter->finished_fields;
    struct terms *terms = bytes->len > sizeof *terms ? g_memdup2(bytes->data, bytes->len) : nullptr;
    g_byte_array_set_size(bytes, 0);
    return terms;
}
