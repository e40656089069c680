#include "cli/command.h"
#include "cli/request_files.h"
#include "format/csv.h"

static void print_records(const json_t *records)
{
    const char *const *keys = STRING_LIST("id", "label", "title", "year", "doi", "pmid", "line");
    size_t key_count = g_strv_length((char **)keys), index;
    csv_write_row(stdout, keys, key_count);
    const json_t *record;
    json_array_foreach (records, index, record) {
        g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
        for (size_t i = 0; i < key_count; i++)
            g_ptr_array_add(cells, json_scalar_to_text(json_object_get(record, keys[i])));
        csv_write_row(stdout, (const char *const *)cells->pdata, key_count);
    }
}

static bool run_import(const struct command *command, int argc, char **argv, GError **error)
{
    gboolean prints_json = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &prints_json, "Print complete records and problems as JSON"},
        {},
    };
    if (!command_parse_options(command, options, 1, 1, &argc, &argv, error))
        return false;
    g_autoptr(json_t) file = read_reference_file(argv[1], !prints_json, error);
    if (file && prints_json) {
        g_autofree char *text = json_to_text(file);
        puts(text);
    } else if (file) {
        print_records(json_object_get(file, "records"));
        fflush(stdout);
        fprintf(stderr, "format: %s, records: %zu, problems: %zu\n", json_get_string(file, "format"),
                json_array_size(json_object_get(file, "records")), json_array_size(json_object_get(file, "problems")));
    }
    return file;
}

const struct command command_import = {"import", "FILE", "Read a reference file, and print its records", run_import};
