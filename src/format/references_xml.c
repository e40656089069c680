/* EndNote XML and PubMed XML. Each record is parsed alone, so a malformed one does not affect the others. */
#include "format/reference_readers.h"
#include "format/scan.h"
#include "format/xml.h"

constexpr ptrdiff_t RECORD_MAX_BYTES = 16 << 20;

/* In order of preference. */
struct path_key {
    const char *path;
    enum reference_field field;
};

static const struct path_key ENDNOTE_XML_KEYS[] = {
    {"title", REFERENCE_TITLE},
    {"abstract", REFERENCE_ABSTRACT},
    {"authors/author", REFERENCE_AUTHOR},
    {"secondary-title", REFERENCE_VENUE},
    {"full-title", REFERENCE_VENUE},
    {"year", REFERENCE_YEAR},
    {"date", REFERENCE_YEAR},
    {"volume", REFERENCE_VOLUME},
    {"number", REFERENCE_ISSUE},
    {"issue", REFERENCE_ISSUE},
    {"pages", REFERENCE_PAGES},
    {"custom7", REFERENCE_PAGES},
    {"work-type", REFERENCE_TYPE},
    {"keyword", REFERENCE_KEYWORDS},
    {"electronic-resource-num", REFERENCE_DOI},
    {"url", REFERENCE_URL},
    {"rec-number", REFERENCE_FILE_KEY},
    {"remote-database-name", REFERENCE_DATABASE},
    {"remote-database-provider", REFERENCE_DATABASE},
    {"accession-num", REFERENCE_ACCESSION},
    {"custom2", REFERENCE_SCOPUS_NUMBER},
    {"custom5", REFERENCE_EMBASE_NUMBER},
    {"notes", REFERENCE_NOTE},
    {"research-notes", REFERENCE_NOTE},
    {},
};

static const struct path_key PUBMED_KEYS[] = {
    {"MedlineCitation/PMID", REFERENCE_PMID},
    {"BookDocument/PMID", REFERENCE_PMID},
    {"ArticleTitle", REFERENCE_TITLE},
    {"VernacularTitle", REFERENCE_TITLE},
    {"Book/BookTitle", REFERENCE_TITLE},
    {"OtherAbstract", REFERENCE_ABSTRACT},
    {"Journal/Title", REFERENCE_VENUE},
    {"MedlineTA", REFERENCE_VENUE},
    {"Book/BookTitle", REFERENCE_VENUE},
    {"PubDate/Year", REFERENCE_YEAR},
    {"PubDate/MedlineDate", REFERENCE_YEAR},
    {"Volume", REFERENCE_VOLUME},
    {"Issue", REFERENCE_ISSUE},
    {"StartPage", REFERENCE_PAGES},
    {"MedlinePgn", REFERENCE_PAGES},
    {"EndPage", REFERENCE_LAST_PAGE},
    {"PublicationType", REFERENCE_TYPE},
    {"CollectiveName", REFERENCE_ORGANIZATION},
    {"Keyword", REFERENCE_KEYWORDS},
    {"DescriptorName", REFERENCE_KEYWORDS},
    {"PubmedData/ArticleIdList/ArticleId", REFERENCE_PMCID},
    {},
};

struct record_reader {
    struct reference_builder *builder;
    GString *abstract, *author;
    bool is_work_cited; /* the current Reference element has given an id */
};

static void add_matching_fields(struct reference_builder *builder, const struct path_key *keys,
                                const struct xml_element *element)
{
    for (const struct path_key *key = keys; key->path; key++)
        if (xml_matches_path(element, key->path))
            reference_builder_add(builder, key->field, 1 + key - keys, element->text);
}

static bool has_attribute_value(const struct xml_element *element, const char *name, const char *value)
{
    return g_strcmp0(xml_get_attribute(element, name), value) == 0;
}

static bool add_endnote_element(void *data, const struct xml_element *element, GError **error)
{
    struct reference_builder *builder = ((struct record_reader *)data)->builder;
    if (xml_matches_path(element, "ref-type") && xml_get_attribute(element, "name"))
        reference_builder_add(builder, REFERENCE_TYPE, 0, xml_get_attribute(element, "name"));
    add_matching_fields(builder, ENDNOTE_XML_KEYS, element);
    return true;
}

static void add_author_part(struct record_reader *reader, const struct xml_element *element)
{
    if (xml_matches_path(element, "LastName"))
        g_string_assign(reader->author, element->text);
    else if (xml_matches_path(element, "ForeName") ||
             (xml_matches_path(element, "Initials") && !strchr(reader->author->str, ',')))
        g_string_append_printf(reader->author, ", %s", element->text);
}

static void add_cited_work(struct record_reader *reader, const struct xml_element *element)
{
    bool is_pmid = has_attribute_value(element, "IdType", "pubmed");
    if (reader->is_work_cited || (!is_pmid && !has_attribute_value(element, "IdType", "doi")))
        return;
    g_autofree char *id = g_strconcat(is_pmid ? "pmid:" : "", element->text, nullptr);
    reference_builder_add(reader->builder, REFERENCE_CITED_WORKS, 0, id);
    reader->is_work_cited = true;
}

static bool add_pubmed_element(void *data, const struct xml_element *element, GError **error)
{
    struct record_reader *reader = data;
    struct reference_builder *builder = reader->builder;
    add_matching_fields(builder, PUBMED_KEYS, element);
    if (xml_matches_path(element->parent, "Author")) {
        add_author_part(reader, element);
    } else if (xml_matches_path(element, "Author")) {
        if (!has_attribute_value(element->parent, "Type", "editors"))
            reference_builder_add(builder, REFERENCE_AUTHOR, 0, reader->author->str);
        g_string_truncate(reader->author, 0);
    } else if (xml_matches_path(element, "Abstract/AbstractText")) {
        const char *label = xml_get_attribute(element, "Label");
        g_string_append_printf(reader->abstract, "%s%s%s ", label ? label : "", label ? ": " : "", element->text);
    } else if (xml_matches_path(element, "Abstract")) {
        reference_builder_add(builder, REFERENCE_ABSTRACT, 0, reader->abstract->str);
    } else if (xml_matches_path(element, "Reference/ArticleIdList/ArticleId")) {
        add_cited_work(reader, element);
    } else if (xml_matches_path(element, "Reference")) {
        reader->is_work_cited = false;
    } else if (has_attribute_value(element, "IdType", "doi") || has_attribute_value(element, "EIdType", "doi")) {
        reference_builder_add(builder, REFERENCE_DOI, 0, element->text);
    } else if (has_attribute_value(element, "RefType", "RetractionIn")) {
        reference_builder_add(builder, REFERENCE_RETRACTED, 0, "true");
    } else if (xml_matches_path(element, "BookDocument/ArticleTitle") || xml_matches_path(element, "BookDocument")) {
        reference_builder_add(builder, REFERENCE_TYPE, 0,
                              xml_matches_path(element, "BookDocument") ? "book" : "chapter");
    }
    return true;
}

/* Returns the next start tag with one of the names, or the end of the text. */
static const char *find_start_tag(const char *text, const char *const *names)
{
    for (; *(text = strchrnul(text, '<')); text++) {
        const char *end = text[1] == **names ? skip_any_prefix(text + 1, names) : nullptr;
        if (end && *end && strchr("> \n", *end))
            break;
    }
    return text;
}

static bool read_record(struct reference_builder *builder, const char *start, const char *next, xml_visitor *visit,
                        GError **error)
{
    g_autofree char *end_tag = g_strdup_printf("</%.*s>", (int)strcspn(start + 1, "> \n"), start + 1);
    const char *end = memmem(start, next - start, end_tag, strlen(end_tag));
    if (!end)
        return error_set(error, ERROR_INVALID, "the record is not closed with %s", end_tag);
    end += strlen(end_tag);
    if (end - start > RECORD_MAX_BYTES)
        return error_set(error, ERROR_TOO_LARGE, "the record is larger than %td MiB", RECORD_MAX_BYTES >> 20);
    g_autoptr(GString) abstract = g_string_new(nullptr), author = g_string_new(nullptr);
    return xml_read(start, end - start, nullptr, visit, &(struct record_reader){builder, abstract, author}, &(size_t){},
                    error);
}

static void read_records(struct reference_builder *builder, const char *text, const char *const *names,
                         xml_visitor *visit)
{
    size_t line = 1;
    for (const char *start = find_start_tag(text, names), *next; *start && !reference_builder_is_full(builder);
         start = next) {
        next = find_start_tag(start + 1, names);
        line += count_newlines(&text, start);
        g_autoptr(GError) error = nullptr;
        if (read_record(builder, start, next, visit, &error))
            reference_builder_end_record(builder, line);
        else
            reference_builder_add_problem(builder, line, error->message);
    }
}

void references_read_endnote_xml(struct reference_builder *builder, const char *text)
{
    read_records(builder, text, STRING_LIST("record"), add_endnote_element);
}

void references_read_pubmed_xml(struct reference_builder *builder, const char *text)
{
    read_records(builder, text, STRING_LIST("PubmedArticle", "PubmedBookArticle"), add_pubmed_element);
}
