#include "format/export_columns.h"

struct graphml_writer {
    struct export_columns *columns;
    FILE *out;
};

static const char *get_entity(char character)
{
    switch (character) {
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '&':
        return "&amp;";
    case '"':
        return "&quot;";
    case '\t':
        return "&#9;";
    case '\n':
        return "&#10;";
    case '\r':
        return "&#13;";
    default:
        return nullptr;
    }
}

/* XML cannot represent other control characters, U+FFFE or U+FFFF. They are written as \u0001, so ids stay distinct. */
static void write_escaped(FILE *out, const char *before, const char *text, const char *after)
{
    fputs_unlocked(before, out);
    for (const char *cursor = text; *cursor; cursor++) {
        const char *entity = get_entity(*cursor);
        if (entity) {
            fputs_unlocked(entity, out);
        } else if ((unsigned char)*cursor < ' ' || (*cursor == '\xef' && g_utf8_get_char(cursor) >= 0xfffe)) {
            fprintf(out, "\\u%04x", g_utf8_get_char(cursor));
            cursor = g_utf8_next_char(cursor) - 1;
        } else {
            putc_unlocked(*cursor, out);
        }
    }
    fputs_unlocked(after, out);
}

/* A preview may have changed since the columns were typed, and one mismatch would make the file unreadable. */
static bool matches_type(enum column_type type, const char *cell)
{
    if (!cell || !*cell || type == COLUMN_STRING)
        return cell && *cell;
    char *end = nullptr;
    g_ascii_strtod(cell, &end);
    return !*end && (type == COLUMN_REAL || !cell[strspn(cell, "-" G_CSET_DIGITS)]);
}

static bool write_node(const struct export_node *node, void *data)
{
    const struct graphml_writer *writer = data;
    const char **cells = export_columns_make_row(writer->columns, node);
    write_escaped(writer->out, "<node id=\"", node->id, "\">");
    for (unsigned i = 1; i < export_columns_get_count(writer->columns); i++) {
        if (matches_type(export_columns_get_type(writer->columns, i), cells[i])) {
            fprintf(writer->out, "<data key=\"d%u", i);
            write_escaped(writer->out, "\">", cells[i], "</data>");
        }
    }
    fputs_unlocked("</node>\n", writer->out);
    return !ferror_unlocked(writer->out);
}

static bool write_edge(const char *source, const char *target, void *out)
{
    write_escaped(out, "<edge source=\"", source, "\"");
    write_escaped(out, " target=\"", target, "\"/>\n");
    return !ferror_unlocked(out);
}

bool export_graphml(const struct export_input *input, FILE *out, GError **error)
{
    static const char *const TYPES[] = {
        [COLUMN_INTEGER] = "long", [COLUMN_REAL] = "double", [COLUMN_STRING] = "string"};
    g_autoptr(ExportColumns) columns = export_columns_new(input, false, error);
    if (!columns)
        return false;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">\n",
          out);
    for (unsigned i = 1; i < export_columns_get_count(columns); i++) {
        fprintf(out, "<key id=\"d%u\" for=\"node\" attr.type=\"%s\"", i, TYPES[export_columns_get_type(columns, i)]);
        write_escaped(out, " attr.name=\"", export_columns_get_name(columns, i), "\"/>\n");
    }
    fputs("<graph edgedefault=\"directed\">\n", out);
    if (!input->for_each_node(input->self, write_node, &(struct graphml_writer){columns, out}, error) ||
        !input->for_each_edge(input->self, write_edge, out, error))
        return false;
    fputs("</graph>\n</graphml>\n", out);
    return true;
}
