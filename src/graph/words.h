/* Tokenizes text in any script, and assigns an index to each word stem. */
#pragma once

#include "graph/record.h"
#include "graph/terms.h"

/* Spellings beyond this number are ignored. */
constexpr uint32_t VOCABULARY_MAX_WORDS = 1 << 22;

struct vocabulary;

struct vocabulary *vocabulary_new();
void vocabulary_free(struct vocabulary *vocabulary);

/* The case-folded and stemmed words of valid UTF-8, added to those of `existing_terms` (which may be nullptr).
 * Returns nullptr if there are no words. */
struct terms *vocabulary_read(struct vocabulary *vocabulary, const char *text, const struct terms *existing_terms);

/* The fields of a bibliographic record's terms. Pairs, names and years are hashed to 16 bits, so they are not words. */
enum record_field {
    FIELD_WORDS,
    FIELD_PAIRS, /* of adjacent words */
    FIELD_TITLE, /* the words of the attribute `title`, or else of the first line */
    FIELD_NAMES, /* of the authors and the venue */
    FIELD_YEAR,
    RECORD_FIELD_COUNT,
};

/* The words of record->text, which is not nullptr. The other fields follow if the record is bibliographic: it is
 * imported, or it has the attribute `year` or `authors`. */
struct terms *vocabulary_read_record(struct vocabulary *vocabulary, const struct record *record, bool is_imported);

/* vocabulary_read in two steps, so that a worker can run the expensive first one. The intermediate string is valid
 * UTF-8, freed with g_free: for each spelling its count as one character, the spelling and a space. */
char *words_count(const char *text);
struct terms *vocabulary_read_counted(struct vocabulary *vocabulary, const char *word_counts);

uint32_t vocabulary_get_size(const struct vocabulary *vocabulary);
/* The first spelling of `word` that was read, in lower case. */
const char *vocabulary_get_spelling(const struct vocabulary *vocabulary, uint32_t word);
