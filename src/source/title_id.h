/* A source that can search also accepts ids of the forms title:TEXT and title/YEAR:TEXT. */
#pragma once

#include "graph/record.h"

/* `year` may be 0. The caller frees the result. */
char *title_id_format(const char *title, int year);
/* The title within such an id, or nullptr for any other id. `year` may be nullptr. */
const char *title_id_parse(const char *id, int *year);
/* Whether the record's title, or else its text, equals `title`, and the years differ by at most 1 if both are known. */
bool title_matches_record(const char *title, int year, const struct record *record);
