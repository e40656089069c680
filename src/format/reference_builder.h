/* Makes records from the raw fields that the readers of reference files find. */
#pragma once

#include "base/json.h"

constexpr int REFERENCES_MAX_RECORDS = 200'000; /* including problems */

/* Starts the note in which an exported reference keeps its node's id, step and seed, as JSON. */
#define REFERENCE_NOTE_PREFIX "Spoor: "

enum reference_field : uint8_t {
    REFERENCE_TITLE,
    REFERENCE_ABSTRACT,
    REFERENCE_VENUE,
    REFERENCE_CITATION, /* a venue, perhaps followed by year, volume, issue and pages */
    REFERENCE_YEAR,     /* any date */
    REFERENCE_VOLUME,
    REFERENCE_ISSUE,
    REFERENCE_PAGES, /* a range, a first page or an article number */
    REFERENCE_LAST_PAGE,
    REFERENCE_TYPE,
    REFERENCE_RETRACTED,
    REFERENCE_DOI,
    REFERENCE_PMID,
    REFERENCE_PMCID,
    REFERENCE_URL,
    REFERENCE_LABEL,
    REFERENCE_NODE_ID,  /* always becomes the record's id */
    REFERENCE_LOCAL_ID, /* becomes the id if there is no DOI or PMID */
    REFERENCE_FILE_KEY, /* identifies the record only within its file */
    REFERENCE_DATABASE,
    REFERENCE_ACCESSION,     /* a PMID if it has that prefix, or if the database is PubMed */
    REFERENCE_SCOPUS_NUMBER, /* a PMID if the database is Scopus */
    REFERENCE_EMBASE_NUMBER, /* a PMID if the database is Embase */
    REFERENCE_NOTE,          /* may contain a label, a DOI or a PMID */
    REFERENCE_REVIEWER_NOTE,
    /* These accumulate. */
    REFERENCE_AUTHOR,
    REFERENCE_SHORT_AUTHOR, /* used if the record has no REFERENCE_AUTHOR */
    REFERENCE_ORGANIZATION, /* an author whose name is never inverted */
    REFERENCE_AUTHORS,      /* a list; only the best key is used */
    REFERENCE_KEYWORDS,
    REFERENCE_CITED_WORKS,
    REFERENCE_FIELD_COUNT
};

/* A format's names for a field. A table ends with an entry without names. Earlier names are preferred to later ones. */
struct reference_key {
    enum reference_field field;
    const char *names; /* in lower case, each enclosed in spaces */
};

/* A name's field, and its position in the table. */
struct reference_mapping {
    enum reference_field field;
    size_t rank;
};

constexpr size_t REFERENCE_MAX_MAPPINGS = 2;

/* Finds the fields that `name` stands for, in any case, and returns their number. */
size_t reference_key_find(const struct reference_key *keys, const char *name, size_t length,
                          struct reference_mapping mappings[static REFERENCE_MAX_MAPPINGS]);

struct reference_builder;

struct reference_builder *reference_builder_new(void);
void reference_builder_free(struct reference_builder *builder);
typedef struct reference_builder ReferenceBuilder;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReferenceBuilder, reference_builder_free)

/* Adds a field to the current record. The value with the lowest `rank` is kept. Empty and invalid values are ignored.
 */
void reference_builder_add(struct reference_builder *builder, enum reference_field field, size_t rank,
                           const char *value);
/* The current record's title, or "". */
const char *reference_builder_get_title(const struct reference_builder *builder);
/* Ends the current record, and lists it as a record or as a problem. */
void reference_builder_end_record(struct reference_builder *builder, size_t line);
/* Discards the current record's fields, and lists a problem. */
void reference_builder_add_problem(struct reference_builder *builder, size_t line, const char *reason);

/* Adds `line_count` to all later line numbers, for a reader that gets a part of the file. */
void reference_builder_skip_lines(struct reference_builder *builder, size_t line_count);
/* Whether there are more than REFERENCES_MAX_RECORDS records and problems. Readers then stop. */
bool reference_builder_is_full(const struct reference_builder *builder);
/* Returns the document that references_read describes. */
json_t *reference_builder_to_json(const struct reference_builder *builder, const char *format);
