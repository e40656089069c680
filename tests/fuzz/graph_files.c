/* The input is a graph file; or a table of nodes, a form feed, and a graph file. */
#include "format/graph_files.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data, *divider = size ? memchr(bytes, '\f', size) : nullptr;
    size_t edges_start = divider ? divider + 1 - bytes : 0;
    struct graph_file nodes = {"nodes", bytes, edges_start - 1},
                      edges = {"edges", bytes + edges_start, size - edges_start};
    struct graph_options options = {.ambiguity = size % 2 ? AMBIGUITY_GUESS : AMBIGUITY_REJECT};
    g_autoptr(json_t) preview = json_object();
    g_autoptr(GError) error = nullptr;
    g_autoptr(Dataset) dataset = graph_read(divider ? &nodes : nullptr, &edges, &options, preview, &error);
    g_assert(!dataset != !error);
    g_assert(!error || g_utf8_validate(error->message, -1, nullptr));
    for (node_t node = 0; dataset && node < dataset->node_count; node++)
        g_assert(*dataset_get_id(dataset, node) && g_utf8_validate(dataset_get_id(dataset, node), -1, nullptr));
    return 0;
}
