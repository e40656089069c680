/* Field-by-field comparison of two fingerprints. */
#pragma once

#include "dedupe/fingerprint.h"

enum agreement : uint8_t { FIELD_DIFFERENT, FIELD_UNKNOWN, FIELD_SAME };

enum title_similarity : uint8_t {
    TITLE_UNKNOWN,
    TITLE_DIFFERENT,
    TITLE_RELATED,    /* most words are shared */
    TITLE_CONTAINED,  /* one is the other with more words, such as a subtitle */
    TITLE_MISSPELLED, /* they differ only in single letters of long words */
    TITLE_EQUAL,
};

struct similarity {
    enum title_similarity title;
    bool is_title_numbered_differently; /* "Part 1" and "Part 2", "CD4+" and "CD4-" */
    enum agreement doi, pmid, authors, venue, volume, issue;
    enum agreement year;  /* unknown also for consecutive years: online and in print */
    enum agreement pages; /* same: the first page is; different: the ranges are comparable and disjoint */
    bool is_year_consecutive;
};

struct similarity similarity_compute(const struct fingerprint *a, const struct fingerprint *b);
