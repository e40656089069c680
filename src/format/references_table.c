/* References as the rows of a table. */
#include "base/array.h"
#include "format/reference_readers.h"

const struct reference_key HEADING_KEYS[] = {
    {REFERENCE_TITLE, " title articletitle documenttitle primarytitle titleprimary itemtitle papertitle studytitle "
                      "displayname titel titre t?tulo ti t1 "},
    {REFERENCE_ABSTRACT, " abstract abstractnote notesabstract abstracttext briefsummary ab n2 text "},
    {REFERENCE_DOI,
     " doi dois doinumber digitalobjectidentifier digitalobjectidentifierdoi itemdoi doilink doiurl di do "},
    {REFERENCE_PMID, " pmid pmids pubmedid medlinepmid idspmid pubmedidentifier "},
    {REFERENCE_PMCID, " pmcid pmcidentifier "},
    {REFERENCE_YEAR, " year publicationyear publishedyear pubyear yearofpublication py yr publicationdate "
                     "datepublished dateofpublication pubdate date "},
    {REFERENCE_AUTHORS, " authorfullnames authorsfullname authors author authornames authorsprimary firstauthors "
                        "contributors creators authorshipsauthordisplayname au "},
    {REFERENCE_VENUE,
     " venue journal sourcetitle publicationtitle journaltitle journalname periodicalfull secondarytitle pubtitle "
     "journalbook publication primarylocationsourcedisplayname periodicalabbrev jn "},
    {REFERENCE_CITATION, " citation source so "},
    {REFERENCE_VOLUME, " volume journalvolume volumenumber bibliovolume vol vl "},
    {REFERENCE_ISSUE, " issue journalissue issuenumber issuepart biblioissue number "},
    {REFERENCE_PAGES,
     " pages pagination pagerange pageinfo startpage pagestart firstpage bibliofirstpage artno articlenumber pg "},
    {REFERENCE_LAST_PAGE, " endpage pageend lastpage otherpages bibliolastpage "},
    {REFERENCE_TYPE, " documenttype itemtype referencetype typeofreference publicationtype contenttype "
                     "documentidentifier doctypes type pt "},
    {REFERENCE_RETRACTED, " retracted isretracted "},
    {REFERENCE_KEYWORDS, " keywords authorkeywords keywordheading keywordsdisplayname manualtags automatictags "},
    {REFERENCE_CITED_WORKS, " references referencedworks citedreferences "},
    {REFERENCE_URL, " url link links articleurl documenturl studyurl plink "},
    {REFERENCE_LABEL, " asreviewlabel label included labelincluded finalincluded include relevant decision "},
    {REFERENCE_LOCAL_ID, " id openalexid "},
    {REFERENCE_FILE_KEY, " recordid recordnumber key eid "},
    {REFERENCE_DATABASE, " database databasename nameofdatabase db "},
    {REFERENCE_ACCESSION, " uniqueidentifier ui "},
    {REFERENCE_NOTE, " notes extra "},
    {},
};

struct column {
    int index;
    struct reference_mapping key;
};

static bool is_identifying(enum reference_field field)
{
    return field == REFERENCE_TITLE || field == REFERENCE_DOI || field == REFERENCE_PMID ||
           field == REFERENCE_LOCAL_ID || field == REFERENCE_URL;
}

static bool find_key(const struct reference_key *keys, const char *heading, struct reference_mapping *key)
{
    char name[CSV_HEADING_BYTES];
    struct reference_mapping mappings[REFERENCE_MAX_MAPPINGS] = {};
    csv_normalize_heading(heading, name);
    bool is_known = reference_key_find(keys, name, strlen(name), mappings);
    *key = mappings[0];
    return is_known;
}

bool references_is_header(const struct csv_row *row)
{
    size_t known_count = 0;
    bool has_identifier = false, has_value = false;
    for (size_t column = 0; column < row->count; column++) {
        struct reference_mapping key;
        bool is_known = find_key(HEADING_KEYS, row->cells[column], &key);
        known_count += is_known;
        has_identifier |= is_known && is_identifying(key.field);
        has_value |= strpbrk(row->cells[column], ":/" G_CSET_DIGITS) != nullptr;
    }
    /* A title may mention a heading, and "DOI: 10.1000/1" or "URL,https://..." is a value. */
    if (row->separator == ' ')
        return has_identifier && known_count == row->count && !has_value;
    return has_identifier && (known_count > 1 || !has_value);
}

static GArray *find_columns(const struct csv_row *header, const struct reference_key *keys)
{
    bool is_own_export =
        csv_find_column(header, STRING_LIST("step")) >= 0 && csv_find_column(header, STRING_LIST("seed")) >= 0;
    bool has_volume = csv_find_column(header, STRING_LIST("volume")) >= 0;
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(struct column));
    for (struct column column = {}; column.index < (int)header->count; column.index++) {
        const char *heading = header->cells[column.index];
        bool is_known = find_key(keys, heading, &column.key);
        if (is_own_export && g_str_equal(heading, "id"))
            column.key.field = REFERENCE_NODE_ID;
        if (is_own_export && g_str_equal(heading, "note"))
            column.key.field = REFERENCE_REVIEWER_NOTE;
        else if (!is_known || (!has_volume && g_ascii_strcasecmp(heading, "number") == 0))
            continue; /* "Number" is the issue only beside a volume */
        g_array_append_val(columns, column);
    }
    return columns;
}

static bool repeats_header(const struct csv_row *row, GStrv headings)
{
    for (size_t column = 0; column < row->count; column++)
        if (!headings[column] || !g_str_equal(row->cells[column], headings[column]))
            return false;
    return true;
}

const char *references_read_table(struct reference_builder *builder, struct csv_reader *reader)
{
    const struct csv_row *header = csv_reader_next(reader, nullptr);
    bool is_wos = g_str_has_prefix(header->start, "PT\t");
    if (is_wos)
        csv_reader_ignore_quotes(reader);
    g_autoptr(GArray) columns = find_columns(header, is_wos ? WOS_KEYS : HEADING_KEYS);
    size_t width = header->count;
    g_auto(GStrv) headings = g_new0(char *, width + 1);
    for (size_t column = 0; column < width; column++)
        headings[column] = g_strdup(header->cells[column]);

    while (!reference_builder_is_full(builder)) {
        g_autoptr(GError) error = nullptr;
        const struct csv_row *row = csv_reader_next(reader, &error);
        if (!row && !error)
            break;
        if (row && (repeats_header(row, headings) || g_str_has_prefix(row->start, "# ") || csv_is_total_row(row)))
            continue;
        if (!row || !csv_check_row_width(row, width, &error)) {
            reference_builder_add_problem(builder, csv_reader_get_line(reader), error->message);
            continue;
        }
        ARRAY_FOREACH (struct column, column, columns)
            reference_builder_add(builder, column->key.field, column->key.rank, csv_get_cell(row, column->index));
        reference_builder_end_record(builder, row->line);
    }
    return is_wos ? "wos-tab" : "csv";
}
