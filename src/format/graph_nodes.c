/* A table of nodes, with a header. */
#include "base/text.h"
#include "format/graph_builder.h"
#include "format/graph_readers.h"
#include "format/graph_table.h"

constexpr size_t EXCERPT_BYTES = 60;
constexpr int COLUMN_IGNORED = -1;
constexpr int COLUMN_TEXT = -2;

struct node_table {
    struct dataset *dataset;
    const char *header_start;
    int id_column;
    size_t width;
    uint32_t prior_node_count, prior_column_count; /* from a graph file that was read first */
    bool has_prior_node;
    int destinations[CSV_MAX_COLUMNS]; /* a column of the dataset, COLUMN_IGNORED or COLUMN_TEXT */
};

static int find_id_column(const struct csv_row *row)
{
    return csv_find_column(row, STRING_LIST("id", "nodeid", "node", "vertex", "vertexid"));
}

static bool has_id_column(const struct csv_row *row)
{
    return find_id_column(row) >= 0;
}

/* "paper_id", "name" and the like are ids if they come first. */
static bool starts_with_key_column(const struct csv_row *row)
{
    return g_regex_match_simple("^([a-z]+[ _.-]id|name|key|url|doi|pmid)$", row->cells[0], G_REGEX_CASELESS, 0);
}

static bool read_header(struct node_table *table, const struct csv_row *header, GError **error)
{
    table->header_start = header->start;
    table->width = header->count;
    int text_column = csv_find_column(header, STRING_LIST("text"));
    for (int column = 0; column < (int)header->count; column++) {
        const char *name = header->cells[column];
        if (column == text_column) {
            table->destinations[column] = COLUMN_TEXT;
        } else if (column == table->id_column || !*name) {
            table->destinations[column] = COLUMN_IGNORED;
        } else if (dataset_find_column(table->dataset, name) >= (int)table->prior_column_count ||
                   g_ascii_strcasecmp(name, header->cells[table->id_column]) == 0 ||
                   g_ascii_strcasecmp(name, "text") == 0) {
            g_autofree char *excerpt = text_to_single_line(name, EXCERPT_BYTES);
            return error_set(error, ERROR_INVALID, "two columns are named \"%s\"; rename one", excerpt);
        } else {
            table->destinations[column] = (int)dataset_add_column(table->dataset, name);
        }
    }
    return true;
}

/* Returns false if the node already has a different value. */
static bool store_cell(struct dataset *dataset, node_t node, int destination, const char *value)
{
    if (!*value || destination == COLUMN_IGNORED)
        return true;
    const char *existing =
        destination == COLUMN_TEXT ? dataset_get_text(dataset, node) : dataset_get_cell(dataset, node, destination);
    if (existing)
        return g_str_equal(existing, value);
    if (destination == COLUMN_TEXT)
        dataset_set_text(dataset, node, value);
    else
        dataset_set_cell(dataset, node, destination, value);
    return true;
}

static bool read_node(struct node_table *table, const struct csv_row *row, GError **error)
{
    const char *id = csv_get_cell(row, table->id_column);
    node_t node =
        csv_check_row_width(row, table->width, error) ? graph_add_node(table->dataset, id, "id", error) : NO_NODE;
    if (node == NO_NODE || !graph_check_cell_count(table->dataset, table->width, error))
        return false;
    table->has_prior_node |= node < table->prior_node_count;
    for (size_t column = 0; column < row->count; column++) {
        if (!store_cell(table->dataset, node, table->destinations[column], row->cells[column])) {
            g_autofree char *excerpt = text_to_single_line(id, EXCERPT_BYTES);
            return error_set(error, ERROR_INVALID,
                             "the node \"%s\" was listed before, with another value in column %zu; keep one row, with "
                             "| between several values",
                             excerpt, column + 1);
        }
    }
    return true;
}

/* Returns a reader at the header, and sets *id_column. */
static struct csv_reader *open_table(const struct graph_input *input, int *id_column, GError **error)
{
    const char *text = input->text, *id_name = input->options->values[GRAPH_OPTION_ID_COLUMN];
    g_autoptr(CsvReader) reader = csv_reader_new_at_header(text, has_id_column);
    reader = reader ? reader : csv_reader_new_at_header(text, starts_with_key_column);
    if (!reader && !csv_check_header_width(text, has_id_column, error))
        return nullptr;
    const struct csv_row *known_header = reader ? csv_reader_next(reader, nullptr) : nullptr;
    g_auto(TableSample) sample = {};
    table_sample_read(&sample, known_header ? known_header->start : text,
                      (char)(known_header ? known_header->separator : graph_detect_separator(text)), 1);
    *id_column = known_header ? MAX(0, find_id_column(known_header)) : 0;
    if (id_name &&
        (!sample.count || (size_t)(*id_column = graph_find_column(sample.rows, id_name)) >= sample.rows->count)) {
        error_set(error, ERROR_INVALID, "the header has no column \"%s\", which id_column names", id_name);
        return nullptr;
    }
    if (!known_header && !id_name) {
        static const char MESSAGE[] = "no header names an id column; start the file with a line such as id,text,class, "
                                      "or name the column with id_column (--id-column)";
        if (input->options->ambiguity != AMBIGUITY_GUESS || !sample.count) {
            error_set(error, ERROR_INVALID, "%s", MESSAGE);
            return nullptr;
        }
        json_object_set_new(input->preview, "ambiguity", json_string(MESSAGE));
    }
    json_object_set_new(input->preview, "node_table", table_sample_to_json(&sample, true, -1, -1, *id_column));
    const struct csv_row *header = known_header ? known_header : sample.rows;
    struct csv_reader *positioned = csv_reader_new(text, header->separator);
    csv_reader_seek(positioned, header);
    return positioned;
}

bool graph_read_nodes(struct graph_input *input, GError **error)
{
    g_autofree struct node_table *table = g_new0(struct node_table, 1);
    table->dataset = input->dataset;
    table->prior_node_count = input->dataset->node_count;
    table->prior_column_count = input->dataset->columns->len;
    g_autoptr(CsvReader) reader = open_table(input, &table->id_column, error);
    if (!reader)
        return false;
    GError *row_error = nullptr;
    bool is_valid = read_header(table, csv_reader_next(reader, nullptr), &row_error);
    for (const struct csv_row *row; is_valid && (row = csv_reader_next(reader, &row_error));)
        is_valid = graph_row_is_ignored(row, table->header_start) || read_node(table, row, &row_error);
    if (row_error) {
        input->line = csv_reader_get_line(reader);
        g_propagate_error(error, row_error);
        return false;
    }
    return !table->prior_node_count || table->has_prior_node ||
           error_set(error, ERROR_INVALID, "no row names a node of the graph; both files must use the same ids");
}
