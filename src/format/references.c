/* Detects the format of a reference file from its content. */
#include "format/references.h"

#include "format/file_type.h"
#include "format/reference_readers.h"
#include "format/scan.h"
#include "format/unpack.h"
#include "format/xlsx.h"
#include "format/zip.h"

/* The formats that one line identifies. */
static const struct line_format {
    const char *name;
    reference_reader *read;
} LINE_FORMATS[] = {
    {"ris", references_read_ris},           {"nbib", references_read_nbib},     {"wos", references_read_wos},
    {"endnote", references_read_endnote},   {"bibtex", references_read_bibtex}, {"ovid", references_read_ovid},
    {"refworks", references_read_refworks},
};

/* One group for each of LINE_FORMATS, in order. Ovid also numbers the records of its RIS files. */
static const char LINE_SIGNATURES[] = "^(?:([ \\t]*+(?i:TY)[ \\t]++(?:-|–))"
                                      "|(PMID- ?\\d|OWN - )"
                                      "|(PT [A-Z][ \\t]*+$)"
                                      "|([ \\t]*+%[0TA] )"
                                      "|([ \\t]*+@[A-Za-z][\\w-]*+[ \\t]*+[{(])"
                                      "|((?:<\\d++\\.? ?>|RECORD \\d++)[ \\t]*+\\n\\s*+(?!TY |RT ))"
                                      "|(RT [A-Z][a-z].*+\\n\\s*+[A-Z][A-Z\\d] ))";

/* Leaves newlines and tabs as the only control characters, replaces no-break spaces, and removes the byte order marks
 * of joined files. */
static void normalize_text(char *text)
{
    char *end = text;
    for (const char *cursor = text; *cursor; cursor++) {
        if (*cursor >= ' ' && *cursor <= '~') {
            *end++ = *cursor;
        } else if (cursor[0] == '\xef' && cursor[1] == '\xbb' && cursor[2] == '\xbf') {
            cursor += 2;
        } else if (cursor[0] == '\xc2' && cursor[1] == '\xa0') {
            *end++ = ' ';
            cursor++;
        } else if ((unsigned char)*cursor >= ' ' || *cursor == '\n' || *cursor == '\t') {
            *end++ = *cursor;
        } else if (*cursor != '\r' || cursor[1] != '\n') {
            *end++ = *cursor == '\r' ? '\n' : ' ';
        }
    }
    *end = '\0';
}

static const struct line_format *get_matched_format(const GMatchInfo *match)
{
    return &LINE_FORMATS[g_match_info_get_match_count(match) - 2];
}

static const char *get_matched_line(const GMatchInfo *match)
{
    int start = 0;
    g_match_info_fetch_pos(match, 0, &start, nullptr);
    return g_match_info_get_string(match) + start;
}

/* Whether the line is blank, a comment, the end of a record or a file header. */
static bool is_record_separator(const char *line)
{
    line += strspn(line, " \t");
    return *line == '\n' ||
           (strchr("}%EV", *line) && skip_any_prefix(line, STRING_LIST("}", "% ", "ER ", "ER\n", "EF\n", "VR ")));
}

/* People join the exports of several databases, so each section of the text goes to its own reader. */
static const char *read_sections(struct reference_builder *builder, const char *text, const GMatchInfo *first_match)
{
    const struct line_format *format = get_matched_format(first_match);
    const char *section = text, *end = strchr(text, '\0');
    for (const char *previous = get_matched_line(first_match), *line; (line = strchrnul(previous, '\n') + 1) < end;
         previous = line) {
        g_autoptr(GMatchInfo) match = nullptr;
        if (!is_record_separator(previous) || line[strspn(line, " \t")] == '\n' ||
            !g_regex_match_full(g_match_info_get_regex(first_match), text, end - text, (int)(line - text),
                                G_REGEX_MATCH_ANCHORED, &match, nullptr) ||
            get_matched_format(match) == format)
            continue;
        if (reference_builder_is_full(builder))
            break;
        g_autofree char *copy = g_strndup(section, line - section);
        format->read(builder, copy);
        reference_builder_skip_lines(builder, count_newlines(&section, line));
        format = get_matched_format(match);
    }
    format->read(builder, section);
    return get_matched_format(first_match)->name;
}

/* The functions from here on return the format's name, or nullptr with an error. */

static const char *reject_format(const char *description, GError **error)
{
    error_set(error, ERROR_INVALID,
              "this is %s. Export the references as RIS, BibTeX, CSV or an Excel workbook, or list one id on each line",
              description);
    return nullptr;
}

static const char *read_id_list(struct reference_builder *builder, const char *text, GError **error)
{
    if (!csv_check_header_width(text, references_is_header, error))
        return nullptr;
    const char *description = references_describe_unsupported_text(text);
    if (description)
        return reject_format(description, error);
    references_read_ids(builder, text);
    return "ids";
}

static const char *read_text(struct reference_builder *builder, const char *text, GError **error)
{
    bool is_xml = text[strspn(text, " \t\n")] == '<';
    if (is_xml && (strstr(text, "<PubmedArticle") || strstr(text, "<PubmedBookArticle"))) {
        references_read_pubmed_xml(builder, text);
        return "pubmed-xml";
    }
    if (is_xml && strstr(text, "<records") && (strstr(text, "<record>") || strstr(text, "<record "))) {
        references_read_endnote_xml(builder, text);
        return "endnote-xml";
    }
    const char *description = file_type_describe_text(text);
    if (description)
        return reject_format(description, error);

    static GRegex *cache;
    g_autoptr(GMatchInfo) match = nullptr;
    bool is_tagged =
        g_regex_match(compile_byte_regex_once(&cache, LINE_SIGNATURES, G_REGEX_MULTILINE), text, 0, &match);
    /* A table's cells may quote tagged lines, and a tagged line may look like a header. The earlier one decides. */
    g_autofree char *preamble = is_tagged ? g_strndup(text, get_matched_line(match) - text) : nullptr;
    g_autoptr(CsvReader) header = csv_reader_new_at_header(preamble ? preamble : text, references_is_header);
    if (header &&
        (csv_reader_next(header, nullptr)->count > 1 || (!is_tagged && !references_describe_unsupported_text(text)))) {
        g_autoptr(CsvReader) table = csv_reader_new_at_header(text, references_is_header);
        if (table)
            return references_read_table(builder, table);
    }
    return is_tagged ? read_sections(builder, text, match) : read_id_list(builder, text, error);
}

/* Reads the first sheet that has references, and lists any other such sheet as a problem. */
static const char *read_workbook(struct reference_builder *builder, const GPtrArray *sheets, GError **error)
{
    const char *format = nullptr;
    for (size_t i = 0; i < sheets->len; i++) {
        const struct xlsx_sheet *sheet = sheets->pdata[i];
        g_autoptr(CsvReader) table = csv_reader_new_at_header(sheet->csv, references_is_header);
        if (table && format) {
            g_autofree char *reason =
                g_strdup_printf("the sheet \"%s\" was not read; save it as a file of its own", sheet->name);
            reference_builder_add_problem(builder, 1, reason);
        } else if (table) {
            references_read_table(builder, table);
            format = "xlsx";
        }
    }
    if (!format && sheets->len)
        return read_id_list(builder, ((struct xlsx_sheet *)sheets->pdata[0])->csv, error) ? "xlsx" : nullptr;
    return "xlsx";
}

static const char *read_bytes(struct reference_builder *builder, GBytes *bytes, GError **error)
{
    g_autoptr(GPtrArray) sheets = nullptr;
    if (zip_has_signature(g_bytes_get_data(bytes, nullptr), g_bytes_get_size(bytes)) &&
        !xlsx_read(bytes, REFERENCES_MAX_BYTES, &sheets, error))
        return nullptr;
    if (sheets)
        return read_workbook(builder, sheets, error);
    const char *description = file_type_describe_binary(bytes);
    if (description)
        return reject_format(description, error);
    g_autoptr(GArray) invalid_lines = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autofree char *text = unpack_decode(bytes, invalid_lines, error);
    if (!text)
        return nullptr;
    if (file_type_is_binary_text(text))
        return reject_format("not a text file", error);
    for (size_t i = 0; i < invalid_lines->len && !reference_builder_is_full(builder); i++)
        reference_builder_add_problem(builder, g_array_index(invalid_lines, size_t, i),
                                      "the line has bytes that are invalid in the file's encoding; its record is kept, "
                                      "but may have wrong characters");
    normalize_text(text);
    return read_text(builder, text, error);
}

json_t *references_read(const char *bytes, size_t size, GError **error)
{
    g_autoptr(GBytes) inflated = unpack_bytes(bytes, size, REFERENCES_MAX_BYTES, error);
    g_autoptr(ReferenceBuilder) builder = reference_builder_new();
    const char *format = inflated ? read_bytes(builder, inflated, error) : nullptr;
    if (!format)
        return nullptr;
    if (reference_builder_is_full(builder)) {
        error_set(error, ERROR_TOO_LARGE, "the file has more than %d records; split it", REFERENCES_MAX_RECORDS);
        return nullptr;
    }
    g_autoptr(json_t) document = reference_builder_to_json(builder, format);
    /* PubMed answers a request for unknown ids with an empty set. */
    if (json_array_size(json_object_get(document, "records")) ||
        json_array_size(json_object_get(document, "problems")) || g_str_equal(format, "pubmed-xml"))
        return g_steal_pointer(&document);
    error_set(error, ERROR_INVALID, "the file has no references");
    return nullptr;
}
