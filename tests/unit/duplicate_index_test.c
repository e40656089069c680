#include "dedupe/duplicate_index.h"

#include "base/rng.h"
#include "support.h"

enum outcome : uint8_t { NO_MATCH, POSSIBLE, CERTAIN };

static const char PAPER[] = "{'title': 'Otter diet in upland rivers of northern Europe', 'year': 2020, 'volume': '3',"
                            " 'authors': ['Müller, Jo', 'Roe, Ra'], 'venue': 'Journal of River Ecology', 'issue': '2',"
                            " 'pages': '152-160', 'doi': '10.1000/a'}";

/* PAPER with the keys of `changes` replaced. */
static json_t *make_paper(const char *changes)
{
    json_t *paper = parse_json(PAPER);
    json_object_update_new(paper, parse_json(changes));
    return paper;
}

/* Takes ownership of `attrs`, and returns the outcome of the best match. */
static enum outcome add_record(struct duplicate_index *index, uint32_t record, json_t *attrs)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    duplicate_index_add(index, record, attrs, matches);
    json_decref(attrs);
    return !matches->len ? NO_MATCH : g_array_index(matches, struct duplicate_match, 0).is_certain ? CERTAIN : POSSIBLE;
}

/* Takes ownership of both records, and checks them in both orders. */
static void assert_outcome(json_t *a, json_t *b, enum outcome expected)
{
    for (int order = 0; order < 2; order++) {
        g_autoptr(DuplicateIndex) index = duplicate_index_new();
        add_record(index, 7, json_incref(order ? a : b));
        enum outcome actual = add_record(index, 1000, json_incref(order ? b : a));
        if (actual != expected)
            fail_msg("outcome %d, not %d, for\n%s\n%s", actual, expected, json_to_text(a), json_to_text(b));
    }
    json_decref(a);
    json_decref(b);
}

static void test_other_spellings_of_record_are_certain(void **state)
{
    for (const char *const *changes =
             STRING_LIST("{'doi': null, 'authors': ['Mueller J', 'Roe R'], 'venue': 'J River Ecol', 'pages': '152-60'}",
                         "{'doi': null, 'title': '[OTTER DIET IN UPLAND RIVERS OF <i>NORTHERN</i> EUROPE]. [German]'}",
                         "{'doi': null, 'title': 'Otter diet in upland rivers of northern Europe: a survey'}",
                         "{'doi': null, 'authors': ['Miller, Jo'], 'pages': '152'}",
                         "{'doi': null, 'year': 2019, 'volume': null, 'issue': null, 'pages': null}",
                         "{'doi': 'https://doi.org/10.1000/A', 'title': 'Die Nahrung des Fischotters'}");
         *changes; changes++)
        assert_outcome(make_paper("{}"), make_paper(*changes), CERTAIN);
}

static void test_sparse_records_match_on_what_they_have(void **state)
{
    assert_outcome(make_paper("{}"), parse_json("{'doi': '10.1000/A'}"), CERTAIN);
    assert_outcome(parse_json("{'doi': '10.1/X'}"), parse_json("{'doi': '10.1/x'}"), CERTAIN);
    assert_outcome(make_paper("{'pmid': '12'}"), parse_json("{'pmid': 12}"), CERTAIN);
    assert_outcome(make_paper("{}"), parse_json("{'title': 'Otter Diet in Upland Rivers of Northern Europe.'}"),
                   CERTAIN);
    assert_outcome(make_paper("{'title': 'Islets: a review, revisited'}"),
                   parse_json("{'title': 'Islets: a Review, Revisited', 'year': 2021}"), CERTAIN);
    assert_outcome(parse_json("{'title': 'Staging laparoscopy for gastric cancer'}"),
                   parse_json("{'title': 'Staging laparoscopy for gastric cancer'}"), POSSIBLE);
}

static void test_other_versions_of_study_are_only_possible(void **state)
{
    for (const char *const *changes =
             STRING_LIST("{'doi': '10.1101/2019.1', 'venue': 'bioRxiv', 'volume': null, 'issue': null, 'pages': null}",
                         "{'doi': null, 'venue': 'Otter Congress', 'volume': null, 'issue': null, 'pages': null}",
                         "{'doi': '10.1000/b', 'title': 'Erratum: Otter diet in upland rivers of northern Europe',"
                         " 'issue': '3', 'pages': '290'}");
         *changes; changes++)
        assert_outcome(make_paper("{}"), make_paper(*changes), POSSIBLE);
}

static void test_distinct_papers_are_not_certain(void **state)
{
    assert_outcome(
        make_paper("{'title': 'Letter to the Editor'}"),
        make_paper("{'title': 'Letter to the Editor', 'doi': '10.1000/b', 'authors': ['Poe, P'], 'venue': 'Cell'}"),
        NO_MATCH);
    assert_outcome(make_paper("{'title': 'CD4+ T cells in upland otters', 'doi': null, 'pages': null}"),
                   make_paper("{'title': 'CD4- T cells in upland otters', 'doi': null, 'pages': null}"), NO_MATCH);
    assert_outcome(make_paper("{}"),
                   make_paper("{'title': 'Otter diet in lowland lakes of northern Europe', 'doi': '10.1000/b'}"),
                   NO_MATCH);
    assert_outcome(make_paper("{'pages': 'S12'}"),
                   make_paper("{'title': 'Heron nesting on gravel islands', 'authors': ['Poe, P'], 'pages': 'S12'}"),
                   NO_MATCH);
}

static void test_sparse_record_does_not_join_distinct_papers(void **state)
{
    g_autoptr(DuplicateIndex) index = duplicate_index_new();
    add_record(index, 0, parse_json("{'title': 'Otter diet in upland rivers of northern Europe'}"));
    assert_int_equal(add_record(index, 1, make_paper("{}")), CERTAIN);
    duplicate_index_set_same(index, 1, 0, true);
    assert_int_equal(add_record(index, 2, make_paper("{'doi': '10.1000/b', 'year': 1990, 'authors': ['Poe, P']}")),
                     POSSIBLE);
}

static void test_split_pair_never_matches_again(void **state)
{
    g_autoptr(DuplicateIndex) index = duplicate_index_new();
    add_record(index, 0, make_paper("{}"));
    add_record(index, 1, make_paper("{}"));
    duplicate_index_set_same(index, 1, 0, true);
    duplicate_index_set_same(index, 1, 0, false);
    assert_int_equal(duplicate_index_get_cluster(index, 1), 1);
    assert_int_equal(add_record(index, 1, make_paper("{'pmid': 5}")), NO_MATCH);
}

static void test_clusters_follow_random_merges_and_splits(void **state)
{
    constexpr uint32_t RECORD_COUNT = 12;
    g_autoptr(DuplicateIndex) index = duplicate_index_new();
    uint32_t groups[RECORD_COUNT] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    struct rng rng = {1};
    for (uint32_t step = RECORD_COUNT; step < 2000; step++) {
        uint32_t a = rng_draw_below(&rng, RECORD_COUNT), b = rng_draw_below(&rng, RECORD_COUNT), group = groups[a];
        bool is_same = rng_draw_below(&rng, 4) == 0;
        duplicate_index_set_same(index, a, b, is_same);
        for (uint32_t record = 0; is_same && record < RECORD_COUNT; record++)
            groups[record] = groups[record] == group ? groups[b] : groups[record];
        if (!is_same && a != b && group == groups[b])
            groups[a] = step;
        for (uint32_t record = 0, lowest; record < RECORD_COUNT; record++) {
            for (lowest = 0; groups[lowest] != groups[record];)
                lowest++;
            assert_int_equal(duplicate_index_get_cluster(index, record), lowest);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_other_spellings_of_record_are_certain),
        cmocka_unit_test(test_sparse_records_match_on_what_they_have),
        cmocka_unit_test(test_other_versions_of_study_are_only_possible),
        cmocka_unit_test(test_distinct_papers_are_not_certain),
        cmocka_unit_test(test_sparse_record_does_not_join_distinct_papers),
        cmocka_unit_test(test_split_pair_never_matches_again),
        cmocka_unit_test(test_clusters_follow_random_merges_and_splits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
