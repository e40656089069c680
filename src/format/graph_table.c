#include "format/graph_table.h"

#include "base/text.h"
#include "format/scan.h"

constexpr size_t PREVIEW_ROWS = 5;
constexpr size_t PREVIEW_CELL_BYTES = 200;

bool graph_row_is_ignored(const struct csv_row *row, const char *header_start)
{
    const char *start = row->start;
    /* Hashtags and percent-encoded names are ids, so a comment needs a space or a second mark. */
    if (*start == '#' || *start == '%')
        return start[1] == *start || !start[1] || g_ascii_isspace(start[1]);
    if (!header_start || *start != *header_start || row->count < 2)
        return false;
    size_t length = strcspn(start, "\r\n");
    return strncmp(start, header_start, length) == 0 && strchr("\r\n", header_start[length]);
}

bool graph_row_is_edge(const struct csv_row *row)
{
    return *row->cells[0] && *csv_get_cell(row, 1) &&
           (row->separator != ' ' || row->count == 2 || is_number_string(row->cells[2]) || *row->cells[2] == '{');
}

static int count_rows(const char *text, char separator, csv_row_predicate *predicate)
{
    g_autoptr(CsvReader) reader = csv_reader_new(text, separator);
    int count = 0;
    for (int i = 0; i < CSV_SAMPLE_ROWS; i++) {
        const struct csv_row *row = csv_reader_next(reader, nullptr);
        count += row && !graph_row_is_ignored(row, nullptr) && predicate(row) && !strstr(row->cells[0], " {'");
    }
    return count;
}

int graph_count_edge_rows(const char *text, char separator)
{
    return count_rows(text, separator, graph_row_is_edge);
}

static bool has_several_cells(const struct csv_row *row)
{
    return row->count > 1;
}

char graph_detect_separator(const char *text)
{
    char best = ',';
    int best_count = 0;
    for (int pass = 0; pass < 2 && !best_count; pass++) {
        for (const char *separator = CSV_SEPARATORS; *separator; separator++) {
            int count = count_rows(text, *separator, pass ? has_several_cells : graph_row_is_edge);
            if (count > best_count) {
                best_count = count;
                best = *separator;
            }
        }
    }
    return best;
}

void table_sample_read(struct table_sample *sample, const char *text, char separator, size_t first_line)
{
    g_autoptr(CsvReader) reader = csv_reader_new(text, separator);
    for (int attempt = 0; sample->count < CSV_SAMPLE_ROWS && attempt < 10 * CSV_SAMPLE_ROWS; attempt++) {
        g_autoptr(GError) error = nullptr;
        const struct csv_row *row = csv_reader_next(reader, &error);
        if ((sample->is_complete = !row && !error))
            return;
        if (!row || row->line < first_line || graph_row_is_ignored(row, nullptr))
            continue;
        char **cells = g_new0(char *, row->count + 1);
        for (size_t column = 0; column < row->count; column++)
            cells[column] = g_strdup(row->cells[column]);
        sample->rows[sample->count] = *row;
        sample->rows[sample->count++].cells = (const char *const *)cells;
    }
}

void table_sample_clear(struct table_sample *sample)
{
    for (; sample->count; sample->count--)
        g_strfreev((char **)sample->rows[sample->count - 1].cells);
}

bool table_sample_contains(const struct table_sample *sample, size_t first_row, int column, const char *value)
{
    for (size_t i = first_row; i < sample->count; i++)
        if (g_str_equal(csv_get_cell(&sample->rows[i], column), value))
            return true;
    return false;
}

bool table_sample_has_unique_keys(const struct table_sample *sample, size_t first_row)
{
    for (size_t i = first_row; i < sample->count; i++)
        if (table_sample_contains(sample, i + 1, 0, sample->rows[i].cells[0]))
            return false;
    return true;
}

int graph_find_column(const struct csv_row *header, const char *name)
{
    for (size_t column = 0; header && column < header->count; column++)
        if (g_ascii_strcasecmp(header->cells[column], name) == 0)
            return (int)column;
    guint64 number = 0;
    return g_ascii_string_to_unsigned(name, 10, 1, CSV_MAX_COLUMNS, &number, nullptr) ? (int)number - 1 : -1;
}

json_t *table_sample_to_json(const struct table_sample *sample, bool has_header, int source_column, int target_column,
                             int id_column)
{
    json_t *columns = json_array(), *rows = json_array();
    size_t end = MIN(sample->count, has_header + PREVIEW_ROWS), width = 0;
    for (size_t i = 0; i < end; i++)
        width = MAX(width, sample->rows[i].count);
    for (int column = 0; column < (int)width; column++) {
        const char *heading = has_header ? csv_get_cell(sample->rows, column) : "";
        json_array_append_new(columns, *heading ? json_string(heading) : json_sprintf("%d", column + 1));
    }
    for (size_t i = has_header; i < end; i++) {
        json_t *cells = json_array();
        for (int column = 0; column < (int)width; column++) {
            g_autofree char *cell = text_to_single_line(csv_get_cell(&sample->rows[i], column), PREVIEW_CELL_BYTES);
            json_array_append_new(cells, json_string(cell));
        }
        json_array_append_new(rows, cells);
    }
    return json_pack("{so so sb sO? sO? sO?}", "columns", columns, "rows", rows, "has_header", has_header,
                     "source_column", json_array_get(columns, source_column), "target_column",
                     json_array_get(columns, target_column), "id_column", json_array_get(columns, id_column));
}
