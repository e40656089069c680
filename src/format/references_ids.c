/* Ids, titles or citations, as people paste them. */
#include "format/doi.h"
#include "format/pmid.h"
#include "format/reference_readers.h"
#include "format/scan.h"

constexpr ptrdiff_t LINE_MAX_BYTES = 1 << 20;
constexpr size_t TITLE_MAX_BYTES = 2000;

/* A DOI, a URL, pmid:1 or W123: these are ids even among other words. */
static bool is_evident_id(const char *word)
{
    g_autofree char *doi = doi_normalize(word), *pmid = pmid_parse(word, false);
    return doi || pmid || is_http_url(word) ||
           (g_ascii_isalpha(*word) && is_digit_string(word + strspn(word, G_CSET_A_2_Z G_CSET_a_2_z)));
}

static void add_id(struct reference_builder *builder, const char *id, size_t line)
{
    g_autofree char *doi = doi_normalize(id), *pmid = pmid_parse(id, false);
    if (doi) {
        reference_builder_add(builder, REFERENCE_DOI, 0, doi);
    } else if (pmid) {
        reference_builder_add(builder, REFERENCE_PMID, 0, pmid);
    } else {
        reference_builder_add(builder, REFERENCE_NODE_ID, 0, id);
        reference_builder_add(builder, is_digit_string(id) ? REFERENCE_PMID : REFERENCE_URL, 0, id);
    }
    reference_builder_end_record(builder, line);
}

static bool is_word_end(const char *word, const char *cursor)
{
    if (!*cursor || g_ascii_isspace(*cursor))
        return true;
    /* An old DOI ends in ";2-X", and a URL may contain commas and semicolons. */
    if (*cursor == ';' && g_ascii_isdigit(cursor[1]) && cursor[2] == '-')
        return false;
    return (*cursor == ',' || *cursor == ';') &&
           (!g_str_has_prefix(word, "http") || !cursor[1] || cursor[1] == ' ' || g_str_has_prefix(cursor + 1, "http"));
}

static GPtrArray *split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    for (const char *cursor = text; *(cursor += strspn(cursor, " \t,;\""));) {
        const char *word = cursor;
        while (!is_word_end(word, cursor))
            cursor++;
        g_ptr_array_add(words, g_strndup(word, cursor - word - (cursor[-1] == '"')));
    }
    return words;
}

static bool match_all_words(const GPtrArray *words, bool (*predicate)(const char *word))
{
    for (size_t i = 0; i < words->len; i++)
        if (!predicate(words->pdata[i]))
            return false;
    return true;
}

/* Adds the DOIs in a citation, or else its PMIDs. Returns whether there were any. */
static bool add_cited_ids(struct reference_builder *builder, const char *text, const GPtrArray *words, size_t line)
{
    bool has_id = false;
    for (size_t i = 0; i < words->len && !reference_builder_is_full(builder); i++) {
        g_autofree char *doi = doi_find(words->pdata[i]);
        if (doi)
            add_id(builder, doi, line);
        has_id |= doi != nullptr;
    }
    if (has_id)
        return true;
    g_autofree char *lowercase = g_ascii_strdown(text, -1);
    for (const char *cursor = lowercase; (cursor = strstr(cursor, "pmid")) && !reference_builder_is_full(builder);
         cursor++) {
        g_autofree char *pmid = pmid_parse(cursor, false);
        if (pmid) {
            reference_builder_add(builder, REFERENCE_PMID, 0, pmid);
            reference_builder_end_record(builder, line);
            has_id = true;
        }
    }
    return has_id;
}

/* Removes a bullet or an item number, trailing separators and enclosing quotation marks. */
static char *strip_list_markup(char *text)
{
    size_t digit_count = strspn(text, "0123456789");
    if (digit_count && text[digit_count] && strchr(".)", text[digit_count]) && g_ascii_isspace(text[digit_count + 1]))
        text += digit_count + 1;
    for (const char *const *bullet = STRING_LIST("- ", "* ", "• "); *bullet; bullet++)
        if (g_str_has_prefix(text, *bullet))
            text += strlen(*bullet);
    size_t length = strlen(g_strstrip(text));
    while (length && strchr(",;", text[length - 1]))
        text[--length] = '\0';
    if (length > 1 && *text == '"' && strchr(text + 1, '"') == text + length - 1) {
        text[length - 1] = '\0';
        text++;
    }
    return text;
}

static void read_line(struct reference_builder *builder, const char *text, size_t line)
{
    g_autoptr(GPtrArray) words = split_words(text);
    if (match_all_words(words, is_digit_string) || match_all_words(words, is_evident_id)) {
        for (size_t i = 0; i < words->len && !reference_builder_is_full(builder); i++)
            add_id(builder, words->pdata[i], line);
    } else if (add_cited_ids(builder, text, words, line)) {
        return;
    } else if (!strpbrk(text, " \t")) {
        add_id(builder, text, line);
    } else if (strlen(text) > TITLE_MAX_BYTES) {
        reference_builder_add_problem(builder, line, "the line has no id, and is longer than a title's 2000 bytes");
    } else {
        reference_builder_add(builder, REFERENCE_TITLE, 0, text);
        reference_builder_end_record(builder, line);
    }
}

void references_read_ids(struct reference_builder *builder, const char *text)
{
    size_t line = 1;
    for (const char *cursor = text, *end; *cursor && !reference_builder_is_full(builder);
         cursor = end + (*end == '\n'), line++) {
        end = strchrnul(cursor, '\n');
        if (end - cursor > LINE_MAX_BYTES) {
            reference_builder_add_problem(builder, line,
                                          "the line is longer than 1 MiB; put each id on a line of its own");
        } else if (end > cursor + csv_measure_code_fence(cursor) && !g_str_has_prefix(cursor, "# ")) {
            g_autofree char *copy = g_strndup(cursor, end - cursor);
            read_line(builder, strip_list_markup(g_strstrip(copy)), line);
        }
    }
}
