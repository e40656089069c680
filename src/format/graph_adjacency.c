/* Adjacency matrices and adjacency lists. */
#include "format/graph_builder.h"
#include "format/graph_readers.h"
#include "format/graph_table.h"
#include "format/scan.h"

/* A smaller square of numbers may be an edge list with weights and times. */
constexpr size_t CLEAR_MATRIX_SIZE = 5;

struct matrix_layout {
    size_t size;        /* the number of columns of values */
    size_t header_skip; /* 1 if the header has a cell above the row names */
    bool has_header, has_row_names;
};

static bool is_matrix_value(const char *cell)
{
    return !*cell || is_number_string(cell) || word_list_contains(" true false na nan - ", cell, strlen(cell));
}

static bool is_nonzero(const char *cell)
{
    return is_number_string(cell) ? g_ascii_strtod(cell, nullptr) != 0 : g_ascii_strcasecmp(cell, "true") == 0;
}

static bool has_only_values(const struct csv_row *row, size_t first_column)
{
    for (size_t column = first_column; column < row->count; column++)
        if (!is_matrix_value(row->cells[column]))
            return false;
    return true;
}

/* Data frames number their columns from 0 or from 1. */
static bool is_numbering(const struct csv_row *row, size_t first_column)
{
    unsigned long start = strtoul(csv_get_cell(row, (int)first_column), nullptr, 10);
    for (size_t column = first_column; column < row->count; column++)
        if (!is_digit_string(row->cells[column]) ||
            strtoul(row->cells[column], nullptr, 10) != start + column - first_column)
            return false;
    return start <= 1 && row->count > first_column + 2;
}

static struct matrix_layout detect_matrix_layout(const struct table_sample *sample)
{
    const struct csv_row *first = sample->rows, *second = first + (sample->count > 1);
    bool has_corner = !*first->cells[0] && is_numbering(first, 1);
    bool has_header = has_corner || !has_only_values(first, 0) ||
                      (is_numbering(first, 0) && (!sample->is_complete || sample->count > first->count));
    bool is_header_short = second->count > first->count; /* as R writes it */
    bool has_row_names = has_header && (!*first->cells[0] || is_header_short || !is_matrix_value(second->cells[0]) ||
                                        (!is_matrix_value(first->cells[0]) && is_numbering(first, 1)));
    size_t header_skip = has_row_names && !is_header_short;
    return (struct matrix_layout){first->count - header_skip, header_skip, has_header, has_row_names};
}

/* Skips a title above the matrix. */
static void sample_matrix(struct table_sample *sample, const char *text)
{
    char separator = graph_detect_separator(text);
    table_sample_read(sample, text, separator, 1);
    size_t title_count = 0;
    while (title_count < sample->count && sample->rows[title_count].count == 1)
        title_count++;
    if (title_count && title_count < sample->count) {
        size_t line = sample->rows[title_count].line;
        table_sample_clear(sample);
        table_sample_read(sample, text, separator, line);
    }
}

bool graph_is_matrix(const char *text)
{
    g_auto(TableSample) sample = {};
    sample_matrix(&sample, text);
    if (sample.count < 3)
        return false;
    struct matrix_layout layout = detect_matrix_layout(&sample);
    size_t row_count = sample.count - layout.has_header;
    if (sample.is_complete ? row_count != layout.size : row_count > layout.size)
        return false;
    bool is_binary = true, has_zero_diagonal = true;
    for (size_t i = 0; i < row_count; i++) {
        const struct csv_row *row = &sample.rows[layout.has_header + i];
        if (!has_only_values(row, layout.has_row_names) || (!layout.has_header && row->count != layout.size) ||
            (layout.has_row_names && !g_strv_contains(sample.rows->cells, row->cells[0])))
            return false;
        has_zero_diagonal &= !is_nonzero(csv_get_cell(row, (int)(layout.has_row_names + i)));
        for (size_t column = 0; column < row->count; column++)
            is_binary &= !is_nonzero(row->cells[column]) || g_ascii_strtod(row->cells[column], nullptr) == 1;
    }
    return layout.has_row_names || layout.size >= CLEAR_MATRIX_SIZE ||
           (layout.size > 2 && (is_binary || has_zero_diagonal));
}

static bool read_matrix_row(struct dataset *dataset, const struct matrix_layout *layout, const struct csv_row *row,
                            size_t index, GError **error)
{
    if (row->count > layout->has_row_names + layout->size || (!layout->has_row_names && index >= layout->size))
        return error_set(error, ERROR_INVALID, "the matrix has %zu columns, and this row does not fit them",
                         layout->size);
    if (!has_only_values(row, layout->has_row_names))
        return error_set(error, ERROR_INVALID, "a cell of the matrix is not a number");
    node_t source = layout->has_row_names ? graph_add_node(dataset, row->cells[0], "row name", error) : index;
    for (size_t column = layout->has_row_names; source != NO_NODE && column < row->count; column++)
        if (is_nonzero(row->cells[column]))
            dataset_add_edge(dataset, source, column - layout->has_row_names);
    return source != NO_NODE;
}

static bool report_row_error(struct graph_input *input, const struct csv_reader *reader, GError *row_error,
                             GError **error)
{
    if (!row_error)
        return true;
    input->line = csv_reader_get_line(reader);
    g_propagate_error(error, row_error);
    return false;
}

bool graph_read_matrix(struct graph_input *input, GError **error)
{
    g_auto(TableSample) sample = {};
    sample_matrix(&sample, input->text);
    if (!sample.count)
        return error_set(error, ERROR_INVALID, "the matrix is empty or has more than %d columns", CSV_MAX_COLUMNS);
    struct matrix_layout layout = detect_matrix_layout(&sample);
    for (size_t column = 0; column < layout.size; column++) {
        g_autofree char *number = g_strdup_printf("%zu", column);
        const char *id = layout.has_header ? sample.rows->cells[layout.header_skip + column] : number;
        node_t node = graph_add_node(input->dataset, id, "column name", error);
        if (node != column)
            return node != NO_NODE && error_set(error, ERROR_INVALID, "two columns are named \"%s\"", id);
    }
    g_autoptr(CsvReader) reader = csv_reader_new(input->text, sample.rows->separator);
    csv_reader_seek(reader, sample.rows);
    if (layout.has_header)
        csv_reader_next(reader, nullptr);
    GError *row_error = nullptr;
    size_t index = 0;
    for (const struct csv_row *row; !row_error && (row = csv_reader_next(reader, &row_error));)
        if (!graph_row_is_ignored(row, nullptr))
            read_matrix_row(input->dataset, &layout, row, index++, &row_error);
    if (!row_error && !layout.has_row_names && index < layout.size)
        return error_set(error, ERROR_INVALID, "the matrix has %zu columns and %zu rows; write 0 in empty cells",
                         layout.size, index);
    return report_row_error(input, reader, row_error, error);
}

static bool has_networkx_preamble(const char *text)
{
    return *text == '#' && strncmp(strchrnul(text, '\n'), "\n# GMT ", strlen("\n# GMT ")) == 0;
}

/* Whether the first two lines after any comments have the form "a: b c". */
static bool has_colons(const char *text)
{
    static GRegex *cache;
    const GRegex *regex =
        compile_byte_regex_once(&cache, "\\A(\\s*+#.*+)*+(\\s*+[^\\s:,;]++:( .*+|\\r)?$){2}", G_REGEX_MULTILINE);
    return g_regex_match_full(regex, text, (gssize)strnlen(text, CSV_MAX_ROW_BYTES), 0, 0, nullptr, nullptr);
}

bool graph_is_adjacency_list(const char *text)
{
    if (has_networkx_preamble(text) || has_colons(text))
        return true;
    g_auto(TableSample) sample = {};
    table_sample_read(&sample, text, graph_detect_separator(text), 1);
    uint64_t width_set = 0;
    size_t neighbor_count = 0, listed_count = 0;
    for (const struct csv_row *row = sample.rows; row < sample.rows + sample.count; row++) {
        width_set |= UINT64_C(1) << MIN(row->count, 63);
        for (size_t column = 1; column < row->count; column++, neighbor_count++) {
            if (*row->cells[column] == '{' ||
                (is_number_string(row->cells[column]) && !is_digit_string(row->cells[column])))
                return false;
            listed_count += table_sample_contains(&sample, 0, 0, row->cells[column]);
        }
    }
    return __builtin_popcountll(width_set) >= 3 && table_sample_has_unique_keys(&sample, 0) &&
           (!sample.is_complete || listed_count * 3 >= neighbor_count * 2);
}

struct adjacency_list {
    struct dataset *dataset;
    bool is_multiline; /* networkx: a line with a node and its degree, then a line for each neighbor */
    node_t source;
    size_t remaining_degree;
};

static bool read_adjacency_line(struct adjacency_list *list, char *line, const char *separators, GError **error)
{
    bool is_neighbor_line = list->remaining_degree > 0;
    list->remaining_degree -= is_neighbor_line;
    char *rest = nullptr;
    for (char *id = strtok_r(line, separators, &rest), *first = id; id; id = strtok_r(nullptr, separators, &rest)) {
        bool is_first = id == first;
        if (!is_first && list->is_multiline) {
            list->remaining_degree += is_neighbor_line ? 0 : strtoul(id, nullptr, 10);
            break;
        }
        if (!*g_strstrip(g_strdelimit(id, "\"", ' ')) && !is_first)
            continue;
        node_t node = graph_add_node(list->dataset, id, "id", error);
        if (node == NO_NODE)
            return false;
        if (is_first && !is_neighbor_line)
            list->source = node;
        else
            dataset_add_edge(list->dataset, list->source, node);
    }
    return true;
}

/* A node may have more neighbors than a table has columns, so this does not use the CSV reader. */
bool graph_read_adjacency_list(struct graph_input *input, GError **error)
{
    bool is_networkx = has_networkx_preamble(input->text), uses_colons = has_colons(input->text);
    char *text = is_networkx ? strchr(input->text, '\n') + 1 : input->text;
    struct adjacency_list list = {input->dataset, is_networkx && strstr(text, " {"), NO_NODE};
    const char *separators = strchr(text, '\t')                        ? "\t"
                             : strchr(text, ';')                       ? ";"
                             : strchr(text, ',') && !list.is_multiline ? ","
                                                                       : " ";
    input->line = 1 + is_networkx;
    for (char *line; (line = strsep(&text, "\n")); input->line++) {
        if (!*g_strstrip(line) || graph_row_is_ignored(&(struct csv_row){.start = line}, nullptr))
            continue;
        if (uses_colons && strchr(line, ':'))
            *strchr(line, ':') = *separators;
        if (!read_adjacency_line(&list, line, separators, error))
            return false;
    }
    return true;
}
