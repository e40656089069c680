/* A zip archive with one Markdown file for each node. */
#include "format/export.h"
#include "format/scan.h"
#include "format/zip.h"

constexpr size_t SLUG_MAX_BYTES = 80;

struct markdown_writer {
    struct zip_writer *zip;
    FILE *destination;
    size_t file_count;
};

/* The number makes the name unique. The slug has only letters, digits and hyphens, so it is safe on any file system. */
static char *make_file_name(size_t number, const char *id)
{
    GString *name = g_string_new(nullptr);
    g_string_printf(name, "%06zu-", number);
    for (id = is_http_url(id) ? strchr(id, '/') : id; *id && name->len < SLUG_MAX_BYTES; id++)
        if (g_ascii_isalnum(*id) || name->str[name->len - 1] != '-')
            g_string_append_c(name, g_ascii_isalnum(*id) ? g_ascii_tolower(*id) : '-');
    g_string_truncate(name, name->len - (name->str[name->len - 1] == '-'));
    return g_string_free(g_string_append(name, ".md"), FALSE);
}

/* JSON is valid YAML, but for a few characters that YAML forbids or takes for line breaks. */
static void write_metadata(FILE *out, const char *key, const json_t *value)
{
    if (!value || json_is_null(value))
        return;
    g_autofree char *json = json_to_text(value);
    fprintf(out, "%s: ", key);
    for (const char *cursor = json; *cursor; cursor = g_utf8_next_char(cursor)) {
        gunichar character = g_utf8_get_char(cursor);
        if (g_unichar_iscntrl(character) || character == 0x2028 || character == 0x2029 || (character | 1) == 0xffff)
            fprintf(out, "\\u%04x", character);
        else
            fwrite_unlocked(cursor, 1, g_utf8_next_char(cursor) - cursor, out);
    }
    putc_unlocked('\n', out);
}

/* Escapes what could start a tag, a link or an image in text that is not Markdown. */
static void write_plain_text(FILE *out, const char *text)
{
    for (; text && *text; text++) {
        if (strchr("\\<[`*_#", *text))
            putc_unlocked('\\', out);
        putc_unlocked(*text, out);
    }
}

static bool write_page(const struct export_node *node, void *data)
{
    struct markdown_writer *writer = data;
    g_autofree char *name = make_file_name(++writer->file_count, node->id);
    g_autoptr(json_t) id = json_string(node->id), label = json_string(node->label);
    FILE *out = zip_writer_add_member(writer->zip, name);
    fputs("---\n", out);
    write_metadata(out, is_http_url(node->id) ? "url" : "id", id);
    for (const char *const *key = STRING_LIST("title", "author", "date", "language", "fetched_at"); *key; key++)
        write_metadata(out, *key, json_object_get(node->attrs, *key));
    write_metadata(out, "label", label);
    fputs("---\n\n", out);
    if (node->markdown)
        fputs(node->markdown, out);
    else
        write_plain_text(out, node->text);
    if (!node->markdown || !g_str_has_suffix(node->markdown, "\n"))
        putc('\n', out);
    return !ferror(writer->destination);
}

bool export_markdown(const struct export_input *input, FILE *out, GError **error)
{
    g_autoptr(ZipWriter) zip = zip_writer_new(out);
    return input->for_each_node(input->self, write_page, &(struct markdown_writer){zip, out}, error) &&
           zip_writer_finish(zip, error);
}
