/* An edge list. */
#include "format/edge_layout.h"
#include "format/graph_builder.h"
#include "format/graph_table.h"
#include "format/scan.h"
#include "graph/idmap.h"

struct edge_table {
    struct dataset *dataset;
    struct edge_layout layout;
    const char *batch[IDMAP_PREFETCH_MAX]; /* sources and targets alternate */
    size_t batch_size;
    GStringChunk *batch_strings;
    uint32_t listed_count; /* the nodes from the table of nodes */
    bool has_listed_node;
};

static bool is_listed(const struct edge_table *table, const char *id)
{
    return dataset_find(table->dataset, id) != NO_NODE;
}

static bool check_shape(const struct edge_layout *layout, const struct csv_row *row, GError **error)
{
    if (layout->header_start)
        return csv_check_row_width(row, layout->header_width, error);
    return layout->has_chosen_columns || graph_row_is_edge(row) ||
           error_set(
               error, ERROR_INVALID,
               "expected a source and a target, such as a,b. Separate ids that contain spaces with a comma; for an "
               "adjacency list, set format (--graph-format adjacency-list)");
}

/* A row that repeats the header is an edge if both of its ids are listed nodes. */
static bool is_ignored(const struct edge_table *table, const struct csv_row *row)
{
    const struct edge_layout *layout = &table->layout;
    return row->line < layout->first_line || (graph_row_is_ignored(row, layout->header_start) &&
                                              !(is_listed(table, csv_get_cell(row, layout->source_column)) &&
                                                is_listed(table, csv_get_cell(row, layout->target_column))));
}

/* In a large graph each lookup is a cache miss, and prefetching a batch overlaps them. */
static void flush_batch(struct edge_table *table)
{
    idmap_prefetch(table->dataset->ids, table->batch, table->batch_size);
    for (size_t i = 0; i + 1 < table->batch_size; i += 2) {
        node_t source = dataset_add_node(table->dataset, table->batch[i]);
        node_t target = dataset_add_node(table->dataset, table->batch[i + 1]);
        table->has_listed_node |= MIN(source, target) < table->listed_count;
        dataset_add_edge(table->dataset, source, target);
    }
    table->batch_size = 0;
    g_string_chunk_clear(table->batch_strings);
}

static bool read_edge(struct edge_table *table, const struct csv_row *row, GError **error)
{
    const char *source = csv_get_cell(row, table->layout.source_column);
    const char *target = csv_get_cell(row, table->layout.target_column);
    if (!check_shape(&table->layout, row, error) || !graph_check_id(source, "source", error) ||
        !graph_check_id(target, "target", error))
        return false;
    table->batch[table->batch_size++] = g_string_chunk_insert(table->batch_strings, source);
    table->batch[table->batch_size++] = g_string_chunk_insert(table->batch_strings, target);
    if (table->batch_size == G_N_ELEMENTS(table->batch))
        flush_batch(table);
    return true;
}

/* A data frame writes 7 as 7.0 in a column that had a missing value, which would split that node in two. */
static bool check_integer_ids(const struct edge_table *table, GError **error)
{
    for (node_t node = table->listed_count; node < table->dataset->node_count; node++) {
        const char *id = dataset_get_id(table->dataset, node);
        g_autofree char *integer =
            g_str_has_suffix(id, ".0") && is_number_string(id) ? g_strndup(id, strlen(id) - strlen(".0")) : nullptr;
        if (integer && is_listed(table, integer))
            return error_set(error, ERROR_INVALID,
                             "the ids %.40s and %.40s both occur; write them alike, or list both in a table of nodes",
                             integer, id);
    }
    return true;
}

bool graph_read_edges(struct graph_input *input, GError **error)
{
    struct dataset *dataset = input->dataset;
    g_autoptr(GStringChunk) strings = g_string_chunk_new(1 << 14);
    struct edge_table table = {.dataset = dataset, .batch_strings = strings, .listed_count = dataset->node_count};
    if (!edge_layout_detect(input, &table.layout, error))
        return false;
    g_autoptr(CsvReader) reader = csv_reader_new(input->text, table.layout.separator);
    if (table.layout.header_start)
        csv_reader_seek(reader,
                        &(struct csv_row){.start = table.layout.header_start, .line = table.layout.first_line - 1});
    GError *row_error = nullptr;
    const struct csv_row *row;
    while ((row = csv_reader_next(reader, &row_error)) &&
           (is_ignored(&table, row) || read_edge(&table, row, &row_error)))
        continue;
    if (row_error) {
        input->line = csv_reader_get_line(reader);
        g_propagate_error(error, row_error);
        return false;
    }
    flush_batch(&table);
    if (table.listed_count && dataset->node_count > table.listed_count && !table.has_listed_node)
        return error_set(error, ERROR_INVALID,
                         "no edge names any of the listed nodes; both files must use the same ids");
    return check_integer_ids(&table, error);
}
