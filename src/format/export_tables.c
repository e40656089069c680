/* Exports with a row for each node: CSV, JSON Lines and the graph archive. */
#include "base/text.h"
#include "format/csv.h"
#include "format/export_columns.h"
#include "format/zip.h"

/* Excel continues a longer cell in the following rows, unquoted, where it could start a formula. */
constexpr size_t SPREADSHEET_CELL_BYTES = 32000;

struct table_writer {
    struct export_columns *columns;
    FILE *out;
    FILE *destination; /* the archive, if `out` is one of its members */
};

static void write_headings(const struct table_writer *writer, const char *last)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < export_columns_get_count(writer->columns); i++)
        g_ptr_array_add(names, (char *)export_columns_get_name(writer->columns, i));
    if (last)
        g_ptr_array_add(names, (char *)last);
    csv_write_row(writer->out, (const char *const *)names->pdata, names->len);
}

static bool write_spreadsheet_row(const struct export_node *node, void *data)
{
    const struct table_writer *writer = data;
    const char **cells = export_columns_make_row(writer->columns, node);
    for (size_t i = 0; i < export_columns_get_count(writer->columns); i++) {
        g_autofree char *truncated = nullptr;
        if (cells[i] && strlen(cells[i]) > SPREADSHEET_CELL_BYTES)
            truncated =
                g_strdup_printf("%.*s…", (int)text_get_prefix_length(cells[i], SPREADSHEET_CELL_BYTES), cells[i]);
        csv_write_cell(writer->out, truncated ? truncated : cells[i]);
        putc_unlocked(',', writer->out);
    }
    fputs_unlocked(!node->label ? "\n" : g_str_equal(node->label, "target") ? "1\n" : "0\n", writer->out);
    return !ferror_unlocked(writer->out);
}

bool export_csv(const struct export_input *input, FILE *out, GError **error)
{
    g_autoptr(ExportColumns) columns = export_columns_new(input, true, error);
    if (!columns)
        return false;
    /* Without a byte order mark, Excel does not read the file as UTF-8. */
    if (!export_columns_is_ascii(columns))
        fputs("\xef\xbb\xbf", out);
    struct table_writer writer = {columns, out};
    write_headings(&writer, "included");
    return input->for_each_node(input->self, write_spreadsheet_row, &writer, error);
}

static bool write_json_line(const struct export_node *node, void *out)
{
    g_autoptr(json_t) line =
        json_pack("{ss ss? ss? so? ss? sI so ss? ss? so}", "id", node->id, "label", node->label, "labelled_by",
                  node->labelled_by, "step", node->step ? json_integer(node->step) : nullptr, "seed", node->seed,
                  "depth", (json_int_t)node->depth, "score", json_new_rounded(node->score), "note", node->note, "text",
                  node->text, "attrs", node->attrs ? json_incref(node->attrs) : json_object());
    if (node->has_match_score)
        json_object_set_new(line, "match_score", json_new_rounded(node->match_score));
    if (node->reason)
        json_object_set_new(line, "reason", json_string(node->reason));
    if (json_array_size(node->duplicates))
        json_object_set(line, "duplicates", node->duplicates);
    if (json_array_size(node->origins))
        json_object_set(line, "origins", node->origins);
    json_object_set(line, "decisions", node->decisions);
    if (node->change)
        json_object_set_new(line, "change", json_string(node->change));
    if (node->markdown)
        json_object_set_new(line, "markdown", json_string(node->markdown));
    g_autofree char *text = json_to_text(line);
    return fputs_unlocked(text, out) >= 0 && putc_unlocked('\n', out) != EOF;
}

bool export_jsonl(const struct export_input *input, FILE *out, GError **error)
{
    return input->for_each_node(input->self, write_json_line, out, error);
}

static bool write_node_row(const struct export_node *node, void *data)
{
    const struct table_writer *writer = data;
    csv_write_row(writer->out, export_columns_make_row(writer->columns, node),
                  export_columns_get_count(writer->columns));
    return !ferror_unlocked(writer->destination);
}

static bool write_edge_row(const char *source, const char *target, void *data)
{
    const struct table_writer *writer = data;
    CSV_WRITE_ROW(writer->out, source, target);
    return !ferror_unlocked(writer->destination);
}

bool export_graph_archive(const struct export_input *input, FILE *out, GError **error)
{
    g_autoptr(ExportColumns) columns = export_columns_new(input, false, error);
    if (!columns)
        return false;
    g_autoptr(ZipWriter) zip = zip_writer_new(out);
    struct table_writer writer = {columns, zip_writer_add_member(zip, "nodes.csv"), out};
    write_headings(&writer, nullptr);
    if (!input->for_each_node(input->self, write_node_row, &writer, error))
        return false;
    writer.out = zip_writer_add_member(zip, "edges.csv");
    CSV_WRITE_ROW(writer.out, "source", "target");
    return input->for_each_edge(input->self, write_edge_row, &writer, error) && zip_writer_finish(zip, error);
}
