/* Pajek: sections that start with a line such as "*Vertices 3". Nodes are numbered from 1. */
#include "format/graph_builder.h"
#include "format/graph_readers.h"
#include "format/scan.h"

constexpr unsigned MAX_DECLARED_VERTICES = 20'000'000;

enum section : uint8_t { SECTION_NONE, SECTION_VERTICES, SECTION_EDGES, SECTION_LISTS, SECTION_MATRIX, SECTION_VALUES };

struct pajek_parser {
    struct dataset *dataset;
    enum section section;
    node_t row;          /* of a matrix, a partition or a vector */
    node_t first_column; /* of a two-mode matrix */
    const char *attribute;
    GPtrArray *words; /* of the current line */
};

static void split_words(char *line, GPtrArray *words)
{
    g_ptr_array_set_size(words, 0);
    while (*(line += strspn(line, " \t\r"))) {
        bool is_quoted = *line == '"';
        g_ptr_array_add(words, line += is_quoted);
        line += strcspn(line, is_quoted ? "\"" : " \t\r");
        if (*line)
            *line++ = '\0';
    }
}

static const char *get_word(const struct pajek_parser *parser, size_t index)
{
    return index < parser->words->len ? parser->words->pdata[index] : "";
}

static bool parse_vertex(const struct pajek_parser *parser, size_t index, node_t *node, GError **error)
{
    guint64 number = 0;
    uint32_t count = parser->dataset->node_count;
    if (!count || !g_ascii_string_to_unsigned(get_word(parser, index), 10, 1, count, &number, nullptr))
        return error_set(error, ERROR_INVALID, "expected the number of a vertex, from 1 to %u", count);
    *node = number - 1;
    return true;
}

static bool declare_vertices(struct pajek_parser *parser, GError **error)
{
    guint64 count = 0;
    if (parser->dataset->node_count)
        return error_set(error, ERROR_INVALID, "the file has more than one network; keep one");
    if (!g_ascii_string_to_unsigned(get_word(parser, 1), 10, 0, MAX_DECLARED_VERTICES, &count, nullptr))
        return error_set(error, ERROR_INVALID, "*Vertices needs a count of at most %u", MAX_DECLARED_VERTICES);
    for (unsigned number = 1; number <= count; number++) {
        char id[16];
        snprintf(id, sizeof id, "%u", number);
        dataset_add_node(parser->dataset, id);
    }
    parser->first_column = MIN(strtoul(get_word(parser, 2), nullptr, 10), count);
    parser->section = SECTION_VERTICES;
    return true;
}

static bool start_section(struct pajek_parser *parser, GError **error)
{
    const char *name = (char *)parser->words->pdata[0] + 1;
    size_t length = strlen(name);
    parser->row = 0;
    if (word_list_contains(" vertices ", name, length))
        return parser->section == SECTION_VALUES || declare_vertices(parser, error);
    parser->attribute = parser->words->len > 1 ? get_word(parser, 1) : name;
    parser->section = word_list_contains(" arcs edges ", name, length)                     ? SECTION_EDGES
                      : word_list_contains(" arcslist edgeslist ", name, length)           ? SECTION_LISTS
                      : word_list_contains(" matrix ", name, length)                       ? SECTION_MATRIX
                      : word_list_contains(" partition vector permutation ", name, length) ? SECTION_VALUES
                                                                                           : SECTION_NONE;
    return true;
}

/* The label may be followed by coordinates, a shape, and pairs of a name and a value. */
static bool read_vertex(struct pajek_parser *parser, GError **error)
{
    node_t node = 0;
    bool is_valid = parse_vertex(parser, 0, &node, error) &&
                    graph_set_attribute(parser->dataset, node, "label", get_word(parser, 1), error);
    size_t index = 2;
    while (is_number_string(get_word(parser, index)))
        index++;
    for (index += (parser->words->len + index) % 2; is_valid && index < parser->words->len; index += 2)
        is_valid =
            graph_set_attribute(parser->dataset, node, get_word(parser, index), get_word(parser, index + 1), error);
    return is_valid;
}

static bool read_edges(struct pajek_parser *parser, size_t word_count, GError **error)
{
    node_t source = 0, target = 0;
    if (!parse_vertex(parser, 0, &source, error))
        return false;
    for (size_t i = 1; i < word_count; i++) {
        if (!parse_vertex(parser, i, &target, error))
            return false;
        dataset_add_edge(parser->dataset, source, target);
    }
    return true;
}

static bool read_matrix_row(struct pajek_parser *parser, GError **error)
{
    uint32_t count = parser->dataset->node_count;
    if (parser->row >= count || parser->first_column + parser->words->len != count)
        return error_set(error, ERROR_INVALID, "the row does not fit the matrix of %u vertices", count);
    for (size_t i = 0; i < parser->words->len; i++)
        if (g_ascii_strtod(get_word(parser, i), nullptr) != 0)
            dataset_add_edge(parser->dataset, parser->row, parser->first_column + i);
    parser->row++;
    return true;
}

static bool read_line(struct pajek_parser *parser, GError **error)
{
    switch (parser->section) {
    case SECTION_VERTICES:
        return read_vertex(parser, error);
    case SECTION_EDGES:
        return read_edges(parser, 2, error);
    case SECTION_LISTS:
        return read_edges(parser, parser->words->len, error);
    case SECTION_MATRIX:
        return read_matrix_row(parser, error);
    case SECTION_VALUES:
        if (parser->row >= parser->dataset->node_count)
            return error_set(error, ERROR_INVALID, "there are more values than vertices");
        return graph_set_attribute(parser->dataset, parser->row++, parser->attribute, get_word(parser, 0), error);
    default:
        return error_set(error, ERROR_INVALID, "expected *Vertices, *Arcs, *Edges, *Arcslist, *Edgeslist or *Matrix");
    }
}

bool graph_read_pajek(struct graph_input *input, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    struct pajek_parser parser = {input->dataset, .words = words};
    input->line = 1;
    for (char *text = input->text, *line; (line = strsep(&text, "\n")); input->line++) {
        split_words(line, words);
        char first = *get_word(&parser, 0);
        if (first && first != '%' && !(first == '*' ? start_section : read_line)(&parser, error))
            return false;
    }
    return true;
}
