/* The readers of the graph formats. Each adds UTF-8 text to an unfinished dataset. */
#pragma once

#include "base/json.h"
#include "format/graph_options.h"
#include "graph/dataset.h"

struct graph_input {
    struct dataset *dataset;
    const struct graph_options *options;
    json_t *preview; /* receives "ambiguity", "edge_table" and "node_table" */
    char *text;      /* a reader may modify it */
    size_t line;     /* on failure, the line at fault, or 0 */
};

typedef bool graph_reader(struct graph_input *input, GError **error);

graph_reader graph_read_nodes, graph_read_edges, graph_read_adjacency_list, graph_read_matrix, graph_read_xml,
    graph_read_gml, graph_read_pajek;

bool graph_is_matrix(const char *text);
bool graph_is_adjacency_list(const char *text);
