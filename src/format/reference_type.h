/* Publication types: the values of a record's `type` attribute. */
#pragma once

struct reference_type {
    const char *name;
    const char *ris_type, *bibtex_type;
    const char *bibtex_venue_field;
    const char *aliases; /* its names in indexes and file formats: lower case, each enclosed in spaces */
};

/* The type that an index or a file format calls `name`, such as "journal-article", "CHAP" or "Thesis; Review".
 * Returns nullptr if `name` is nullptr or unknown. */
const struct reference_type *reference_type_find(const char *name);

/* The name of that type, or nullptr. */
const char *reference_type_parse(const char *name);
