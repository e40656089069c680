#include "extract/plain_text.h"

constexpr size_t TITLE_LINE_MAX_BYTES = 200;

void html_append_escaped(GString *html, struct span text)
{
    for (size_t i = 0; i < text.length; i++) {
        char character = text.start[i];
        if (character == '<' || character == '&' || character == '"')
            g_string_append(html, character == '<' ? "&lt;" : character == '&' ? "&amp;" : "&quot;");
        else
            g_string_append_c(html, character);
    }
}

/* Punctuation at the end belongs to the sentence, and so does a parenthesis that the URL did not open. */
static size_t measure_url(const char *url)
{
    size_t length = 0;
    for (int depth = 0; g_ascii_isgraph(url[length]) && !strchr("<>\"`]", url[length]); length++)
        if ((depth += (url[length] == '(') - (url[length] == ')')) < 0)
            break;
    while (strchr(".,;:!?'*", url[length - 1]))
        length--;
    return length;
}

static void append_line(GString *html, const char *line, const char *end)
{
    for (const char *cursor = line; (cursor = memmem(cursor, end - cursor, "http", 4));) {
        if (strncmp(cursor + 4 + (cursor[4] == 's'), "://", 3) != 0) {
            cursor += 4;
            continue;
        }
        struct span url = {cursor, measure_url(cursor)};
        html_append_escaped(html, (struct span){line, cursor - line});
        html_append_escaped(g_string_append(html, "<a href=\""), url);
        html_append_escaped(g_string_append(html, "\">"), url);
        g_string_append(html, "</a>");
        line = cursor += url.length;
    }
    html_append_escaped(html, (struct span){line, end - line});
}

static bool has_letter(struct span line)
{
    for (size_t i = 0; i < line.length; i++)
        if (g_ascii_isalpha(line.start[i]) || line.start[i] & 0x80)
            return true;
    return false;
}

void plain_text_append_html(GString *html, const char *text, bool joins_lines)
{
    const char *open_tag = nullptr;
    bool has_title = false;
    for (const char *line = text, *end; *line; line = end + (*end != '\0') + (*end == '\r' && end[1] == '\n')) {
        end = line + strcspn(line, "\r\n\f");
        size_t indentation = strspn(line, " \t");
        if (line + indentation == end) {
            if (open_tag)
                g_string_append_printf(html, "</%s>", open_tag);
            open_tag = nullptr;
            continue;
        }
        if (!has_title && (has_title = has_letter((struct span){line, end - line}))) {
            const char *title = line + strspn(line, " \t#");
            g_autofree char *start = g_utf8_make_valid(title, (gssize)MIN((size_t)(end - title), TITLE_LINE_MAX_BYTES));
            html_append_escaped(g_string_append(html, "<title>"), span_from_string(start));
            g_string_append(html, "</title>");
        }
        if (open_tag)
            g_string_append(html, joins_lines ? " " : "<br>");
        else
            g_string_append_printf(html, "<%s>",
                                   open_tag = !joins_lines && (indentation >= 4 || *line == '\t') ? "pre" : "p");
        append_line(html, line, end);
    }
    if (open_tag)
        g_string_append_printf(html, "</%s>", open_tag);
}
