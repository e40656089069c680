/* What the `graph` source and `spoor serve` both report about a dataset's nodes. */
#pragma once

#include "base/fields.h"
#include "graph/dataset.h"

/* The columns that a preview shows: those that identify a paper, and the named ones. Of uint32_t. */
GArray *graph_get_preview_columns(const struct dataset *dataset, const char *const *names);

/* A node's cells, with an array for each that has several values; nullptr if all are empty.
 * If `columns` is nullptr, all columns are used. */
json_t *graph_get_attrs(const struct dataset *dataset, node_t node, const GArray *columns);
