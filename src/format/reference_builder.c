#include "format/reference_builder.h"

#include "format/author.h"
#include "format/citation.h"
#include "format/doi.h"
#include "format/pmid.h"
#include "format/reference_type.h"
#include "format/scan.h"
#include "graph/network.h"

constexpr size_t YEAR_DIGITS = 4;
/* The rank of a value that was extracted from a note, a URL or a citation. */
constexpr size_t DERIVED_RANK = SIZE_MAX;
constexpr size_t MAX_COMPARED_AUTHORS = 100;
static const char WORD_SEPARATORS[] = " ,;|\t\n\f";

struct reference_builder {
    json_t *records, *problems;
    json_int_t line_offset;
    bool has_labels;

    /* The current record. */
    char *values[REFERENCE_FIELD_COUNT];
    size_t ranks[REFERENCE_FIELD_COUNT];
    json_t *lists[REFERENCE_FIELD_COUNT];
    size_t organization_count;
};

size_t reference_key_find(const struct reference_key *keys, const char *name, size_t length,
                          struct reference_mapping mappings[static REFERENCE_MAX_MAPPINGS])
{
    size_t count = 0;
    for (const struct reference_key *key = keys; key->names && count < REFERENCE_MAX_MAPPINGS; key++) {
        const char *position = word_list_find(key->names, name, length);
        if (position)
            mappings[count++] =
                (struct reference_mapping){key->field, (key - keys + 1) << 16 | (position - key->names)};
    }
    return count;
}

struct reference_builder *reference_builder_new(void)
{
    struct reference_builder *builder = g_new0(struct reference_builder, 1);
    builder->records = json_array();
    builder->problems = json_array();
    return builder;
}

static void clear_record(struct reference_builder *builder)
{
    builder->organization_count = 0;
    for (size_t field = 0; field < REFERENCE_FIELD_COUNT; field++) {
        g_clear_pointer(&builder->values[field], g_free);
        json_decref(g_steal_pointer(&builder->lists[field]));
    }
}

void reference_builder_free(struct reference_builder *builder)
{
    clear_record(builder);
    json_decref(builder->records);
    json_decref(builder->problems);
    g_free(builder);
}

/* Takes ownership of `value`, which may be nullptr. */
static void set_value(struct reference_builder *builder, enum reference_field field, size_t rank, char *value)
{
    if (!value || !*value || (builder->values[field] && builder->ranks[field] <= rank)) {
        g_free(value);
        return;
    }
    g_free(builder->values[field]);
    builder->values[field] = value;
    builder->ranks[field] = rank;
}

static void append_item(struct reference_builder *builder, enum reference_field field, const char *item)
{
    if (!item || !*item)
        return;
    if (!builder->lists[field])
        builder->lists[field] = json_array();
    json_array_append_new(builder->lists[field], json_string(item));
}

static char *collapse_spaces(const char *value)
{
    char *copy = g_malloc(strlen(value) + 1), *end = copy;
    for (; *value; value++) {
        if ((unsigned char)*value > ' ')
            *end++ = *value;
        else if (end > copy && end[-1] != ' ')
            *end++ = ' ';
    }
    end[-(end > copy && end[-1] == ' ')] = '\0';
    return copy;
}

/* R writes NA in an empty cell, and databases write remarks. */
static bool is_placeholder(const char *value)
{
    return strchr("N[e", *value) &&
           g_strv_contains(STRING_LIST("NA", "N/A", "[No abstract available]", "[No title available]",
                                       "[No author name available]", "et al.", "et al"),
                           value);
}

static char *parse_year(const char *date)
{
    for (size_t digit_count; *date; date += MAX(digit_count, 1)) {
        digit_count = strspn(date, G_CSET_DIGITS);
        if ((digit_count == YEAR_DIGITS || digit_count == strlen("YYYYMMDD")) && (*date == '1' || *date == '2'))
            return g_strndup(date, YEAR_DIGITS);
    }
    return nullptr;
}

static bool is_true_word(const char *word)
{
    return word_list_contains(" 1 1.0 yes y true ", word, strlen(word));
}

static const char *parse_label(const char *word)
{
    size_t length = strlen(word);
    if (is_true_word(word) || word_list_contains(" target include included relevant accept accepted ", word, length))
        return "target";
    bool is_other =
        word_list_contains(" 0 0.0 no n false other exclude excluded irrelevant reject rejected ", word, length);
    return is_other ? "other" : nullptr;
}

/* A volume, issue or page range. Any dash becomes a hyphen, and a data frame's "12.0" becomes "12". */
static char *parse_numbering(const char *value)
{
    GString *text = g_string_new(nullptr);
    for (; *value; value = g_utf8_next_char(value)) {
        gunichar character = g_utf8_get_char(value);
        if (g_unichar_type(character) == G_UNICODE_DASH_PUNCTUATION) {
            g_string_append_c(
                g_string_truncate(text, text->len - (text->len && strchr(" -", text->str[text->len - 1]))), '-');
        } else if (character != ' ' || (text->len && text->str[text->len - 1] != '-')) {
            g_string_append_unichar(text, character);
        }
    }
    if (text->len && text->str[text->len - 1] == '-')
        g_string_truncate(text, text->len - 1);
    size_t digit_count = strspn(text->str, G_CSET_DIGITS);
    return g_string_free(g_str_equal(text->str + digit_count, ".0") ? g_string_truncate(text, digit_count) : text,
                         FALSE);
}

/* Databases leave <i> and <sub> in titles, where they would prevent a match. */
static void remove_inline_tags(char *title)
{
    char *end = title;
    for (const char *cursor = title; *cursor;) {
        const char *after_tag =
            *cursor == '<' ? skip_any_prefix(cursor + 1 + (cursor[1] == '/'),
                                             STRING_LIST("i>", "b>", "em>", "sub>", "sup>", "inf>", "scp>", "italic>"))
                           : nullptr;
        if (after_tag)
            cursor = after_tag;
        else
            *end++ = *cursor++;
    }
    *end = '\0';
}

/* Removes Ovid's " [Author]", Scopus's " (57190394669)" and the period that ends PubMed's list. */
static void trim_author(char *name)
{
    char *role = strstr(name, " ["), *id = strrchr(name, '(');
    if (role)
        *role = '\0';
    else if (id && g_str_equal(id + 1 + strspn(id + 1, G_CSET_DIGITS), ")"))
        *id = '\0';
    size_t length = strlen(g_strchomp(name));
    if (length > 3 && name[length - 1] == '.' && g_ascii_isupper(name[length - 2]) && g_ascii_isupper(name[length - 3]))
        name[length - 1] = '\0';
}

static bool contains_author(const json_t *authors, const char *name)
{
    for (size_t i = 0; i < MIN(json_array_size(authors), MAX_COMPARED_AUTHORS); i++)
        if (g_str_equal(json_string_value(json_array_get(authors, i)), name))
            return true;
    return false;
}

static void add_author(struct reference_builder *builder, enum reference_field field, size_t rank, const char *value)
{
    g_autofree char *plain = collapse_spaces(value);
    if (is_placeholder(plain))
        return;
    trim_author(plain);
    g_autofree char *name = author_format(plain);
    if (!builder->lists[field])
        builder->ranks[field] = rank;
    /* Some files list every author under two keys, such as AU and A1. */
    if (rank == builder->ranks[field] || !contains_author(builder->lists[field], name))
        append_item(builder, field, name);
}

static void add_organization(struct reference_builder *builder, size_t rank, const char *name)
{
    g_autofree char *formatted = author_format(name);
    g_autofree char *literal = g_strconcat(name, g_str_equal(formatted, name) ? "" : ",", nullptr);
    add_author(builder, REFERENCE_AUTHOR, rank, literal);
    builder->organization_count++;
}

static void add_author_list(struct reference_builder *builder, size_t rank, const char *names)
{
    if (!*names || (builder->lists[REFERENCE_AUTHOR] && builder->ranks[REFERENCE_AUTHOR] < rank))
        return;
    if (builder->ranks[REFERENCE_AUTHOR] != rank)
        json_decref(g_steal_pointer(&builder->lists[REFERENCE_AUTHOR]));
    g_auto(GStrv) list = author_split_list(names);
    for (char **name = list; *name; name++)
        add_author(builder, REFERENCE_AUTHOR, rank, *name);
}

static void add_keywords(struct reference_builder *builder, const char *value)
{
    g_autofree char *copy = g_strdup(value);
    for (char *rest = copy, *keyword; (keyword = strsep(&rest, ";|\n\f"));)
        if (!is_placeholder(g_strstrip(keyword)))
            append_item(builder, REFERENCE_KEYWORDS, keyword);
}

/* Every word of a list of ids has a digit. A single number is a count of references. */
static bool is_id_list(const char *text)
{
    if (is_digit_string(text))
        return false;
    for (size_t length; *(text += strspn(text, WORD_SEPARATORS)); text += length)
        if (strcspn(text, G_CSET_DIGITS) >= (length = strcspn(text, WORD_SEPARATORS)) || length > ID_MAX_BYTES)
            return false;
    return true;
}

/* Takes every word from a list of ids, and the DOIs from a list of citations. */
static void add_cited_works(struct reference_builder *builder, const char *value)
{
    bool takes_all = is_id_list(value);
    g_autofree char *copy = g_strdup(value);
    for (char *rest = copy, *word; (word = strsep(&rest, WORD_SEPARATORS));) {
        g_autofree char *doi = strchr(word, '.') ? doi_find(word) : nullptr;
        if (doi || takes_all)
            append_item(builder, REFERENCE_CITED_WORKS, doi ? doi : word);
    }
}

static const char *find_label_in_note(const char *note)
{
    if (strstr(note, "ASReview_relevant"))
        return "target";
    if (strstr(note, "ASReview_irrelevant"))
        return "other";
    /* Rayyan lists each reviewer's decision. Only a unanimous one is a label. */
    bool is_included = strstr(note, "=>\"Included\""), is_excluded = strstr(note, "=>\"Excluded\"");
    if (!strstr(note, "RAYYAN-INCLUSION") || is_included == is_excluded || strstr(note, "=>\"Maybe\""))
        return nullptr;
    return is_included ? "target" : "other";
}

static void add_note(struct reference_builder *builder, const char *note)
{
    builder->has_labels |= strstr(note, "ASReview_") || strstr(note, "RAYYAN-INCLUSION");
    set_value(builder, REFERENCE_LABEL, DERIVED_RANK, g_strdup(find_label_in_note(note)));
    for (; *note; note += strcspn(note, "\n\r\f"), note += strspn(note, "\n\r\f \t")) {
        g_autofree char *line = g_strndup(note, strcspn(note, "\n\r\f"));
        set_value(builder, REFERENCE_PMID, DERIVED_RANK, pmid_parse(line, false));
        if (skip_any_prefix(line, STRING_LIST("doi:")))
            set_value(builder, REFERENCE_DOI, DERIVED_RANK, doi_normalize(line));
        if (g_str_has_prefix(line, REFERENCE_NOTE_PREFIX)) {
            g_autoptr(json_t) node = json_loads(line + strlen(REFERENCE_NOTE_PREFIX), JSON_DISABLE_EOF_CHECK, nullptr);
            set_value(builder, REFERENCE_NODE_ID, DERIVED_RANK, g_strdup(json_get_string(node, "id")));
            builder->has_labels |= node != nullptr;
        }
    }
}

/* A DOI inside a publisher's URL is not taken, since its end is unknown. */
static void add_url(struct reference_builder *builder, size_t rank, const char *value)
{
    g_autofree char *url = g_strndup(value, strcspn(value, " "));
    set_value(builder, REFERENCE_DOI, DERIVED_RANK, doi_normalize(url));
    set_value(builder, REFERENCE_PMID, DERIVED_RANK, pmid_parse(url, false));
    if (is_http_url(url))
        set_value(builder, REFERENCE_URL, rank, g_steal_pointer(&url));
}

static void add_citation(struct reference_builder *builder, size_t rank, const char *citation)
{
    static const char *const GROUPS[REFERENCE_FIELD_COUNT] = {[REFERENCE_YEAR] = "year",
                                                              [REFERENCE_VOLUME] = "volume",
                                                              [REFERENCE_ISSUE] = "issue",
                                                              [REFERENCE_PAGES] = "pages"};
    g_autoptr(GMatchInfo) match = citation_parse(citation);
    set_value(builder, REFERENCE_VENUE, rank, match ? g_match_info_fetch_named(match, "venue") : g_strdup(citation));
    for (enum reference_field field = 0; match && field < REFERENCE_FIELD_COUNT; field++)
        if (GROUPS[field])
            set_value(builder, field, DERIVED_RANK, g_match_info_fetch_named(match, GROUPS[field]));
}

/* Databases call nearly everything an article, so any more specific type has priority. */
static void add_type(struct reference_builder *builder, size_t rank, const char *name)
{
    const char *type = reference_type_parse(name);
    if (g_strcmp0(type, "other") == 0)
        rank = DERIVED_RANK;
    else if (g_strcmp0(type, "article") == 0)
        rank = DERIVED_RANK - 1;
    set_value(builder, REFERENCE_TYPE, rank, g_strdup(type));
    if (strcasestr(name, "retracted"))
        set_value(builder, REFERENCE_RETRACTED, rank, g_strdup(name));
}

/* Returns the canonical form of a single-line value, or nullptr if it is invalid for the field. */
static char *parse_value(enum reference_field field, char *value)
{
    switch (field) {
    case REFERENCE_TITLE:
        remove_inline_tags(value);
        return g_strdup(value);
    case REFERENCE_YEAR:
        return parse_year(value);
    case REFERENCE_VOLUME:
    case REFERENCE_ISSUE:
    case REFERENCE_PAGES:
    case REFERENCE_LAST_PAGE:
        return parse_numbering(value);
    case REFERENCE_DOI:
        return g_str_has_suffix(value, "[pii]") ? nullptr : doi_find(value);
    case REFERENCE_PMID:
        return pmid_parse(value, true);
    case REFERENCE_PMCID:
        return g_str_has_prefix(value, "PMC") && is_digit_string(value + strlen("PMC")) ? g_strdup(value) : nullptr;
    case REFERENCE_LABEL:
        return g_strdup(parse_label(value));
    case REFERENCE_RETRACTED:
        return is_true_word(value) ? g_strdup(value) : nullptr;
    default:
        return g_strdup(value);
    }
}

static void add_single_line(struct reference_builder *builder, enum reference_field field, size_t rank,
                            const char *value)
{
    g_autofree char *line = collapse_spaces(value);
    if (!*line || is_placeholder(line))
        return;
    if (field == REFERENCE_ACCESSION)
        set_value(builder, REFERENCE_PMID, DERIVED_RANK, pmid_parse(line, false));
    if (field == REFERENCE_URL)
        add_url(builder, rank, line);
    else if (field == REFERENCE_CITATION)
        add_citation(builder, rank, line);
    else if (field == REFERENCE_TYPE)
        add_type(builder, rank, line);
    else if (field == REFERENCE_ORGANIZATION)
        add_organization(builder, rank, line);
    else
        set_value(builder, field, rank, parse_value(field, line));
}

void reference_builder_add(struct reference_builder *builder, enum reference_field field, size_t rank,
                           const char *value)
{
    builder->has_labels |= field == REFERENCE_LABEL;
    if (field == REFERENCE_NODE_ID)
        set_value(builder, field, rank, g_strdup(value));
    else if (field == REFERENCE_NOTE)
        add_note(builder, value);
    else if (field == REFERENCE_AUTHOR || field == REFERENCE_SHORT_AUTHOR)
        add_author(builder, field, rank, value);
    else if (field == REFERENCE_AUTHORS)
        add_author_list(builder, rank, value);
    else if (field == REFERENCE_KEYWORDS)
        add_keywords(builder, value);
    else if (field == REFERENCE_CITED_WORKS)
        add_cited_works(builder, value);
    else
        add_single_line(builder, field, rank, value);
}

const char *reference_builder_get_title(const struct reference_builder *builder)
{
    return builder->values[REFERENCE_TITLE] ? builder->values[REFERENCE_TITLE] : "";
}

void reference_builder_add_problem(struct reference_builder *builder, size_t line, const char *reason)
{
    clear_record(builder);
    json_array_append_new(builder->problems,
                          json_pack("{sIss}", "line", builder->line_offset + (json_int_t)line, "reason", reason));
}

/* Each database keeps the PMID in a field that the others use for their own numbers. */
static void derive_pmid(struct reference_builder *builder)
{
    char *const *values = builder->values;
    const char *database = values[REFERENCE_DATABASE], *number = nullptr;
    if (!database)
        return;
    if (strcasestr(database, "embase"))
        number = values[REFERENCE_EMBASE_NUMBER];
    else if (strcasestr(database, "scopus"))
        number = values[REFERENCE_SCOPUS_NUMBER];
    else if (strcasestr(database, "pubmed") || strcasestr(database, "medline") || !g_ascii_strcasecmp(database, "nlm"))
        number = values[REFERENCE_ACCESSION];
    /* Ovid uses ID. A reference manager puts its own, short, record number there. */
    const char *key = values[REFERENCE_FILE_KEY];
    if (!number && key && strlen(key) > 5 && strcasestr(database, "ovid medline"))
        number = key;
    if (number)
        set_value(builder, REFERENCE_PMID, DERIVED_RANK, pmid_parse(number, true));
}

static char *choose_id(char *const *values)
{
    if (values[REFERENCE_NODE_ID])
        return g_strdup(values[REFERENCE_NODE_ID]);
    if (values[REFERENCE_DOI])
        return g_strdup(values[REFERENCE_DOI]);
    if (values[REFERENCE_PMID])
        return g_strconcat("pmid:", values[REFERENCE_PMID], nullptr);
    const char *local_id = values[REFERENCE_LOCAL_ID];
    if (!values[REFERENCE_TITLE])
        return g_strdup(local_id ? local_id : values[REFERENCE_URL]);
    /* Beside a title, a bare number is a row number, and a source would take it for the id of another work. */
    return local_id && !is_digit_string(local_id) ? g_strdup(local_id) : nullptr;
}

static json_t *make_text(const char *title, const char *abstract)
{
    if (!title || !abstract || g_str_has_prefix(abstract, title))
        return json_string(abstract ? abstract : title);
    g_autofree char *text = g_strconcat(title, "\n", abstract, nullptr);
    return json_string(text);
}

static json_t *make_pages(const char *first, const char *last)
{
    bool has_last = first && last && !strchr(first, '-') && !g_str_equal(first, last);
    return has_last ? json_sprintf("%s-%s", first, last) : json_string(first);
}

static json_t *make_authors(struct reference_builder *builder)
{
    json_t *authors = builder->lists[REFERENCE_AUTHOR], *short_authors = builder->lists[REFERENCE_SHORT_AUTHOR];
    if (!short_authors || json_array_size(authors) > builder->organization_count)
        return authors ? json_incref(authors) : json_array();
    json_array_extend(short_authors, authors);
    return json_incref(short_authors);
}

static json_t *make_record(struct reference_builder *builder, const char *id, size_t line)
{
    char *const *values = builder->values;
    const char *local_id = values[REFERENCE_LOCAL_ID] ? values[REFERENCE_LOCAL_ID] : values[REFERENCE_FILE_KEY];
    json_t *year = values[REFERENCE_YEAR] ? json_integer(strtol(values[REFERENCE_YEAR], nullptr, 10)) : nullptr;
    return json_pack("{ss? ss? ss? ss? so? so ss? ss? ss? so? ss? ss? so? ss? sI ss* ss* sO* sO* so* ss*}", //
                     "id", id,                                                                              //
                     "title", values[REFERENCE_TITLE],                                                      //
                     "doi", values[REFERENCE_DOI],                                                          //
                     "pmid", values[REFERENCE_PMID],                                                        //
                     "year", year,                                                                          //
                     "authors", make_authors(builder),                                                      //
                     "venue", values[REFERENCE_VENUE],                                                      //
                     "volume", values[REFERENCE_VOLUME],                                                    //
                     "issue", values[REFERENCE_ISSUE],                                                      //
                     "pages", make_pages(values[REFERENCE_PAGES], values[REFERENCE_LAST_PAGE]),             //
                     "type", values[REFERENCE_TYPE],                                                        //
                     "url", values[REFERENCE_URL],                                                          //
                     "text", make_text(values[REFERENCE_TITLE], values[REFERENCE_ABSTRACT]),                //
                     "label", values[REFERENCE_LABEL],                                                      //
                     "line", builder->line_offset + (json_int_t)line,                                       //
                     "local_id", g_strcmp0(local_id, id) == 0 ? nullptr : local_id,                         //
                     "pmcid", values[REFERENCE_PMCID],                                                      //
                     "keywords", builder->lists[REFERENCE_KEYWORDS],                                        //
                     "references", builder->lists[REFERENCE_CITED_WORKS],                                   //
                     "retracted", values[REFERENCE_RETRACTED] ? json_true() : nullptr,                      //
                     "note", values[REFERENCE_REVIEWER_NOTE]);
}

void reference_builder_end_record(struct reference_builder *builder, size_t line)
{
    derive_pmid(builder);
    g_autofree char *id = choose_id(builder->values);
    if (!id && !builder->values[REFERENCE_TITLE])
        reference_builder_add_problem(builder, line, "the record has no title, DOI, PMID or id");
    else if (id && strlen(id) > ID_MAX_BYTES)
        reference_builder_add_problem(builder, line, "the id is longer than 4096 bytes");
    else
        json_array_append_new(builder->records, make_record(builder, id, line));
    clear_record(builder);
}

void reference_builder_skip_lines(struct reference_builder *builder, size_t line_count)
{
    builder->line_offset += (json_int_t)line_count;
}

bool reference_builder_is_full(const struct reference_builder *builder)
{
    return json_array_size(builder->records) + json_array_size(builder->problems) > REFERENCES_MAX_RECORDS;
}

json_t *reference_builder_to_json(const struct reference_builder *builder, const char *format)
{
    return json_pack("{ss sO sO sb}", "format", format, "records", builder->records, "problems", builder->problems,
                     "has_labels", builder->has_labels);
}
