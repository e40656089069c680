/* The flags that say how to read a graph's files, and the upload of those files. */
#pragma once

#include "cli/client.h"
#include "format/graph_files.h"

#define GRAPH_OPTION_ENTRY(options, flag, option, help, argument)                                                      \
    {flag, 0, 0, G_OPTION_ARG_STRING, &(options).values[GRAPH_OPTION_##option], help, argument}

/* Entries of a GOptionEntry array that fill the struct graph_options `options`. */
#define GRAPH_OPTION_ENTRIES(options)                                                                                  \
    GRAPH_OPTION_ENTRY(options, "graph-format", FORMAT,                                                                \
                       "edge-list, adjacency-list, matrix, graphml, gexf, gml or pajek (detected)", "NAME"),           \
        GRAPH_OPTION_ENTRY(options, "header", HEADER, "Whether the edge list has a header (detected)", "yes|no"),      \
        GRAPH_OPTION_ENTRY(options, "source-column", SOURCE_COLUMN,                                                    \
                           "The edges' sources: a heading, or a number from 1", "COLUMN"),                             \
        GRAPH_OPTION_ENTRY(options, "target-column", TARGET_COLUMN, "The edges' targets", "COLUMN"),                   \
        GRAPH_OPTION_ENTRY(options, "id-column", ID_COLUMN, "The nodes' ids", "COLUMN"),                               \
        GRAPH_OPTION_ENTRY(options, "title-column", TITLE_COLUMN, "The attribute to copy to title", "NAME"),           \
        GRAPH_OPTION_ENTRY(options, "class-column", CLASS_COLUMN, "The attribute to copy to class", "NAME")

/* Uploads a graph directory or a graph file, and returns the response of POST /graphs. `name` may be nullptr. */
[[nodiscard]] json_t *graph_upload(struct client *client, const char *path, const char *name,
                                   const struct graph_options *options, GError **error);
