/* Writes nodes as references, in RIS and BibTeX. */
#include "base/text.h"
#include "format/author.h"
#include "format/export_columns.h"
#include "format/latex.h"
#include "format/reference_builder.h"
#include "format/reference_type.h"
#include "format/scan.h"

constexpr size_t DERIVED_TITLE_BYTES = 200;

enum attribute : uint8_t { TITLE, VENUE, YEAR, VOLUME, ISSUE, PAGES, DOI, PMID, URL, LANGUAGE, ATTRIBUTE_COUNT };

static const char *const ATTRIBUTE_KEYS[ATTRIBUTE_COUNT] = {"title", "venue", "year", "volume", "issue",
                                                            "pages", "doi",   "pmid", "url",    "language"};

struct reference {
    const char *values[ATTRIBUTE_COUNT]; /* "" if unknown */
    const char *abstract, *first_page, *last_page;
    const char *label_note; /* or nullptr */
    const struct reference_type *type;
    json_t *authors;
};

struct reference_writer {
    FILE *out;
    size_t count;
    GString *buffer;
    GStringChunk *strings; /* of the current reference */
    void (*write)(struct reference_writer *writer, const struct reference *reference, const struct export_node *node);
};

/* Collapses white space, since a line break in a value would let crawled text forge a tag. */
static const char *make_line(struct reference_writer *writer, const char *text)
{
    if (!text || !*text)
        return "";
    char *line = g_string_chunk_insert(writer->strings, text), *end = line;
    for (const char *next; *text; text = next) {
        next = g_utf8_next_char(text);
        if (*text > ' ' && *text < 0x7f)
            *end++ = *text;
        else if (*text != ' ' && !g_unichar_isspace(g_utf8_get_char(text)) && !g_unichar_iscntrl(g_utf8_get_char(text)))
            end = mempcpy(end, text, next - text);
        else if (end > line && end[-1] != ' ')
            *end++ = ' ';
    }
    *end = '\0';
    return g_strchomp(line);
}

static const char *format_value(struct reference_writer *writer, const json_t *value)
{
    export_append_value(g_string_truncate(writer->buffer, 0), value, "; ");
    return make_line(writer, writer->buffer->str);
}

/* The title of a node without one is the first line of its text, or its id. */
static const char *derive_title(struct reference_writer *writer, const struct export_node *node)
{
    g_autofree char *first_line = g_strndup(node->text, node->text ? strcspn(node->text, "\n") : 0);
    g_autofree char *start = text_to_single_line(first_line ? first_line : "", DERIVED_TITLE_BYTES);
    const char *title = make_line(writer, start);
    return *title ? title : make_line(writer, node->id);
}

/* MEDLINE abbreviates the last page: "244-55" ends at 255. */
static void split_pages(struct reference_writer *writer, struct reference *reference)
{
    const char *pages = reference->values[PAGES], *hyphen = strchr(pages, '-');
    reference->first_page = pages;
    reference->last_page = "";
    if (!hyphen || hyphen == pages || strpbrk(hyphen + 1, "-,; "))
        return;
    char *first = g_string_chunk_insert_len(writer->strings, pages, hyphen - pages);
    size_t first_length = hyphen - pages, last_length = strlen(hyphen + 1);
    bool is_abbreviated = last_length < first_length && is_digit_string(hyphen + 1) &&
                          is_digit_string(first + first_length - last_length);
    g_string_printf(writer->buffer, "%.*s%s", is_abbreviated ? (int)(first_length - last_length) : 0, first,
                    hyphen + 1);
    reference->first_page = first;
    reference->last_page = make_line(writer, writer->buffer->str);
}

static const struct reference_type *choose_type(const struct reference *reference, const struct export_node *node)
{
    const struct reference_type *type = reference_type_find(json_get_string(node->attrs, "type"));
    const char *const *values = reference->values;
    if (type)
        return type;
    bool is_web_page =
        *values[URL] && !*values[VENUE] && !*values[DOI] && !*values[PMID] && !json_object_get(node->attrs, "authors");
    return reference_type_find(is_web_page ? "webpage" : "article");
}

static bool write_node(const struct export_node *node, void *data)
{
    struct reference_writer *writer = data;
    g_string_chunk_clear(writer->strings);
    const json_t *names = json_object_get(node->attrs, "authors");
    g_autoptr(json_t) authors = export_format_authors(names ? names : json_object_get(node->attrs, "author"));
    struct reference reference = {.authors = authors};
    for (enum attribute attribute = 0; attribute < ATTRIBUTE_COUNT; attribute++)
        reference.values[attribute] = format_value(writer, json_object_get(node->attrs, ATTRIBUTE_KEYS[attribute]));
    if (!*reference.values[TITLE])
        reference.values[TITLE] = derive_title(writer, node);
    if (!*reference.values[URL] && is_http_url(node->id))
        reference.values[URL] = make_line(writer, node->id);
    const char *date = json_get_string(node->attrs, "date");
    if (!*reference.values[YEAR] && date && strspn(date, G_CSET_DIGITS) == strlen("YYYY"))
        reference.values[YEAR] = g_string_chunk_insert_len(writer->strings, date, strlen("YYYY"));
    reference.abstract = make_line(writer, export_get_abstract(node, reference.values[TITLE]));
    if (node->label)
        reference.label_note = g_str_equal(node->label, "target") ? "ASReview_relevant" : "ASReview_irrelevant";
    split_pages(writer, &reference);
    reference.type = choose_type(&reference, node);
    writer->count++;
    writer->write(writer, &reference, node);
    return !ferror_unlocked(writer->out);
}

static bool write_references(const struct export_input *input, struct reference_writer writer, GError **error)
{
    g_autoptr(GString) buffer = writer.buffer = g_string_new(nullptr);
    g_autoptr(GStringChunk) strings = writer.strings = g_string_chunk_new(1 << 14);
    return input->for_each_node(input->self, write_node, &writer, error);
}

static void write_tag(FILE *out, const char *prefix, const char *value)
{
    if (value && *value)
        fprintf(out, "%s%s\r\n", prefix, value);
}

static void write_tag_list(struct reference_writer *writer, const char *prefix, const json_t *values)
{
    if (json_is_string(values))
        write_tag(writer->out, prefix, format_value(writer, values));
    for (size_t i = 0; i < json_array_size(values); i++)
        write_tag(writer->out, prefix, format_value(writer, json_array_get(values, i)));
}

static json_t *omit_if_empty(json_t *array)
{
    return json_array_size(array) ? array : nullptr;
}

static void write_ris_record(struct reference_writer *writer, const struct reference *reference,
                             const struct export_node *node)
{
    FILE *out = writer->out;
    const char *const *values = reference->values;
    write_tag(out, "TY  - ", reference->type->ris_type);
    write_tag(out, "TI  - ", values[TITLE]);
    write_tag_list(writer, "AU  - ", reference->authors);
    write_tag(out, "T2  - ", values[VENUE]);
    write_tag(out, "PY  - ", values[YEAR]);
    write_tag(out, "VL  - ", values[VOLUME]);
    write_tag(out, "IS  - ", values[ISSUE]);
    write_tag(out, "SP  - ", reference->first_page);
    write_tag(out, "EP  - ", reference->last_page);
    write_tag(out, "DO  - ", values[DOI]);
    write_tag(out, "AN  - PMID:", values[PMID]);
    write_tag(out, "M2  - PMID: ", values[PMID]); /* Zotero reads a PMID only from this tag */
    write_tag(out, "M3  - ", json_is_true(json_object_get(node->attrs, "retracted")) ? "Retracted Publication" : "");
    write_tag(out, "UR  - ", values[URL]);
    write_tag(out, "LA  - ", values[LANGUAGE]);
    write_tag_list(writer, "KW  - ", json_object_get(node->attrs, "keywords"));
    write_tag(out, "AB  - ", reference->abstract);
    write_tag(out, "RN  - ", make_line(writer, node->note));
    write_tag(out, "N1  - ", reference->label_note);
    g_autofree char *decisions = export_format_decisions(node);
    write_tag(out, "N1  - ", make_line(writer, decisions));
    g_autoptr(json_t) provenance = json_pack(
        "{ss so* ss* sO* sO*}", "id", node->id, "step", node->step ? json_integer(node->step) : nullptr, "seed",
        node->seed, "duplicates", omit_if_empty(node->duplicates), "origins", omit_if_empty(node->origins));
    fputs("N1  - " REFERENCE_NOTE_PREFIX, out);
    json_dumpf(provenance, out, JSON_ENSURE_ASCII);
    fputs("\r\nER  - \r\n\r\n", out);
}

bool export_ris(const struct export_input *input, FILE *out, GError **error)
{
    return write_references(input, (struct reference_writer){out, .write = write_ris_record}, error);
}

static void write_field(FILE *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    g_autofree char *latex = latex_encode(text);
    fprintf(out, ",\n  %s = {%s}", name, latex);
}

/* Styles print these fields verbatim, so LaTeX's special characters are percent-encoded. */
static void write_url_field(FILE *out, const char *name, const char *url)
{
    if (!*url)
        return;
    g_autofree char *encoded = g_uri_escape_string(url, G_URI_RESERVED_CHARS_ALLOWED_IN_PATH "%#?[]<>", TRUE);
    fprintf(out, ",\n  %s = {%s}", name, encoded);
}

/* BibTeX reads "Family, Given" and "Family, Suffix, Given". Braces make any other name literal. */
static void write_bibtex_name(FILE *out, const char *name)
{
    g_autofree char *latex = latex_encode(name);
    g_auto(GStrv) parts = g_strsplit(latex, ", ", 4);
    size_t part_count = g_strv_length(parts), length = strlen(latex);
    bool is_literal = strcasestr(latex, " and ") || g_str_has_suffix(latex, ",");
    if (!is_literal && part_count == 2 && strchr(latex, ',') == strrchr(latex, ','))
        fputs(latex, out);
    else if (!is_literal && part_count == 3 && author_is_suffix(parts[2], strlen(parts[2])))
        fprintf(out, "%s, %s, %s", parts[0], parts[2], parts[1]);
    else
        fprintf(out, "{%.*s}", (int)(length - g_str_has_suffix(latex, ",")), latex);
}

static void write_bibtex_entry(struct reference_writer *writer, const struct reference *reference,
                               const struct export_node *node)
{
    FILE *out = writer->out;
    const char *const *values = reference->values;
    const struct reference_type *type = reference->type;
    bool is_untyped = !*values[VENUE] && !json_object_get(node->attrs, "type");
    fprintf(out, "@%s{spoor%zu", is_untyped ? "misc" : type->bibtex_type, writer->count);
    write_field(out, "title", values[TITLE]);
    for (size_t i = 0; i < json_array_size(reference->authors); i++) {
        fputs(i ? " and " : ",\n  author = {", out);
        write_bibtex_name(out, format_value(writer, json_array_get(reference->authors, i)));
    }
    fputs(json_array_size(reference->authors) ? "}" : "", out);
    write_field(out, type->bibtex_venue_field, values[VENUE]);
    write_field(out, "year", values[YEAR]);
    write_field(out, "volume", values[VOLUME]);
    write_field(out, "number", values[ISSUE]);
    g_autofree char *first_page = latex_encode(reference->first_page), *last_page = latex_encode(reference->last_page);
    if (*first_page)
        fprintf(out, ",\n  pages = {%s%s%s}", first_page, *last_page ? "--" : "", last_page);
    write_url_field(out, "doi", values[DOI]);
    write_field(out, "pmid", values[PMID]);
    write_url_field(out, "url", values[URL]);
    write_field(out, "keywords", format_value(writer, json_object_get(node->attrs, "keywords")));
    write_field(out, "abstract", reference->abstract);
    write_field(out, "document_type", json_is_true(json_object_get(node->attrs, "retracted")) ? "Retracted" : "");
    write_field(out, "annote", reference->label_note);
    write_field(out, "spoor-type", g_str_equal(reference_type_parse(type->bibtex_type), type->name) ? "" : type->name);
    write_field(out, "spoor-note", make_line(writer, node->note));
    g_autofree char *decisions = export_format_decisions(node);
    write_field(out, "spoor-decisions", make_line(writer, decisions));
    write_field(out, "spoor-id", node->id);
    write_field(out, "spoor-seed", node->seed);
    write_field(out, "spoor-duplicates", format_value(writer, node->duplicates));
    write_field(out, "spoor-origins", format_value(writer, node->origins));
    if (node->step)
        fprintf(out, ",\n  spoor-step = {%u}", node->step);
    fputs("\n}\n\n", out);
}

bool export_bibtex(const struct export_input *input, FILE *out, GError **error)
{
    return write_references(input, (struct reference_writer){out, .write = write_bibtex_entry}, error);
}
