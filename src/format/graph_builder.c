#include "format/graph_builder.h"

#include "format/csv.h"

bool graph_check_id(const char *id, const char *role, GError **error)
{
    if (!id || !*id)
        return error_set(error, ERROR_INVALID, "the %s is missing", role);
    return strlen(id) <= ID_MAX_BYTES ||
           error_set(error, ERROR_TOO_LARGE, "the %s has %zu bytes; the limit is %d", role, strlen(id), ID_MAX_BYTES);
}

bool graph_check_cell_count(const struct dataset *dataset, size_t column_count, GError **error)
{
    if (column_count > CSV_MAX_COLUMNS)
        return error_set(error, ERROR_TOO_LARGE, "the nodes have more than %d attributes", CSV_MAX_COLUMNS);
    return dataset->node_count * column_count <= GRAPH_MAX_CELLS ||
           error_set(error, ERROR_TOO_LARGE, "nodes times columns is more than %d; omit some columns", GRAPH_MAX_CELLS);
}

node_t graph_add_node(struct dataset *dataset, const char *id, const char *role, GError **error)
{
    return graph_check_id(id, role, error) ? dataset_add_node(dataset, id) : NO_NODE;
}

bool graph_add_edge(struct dataset *dataset, const char *source_id, const char *target_id, GError **error)
{
    node_t source = graph_add_node(dataset, source_id, "source", error);
    node_t target = source == NO_NODE ? NO_NODE : graph_add_node(dataset, target_id, "target", error);
    if (target != NO_NODE)
        dataset_add_edge(dataset, source, target);
    return target != NO_NODE;
}

bool graph_set_attribute(struct dataset *dataset, node_t node, const char *name, const char *value, GError **error)
{
    if (!name || !*name || !value || !*value || g_str_equal(value, "NaN") || g_str_equal(value, "NAN") ||
        g_str_equal(value, "nan"))
        return true;
    if (g_ascii_strcasecmp(name, "text") == 0) {
        dataset_set_text(dataset, node, value);
        return true;
    }
    uint32_t column = dataset_add_column(dataset, g_ascii_strcasecmp(name, "id") == 0 ? "source_id" : name);
    if (!graph_check_cell_count(dataset, dataset->columns->len, error))
        return false;
    dataset_set_cell(dataset, node, column, value);
    return true;
}
