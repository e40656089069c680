#include "extract/markdown.h"

constexpr size_t MAX_NESTING = 8;
constexpr uint32_t TABLE_MAX_COLUMNS = 64;
constexpr uint32_t CELL_MAX_BYTES = 2000;
/* Past this size links are written as text, since a page can repeat one long URL many times. */
constexpr size_t LINKED_MAX_BYTES = 32 << 20;
constexpr uint8_t LAYOUT_TABLE = UINT8_MAX;

struct renderer {
    const struct document *document;
    const char *const *link_urls;
    GString *out;
    GString *prefix;                  /* of each further line of the block */
    uint32_t containers[MAX_NESTING]; /* the list items and quotations around the previous block, outermost first */
    size_t container_count;
    uint8_t *column_counts; /* by table element; 0 until it is examined */
    size_t line_start;      /* where the text of the current line starts in `out` */
    bool is_single_line, is_in_cell;
};

static void start_line(struct renderer *renderer)
{
    g_string_append_len(g_string_append_c(renderer->out, '\n'), renderer->prefix->str, (gssize)renderer->prefix->len);
    renderer->line_start = renderer->out->len;
}

static bool needs_escape(const struct renderer *renderer, const char *cursor)
{
    const GString *out = renderer->out;
    size_t column = out->len - renderer->line_start;
    switch (*cursor) {
    case '_':
        return !column || !g_ascii_isalnum(out->str[out->len - 1]) || !g_ascii_isalnum(cursor[1]);
    case '&':
        return g_ascii_isalpha(cursor[1]) || cursor[1] == '#';
    case '#':
        return !column || renderer->is_single_line;
    case '-':
    case '+':
    case '=':
    case '>':
        return !column;
    case '.':
    case ')':
        return column && column < 10 && (uint8_t)cursor[1] <= ' ' &&
               strspn(out->str + renderer->line_start, "0123456789") == column;
    default:
        return true;
    }
}

/* These are special only at the start of a line, or after a number there. */
static bool is_inner_punctuation(struct span text, const char *cursor)
{
    return (*cursor == '.' || *cursor == ')' || *cursor == '-') && cursor > text.start && g_ascii_isalpha(cursor[-1]);
}

static void write_text(struct renderer *renderer, struct span text)
{
    static const bool is_special[256] = {
        ['\n'] = true, ['\\'] = true, ['`'] = true, ['*'] = true, ['_'] = true, ['['] = true,
        [']'] = true,  ['<'] = true,  ['>'] = true, ['&'] = true, ['|'] = true, ['~'] = true,
        ['#'] = true,  ['-'] = true,  ['+'] = true, ['='] = true, ['.'] = true, [')'] = true,
    };
    for (const char *cursor = text.start, *end = cursor + text.length; cursor < end; cursor++) {
        const char *start = cursor;
        while (cursor < end && (!is_special[(uint8_t)*cursor] || is_inner_punctuation(text, cursor)))
            cursor++;
        g_string_append_len(renderer->out, start, cursor - start);
        if (cursor == end)
            break;
        if (*cursor == '\n' && renderer->is_single_line) {
            g_string_append_c(renderer->out, ' ');
        } else if (*cursor == '\n') {
            g_string_append(renderer->out, "  ");
            start_line(renderer);
        } else {
            if (needs_escape(renderer, cursor))
                g_string_append_c(renderer->out, '\\');
            g_string_append_c(renderer->out, *cursor);
        }
    }
}

static size_t count_longest_backticks(struct span text)
{
    size_t longest = 0;
    for (size_t i = 0, count = 0; i < text.length; i++) {
        count = text.start[i] == '`' ? count + 1 : 0;
        longest = MAX(longest, count);
    }
    return longest;
}

static void write_repeated(GString *out, char character, size_t count)
{
    while (count--)
        g_string_append_c(out, character);
}

static void write_code_span(struct renderer *renderer, struct span text)
{
    size_t backtick_count = count_longest_backticks(text);
    /* Adjacent spans would merge their delimiters. */
    if (renderer->out->len && renderer->out->str[renderer->out->len - 1] == '`')
        g_string_append_c(renderer->out, ' ');
    write_repeated(renderer->out, '`', backtick_count + 1);
    write_repeated(renderer->out, ' ', backtick_count > 0);
    for (size_t i = 0; i < text.length; i++) {
        write_repeated(renderer->out, '\\', text.start[i] == '|' && renderer->is_in_cell);
        g_string_append_c(renderer->out, text.start[i] == '\n' ? ' ' : text.start[i]);
    }
    write_repeated(renderer->out, ' ', backtick_count > 0);
    write_repeated(renderer->out, '`', backtick_count + 1);
}

/* Emphasis is written only between spaces or punctuation, where every parser recognizes its delimiters. */
static void write_styled_text(struct renderer *renderer, struct span text, uint32_t style)
{
    GString *out = renderer->out;
    if (style & IN_CODE) {
        write_code_span(renderer, text);
        return;
    }
    bool is_delimited = style && !renderer->is_single_line &&
                        (out->len == renderer->line_start || strchr(" ([", out->str[out->len - 1])) &&
                        strchr(" \n.,:;!?)", text.start[text.length]) && (uint8_t)*text.start < 0xe0;
    size_t asterisk_count = is_delimited ? (style & IN_BOLD ? 2 : 0) + (style & IN_ITALIC ? 1 : 0) : 0;
    write_repeated(out, '*', asterisk_count);
    write_text(renderer, text);
    write_repeated(out, '*', asterisk_count);
}

static void open_link(GString *out)
{
    if (out->len && out->str[out->len - 1] == '!')
        g_string_insert_c(out, (gssize)out->len - 1, '\\');
    g_string_append_c(out, '[');
}

static void close_link(GString *out, const char *url)
{
    g_string_append(out, "](");
    for (size_t length; *url; url += length + (url[length] != '\0')) {
        length = strcspn(url, " \t\r\n()<>|\\`");
        g_string_append_len(out, url, (gssize)length);
        if (url[length] == '(' || url[length] == ')')
            g_string_append_c(g_string_append_c(out, '\\'), url[length]);
        else if (url[length])
            g_string_append_printf(out, "%%%02X", url[length]);
    }
    g_string_append_c(out, ')');
}

static uint32_t find_run(const struct document *document, uint32_t offset)
{
    uint32_t low = 0;
    for (uint32_t high = document->run_count; high - low > 1;) {
        uint32_t middle = (low + high) / 2;
        *(document->runs[middle].start <= offset ? &low : &high) = middle;
    }
    return low;
}

static void write_inline_content(struct renderer *renderer, const struct block *block)
{
    const struct document *document = renderer->document;
    const char *text = document->text->str, *link_url = nullptr;
    uint32_t written_end = block->start, link_anchor = NO_ANCHOR;
    for (uint32_t i = find_run(document, block->start); i < document->run_count && document->runs[i].start < block->end;
         i++) {
        const struct text_run *run = &document->runs[i];
        uint32_t start = MAX(run->start, written_end);
        uint32_t end = i + 1 < document->run_count ? MIN(run[1].start, block->end) : block->end;
        while (start < end && (uint8_t)text[start] <= ' ')
            start++;
        while (start < end && (uint8_t)text[end - 1] <= ' ')
            end--;
        if (start >= end)
            continue;
        if (run->anchor != link_anchor && link_url)
            close_link(renderer->out, link_url);
        write_text(renderer, (struct span){text + written_end, start - written_end});
        if (run->anchor != link_anchor) {
            link_anchor = run->anchor;
            bool has_link = link_anchor != NO_ANCHOR && renderer->out->len < LINKED_MAX_BYTES;
            if ((link_url = has_link ? renderer->link_urls[link_anchor] : nullptr))
                open_link(renderer->out);
        }
        write_styled_text(renderer, (struct span){text + start, end - start}, run->style);
        written_end = end;
    }
    if (link_url)
        close_link(renderer->out, link_url);
}

/* The language in a class such as "language-c" or "highlight-python", of the code or an element just around it. */
static struct span find_code_language(const struct document *document, const struct block *block)
{
    static const char *const prefixes[] = {"language-", "lang-", "highlight-"};
    uint32_t index = block->inner_element;
    for (int level = 0; level < 4; level++, index = document->elements[index].parent) {
        struct span names = document->elements[index].class_name;
        for (size_t i = 0; names.length && i < G_N_ELEMENTS(prefixes); i++) {
            const char *match = memmem(names.start, names.length, prefixes[i], strlen(prefixes[i]));
            if (match && (match == names.start || match[-1] == ' ')) {
                match += strlen(prefixes[i]);
                return (struct span){match, strspn(match, "abcdefghijklmnopqrstuvwxyz0123456789+#")};
            }
        }
    }
    return (struct span){"", 0};
}

static void write_code_block(struct renderer *renderer, const struct block *block)
{
    struct span text = document_get_block_text(renderer->document, block);
    struct span language = find_code_language(renderer->document, block);
    size_t fence_length = MAX(count_longest_backticks(text) + 1, 3);
    write_repeated(renderer->out, '`', fence_length);
    g_string_append_len(renderer->out, language.start, (gssize)language.length);
    for (const char *line = text.start, *end; line < text.start + text.length; line = end + 1) {
        end = strchrnul(line, '\n');
        start_line(renderer);
        g_string_append_len(renderer->out, line, end - line);
    }
    start_line(renderer);
    write_repeated(renderer->out, '`', fence_length);
}

/* Writes the outermost MAX_NESTING list items and quotations around an element, and returns their count. */
static size_t find_containers(const struct document *document, uint32_t index, uint32_t containers[MAX_NESTING])
{
    uint32_t found[HTML_MAX_DEPTH + 1];
    size_t found_count = 0, count = 0;
    for (; document->elements[index].flags & (IN_LIST | IN_QUOTE); index = document->elements[index].parent)
        if (document->elements[index].tag == TAG_LI || document->elements[index].tag == TAG_BLOCKQUOTE)
            found[found_count++] = index;
    while (found_count && count < MAX_NESTING)
        containers[count++] = found[--found_count];
    return count;
}

/* Appends the container's indentation to `prefix`, and its marker to `out` unless that is nullptr. */
static void append_marker(const struct document *document, uint32_t index, GString *prefix, GString *out)
{
    const struct element *element = &document->elements[index];
    char marker[16] = "- ";
    if (element->tag == TAG_BLOCKQUOTE)
        marker[0] = '>';
    else if (document->elements[element->parent].tag == TAG_OL)
        g_snprintf(marker, sizeof marker, "%u. ", element->ordinal);
    if (out)
        g_string_append(out, marker);
    if (element->tag == TAG_BLOCKQUOTE)
        g_string_append(prefix, marker);
    else
        write_repeated(prefix, ' ', strlen(marker));
}

/* Separates a block in `element` from the previous one, and writes the markers of the containers that it opens. */
static void start_block(struct renderer *renderer, uint32_t element)
{
    const struct document *document = renderer->document;
    uint32_t containers[MAX_NESTING];
    size_t count = find_containers(document, element, containers), shared_count = 0;
    g_string_truncate(renderer->prefix, 0);
    for (; shared_count < MIN(count, renderer->container_count) &&
           containers[shared_count] == renderer->containers[shared_count];
         shared_count++)
        append_marker(document, containers[shared_count], renderer->prefix, nullptr);

    const struct element *opened = shared_count < count ? &document->elements[containers[shared_count]] : nullptr;
    bool continues_list = opened && opened->tag == TAG_LI &&
                          (shared_count < renderer->container_count
                               ? document->elements[renderer->containers[shared_count]].parent == opened->parent
                               : shared_count && opened->ordinal == 1);
    if (renderer->out->len && !continues_list) {
        start_line(renderer);
        while (renderer->out->str[renderer->out->len - 1] == ' ')
            g_string_truncate(renderer->out, renderer->out->len - 1);
    }
    if (renderer->out->len)
        start_line(renderer);
    for (size_t i = shared_count; i < count; i++)
        append_marker(document, containers[i], renderer->prefix, renderer->out);
    memcpy(renderer->containers, containers, count * sizeof *containers);
    renderer->container_count = count;
    renderer->line_start = renderer->out->len;
}

/* The innermost element around `index` whose tag is in the range, within a table; else 0. */
static uint32_t find_table_part(const struct document *document, uint32_t index, enum html_tag first,
                                enum html_tag last)
{
    for (; document->elements[index].flags & IN_TABLE; index = document->elements[index].parent)
        if (document->elements[index].tag >= first && document->elements[index].tag <= last)
            return index;
    return 0;
}

static uint32_t find_cell(const struct document *document, uint32_t block)
{
    return find_table_part(document, document->blocks[block].element, TAG_TD, TAG_TH);
}

/* Returns LAYOUT_TABLE unless it has at least two rows and two columns of short cells without tables or code. */
static uint8_t count_columns(const struct document *document, uint32_t table)
{
    uint32_t column_count = 0, row_count = 0;
    const struct element *end = document->elements + document->element_count;
    for (const struct element *element = &document->elements[table + 1];
         element < end && element->depth > document->elements[table].depth; element++) {
        bool is_cell = element->tag == TAG_TD || element->tag == TAG_TH;
        if (element->tag == TAG_TABLE || element->tag == TAG_PRE || element->tag <= TAG_H2 ||
            (is_cell && (element->end - element->start > CELL_MAX_BYTES || element->ordinal >= TABLE_MAX_COLUMNS)))
            return LAYOUT_TABLE;
        column_count = is_cell ? MAX(column_count, element->ordinal + 1) : column_count;
        row_count += element->tag == TAG_TR;
    }
    return column_count >= 2 && row_count >= 2 ? column_count : LAYOUT_TABLE;
}

/* Writes the row that starts at `block`, and returns the block after it. */
static uint32_t write_row(struct renderer *renderer, uint32_t block, uint32_t column_count)
{
    const struct document *document = renderer->document;
    uint32_t row = document->elements[find_cell(document, block)].parent, written_count = 0;
    for (uint32_t cell;
         block < document->block_count && (cell = find_cell(document, block)) && document->elements[cell].parent == row;
         block++) {
        for (; written_count <= document->elements[cell].ordinal; written_count++)
            g_string_append(renderer->out, written_count ? " |" : "|");
        g_string_append_c(renderer->out, ' ');
        write_inline_content(renderer, &document->blocks[block]);
    }
    for (; written_count <= column_count; written_count++)
        g_string_append(renderer->out, " |");
    return block;
}

/* Writes the first row and each row that has main content. Returns the block after the table. */
static uint32_t write_table(struct renderer *renderer, uint32_t table)
{
    const struct document *document = renderer->document;
    const struct element *element = &document->elements[table];
    start_block(renderer, table);
    renderer->is_single_line = renderer->is_in_cell = true;
    bool has_header = false;
    for (uint32_t block = element->first_block; block < element->end_block;) {
        if (find_cell(document, block) < table) {
            block++;
            continue;
        }
        size_t row_start = renderer->out->len;
        if (has_header)
            start_line(renderer);
        bool is_main = false;
        for (uint32_t end = write_row(renderer, block, renderer->column_counts[table]); block < end; block++)
            is_main |= document->blocks[block].is_main;
        if (!has_header) {
            start_line(renderer);
            for (uint8_t i = 0; i < renderer->column_counts[table]; i++)
                g_string_append(renderer->out, i ? " --- |" : "| --- |");
        } else if (!is_main) {
            g_string_truncate(renderer->out, row_start);
        }
        has_header = true;
    }
    renderer->is_in_cell = false;
    return element->end_block;
}

/* The data table whose cell contains `block`, or 0. */
static uint32_t find_data_table(struct renderer *renderer, uint32_t block)
{
    const struct document *document = renderer->document;
    uint32_t table = find_table_part(document, find_cell(document, block), TAG_TABLE, TAG_TABLE);
    if (table && !renderer->column_counts[table])
        renderer->column_counts[table] = count_columns(document, table);
    return renderer->column_counts[table] == LAYOUT_TABLE ? 0 : table;
}

static void write_block(struct renderer *renderer, const struct block *block)
{
    const struct element *elements = renderer->document->elements, *element = &elements[block->element];
    start_block(renderer, block->element);
    if (element->flags & IN_PRE) {
        write_code_block(renderer, block);
        return;
    }
    renderer->is_single_line = element->flags & IN_HEADING;
    if (renderer->is_single_line) {
        while (element->tag > TAG_H6)
            element = &elements[element->parent];
        write_repeated(renderer->out, '#', element->tag - TAG_H1 + 1);
        g_string_append_c(renderer->out, ' ');
    }
    write_inline_content(renderer, block);
}

char *markdown_render(const struct document *document, const char *const *link_urls, const char *title,
                      struct markdown_range *ranges)
{
    g_autoptr(GString) prefix = g_string_new(nullptr);
    g_autofree uint8_t *column_counts = g_malloc0(document->element_count);
    struct renderer renderer = {document,
                                link_urls,
                                g_string_sized_new(2 * document->text->len),
                                prefix,
                                .column_counts = column_counts,
                                .is_single_line = true};
    if (title) {
        g_string_append(renderer.out, "# ");
        write_text(&renderer, span_from_string(title));
    }
    for (uint32_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        if (!block->is_main)
            continue;
        uint32_t table = find_data_table(&renderer, i), start = renderer.out->len;
        if (table) {
            uint32_t end = write_table(&renderer, table);
            i = MAX(i + 1, end) - 1;
            continue;
        }
        write_block(&renderer, block);
        if (ranges && !renderer.container_count && !(document->elements[block->element].flags & IN_PRE))
            ranges[i] = (struct markdown_range){start, renderer.out->len};
    }
    return g_string_free(renderer.out, FALSE);
}
