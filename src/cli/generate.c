#include <stdio.h>

#include "cli/command.h"
#include "format/graph_files.h"
#include "graph/generate.h"

static bool check_no_graph_files(const char *output_directory, GError **error)
{
    for (const char *const *name = STRING_LIST("nodes.csv", "edges.csv", "nodes.csv.gz", "edges.csv.gz"); *name;
         name++) {
        g_autofree char *path = g_build_filename(output_directory, *name, nullptr);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return error_set(error, ERROR_CONFLICT, "%s exists already; remove it, or name another directory", path);
    }
    return true;
}

static bool run_generate(const struct command *command, int argc, char **argv, GError **error)
{
    struct generate_options options = {};
    const GOptionEntry entries[] = {
        {"nodes", 0, 0, G_OPTION_ARG_INT64, &options.nodes, "The number of nodes (400; 20000 for scale-free)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_INT64, &options.seed, "The same seed gives the same graph (0)", "S"},
        {"words", 0, 0, G_OPTION_ARG_INT64, &options.words, "Words of text per node (none; 40 for scale-free)", "N"},
        {"links", 0, 0, G_OPTION_ARG_INT64, &options.links, "Outgoing links per node (6; 5 for scale-free)", "N"},
        {},
    };
    if (!command_parse_options(command, entries, 2, 2, &argc, &argv, error) || !check_no_graph_files(argv[2], error))
        return false;
    g_autoptr(Dataset) dataset = generate_graph(argv[1], &options, error);
    if (!dataset || !graph_write_directory(dataset, argv[2], error))
        return false;
    printf("Wrote %u nodes and %zu edges to %s\n", dataset->node_count, dataset->edge_count, argv[2]);
    return true;
}

const struct command command_generate = {
    .name = "generate",
    .arguments = "NAME OUT_DIR",
    .summary = "Write a synthetic graph: P100-N300, P50x2-N300 or scale-free",
    .run = run_generate,
};
