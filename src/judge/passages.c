#include "judge/passages.h"

#include <math.h>
#include <stdint.h>

#include "base/array.h"
#include "base/text.h"

constexpr size_t PASSAGE_MAX_BYTES = 400;
/* Words are compared by this many leading bytes, so that "otters" matches "otter". */
constexpr size_t STEM_BYTES = 5;
constexpr size_t MAX_QUERY_STEMS = 64;
static const char GAP[] = " … ";

struct passage {
    const char *start;
    size_t length;
    uint64_t stem_set; /* the query's stems that it has */
    double score;
};

/* Ends a passage at a sentence if possible, or else at a word. */
static size_t measure_passage(const char *text)
{
    size_t length = text_get_prefix_length(text, PASSAGE_MAX_BYTES);
    for (size_t end = length; text[length] && end > length / 2; end--)
        if (text[end - 1] == '\n' || (text[end - 1] == ' ' && strchr(".?!", text[end - 2])))
            return end;
    const char *space = text[length] ? memrchr(text + length / 2, ' ', length / 2) : nullptr;
    return space ? (size_t)(space + 1 - text) : length;
}

static GPtrArray *list_stems(const char *query)
{
    g_autofree char *normalized = text_normalize_for_matching(query);
    g_auto(GStrv) words = g_strsplit(normalized, " ", -1);
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);
    for (char **word = words; *word && stems->len < MAX_QUERY_STEMS; word++) {
        g_autofree char *stem = g_strdup_printf(" %.*s", (int)text_get_prefix_length(*word, STEM_BYTES), *word);
        if (strlen(*word) > 2 && !g_ptr_array_find_with_equal_func(stems, stem, g_str_equal, nullptr))
            g_ptr_array_add(stems, g_steal_pointer(&stem));
    }
    return stems;
}

static uint64_t find_stems(const struct passage *passage, const GPtrArray *stems)
{
    g_autofree char *copy = g_strndup(passage->start, passage->length), *words = text_normalize_for_matching(copy);
    g_autofree char *padded = g_strconcat(" ", words, nullptr);
    uint64_t stem_set = 0;
    for (size_t i = 0; i < stems->len; i++)
        stem_set |= (uint64_t)(strstr(padded, stems->pdata[i]) != nullptr) << i;
    return stem_set;
}

/* A word counts for more if few passages have it, so that "the" counts for nothing. */
static void score_passages(GArray *passages, const char *query)
{
    g_autoptr(GPtrArray) stems = list_stems(query);
    size_t counts[MAX_QUERY_STEMS] = {};
    ARRAY_FOREACH (struct passage, passage, passages) {
        passage->stem_set = find_stems(passage, stems);
        for (size_t i = 0; i < stems->len; i++)
            counts[i] += passage->stem_set >> i & 1;
    }
    ARRAY_FOREACH (struct passage, passage, passages)
        for (size_t i = 0; i < stems->len; i++)
            passage->score += passage->stem_set >> i & 1 ? log((double)passages->len / (double)counts[i]) : 0;
    g_array_index(passages, struct passage, 0).score = INFINITY;
}

static int compare_scores(const void *left, const void *right)
{
    const struct passage *a = left, *b = right;
    return (a->score < b->score) - (a->score > b->score);
}

static int compare_positions(const void *left, const void *right)
{
    const struct passage *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

char *select_passages(const char *text, const char *query, size_t max_bytes)
{
    if (strnlen(text, max_bytes + 1) <= max_bytes)
        return g_strdup(text);
    g_autoptr(GArray) passages = g_array_new(FALSE, FALSE, sizeof(struct passage));
    for (size_t offset = 0, length; text[offset]; offset += length) {
        length = MAX(measure_passage(text + offset), 1);
        g_array_append_vals(passages, &(struct passage){text + offset, length}, 1);
    }
    score_passages(passages, query);
    g_array_sort(passages, compare_scores);
    unsigned count = 0;
    for (size_t size = 0; count < passages->len; count++)
        if ((size += g_array_index(passages, struct passage, count).length + strlen(GAP)) > max_bytes)
            break;
    g_array_sort(g_array_set_size(passages, count), compare_positions);

    GString *selection = g_string_new(nullptr);
    ARRAY_FOREACH (struct passage, passage, passages) {
        g_string_append(selection, passage->start == text ? "" : GAP);
        g_string_append_len(selection, passage->start, (gssize)passage->length);
        text = passage->start + passage->length;
    }
    return g_string_free(g_string_append(selection, *text ? GAP : ""), FALSE);
}
