/* Recognizes common file formats that Spoor reads neither as references nor as a graph, for error messages. */
#pragma once

#include <glib.h>

/* Whether the text has too many control characters to be text. */
bool file_type_is_binary_text(const char *text);

/* Each returns a noun phrase such as "a PDF", or nullptr. */
const char *file_type_describe_binary(GBytes *bytes);
const char *file_type_describe_text(const char *text);

struct file_signature {
    const char *description; /* nullptr ends a table */
    const char *pattern;     /* a regular expression, in multi-line mode */
    GRegex *compiled;
};

/* The description of the first signature that matches the start of the text, or nullptr. */
const char *file_type_match_signatures(struct file_signature *signatures, const char *text);
