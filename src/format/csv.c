#include "format/csv.h"

#include <csv.h>
#include <stdint.h>

#include "base/json.h"

constexpr unsigned char NO_QUOTE = 0xff; /* never part of UTF-8 */

struct csv_reader {
    struct csv_parser parser;
    unsigned char separator, quote;
    const char *cursor;
    size_t line; /* of `cursor` */

    struct csv_row row;
    bool is_row_complete;
    size_t cell_count; /* including trailing empty cells */
    GString *bytes;
    uint32_t offsets[CSV_MAX_COLUMNS];
    const char *cells[CSV_MAX_COLUMNS];
};

static void reset_parser(struct csv_reader *reader, unsigned char options, unsigned char quote)
{
    csv_free(&reader->parser);
    csv_init(&reader->parser, options);
    csv_set_delim(&reader->parser, reader->separator);
    csv_set_quote(&reader->parser, quote);
}

struct csv_reader *csv_reader_new(const char *text, char separator)
{
    struct csv_reader *reader = g_new0(struct csv_reader, 1);
    reader->separator = reader->row.separator = separator;
    reader->quote = '"';
    reader->cursor = text;
    reader->line = 1;
    reader->bytes = g_string_new(nullptr);
    reader->row.cells = reader->cells;
    reset_parser(reader, CSV_STRICT, reader->quote);
    return reader;
}

void csv_reader_free(struct csv_reader *reader)
{
    if (!reader)
        return;
    csv_free(&reader->parser);
    g_string_free(reader->bytes, TRUE);
    g_free(reader);
}

void csv_reader_ignore_quotes(struct csv_reader *reader)
{
    reader->quote = NO_QUOTE;
    csv_set_quote(&reader->parser, NO_QUOTE);
}

size_t csv_reader_get_line(const struct csv_reader *reader)
{
    return reader->row.line;
}

/* Spreadsheets may trim white space before they evaluate a cell. Apostrophes are skipped too, so that escaping and
 * unescaping are exact inverses. */
static bool is_formula(const char *cell)
{
    for (; !g_ascii_isalnum(*cell) && *cell; cell = g_utf8_next_char(cell)) {
        gunichar character = g_utf8_get_char(cell);
        if (g_utf8_strchr("=+-@\t\r＝＋－＠", -1, character))
            return true;
        if (character != '\'' && !g_unichar_isspace(character) && g_unichar_isprint(character))
            return false;
    }
    return false;
}

static void handle_cell(void *bytes, size_t size, void *data)
{
    struct csv_reader *reader = data;
    if (!size && reader->separator == ' ')
        return;
    size_t column = reader->cell_count++;
    if (size)
        reader->row.count = reader->cell_count;
    if (column >= CSV_MAX_COLUMNS)
        return;
    reader->offsets[column] = reader->bytes->len;
    if (size)
        g_string_append_len(reader->bytes, bytes, (gssize)size);
    g_string_append_c(reader->bytes, '\0');
}

static void handle_row_end(int terminator, void *data)
{
    ((struct csv_reader *)data)->is_row_complete = true;
}

static void rewind_row(struct csv_reader *reader)
{
    reader->cursor = reader->row.start;
    reader->line = reader->row.line;
    reader->row.count = reader->cell_count = reader->bytes->len = 0;
    reader->is_row_complete = false;
}

static void skip_line(struct csv_reader *reader, size_t length)
{
    reader->cursor += length;
    reader->cursor += *reader->cursor == '\r';
    reader->cursor += *reader->cursor == '\n';
    reader->line++;
}

static bool feed_parser(struct csv_reader *reader, const char *bytes, size_t size)
{
    /* libcsv grows its buffer by a constant, which takes quadratic time for a long cell. */
    csv_set_blk_size(&reader->parser, MAX(size + 1, csv_get_buffer_size(&reader->parser)));
    return csv_parse(&reader->parser, bytes, size, handle_cell, handle_row_end, reader) == size;
}

static bool is_row_too_long(const struct csv_reader *reader)
{
    return reader->cursor - reader->row.start > CSV_MAX_ROW_BYTES;
}

/* libcsv gets one line at a time, since it counts no lines and cannot be paused. */
static bool parse_line(struct csv_reader *reader)
{
    const char *line = reader->cursor;
    size_t length = strcspn(line, "\r\n");
    skip_line(reader, length);
    if (is_row_too_long(reader))
        return false;
    return line[length] ? feed_parser(reader, line, reader->cursor - line)
                        : feed_parser(reader, line, length) && feed_parser(reader, "\n", 1);
}

static bool parse_strictly(struct csv_reader *reader)
{
    do {
        if (!parse_line(reader))
            return false;
    } while (!reader->is_row_complete && *reader->cursor);
    return reader->is_row_complete;
}

/* Accepts an undoubled quotation mark, as in 5" disk. The row must then end with its line, or a stray mark would join
 * the following rows to it. */
static bool parse_leniently(struct csv_reader *reader, unsigned char quote)
{
    rewind_row(reader);
    reset_parser(reader, 0, quote);
    bool is_parsed = parse_line(reader) && reader->is_row_complete;
    reset_parser(reader, CSV_STRICT, reader->quote);
    return is_parsed;
}

static bool parse_row(struct csv_reader *reader, GError **error)
{
    reader->row.start = reader->cursor;
    reader->row.line = reader->line;
    rewind_row(reader);
    if (!parse_strictly(reader) && !parse_leniently(reader, reader->quote) &&
        !(g_ascii_isspace(reader->separator) && parse_leniently(reader, NO_QUOTE))) {
        if (is_row_too_long(reader))
            return error_set(error, ERROR_TOO_LARGE, "the row is longer than %d MiB", CSV_MAX_ROW_BYTES >> 20);
        return error_set(error, ERROR_INVALID,
                         "a quoted cell is not closed; end it with \", and write \"\" for a quotation mark inside it");
    }
    if (reader->row.count > CSV_MAX_COLUMNS)
        return error_set(error, ERROR_TOO_LARGE, "the row has %zu cells; the limit is %d", reader->row.count,
                         CSV_MAX_COLUMNS);
    return true;
}

size_t csv_measure_code_fence(const char *line)
{
    if (strncmp(line, "```", strlen("```")) != 0)
        return 0;
    return strlen("```") + strspn(line + strlen("```"), G_CSET_a_2_z);
}

/* Moves to the next line that is not blank, if there is one. */
static bool skip_blank_lines(struct csv_reader *reader)
{
    for (;;) {
        size_t blank_length = *reader->cursor == '`' ? csv_measure_code_fence(reader->cursor) : 0;
        while (reader->cursor[blank_length] == ' ' || reader->cursor[blank_length] == '\t')
            blank_length++;
        if (reader->cursor[blank_length] != '\r' && reader->cursor[blank_length] != '\n')
            return reader->cursor[blank_length];
        skip_line(reader, blank_length);
    }
}

/* Returns the row that was parsed last, with its first `count` cells. */
static const struct csv_row *publish_row(struct csv_reader *reader, size_t count)
{
    reader->row.count = count;
    for (size_t column = 0; column < count; column++) {
        const char *cell = reader->bytes->str + reader->offsets[column];
        reader->cells[column] = cell + (*cell == '\'' && is_formula(cell));
    }
    return &reader->row;
}

const struct csv_row *csv_reader_next(struct csv_reader *reader, GError **error)
{
    do {
        if (!skip_blank_lines(reader) || !parse_row(reader, error))
            return nullptr;
    } while (!reader->row.count);
    return publish_row(reader, reader->row.count);
}

void csv_reader_seek(struct csv_reader *reader, const struct csv_row *row)
{
    reader->cursor = row->start;
    reader->line = row->line;
}

static bool seek_header(struct csv_reader *reader, csv_row_predicate *is_header)
{
    for (int row_index = 0; row_index < CSV_SAMPLE_ROWS; row_index++) {
        const struct csv_row *row = csv_reader_next(reader, nullptr);
        if (row && is_header(row)) {
            csv_reader_seek(reader, row);
            return true;
        }
    }
    return false;
}

static bool is_better_header(const struct csv_row *row, const struct csv_row *best)
{
    return row->line < best->line || (row->line == best->line && row->count > best->count);
}

struct csv_reader *csv_reader_new_at_header(const char *text, csv_row_predicate *is_header)
{
    struct csv_reader *best = nullptr;
    /* Spaces come last and only if needed: they would find a header among the words of a title. */
    for (const char *separator = CSV_SEPARATORS; *separator && !(best && *separator == ' '); separator++) {
        g_autoptr(CsvReader) reader = csv_reader_new(text, *separator);
        if (seek_header(reader, is_header) && (!best || is_better_header(&reader->row, &best->row))) {
            csv_reader_free(best);
            best = g_steal_pointer(&reader);
        }
    }
    return best;
}

bool csv_check_header_width(const char *text, csv_row_predicate *is_header, GError **error)
{
    /* Spaces are not tried, since a long line of text is not a header. */
    for (const char *separator = CSV_SEPARATORS; *separator && *separator != ' '; separator++) {
        g_autoptr(CsvReader) reader = csv_reader_new(text, *separator);
        for (int row_index = 0; row_index < CSV_SAMPLE_ROWS; row_index++) {
            size_t count = csv_reader_next(reader, nullptr) || !reader->is_row_complete ? 0 : reader->row.count;
            if (count > CSV_MAX_COLUMNS && is_header(publish_row(reader, CSV_MAX_COLUMNS)))
                return error_set(error, ERROR_TOO_LARGE, "the header has %zu cells; the limit is %d", count,
                                 CSV_MAX_COLUMNS);
        }
    }
    return true;
}

const char *csv_normalize_heading(const char *heading, char name[static CSV_HEADING_BYTES])
{
    size_t length = 0;
    if (strnlen(heading, CSV_HEADING_BYTES) < CSV_HEADING_BYTES)
        for (; *heading; heading = g_utf8_next_char(heading))
            if (g_unichar_isalnum(g_utf8_get_char(heading)))
                name[length++] = (char)(g_ascii_isalnum(*heading) ? g_ascii_tolower(*heading) : '?');
    name[length] = '\0';
    return name;
}

int csv_find_column(const struct csv_row *header, const char *const *names)
{
    char name[CSV_HEADING_BYTES];
    for (; *names; names++)
        for (size_t column = 0; column < header->count; column++)
            if (g_str_equal(csv_normalize_heading(header->cells[column], name), *names))
                return (int)column;
    return -1;
}

bool csv_check_row_width(const struct csv_row *row, size_t header_width, GError **error)
{
    return row->count <= header_width ||
           error_set(error, ERROR_INVALID,
                     "the row has %zu cells and the header %zu; put quotation marks around a cell that contains the "
                     "separator",
                     row->count, header_width);
}

bool csv_is_total_row(const struct csv_row *row)
{
    size_t column = 0;
    while (!*row->cells[column])
        column++;
    char name[CSV_HEADING_BYTES];
    if (!strchr("TtSsGg", *row->cells[column]) ||
        !g_strv_contains(STRING_LIST("total", "totals", "subtotal", "grandtotal", "sum"),
                         csv_normalize_heading(row->cells[column], name)))
        return false;
    while (++column < row->count)
        if (row->cells[column][strspn(row->cells[column], G_CSET_DIGITS ".,+-% E")])
            return false;
    return true;
}

static bool is_negative_number(const char *cell)
{
    char *end = nullptr;
    return cell[0] == '-' && g_ascii_isdigit(cell[1]) && (g_ascii_strtod(cell, &end), !*end);
}

void csv_write_cell(FILE *out, const char *cell)
{
    if (!cell || !*cell)
        return;
    /* Semicolons and tabs are quoted too: some spreadsheets split at them, and the rest could be a formula. */
    size_t length = strcspn(cell, "\",;\t\r\n");
    bool is_quoted =
        cell[length] || cell[0] == ' ' || cell[length - 1] == ' ' || cell[0] == '#' || cell[0] == '%' || cell[0] == '`';
    if (is_quoted)
        putc_unlocked('"', out);
    if (is_formula(cell) && !is_negative_number(cell))
        putc_unlocked('\'', out);
    for (const char *quote; is_quoted && (quote = strchr(cell, '"')); cell = quote + 1) {
        fwrite_unlocked(cell, 1, quote + 1 - cell, out);
        putc_unlocked('"', out);
    }
    fputs_unlocked(cell, out);
    if (is_quoted)
        putc_unlocked('"', out);
}

void csv_write_row(FILE *out, const char *const *cells, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        if (column)
            putc_unlocked(',', out);
        csv_write_cell(out, cells[column]);
    }
    putc_unlocked('\n', out);
}
