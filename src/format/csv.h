/* Reads delimited tables as people save them, and writes cells that are safe in spreadsheets. A cell that is written
 * reads back unchanged. */
#pragma once

#include <stdio.h>

#include "base/error.h"

constexpr int CSV_MAX_COLUMNS = 4096;
constexpr int CSV_MAX_ROW_BYTES = 16 << 20;
constexpr int CSV_SAMPLE_ROWS = 50; /* the leading rows that are searched for a header */
constexpr size_t CSV_HEADING_BYTES = 64;

/* The least ambiguous separator comes first. A space stands for any run of spaces and tabs. */
#define CSV_SEPARATORS "\t;,| "

struct csv_row {
    const char *const *cells; /* without trailing empty cells */
    size_t count;
    size_t line;       /* of the row's start, from 1 */
    const char *start; /* in the text */
    char separator;
};

typedef bool csv_row_predicate(const struct csv_row *row);

struct csv_reader;

/* Borrows `text`, which is UTF-8. */
struct csv_reader *csv_reader_new(const char *text, char separator);
/* Detects the separator and skips titles and notes. Returns a reader whose next row is the first one that `is_header`
 * accepts, or nullptr. */
struct csv_reader *csv_reader_new_at_header(const char *text, csv_row_predicate *is_header);
void csv_reader_free(struct csv_reader *reader);
typedef struct csv_reader CsvReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvReader, csv_reader_free)

/* Makes the quotation mark an ordinary character, for formats that never quote. */
void csv_reader_ignore_quotes(struct csv_reader *reader);

/* Returns the next non-empty row, valid until the next call. Returns nullptr at the end, and with an error for a
 * malformed row; the next call then continues at the following line. */
const struct csv_row *csv_reader_next(struct csv_reader *reader, GError **error);
/* Makes `row`, from any reader of the same text, the next row. */
void csv_reader_seek(struct csv_reader *reader, const struct csv_row *row);
/* The line of the last row or error. */
size_t csv_reader_get_line(const struct csv_reader *reader);

/* Fails if csv_reader_new_at_header found no header because it has more than CSV_MAX_COLUMNS cells. */
[[nodiscard]] bool csv_check_header_width(const char *text, csv_row_predicate *is_header, GError **error);
[[nodiscard]] bool csv_check_row_width(const struct csv_row *row, size_t header_width, GError **error);
/* Whether the row is a spreadsheet's total: a word such as "Total", followed only by numbers. */
bool csv_is_total_row(const struct csv_row *row);

/* The length of the Markdown code fence that starts the line, or 0. Pasted text often has them. */
size_t csv_measure_code_fence(const char *line);

/* Returns "" past the end of the row, and for column -1. */
static inline const char *csv_get_cell(const struct csv_row *row, int column)
{
    return (size_t)column < row->count ? row->cells[column] : "";
}

/* Writes the heading's letters and digits to `name`, in lower case, and returns it. A non-ASCII letter becomes "?". */
const char *csv_normalize_heading(const char *heading, char name[static CSV_HEADING_BYTES]);
/* The column of the first of `names` that equals a normalized heading, or -1. */
int csv_find_column(const struct csv_row *header, const char *const *names);

/* Quotes the cell if necessary, and puts an apostrophe before a formula. nullptr is an empty cell. */
void csv_write_cell(FILE *out, const char *cell);
void csv_write_row(FILE *out, const char *const *cells, size_t count);
/* CSV_WRITE_ROW(out, "id", "score") */
#define CSV_WRITE_ROW(out, ...)                                                                                        \
    csv_write_row(out, (const char *const[]){__VA_ARGS__}, G_N_ELEMENTS(((const char *const[]){__VA_ARGS__})))
