/* Finds the edge lists without known headings that the default reading would probably get wrong. */
#pragma once

#include "format/graph_table.h"

struct edge_guess {
    const struct table_sample *sample;
    bool has_header;
    int source_column, target_column;
    bool is_header_settled, are_columns_settled, is_format_settled; /* by the user's options */
};

/* Returns nullptr if the table is clear. Otherwise it sets `guess` to the most likely reading, and returns a message,
 * to be freed, that names the options which settle it. */
char *edge_ambiguity_describe(struct edge_guess *guess);
