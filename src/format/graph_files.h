/* Reads graphs in any of the formats that docs/files.md lists. An error names the file, the line and the cause. */
#pragma once

#include "base/json.h"
#include "format/graph_options.h"
#include "graph/dataset.h"

constexpr int GRAPH_FILE_MAX_BYTES = 700'000'000; /* of each file, after inflating */

struct graph_file {
    const char *name; /* for error messages */
    const char *bytes;
    size_t size;
};

/* Returns a finished dataset. `edges` is any graph file, or alone an archive or a workbook. `nodes`, `options` and
 * `preview` may be nullptr. `preview` is an object that receives the keys format, ambiguity, edge_table and node_table
 * of a GraphPreview. */
[[nodiscard]] struct dataset *graph_read(const struct graph_file *nodes, const struct graph_file *edges,
                                         const struct graph_options *options, json_t *preview, GError **error);

/* Reads a directory or a file. */
[[nodiscard]] struct dataset *graph_load(const char *path, const struct graph_options *options, GError **error);

/* Finds the files that graph_load would read. The paths are to be freed; *nodes_path is nullptr if there is none. */
[[nodiscard]] bool graph_locate(const char *path, char **nodes_path, char **edges_path, GError **error);
/* Writes nodes.csv and edges.csv, and creates the directory if necessary. */
[[nodiscard]] bool graph_write_directory(const struct dataset *dataset, const char *directory, GError **error);
