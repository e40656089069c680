#include <errno.h>
#include <stdio.h>

#include "cli/command.h"
#include "extract/page.h"

constexpr size_t FILE_MAX_BYTES = 64 << 20;

/* Reads into `bytes`, whose memory is reused from file to file. */
static bool read_file(const char *path, GString *bytes, GError **error)
{
    FILE *file = fopen(g_str_equal(path, "-") ? "/dev/stdin" : path, "rbe");
    if (!file)
        return error_set(error, ERROR_INVALID, "%s", g_strerror(errno));
    constexpr size_t CHUNK_BYTES = 1 << 20;
    g_string_truncate(bytes, 0);
    for (size_t count = CHUNK_BYTES; count == CHUNK_BYTES && bytes->len <= FILE_MAX_BYTES;) {
        size_t length = bytes->len;
        count = fread(g_string_set_size(bytes, length + CHUNK_BYTES)->str + length, 1, CHUNK_BYTES, file);
        g_string_truncate(bytes, length + count);
    }
    int read_error = ferror(file) ? errno : 0;
    fclose(file);
    if (read_error)
        return error_set(error, ERROR_INVALID, "%s", g_strerror(read_error));
    return bytes->len <= FILE_MAX_BYTES ||
           error_set(error, ERROR_TOO_LARGE, "the file has over %zu MiB", FILE_MAX_BYTES >> 20);
}

/* nullptr leaves the format to detection. */
static const char *get_media_type(const char *path)
{
    static const char *const types[][2] = {
        {".html", "text/html"}, {".htm", "text/html"}, {".txt", "text/plain"}, {".md", "text/markdown"}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (span_equals(span_from_string(strrchr(path, '.')), types[i][0]))
            return types[i][1];
    return nullptr;
}

static bool print_file(const char *path, GString *bytes, bool includes_boilerplate, GError **error)
{
    g_auto(parsed_page_t) page = {};
    if (!read_file(path, bytes, error) ||
        !page_read(&page, bytes->str, bytes->len, get_media_type(path), includes_boilerplate, error))
        return false;
    struct extraction extraction;
    page_extract(&page, &(struct extraction_options){}, &extraction);
    g_autofree char *name = g_utf8_make_valid(path, -1);
    g_autoptr(json_t) record =
        json_pack("{ss ss ss ss? ss? ss? ss?}", "file", name, "text", extraction.text ? extraction.text : "",
                  "markdown", extraction.markdown ? extraction.markdown : "", "title", extraction.title, "author",
                  extraction.author, "date", extraction.date, "language", extraction.language);
    if (extraction.needs_javascript)
        fprintf(stderr, "%s: the page is empty without JavaScript\n", path);
    extraction_clear(&extraction);
    g_autofree char *line = json_to_text(record);
    puts(line);
    return true;
}

static bool run_extract(const struct command *command, int argc, char **argv, GError **error)
{
    g_autofree char *content = nullptr;
    const GOptionEntry options[] = {
        {"content", 0, 0, G_OPTION_ARG_STRING, &content, "main (the default), or body for all visible text", "PART"},
        {nullptr},
    };
    if (!command_parse_options(command, options, 1, INT_MAX, &argc, &argv, error))
        return false;
    if (content && !g_strv_contains(STRING_LIST("main", "body"), content))
        return error_set_unknown(error, "--content", content, STRING_LIST("main", "body"));

    g_autoptr(GString) bytes = g_string_new(nullptr);
    int failure_count = 0;
    for (int i = 1; i < argc; i++) {
        g_autoptr(GError) file_error = nullptr;
        if (!print_file(argv[i], bytes, !g_strcmp0(content, "body"), &file_error)) {
            fprintf(stderr, "%s: %s\n", argv[i], file_error->message);
            failure_count++;
        }
    }
    return !failure_count ||
           error_set(error, ERROR_INVALID, "%d of %d files could not be read", failure_count, argc - 1);
}

const struct command command_extract = {
    "extract", "FILE...", "Print the main content and metadata of pages, PDFs and text files as JSON Lines",
    run_extract};
