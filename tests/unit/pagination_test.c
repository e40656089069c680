/* Lists and searches: the requests that they plan, unusable pages, and splitting. */
#include "source_fixture.h"

#define DEFINITION                                                                                                     \
    "[source]\nname = t\nurl = https://api.example.org\n[node]\npath = /n/{id}\n"                                      \
    "[in]\npath = /n/{id}/in\nitems = $.items\nid = $\nnext = $.next\ncursor = after\n"

static const struct request *get_request(const struct source_fixture *fixture, unsigned index)
{
    assert_true(index < fixture->result->requests->len);
    return fixture->result->requests->pdata[index];
}

/* Also checks that the request survives storage. */
static void assert_request(const struct request *original, const char *endpoint, const char *subjects, int page)
{
    g_autoptr(json_t) stored = request_to_json(original);
    struct request *request = request_from_json(stored);
    g_autoptr(json_t) stored_again = request_to_json(request);
    g_autofree char *actual_subjects = request->subjects ? g_strjoinv(" ", request->subjects) : g_strdup("");
    assert_true(json_equal(stored, stored_again));
    assert_string_equal(request->url, original->url);
    assert_string_equal(request->endpoint, endpoint);
    assert_string_equal(actual_subjects, subjects);
    assert_int_equal(request->page, page);
    request_free(request);
}

static void test_second_page_is_validated(void **state)
{
    static const struct {
        const char *payload, *body;
        const char *error; /* nullptr if the page is accepted */
    } cases[] = {
        {"{'in_count': 4}", "{'items': [3, 4]}"},
        {"{'in_count': 4}", "{'items': [3]}"},
        {"{'in_count': 4}", "{'items': [], 'next': 'b'}"},
        {"{'in_count': 4}", "{'items': [3], 'next': 'a'}"}, /* a scroll cursor stays the same */
        {"{'in_count': 4}", "{'items': [3], 'error': 'slow query'}"},
        {"{'in_count': 4}", "{'items': []}", "an empty page after 2 items"},
        {"{'in_count': 4}", "{'items': [1, 2], 'next': 'a'}", "same page again"},
        {"{'in_count': 4}", "{'items': [1, 2]}", "same page again"},
        {"{'in_count': 2}", "{'items': [1, 2], 'next': 'b'}"},
        {"{'in_count': 2}", "{'items': []}"},
        {nullptr, "{'items': []}"},
        {nullptr, "{'items': [], 'error': false}"},
        {nullptr, "{'items': [1, 2], 'next': 'b'}", "same page again"},
        {nullptr, "{'things': []}", "items: gave no list"},
        {nullptr, "{'error': 'busy'}", "answered with an error: busy"},
        {nullptr, "{'items': [], 'errors': [{'message': 'busy'}]}", "busy"},
        {nullptr, "{'items': [3", "not JSON"},
    };
    struct source_fixture fixture = fixture_open("{'type': 't'}", DEFINITION);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        plan_expansion(&fixture, STRING_LIST("x"), cases[i].payload);
        assert_request(fixture.request, "in", "x", 1);
        parse_json_response(&fixture, "{'items': [1, 2], 'next': 'a'}");
        assert_request(fixture.request, "in", "x", 2);
        parse_json_response(&fixture, cases[i].body);
        if (cases[i].error)
            assert_outcome(&fixture, FETCH_UNREADABLE, cases[i].error);
        else if (fixture.result->outcome.reason || fixture.result->issues->len)
            fail_msg("case %zu is not accepted: %s", i, fixture.result->outcome.reason);
    }
    fixture_close(&fixture);
}

static void test_error_statuses_of_a_list(void **state)
{
    static const struct {
        int status;
        enum fetch_status expected;
        const char *headers;
    } cases[] = {{429, FETCH_THROTTLED, ""}, {429, FETCH_WAIT, "Retry-After: 1\n"},
                 {403, FETCH_RETRY, ""},     {502, FETCH_RETRY, ""},
                 {400, FETCH_FAILED, ""},    {404, FETCH_FAILED, ""},
                 {401, FETCH_DENIED, ""}};
    struct source_fixture fixture = fixture_open("{'type': 't'}", DEFINITION);
    plan_expansion(&fixture, STRING_LIST("x"), nullptr);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        parse_response(&fixture, cases[i].status, cases[i].headers, "");
        assert_outcome(&fixture, cases[i].expected, "HTTP");
    }
    fixture_close(&fixture);
}

static void test_list_has_no_default_page_limit(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 't'}", DEFINITION);
    plan_expansion(&fixture, STRING_LIST("x"), nullptr);
    int page_count = 0;
    while (fixture.request) {
        page_count++;
        g_autofree char *body = g_strdup_printf("{'items': [%d], 'next': %d}", page_count, page_count);
        parse_json_response(&fixture, body);
        assert_int_equal(fixture.result->outcome.status, FETCH_OK);
    }
    assert_int_equal(page_count, 10000);
    assert_issue(&fixture, "x", ISSUE_CUT_SHORT, "the limit is 10000 pages");
    fixture_close(&fixture);
}

static void test_per_second_rejection_keeps_daily_quota(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'openalex'}", nullptr);
    plan_expansion(&fixture, STRING_LIST("W1"), nullptr);
    for (const char *const *headers = STRING_LIST("Retry-After: 1\n", ""); *headers; headers++) {
        g_autofree char *all = g_strconcat(*headers, "X-RateLimit-Remaining: 0\nX-RateLimit-Reset: 30000\n", nullptr);
        parse_response(&fixture, 429, all, "{\"message\": \"Rate limit exceeded: 10 requests per second\"}");
        assert_int_equal(fixture.result->outcome.limits.remaining, -1);
        assert_int_equal(fixture.result->outcome.limits.wait_ms, **headers ? 1000 : 0);
    }
    fixture_close(&fixture);
}

static void split_request(struct source_fixture *fixture)
{
    parse_result_clear(fixture->result);
    fixture->source->ops->split(fixture->source, fixture->request, fixture->result);
}

static void test_batches_are_halved(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'openalex'}", nullptr);
    plan_expansion(&fixture, STRING_LIST("W1", "W2", "W3"), "{'in_count': 5}");
    assert_request(fixture.request, "in", "W1 W2 W3", 1);
    split_request(&fixture);
    assert_request(get_request(&fixture, 0), "in", "W1", 1);
    assert_request(get_request(&fixture, 1), "in", "W2 W3", 1);
    parse_response(&fixture, 414, "", "");
    assert_int_equal(fixture.result->requests->len, 2);
    split_request(&fixture);
    assert_int_equal(fixture.result->requests->len, 0);
    fixture_close(&fixture);

    fixture = fixture_open("{'type': 'europe-pmc'}", nullptr);
    plan_fetch(&fixture, STRING_LIST("MED/1", "MED/2"));
    split_request(&fixture);
    assert_request(get_request(&fixture, 0), "node", "MED/1", 0);
    assert_request(get_request(&fixture, 1), "node", "MED/2", 0);
    fixture_close(&fixture);
}

static void test_oversized_page_is_halved_at_its_offset(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'semantic-scholar', 'direction': 'in'}", nullptr);
    plan_expansion(&fixture, STRING_LIST("a"), nullptr);
    parse_json_response(&fixture, "{'data': [{'citingPaper': {'paperId': 'b'}}], 'next': 1000}");
    parse_response(&fixture, 400, "", "{\"error\": \"Response would exceed maximum size\"}");
    assert_contains(fixture.request->url, "offset=1000&limit=500&");
    assert_request(fixture.request, "in", "a", 2);
    fixture_close(&fixture);
}

static void test_queries_are_translated(void **state)
{
    static const struct {
        const char *source;
        struct search_query query;
        const char *expected; /* part of the decoded URL */
    } cases[] = {
        {"openalex", {"Do otters play? A review!"}, "?search=Do otters play A review!&per_page=100&corpus=all"},
        {"openalex", {"otter | !mink"}, "?search=otter OR NOT mink&"},
        {"openalex", {"otter* AND di*"}, "?search.exact=otter* AND di&"},
        {"openalex",
         {"a", .max_results = 7, .published_to = "2020-01-01"},
         "filter=to_publication_date:2020-01-01&per_page=7"},
        {"europe-pmc",
         {"a OR b", .published_from = "2015-01-01"},
         "(a OR b) AND FIRST_PDATE:[2015-01-01 TO 3000-12-31]"},
        {"pubmed", {"a", .published_from = "2015-01-02"}, "retmax=1000&datetype=pdat&mindate=2015/01/02&maxdate=3000&"},
        {"pubmed", {"otter*[tiab]"}, "term=otter*[tiab]&retmax=1000&db=pubmed"},
        {"crossref", {"a", .published_from = "2015-01-02"}, "rows=100&filter=from-pub-date:2015-01-02&"},
        {"semantic-scholar", {"sea-otter or mink"}, "/search?query=sea otter or mink&limit=100&fields"},
        {"semantic-scholar", {"(a OR b) AND c AND NOT d"}, "/search/bulk?query=(a | b) + c -d&"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *spec = g_strdup_printf("{'type': '%s'}", cases[i].source);
        struct source_fixture fixture = fixture_open(spec, nullptr);
        fixture.request = fixture.source->ops->search(fixture.source, &cases[i].query, nullptr);
        assert_request(fixture.request, "search", "", 1);
        g_autofree char *url = g_uri_unescape_string(fixture.request->url, nullptr);
        assert_contains(url, cases[i].expected);
        fixture_close(&fixture);
    }
}

static void test_search_stops_at_max_results_or_reports_the_services_limit(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'github'}", nullptr);
    const char *link = "Link: <https://api.github.com/search/users?page=2>; rel=\"next\"\n";
    for (int max_results = 3; max_results <= 5; max_results += 2) {
        request_free(fixture.request);
        fixture.request = fixture.source->ops->search(fixture.source,
                                                      &(struct search_query){"a", .max_results = max_results}, nullptr);
        parse_response(&fixture, 200, link,
                       "{\"total_count\": 9, \"items\": [{\"login\": \"a\"}, {\"login\": \"b\"}]}");
        assert_int_equal(fixture.result->hit_count, 9);
        parse_json_response(&fixture, "{'total_count': 9, 'items': [{'login': 'c'}, {'login': 'd'}]}");
        assert_null(fixture.request);
        assert_int_equal(fixture.result->records->len, max_results == 3 ? 1 : 2);
        assert_int_equal(fixture.result->is_search_incomplete, max_results == 5);
    }
    fixture_close(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_second_page_is_validated),
        cmocka_unit_test(test_error_statuses_of_a_list),
        cmocka_unit_test(test_list_has_no_default_page_limit),
        cmocka_unit_test(test_per_second_rejection_keeps_daily_quota),
        cmocka_unit_test(test_batches_are_halved),
        cmocka_unit_test(test_oversized_page_is_halved_at_its_offset),
        cmocka_unit_test(test_queries_are_translated),
        cmocka_unit_test(test_search_stops_at_max_results_or_reports_the_services_limit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
