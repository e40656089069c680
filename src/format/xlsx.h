/* Reads Excel workbooks (Office Open XML) by converting their sheets to CSV. */
#pragma once

#include "base/error.h"

constexpr int XLSX_MAX_SHEETS = 100;

struct xlsx_sheet {
    char *name;
    char *csv; /* line N is row N, so a line break in a cell becomes a form feed */
};

/* Sets *result to an array of the visible sheets, in order, or leaves it nullptr if the zip archive is not a workbook.
 * `limit` applies to the XML of all sheets together, and again to their CSV. */
[[nodiscard]] bool xlsx_read(GBytes *archive, size_t limit, GPtrArray **result, GError **error);
