/* Shortens a long text to the passages that are most relevant to a query. */
#pragma once

#include <stddef.h>

/* Returns at most `max_bytes` of `text`, to be freed: its start, and then the passages that have the most of the
 * query's words, in their original order. An ellipsis marks each gap. */
char *select_passages(const char *text, const char *query, size_t max_bytes);
