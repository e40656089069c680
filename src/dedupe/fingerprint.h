/* The bibliographic fields of a record in a compact, normalized form. A field that is unknown is 0. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

constexpr size_t FINGERPRINT_MAX_AUTHORS = 6;
constexpr size_t FINGERPRINT_NAME_WORDS = 3;
constexpr size_t FINGERPRINT_VENUE_WORDS = 8;
constexpr size_t FINGERPRINT_VENUE_LETTERS = 3;
constexpr size_t FINGERPRINT_TITLE_BYTES = 400;

/* Versions of one study that are distinct records. */
enum publication_kind : uint8_t {
    PUBLICATION_UNKNOWN,
    PUBLICATION_REGULAR,
    PUBLICATION_PREPRINT,
    PUBLICATION_THESIS,
    PUBLICATION_ABSTRACT,
};

struct fingerprint {
    uint64_t doi_hash;
    uint32_t pmid;
    uint32_t volume, issue;
    uint32_t first_page, last_page;
    uint16_t year;
    char page_letter; /* of "S12", "e1001" or "100A", in lower case */
    enum publication_kind kind;
    bool is_in_supplement;
    bool is_notice; /* an erratum, a comment or a reply, which repeats the title of another paper */
    uint8_t author_count;
    uint8_t venue_word_count;
    uint8_t long_word_count;     /* title words of more than three letters */
    uint8_t specific_word_count; /* title words other than "editorial", "letter", "of" and the like */
    uint16_t authors[FINGERPRINT_MAX_AUTHORS][FINGERPRINT_NAME_WORDS]; /* word hashes, the family name's first */
    char venue[FINGERPRINT_VENUE_WORDS][FINGERPRINT_VENUE_LETTERS];    /* word prefixes, not terminated */
    char title[];                                                      /* lower-case words, separated by spaces */
};

/* Reads the attributes title, authors, year, venue, volume, issue, pages, type, doi and pmid. Free it with g_free. */
struct fingerprint *fingerprint_new(const json_t *attrs);
