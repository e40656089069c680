/* Converts nodes to rows: Spoor's own columns, then one column for each attribute. */
#pragma once

#include "format/export.h"

constexpr int EXPORT_MAX_ATTRIBUTES = 1000; /* further attributes share one column, as JSON */

/* Each type can represent the values of the preceding ones. */
enum column_type : uint8_t { COLUMN_INTEGER, COLUMN_REAL, COLUMN_STRING };

struct export_columns;

/* Iterates over the nodes once to find the columns. With `is_reference_table`, authors are written as "Family, Given",
 * and a table with titles always has abstracts, as screening tools expect. */
[[nodiscard]] struct export_columns *export_columns_new(const struct export_input *input, bool is_reference_table,
                                                        GError **error);
void export_columns_free(struct export_columns *columns);
typedef struct export_columns ExportColumns;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExportColumns, export_columns_free)

size_t export_columns_get_count(const struct export_columns *columns);
/* Names are unique, ignoring case. The first is "id". */
const char *export_columns_get_name(const struct export_columns *columns, size_t index);
enum column_type export_columns_get_type(const struct export_columns *columns, size_t index);
/* Whether all cells are ASCII. */
bool export_columns_is_ascii(const struct export_columns *columns);

/* Returns a cell for each column, nullptr where it is empty, valid until the next call. */
const char **export_columns_make_row(struct export_columns *columns, const struct export_node *node);

/* Appends a value as text. `separator` joins the items of an array. */
void export_append_value(GString *text, const json_t *value, const char *separator);
/* The attribute `abstract`, or else the node's text without its title. Borrowed, and never nullptr. */
const char *export_get_abstract(const struct export_node *node, const char *title);
/* The attribute `authors` as an array of "Family, Given". */
json_t *export_format_authors(const json_t *authors);

/* The node's decisions in the notation of Rayyan's notes, which the caller frees; nullptr if it has none. */
char *export_format_decisions(const struct export_node *node);
