/* BibTeX. An entry ends before the next line that starts one, so a missing brace affects only one record. */
#include "format/latex.h"
#include "format/reference_readers.h"
#include "format/scan.h"

constexpr size_t KEY_MAX_BYTES = 1024;
constexpr size_t MACROS_MAX_BYTES = 64 << 20; /* of all expansions in a file */
static const char NAME_TERMINATORS[] = " \t\n\"#%(),={}";
/* Scopus writes field names such as "funding_text 1". */
static const char FIELD_NAME_TERMINATORS[] = "\n\",={}";

static const struct reference_key BIBTEX_KEYS[] = {
    {REFERENCE_TITLE, " title "},
    {REFERENCE_ABSTRACT, " abstract "},
    {REFERENCE_AUTHOR, " author "},
    {REFERENCE_VENUE, " journal journaltitle booktitle school institution series howpublished "},
    {REFERENCE_YEAR, " year date "},
    {REFERENCE_VOLUME, " volume "},
    {REFERENCE_ISSUE, " number issue "},
    {REFERENCE_PAGES, " pages art_number article-number eid "},
    {REFERENCE_TYPE, " spoor-type document_type type "},
    {REFERENCE_KEYWORDS, " keywords author_keywords "},
    {REFERENCE_CITED_WORKS, " references cited-references "},
    {REFERENCE_DOI, " doi "},
    {REFERENCE_PMID, " pmid pubmed_id pubmed-id "},
    {REFERENCE_PMCID, " pmcid "},
    {REFERENCE_URL, " url howpublished "},
    {REFERENCE_DATABASE, " eprinttype "},
    {REFERENCE_ACCESSION, " eprint "},
    {REFERENCE_NOTE, " note annote annotation "},
    {REFERENCE_REVIEWER_NOTE, " spoor-note "},
    {REFERENCE_NODE_ID, " spoor-id "},
    {},
};

struct parser {
    struct reference_builder *builder;
    const char *cursor, *limit;
    GTree *macros; /* a tree, since untrusted names could collide in a hash table */
    size_t expanded_bytes;
    const char *error_message;
};

static bool set_error(struct parser *parser, const char *error_message)
{
    parser->error_message = error_message;
    return false;
}

/* Skips white space and comments, and returns the entry's next character, or 0. */
static char peek_character(struct parser *parser)
{
    while (parser->cursor < parser->limit && (g_ascii_isspace(*parser->cursor) || *parser->cursor == '%'))
        parser->cursor = *parser->cursor == '%' ? strchrnul(parser->cursor, '\n') : parser->cursor + 1;
    return (char)(parser->cursor < parser->limit ? *parser->cursor : 0);
}

static bool accept_character(struct parser *parser, char expected)
{
    bool is_found = peek_character(parser) == expected;
    parser->cursor += is_found;
    return is_found;
}

static char *read_name(struct parser *parser, const char *terminators)
{
    size_t length = peek_character(parser) ? strcspn(parser->cursor, terminators) : 0;
    parser->cursor += length;
    return g_strchomp(g_ascii_strdown(parser->cursor - length, (gssize)length));
}

/* Reads up to and past the `closing` character that no brace encloses. */
static bool read_enclosed(struct parser *parser, char closing, GString *value)
{
    const char *start = parser->cursor;
    for (size_t depth = 0; parser->cursor < parser->limit; parser->cursor++) {
        char character = *parser->cursor;
        if (!depth && character == closing && (closing != '"' || parser->cursor[-1] != '\\')) {
            g_string_append_len(value, start, parser->cursor++ - start);
            return true;
        }
        depth += (character == '{') - (character == '}' && depth);
    }
    return set_error(parser, "a brace or quotation mark is not closed");
}

static bool read_macro(struct parser *parser, GString *value)
{
    g_autofree char *name = read_name(parser, NAME_TERMINATORS);
    const char *expansion = g_tree_lookup(parser->macros, name);
    if (expansion && parser->expanded_bytes <= MACROS_MAX_BYTES)
        parser->expanded_bytes += strlen(expansion);
    if (expansion && parser->expanded_bytes > MACROS_MAX_BYTES)
        return set_error(parser, "the @string abbreviations expand to more than 64 MiB");
    g_string_append(value, expansion ? expansion : name);
    return true;
}

static bool read_value(struct parser *parser, GString *value)
{
    bool is_read;
    do {
        if (accept_character(parser, '{'))
            is_read = read_enclosed(parser, '}', value);
        else if (accept_character(parser, '"'))
            is_read = read_enclosed(parser, '"', value);
        else
            is_read = read_macro(parser, value);
    } while (is_read && accept_character(parser, '#'));
    return is_read;
}

static void add_decoded(struct parser *parser, struct reference_mapping key, const char *latex)
{
    g_autofree char *text = latex_decode(latex, key.field == REFERENCE_DOI || key.field == REFERENCE_URL);
    if (key.field == REFERENCE_KEYWORDS && !strchr(text, ';'))
        g_strdelimit(text, ",", ';');
    if (key.field == REFERENCE_KEYWORDS)
        g_strdelimit(text, "\n", ' ');
    /* Only Spoor writes this field, so a record that has it and no label is undecided. */
    if (key.field == REFERENCE_NODE_ID)
        reference_builder_add(parser->builder, REFERENCE_LABEL, 0, "");
    reference_builder_add(parser->builder, key.field, key.rank, text);
}

/* A name that one pair of braces encloses is an organization. */
static void add_author(struct parser *parser, char *name)
{
    const char *closing = strchr(g_strstrip(name), '}');
    bool is_enclosed = *name == '{' && name[1] != '\\' && closing && !closing[1];
    if (!g_str_equal(name, "others"))
        add_decoded(parser, (struct reference_mapping){is_enclosed ? REFERENCE_ORGANIZATION : REFERENCE_AUTHOR}, name);
}

/* "and" between braces is part of a name. */
static void add_authors(struct parser *parser, char *names)
{
    int depth = 0;
    for (char *cursor = names; *cursor; cursor++) {
        depth += (*cursor == '{') - (*cursor == '}');
        if (!depth && g_ascii_isspace(*cursor) && g_ascii_strncasecmp(cursor + 1, "and", 3) == 0 &&
            g_ascii_isspace(cursor[4])) {
            *cursor = '\0';
            add_author(parser, names);
            cursor += strlen(" and");
            names = cursor;
        }
    }
    add_author(parser, names);
}

static bool read_fields(struct parser *parser, char closing, bool defines_macros)
{
    for (;;) {
        while (accept_character(parser, ','))
            continue;
        if (accept_character(parser, closing))
            return true;
        g_autofree char *name = read_name(parser, FIELD_NAME_TERMINATORS);
        if (!accept_character(parser, '='))
            return set_error(parser, peek_character(parser) ? "expected a field such as title = {...}"
                                                            : "the entry is not closed");
        g_autoptr(GString) value = g_string_new(nullptr);
        if (!read_value(parser, value))
            return false;
        struct reference_mapping keys[REFERENCE_MAX_MAPPINGS];
        size_t key_count = reference_key_find(BIBTEX_KEYS, name, strlen(name), keys);
        if (defines_macros)
            g_tree_replace(parser->macros, g_steal_pointer(&name), g_strdup(value->str));
        else if (key_count && keys->field == REFERENCE_AUTHOR)
            add_authors(parser, value->str);
        else if (key_count) /* howpublished is a venue or a URL */
            add_decoded(parser, keys[strstr(value->str, "://") ? key_count - 1 : 0], value->str);
    }
}

/* EndNote writes entries without a key. */
static void read_citation_key(struct parser *parser)
{
    size_t length = 0;
    peek_character(parser);
    while (length < KEY_MAX_BYTES && parser->cursor + length < parser->limit &&
           !strchr(",=}\n", parser->cursor[length]))
        length++;
    if (parser->cursor[length] == '=')
        return;
    g_autofree char *key = g_utf8_make_valid(parser->cursor, (gssize)length);
    reference_builder_add(parser->builder, REFERENCE_FILE_KEY, 0, key);
    parser->cursor += length;
}

/* Returns the bracket of "@type{" or "@type(" at `cursor`, or nullptr. */
static const char *find_entry_bracket(const char *cursor)
{
    if (*cursor != '@' || !g_ascii_isalpha(cursor[1]))
        return nullptr;
    for (cursor++; g_ascii_isalnum(*cursor) || *cursor == '_' || *cursor == '-';)
        cursor++;
    cursor += strspn(cursor, " \t");
    return *cursor == '{' || *cursor == '(' ? cursor : nullptr;
}

static const char *find_next_entry(const char *cursor)
{
    while (*(cursor = strchrnul(cursor, '\n'))) {
        cursor += strspn(cursor, " \t\n");
        if (find_entry_bracket(cursor))
            break;
    }
    return cursor;
}

static void read_entry(struct parser *parser, const char *opening, size_t line)
{
    char closing = *opening == '{' ? '}' : ')';
    parser->cursor++;
    g_autofree char *type = read_name(parser, NAME_TERMINATORS);
    parser->cursor = opening + 1;
    if (g_str_equal(type, "comment") || g_str_equal(type, "preamble")) {
        g_autoptr(GString) ignored = g_string_new(nullptr);
        read_enclosed(parser, closing, ignored);
        return;
    }
    bool defines_macros = g_str_equal(type, "string");
    if (!defines_macros) {
        reference_builder_add(parser->builder, REFERENCE_TYPE, 0, type);
        read_citation_key(parser);
    }
    if (!read_fields(parser, closing, defines_macros))
        reference_builder_add_problem(parser->builder, line, parser->error_message);
    else if (!defines_macros)
        reference_builder_end_record(parser->builder, line);
}

static int compare_names(const void *a, const void *b, void *unused)
{
    return strcmp(a, b);
}

void references_read_bibtex(struct reference_builder *builder, const char *text)
{
    g_autoptr(GTree) macros = g_tree_new_full(compare_names, nullptr, g_free, g_free);
    struct parser parser = {builder, .cursor = text, .limit = text, .macros = macros};
    size_t line = 1;
    while (*(parser.cursor += strcspn(parser.cursor, "@%")) && !reference_builder_is_full(builder)) {
        const char *opening = find_entry_bracket(parser.cursor);
        if (!opening) {
            parser.cursor = *parser.cursor == '%' ? strchrnul(parser.cursor, '\n') : parser.cursor + 1;
            continue;
        }
        if (parser.limit <= parser.cursor)
            parser.limit = find_next_entry(parser.cursor);
        line += count_newlines(&text, parser.cursor);
        read_entry(&parser, opening, line);
    }
}
