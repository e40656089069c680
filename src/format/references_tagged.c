/* The formats that put a tag before each field: RIS, nbib, Web of Science, EndNote, RefWorks and Ovid. */
#include "base/text.h"
#include "format/reference_readers.h"
#include "format/scan.h"

constexpr int RECORD_MAX_FIELDS = 100'000;
constexpr size_t EXCERPT_BYTES = 80;
constexpr size_t TAG_CACHE_SIZE = 251;

static const struct reference_key RIS_KEYS[] = {
    {REFERENCE_TITLE, " ti t1 ct tt bt st "},
    {REFERENCE_ABSTRACT, " ab n2 "},
    {REFERENCE_AUTHOR, " au a1 "},
    {REFERENCE_VENUE, " jf t2 jo ja j2 bt "},
    {REFERENCE_YEAR, " py y1 da "},
    {REFERENCE_VOLUME, " vl "},
    {REFERENCE_ISSUE, " is "},
    {REFERENCE_PAGES, " sp pg c7 "},
    {REFERENCE_LAST_PAGE, " ep "},
    {REFERENCE_TYPE, " ty m3 "},
    {REFERENCE_KEYWORDS, " kw "},
    {REFERENCE_DOI, " do di m3 l3 "},
    {REFERENCE_PMID, " pm "},
    {REFERENCE_URL, " ur l2 "},
    {REFERENCE_FILE_KEY, " id "},
    {REFERENCE_DATABASE, " db dp "},
    {REFERENCE_ACCESSION, " an "},
    {REFERENCE_SCOPUS_NUMBER, " c2 "},
    {REFERENCE_PMCID, " c2 "},
    {REFERENCE_EMBASE_NUMBER, " c5 "},
    {REFERENCE_NOTE, " n1 c3 m2 "},
    {REFERENCE_REVIEWER_NOTE, " rn "},
    {},
};

static const struct reference_key NBIB_KEYS[] = {
    {REFERENCE_PMID, " pmid "},       {REFERENCE_PMCID, " pmc "},
    {REFERENCE_TITLE, " ti bti tt "}, {REFERENCE_ABSTRACT, " ab oab "},
    {REFERENCE_AUTHOR, " fau "},      {REFERENCE_SHORT_AUTHOR, " au "},
    {REFERENCE_ORGANIZATION, " cn "}, {REFERENCE_VENUE, " jt ta bti "},
    {REFERENCE_CITATION, " so "},     {REFERENCE_YEAR, " dp "},
    {REFERENCE_VOLUME, " vi "},       {REFERENCE_ISSUE, " ip "},
    {REFERENCE_PAGES, " pg "},        {REFERENCE_TYPE, " pt "},
    {REFERENCE_KEYWORDS, " ot mh "},  {REFERENCE_DOI, " aid lid "},
    {REFERENCE_URL, " lid "},         {REFERENCE_FILE_KEY, " oid "},
    {REFERENCE_DATABASE, " own "},    {},
};

const struct reference_key WOS_KEYS[] = {
    {REFERENCE_TITLE, " ti "},
    {REFERENCE_ABSTRACT, " ab "},
    {REFERENCE_AUTHORS, " af au "},
    {REFERENCE_VENUE, " so "},
    {REFERENCE_YEAR, " py ea "},
    {REFERENCE_VOLUME, " vl "},
    {REFERENCE_ISSUE, " is "},
    {REFERENCE_PAGES, " bp ar "},
    {REFERENCE_LAST_PAGE, " ep "},
    {REFERENCE_TYPE, " dt pt "},
    {REFERENCE_KEYWORDS, " de "},
    {REFERENCE_CITED_WORKS, " cr "},
    {REFERENCE_DOI, " di "},
    {REFERENCE_PMID, " pm "},
    {REFERENCE_ACCESSION, " ut "},
    {REFERENCE_FILE_KEY, " ut "},
    {},
};

static const struct reference_key ENDNOTE_KEYS[] = {
    {REFERENCE_TITLE, " %t "},       {REFERENCE_ABSTRACT, " %x "},
    {REFERENCE_AUTHOR, " %a "},      {REFERENCE_VENUE, " %j %b "},
    {REFERENCE_YEAR, " %d %8 "},     {REFERENCE_VOLUME, " %v "},
    {REFERENCE_ISSUE, " %n "},       {REFERENCE_PAGES, " %p "},
    {REFERENCE_TYPE, " %0 %9 "},     {REFERENCE_KEYWORDS, " %k "},
    {REFERENCE_DOI, " %r "},         {REFERENCE_URL, " %u "},
    {REFERENCE_DATABASE, " %~ %w "}, {REFERENCE_ACCESSION, " %m "},
    {REFERENCE_NOTE, " %z "},        {},
};

static const struct reference_key REFWORKS_KEYS[] = {
    {REFERENCE_TITLE, " t1 ot "},    {REFERENCE_ABSTRACT, " ab "},
    {REFERENCE_AUTHORS, " a1 "},     {REFERENCE_VENUE, " jf t2 jo "},
    {REFERENCE_YEAR, " yr fd "},     {REFERENCE_VOLUME, " vo "},
    {REFERENCE_ISSUE, " is "},       {REFERENCE_PAGES, " sp "},
    {REFERENCE_LAST_PAGE, " op "},   {REFERENCE_TYPE, " rt "},
    {REFERENCE_KEYWORDS, " k1 "},    {REFERENCE_DOI, " do "},
    {REFERENCE_PMID, " pmid "},      {REFERENCE_PMCID, " pmcid "},
    {REFERENCE_URL, " lk ul "},      {REFERENCE_FILE_KEY, " id "},
    {REFERENCE_DATABASE, " db ds "}, {REFERENCE_ACCESSION, " an "},
    {REFERENCE_NOTE, " no "},        {},
};

/* Ovid's short tags. Its long field names are column headings too. */
static const struct reference_key OVID_KEYS[] = {
    {REFERENCE_TITLE, " ti "},
    {REFERENCE_ABSTRACT, " ab "},
    {REFERENCE_AUTHOR, " fa "},
    {REFERENCE_SHORT_AUTHOR, " au "},
    {REFERENCE_VENUE, " jn bt "},
    {REFERENCE_CITATION, " so "},
    {REFERENCE_YEAR, " yr dp "},
    {REFERENCE_VOLUME, " vo vi "},
    {REFERENCE_ISSUE, " ip "},
    {REFERENCE_PAGES, " pg "},
    {REFERENCE_TYPE, " pt "},
    {REFERENCE_KEYWORDS, " kw "},
    {REFERENCE_DOI, " do di "},
    {REFERENCE_PMID, " pm "},
    {REFERENCE_DATABASE, " db "},
    {REFERENCE_ACCESSION, " ui "},
    {},
};

struct tag {
    const char *name;
    size_t length;
};

struct dialect {
    /* Returns the start of the value, or nullptr if the line has no tag. */
    const char *(*split)(const char *line, struct tag *tag);
    const struct reference_key *keys;
    const char *start_tag;
    const char *end_tag;               /* optional */
    const char *title_tag;             /* without an end tag, a second title also starts a record */
    const char *missing_start_message; /* if set, a record is a problem if it lacks the start tag that others have */
    const char *default_database;
    bool has_long_names;
};

struct entry {
    struct reference_mapping keys[REFERENCE_MAX_MAPPINGS];
    size_t key_count;
    const char *value, *end;
    size_t line;
    bool follows_blank;
};

/* The keys of a short tag. A file has few distinct tags, and searching the table for each line is slow. */
struct cached_tag {
    uint32_t name;
    size_t key_count;
    struct reference_mapping keys[REFERENCE_MAX_MAPPINGS];
};

struct scanner {
    struct cached_tag *cache; /* TAG_CACHE_SIZE entries */
    const struct dialect *dialect;
    struct reference_builder *builder;
    GArray *entries;     /* of the current record */
    int start, title;    /* their indexes in `entries`, or -1 */
    bool is_in_field;    /* an untagged line continues the last entry */
    bool follows_blank;  /* there was a blank line since the last entry */
    bool has_start_tags; /* anywhere in the text */
};

static const char *split_dashed(const char *line, struct tag *tag, size_t max_length)
{
    size_t length = 0;
    while (length < max_length && g_ascii_isalnum(line[length]))
        length++;
    size_t gap = strspn(line + length, " \t");
    const char *dash = line + length + gap;
    size_t dash_length = *dash == '-' ? 1 : strncmp(dash, "–", strlen("–")) == 0 ? strlen("–") : 0;
    bool is_aligned = length + gap == strlen("TY  ");
    bool is_unaligned = gap && length == 2 && g_ascii_isupper(line[0]) && !g_ascii_islower(line[1]);
    if (length < 2 || !g_ascii_isalpha(*line) || !dash_length || !(is_aligned || is_unaligned))
        return nullptr;
    *tag = (struct tag){line, length};
    return dash + dash_length;
}

static const char *split_ris(const char *line, struct tag *tag)
{
    return split_dashed(line + strspn(line, " \t"), tag, strlen("TY"));
}

static const char *split_nbib(const char *line, struct tag *tag)
{
    return g_ascii_isupper(line[0]) && g_ascii_isupper(line[1]) ? split_dashed(line, tag, strlen("PMID")) : nullptr;
}

static const char *split_pair(const char *line, struct tag *tag)
{
    *tag = (struct tag){line, 2};
    return !line[2] || g_ascii_isspace(line[2]) ? line + 2 : nullptr;
}

static const char *split_wos(const char *line, struct tag *tag)
{
    return g_ascii_isupper(line[0]) && (g_ascii_isupper(line[1]) || g_ascii_isdigit(line[1])) ? split_pair(line, tag)
                                                                                              : nullptr;
}

static const char *split_endnote(const char *line, struct tag *tag)
{
    line += strspn(line, " \t");
    return line[0] == '%' && g_ascii_isgraph(line[1]) ? split_pair(line, tag) : nullptr;
}

static const char *split_refworks(const char *line, struct tag *tag)
{
    const char *value = g_ascii_isupper(line[1]) ? skip_any_prefix(line, STRING_LIST("PMID ", "PMCID ")) : nullptr;
    *tag = (struct tag){line, strcspn(line, " \n")};
    return value ? value : split_wos(line, tag);
}

/* A record starts with "<1>", or in Embase's text with "RECORD 1". A field is "TI  - value", or a long name above an
 * indented value. */
static const char *split_ovid(const char *line, struct tag *tag)
{
    const char *number = skip_any_prefix(line, STRING_LIST("<", "RECORD ")), *end = strchrnul(line, '\n');
    if (g_ascii_isspace(*line))
        return nullptr;
    bool is_start = number && g_ascii_isdigit(*number) && number + strspn(number, G_CSET_DIGITS ". >") == end;
    *tag = is_start ? (struct tag){"<", 1} : (struct tag){line, end - line};
    const char *value = split_nbib(line, tag);
    return value ? value : end;
}

static bool is_tag(struct tag tag, const char *name)
{
    return name && strlen(name) == tag.length && g_ascii_strncasecmp(tag.name, name, tag.length) == 0;
}

static struct entry *get_entry(const struct scanner *scanner, int index)
{
    return &g_array_index(scanner->entries, struct entry, index);
}

static void join_wrapped_lines(char *text)
{
    char *end = text;
    for (; *text; text += *text == '\n' ? 1 + strspn(text + 1, " ") : 1)
        *end++ = (char)(*text == '\n' ? ' ' : *text);
    *end = '\0';
}

static void add_entry(const struct scanner *scanner, const struct entry *entry)
{
    g_autofree char *value = g_strstrip(g_strndup(entry->value, entry->end - entry->value));
    for (const struct reference_mapping *key = entry->keys; key < entry->keys + entry->key_count; key++) {
        bool is_list = key->field == REFERENCE_AUTHORS || key->field == REFERENCE_KEYWORDS;
        /* A list has either one item on each line, or separators and wrapped lines. */
        if (is_list && (strchr(value, ';') || scanner->dialect->keys == NBIB_KEYS))
            join_wrapped_lines(value);
        bool is_one_author = key->field == REFERENCE_AUTHORS && !scanner->dialect->has_long_names;
        g_autofree char *list = is_one_author ? g_strconcat(value, ";", nullptr) : nullptr;
        reference_builder_add(scanner->builder, key->field, key->rank, list ? list : value);
    }
}

/* Makes a record of the first `count` entries. */
static void close_record(struct scanner *scanner, int count)
{
    if (!count)
        return;
    for (int index = 0; index < count; index++)
        add_entry(scanner, get_entry(scanner, index));
    if (scanner->dialect->default_database)
        reference_builder_add(scanner->builder, REFERENCE_DATABASE, SIZE_MAX, scanner->dialect->default_database);
    size_t line = get_entry(scanner, 0)->line;
    if (count > RECORD_MAX_FIELDS) {
        reference_builder_add_problem(scanner->builder, line, "the record has more than 100,000 fields");
    } else if (scanner->dialect->missing_start_message && scanner->has_start_tags &&
               (scanner->start < 0 || scanner->start >= count)) {
        g_autofree char *excerpt = text_to_single_line(reference_builder_get_title(scanner->builder), EXCERPT_BYTES);
        g_autofree char *reason =
            g_strdup_printf("the record \"%s\" %s", excerpt, scanner->dialect->missing_start_message);
        reference_builder_add_problem(scanner->builder, line, reason);
    } else {
        reference_builder_end_record(scanner->builder, line);
    }
    g_array_remove_range(scanner->entries, 0, count);
    scanner->start = MAX(-1, scanner->start - count);
    scanner->title = MAX(-1, scanner->title - count);
}

/* The tag of the entry `first` is repeated. The next record starts at the last blank line since that entry, or here. */
static void close_at_repeat(struct scanner *scanner, int first)
{
    int count = (int)scanner->entries->len;
    if (!scanner->follows_blank && !scanner->dialect->end_tag)
        for (int index = first + 1; index < (int)scanner->entries->len; index++)
            if (get_entry(scanner, index)->follows_blank)
                count = index;
    close_record(scanner, count);
}

static size_t find_keys(const struct dialect *dialect, struct tag tag, struct reference_mapping *keys)
{
    if (!dialect->has_long_names || tag.length <= strlen("TI"))
        return reference_key_find(dialect->keys, tag.name, tag.length, keys);
    char name[CSV_HEADING_BYTES];
    g_autofree char *heading = g_strndup(tag.name, tag.length);
    csv_normalize_heading(heading, name);
    return reference_key_find(HEADING_KEYS, name, strlen(name), keys);
}

static void set_entry_keys(struct scanner *scanner, struct tag tag, struct entry *entry)
{
    uint32_t name = 0;
    if (tag.length > sizeof name) {
        entry->key_count = find_keys(scanner->dialect, tag, entry->keys);
        return;
    }
    memcpy(&name, tag.name, tag.length);
    struct cached_tag *cached = &scanner->cache[name % TAG_CACHE_SIZE];
    if (cached->name != name) {
        cached->name = name;
        cached->key_count = find_keys(scanner->dialect, tag, cached->keys);
    }
    entry->key_count = cached->key_count;
    memcpy(entry->keys, cached->keys, sizeof entry->keys);
}

static void read_tagged_line(struct scanner *scanner, struct tag tag, struct entry entry)
{
    const struct dialect *dialect = scanner->dialect;
    scanner->is_in_field = false;
    if (is_tag(tag, dialect->end_tag)) {
        close_record(scanner, (int)scanner->entries->len);
        return;
    }
    int *unique_index = is_tag(tag, dialect->start_tag)   ? &scanner->start
                        : is_tag(tag, dialect->title_tag) ? &scanner->title
                                                          : nullptr;
    if (unique_index && *unique_index >= 0)
        close_at_repeat(scanner, *unique_index);
    if (unique_index)
        *unique_index = (int)scanner->entries->len;
    set_entry_keys(scanner, tag, &entry);
    if (!unique_index && (!entry.key_count || scanner->entries->len > RECORD_MAX_FIELDS))
        return;
    entry.follows_blank = scanner->follows_blank;
    g_array_append_val(scanner->entries, entry);
    scanner->is_in_field = true;
    scanner->follows_blank = false;
}

static void read_tagged(struct reference_builder *builder, const char *text, const struct dialect *dialect)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(struct entry));
    g_autofree struct cached_tag *cache = g_new0(struct cached_tag, TAG_CACHE_SIZE);
    struct scanner scanner = {cache, dialect, builder, entries, .start = -1, .title = -1};
    scanner.has_start_tags = strstr(text, dialect->start_tag);
    size_t line = 1;
    for (const char *cursor = text, *end; *cursor && !reference_builder_is_full(builder);
         cursor = end + (*end == '\n'), line++) {
        end = strchrnul(cursor, '\n');
        struct tag tag;
        const char *value = dialect->split(cursor, &tag);
        if (value)
            read_tagged_line(&scanner, tag, (struct entry){.value = value, .end = end, .line = line});
        else if (cursor + strspn(cursor, " \t") == end)
            scanner.follows_blank = true;
        else if (scanner.is_in_field)
            get_entry(&scanner, (int)entries->len - 1)->end = end;
    }
    size_t open_line = entries->len && dialect->end_tag ? get_entry(&scanner, 0)->line : 0;
    close_record(&scanner, (int)entries->len);
    if (open_line)
        reference_builder_add_problem(builder, open_line,
                                      "the last record has no ER line, so the file may be truncated");
}

void references_read_ris(struct reference_builder *builder, const char *text)
{
    read_tagged(builder, text, &(struct dialect){split_ris, RIS_KEYS, "TY", .end_tag = "ER"});
}

void references_read_nbib(struct reference_builder *builder, const char *text)
{
    read_tagged(builder, text, &(struct dialect){split_nbib, NBIB_KEYS, "PMID", .title_tag = "TI"});
}

void references_read_wos(struct reference_builder *builder, const char *text)
{
    read_tagged(builder, text, &(struct dialect){split_wos, WOS_KEYS, "PT", .end_tag = "ER"});
}

void references_read_endnote(struct reference_builder *builder, const char *text)
{
    read_tagged(builder, text,
                &(struct dialect){split_endnote, ENDNOTE_KEYS, "%0", .title_tag = "%T",
                                  .missing_start_message =
                                      "has no type, as the others do; add a line such as %0 Journal Article"});
}

void references_read_refworks(struct reference_builder *builder, const char *text)
{
    read_tagged(builder, text, &(struct dialect){split_refworks, REFWORKS_KEYS, "RT", .title_tag = "T1"});
}

/* Only Ovid MEDLINE has the field "Unique Identifier", and its exports may omit the database's name. */
void references_read_ovid(struct reference_builder *builder, const char *text)
{
    read_tagged(builder, text,
                &(struct dialect){split_ovid, OVID_KEYS, "<", .default_database = "MEDLINE", .has_long_names = true});
}
