#include "format/edge_ambiguity.h"

#include <math.h>

#include "base/text.h"
#include "format/scan.h"

constexpr size_t EXCERPT_BYTES = 60;
constexpr int MAX_COMPARED_COLUMNS = 12;

static const char KEY_HEADINGS[] = " id name node nodeid vertex key edgeid index ";
static const char NODE_ATTRIBUTE_HEADINGS[] =
    " abstract age category class cluster community description gender group label name text title type year ";
static const char EDGE_ATTRIBUTE_HEADINGS[] =
    " amount cost count date distance frequency interaction kind label length rating relation relationship score sign"
    " strength time timestamp type value w weight weights year ";

static bool is_heading_in(const char *list, const char *cell)
{
    char name[CSV_HEADING_BYTES];
    csv_normalize_heading(cell, name);
    return word_list_contains(list, name, strlen(name));
}

/* The length without a numbering such as the "1" of "author1" or the " A" of "Person A". */
static size_t measure_stem(const char *name)
{
    size_t length = strlen(name);
    if (length && g_ascii_isalpha(name[length - 1]) &&
        (length == 1 || strchr(" _.-", name[length - 2]) ||
         (g_ascii_isupper(name[length - 1]) && g_ascii_islower(name[length - 2]))))
        return length - 1;
    while (length && g_ascii_isdigit(name[length - 1]))
        length--;
    return length;
}

static bool has_same_stem(const char *a, const char *b)
{
    size_t length = measure_stem(a);
    return *a && *b && length == measure_stem(b) && strncmp(a, b, length) == 0 &&
           is_digit_string(a) == is_digit_string(b);
}

/* Finds two headings such as author1 and author2. */
static bool find_numbered_pair(const struct csv_row *header, int *source, int *target)
{
    for (int first = 0; first < MIN((int)header->count, MAX_COMPARED_COLUMNS); first++) {
        for (int second = first + 1; second < MIN((int)header->count, MAX_COMPARED_COLUMNS); second++) {
            if (has_same_stem(header->cells[first], header->cells[second])) {
                *source = first;
                *target = second;
                return true;
            }
        }
    }
    return false;
}

/* The number of rows whose value in column `a` also occurs in column `b`. */
static size_t count_overlap(const struct edge_guess *guess, int a, int b)
{
    size_t count = 0;
    for (size_t i = guess->has_header; i < guess->sample->count; i++) {
        const char *value = csv_get_cell(&guess->sample->rows[i], a);
        count += *value && table_sample_contains(guess->sample, guess->has_header, b, value);
    }
    return count;
}

static bool is_numeric_column(const struct edge_guess *guess, int column)
{
    for (size_t i = guess->has_header; i < guess->sample->count; i++)
        if (!is_number_string(csv_get_cell(&guess->sample->rows[i], column)))
            return false;
    return true;
}

static bool occurs_below(const struct edge_guess *guess, const char *id)
{
    const struct table_sample *sample = guess->sample;
    return table_sample_contains(sample, 1, guess->source_column, id) ||
           table_sample_contains(sample, 1, guess->target_column, id) ||
           (!sample->is_complete && strstr(sample->rows[sample->count - 1].start, id));
}

/* The first row may be a header if it names two nodes that have no other edge, and that are unlike the next row's. */
static bool may_start_with_header(const struct edge_guess *guess)
{
    const struct table_sample *sample = guess->sample;
    const char *source = csv_get_cell(sample->rows, guess->source_column);
    const char *target = csv_get_cell(sample->rows, guess->target_column);
    for (const char *const *id = STRING_LIST(source, target); *id; id++)
        if (is_number_string(*id) || strlen(*id) >= CSV_HEADING_BYTES ||
            strcspn(*id, "/@" G_CSET_DIGITS) < measure_stem(*id) || occurs_below(guess, *id))
            return false;
    if (has_same_stem(source, csv_get_cell(&sample->rows[1], guess->source_column)))
        return false;
    bool is_connected =
        !table_sample_has_unique_keys(sample, 1) || count_overlap(guess, guess->source_column, guess->target_column);
    for (size_t column = 0; column < sample->rows->count; column++)
        if (is_heading_in(KEY_HEADINGS, sample->rows->cells[column]) ||
            is_heading_in(EDGE_ATTRIBUTE_HEADINGS, sample->rows->cells[column]))
            return true;
    return is_connected || find_numbered_pair(sample->rows, &(int){}, &(int){});
}

static bool is_node_table(const struct edge_guess *guess)
{
    const struct csv_row *header = guess->sample->rows;
    if (!guess->has_header || find_numbered_pair(header, &(int){}, &(int){}) ||
        !table_sample_has_unique_keys(guess->sample, 1))
        return false;
    return is_heading_in(NODE_ATTRIBUTE_HEADINGS, csv_get_cell(header, 1)) ||
           (is_heading_in(" id name nodeid ", header->cells[0]) && header->count == 2 && !count_overlap(guess, 0, 1));
}

/* Sets the guess to the two columns that share the most values. Returns whether they differ from the first two. */
static bool choose_overlapping_columns(struct edge_guess *guess)
{
    size_t best_count = 0;
    int width = MIN((int)guess->sample->rows->count, MAX_COMPARED_COLUMNS);
    for (int a = 0; a < width; a++) {
        for (int b = a + 1; b < width; b++) {
            size_t count = MIN(count_overlap(guess, a, b), count_overlap(guess, b, a));
            if (count > best_count) {
                best_count = count;
                guess->source_column = a;
                guess->target_column = b;
            }
        }
    }
    if (!best_count && is_numeric_column(guess, 0) && !is_numeric_column(guess, 1) && !is_numeric_column(guess, 2)) {
        guess->source_column = 1;
        guess->target_column = 2;
    }
    return guess->target_column != 1;
}

static bool has_ambiguous_columns(struct edge_guess *guess)
{
    const struct csv_row *first = guess->sample->rows;
    if (first->count < 3 || *first->cells[2] == '{')
        return false;
    if (!guess->has_header) {
        /* Only a first column of row numbers or edge ids is suspect. */
        struct edge_guess trial = *guess;
        if (!table_sample_has_unique_keys(guess->sample, 0) || !choose_overlapping_columns(&trial) ||
            !trial.source_column)
            return false;
        *guess = trial;
        return true;
    }
    if (find_numbered_pair(first, &guess->source_column, &guess->target_column))
        return guess->target_column != 1;
    bool has_only_attributes = !is_heading_in(KEY_HEADINGS, first->cells[0]) && *first->cells[0];
    for (size_t column = 2; column < first->count; column++)
        has_only_attributes &= is_heading_in(EDGE_ATTRIBUTE_HEADINGS, first->cells[column]);
    if (!has_only_attributes)
        choose_overlapping_columns(guess);
    return !has_only_attributes;
}

/* In an adjacency list no node starts two rows, and the cells after the second are further nodes, not weights. */
static bool may_be_adjacency_list(const struct edge_guess *guess)
{
    const struct table_sample *sample = guess->sample;
    size_t extra_count = 0, node_count = 0;
    bool is_ragged = false;
    for (const struct csv_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        is_ragged |= row->count != sample->rows->count;
        for (size_t column = 2; column < row->count; column++) {
            const char *cell = row->cells[column];
            if (*cell == '{' || (is_number_string(cell) && !is_digit_string(cell)) ||
                g_str_equal(cell, row->cells[0]) || g_str_equal(cell, row->cells[1]))
                return false;
            extra_count++;
            node_count += table_sample_contains(sample, 0, 0, cell) || table_sample_contains(sample, 0, 1, cell);
        }
    }
    return extra_count && table_sample_has_unique_keys(sample, 0) &&
           (is_ragged ? node_count || is_numeric_column(guess, 0) : node_count == extra_count && sample->count > 2);
}

/* As an edge list, a matrix with a missing row or an invalid cell would give a graph of the nodes 0 and 1. */
static bool may_be_matrix(const struct table_sample *sample)
{
    for (const struct csv_row *row = sample->rows; row < sample->rows + sample->count; row++)
        if (row->count < 3 || !is_number_string(row->cells[0]) || fabs(g_ascii_strtod(row->cells[0], nullptr)) > 1 ||
            fabs(g_ascii_strtod(row->cells[1], nullptr)) > 1)
            return false;
    return sample->count > 2;
}

static char *name_column(const struct edge_guess *guess, int column)
{
    const char *heading = guess->has_header ? csv_get_cell(guess->sample->rows, column) : "";
    return *heading ? text_to_single_line(heading, EXCERPT_BYTES) : g_strdup_printf("%d", column + 1);
}

char *edge_ambiguity_describe(struct edge_guess *guess)
{
    if (guess->sample->count < 2)
        return nullptr;
    bool may_have_header = !guess->is_header_settled && !guess->has_header && may_start_with_header(guess);
    guess->has_header |= may_have_header;
    if (!guess->are_columns_settled && is_node_table(guess))
        return g_strdup(
            "this looks like a table of nodes, not of edges. Give it as the nodes, with an edge list; or name "
            "the ends of its edges with source_column and target_column (--source-column, --target-column)");
    if (!guess->are_columns_settled && !guess->is_format_settled && !guess->has_header && may_be_adjacency_list(guess))
        return g_strdup("this could be an adjacency list, or an edge list with further columns. Set format to "
                        "adjacency-list or edge-list (--graph-format)");
    if (!guess->are_columns_settled && !guess->is_format_settled && may_be_matrix(guess->sample))
        return g_strdup("this looks like a matrix, but it is not a square of numbers. Correct it, or set format to "
                        "matrix or edge-list (--graph-format)");
    bool has_wrong_columns = !guess->are_columns_settled && has_ambiguous_columns(guess);
    g_autofree char *source = name_column(guess, guess->source_column),
                    *target = name_column(guess, guess->target_column);
    if (has_wrong_columns)
        return g_strdup_printf("it is unclear which columns are the ends of the edges. Set source_column and "
                               "target_column, as in --source-column \"%s\" --target-column \"%s\"; for a matrix, set "
                               "format (--graph-format matrix)",
                               source, target);
    if (may_have_header)
        return g_strdup_printf("the first row (\"%s\", \"%s\") could be a header or an edge. Set header to yes or no "
                               "(--header yes)",
                               source, target);
    return nullptr;
}
