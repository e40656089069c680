#include "format/xlsx.h"

#include "format/csv.h"
#include "format/scan.h"
#include "format/unpack.h"
#include "format/xml.h"
#include "format/zip.h"

constexpr size_t MAX_ROWS = 1 << 20; /* Excel's own limit */

struct workbook {
    GBytes *archive;
    size_t remaining_xml_bytes, remaining_csv_bytes;
    GHashTable *paths; /* of the parts, by relationship id */
    GPtrArray *sheets, *sheet_paths, *shared_strings;
    GString *value; /* of the current cell or shared string */
    GString *csv;
    size_t row_count, column_count;
};

static bool set_size_error(GError **error)
{
    return error_set(error, ERROR_TOO_LARGE, "the workbook's cells are larger than the limit of a file; split it");
}

/* Leaves *is_found false if the archive has no such part. */
static bool read_part(struct workbook *workbook, const char *path, xml_visitor *visit_start, xml_visitor *visit_end,
                      bool *is_found, GError **error)
{
    g_autofree char *escaped = g_regex_escape_string(skip_any_prefix(path, (const char *[]){"/xl/", "", nullptr}), -1);
    g_autofree char *pattern = g_strdup_printf("^xl/%s$", escaped);
    g_autoptr(GBytes) part = nullptr;
    if (!zip_read_member(workbook->archive, pattern, workbook->remaining_xml_bytes, &part, error))
        return false;
    *is_found = part;
    if (!part)
        return true;
    workbook->remaining_xml_bytes -= g_bytes_get_size(part);
    g_autofree char *text = unpack_decode(part, nullptr, error);
    return text && xml_read(text, strlen(text), visit_start, visit_end, workbook, &(size_t){}, error);
}

static bool add_relationship(void *data, const struct xml_element *element, GError **error)
{
    const char *id = xml_get_attribute(element, "Id"), *target = xml_get_attribute(element, "Target");
    GHashTable *paths = ((struct workbook *)data)->paths;
    if (id && target && g_hash_table_size(paths) < ZIP_MAX_MEMBERS)
        g_hash_table_insert(paths, g_strdup(id), g_strdup(target));
    return true;
}

static bool add_sheet(void *data, const struct xml_element *element, GError **error)
{
    struct workbook *workbook = data;
    const char *id = xml_get_attribute(element, "id"), *name = xml_get_attribute(element, "name");
    const char *state = xml_get_attribute(element, "state"), *path = id ? g_hash_table_lookup(workbook->paths, id) : id;
    if (!xml_matches_path(element, "sheets/sheet") || !path || (state && !g_str_equal(state, "visible")))
        return true;
    if (workbook->sheets->len == XLSX_MAX_SHEETS)
        return error_set(error, ERROR_TOO_LARGE, "the workbook has more than %d sheets", XLSX_MAX_SHEETS);
    g_ptr_array_add(workbook->sheets,
                    g_memdup2(&(struct xlsx_sheet){g_strdup(name ? name : "")}, sizeof(struct xlsx_sheet)));
    g_ptr_array_add(workbook->sheet_paths, (char *)path);
    return true;
}

/* Appends a run of text, except for a phonetic guide. */
static void collect_text(struct workbook *workbook, const struct xml_element *element)
{
    if (!xml_matches_path(element, "c/v") && (!xml_matches_path(element, "t") || xml_matches_path(element, "rPh/t")))
        return;
    for (const char *cursor = element->text; *cursor; cursor++) {
        if (strncmp(cursor, "_x000D_", strlen("_x000D_")) == 0)
            cursor += strlen("_x000D_") - 1;
        else
            g_string_append_c(workbook->value, *cursor == '\n' || *cursor == '\r' ? '\f' : *cursor);
    }
}

static bool add_shared_string(void *data, const struct xml_element *element, GError **error)
{
    struct workbook *workbook = data;
    collect_text(workbook, element);
    if (xml_matches_path(element, "si")) {
        g_ptr_array_add(workbook->shared_strings, g_strdup(workbook->value->str));
        g_string_truncate(workbook->value, 0);
    }
    return true;
}

static bool start_row(void *data, const struct xml_element *element, GError **error)
{
    struct workbook *workbook = data;
    if (!xml_matches_path(element, "row"))
        return true;
    const char *reference = xml_get_attribute(element, "r");
    size_t number = reference ? MIN(strtoul(reference, nullptr, 10), MAX_ROWS) : 0;
    do {
        if (workbook->row_count++)
            g_string_append_c(workbook->csv, '\n');
    } while (workbook->row_count < number);
    workbook->column_count = 0;
    return true;
}

static const char *get_cell_value(const struct workbook *workbook, const struct xml_element *cell)
{
    const char *type = xml_get_attribute(cell, "t"), *value = workbook->value->str;
    if (g_strcmp0(type, "s") != 0 || !*value)
        return g_strcmp0(type, "e") == 0 ? "" : value;
    size_t index = strtoul(value, nullptr, 10);
    return index < workbook->shared_strings->len ? workbook->shared_strings->pdata[index] : "";
}

static bool add_cell(void *data, const struct xml_element *element, GError **error)
{
    struct workbook *workbook = data;
    collect_text(workbook, element);
    if (!xml_matches_path(element, "row/c"))
        return true;
    size_t number = 0;
    for (const char *letter = xml_get_attribute(element, "r"); letter && g_ascii_isupper(*letter); letter++)
        number = MIN(number * 26 + (*letter - 'A' + 1), CSV_MAX_COLUMNS + 1);
    do {
        if (workbook->column_count++)
            g_string_append_c(workbook->csv, ',');
    } while (workbook->column_count < number);
    g_string_append_c(workbook->csv, '"');
    for (const char *cursor = get_cell_value(workbook, element); *cursor; cursor++)
        g_string_append_c(*cursor == '"' ? g_string_append_c(workbook->csv, '"') : workbook->csv, *cursor);
    g_string_append_c(workbook->csv, '"');
    g_string_truncate(workbook->value, 0);
    return workbook->csv->len <= workbook->remaining_csv_bytes || set_size_error(error);
}

static bool read_sheet(struct workbook *workbook, size_t index, GError **error)
{
    g_autoptr(GString) csv = workbook->csv = g_string_new(nullptr);
    workbook->row_count = 0;
    if (!read_part(workbook, workbook->sheet_paths->pdata[index], start_row, add_cell, &(bool){}, error))
        return false;
    if (csv->len > workbook->remaining_csv_bytes)
        return set_size_error(error);
    workbook->remaining_csv_bytes -= csv->len;
    ((struct xlsx_sheet *)workbook->sheets->pdata[index])->csv = g_string_free(g_steal_pointer(&csv), FALSE);
    return true;
}

static void free_sheet(void *data)
{
    struct xlsx_sheet *sheet = data;
    g_free(sheet->name);
    g_free(sheet->csv);
    g_free(sheet);
}

bool xlsx_read(GBytes *archive, size_t limit, GPtrArray **result, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) sheets = g_ptr_array_new_with_free_func(free_sheet), sheet_paths = g_ptr_array_new();
    g_autoptr(GPtrArray) shared_strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) value = g_string_new(nullptr);
    struct workbook workbook = {archive, limit, limit, paths, sheets, sheet_paths, shared_strings, value};
    bool is_workbook = false;
    if (!read_part(&workbook, "_rels/workbook.xml.rels", nullptr, add_relationship, &(bool){}, error) ||
        !read_part(&workbook, "workbook.xml", nullptr, add_sheet, &is_workbook, error) ||
        !read_part(&workbook, "sharedStrings.xml", nullptr, add_shared_string, &(bool){}, error))
        return false;
    for (size_t i = 0; i < sheets->len; i++)
        if (!read_sheet(&workbook, i, error))
            return false;
    if (is_workbook)
        *result = g_steal_pointer(&sheets);
    return true;
}
