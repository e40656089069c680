/* Recognizes texts that are neither a supported format nor a list of ids and titles. */
#include "format/file_type.h"
#include "format/reference_readers.h"
#include "format/scan.h"

constexpr size_t SAMPLE_LINES = 200;
constexpr size_t MIN_EVIDENCE_LINES = 3;
constexpr ptrdiff_t WRAPPED_LINE_MIN_BYTES = 60;

static struct file_signature SIGNATURES[] = {
    {"PubMed's Abstract text; save the results in the format \"PubMed\"",
     "\\A\\s*+1\\. .*\\d{4}.*+\\n(.++\\n)*+\\n(?!2\\. )(?s:.*)^PMID: \\d"},
    {"PubMed's Summary text; save the results in the format \"PubMed\"",
     "\\A\\s*+1: .++\\n(?!2: ).(?s:.{0,2000}?)PMID:\\s\\d"},
    {"Scopus plain text", "\\A\\s*+Scopus\\nEXPORT DATE"},
    {"Cochrane Library plain text", "^Record #\\d++ of \\d++\\n++ID: "},
    {"ProQuest text", "^Document \\d++ of \\d++$"},
    {"EBSCO text", "^Record: \\d++$"},
    {"MARC text", "^=LDR "},
    {"a Citation File Format file", "^cff-version:"},
    {"a graph file", "(?i)\\A\\s*+(\\*vertices \\d|graph\\s*+\\[|(strict )?(di)?graph [^\\n]*\\{)"},
    {},
};

struct line_counts {
    size_t total, tagged, continued;
    uint64_t tag_hashes; /* one bit for each */
    uint64_t field_set;  /* the fields that the lines name */
};

/* "Title: ...", "TI = ...", or "Title" on a line of its own. */
static void count_field_name(struct line_counts *counts, const char *line)
{
    char name[CSV_HEADING_BYTES];
    struct reference_mapping keys[REFERENCE_MAX_MAPPINGS];
    g_autofree char *label = g_strndup(line, strcspn(line, ":=\t\n"));
    csv_normalize_heading(label, name);
    if (reference_key_find(HEADING_KEYS, name, strlen(name), keys) && keys->field != REFERENCE_DOI &&
        keys->field != REFERENCE_PMID && keys->field != REFERENCE_PMCID && keys->field != REFERENCE_URL)
        counts->field_set |= UINT64_C(1) << keys->field;
}

static struct line_counts count_lines(const char *text)
{
    static GRegex *cache;
    const GRegex *tag = compile_byte_regex_once(
        &cache, "^(?!DOI|PMID|URL)([A-Z][A-Z\\d] |[A-Z][A-Z\\d]{1,3} *[-:=]\\s|[%#.]\\w\\w? )", 0);
    struct line_counts counts = {};
    bool may_be_wrapped = false;
    for (const char *end; *(text += strspn(text, " \t\n")) && counts.total < SAMPLE_LINES; text = end, counts.total++) {
        end = strchrnul(text, '\n');
        if (g_regex_match_full(tag, text, end - text, 0, 0, nullptr, nullptr)) {
            counts.tagged++;
            counts.tag_hashes |= UINT64_C(1) << (text[0] * 7 + text[1]) % 64;
        }
        count_field_name(&counts, text);
        counts.continued += may_be_wrapped && g_ascii_islower(*text) && strcspn(text, ":/ \n") == strcspn(text, " ");
        may_be_wrapped =
            end - text >= WRAPPED_LINE_MIN_BYTES && memchr(text, ' ', end - text) && *end && end[1] != '\n';
    }
    return counts;
}

/* A first row without ids, above rows that the same separator splits. Commas that a space follows are punctuation. */
static bool is_table(const char *text, char separator)
{
    g_autoptr(CsvReader) reader = csv_reader_new(text, separator);
    const struct csv_row *row = csv_reader_next(reader, nullptr);
    size_t width = row ? row->count : 0, row_count = 0, split_count = 0;
    if (width < (separator == ',' ? 3 : 2) || (separator != '\t' && row->start[strcspn(row->start, ",;|") + 1] == ' '))
        return false;
    for (size_t column = 0; column < width; column++)
        if (strpbrk(row->cells[column], G_CSET_DIGITS) && !strchr(row->cells[column], ' '))
            return false;
    for (; row_count < CSV_SAMPLE_ROWS && (row = csv_reader_next(reader, nullptr)); row_count++)
        split_count += row->count > 1 && row->count <= width;
    return split_count * 2 > row_count;
}

const char *references_describe_unsupported_text(const char *text)
{
    const char *description = file_type_match_signatures(SIGNATURES, text);
    if (description)
        return description;
    struct line_counts counts = count_lines(text);
    int field_count = __builtin_popcountll(counts.field_set);
    if (field_count >= 3 || (field_count == 2 && counts.field_set & 1 << REFERENCE_TITLE) ||
        (counts.tagged * 2 >= counts.total && (size_t)__builtin_popcountll(counts.tag_hashes) >= MIN_EVIDENCE_LINES))
        return "a tagged format that Spoor does not read";
    for (const char *separator = "\t;,|"; *separator; separator++)
        if (is_table(text, *separator))
            return "a table without a column named title, DOI, PMID or id";
    /* A list that is all in lower case is not wrapped text. */
    if (counts.continued >= MIN_EVIDENCE_LINES && counts.continued * 4 >= counts.total && !g_ascii_islower(*text))
        return "text with wrapped lines";
    return nullptr;
}
