/* Serializes a finished analysis as JSON and as CSV, in the formats of docs/toolbox.md. */
#pragma once

#include <stdio.h>

#include "analysis/analysis.h"

json_t *analysis_get_result(const struct analysis *analysis);

struct row_filter {
    uint32_t after, limit;
    const char *label; /* a value of LABEL_COLUMN, "none", or nullptr for any */
    uint32_t group;    /* NO_GROUP for any */
};
json_t *analysis_list_rows(const struct analysis *analysis, struct row_filter filter);
/* `ids` is an array of strings. */
json_t *analysis_find_rows(const struct analysis *analysis, const json_t *ids);

/* Writes at most `limit` rows from index `first`, with the header before row 0. Returns whether more rows follow. */
bool analysis_write_csv(const struct analysis *analysis, uint32_t first, uint32_t limit, FILE *out);

constexpr int NUMBER_BYTES = 32;
/* Formats `number` with ten digits into `text`, and returns `text`. Infinity is "inf", and NAN is empty. */
const char *format_number_cell(double number, char text[NUMBER_BYTES]);
