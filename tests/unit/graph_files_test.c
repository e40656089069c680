#include "format/graph_files.h"

#include <glib/gstdio.h>
#include <zlib.h>

#include "base/rng.h"
#include "format/csv.h"
#include "format/graph_builder.h"
#include "format/unpack.h"
#include "support.h"

static struct dataset *read_texts(const char *nodes, const char *edges, GError **error)
{
    return graph_read(nodes ? &(struct graph_file){"nodes.csv", nodes, strlen(nodes)} : nullptr,
                      &(struct graph_file){"edges.csv", edges, strlen(edges)}, nullptr, nullptr, error);
}

/* Such as "a[text]{cell}>b b". */
static char *describe_graph(const struct dataset *dataset)
{
    GString *text = g_string_new(nullptr);
    for (node_t node = 0; node < dataset->node_count; node++) {
        g_string_append_printf(text, node ? " %s" : "%s", dataset_get_id(dataset, node));
        if (dataset_get_text(dataset, node))
            g_string_append_printf(text, "[%s]", dataset_get_text(dataset, node));
        for (uint32_t column = 0; column < dataset->columns->len; column++)
            if (dataset_get_cell(dataset, node, column))
                g_string_append_printf(text, "{%s}", dataset_get_cell(dataset, node, column));
        for (size_t i = dataset->offsets[node]; i < dataset->offsets[node + 1]; i++)
            if (dataset->directions[i] & DIRECTION_OUT)
                g_string_append_printf(text, ">%s", dataset_get_id(dataset, dataset->neighbors[i]));
    }
    return g_string_free(text, FALSE);
}

static void assert_graph_equal(const char *nodes, const char *edges, const char *expected)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Dataset) dataset = read_texts(nodes, edges, &error);
    g_autofree char *actual = dataset ? describe_graph(dataset) : g_strdup(error->message);
    if (!g_str_equal(actual, expected))
        fail_msg("%s\n%s\ngave %s", nodes ? nodes : "", edges, actual);
}

static void assert_rejected(const char *nodes, const char *edges, const char *expected_message)
{
    GError *error = nullptr;
    assert_null(read_texts(nodes, edges, &error));
    assert_error_contains(&error, expected_message);
}

static void test_edge_list_variants_are_read(void **state)
{
    const char *const *lists = STRING_LIST(
        "source,target\n1,2\n2,3\n", "1,2\n2,3", "From;To\r\n1;2\r\n;\r\n2;3\r\n", "1\t2\r2\t3\r", "1|2\n2|3\n",
        "\xef\xbb\xbf\"Source\", \"Target\"\n\"1\", \"2\"\n\n 2 , 3 ,,\n", "weight,target,source\n9,2,1\n9,3,2\n",
        "# Directed graph, from 2002\n# FromNodeId\tToNodeId\n1\t2\n2\t3\n", "% asym\n1   2 0.5\n2 3 1 99\n",
        "1 2 {'a': 1, 'b': 2}\n2 3 {'a': 1, 'b': 2}\n", "1;2;0,5\n2;3;1,5\n", "sep=;\nfrom;to\n1;2\n2;3\n",
        "My network\nExported,today\n\nsource,target\n1,2\nsource,target\n2,3\n", "paper,reference\n1,2\n2,3\n",
        "1,2\n1,2\n2,2\n2,3\n", "```csv\n1,2\n2,3\n```\n", "from to\n1 2\n2 3\n", "#source,target\n1,2\n2,3\n");
    for (; *lists; lists++)
        assert_graph_equal(nullptr, *lists, "1>2 2>3 3");
}

static void test_ids_are_not_misread(void **state)
{
    assert_graph_equal(nullptr, "a,b\nc,d\n", "a>b b c>d d");
    assert_graph_equal(nullptr, "#one,#two\n%C3,#one\n", "#one>#two #two %C3>#one");
    assert_graph_equal(nullptr, "Doe, J;Roe, R\n", "Doe, J>Roe, R Roe, R");
    assert_graph_equal(nullptr, "New York,Los Angeles\n007,7\n", "New York>Los Angeles Los Angeles 007>7 7");
    assert_graph_equal(nullptr, "node1,node2\nnode2,node3\n", "node1>node2 node2>node3 node3");
    assert_graph_equal(nullptr, "node1,node2\na,b\n", "a>b b");
    assert_graph_equal("id\na\nb\n", "who,whom\na,b\n", "a>b b");
}

static void test_node_table_variants_are_read(void **state)
{
    const char *const *tables = STRING_LIST(
        "id,class,text\na,X|Y,\"5\"\" disk\"\nb,Z\n", "Nodes by id\n\nText;CLASS; ID \n5\" disk;X|Y;a\n;Z;b\n",
        "paper_id\tclass\ttext\na\tX|Y\t5\" disk\nb\tZ\t\n", ",id,class,text\n0,a,X|Y,\n1,b,Z,\n2,a,,5\" disk\n");
    for (; *tables; tables++)
        assert_graph_equal(*tables, "a,b\nb,c\n", "a[5\" disk]{X|Y}>b b{Z}>c c");
    assert_graph_equal("id\ttext\na\t\"Hi\" he said\nb\tx\n", "a,b", "a[\"Hi\" he said]>b b[x]");
    assert_graph_equal("id,text\na,Caf\xe9 cr\xe8me br\xfbl\xe9\x65 pour l'\xe9t\xe9\n", "source,target\n",
                       "a[Café crème brûlée pour l'été]");
}

static void test_errors_name_file_line_and_cause(void **state)
{
    assert_rejected(nullptr, "source,target\na,b\n\nc\n", "edges.csv, line 4: the target is missing");
    assert_rejected(nullptr, "source,target\na,b,c\n", "line 2: the row has 3 cells and the header 2");
    assert_rejected(nullptr, ",b\nb,c\n", "line 1: expected a source and a target");
    assert_rejected(nullptr, "a b\nb New York\n", "line 2: expected a source and a target");
    assert_rejected(nullptr, "a,b\nb,c\nc,d\nd,e\ne,f\nfrom,to\n", "line 6: this looks like the header");
    assert_rejected(nullptr, " \n", "edges.csv: there are no edges");
    assert_rejected("id,text\na,\"two\nlines\"\nb,\"open\nc,\"x\"\n", "a,b", "nodes.csv, line 4: a quoted cell is not");
    assert_rejected("id,class\na,X\na,Y\n", "a,b", "line 3: the node \"a\" was listed before");
    assert_rejected("id,class,Class\n", "a,b", "line 1: two columns are named \"Class\"");
    assert_rejected("a,X\nb,Y\n", "a,b", "nodes.csv: no header names an id column");
    assert_rejected("id\n01\n02\n", "1,2\n", "no edge names any of the listed nodes");
    assert_rejected("id\n1\n2\n", "1,2.0\n", "the ids 2 and 2.0 both occur");
    assert_rejected(nullptr, "1,2.0\n2,3.0\n", "the ids 2 and 2.0 both occur");
}

static void assert_limit(const char *before, char filler, size_t max_length, const char *after,
                         const char *expected_message)
{
    g_autofree char *fill = g_strnfill(max_length + 1, filler);
    g_autofree char *within_limit = g_strconcat(before, fill + 1, after, nullptr),
                    *past_limit = g_strconcat(before, fill, after, nullptr);
    g_autoptr(Dataset) dataset = read_texts(within_limit, "source,target", nullptr);
    assert_non_null(dataset);
    assert_rejected(past_limit, "source,target", expected_message);
}

static void test_limits_are_enforced(void **state)
{
    assert_limit("id\n", 'a', ID_MAX_BYTES, "\n", "line 2: the id has 4097 bytes");
    assert_limit("id", ',', CSV_MAX_COLUMNS - 1, "x\na\n", "the header has 4097 cells");
    assert_limit("id,text\na,", 'x', CSV_MAX_ROW_BYTES - strlen("a,\n"), "\n", "line 2: the row is longer than 16 MiB");

    g_autoptr(GString) titled = g_string_new("id\na\n");
    for (int row = 1; row < CSV_SAMPLE_ROWS; row++)
        g_string_prepend(titled, "A title\n");
    assert_graph_equal(titled->str, "source,target", "a");
    assert_rejected(g_string_prepend(titled, "A title\n")->str, "source,target", "no header");

    g_autoptr(GString) wide = g_string_new("id");
    g_autofree char *commas = g_strnfill(3999, ',');
    g_string_append_printf(wide, "%sx\n", commas);
    for (int node = 0; node <= GRAPH_MAX_CELLS / 4000; node++)
        g_string_append_printf(wide, "%d\n", node);
    assert_rejected(wide->str, "source,target", "line 50002: nodes times columns");
}

static void append_gzipped(GByteArray *file, const char *text)
{
    Bytef packed[256];
    z_stream stream = {(Bytef *)text, strlen(text), .next_out = packed, .avail_out = sizeof packed};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, 16 + MAX_WBITS, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_byte_array_append(file, packed, stream.total_out);
    deflateEnd(&stream);
}

static void test_gzip_is_inflated_up_to_limit(void **state)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    g_autofree char *half = g_strnfill(500, 'a');
    append_gzipped(file, half);
    append_gzipped(file, half);
    GError *error = nullptr;
    g_autofree char *text = unpack_text((char *)file->data, file->len, 1000, nullptr);
    assert_int_equal(strlen(text), 1000);
    assert_null(unpack_text((char *)file->data, file->len, 999, &error));
    assert_error_contains(&error, "limit");
    assert_null(unpack_text((char *)file->data, file->len - 3, 1000, &error));
    assert_error_contains(&error, "truncated");
}

static char *generate_special_text(struct rng *rng)
{
    static const char *const TOKENS[] = {"a", "1", " ", ",", ";", "\t", "\n", "\r",  "\"", "'",      "=",
                                         "-", "+", "@", "#", "%", "|",  "é",  "```", "id", "source", "target"};
    GString *text = g_string_new(nullptr);
    for (uint32_t count = 1 + rng_draw_below(rng, 4); count; count--)
        g_string_append(text, TOKENS[rng_draw_below(rng, G_N_ELEMENTS(TOKENS))]);
    return g_string_free(text, FALSE);
}

static void test_any_id_survives_round_trip(void **state)
{
    g_autofree char *directory = g_dir_make_tmp("spoor-XXXXXX", nullptr), *nodes = nullptr, *edges = nullptr;
    for (struct rng rng = {1}, iteration = {0}; iteration.state < 100; iteration.state++) {
        g_autoptr(Dataset) written = dataset_new();
        dataset_add_column(written, "class");
        dataset_add_node(written, "source");
        dataset_add_edge(written, 0, dataset_add_node(written, "target"));
        for (int i = 0; i < 40; i++) {
            g_autofree char *id = generate_special_text(&rng), *text = generate_special_text(&rng),
                            *cell = generate_special_text(&rng);
            node_t node = dataset_add_node(written, id);
            dataset_set_text(written, node, text);
            dataset_set_cell(written, node, 0, cell);
            dataset_add_edge(written, node, rng_draw_below(&rng, written->node_count));
        }
        dataset_finish(written);
        assert_true(graph_write_directory(written, directory, nullptr));
        g_autoptr(GError) error = nullptr;
        g_autoptr(Dataset) read = graph_load(directory, nullptr, &error);
        g_autofree char *expected = describe_graph(written),
                        *actual = read ? describe_graph(read) : g_strdup(error->message);
        assert_string_equal(actual, expected);
    }
    assert_true(graph_locate(directory, &nodes, &edges, nullptr));
    assert_int_equal(g_remove(nodes) | g_remove(edges) | g_rmdir(directory), 0);
}

static void test_formulas_are_escaped_and_numbers_are_not(void **state)
{
    g_autofree char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    CSV_WRITE_ROW(out, "\n=1", "\u00a0=1", "\u200b=1", "=1+1", "-2.5e-3", "-2+3", "@x", " +1", "a;=b", nullptr, "it's");
    fclose(out);
    assert_string_equal(text, "\"'\n=1\",'\u00a0=1,'\u200b=1,'=1+1,-2.5e-3,'-2+3,'@x,\"' +1\",\"a;=b\",,it's\n");
}

static void test_pubmed_graph_has_published_size(void **state)
{
    g_autofree char *path = get_data_path("graphs/pubmed");
    g_autoptr(Dataset) dataset = graph_load(path, nullptr, nullptr);
    assert_int_equal(dataset->node_count, 19717);
    assert_int_equal(dataset->offsets[dataset->node_count], 2 * 44324);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_edge_list_variants_are_read),
        cmocka_unit_test(test_ids_are_not_misread),
        cmocka_unit_test(test_node_table_variants_are_read),
        cmocka_unit_test(test_errors_name_file_line_and_cause),
        cmocka_unit_test(test_limits_are_enforced),
        cmocka_unit_test(test_gzip_is_inflated_up_to_limit),
        cmocka_unit_test(test_any_id_survives_round_trip),
        cmocka_unit_test(test_formulas_are_escaped_and_numbers_are_not),
        cmocka_unit_test(test_pubmed_graph_has_published_size),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
