#include "graph/words.h"

#include <libstemmer.h>

#include "base/array.h"
#include "base/rng.h"
#include "graph/idmap.h"

constexpr size_t WORD_MAX_BYTES = 40;
constexpr size_t TITLE_MAX_BYTES = 500;
constexpr uint32_t SEQUENCE_MAX_WORDS = 600;
constexpr size_t MAX_AUTHORS = 12;
constexpr size_t PACKED_MAX_BYTES = 9;
constexpr int CACHE_BITS = 12;
constexpr char LOWER_CASE_BIT = 0x20; /* already set in digits */

/* A short ASCII spelling, packed at seven bits a letter. Most tokens hit this cache and skip the hash table. */
struct cache_entry {
    uint64_t packed;
    uint32_t word;
};

struct vocabulary {
    struct sb_stemmer *stemmer; /* nullptr in words_count, where each spelling is a word */
    struct idmap *spellings, *stems;
    uint32_t *word_by_spelling; /* stemming is slow, so each spelling is stemmed once */
    uint32_t *spelling_by_word;
    size_t spelling_capacity, word_capacity;
    struct term_counter counter;
    uint32_t sequence[SEQUENCE_MAX_WORDS], sequence_length; /* the first words of the current text, in order */
    struct cache_entry cache[1 << CACHE_BITS];
};

static struct vocabulary *create_vocabulary(struct sb_stemmer *stemmer)
{
    struct vocabulary *vocabulary = g_new0(struct vocabulary, 1);
    vocabulary->stemmer = stemmer;
    vocabulary->spellings = idmap_new();
    vocabulary->stems = idmap_new();
    return vocabulary;
}

struct vocabulary *vocabulary_new()
{
    return create_vocabulary(sb_stemmer_new("english", "UTF_8"));
}

void vocabulary_free(struct vocabulary *vocabulary)
{
    if (!vocabulary)
        return;
    sb_stemmer_delete(vocabulary->stemmer);
    idmap_free(vocabulary->spellings);
    idmap_free(vocabulary->stems);
    g_free(vocabulary->word_by_spelling);
    g_free(vocabulary->spelling_by_word);
    term_counter_clear(&vocabulary->counter);
    g_free(vocabulary);
}

static uint32_t add_stem(struct vocabulary *vocabulary, const char *token, size_t length)
{
    const char *stem = (const char *)sb_stemmer_stem(vocabulary->stemmer, (const sb_symbol *)token, (int)length);
    return idmap_add(vocabulary->stems, stem, sb_stemmer_length(vocabulary->stemmer));
}

static uint32_t add_spelling(struct vocabulary *vocabulary, const char *token, size_t length)
{
    uint32_t spelling = idmap_add(vocabulary->spellings, token, length),
             word_count = idmap_get_count(vocabulary->stems);
    uint32_t word = vocabulary->stemmer ? add_stem(vocabulary, token, length) : spelling;
    if (word >= word_count) {
        ARRAY_RESERVE(vocabulary->spelling_by_word, vocabulary->word_capacity, word + 1);
        vocabulary->spelling_by_word[word] = spelling;
    }
    ARRAY_RESERVE(vocabulary->word_by_spelling, vocabulary->spelling_capacity, spelling + 1);
    vocabulary->word_by_spelling[spelling] = word;
    return spelling;
}

static inline void count_word(struct vocabulary *vocabulary, uint32_t word, uint32_t count)
{
    term_counter_add(&vocabulary->counter, word, count);
    if (vocabulary->sequence_length < SEQUENCE_MAX_WORDS)
        vocabulary->sequence[vocabulary->sequence_length++] = word;
}

/* Returns the word, or IDMAP_NONE if the token is ignored. */
static uint32_t count_spelling(struct vocabulary *vocabulary, const char *token, size_t length, uint32_t count)
{
    if (!length || length > WORD_MAX_BYTES)
        return IDMAP_NONE;
    uint32_t spelling = idmap_find(vocabulary->spellings, token, length);
    if (spelling == IDMAP_NONE) {
        if (idmap_get_count(vocabulary->spellings) >= VOCABULARY_MAX_WORDS)
            return IDMAP_NONE;
        spelling = add_spelling(vocabulary, token, length);
    }
    count_word(vocabulary, vocabulary->word_by_spelling[spelling], count);
    return vocabulary->word_by_spelling[spelling];
}

static void count_token(struct vocabulary *vocabulary, const char *token, size_t length)
{
    count_spelling(vocabulary, token, length, 1);
}

static bool is_unspaced_script(gunichar character)
{
    GUnicodeScript script = g_unichar_get_script(character);
    return script == G_UNICODE_SCRIPT_HAN || script == G_UNICODE_SCRIPT_HIRAGANA ||
           script == G_UNICODE_SCRIPT_KATAKANA || script == G_UNICODE_SCRIPT_HANGUL ||
           g_unichar_break_type(character) == G_UNICODE_BREAK_COMPLEX_CONTEXT;
}

/* A run of characters that is not plain ASCII. Where a script has no spaces, each pair of characters is a word. */
static void count_unicode_run(struct vocabulary *vocabulary, const char *run, size_t length)
{
    g_autofree char *folded = g_utf8_casefold(run, (gssize)length);
    g_autofree char *text = g_utf8_normalize(folded, -1, G_NORMALIZE_NFKC);
    for (const char *cursor = text; cursor && *cursor;) {
        const char *start = cursor;
        if (is_unspaced_script(g_utf8_get_char(cursor))) {
            const char *previous = nullptr;
            for (; *cursor && is_unspaced_script(g_utf8_get_char(cursor));
                 previous = cursor, cursor = g_utf8_next_char(cursor))
                if (previous)
                    count_token(vocabulary, previous, g_utf8_next_char(cursor) - previous);
            if (previous == start)
                count_token(vocabulary, start, cursor - start);
            continue;
        }
        for (gunichar character; (character = g_utf8_get_char(cursor)) && !is_unspaced_script(character) &&
                                 (g_unichar_isalnum(character) || g_unichar_ismark(character));)
            cursor = g_utf8_next_char(cursor);
        count_token(vocabulary, start, cursor - start);
        if (cursor == start)
            cursor = g_utf8_next_char(cursor);
    }
}

static void count_ascii_run(struct vocabulary *vocabulary, const char *run, size_t length, uint64_t packed)
{
    struct cache_entry *cached = &vocabulary->cache[packed * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];
    if (length <= PACKED_MAX_BYTES && cached->packed == packed) {
        count_word(vocabulary, cached->word, 1);
        return;
    }
    char token[WORD_MAX_BYTES];
    for (size_t i = 0; i < MIN(length, sizeof token); i++)
        token[i] = (char)(run[i] | LOWER_CASE_BIT);
    uint32_t word = count_spelling(vocabulary, token, length, 1);
    if (length <= PACKED_MAX_BYTES && word != IDMAP_NONE)
        *cached = (struct cache_entry){packed, word};
}

static void count_text(struct vocabulary *vocabulary, const char *text)
{
    vocabulary->sequence_length = 0;
    for (const char *cursor = text; *cursor;) {
        uint64_t packed = 0;
        size_t length = 0;
        for (; g_ascii_isalnum(cursor[length]); length++)
            packed = packed << 7 | cursor[length] | LOWER_CASE_BIT;
        if (cursor[length] & 0x80) {
            while (g_ascii_isalnum(cursor[length]) || cursor[length] & 0x80)
                length++;
            count_unicode_run(vocabulary, cursor, length);
        } else if (length) {
            count_ascii_run(vocabulary, cursor, length, packed);
        }
        cursor += MAX(length, 1);
    }
}

struct terms *vocabulary_read(struct vocabulary *vocabulary, const char *text, const struct terms *existing_terms)
{
    TERMS_FOREACH (term, existing_terms)
        term_counter_add(&vocabulary->counter, term.word, term.count);
    count_text(vocabulary, text);
    return term_counter_finish(&vocabulary->counter);
}

static void count_hashed(struct vocabulary *vocabulary, uint64_t key)
{
    term_counter_add(&vocabulary->counter, (uint16_t)rng_mix_bits(key), 1);
}

/* The sum over its words, without initials, so that "Doe, Jane" is "Jane A. Doe". */
static void count_name(struct vocabulary *vocabulary, const char *name, uint64_t seed)
{
    g_auto(GStrv) words = name ? g_str_tokenize_and_fold(name, nullptr, nullptr) : nullptr;
    uint64_t key = 0;
    for (char **word = words; word && *word; word++)
        key += strlen(*word) > 2 ? rng_mix_bits(g_str_hash(*word) + seed) : 0;
    if (key)
        count_hashed(vocabulary, key);
}

/* Overlapping ranges, so that two years share more terms the closer they are. */
static void count_year(struct vocabulary *vocabulary, const json_t *value)
{
    static constexpr int RANGE_WIDTHS[] = {3, 7, 10, 13, 17, 23};
    double year = json_is_string(value) ? g_ascii_strtod(json_string_value(value), nullptr) : json_number_value(value);
    for (size_t i = 0; year >= 1 && year <= 9999 && i < G_N_ELEMENTS(RANGE_WIDTHS); i++)
        count_hashed(vocabulary, (uint64_t)(year / RANGE_WIDTHS[i]) << 8 | i);
}

static void count_bibliographic_fields(struct vocabulary *vocabulary, const struct record *record)
{
    term_counter_start_field(&vocabulary->counter);
    for (uint32_t i = 1; i < vocabulary->sequence_length; i++)
        count_hashed(vocabulary, (uint64_t)vocabulary->sequence[i - 1] << 32 | vocabulary->sequence[i]);

    term_counter_start_field(&vocabulary->counter);
    const char *title = json_string_value(attrs_get(record->attrs, "title"));
    title = title ? title : record->text;
    size_t title_bytes = strcspn(title, "\n");
    g_autofree char *first_line = g_strndup(title, title_bytes <= TITLE_MAX_BYTES ? title_bytes : 0);
    count_text(vocabulary, first_line);

    term_counter_start_field(&vocabulary->counter);
    const json_t *authors = attrs_get(record->attrs, "authors");
    for (size_t i = 0; i < MIN(json_array_size(authors), MAX_AUTHORS); i++)
        count_name(vocabulary, json_string_value(json_array_get(authors, i)), 0);
    count_name(vocabulary, json_string_value(attrs_get(record->attrs, "venue")), 1);

    term_counter_start_field(&vocabulary->counter);
    count_year(vocabulary, attrs_get(record->attrs, "year"));
}

struct terms *vocabulary_read_record(struct vocabulary *vocabulary, const struct record *record, bool is_imported)
{
    if (!is_imported && !json_object_get(record->attrs, "year") && !json_object_get(record->attrs, "authors"))
        return record->word_counts ? vocabulary_read_counted(vocabulary, record->word_counts)
                                   : vocabulary_read(vocabulary, record->text, nullptr);
    count_text(vocabulary, record->text);
    if (vocabulary->counter.item_count)
        count_bibliographic_fields(vocabulary, record);
    return term_counter_finish(&vocabulary->counter);
}

char *words_count(const char *text)
{
    struct vocabulary *spellings = create_vocabulary(nullptr);
    count_text(spellings, text);
    GString *word_counts = g_string_new(nullptr);
    for (uint32_t i = 0; i < spellings->counter.item_count; i++) {
        g_string_append_unichar(word_counts, spellings->counter.items[i].count);
        g_string_append(word_counts, vocabulary_get_spelling(spellings, spellings->counter.items[i].word));
        g_string_append_c(word_counts, ' ');
    }
    vocabulary_free(spellings);
    return g_string_free(word_counts, FALSE);
}

struct terms *vocabulary_read_counted(struct vocabulary *vocabulary, const char *word_counts)
{
    g_autofree char *copy = g_strdup(word_counts);
    for (char *cursor = copy; *cursor;) {
        const char *spellings[IDMAP_PREFETCH_MAX];
        uint32_t counts[IDMAP_PREFETCH_MAX], batch_size = 0;
        for (; *cursor && batch_size < IDMAP_PREFETCH_MAX; batch_size++) {
            counts[batch_size] = MIN(g_utf8_get_char(cursor), TERM_MAX_COUNT);
            spellings[batch_size] = cursor = g_utf8_next_char(cursor);
            cursor = strchrnul(cursor, ' ');
            if (*cursor)
                *cursor++ = '\0';
        }
        idmap_prefetch(vocabulary->spellings, spellings, batch_size);
        for (uint32_t i = 0; i < batch_size; i++)
            count_spelling(vocabulary, spellings[i], strlen(spellings[i]), counts[i]);
    }
    return term_counter_finish(&vocabulary->counter);
}

uint32_t vocabulary_get_size(const struct vocabulary *vocabulary)
{
    return idmap_get_count(vocabulary->stems);
}

const char *vocabulary_get_spelling(const struct vocabulary *vocabulary, uint32_t word)
{
    return idmap_get_name(vocabulary->spellings, vocabulary->spelling_by_word[word]);
}
