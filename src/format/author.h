/* Authors' names. */
#pragma once

#include <glib.h>

/* Returns `name` as "Family, Given", to be freed: "Norman Myers" and "Myers N" become "Myers, Norman" and "Myers, N".
 * The name of an organization, a name of one word and a name with a comma are returned unchanged.
 * As in EndNote, a trailing comma marks any other name as an organization. */
char *author_format(const char *name);

/* Splits a list of names such as "Doe, J.; Roe, R.", "Doe J, Roe R" or "Doe, J., Roe, R. & Poe, P.". */
GStrv author_split_list(const char *names);

/* Whether the word is a prefix of a family name, such as "van" or "De". */
bool author_is_particle(const char *word, size_t length);
/* Whether the word is "Jr", "III" or the like. */
bool author_is_suffix(const char *word, size_t length);
