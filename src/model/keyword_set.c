#include "model/keyword_set.h"

#include "graph/idmap.h"

constexpr size_t PREFIX_MIN_BYTES = 5;

struct keyword_set {
    const struct vocabulary *vocabulary;
    struct idmap *prefixes;
    GArray *words;
    bool *is_match; /* by word */
    size_t word_capacity;
    uint32_t checked_count;
};

static void add_word(struct keyword_set *set, uint32_t word)
{
    ARRAY_RESERVE(set->is_match, set->word_capacity, word + 1);
    if (!set->is_match[word])
        g_array_append_val(set->words, word);
    set->is_match[word] = true;
}

struct keyword_set *keyword_set_new(struct vocabulary *vocabulary, const char *const *keywords)
{
    struct keyword_set *set = g_new(struct keyword_set, 1);
    *set = (struct keyword_set){vocabulary, idmap_new(), g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    for (; keywords && *keywords; keywords++) {
        g_autofree struct terms *terms = vocabulary_read(vocabulary, *keywords, nullptr);
        TERMS_FOREACH (term, terms)
            add_word(set, term.word);
        g_auto(GStrv) tokens = g_str_tokenize_and_fold(*keywords, nullptr, nullptr);
        for (char **token = tokens; *token; token++)
            idmap_add(set->prefixes, *token, strlen(*token));
    }
    return set;
}

void keyword_set_free(struct keyword_set *set)
{
    idmap_free(set->prefixes);
    g_array_unref(set->words);
    g_free(set->is_match);
    g_free(set);
}

const GArray *keyword_set_get_words(struct keyword_set *set)
{
    for (; set->words->len && set->checked_count < vocabulary_get_size(set->vocabulary); set->checked_count++) {
        const char *spelling = vocabulary_get_spelling(set->vocabulary, set->checked_count);
        for (size_t length = strlen(spelling); length >= PREFIX_MIN_BYTES; length--)
            if (idmap_find(set->prefixes, spelling, length) != IDMAP_NONE)
                add_word(set, set->checked_count);
    }
    return set->words;
}

uint32_t keyword_set_count_matches(struct keyword_set *set, const struct terms *terms)
{
    uint32_t count = 0;
    if (keyword_set_get_words(set)->len)
        TERMS_FOREACH (term, terms)
            count += term.word < set->word_capacity && set->is_match[term.word];
    return count;
}
