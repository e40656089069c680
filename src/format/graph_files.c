#include "format/graph_files.h"

#include <errno.h>

#include "format/csv.h"
#include "format/edge_layout.h"
#include "format/file_type.h"
#include "format/graph_readers.h"
#include "format/unpack.h"
#include "format/xlsx.h"
#include "format/zip.h"

#define TABLE_PATTERN(name) "(^|/)" name "\\.(csv|tsv|txt)(\\.gz)?$"

static const struct graph_format {
    const char *name;
    graph_reader *read;
    const char *const *id_attributes; /* where the format numbers its nodes, the attributes that name them */
} FORMATS[] = {
    {"edge-list", graph_read_edges},
    {"adjacency-list", graph_read_adjacency_list},
    {"matrix", graph_read_matrix},
    {"graphml", graph_read_xml, STRING_LIST("name")},
    {"gexf", graph_read_xml},
    {"gml", graph_read_gml, STRING_LIST("name", "label")},
    {"pajek", graph_read_pajek, STRING_LIST("label")},
};

static struct file_signature FORMAT_SIGNATURES[] = {
    {"graphml", "\\A\\s*+(?=<)(?s:.*?)<(\\w++:)?graphml[\\s>]"},
    {"gexf", "\\A\\s*+(?=<)(?s:.*?)<(\\w++:)?gexf[\\s>]"},
    {"gml", "^[ \\t]*+graph\\s*+\\["},
    {"pajek", "(?i)^[ \\t]*+\\*vertices\\s++\\d"},
    {},
};

static struct file_signature UNSUPPORTED_SIGNATURES[] = {
    {"a Graphviz (DOT) file",
     "^\\s*+(strict )?(di)?graph\\b[^\\n,]*\\{\\s*$|\\A\\s*+(strict )?(di)?graph( \\S++)? ?\\{"},
    {"a GDF file", "\\A\\s*+nodedef>"},
    {"a UCINET DL file", "(?i)\\A\\s*+dl[\\s,]++(n|nr|format) ?="},
    {"a LEDA file", "^LEDA\\.GRAPH"},
    {"a Tulip file", "\\A\\s*+\\(tlp "},
    {"a file of references", "^(TY  - |PMID- |@\\w++\\{.*,\\s*$)"},
    {},
};

/* The texts of a graph's files, and their names. */
struct graph_texts {
    char *nodes, *edges;
    char *nodes_name, *edges_name;
};

static void clear_texts(struct graph_texts *texts)
{
    g_free(texts->nodes);
    g_free(texts->edges);
    g_free(texts->nodes_name);
    g_free(texts->edges_name);
}

typedef struct graph_texts GraphTexts;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GraphTexts, clear_texts)

static bool reject_format(const char *description, GError **error)
{
    return error_set(error, ERROR_INVALID,
                     "this is %s. Save the graph as an edge list in CSV, or as GraphML, GEXF, GML or Pajek",
                     description);
}

static const struct graph_format *find_format(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(FORMATS) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(FORMATS); i++)
        if (g_str_equal(names[i] = FORMATS[i].name, name))
            return &FORMATS[i];
    error_set_unknown(error, "graph format", name, names);
    return nullptr;
}

static const struct graph_format *detect_format(const char *text, const struct graph_options *options, GError **error)
{
    char *const *values = options->values;
    const char *name = values[GRAPH_OPTION_FORMAT];
    if (name || (name = file_type_match_signatures(FORMAT_SIGNATURES, text)))
        return find_format(name, error);
    const char *description = file_type_is_binary_text(text) ? "not a text file" : file_type_describe_text(text);
    if (description || (description = file_type_match_signatures(UNSUPPORTED_SIGNATURES, text))) {
        reject_format(description, error);
        return nullptr;
    }
    if (values[GRAPH_OPTION_SOURCE_COLUMN] || values[GRAPH_OPTION_TARGET_COLUMN] || values[GRAPH_OPTION_HEADER] ||
        edge_layout_has_known_header(text))
        return find_format("edge-list", error);
    return find_format(graph_is_matrix(text)           ? "matrix"
                       : graph_is_adjacency_list(text) ? "adjacency-list"
                                                       : "edge-list",
                       error);
}

static bool run_reader(graph_reader *read, struct graph_input input, const char *file_name, GError **error)
{
    if (!input.text || read(&input, error))
        return true;
    if (input.line)
        g_prefix_error(error, "%s, line %zu: ", file_name, input.line);
    else
        g_prefix_error(error, "%s: ", file_name);
    return false;
}

static int find_option_column(const struct dataset *dataset, const struct graph_options *options,
                              enum graph_option option, GError **error)
{
    int column = dataset_find_column(dataset, options->values[option]);
    if (column < 0)
        error_set(error, ERROR_INVALID, "the nodes have no attribute \"%s\", which %s names", options->values[option],
                  GRAPH_OPTION_NAMES[option]);
    return column;
}

/* igraph numbers GraphML nodes as n0, n1, and so on. Other programs write real ids. */
static bool has_generated_ids(const struct dataset *dataset, const struct graph_format *format)
{
    for (node_t node = 0; format->read == graph_read_xml && node < dataset->node_count; node++) {
        char id[16];
        snprintf(id, sizeof id, "n%u", node);
        if (!g_str_equal(dataset_get_id(dataset, node), id))
            return false;
    }
    return true;
}

static bool choose_ids(struct dataset *dataset, const struct graph_format *format, const struct graph_options *options,
                       bool has_node_table, GError **error)
{
    const char *id_name = has_node_table ? nullptr : options->values[GRAPH_OPTION_ID_COLUMN];
    if (g_strcmp0(id_name, "id") == 0)
        return true;
    if (id_name) {
        int column = find_option_column(dataset, options, GRAPH_OPTION_ID_COLUMN, error);
        return column >= 0 && (dataset_replace_ids(dataset, column) ||
                               error_set(error, ERROR_INVALID, "id_column needs a distinct value for each node"));
    }
    for (const char *const *name = format->id_attributes; name && *name && has_generated_ids(dataset, format); name++) {
        int column = dataset_find_column(dataset, *name);
        if (column >= 0 && dataset_replace_ids(dataset, column))
            break;
    }
    return true;
}

static bool copy_column(struct dataset *dataset, const struct graph_options *options, enum graph_option option,
                        const char *name, GError **error)
{
    if (!options->values[option])
        return true;
    int column = find_option_column(dataset, options, option, error);
    if (column < 0)
        return false;
    dataset_copy_column(dataset, column, name);
    for (node_t node = 0; option == GRAPH_OPTION_TITLE_COLUMN && node < dataset->node_count; node++)
        if (!dataset_get_text(dataset, node))
            dataset_set_text(dataset, node, dataset_get_cell(dataset, node, column));
    return true;
}

static struct dataset *read_texts(const struct graph_texts *texts, const struct graph_options *options, json_t *preview,
                                  GError **error)
{
    const char *header = options->values[GRAPH_OPTION_HEADER];
    if (header && !g_strv_contains(STRING_LIST("yes", "no"), header)) {
        error_set_unknown(error, "value of header", header, STRING_LIST("yes", "no"));
        return nullptr;
    }
    const struct graph_format *format = detect_format(texts->edges, options, error);
    if (!format) {
        g_prefix_error(error, "%s: ", texts->edges_name);
        return nullptr;
    }
    json_object_update_new(preview,
                           json_pack("{ss sn sn sn}", "format", format->name, "ambiguity", "edge_table", "node_table"));
    g_autoptr(Dataset) dataset = dataset_new();
    struct graph_input nodes = {dataset, options, preview, texts->nodes},
                       edges = {dataset, options, preview, texts->edges};
    /* An edge list's header is recognized by the listed nodes. Other formats settle the ids first. */
    bool is_edge_list = format->read == graph_read_edges;
    if ((is_edge_list && !run_reader(graph_read_nodes, nodes, texts->nodes_name, error)) ||
        !run_reader(format->read, edges, texts->edges_name, error) ||
        !choose_ids(dataset, format, options, texts->nodes, error) ||
        (!is_edge_list && !run_reader(graph_read_nodes, nodes, texts->nodes_name, error)) ||
        !copy_column(dataset, options, GRAPH_OPTION_TITLE_COLUMN, "title", error) ||
        !copy_column(dataset, options, GRAPH_OPTION_CLASS_COLUMN, "class", error))
        return nullptr;
    if (!dataset->node_count) {
        error_set(error, ERROR_INVALID, "%s: there are no edges%s", texts->edges_name,
                  is_edge_list ? "; write one on each line, such as a,b" : " and no nodes");
        return nullptr;
    }
    dataset_finish(dataset);
    return g_steal_pointer(&dataset);
}

static char *decode_file(GBytes *file, const char *name, const struct graph_options *options, GError **error)
{
    g_autoptr(GBytes) bytes =
        unpack_bytes(g_bytes_get_data(file, nullptr), g_bytes_get_size(file), GRAPH_FILE_MAX_BYTES, error);
    g_autoptr(GArray) invalid_lines = g_array_new(FALSE, FALSE, sizeof(size_t));
    const char *description = bytes ? file_type_describe_binary(bytes) : nullptr;
    g_autofree char *text = bytes && (!description || reject_format(description, error))
                                ? unpack_decode(bytes, invalid_lines, error)
                                : nullptr;
    g_prefix_error(error, "%s: ", name);
    if (text && invalid_lines->len && options->ambiguity != AMBIGUITY_IGNORE) {
        error_set(error, ERROR_INVALID, "%s, line %zu: the line has bytes that are invalid in the file's encoding",
                  name, g_array_index(invalid_lines, size_t, 0));
        return nullptr;
    }
    if (text && !strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
    return g_steal_pointer(&text);
}

/* The sheets are named for their tables, or else the first one has the edges. */
static bool select_sheets(const GPtrArray *sheets, struct graph_texts *texts, GError **error)
{
    struct xlsx_sheet *edges = nullptr;
    for (size_t i = 0; i < sheets->len; i++) {
        struct xlsx_sheet *sheet = sheets->pdata[i];
        if (!texts->nodes && sheets->len > 1 &&
            (strcasestr(sheet->name, "node") || strcasestr(sheet->name, "vertices"))) {
            texts->nodes = g_steal_pointer(&sheet->csv);
            texts->nodes_name = g_strdup_printf("%s, sheet %s", texts->edges_name, sheet->name);
        } else if (!edges || (strcasestr(sheet->name, "edge") && !strcasestr(edges->name, "edge"))) {
            edges = sheet;
        }
    }
    texts->edges = edges ? g_steal_pointer(&edges->csv) : nullptr;
    return edges || error_set(error, ERROR_INVALID, "the workbook has no sheet of edges");
}

static bool unpack_archive(GBytes *archive, const struct graph_options *options, struct graph_texts *texts,
                           GError **error)
{
    g_autoptr(GPtrArray) sheets = nullptr;
    g_autoptr(GBytes) nodes = nullptr, edges = nullptr;
    if (!zip_read_member(archive, TABLE_PATTERN("edges"), GRAPH_FILE_MAX_BYTES, &edges, error) ||
        (!edges &&
         !zip_read_member(archive, "(^|/)[^./][^/]*\\.(graphml|gexf|gml|net)$", GRAPH_FILE_MAX_BYTES, &edges, error)) ||
        (!edges && !xlsx_read(archive, GRAPH_FILE_MAX_BYTES, &sheets, error)))
        return false;
    if (sheets)
        return select_sheets(sheets, texts, error);
    if (!edges)
        return error_set(error, ERROR_INVALID, "the archive has no edges.csv and no graph file");
    if (!texts->nodes && !zip_read_member(archive, TABLE_PATTERN("nodes"), GRAPH_FILE_MAX_BYTES, &nodes, error))
        return false;
    if (nodes)
        texts->nodes_name = g_strconcat(texts->edges_name, ": nodes.csv", nullptr);
    return (!nodes || (texts->nodes = decode_file(nodes, "nodes.csv", options, error))) &&
           (texts->edges = decode_file(edges, "edges.csv", options, error));
}

/* A workbook that is given as the table of nodes has them on its first sheet. */
static char *unpack_nodes(const struct graph_file *file, const struct graph_options *options, GError **error)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(file->bytes, file->size);
    g_autoptr(GPtrArray) sheets = nullptr;
    if (zip_has_signature(file->bytes, file->size) && !xlsx_read(bytes, GRAPH_FILE_MAX_BYTES, &sheets, error))
        return nullptr;
    return sheets && sheets->len ? g_steal_pointer(&((struct xlsx_sheet *)sheets->pdata[0])->csv)
                                 : decode_file(bytes, file->name, options, error);
}

struct dataset *graph_read(const struct graph_file *nodes, const struct graph_file *edges,
                           const struct graph_options *options, json_t *preview, GError **error)
{
    static const struct graph_options DEFAULT_OPTIONS = {};
    options = options ? options : &DEFAULT_OPTIONS;
    g_auto(GraphTexts) texts = {.nodes_name = g_strdup(nodes ? nodes->name : nullptr),
                                .edges_name = g_strdup(edges->name)};
    g_autoptr(GBytes) edge_bytes = g_bytes_new_static(edges->bytes, edges->size);
    if (nodes && !(texts.nodes = unpack_nodes(nodes, options, error)))
        return nullptr;
    if (!zip_has_signature(edges->bytes, edges->size))
        texts.edges = decode_file(edge_bytes, edges->name, options, error);
    else if (!unpack_archive(edge_bytes, options, &texts, error))
        g_prefix_error(error, "%s: ", edges->name);
    return texts.edges ? read_texts(&texts, options, preview, error) : nullptr;
}

/* Leaves *path nullptr if no file name matches. */
static bool find_table(const char *directory, const char *pattern, char **path, GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, error);
    if (!listing)
        return false;
    for (const char *name; (name = g_dir_read_name(listing));) {
        if (!g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        if (*path)
            return error_set(error, ERROR_INVALID, "%s and %s are the same table; keep one", *path, name);
        *path = g_build_filename(directory, name, nullptr);
    }
    return true;
}

bool graph_locate(const char *path, char **nodes_path, char **edges_path, GError **error)
{
    g_autofree char *nodes = nullptr, *edges = nullptr;
    *nodes_path = *edges_path = nullptr;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_NOT_FOUND, "%s does not exist; name a graph directory or a graph file", path);
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        edges = g_strdup(path);
    else if (!find_table(path, TABLE_PATTERN("nodes"), &nodes, error) ||
             !find_table(path, TABLE_PATTERN("edges"), &edges, error))
        return false;
    if (!edges)
        return error_set(error, ERROR_NOT_FOUND, "%s has no edges.csv or edges.csv.gz", path);
    *nodes_path = g_steal_pointer(&nodes);
    *edges_path = g_steal_pointer(&edges);
    return true;
}

struct dataset *graph_load(const char *path, const struct graph_options *options, GError **error)
{
    g_autofree char *nodes_path = nullptr, *edges_path = nullptr, *node_bytes = nullptr, *edge_bytes = nullptr;
    size_t node_size = 0, edge_size = 0;
    if (!graph_locate(path, &nodes_path, &edges_path, error) ||
        (nodes_path && !g_file_get_contents(nodes_path, &node_bytes, &node_size, error)) ||
        !g_file_get_contents(edges_path, &edge_bytes, &edge_size, error))
        return nullptr;
    return graph_read(nodes_path ? &(struct graph_file){nodes_path, node_bytes, node_size} : nullptr,
                      &(struct graph_file){edges_path, edge_bytes, edge_size}, options, nullptr, error);
}

static void write_nodes(const struct dataset *dataset, FILE *out)
{
    fputs("id", out);
    for (unsigned column = 0; column < dataset->columns->len; column++) {
        putc_unlocked(',', out);
        csv_write_cell(out, dataset->columns->pdata[column]);
    }
    fputs(",text\n", out);
    for (node_t node = 0; node < dataset->node_count; node++) {
        csv_write_cell(out, dataset_get_id(dataset, node));
        for (unsigned column = 0; column < dataset->columns->len; column++) {
            putc_unlocked(',', out);
            csv_write_cell(out, dataset_get_cell(dataset, node, column));
        }
        putc_unlocked(',', out);
        csv_write_cell(out, dataset_get_text(dataset, node));
        putc_unlocked('\n', out);
    }
}

static void write_edges(const struct dataset *dataset, FILE *out)
{
    CSV_WRITE_ROW(out, "source", "target");
    for (node_t node = 0; node < dataset->node_count; node++)
        for (size_t i = dataset->offsets[node]; i < dataset->offsets[node + 1]; i++)
            if (dataset->directions[i] & DIRECTION_OUT)
                CSV_WRITE_ROW(out, dataset_get_id(dataset, node), dataset_get_id(dataset, dataset->neighbors[i]));
}

static bool write_table(const struct dataset *dataset, const char *directory, const char *name,
                        void (*write)(const struct dataset *, FILE *), GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    FILE *out = fopen(path, "we");
    if (out) {
        write(dataset, out);
        bool failed = ferror(out);
        if (fclose(out) == 0 && !failed)
            return true;
    }
    return error_set(error, ERROR_INTERNAL, "cannot write %s: %s", path, g_strerror(errno));
}

bool graph_write_directory(const struct dataset *dataset, const char *directory, GError **error)
{
    if (g_mkdir_with_parents(directory, 0777) != 0)
        return error_set(error, ERROR_INTERNAL, "cannot create the directory %s: %s", directory, g_strerror(errno));
    return write_table(dataset, directory, "nodes.csv", write_nodes, error) &&
           write_table(dataset, directory, "edges.csv", write_edges, error);
}
