/* Finds an edge list's separator, header, and source and target columns. */
#pragma once

#include "format/graph_readers.h"

struct edge_layout {
    char separator;
    const char *header_start; /* set if the columns were found by their headings */
    size_t header_width;
    size_t first_line; /* of the edges */
    int source_column, target_column;
    bool has_chosen_columns;
};

/* Fails if the options do not fit the table, or if the table is ambiguous and the options reject that. */
[[nodiscard]] bool edge_layout_detect(struct graph_input *input, struct edge_layout *layout, GError **error);

/* Whether the table has headings such as source and target. */
bool edge_layout_has_known_header(const char *text);
