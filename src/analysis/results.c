#include "analysis/results.h"

#include <math.h>

#include "base/text.h"
#include "format/csv.h"

constexpr int TITLE_MAX_BYTES = 120;

struct cell {
    const char *column;
    enum { CELL_TEXT, CELL_NUMBER, CELL_FLAG } type;
    const char *text;
    double number;
};

static double group_to_number(uint32_t group)
{
    return group == NO_GROUP ? NAN : (double)group;
}

/* Fills `cells` and returns their count. If `item` is NO_NODE, only the column names and types are set. */
static size_t get_row_cells(const struct analysis *analysis, uint32_t item, struct cell *cells)
{
    bool has_item = item != NO_NODE;
    uint32_t group = has_item && analysis->groups ? analysis->groups[item] : NO_GROUP;
    const char *id = !has_item         ? nullptr
                     : analysis->terms ? analysis->terms->pdata[item]
                                       : dataset_get_id(analysis->dataset, item);
    size_t count = 0;
    cells[count++] = (struct cell){"id", CELL_TEXT, id};
    if (analysis->classes)
        cells[count++] =
            (struct cell){"class", CELL_TEXT, group == NO_GROUP ? nullptr : analysis->classes->pdata[group]};
    else if (analysis->groups)
        cells[count++] = (struct cell){"cluster", CELL_NUMBER, .number = group_to_number(group)};
    if (analysis->scores)
        cells[count++] = (struct cell){"score", CELL_NUMBER, .number = has_item ? analysis->scores[item] : 0};
    if (analysis->is_given)
        cells[count++] = (struct cell){"given", CELL_FLAG, .number = has_item && analysis->is_given[item]};
    if (analysis->extra_values)
        cells[count++] =
            (struct cell){analysis->extra_column, CELL_NUMBER, .number = has_item ? analysis->extra_values[item] : 0};
    if (analysis->sentences)
        cells[count++] = (struct cell){"sentence", CELL_TEXT, has_item ? analysis->sentences->pdata[item] : nullptr};
    return count;
}

static json_t *number_to_json(double number)
{
    return fabs(number) < 0x1p53 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : json_new_rounded(number);
}

static json_t *text_to_json(const char *text)
{
    return text ? json_string(text) : json_null();
}

json_t *analysis_get_result(const struct analysis *analysis)
{
    const struct dataset *dataset = analysis->dataset;
    struct cell cells[ANALYSIS_MAX_COLUMNS];
    json_t *columns = json_array();
    for (size_t i = 0, count = get_row_cells(analysis, NO_NODE, cells); i < count; i++)
        json_array_append_new(columns, json_string(cells[i].column));
    return json_pack("{ss sI sI sI so sb sO sO sO sO}", "kind", method_kind_get_name(analysis->method->kind), "nodes",
                     (json_int_t)dataset->node_count, "edges", (json_int_t)dataset->offsets[dataset->node_count] / 2,
                     "rows", (json_int_t)analysis->row_count, "columns", columns, "exact", analysis->is_exact, "notes",
                     analysis->notes, "figures", analysis->metrics, "groups", analysis->group_descriptions, "summary",
                     analysis->summary);
}

static json_t *get_title(const struct dataset *dataset, node_t node)
{
    int column = dataset_find_column(dataset, "title");
    const char *title = column >= 0 ? dataset_get_cell(dataset, node, column) : nullptr,
               *text = dataset_get_text(dataset, node);
    if (!title && !text)
        return json_null();
    g_autofree char *first_line = title ? nullptr : g_strndup(text, strcspn(text, "\n"));
    g_autofree char *display_title = text_to_single_line(title ? title : first_line, TITLE_MAX_BYTES);
    return json_string(display_title);
}

static json_t *row_to_json(const struct analysis *analysis, uint32_t item, const char *label)
{
    struct cell cells[ANALYSIS_MAX_COLUMNS];
    json_t *row = json_object();
    for (size_t i = 0, count = get_row_cells(analysis, item, cells); i < count; i++)
        json_object_set_new(row, cells[i].column,
                            cells[i].type == CELL_TEXT   ? text_to_json(cells[i].text)
                            : cells[i].type == CELL_FLAG ? json_boolean(cells[i].number != 0)
                                                         : number_to_json(cells[i].number));
    json_object_set_new(row, "title", analysis->terms ? json_null() : get_title(analysis->dataset, item));
    json_object_set_new(row, "label", text_to_json(label));
    return row;
}

json_t *analysis_list_rows(const struct analysis *analysis, struct row_filter filter)
{
    int column = analysis->terms ? -1 : dataset_find_column(analysis->dataset, LABEL_COLUMN);
    json_t *rows = json_array();
    json_int_t total = 0;
    for (uint32_t row = 0; row < analysis->row_count; row++) {
        uint32_t item = analysis->rows[row];
        const char *label = column >= 0 ? dataset_get_cell(analysis->dataset, item, column) : nullptr;
        if ((filter.label && !g_str_equal(filter.label, label ? label : "none")) ||
            (filter.group != NO_GROUP && (!analysis->groups || analysis->groups[item] != filter.group)))
            continue;
        if (total++ >= filter.after && json_array_size(rows) < filter.limit)
            json_array_append_new(rows, row_to_json(analysis, item, label));
    }
    json_int_t next = filter.after + (json_int_t)json_array_size(rows);
    return json_pack("{so sI so}", "rows", rows, "total", total, "next",
                     next < total ? json_integer(next) : json_null());
}

json_t *analysis_find_rows(const struct analysis *analysis, const json_t *ids)
{
    g_autofree bool *has_row = g_new0(bool, analysis->dataset->node_count);
    for (uint32_t row = 0; !analysis->terms && row < analysis->row_count; row++)
        has_row[analysis->rows[row]] = true;
    json_t *groups = json_array(), *scores = json_array(), *id;
    size_t index;
    json_array_foreach (ids, index, id) {
        node_t node = dataset_find(analysis->dataset, json_string_value(id));
        bool is_found = node != NO_NODE && has_row[node];
        json_array_append_new(
            groups, number_to_json(is_found && analysis->groups ? group_to_number(analysis->groups[node]) : NAN));
        json_array_append_new(scores, number_to_json(is_found && analysis->scores ? analysis->scores[node] : NAN));
    }
    return json_pack("{so so}", "groups", groups, "scores", scores);
}

const char *format_number_cell(double number, char text[NUMBER_BYTES])
{
    *text = '\0';
    return isnan(number) ? text : g_ascii_formatd(text, NUMBER_BYTES, "%.10g", number);
}

static void write_row(const struct analysis *analysis, uint32_t item, FILE *out)
{
    struct cell cells[ANALYSIS_MAX_COLUMNS];
    const char *texts[ANALYSIS_MAX_COLUMNS];
    char numbers[ANALYSIS_MAX_COLUMNS][NUMBER_BYTES];
    size_t count = get_row_cells(analysis, item, cells);
    for (size_t i = 0; i < count; i++)
        texts[i] = item == NO_NODE              ? cells[i].column
                   : cells[i].type == CELL_TEXT ? cells[i].text
                   : cells[i].type == CELL_FLAG ? (cells[i].number != 0 ? "true" : "false")
                                                : format_number_cell(cells[i].number, numbers[i]);
    csv_write_row(out, texts, count);
}

bool analysis_write_csv(const struct analysis *analysis, uint32_t first, uint32_t limit, FILE *out)
{
    if (first == 0)
        write_row(analysis, NO_NODE, out);
    uint32_t row = first;
    for (; row < analysis->row_count && row - first < limit; row++)
        write_row(analysis, analysis->rows[row], out);
    return row < analysis->row_count;
}
