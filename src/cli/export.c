#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "api/export_formats.h"
#include "cli/client.h"

/* Crawled text must not control a terminal. */
static bool print_sanitized(void *unused, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        putchar(g_ascii_iscntrl(bytes[i]) && bytes[i] != '\n' && bytes[i] != '\t' ? ' ' : bytes[i]);
    return true;
}

static bool print_export(struct client *client, const char *route, const struct export_format *format, GError **error)
{
    if (!isatty(STDOUT_FILENO))
        return client_download_response(client, route, stdout, error);
    if (g_str_has_suffix(format->extension, "zip") || g_str_has_suffix(format->extension, "gz"))
        return error_set(error, ERROR_INVALID, "this format is an archive; name a file, as in -o out%s",
                         format->extension);
    return client_stream_response(client, route, print_sanitized, nullptr, error);
}

static bool set_write_error(const char *path, GError **error)
{
    return error_set(error, ERROR_INVALID, "cannot write %s: %s", path, g_strerror(errno));
}

/* Closes the descriptor. */
static bool download_to_descriptor(struct client *client, const char *route, int descriptor, const char *path,
                                   GError **error)
{
    FILE *out = descriptor < 0 ? nullptr : fdopen(descriptor, "w");
    if (!out)
        return set_write_error(path, error);
    bool is_downloaded = client_download_response(client, route, out, error);
    bool is_closed = fclose(out) == 0;
    return is_downloaded && (is_closed || set_write_error(path, error));
}

/* An existing file is replaced only when the new one is complete. */
static bool save_export(struct client *client, const char *route, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) ||
        (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return download_to_descriptor(client, route, open(path, O_WRONLY | O_TRUNC | O_CLOEXEC), path, error);
    g_autofree char *temporary_path = g_strconcat(path, ".XXXXXX", nullptr);
    if (download_to_descriptor(client, route, g_mkstemp_full(temporary_path, O_WRONLY, 0666), path, error) &&
        (rename(temporary_path, path) == 0 || set_write_error(path, error)))
        return true;
    unlink(temporary_path);
    return false;
}

/* A file name's extension chooses the format, so an unknown extension is an error. */
static const struct export_format *choose_format(const char *name, const char *path, bool prefers_json, GError **error)
{
    g_autofree char *base_name = path ? g_path_get_basename(path) : nullptr;
    const char *extension = base_name ? strrchr(base_name + 1, '.') : nullptr;
    if (name || !extension)
        return export_format_find(!name && prefers_json ? "jsonl" : name, error);
    const struct export_format *format = export_format_find_by_path(path);
    if (!format)
        error_set(error, ERROR_INVALID,
                  "Spoor does not write %s files; use .csv, .jsonl, .ris, .bib, .graphml, .zip, .txt, "
                  ".warc or .warc.gz, or choose the content with --format",
                  extension);
    return format;
}

static bool run_export(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_autofree char *name = nullptr, *nodes = nullptr, *label = nullptr, *since_run = nullptr, *path = nullptr;
    const GOptionEntry options[] = {
        {"format", 0, 0, G_OPTION_ARG_STRING, &name,
         "csv, jsonl, ris, bibtex, graphml, graph, markdown, report, methods, prisma, prisma.svg, warc or warc.gz "
         "(by the file's extension, else csv)",
         "NAME"},
        {"nodes", 0, 0, G_OPTION_ARG_STRING, &nodes, "fetched, frontier or all (fetched)", "WHICH"},
        {"label", 0, 0, G_OPTION_ARG_STRING, &label, "Only target, other or none", "LABEL"},
        {"since-run", 0, 0, G_OPTION_ARG_STRING, &since_run, "Only what is new or changed in this run or later", "N"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "Where to write it (standard output)", "FILE"},
        {},
    };
    if (!client_parse_options(&client, command, options, 1, 1, &argc, &argv, error))
        return false;
    const struct export_format *format = choose_format(name, path, client.json, error);
    if (!format)
        return false;
    g_autoptr(GString) query = g_string_append(g_string_new("/export?format="), format->name);
    append_query_parameter(query, "nodes", nodes);
    append_query_parameter(query, "label", label);
    append_query_parameter(query, "since_run", since_run);
    g_autofree char *route = make_session_path(argv[1], query->str);
    return path && !g_str_equal(path, "-") ? save_export(&client, route, path, error)
                                           : print_export(&client, route, format, error);
}

const struct command command_export = {"export", "SESSION", "Write a session's results to a file", run_export};
