/* Finds the word that a user mistyped. */
#pragma once

/* The choice that differs from `word` by at most two edits and by at most a third of its length, ignoring case.
 * Null if there is none. `choices` is null-terminated. */
const char *find_near_miss(const char *word, const char *const *choices);
