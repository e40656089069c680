/* A user's regular expression: PCRE2, Unicode-aware, ignoring case, and bounded in time and memory. */
#pragma once

#include "base/error.h"

constexpr int PATTERN_MAX_BYTES = 16384;
constexpr int PATTERN_MAX_MS = 1000;

struct pattern;

[[nodiscard]] struct pattern *pattern_new(const char *expression, GError **error);
/* Matches any of the words or phrases, which are plain text, at the start of a word. */
[[nodiscard]] struct pattern *pattern_new_keywords(const char *const *keywords, GError **error);
void pattern_free(struct pattern *pattern);

/* Counts matches in valid UTF-8, up to `max_count`. Returns -1 if a time or memory limit is exceeded.
 * Any thread may call it. */
int pattern_count_matches(const struct pattern *pattern, const char *text, int max_count, GError **error);
