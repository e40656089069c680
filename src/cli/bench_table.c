#include "cli/bench_table.h"

#include <math.h>

#include "format/csv.h"
#include "format/references.h"
#include "format/unpack.h"

static bool has_several_cells(const struct csv_row *row)
{
    return row->count > 1;
}

static int find_column(const struct csv_row *header, const char *name)
{
    for (size_t i = 0; i < header->count; i++)
        if (g_ascii_strcasecmp(header->cells[i], name) == 0)
            return (int)i;
    return -1;
}

static bool read_rows(const char *text, const char *const *columns, size_t required_count, json_t *rows, GError **error)
{
    g_autoptr(CsvReader) reader = csv_reader_new_at_header(text, has_several_cells);
    const struct csv_row *row = reader ? csv_reader_next(reader, nullptr) : nullptr;
    g_autofree int *indexes = g_new(int, g_strv_length((char **)columns));
    for (size_t i = 0; columns[i]; i++)
        if ((indexes[i] = row ? find_column(row, columns[i]) : -1) < 0 && i < required_count)
            return error_set(error, ERROR_INVALID, "the header has no column \"%s\"", columns[i]);
    while ((row = csv_reader_next(reader, error))) {
        json_t *object = json_pack("{sI}", "line", (json_int_t)row->line);
        for (size_t i = 0; columns[i]; i++)
            json_object_set_new(object, columns[i], json_string(csv_get_cell(row, indexes[i])));
        json_array_append_new(rows, object);
    }
    return !*error;
}

json_t *bench_read_table(const char *path, const char *const *columns, size_t required_count, GError **error)
{
    g_autofree char *bytes = nullptr;
    size_t size;
    if (!g_file_get_contents(path, &bytes, &size, error))
        return nullptr;
    g_autofree char *text = unpack_text(bytes, size, REFERENCES_MAX_BYTES, error);
    g_autoptr(json_t) rows = json_array();
    if (text && read_rows(text, columns, required_count, rows, error))
        return g_steal_pointer(&rows);
    g_prefix_error(error, "%s: ", path);
    return nullptr;
}

double bench_get_number(const json_t *row, const char *column, const char *path, GError **error)
{
    const char *cell = json_get_string(row, column);
    char *end;
    double value = g_ascii_strtod(cell, &end);
    if (end != cell && !*end && isfinite(value) && value >= 0)
        return value;
    error_set(error, ERROR_INVALID, "%s: line %d: %s is \"%s\", which is not a number of at least 0", path,
              (int)json_get_integer(row, "line", 0), column, cell);
    return NAN;
}
