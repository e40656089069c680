#include "support.h"

#include <stdio.h>

char *get_data_path(const char *relative)
{
    const char *directory = g_getenv("SPOOR_DATA");
    char *path = g_build_filename(directory ? directory : "../shared", relative, nullptr);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        printf("skipped: no %s in SPOOR_DATA\n", relative);
        g_clear_pointer(&path, g_free);
        skip();
    }
    return path;
}

char *get_tree_path(const char *relative)
{
    const char *directory = g_getenv("SPOOR_TREE");
    return g_build_filename(directory ? directory : ".", relative, nullptr);
}

json_t *parse_json(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_error_t parse_error;
    json_t *value = json_loads(quoted, JSON_DECODE_ANY, &parse_error);
    if (!value)
        fail_msg("%s in %s", parse_error.text, text);
    return value;
}

void assert_error_contains(GError **error, const char *expected_text)
{
    assert_non_null(*error);
    if (!strstr((*error)->message, expected_text))
        fail_msg("\"%s\" lacks \"%s\"", (*error)->message, expected_text);
    g_clear_error(error);
}
