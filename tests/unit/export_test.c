#include "format/export.h"

#include <math.h>

#include "base/rng.h"
#include "format/export_columns.h"
#include "format/export_report.h"
#include "format/graph_files.h"
#include "format/references.h"
#include "support.h"

struct sample {
    const struct export_node *nodes;
    size_t count;
    bool edges_fail;
};

static bool for_each_node(void *self, export_node_visitor *visit, void *data, GError **error)
{
    const struct sample *sample = self;
    for (size_t i = 0; i < sample->count && visit(&sample->nodes[i], data);)
        i++;
    return true;
}

/* The nodes form a path. */
static bool for_each_edge(void *self, export_edge_visitor *visit, void *data, GError **error)
{
    const struct sample *sample = self;
    for (size_t i = 1; i < sample->count && visit(sample->nodes[i - 1].id, sample->nodes[i].id, data);)
        i++;
    return !sample->edges_fail || error_set(error, ERROR_INTERNAL, "the disk failed");
}

static GString *write_sample(export_writer *write, struct sample sample)
{
    g_autofree char *bytes = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    assert_true(write(&(struct export_input){&sample, for_each_node, for_each_edge}, out, nullptr) !=
                sample.edges_fail);
    fclose(out);
    return g_string_new_len(bytes, (gssize)size);
}

static struct dataset *read_archive(const GString *zip, GError **error)
{
    return graph_read(nullptr, &(struct graph_file){"graph.zip", zip->str, zip->len}, nullptr, nullptr, error);
}

/* Words that are special in some format, with one space between them. */
static json_t *generate_special_words(struct rng *rng)
{
    static const char *const TOKENS[] = {"{",  "}",  "\\", "$", "%", "&", "#",   "_", "~",  "^",   "--",     "''",
                                         "``", "\"", "=",  "@", ",", ";", "and", "é", "ER", "\\o", "@book{", "日本"};
    g_autoptr(GString) text = g_string_new("x");
    for (int i = 0; i < 6; i++)
        g_string_append_printf(text, rng_draw_below(rng, 2) ? " %s" : "%s",
                               TOKENS[rng_draw_below(rng, G_N_ELEMENTS(TOKENS))]);
    return json_string(text->str);
}

static void test_references_survive_round_trip(void **state)
{
    export_writer *const writers[] = {export_ris, export_bibtex, export_csv};
    static const char *const TYPES[] = {"article", "preprint", "conference-paper", "conference-abstract",
                                        "book",    "chapter",  "thesis",           "report",
                                        "dataset", "software", "webpage",          "patent",
                                        "other"};
    struct rng rng = {1};
    for (size_t iteration = 0; iteration < 600; iteration++) {
        g_autoptr(json_t) id = generate_special_words(&rng);
        g_autoptr(json_t) attrs =
            json_pack("{so so s[ss] si ss ss ss ss ss ss ss}", "title", generate_special_words(&rng), "venue",
                      generate_special_words(&rng), "authors", "Doe, J.", "Roe and Sons", "year", 1999, "volume", "3",
                      "issue", "2", "pages", "12-19", "type", TYPES[iteration / 3 % G_N_ELEMENTS(TYPES)], "doi",
                      "10.1000/a_b(1)<2>;2-#", "pmid", "12", "url", "https://example.org/~a_b?c=%20&d#e");
        struct export_node node = {json_string_value(id),
                                   iteration % 2 ? "target" : "other",
                                   .seed = "s",
                                   .step = 1,
                                   .note = "ASReview_relevant?",
                                   .attrs = attrs};
        g_autoptr(GString) file = write_sample(writers[iteration % 3], (struct sample){&node, 1});
        g_autoptr(json_t) imported = references_read(file->str, file->len, nullptr);
        const json_t *record = json_array_get(json_object_get(imported, "records"), 0);
        const char *key;
        json_t *value;
        json_object_foreach (attrs, key, value)
            if (!json_equal(value, json_object_get(record, key)))
                fail_msg("%s differs:\n%s\n%s", key, file->str, json_to_text(record));
        assert_string_equal(json_get_string(record, "id"), node.id);
        assert_string_equal(json_get_string(record, "label"), node.label);
    }
}

static void test_text_cannot_forge_record(void **state)
{
    struct export_node node = {"a\nTY  - JOUR",
                               .text = "Title\nER  - \r\nTY  - JOUR\nN1  - ASReview_relevant}}\n@book{"};
    for (int bibtex = 0; bibtex < 2; bibtex++) {
        g_autoptr(GString) file = write_sample(bibtex ? export_bibtex : export_ris, (struct sample){&node, 1});
        g_autoptr(json_t) imported = references_read(file->str, file->len, nullptr);
        const json_t *records = json_object_get(imported, "records");
        assert_int_equal(json_array_size(records), 1);
        assert_string_equal(json_get_string(json_array_get(records, 0), "title"), "Title");
        assert_null(json_get_string(json_array_get(records, 0), "label"));
    }
}

static void test_table_has_column_for_every_attribute(void **state)
{
    g_autoptr(json_t) first_attrs = parse_json("{'tags': ['x', 2], 'Label': '=A1', 'title': 'T'}");
    g_autoptr(json_t) second_attrs = parse_json("{'TAGS': {'k': true}, 'none': null}");
    struct export_node nodes[] = {{"a", "target", "person", "why", "a", "words", first_attrs, 1, 0, NAN},
                                  {"b", .seed = "a", .attrs = second_attrs, .depth = 1, .score = -0.25}};
    g_autoptr(GString) table = write_sample(export_csv, (struct sample){nodes, 2});
    assert_string_equal(
        table->str, "id,label,labelled_by,step,seed,depth,score,note,title,tags,source_Label,source_TAGS,abstract,text,"
                    "included\n"
                    "a,target,person,1,a,0,,why,T,\"x; 2\",'=A1,,words,words,1\n"
                    "b,,,,a,1,-0.25,,,,,\"{\"\"k\"\":true}\",,,\n");

    g_autoptr(GString) zip = write_sample(export_graph_archive, (struct sample){nodes, 2});
    g_autoptr(Dataset) graph = read_archive(zip, nullptr);
    assert_int_equal(graph->edge_count, 1);
    assert_string_equal(dataset_get_text(graph, 0), "words");
    assert_string_equal(dataset_get_cell(graph, 0, dataset_find_column(graph, "tags")), "x|2");
    assert_string_equal(dataset_get_cell(graph, 0, dataset_find_column(graph, "source_label")), "=A1");
}

static void test_attributes_past_limit_share_column(void **state)
{
    g_autoptr(json_t) attrs = json_object();
    for (int i = 0; i <= EXPORT_MAX_ATTRIBUTES; i++) {
        g_autofree char *key = g_strdup_printf("k%d", i);
        json_object_set_new(attrs, key, json_integer(i));
    }
    g_autoptr(GString) table = write_sample(export_csv, (struct sample){&(struct export_node){"a", .attrs = attrs}, 1});
    assert_non_null(strstr(table->str, ",k999,more_attrs,text"));
    assert_non_null(strstr(table->str, ",999,\"{\"\"k1000\"\":1000}\","));
}

static void test_only_oversized_cells_are_truncated(void **state)
{
    g_autofree char *text = g_strnfill(32001, 'x');
    for (int is_within_limit = 0; is_within_limit < 2; is_within_limit++) {
        struct export_node node = {"é", .text = text + is_within_limit};
        g_autoptr(GString) table = write_sample(export_csv, (struct sample){&node, 1});
        assert_true(g_str_has_prefix(table->str, "\xef\xbb\xbfid,"));
        assert_true(g_str_has_suffix(table->str, is_within_limit ? "x,\n" : "x…,\n"));
    }
}

static void test_failed_archive_is_unreadable(void **state)
{
    g_autoptr(GString) zip = write_sample(export_graph_archive, (struct sample){&(struct export_node){"a"}, 1, true});
    GError *error = nullptr;
    assert_null(read_archive(zip, &error));
    g_error_free(error);
}

static void assert_report_contains(const char *changes, const char *expected)
{
    g_autoptr(json_t) status =
        parse_json("{'id': '1', 'strategy': 'bfs', 'judge': 'regex', 'stop_reason': 'exhausted'}");
    json_object_update_new(status, parse_json(changes));
    g_autofree char *text = nullptr;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    export_report(&(struct search_report){status}, out);
    fclose(out);
    if (!strstr(text, expected))
        fail_msg("no \"%s\" in\n%s", expected, text);
}

static void test_report_claims_exhaustion_only_if_nothing_is_missing(void **state)
{
    assert_report_contains("{}", "no record within reach was left");
    assert_report_contains("{'incomplete_lists': 2}", "the search is incomplete: 2 lists");
    assert_report_contains("{'skipped': 1}", "nothing more could be fetched");
    assert_report_contains("{'beyond_depth': 1}", "within the depth limit");
    assert_report_contains("{'judge': 'human', 'fetched': 5, 'others': 2}", "3 records await a decision");
}

static void test_report_states_stopping_test_and_its_pool(void **state)
{
    assert_report_contains(
        "{'stopping': {'recall_target': 0.95, 'pool_size': 900, 'p_value': 0.04}}",
        "In a pool of 900 records, a hypergeometric test (Callaghan and Müller-Hansen, 2020) rejected "
        "the hypothesis that recall is below 95% (p = 0.04).");
    assert_report_contains("{'stopping': {'p_value': 0.05}}", "did not reject");
    assert_report_contains("{'stopping': {'estimated_recall': 0.97, 'interval': [0.9, 1], 'recommended': true}}",
                           "estimates 97% in that pool (interval 90% to 100%), and advises stopping");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_references_survive_round_trip),
        cmocka_unit_test(test_text_cannot_forge_record),
        cmocka_unit_test(test_table_has_column_for_every_attribute),
        cmocka_unit_test(test_attributes_past_limit_share_column),
        cmocka_unit_test(test_only_oversized_cells_are_truncated),
        cmocka_unit_test(test_failed_archive_is_unreadable),
        cmocka_unit_test(test_report_claims_exhaustion_only_if_nothing_is_missing),
        cmocka_unit_test(test_report_states_stopping_test_and_its_pool),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
