/* The definition language: its expressions, errors, paging, secrets and limits. */
#include <glib/gstdio.h>

#include "base/embedded.h"
#include "base/rng.h"
#include "source/catalog.h"
#include "source/definition/definition.h"
#include "source_fixture.h"

#define HEAD "[source]\nname = t\nurl = https://api.example.org/v1\n"
#define NODE "[node]\npath = /n/{id}\nout = $.friends\n"
#define SECRET "secret = key\nsecret_parameter = k\n"
#define LIST "[in]\npath = /n/{id}/in?a=1\nitems = $.items\nid = $\n"
#define SPEC "{'type': 't'}"

static void test_expression_values(void **state)
{
    static const char *const cases[][3] = {
        {"$.a.b-c", "{'a': {'b-c': 'x'}}", "'x'"},
        {"$.a", "{'a': false}", "false"},
        {"$.a", "{'a': {'b': [true, 1]}}", "{'b':[true,1]}"},
        {"$.a[*].b", "{'a': [{'b': true}, {'b': {'c': 1}}]}", "[true,{'c':1}]"},
        {"substitute('a-b--c', '-+', '$0')", "{}", "'a$0b$0c'"},
        {"$.a - 1", "{'a': 3}", "2"},
        {"$.\"a b\"[#-1]", "{'a b': [1, 2]}", "2"},
        {"'$.a' || $.a", "{'a': 'x'}", "'$.ax'"},
        {"$.a", "{'a': 9007199254740993}", "9007199254740993"},
        {"$.a", "{'a': 18446744073709551615}", "'18446744073709551615'"},
        {"$.a[*]", "{'a': [18446744073709551615, 1]}", "['18446744073709551615',1]"},
        {"$.a[*].b", "{'a': [{'b': 1}, 'x', {}, null, {'b': 'y'}]}", "[1,'y']"},
        {"$.a[*].b[*].c", "{'a': [{'b': [{'c': 1}, {'c': 2}]}, {'b': 5}, {'b': [{'c': 3}]}]}", "[1,2,3]"},
        {"$.a[*].b", "{}", "null"},
        {"$.a", "{'a': '[not a list'}", "'[not a list'"},
        {"$.a", "{'a': 'x\\ud800y'}", "'x\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbdy'"},
        {"plain($.a)", "{'a': '<jats:p>CO<sub>2</sub> p<0.05, a<b and c>d</jats:p><p>&lt;&#x41;&nope;</p>'}",
         "'CO2 p<0.05, a<b and c>d <A&nope;'"},
        {"urls($.a)", "{'a': 'See (https://a.org/x), b.dev/y. me@c.com @d.org node.js www.e.de https://a.org/x'}",
         "['https://a.org/x','https://b.dev/y','https://www.e.de']"},
        {"lines('a', NULL, '', 2)", "{}", "'a\\n2'"},
        {"joined($.a, '+')", "{'a': ['x', null, 1]}", "'x+1'"},
        {"extract('ab12', '([a-z]+)\\d') || ('A' REGEXP 'a') || ('A' REGEXP 'b')", "{}", "'ab10'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(HEAD NODE "attr.x = ", cases[i][0], nullptr);
        struct source_fixture fixture = fixture_open(SPEC, text);
        plan_fetch(&fixture, STRING_LIST("a"));
        parse_json_response(&fixture, cases[i][1]);
        assert_attribute(get_record(&fixture, "a"), "x", cases[i][2]);
        fixture_close(&fixture);
    }
}

static void test_errors_name_key_and_cause(void **state)
{
    static const char *const cases[][2] = {
        {"", "needs the section [source]"},
        {"{\"name\": 1}", "line 1, \"{\"name\": 1}\": a definition starts with"},
        {HEAD, "gives no links"},
        {HEAD LIST, "needs a section [node]"},
        {HEAD NODE "[nodes]\n", "unknown section \"nodes\"; did you mean \"node\"?"},
        {HEAD NODE "titl = $.a", "line 7, [node] titl: unknown key \"titl\"; did you mean \"title\"?"},
        {HEAD NODE "out = $.a", "line 7, \"out = $.a\": this section has that key already"},
        {HEAD NODE "title = name", "line 7, [node] title: no such column: name; a path starts with $."},
        {HEAD NODE "title = \"name\"", "no such column: name"},
        {HEAD NODE "title = $.a ||", "line 7, [node] title: near \")\": syntax error"},
        {HEAD NODE "title =", "title: it is empty"},
        {HEAD NODE "title = :idd", "title: unknown variable \"idd\"; did you mean \"id\"?"},
        {HEAD NODE "title = 1), (2", "single expression"},
        {HEAD NODE "title = 1); SELECT (2", "single expression"},
        {HEAD NODE "title = random()", "not authorized to use function: random"},
        {HEAD NODE "title = load_extension('x')", "load_extension"},
        {HEAD NODE "title = SELECT sql FROM sqlite_schema", "prohibited"},
        {HEAD NODE "title = WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x FROM c) SELECT max(x) FROM c",
         "recursion and tables are not allowed"},
        {HEAD NODE "batch = many", "batch: must be an integer from 1 to 1000, not \"many\""},
        {HEAD NODE "batch = 1001", "from 1 to 1000"},
        {HEAD NODE "batch = 1000", "a batch needs {ids}"},
        {HEAD NODE "whole = maybe", "whole: unknown value \"maybe\""},
        {HEAD NODE "limits = 5 a second", "limits such as 10/s"},
        {HEAD NODE "header.Host = x", "sets this header itself"},
        {HEAD NODE "service = other", "service: unknown value"},
        {HEAD NODE "[in]\npath = /x\nid = $", "[in] needs the key items"},
        {HEAD NODE "[in]\npath = /x{id\n", "line 8, [in] path: a brace is unmatched"},
        {HEAD NODE "[in]\npath = .evil.example/\n", "must start with / or ?"},
        {HEAD NODE "[option page]\n", "no variable or shared key"},
        {HEAD "secret = Sk-12345\n" NODE, "never its value"},
        {HEAD "secret = key\n" NODE, "either secret_header or secret_parameter"},
        {HEAD "secret = key\nauth = oauth2\n" NODE, "auth = oauth2 and token_url require each other"},
        {HEAD SECRET "auth = basic\n" NODE, "secret_parameter: this key applies only to auth = key"},
        {HEAD "auth = basic\n" NODE, "name the secret too"},
        {HEAD "direction = in\n" NODE, "direction: unknown value \"in\""},
        {"[source]\nname = t\nurl = file:///etc\n" NODE, "line 3, [source] url: must be an http or https address"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = nullptr;
        assert_null(definition_new(cases[i][0], &error));
        assert_error_contains(&error, cases[i][1]);
    }
}

static void test_whitespace_and_comments(void **state)
{
    struct source_fixture fixture =
        fixture_open(SPEC, "  ; note\r\n  [Source]\r\n  NAME=t\r\n  url = https://api.example.org/\r\n\r\n"
                           "  [node]\r\n  path = /n/{id}?a=1\r\n    # note\r\n    &b={NULL}&c=|\r\n"
                           "  out = $.x\r\n");
    plan_fetch(&fixture, STRING_LIST("a/b c?&#é"));
    assert_string_equal(fixture.request->url, "https://api.example.org/n/a%2Fb%20c%3F%26%23%C3%A9?a=1&c=%7C");
    plan_fetch(&fixture, STRING_LIST(".."));
    assert_issue(&fixture, "..", ISSUE_FAILED, "leaves the service's address");
    fixture_close(&fixture);
}

static void test_option_validation(void **state)
{
    static const char *const cases[][2] = {
        {"{'type': 'mediawiki', 'langauge': 'de'}", "did you mean \"language\"?"},
        {"{'type': 'mediawiki', 'language': 'evil.example/'}", "source.language must be like \"en\""},
        {"{'type': 'openalex', 'direction': 'up'}", "one of out, in, both"},
        {"{'type': 'openalex', 'max_pages': 10001}", "from 1 to 10000"},
        {"{'type': 'openalex', 'url': 'ftp://example.org'}", "source.url must be an http or https address"},
        {"{'type': 'mastodon', 'posts': 41}", "from 0 to 40"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = nullptr;
        assert_null(open_definition(cases[i][0], nullptr, true, &error));
        assert_error_contains(&error, cases[i][1]);
    }
}

static void test_id_normalization(void **state)
{
    static const char *const cases[][3] = {
        {"openalex", "https://openalex.org/works/w123?x=1", "W123"},
        {"openalex", "HTTPS://DX.DOI.ORG/10.1038%2FABC", "doi:10.1038/abc"},
        {"openalex", "doi: 10.1038/abc", "doi:10.1038/abc"},
        {"openalex", "Myers N (2000). Hotspots. Nature. doi:10.1038/35002501.", "doi:10.1038/35002501"},
        {"openalex", "PMID: 123", "pmid:123"},
        {"openalex", "https://pubmed.ncbi.nlm.nih.gov/123/", "pmid:123"},
        {"openalex", "https://pmc.ncbi.nlm.nih.gov/articles/PMC77/", "pmcid:PMC77"},
        {"openalex", "https://arxiv.org/pdf/1706.03762v5.pdf", "doi:10.48550/arxiv.1706.03762"},
        {"openalex", "Attention is all you need", "title:Attention is all you need"},
        {"openalex", "title:Cosmos", "title:Cosmos"},
        {"openalex", "https://example.org/paper", nullptr},
        {"semantic-scholar", "https://www.semanticscholar.org/paper/A-B/C31c87c591a25c64fbaa82e8ac6a81831b6ac7ce",
         "c31c87c591a25c64fbaa82e8ac6a81831b6ac7ce"},
        {"semantic-scholar", "10.48550/arXiv.1706.03762", "ARXIV:1706.03762"},
        {"semantic-scholar", "corpusid:5", "CorpusId:5"},
        {"semantic-scholar", "123", "PMID:123"},
        {"europe-pmc", "pmid:123", "MED/123"},
        {"europe-pmc", "MED/123", "MED/123"},
        {"europe-pmc", "https://europepmc.org/article/ppr/ppr9", "PPR/PPR9"},
        {"europe-pmc", "pmc77", "pmcid:PMC77"},
        {"europe-pmc", "https://doi.org/10.1000/X", "doi:10.1000/x"},
        {"pubmed", "PMID: 123", "123"},
        {"pubmed", "https://doi.org/10.1000/X", "doi:10.1000/x"},
        {"crossref", "DOI:10.1000/X", "10.1000/x"},
        {"crossref", "PMID 123", nullptr},
        {"mediawiki", "https://en.m.wikipedia.org/wiki/A_b%28c%27%29#Part", "A b(c')"},
        {"mediawiki", "https://en.wikipedia.org/w/index.php?title=C%2B%2B&oldid=1", "C++"},
        {"mediawiki", "AC/DC", "AC/DC"},
        {"mediawiki", "100% Hits", "100% Hits"},
        {"mediawiki", "https://de.wikipedia.org/wiki/Haus", nullptr},
        {"mediawiki", "A|B", nullptr},
        {"github", "@Octo-Cat", "octo-cat"},
        {"github", "https://github.com/Octo?tab=followers", "octo"},
        {"github", "../user", nullptr},
        {"bluesky", "\xe2\x80\xaa@Jo.Example.org\xe2\x80\xac", "jo.example.org"}, // NOLINT: as the app copies it
        {"bluesky", "https://bsky.app/profile/did:plc:abc/post/1", "did:plc:abc"},
        {"bluesky", "@jo", "jo.bsky.social"},
        {"mastodon", "Jo@Example.org", "@jo@example.org"},
        {"mastodon", "https://example.org/@Jo/123", "@jo@example.org"},
        {"mastodon", "https://example.org/@jo@other.example", "@jo@other.example"},
        {"mastodon", "@123", "@123"},
        {"mastodon", "123", "123"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *spec = g_strdup_printf("{'type': '%s'}", cases[i][0]);
        struct source_fixture fixture = fixture_open(spec, nullptr);
        g_autoptr(GError) error = nullptr;
        g_autofree char *id = source_normalize(fixture.source, cases[i][1], &error);
        g_autofree char *renormalized = id ? source_normalize(fixture.source, id, nullptr) : nullptr;
        assert_string_equal(id ? id : cases[i][2] ? error->message : "", cases[i][2] ? cases[i][2] : "");
        assert_string_equal(renormalized ? renormalized : "", id ? id : "");
        fixture_close(&fixture);
    }
}

static void test_next_page_forms(void **state)
{
    struct source_fixture fixture =
        fixture_open("{'type': 't', 'max_pages': 4}", HEAD SECRET NODE LIST "next = $.next");
    plan_expansion(&fixture, STRING_LIST("x"), nullptr);
    parse_json_response(&fixture, "{'items': [1], 'next': {'a': 2, 'b': 'c&d'}}");
    assert_string_equal(fixture.request->url, "https://api.example.org/v1/n/x/in?a=2&b=c%26d");
    parse_json_response(&fixture, "{'items': [], 'next': {'e': 1}}");
    assert_string_equal(fixture.request->url, "https://api.example.org/v1/n/x/in?a=1&e=1");
    parse_json_response(&fixture, "{'items': [2], 'next': '/other?k=blanked&p=4'}");
    assert_string_equal(fixture.request->url, "https://api.example.org/other?p=4");
    parse_json_response(&fixture, "{'items': [3], 'next': '?p=5'}");
    assert_issue(&fixture, "x", ISSUE_CUT_SHORT, "only 3 links were read, to stay within max_pages");
    assert_int_equal(fixture.result->links->len, 1);

    static const char *const endings[][2] = {
        {"{'items': [], 'next': 'https://elsewhere.example/'}", "on another host"},
        {"{'items': [], 'next': '//api.example.org:8443/'}", "on another host"},
        {"{'items': [], 'next': 'http://api.example.org/'}", "on another host"},
        {"{'items': [], 'next': 'abc'}", "name its parameter with cursor"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        plan_expansion(&fixture, STRING_LIST("x"), nullptr);
        parse_json_response(&fixture, "{'items': [1], 'next': '?p=2'}");
        parse_json_response(&fixture, endings[i][0]);
        assert_issue(&fixture, "x", ISSUE_CUT_SHORT, endings[i][1]);
        assert_null(fixture.request);
    }
    fixture_close(&fixture);
}

static void test_paged_record_is_merged(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'mediawiki'}", nullptr);
    plan_fetch(&fixture, STRING_LIST("A"));
    parse_json_response(&fixture, "{'continue': {'clcontinue': '1'}, 'query': {'pages': "
                                  "[{'title': 'A', 'extract': 'Intro', 'categories': [{'title': 'Category:X'}]}]}}");
    assert_int_equal(fixture.result->records->len, 0);
    parse_json_response(&fixture, "{'query': {'pages': [{'title': 'A', 'categories': [{'title': 'Category:Y: Z'}]}]}}");
    assert_string_equal(get_record(&fixture, "A")->text, "A\nIntro");
    assert_attribute(get_record(&fixture, "A"), "category", "['X','Y: Z']");

    for (int pages = 100; pages <= 101; pages++) {
        plan_fetch(&fixture, STRING_LIST("A"));
        for (int page = 1; page < pages; page++) {
            g_autofree char *body = g_strdup_printf("{'continue': {'n': %d}}", page);
            parse_json_response(&fixture, body);
        }
        if (pages == 100)
            assert_non_null(fixture.request);
        else
            assert_issue(&fixture, "A", ISSUE_FAILED, "spans more than 100 pages");
    }
    fixture_close(&fixture);
}

static void test_secrets_are_bound_to_origin(void **state)
{
    static const struct {
        const char *spec, *definition;
        bool is_trusted;
        const char *secret_name;
    } cases[] = {{SPEC, HEAD SECRET NODE, true, "key"},
                 {SPEC, HEAD SECRET NODE, false, "posted_api_example_org"},
                 {SPEC, HEAD "secret = key\nauth = oauth2\ntoken_url = https://id.example.org:8443/t\n" NODE, false,
                  "posted_api_example_org_____id_example_org___8443"},
                 {"{'type': 't', 'url': 'https://mirror.example'}", HEAD SECRET NODE, true, ""},
                 {"{'type': 't', 'url': 'https://api.example.org/echo'}", HEAD SECRET NODE, true, ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct source_fixture fixture = {
            open_definition(cases[i].spec, cases[i].definition, cases[i].is_trusted, nullptr), nullptr,
            parse_result_new()};
        plan_fetch(&fixture, STRING_LIST("a"));
        assert_string_equal(fixture.request->secret.name ? fixture.request->secret.name : "", cases[i].secret_name);
        parse_response(&fixture, 302, "Location: /v1/n/b\n", "");
        assert_null(fixture.request->secret.name);
        fixture_close(&fixture);
    }

    /* Hosts that differ only in dots and hyphens have different secrets. */
    const char *const hosts[][2] = {
        {"a.b.org", "mastodon_a_b_org"}, {"a-b.org", "mastodon_a__b_org"}, {"a-.b.org", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        g_autofree char *spec = g_strdup_printf("{'type': 'mastodon', 'instance': '%s'}", hosts[i][0]);
        struct source_fixture fixture = fixture_open(spec, nullptr);
        plan_fetch(&fixture, STRING_LIST("1"));
        assert_string_equal(fixture.request->secret.name ? fixture.request->secret.name : "", hosts[i][1]);
        fixture_close(&fixture);
    }
}

static void test_rate_limits_apply_on_own_host(void **state)
{
    static const struct {
        const char *spec, *bucket;
        int64_t limit;
    } cases[] = {{"{'type': 'mediawiki', 'language': 'de', 'per_host': {'concurrency': 9}}", "wikimedia", 200},
                 {"{'type': 'mediawiki', 'url': 'https://en.wiktionary.org/w/api.php'}", "wikimedia", 200},
                 {"{'type': 'mediawiki', 'url': 'https://wiki.example/api.php'}", "", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct source_fixture fixture = fixture_open(cases[i].spec, nullptr);
        plan_fetch(&fixture, STRING_LIST("A"));
        assert_string_equal(fixture.request->rate_limit.bucket ? fixture.request->rate_limit.bucket : "",
                            cases[i].bucket);
        assert_int_equal(fixture.request->rate_limit.windows[0].limit, cases[i].limit);
        assert_int_equal(fixture.request->rate_limit.concurrency, cases[i].limit > 0);
        fixture_close(&fixture);
    }
}

static void test_hub_is_requested_alone(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'openalex', 'direction': 'in', 'max_pages': 2}", nullptr);
    const struct fetch_item nodes[] = {{"W1", {.payload = "{\"in_count\":200}"}},
                                       {"W2", {.payload = "{\"in_count\":201}"}},
                                       {"W3", {.payload = "{\"in_count\":0}"}},
                                       {"W4", {.payload = "{\"in_count\":7}"}}};
    fixture.source->ops->plan(fixture.source, ACTION_EXPAND, nodes, G_N_ELEMENTS(nodes), fixture.result);
    assert_int_equal(fixture.result->requests->len, 2);
    assert_contains(((struct request *)fixture.result->requests->pdata[0])->url, "cites:W2&");
    assert_contains(((struct request *)fixture.result->requests->pdata[1])->url, "cites:W1%7CW4&");
    fixture_close(&fixture);
}

static void test_expression_limits(void **state)
{
    g_autofree char *zeros = g_strnfill(4000, '0');
    for (int i = 1; i < 3999; i += 2)
        zeros[i] = ',';
    zeros[3999] = '\0';
    g_autofree char *body = g_strdup_printf("[%s]", zeros);
    static const char *const cases[][2] = {
        {"title = SELECT count(*) FROM json_each($) a, json_each($) b, json_each($) c", "[node] title: it takes too"},
        {"title = replace(replace($, '0', $), '0', $)", "[node] title: it makes too large a value"},
        {"year = 1\ntitle = json('{')", "line 8, [node] title: malformed JSON"},
        {"title = 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!' REGEXP '^(a|aa)+$'", "[node] title: "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(HEAD NODE, cases[i][0], nullptr);
        struct source_fixture fixture = fixture_open(SPEC, text);
        plan_fetch(&fixture, STRING_LIST("a"));
        parse_response(&fixture, 200, "", body);
        assert_issue(&fixture, "a", ISSUE_FAILED, cases[i][1]);
        fixture_close(&fixture);
    }
}

static void test_size_limits(void **state)
{
    GError *error = nullptr;
    g_autoptr(GString) text = g_string_new(HEAD NODE);
    for (int i = 2; i < DEFINITION_MAX_SECTIONS; i++)
        g_string_append_printf(text, "[option o%d]\n", i);
    g_autofree char *more_sections = g_strconcat(text->str, "[option last]", nullptr);
    while (text->len < DEFINITION_MAX_BYTES)
        g_string_append_c(text, '#');
    g_autoptr(Definition) largest = definition_new(text->str, nullptr);
    assert_non_null(largest);
    assert_null(definition_new(g_string_append_c(text, '#')->str, &error));
    assert_error_contains(&error, "the limit is 65536");
    assert_null(definition_new(more_sections, &error));
    assert_error_contains(&error, "the limit is 64");

    struct catalog *catalog = catalog_new();
    for (int i = 0; i <= CATALOG_MAX_POSTED; i++) {
        g_string_printf(text, "[source]\nname = n%d\nurl = http://example.org\n" NODE, i);
        assert_int_equal(catalog_post(catalog, text->str, nullptr, &error), i < CATALOG_MAX_POSTED);
    }
    assert_error_contains(&error, "200 posted definitions");
    catalog_free(catalog);
}

static void test_directory_loads_atomically(void **state)
{
    g_autofree char *directory = g_dir_make_tmp(nullptr, nullptr),
                    *good = g_build_filename(directory, "good.ini", nullptr);
    g_autofree char *bad = g_build_filename(directory, "bad.ini", nullptr);
    struct catalog *catalog = catalog_new();
    GError *error = nullptr;
    bool is_trusted;
    assert_true(catalog_post(catalog, HEAD NODE, nullptr, nullptr));
    assert_true(g_file_set_contents(good, "\xef\xbb\xbf" HEAD SECRET NODE, -1, nullptr));
    assert_true(g_file_set_contents(bad, HEAD, -1, nullptr));
    assert_false(catalog_load_directory(catalog, directory, &error));
    assert_error_contains(&error, "bad.ini: the definition gives no links");
    g_autofree char *before = catalog_find(catalog, "t", &is_trusted);
    assert_false(is_trusted);

    g_remove(bad);
    assert_true(catalog_load_directory(catalog, directory, nullptr));
    g_autofree char *after = catalog_find(catalog, "t", &is_trusted);
    assert_true(is_trusted);
    assert_string_equal(after, HEAD SECRET NODE);
    assert_false(catalog_post(catalog, HEAD NODE, nullptr, &error));
    assert_error_contains(&error, "belongs to the operator's");
    g_remove(good);
    g_rmdir(directory);
    catalog_free(catalog);
}

static void test_shipped_file_names(void **state)
{
    for (const struct embedded_file *file = embedded_sources; file->name; file++) {
        g_autoptr(Definition) definition = definition_new(file->bytes, nullptr);
        g_autofree char *name = g_strconcat(definition->name, ".ini", nullptr);
        assert_string_equal(name, file->name);
    }
}

/* However many ids there are, each is requested exactly once, in a URL that the service accepts. */
static void test_batches_cover_each_id_once(void **state)
{
    struct source_fixture fixture = fixture_open("{'type': 'openalex'}", nullptr);
    struct rng rng = {4};
    for (int round = 0; round < 10; round++) {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        for (uint32_t i = 0, count = 1 + rng_draw_below(&rng, 300); i < count; i++) {
            const char *start = STRING_LIST("W", "pmid:", "doi:10.1/")[rng_draw_below(&rng, 3)];
            g_autofree char *id = g_strdup_printf("%s%0*d9%03ux", start, (int)rng_draw_below(&rng, 120), 0, i);
            g_strv_builder_add(builder, id);
        }
        g_auto(GStrv) ids = g_strv_builder_end(builder);
        plan_fetch(&fixture, (const char *const *)ids);
        for (char **id = ids; *id; id++) {
            int request_count = 0;
            for (unsigned i = 0; i < fixture.result->requests->len; i++) {
                const char *url = ((struct request *)fixture.result->requests->pdata[i])->url;
                assert_true(strlen(url) <= 4094);
                request_count += strstr(url, *id + strlen(*id) - 5) != nullptr;
            }
            assert_int_equal(request_count, 1);
        }
    }
    fixture_close(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expression_values),
        cmocka_unit_test(test_errors_name_key_and_cause),
        cmocka_unit_test(test_whitespace_and_comments),
        cmocka_unit_test(test_option_validation),
        cmocka_unit_test(test_id_normalization),
        cmocka_unit_test(test_next_page_forms),
        cmocka_unit_test(test_paged_record_is_merged),
        cmocka_unit_test(test_secrets_are_bound_to_origin),
        cmocka_unit_test(test_rate_limits_apply_on_own_host),
        cmocka_unit_test(test_hub_is_requested_alone),
        cmocka_unit_test(test_expression_limits),
        cmocka_unit_test(test_size_limits),
        cmocka_unit_test(test_directory_loads_atomically),
        cmocka_unit_test(test_shipped_file_names),
        cmocka_unit_test(test_batches_cover_each_id_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
