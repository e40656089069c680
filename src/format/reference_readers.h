/* The readers of the reference formats. Their text is UTF-8, with newlines and tabs as its only control characters. */
#pragma once

#include "format/csv.h"
#include "format/reference_builder.h"

typedef void reference_reader(struct reference_builder *builder, const char *text);

reference_reader references_read_ris, references_read_nbib, references_read_wos, references_read_endnote,
    references_read_refworks, references_read_ovid, references_read_bibtex, references_read_endnote_xml,
    references_read_pubmed_xml, references_read_ids;

/* Describes a text that references_read_ids would turn into false titles, or returns nullptr. */
const char *references_describe_unsupported_text(const char *text);

/* `reader` is at the header. Returns the format's name. */
const char *references_read_table(struct reference_builder *builder, struct csv_reader *reader);
csv_row_predicate references_is_header;

/* Web of Science uses the same tags in its text and in its tab-delimited files. */
extern const struct reference_key WOS_KEYS[];
/* Normalized column headings. Ovid's long field names are among them. */
extern const struct reference_key HEADING_KEYS[];
