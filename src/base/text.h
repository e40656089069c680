/* Decoding bytes to UTF-8, and preparing UTF-8 for display or comparison. The caller frees returned strings. */
#pragma once

#include "base/error.h"

/* Valid UTF-8 without a byte order mark or NUL. `charset` is the declared encoding, or null to detect it.
 * Bytes that are invalid in the encoding become U+FFFD. */
[[nodiscard]] char *text_decode(const char *bytes, size_t size, const char *charset, GError **error);

/* The length of the longest prefix of `text` that has at most `max_bytes` and ends at a character boundary. */
size_t text_get_prefix_length(const char *text, size_t max_bytes);

/* A valid copy with spaces for control characters. Beyond `max_bytes` it is truncated, and ends in an ellipsis. */
char *text_to_single_line(const char *text, size_t max_bytes);

/* Lower-case letters and digits without accents, with one space between words. It is for comparing titles. */
char *text_normalize_for_matching(const char *text);
