/* What the readers of node tables, edge lists, adjacency lists and matrices share. */
#pragma once

#include "base/json.h"
#include "format/csv.h"

/* Whether the row is a comment, or repeats the header, as in joined files. `header_start` may be nullptr. */
bool graph_row_is_ignored(const struct csv_row *row, const char *header_start);
/* Whether the row starts with two ids. Between spaces, only a weight or networkx's attributes may follow them. */
bool graph_row_is_edge(const struct csv_row *row);

/* How many of the leading rows are edges with this separator. */
int graph_count_edge_rows(const char *text, char separator);
/* The separator that gives the most edges, or else the most rows with several cells. */
char graph_detect_separator(const char *text);

/* The leading rows of a table, without comments and malformed rows. */
struct table_sample {
    struct csv_row rows[CSV_SAMPLE_ROWS];
    size_t count;
    bool is_complete; /* the table has no other rows */
};

/* Skips the rows before `first_line`. */
void table_sample_read(struct table_sample *sample, const char *text, char separator, size_t first_line);
void table_sample_clear(struct table_sample *sample);
typedef struct table_sample TableSample;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TableSample, table_sample_clear)

/* Whether a row from `first_row` on has `value` in that column. */
bool table_sample_contains(const struct table_sample *sample, size_t first_row, int column, const char *value);
/* Whether no value occurs twice in the first column, from `first_row` on. */
bool table_sample_has_unique_keys(const struct table_sample *sample, size_t first_row);

/* The column that a heading, in any case, or a number from 1 names; or -1. `header` may be nullptr. */
int graph_find_column(const struct csv_row *header, const char *name);

/* A TablePreview of the API. A column that is not in use is -1. */
json_t *table_sample_to_json(const struct table_sample *sample, bool has_header, int source_column, int target_column,
                             int id_column);
