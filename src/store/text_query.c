#include "store/text_query.h"

#include <pcre2.h>

#include "graph/record.h"
#include "store/text_signature.h"

#define POINTER_TYPE "text_query"

constexpr size_t EXCERPT_LEAD_BYTES = 80;
constexpr size_t EXCERPT_BYTES = 300;
/* An excerpt ends at a space if one is this near. */
constexpr size_t MAX_WORD_BYTES = 30;

/* Valid UTF-8, which need not be terminated. `bytes` may be nullptr. */
struct text_span {
    const char *bytes;
    size_t size;
};

struct text_query {
    GPtrArray *terms;      /* of pcre2_code: the words and phrases */
    GPtrArray *prefilters; /* their runs of letters and digits, which JSON does not escape */
    GArray *trigram_hashes;
    pcre2_match_data *match;
};

/* Without the Unicode options, PCRE2 finds the start of a match with SIMD instructions for every letter. */
static void add_pattern(GPtrArray *patterns, const char *expression, bool is_ascii)
{
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED,
                      PCRE2_CASELESS | (is_ascii ? 0 : PCRE2_UTF | PCRE2_UCP), &(int){}, &(size_t){}, nullptr);
    if (!code)
        return;
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    g_ptr_array_add(patterns, code);
}

static char **split_words(const char *text)
{
    return g_regex_split_simple("[^\\p{L}\\p{M}\\p{N}]+", text, 0, 0);
}

static void add_word(struct text_query *query, const char *word)
{
    g_autofree char *expression = g_regex_escape_string(word, -1);
    if (*word)
        add_pattern(query->terms, expression, g_str_is_ascii(word));
}

/* Any spaces and punctuation may separate the words of a phrase. */
static void add_phrase(struct text_query *query, const char *phrase)
{
    g_auto(GStrv) words = split_words(phrase);
    g_autoptr(GString) expression = g_string_new(nullptr);
    for (char **word = words; *word; word++)
        if (**word)
            g_string_append_printf(expression, "%s%s", expression->len ? "\\W+" : "", *word);
    if (expression->len)
        add_pattern(query->terms, expression->str, false);
}

static int compare_lengths_descending(const void *first, const void *second)
{
    return (int)strlen(*(char *const *)second) - (int)strlen(*(char *const *)first);
}

struct text_query *text_query_new(const char *text)
{
    g_autoptr(TextQuery) query = g_new(struct text_query, 1);
    *query = (struct text_query){g_ptr_array_new_with_free_func((GDestroyNotify)pcre2_code_free),
                                 g_ptr_array_new_with_free_func((GDestroyNotify)pcre2_code_free),
                                 text_signature_hash_trigrams(text ? text : ""), pcre2_match_data_create(1, nullptr)};
    g_auto(GStrv) parts = g_regex_split_simple("[\"“”„«»]", text ? text : "", 0, 0);
    for (size_t i = 0; parts[i]; i++) {
        if (i % 2) {
            add_phrase(query, parts[i]);
            continue;
        }
        g_auto(GStrv) words = g_regex_split_simple("\\s+", parts[i], 0, 0);
        for (char **word = words; *word; word++)
            add_word(query, *word);
    }
    /* A long word is usually rare, so it rejects most records. */
    g_auto(GStrv) words = split_words(text ? text : "");
    qsort(words, g_strv_length(words), sizeof *words, compare_lengths_descending);
    for (char **word = words; *word && **word; word++)
        add_pattern(query->prefilters, *word, g_str_is_ascii(*word));
    return query->terms->len ? g_steal_pointer(&query) : nullptr;
}

void text_query_free(struct text_query *query)
{
    g_ptr_array_unref(query->terms);
    g_ptr_array_unref(query->prefilters);
    g_array_unref(query->trigram_hashes);
    pcre2_match_data_free(query->match);
    g_free(query);
}

/* The offset of the first match, or SIZE_MAX. */
static size_t find_match(struct text_query *query, const pcre2_code *pattern, struct text_span text)
{
    bool is_found = text.bytes && pcre2_match(pattern, (PCRE2_SPTR)text.bytes, text.size, 0, PCRE2_NO_UTF_CHECK,
                                              query->match, nullptr) >= 0;
    return is_found ? pcre2_get_ovector_pointer(query->match)[0] : SIZE_MAX;
}

static bool match_patterns(struct text_query *query, const GPtrArray *patterns, const struct text_span *fields,
                           size_t field_count)
{
    for (unsigned i = 0; i < patterns->len; i++) {
        size_t field = 0;
        while (field < field_count && find_match(query, patterns->pdata[i], fields[field]) == SIZE_MAX)
            field++;
        if (field == field_count)
            return false;
    }
    return true;
}

static struct text_span get_span(sqlite3_value *value)
{
    const char *bytes = sqlite3_value_blob(value);
    return (struct text_span){bytes, sqlite3_value_bytes(value)};
}

static bool match_record(struct text_query *query, struct text_span id, struct text_span attrs_json,
                         struct text_span text)
{
    struct text_span fields[] = {text, id, attrs_json};
    if (!match_patterns(query, query->prefilters, fields, 3))
        return false;
    if (match_patterns(query, query->terms, fields, 2))
        return true;
    /* Parsing is the slowest step, and is needed only if the title can contribute a match. */
    bool may_match_title = false;
    for (unsigned i = 0; i < query->prefilters->len && !may_match_title; i++)
        may_match_title = find_match(query, query->prefilters->pdata[i], attrs_json) != SIZE_MAX;
    g_autoptr(json_t) attrs =
        may_match_title ? json_loadb(attrs_json.bytes, attrs_json.size, JSON_ALLOW_NUL, nullptr) : nullptr;
    const json_t *title = attrs_get(attrs, "title");
    fields[2] = (struct text_span){json_string_value(title), json_string_length(title)};
    return title && match_patterns(query, query->terms, fields, 3);
}

static void evaluate_record(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    sqlite3_result_int(context, match_record(sqlite3_value_pointer(arguments[0], POINTER_TYPE), get_span(arguments[1]),
                                             get_span(arguments[2]), get_span(arguments[3])));
}

static void evaluate_signature(sqlite3_context *context, int argument_count, sqlite3_value **arguments)
{
    const struct text_query *query = sqlite3_value_pointer(arguments[0], POINTER_TYPE);
    struct text_span signature = get_span(arguments[1]);
    sqlite3_result_int(context, !signature.size || text_signature_may_contain((const uint8_t *)signature.bytes,
                                                                              signature.size, query->trigram_hashes));
}

void text_query_register_functions(struct db *db)
{
    sqlite3_create_function(db->handle, "may_match_query", 2, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr,
                            evaluate_signature, nullptr, nullptr);
    sqlite3_create_function(db->handle, "matches_query", 4, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr, evaluate_record,
                            nullptr, nullptr);
}

void text_query_bind(struct text_query *query, sqlite3_stmt *statement, int position)
{
    if (statement)
        sqlite3_bind_pointer(statement, position, query, POINTER_TYPE, nullptr);
}

/* The nearest word boundary, or else character boundary, at or before `offset`. */
static size_t find_boundary(struct text_span text, size_t offset)
{
    if (offset >= text.size)
        return text.size;
    for (size_t boundary = offset; offset - boundary < MAX_WORD_BYTES; boundary--)
        if (!boundary || g_ascii_isspace(text.bytes[boundary]))
            return boundary;
    while ((text.bytes[offset] & 0xc0) == 0x80)
        offset--;
    return offset;
}

char *text_query_make_excerpt(struct text_query *query, const char *string)
{
    struct text_span text = {string, strlen(string)};
    size_t first = SIZE_MAX;
    for (unsigned i = 0; i < query->terms->len; i++) {
        size_t offset = find_match(query, query->terms->pdata[i], text);
        first = MIN(first, offset);
    }
    size_t start =
        first == SIZE_MAX || first < EXCERPT_LEAD_BYTES ? 0 : find_boundary(text, first - EXCERPT_LEAD_BYTES);
    size_t end = find_boundary(text, start + EXCERPT_BYTES);
    g_autofree char *line = g_strndup(text.bytes + start, end - start);
    return g_strconcat(start ? "…" : "", g_strstrip(g_strdelimit(line, "\t\r\n", ' ')), end < text.size ? "…" : "",
                       nullptr);
}
