#include "format/edge_layout.h"

#include "format/edge_ambiguity.h"
#include "format/scan.h"

constexpr int MAX_NOTE_ROWS = 4;

static const char *const KNOWN_HEADINGS[][2] = {
    {"source", "target"},
    {"from", "to"},
    {"sourceid", "targetid"},
    {"fromid", "toid"},
    {"fromnode", "tonode"},
    {"fromnodeid", "tonodeid"},
    {"src", "dst"},
    {"src", "dest"},
    {"src", "tgt"},
    {"source", "dest"},
    {"source", "destination"},
    {"sourcenode", "targetnode"},
    {"origin", "destination"},
    {"citing", "cited"},
    {"citingid", "citedid"},
    {"startid", "endid"},
    {"sender", "receiver"},
    {"parent", "child"},
};

/* These can also be the nodes of a small example, so they need more evidence. */
static const char *const NUMBERED_HEADINGS[][2] = {{"node1", "node2"}, {"id1", "id2"}, {"vertex1", "vertex2"}};

static bool find_headings(const struct csv_row *row, const char *const (*names)[2], size_t count,
                          struct edge_layout *layout)
{
    for (size_t i = 0; i < count; i++)
        if ((layout->source_column = csv_find_column(row, STRING_LIST(names[i][0]))) >= 0 &&
            (layout->target_column = csv_find_column(row, STRING_LIST(names[i][1]))) >= 0)
            return true;
    return false;
}

static bool is_known_header(const struct csv_row *row)
{
    return !graph_row_is_ignored(row, nullptr) &&
           find_headings(row, KNOWN_HEADINGS, G_N_ELEMENTS(KNOWN_HEADINGS), &(struct edge_layout){});
}

bool edge_layout_has_known_header(const char *text)
{
    g_autoptr(CsvReader) reader = csv_reader_new_at_header(text, is_known_header);
    return reader;
}

/* In a network of words, "from,to" may be an edge like those above it. */
static bool check_rows_above(const char *text, const struct csv_row *header, GError **error)
{
    g_autofree char *above = g_strndup(text, header->start - text);
    return graph_count_edge_rows(above, header->separator) <= MAX_NOTE_ROWS ||
           error_set(
               error, ERROR_INVALID,
               "this looks like the header, but the rows above it look like edges; make the header line 1, or set "
               "header to no (--header no)");
}

/* Whether neither of the first two cells is a node: they are not in the table of nodes, or are not numbers. */
static bool lacks_node_ids(const struct dataset *dataset, const struct csv_row *row)
{
    if (dataset->node_count)
        return dataset_find(dataset, row->cells[0]) == NO_NODE && dataset_find(dataset, row->cells[1]) == NO_NODE;
    return !is_number_string(row->cells[0]) && !is_number_string(row->cells[1]);
}

/* A header with unknown headings differs from the edges: it has words above numbers, or names that the table of nodes
 * lacks above names that it has. */
static bool starts_with_unknown_header(const struct dataset *dataset, const struct table_sample *sample)
{
    const struct csv_row *first = sample->rows;
    if (sample->count < 2 || !graph_row_is_edge(first) || !lacks_node_ids(dataset, first))
        return false;
    for (int column = 0; column < 2; column++)
        if (is_number_string(first->cells[column]) || table_sample_contains(sample, 1, 0, first->cells[column]) ||
            table_sample_contains(sample, 1, 1, first->cells[column]))
            return false;
    size_t similar_count = 0, different_count = 0;
    for (const struct csv_row *row = first + 1; row < first + sample->count; row++)
        if (graph_row_is_edge(row))
            ++*(lacks_node_ids(dataset, row) ? &similar_count : &different_count);
    return (!similar_count && different_count > !dataset->node_count) ||
           (similar_count + different_count &&
            find_headings(first, NUMBERED_HEADINGS, G_N_ELEMENTS(NUMBERED_HEADINGS), &(struct edge_layout){}));
}

/* Returns the line of the first row after any title. */
static size_t find_first_line(const char *text, char separator, const char *source_heading)
{
    g_auto(TableSample) sample = {};
    table_sample_read(&sample, text, separator, 1);
    for (const struct csv_row *row = sample.rows; source_heading && row < sample.rows + sample.count; row++)
        if (graph_find_column(row, source_heading) >= 0 && row->count > 1)
            return row->line;
    /* A row with an empty first cell is not a title. */
    for (const struct csv_row *row = sample.rows; row < sample.rows + sample.count; row++)
        if (graph_row_is_edge(row) || !*row->cells[0])
            return row->line;
    return 1;
}

static bool apply_column_option(const struct graph_options *options, enum graph_option option,
                                const struct table_sample *sample, bool has_header, int *column, GError **error)
{
    const char *name = options->values[option];
    size_t width = 0;
    for (size_t i = 0; i < sample->count; i++)
        width = MAX(width, sample->rows[i].count);
    return !name || (size_t)(*column = graph_find_column(has_header ? sample->rows : nullptr, name)) < width ||
           error_set(error, ERROR_INVALID, "the table has no column \"%s\", which %s names", name,
                     GRAPH_OPTION_NAMES[option]);
}

static bool apply_column_options(const struct graph_options *options, const struct table_sample *sample,
                                 bool has_header, struct edge_layout *layout, GError **error)
{
    return apply_column_option(options, GRAPH_OPTION_SOURCE_COLUMN, sample, has_header, &layout->source_column,
                               error) &&
           apply_column_option(options, GRAPH_OPTION_TARGET_COLUMN, sample, has_header, &layout->target_column,
                               error) &&
           (layout->source_column != layout->target_column ||
            error_set(error, ERROR_INVALID, "source_column and target_column must name different columns"));
}

static bool resolve_ambiguity(struct graph_input *input, struct edge_guess *guess, struct edge_layout *layout,
                              GError **error)
{
    g_autofree char *message = edge_ambiguity_describe(guess);
    if (!message)
        return true;
    if (input->options->ambiguity == AMBIGUITY_REJECT)
        return error_set(error, ERROR_INVALID, "%s", message);
    json_object_set_new(input->preview, "ambiguity", json_string(message));
    layout->source_column = guess->source_column;
    layout->target_column = guess->target_column;
    layout->has_chosen_columns = true;
    return true;
}

bool edge_layout_detect(struct graph_input *input, struct edge_layout *layout, GError **error)
{
    char *const *options = input->options->values;
    const char *header_option = options[GRAPH_OPTION_HEADER], *source_name = options[GRAPH_OPTION_SOURCE_COLUMN];
    const char *source_heading = source_name && !is_digit_string(source_name) ? source_name : nullptr;
    bool may_have_header = g_strcmp0(header_option, "no") != 0;
    g_autoptr(CsvReader) reader = may_have_header ? csv_reader_new_at_header(input->text, is_known_header) : nullptr;
    const struct csv_row *header = reader ? csv_reader_next(reader, nullptr) : nullptr;
    g_auto(TableSample) sample = {};
    if (header) {
        *layout = (struct edge_layout){header->separator, header->start, header->count, header->line + 1};
        find_headings(header, KNOWN_HEADINGS, G_N_ELEMENTS(KNOWN_HEADINGS), layout);
        input->line = header->line;
        if (!check_rows_above(input->text, header, error))
            return false;
        input->line = 0;
    } else {
        *layout = (struct edge_layout){graph_detect_separator(input->text), .target_column = 1};
        layout->first_line = find_first_line(input->text, layout->separator, source_heading);
    }
    table_sample_read(&sample, input->text, layout->separator, header ? header->line : layout->first_line);
    layout->has_chosen_columns = source_name || options[GRAPH_OPTION_TARGET_COLUMN];

    struct edge_guess guess = {&sample, .is_header_settled = header_option || source_heading,
                               .are_columns_settled = layout->has_chosen_columns,
                               .is_format_settled = options[GRAPH_OPTION_FORMAT] || header_option};
    guess.has_header = may_have_header && sample.count &&
                       (header || guess.is_header_settled || starts_with_unknown_header(input->dataset, &sample));
    if (!apply_column_options(input->options, &sample, guess.has_header, layout, error))
        return false;
    guess.source_column = layout->source_column;
    guess.target_column = layout->target_column;
    /* An edge between listed nodes is not a header. */
    guess.is_header_settled |= sample.count && input->dataset->node_count &&
                               dataset_find(input->dataset, csv_get_cell(sample.rows, guess.source_column)) != NO_NODE;
    if (!header && input->options->ambiguity != AMBIGUITY_IGNORE && !resolve_ambiguity(input, &guess, layout, error))
        return false;
    if (guess.has_header)
        layout->first_line = sample.rows->line + 1;
    json_object_set_new(
        input->preview, "edge_table",
        table_sample_to_json(&sample, guess.has_header, layout->source_column, layout->target_column, -1));
    return true;
}
