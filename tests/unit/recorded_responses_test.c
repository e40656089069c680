/* The shipped definitions parse recorded responses of their services. */
#include "source_fixture.h"

static struct source_fixture open_shipped(const char *spec)
{
    g_free(get_data_path("apis/replies")); /* skips before anything could leak */
    return fixture_open(spec, nullptr);
}

static const struct record *get_record_at(const struct source_fixture *fixture, unsigned index)
{
    assert_true(index < fixture->result->records->len);
    return &g_array_index(fixture->result->records, struct record, index);
}

static void test_openalex_works(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'openalex'}");
    plan_fetch(&fixture, STRING_LIST("doi:10.1038/35002501"));
    assert_contains(fixture.request->url, "https://api.openalex.org/works/doi:10.1038%2F35002501?select=id,");
    assert_int_equal(fixture.request->credits, 0);
    parse_recorded_response(&fixture, 200, "x-ratelimit-remaining: 1998116\nx-ratelimit-reset: 41748\n",
                            "openalex/work.json");
    const struct record *work = get_record(&fixture, "W2162348455");
    assert_string_equal(work->text, "Biodiversity hotspots for conservation priorities");
    assert_attribute(work, "venue", "'Nature'");
    assert_attribute(work, "year", "2000");
    assert_attribute(work, "doi", "'10.1038/35002501'");
    assert_attribute(work, "volume", "'403'");
    assert_attribute(work, "issue", "'6772'");
    assert_attribute(work, "pages", "'853-858'");
    assert_attribute(work, "pmid", "'10706275'");
    assert_string_equal(json_string_value(json_array_get(json_object_get(work->attrs, "authors"), 0)), "Norman Myers");
    assert_alias(&fixture, "doi:10.1038/35002501", "W2162348455");
    assert_alias(&fixture, "pmid:10706275", "W2162348455");
    assert_true(fixture.result->outcome.limits.remaining_credits);
    assert_int_equal(fixture.result->outcome.limits.remaining, 1998116);
    assert_int_equal(fixture.result->outcome.limits.reset_ms, 41748000);

    /* Its 230 references are cached. Its 31,026 citers are one list, and after that the previews take three batches. */
    g_autofree char *payload = g_strdup(work->payload);
    plan_expansion(&fixture, STRING_LIST("W2162348455"), payload);
    assert_int_equal(fixture.result->links->len, 230);
    assert_int_equal(fixture.result->requests->len, 2);
    struct request *deferred = g_ptr_array_steal_index(fixture.result->requests, 1);
    parse_result_clear(fixture.result);
    fixture.source->ops->postprocess(fixture.source, deferred, fixture.result);
    assert_int_equal(fixture.result->requests->len, 3);
    request_free(deferred);

    plan_fetch(&fixture, STRING_LIST("W4234567890"));
    parse_recorded_response(&fixture, 200, "", "openalex/work_sparse.json");
    assert_null(get_record(&fixture, "W4234567890")->text);

    plan_fetch(&fixture, STRING_LIST("doi:10.1046/x"));
    parse_recorded_response(&fixture, 404, "", "openalex/not_found_404.html");
    assert_issue(&fixture, "doi:10.1046/x", ISSUE_MISSING, "404");
    plan_fetch(&fixture, STRING_LIST("W1"));
    parse_recorded_response(&fixture, 401, "", "openalex/bad_key_401.json");
    assert_int_equal(fixture.result->outcome.status, FETCH_DENIED);
    assert_contains(fixture.result->outcome.reason, "API key not found); set or correct the secret \"openalex\"");
    fixture_close(&fixture);
}

static void test_openalex_lists(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'openalex', 'direction': 'in'}");
    plan_expansion(&fixture, STRING_LIST("W3046863325", "W3045921891"), "{'in_count': 3}");
    assert_int_equal(fixture.result->requests->len, 1);
    assert_contains(fixture.request->url, "filter=cites:W3046863325%7CW3045921891&");
    parse_recorded_response(&fixture, 200, "", "openalex/cites_page.json");
    assert_int_equal(fixture.result->records->len, 6);
    assert_int_equal(fixture.result->links->len, 6);
    ARRAY_FOREACH (struct parsed_link, link, fixture.result->links) {
        assert_int_equal(link->direction, DIRECTION_IN);
        assert_contains(get_record(&fixture, link->to)->payload, link->from);
    }
    assert_null(fixture.request); /* its cursor would only lead to an empty page, for a credit */

    plan_expansion(&fixture, STRING_LIST("W1"), nullptr);
    parse_recorded_response(&fixture, 200, "", "openalex/cited_by_page.json");
    assert_int_equal(fixture.result->issues->len, 0); /* the truncated page is requested once more */
    parse_recorded_response(&fixture, 200, "", "openalex/cited_by_page.json");
    assert_issue(&fixture, "W1", ISSUE_CUT_SHORT, "only 1 of");

    plan_search(&fixture, "x");
    parse_recorded_response(&fixture, 200, "", "openalex/last_page_empty.json");
    assert_outcome(&fixture, FETCH_UNREADABLE, "an empty page after 0 items"); /* it is no first page */
    plan_search(&fixture, "biodiversity AND finance");
    parse_recorded_response(&fixture, 200, "", "search-and-models/openalex_boolean_search.json");
    assert_true(fixture.result->hit_count > 1);
    plan_search(&fixture, "x");
    assert_int_equal(fixture.request->credits, 10);
    parse_recorded_response(&fixture, 200, "", "openalex/batch_by_id.json");
    assert_contains(json_get_string(get_record(&fixture, "W3045921891")->attrs, "abstract"),
                    "The impact made by a scientific paper on the");
    fixture_close(&fixture);
}

static void test_semantic_scholar(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'semantic-scholar', 'direction': 'out'}");
    plan_fetch(&fixture, STRING_LIST("CorpusId:211530585", "CorpusId:470667", "DOI:10.2139/ssrn.2250500",
                                     "0f40b1f08821e22e859c6050916cec3667778613"));
    assert_contains(fixture.request->body, "{\"ids\":[\"CorpusId:211530585\",");
    parse_recorded_response(&fixture, 200, "", "semanticscholar/batch_with_null.json");
    assert_int_equal(fixture.result->records->len, 3);
    assert_issue(&fixture, "CorpusId:211530585", ISSUE_MISSING, "not know");
    assert_alias(&fixture, "CorpusId:470667", "c31c87c591a25c64fbaa82e8ac6a81831b6ac7ce");
    assert_attribute(get_record_at(&fixture, 0), "authors", "['Marianne Bertrand','E. Duflo','S. Mullainathan']");
    assert_contains(get_record_at(&fixture, 0)->text, "Estimates?\nMost Difference-in-Difference");

    plan_fetch(&fixture, STRING_LIST("DOI:10.1093/mind/lix.236.433"));
    assert_contains(fixture.request->url, "/graph/v1/paper/DOI:10.1093/mind/lix.236.433?fields=");
    parse_recorded_response(&fixture, 200, "", "semanticscholar/paper.json");
    assert_alias(&fixture, "DOI:10.1093/mind/lix.236.433", get_record_at(&fixture, 0)->id);
    plan_fetch(&fixture, STRING_LIST("0"));
    parse_recorded_response(&fixture, 404, "", "semanticscholar/not_found_404.json");
    assert_issue(&fixture, "0", ISSUE_MISSING, "not found");

    plan_expansion(&fixture, STRING_LIST("a"), nullptr);
    parse_recorded_response(&fixture, 200, "", "semanticscholar/references_page1.json");
    assert_contains(fixture.request->url, "/paper/a/references?offset=50&limit=1000");
    parse_recorded_response(&fixture, 200, "", "semanticscholar/references_last_page.json");
    assert_int_equal(fixture.result->links->len, 4); /* 13 more have no id */
    assert_int_equal(fixture.result->issues->len + fixture.result->requests->len, 0);
    plan_expansion(&fixture, STRING_LIST("a"), nullptr);
    parse_recorded_response(&fixture, 200, "", "semanticscholar/references_single_page.json");
    assert_attribute(get_record(&fixture, "1640a8f64efa15c8fc94e5a8e9c96521e50b8211"), "pmid", "'19452558'");
    plan_search(&fixture, "n0 r3sult");
    parse_recorded_response(&fixture, 200, "", "semanticscholar/search_empty.json");
    assert_int_equal(fixture.result->records->len + fixture.result->outcome.status, 0);
    fixture_close(&fixture);

    fixture = open_shipped("{'type': 'semantic-scholar', 'direction': 'in'}");
    plan_expansion(&fixture, STRING_LIST("a"), nullptr);
    parse_recorded_response(&fixture, 200, "", "semanticscholar/citations_page.json");
    assert_int_equal(fixture.result->links->len, 100);
    assert_contains(fixture.request->url, "/citations?offset=100&");
    fixture_close(&fixture);
}

static void test_europe_pmc(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'europe-pmc'}");
    plan_fetch(&fixture, STRING_LIST("pmcid:PMC3040717", "MED/1"));
    assert_contains(fixture.request->url, "query=PMCID:PMC3040717%20OR%20%28EXT_ID:1%20AND%20SRC:MED%29&format=json");
    parse_recorded_response(&fixture, 200, "", "europepmc/article_lite.json");
    assert_alias(&fixture, "pmcid:PMC3040717", "MED/20516115");
    assert_attribute(get_record(&fixture, "MED/20516115"), "year", "2010");
    assert_issue(&fixture, "MED/1", ISSUE_MISSING, "not know");
    plan_fetch(&fixture, STRING_LIST("MED/1"));
    parse_recorded_response(&fixture, 200, "", "europepmc/search_empty.json");
    assert_issue(&fixture, "MED/1", ISSUE_MISSING, "not know");

    plan_search(&fixture, "cancer");
    parse_recorded_response(&fixture, 200, "", "europepmc/search_core_page1.json");
    int abstract_count = 0;
    ARRAY_FOREACH (struct record, record, fixture.result->records) {
        abstract_count += json_get_string(record->attrs, "abstract") != nullptr;
        assert_null(strstr(record->text, "<h4>"));
    }
    assert_int_equal(abstract_count, 21);
    assert_attribute(get_record_at(&fixture, 0), "venue", "'Lancet (London, England)'");
    assert_attribute(get_record_at(&fixture, 0), "authors",
                     "['Schoenfeld, Jonathan D','Haas-Kogan, Daphne A','O\\u0027Neill, Allison F']");
    assert_attribute(get_record_at(&fixture, 0), "volume", "'404'");
    assert_attribute(get_record_at(&fixture, 0), "pages", "'2603-2604'");
    plan_search(&fixture, "cancer");
    parse_recorded_response(&fixture, 200, "", "search-and-models/europepmc_search_lite.json");
    assert_int_equal(fixture.result->hit_count, 5059039);
    assert_true(g_str_has_prefix(get_record_at(&fixture, 0)->text, "EZH2: A Crucial"));
    assert_attribute(get_record_at(&fixture, 1), "retracted", "null"); /* it is a retraction notice */
    assert_contains(fixture.request->url, "cursorMark=AoIIP4HN8ig1MzEwOTI4OQ%3D%3D");

    plan_expansion(&fixture, STRING_LIST("MED/28815688"), "{'in_count': 0}");
    assert_int_equal(fixture.result->requests->len, 1);
    parse_recorded_response(&fixture, 200, "", "europepmc/references_page1.json");
    assert_int_equal(fixture.result->links->len, 5);
    assert_attribute(get_record(&fixture, "MED/24860505"), "authors", "['Core AB','Canali S','Babitt JL']");
    assert_null(get_record(&fixture, "MED/24860505")->payload);
    assert_contains(fixture.request->url, "/rest/MED/28815688/references?pageSize=1000&format=json&page=2");
    plan_expansion(&fixture, STRING_LIST("MED/24073682"), "{'out_count': 0}");
    parse_recorded_response(&fixture, 200, "", "europepmc/citations_page1.json");
    assert_attribute(get_record(&fixture, "MED/42601793"), "year", "2026");
    fixture_close(&fixture);
}

static void test_pubmed(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'pubmed', 'direction': 'in'}");
    plan_fetch(&fixture, STRING_LIST("11748933", "11700088", "1"));
    assert_contains(fixture.request->url,
                    "/efetch.fcgi?retmode=xml&id=11748933,11700088,1&db=pubmed&tool=spoor&email=");
    assert_string_equal(fixture.request->secret.parameter, "api_key");
    parse_response(&fixture, 200, "", "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>11748933</PMID>");
    assert_int_equal(fixture.result->outcome.status, FETCH_RETRY);
    parse_recorded_response(&fixture, 429, "", "pubmed/rate_limited.json");
    assert_outcome(&fixture, FETCH_THROTTLED, "HTTP 429: API rate limit exceeded");
    parse_recorded_response(&fixture, 200, "", "pubmed/efetch_two.xml");
    const struct record *article = get_record(&fixture, "11748933");
    assert_contains(article->text, "Diplodus puntazzo (Cetti).\nThis study subdivides");
    assert_contains(json_get_string(article->attrs, "abstract"), "(P < 0.001)");
    assert_string_equal(json_string_value(json_array_get(json_object_get(article->attrs, "authors"), 0)),
                        "Taddei, A R");
    assert_attribute(article, "venue", "'Cryobiology'");
    assert_attribute(article, "year", "2001");
    assert_attribute(article, "pages", "'244-255'");
    assert_alias(&fixture, "doi:10.1006/cryo.2001.2328", "11748933");
    assert_issue(&fixture, "1", ISSUE_MISSING, "not know");

    plan_expansion(&fixture, STRING_LIST("32162448", "1"), "{}");
    assert_string_equal(fixture.request->url, "https://icite.od.nih.gov/api/pubs?pmids=32162448,1&fl=pmid,cited_by");
    assert_null(fixture.request->secret.name);
    parse_recorded_response(&fixture, 200, "", "search-and-models/icite_pubs.json");
    assert_int_equal(fixture.result->links->len, 17);

    plan_search(&fixture, "APC");
    parse_recorded_response(&fixture, 200, "", "pubmed/esearch_page1.json");
    assert_int_equal(fixture.result->hit_count, 40362);
    assert_int_equal(fixture.result->requests->len, 2);
    assert_contains(fixture.request->url, "/efetch.fcgi?retmode=xml&id=42555032,42553597,");
    assert_contains(((struct request *)fixture.result->requests->pdata[1])->url, "&retstart=100&");
    fixture_close(&fixture);
}

static void test_crossref(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'crossref'}");
    plan_fetch(&fixture, STRING_LIST("10.1371/journal.pone.0033693"));
    assert_string_equal(fixture.request->url,
                        "https://api.crossref.org/works/10.1371/journal.pone.0033693?mailto=operator%40example.org");
    parse_recorded_response(&fixture, 200, "", "crossref/work.json");
    const struct record *work = get_record(&fixture, "10.1371/journal.pone.0033693");
    assert_attribute(work, "venue", "'PLoS ONE'");
    assert_attribute(work, "year", "2012");
    assert_attribute(work, "pages", "'e33693'");
    assert_attribute(work, "retracted", "null"); /* it has only a correction */
    assert_string_equal(json_string_value(json_array_get(json_object_get(work->attrs, "authors"), 1)),
                        "Pond, Brooks B.");

    struct fetch_item expected = {work->id, *work};
    struct parse_result *planned = parse_result_new();
    fixture.source->ops->plan(fixture.source, ACTION_EXPAND, &expected, 1, planned);
    assert_int_equal(planned->links->len, 65);
    assert_string_equal(((struct parsed_link *)planned->links->data)->to, "10.1038/sj.npp.1301164");
    assert_string_equal(((struct parsed_link *)planned->links->data)->preview,
                        "Stimulants: Therapeutic actions in ADHD.");
    parse_result_free(planned);

    plan_expansion(&fixture, STRING_LIST("10.1108/jd-12-2013-0166"), "{'out_count': 12}");
    assert_issue(&fixture, "10.1108/jd-12-2013-0166", ISSUE_WITHHELD, "counts 12 links");
    assert_string_equal(fixture.request->url,
                        "https://api.opencitations.net/index/v2/citations/doi:10.1108/jd-12-2013-0166");
    assert_string_equal(fixture.request->secret.name, "opencitations");
    parse_recorded_response(&fixture, 200, "", "opencitations/v1_citations.json");
    assert_string_equal(((struct parsed_link *)fixture.result->links->data)->to, "10.1145/3197026.3197050");

    plan_fetch(&fixture, STRING_LIST("10.1371/notarealdoi"));
    parse_recorded_response(&fixture, 404, "", "crossref/not_found_404.txt");
    assert_issue(&fixture, "10.1371/notarealdoi", ISSUE_MISSING, "404");
    plan_search(&fixture, "widget");
    parse_recorded_response(&fixture, 200, "", "crossref/search_cursor_page1.json");
    assert_int_equal(fixture.result->records->len, 20);
    plan_search(&fixture, "ecology");
    parse_recorded_response(&fixture, 200, "", "crossref/search_select.json");
    assert_string_equal(get_record_at(&fixture, 0)->text, "Communicating Ecology");
    plan_search(&fixture, "widget");
    parse_recorded_response(&fixture, 404, "", "crossref/bad_cursor_404.json");
    assert_int_equal(fixture.result->outcome.status, FETCH_FAILED);
    assert_contains(fixture.result->outcome.reason, "Cursor specified but it is invalid");
    fixture_close(&fixture);
}

static void test_mediawiki(void **state)
{
    const char *python = "Python (programming language)";
    struct source_fixture fixture = open_shipped("{'type': 'mediawiki'}");
    plan_fetch(&fixture, STRING_LIST("Python_(programming_language)"));
    parse_recorded_response(&fixture, 200, "", "mediawiki/page_extract.json");
    assert_alias(&fixture, "Python_(programming_language)", python);
    assert_contains(get_record(&fixture, python)->text, "language)\nPython is a high-level");

    plan_fetch(&fixture, STRING_LIST("Kharkiv", "Kharkov", "Kharkiv, Ukraine"));
    parse_recorded_response(&fixture, 200, "", "mediawiki/batch_redirects.json");
    assert_alias(&fixture, "Kharkov", "Kharkiv");
    assert_alias(&fixture, "Kharkiv, Ukraine", "Kharkiv");
    assert_int_equal(fixture.result->issues->len, 0);
    assert_contains(fixture.request->url,
                    "titles=Kharkiv&prop=revisions&rvprop=content"); /* it came without an extract */

    plan_fetch(&fixture, STRING_LIST("NonExistentPage_WikiAPI_Test_12345"));
    parse_recorded_response(&fixture, 200, "", "mediawiki/missing_page.json");
    assert_issue(&fixture, "NonExistentPage_WikiAPI_Test_12345", ISSUE_MISSING, "does not exist");
    plan_fetch(&fixture, STRING_LIST("A"));
    parse_recorded_response(&fixture, 200, "", "mediawiki/error_in_200.json");
    assert_outcome(&fixture, FETCH_FAILED, "Unrecognized value for parameter");

    /* These lists were not made by a generator, as the definition's are, but they continue in the same way. */
    plan_expansion(&fixture, STRING_LIST(python), nullptr);
    parse_recorded_response(&fixture, 200, "", "mediawiki/backlinks_page1.json");
    assert_contains(fixture.request->url, "&blcontinue=3%7C309389&continue=-%7C%7C");
    parse_recorded_response(&fixture, 200, "", "mediawiki/links_page1.json");
    assert_contains(fixture.request->url,
                    "&maxlag=5&plcontinue=23862%7C0%7CPyrex_%28programming_language%29&continue=%7C%7C");
    parse_recorded_response(&fixture, 200, "", "mediawiki/links_last_page.json");
    assert_null(fixture.request);

    plan_search(&fixture, "queens");
    parse_recorded_response(&fixture, 200, "", "mediawiki/generator_search_v2.json");
    assert_string_equal(get_record_at(&fixture, 2)->id, "Queens");
    assert_string_equal(get_record_at(&fixture, 9)->id, "A (New York City Subway service)");
    fixture_close(&fixture);
}

static void test_github(void **state)
{
    struct source_fixture fixture = open_shipped("{'type': 'github'}");
    plan_fetch(&fixture, STRING_LIST("user1"));
    parse_recorded_response(
        &fixture, 200,
        "Date: Fri, 03 Jan 2025 22:05:16 GMT\nx-ratelimit-remaining: 4996\nx-ratelimit-reset: 1735944560\n",
        "github/user.json");
    assert_string_equal(get_record(&fixture, "user1")->text, "user1\nplaceholder-name-1\nplaceholder-location-1");
    assert_attribute(get_record(&fixture, "user1"), "followers", "98");
    assert_int_equal(fixture.result->outcome.limits.reset_ms, (44 * 60 + 4) * 1000);

    plan_expansion(&fixture, STRING_LIST("user900"), nullptr);
    parse_recorded_response(&fixture, 200,
                            "link: <https://api.github.com/user/1900/followers?per_page=25&page=2>; rel=\"next\", "
                            "<https://api.github.com/user/1900/followers?per_page=25&page=5>; rel=\"last\"\n",
                            "github/followers_page.json");
    assert_int_equal(fixture.result->links->len, 25);
    assert_string_equal(fixture.request->url, "https://api.github.com/user/1900/followers?per_page=25&page=2");
    parse_recorded_response(&fixture, 200, "", "github/following_last_page.json");
    assert_null(fixture.request);
    plan_search(&fixture, "term");
    parse_recorded_response(&fixture, 200, "", "github/search_users.json");
    assert_string_equal(get_record_at(&fixture, 0)->id, "user47");

    plan_fetch(&fixture, STRING_LIST("nobody"));
    parse_recorded_response(&fixture, 403, "x-ratelimit-remaining: 0\n", "github/rate_limit_403.json");
    assert_int_equal(fixture.result->outcome.status, FETCH_WAIT);
    parse_recorded_response(&fixture, 403, "retry-after: 61\n", "github/secondary_limit_403.json");
    assert_int_equal(fixture.result->outcome.status, FETCH_WAIT);
    assert_int_equal(fixture.result->outcome.limits.wait_ms, 61000);
    parse_recorded_response(&fixture, 404, "", "github/not_found_404.json");
    assert_issue(&fixture, "nobody", ISSUE_MISSING, "Not Found");
    fixture_close(&fixture);
}

static void test_bluesky(void **state)
{
    const char *did = "did:plc:aaaaaaaaaaaaaaaaaaaaaaab";
    struct source_fixture fixture = open_shipped("{'type': 'bluesky'}");
    plan_fetch(&fixture, STRING_LIST("user1.example.com", "gone.example.com"));
    assert_contains(fixture.request->url, "getProfiles?actors=user1.example.com&actors=gone.example.com");
    parse_recorded_response(&fixture, 200, "", "bluesky/get_profiles.json");
    assert_alias(&fixture, "user1.example.com", did);
    assert_string_equal(get_record(&fixture, did)->text, "User 1\nuser1.example.com\nPlaceholder bio 1.");
    assert_issue(&fixture, "gone.example.com", ISSUE_MISSING, "not know");

    plan_expansion(&fixture, STRING_LIST(did), nullptr);
    parse_recorded_response(&fixture, 200, "", "bluesky/get_follows_page.json");
    assert_int_equal(fixture.result->links->len + fixture.result->issues->len, 48);
    assert_int_equal(fixture.result->issues->len, 4);
    assert_contains(fixture.request->url, "&cursor=3lcbepc6gt32f");
    parse_recorded_response(&fixture, 400, "", "bluesky/error_400.json");
    assert_outcome(&fixture, FETCH_FAILED, "HTTP 400: Invalid app.bsky");
    plan_search(&fixture, "political science");
    parse_recorded_response(&fixture, 200, "", "bluesky/search_typeahead.json");
    assert_attribute(get_record_at(&fixture, 0), "title", "'User 95 @user95.example.com'");
    fixture_close(&fixture);

    fixture = open_shipped("{'type': 'bluesky', 'direction': 'in'}");
    plan_expansion(&fixture, STRING_LIST(did), nullptr);
    parse_recorded_response(&fixture, 200, "", "bluesky/get_followers_page.json");
    assert_int_equal(fixture.result->links->len + fixture.result->issues->len, 48);
    fixture_close(&fixture);
}

static void test_mastodon(void **state)
{
    const char *id = "100000000000000001";
    struct source_fixture fixture = open_shipped("{'type': 'mastodon', 'instance': 'fosstodon.org'}");
    plan_fetch(&fixture, STRING_LIST("@user1@fosstodon.org"));
    assert_string_equal(fixture.request->url,
                        "https://fosstodon.org/api/v1/accounts/lookup?acct=user1%40fosstodon.org");
    assert_string_equal(fixture.request->secret.name, "mastodon_fosstodon_org");
    parse_recorded_response(&fixture, 200,
                            "Date: Thu, 17 Jul 2025 13:44:10 GMT\nx-ratelimit-remaining: 277\n"
                            "x-ratelimit-reset: 2025-07-17T13:45:00.216801Z\n",
                            "mastodon/account.json");
    assert_alias(&fixture, "@user1@fosstodon.org", id);
    assert_string_equal(get_record(&fixture, id)->text,
                        "User 1\nuser1\nPlaceholder bio 1.\nplaceholder placeholder placeholder");
    assert_int_equal(fixture.result->outcome.limits.reset_ms, 50216);

    plan_expansion(&fixture, STRING_LIST(id), "{'out_count': 138}");
    parse_recorded_response(
        &fixture, 200,
        "link: <https://fosstodon.org/api/v1/accounts/1/following?limit=3&max_id=4797750>; rel=\"next\", "
        "<https://fosstodon.org/api/v1/accounts/1/following?limit=3&since_id=4964709>; rel=\"prev\"\n",
        "mastodon/following_page.json");
    assert_int_equal(fixture.result->links->len + fixture.result->issues->len, 3);
    assert_contains(fixture.request->url, "max_id=4797750");
    parse_recorded_response(&fixture, 200, "link: <https://fosstodon.org/x>; rel=\"prev\"\n",
                            "mastodon/followers_page.json");
    assert_null(fixture.request);

    plan_expansion(&fixture, STRING_LIST(id), "{'out_count': 138}");
    parse_recorded_response(&fixture, 200, "", "mastodon/following_empty.json");
    parse_recorded_response(&fixture, 200, "", "mastodon/following_empty.json"); /* it is requested twice */
    assert_issue(&fixture, id, ISSUE_WITHHELD, "lists none");
    plan_expansion(&fixture, STRING_LIST(id), nullptr);
    parse_recorded_response(&fixture, 200, "", "mastodon/following_empty.json");
    assert_int_equal(fixture.result->issues->len, 0);

    plan_fetch(&fixture, STRING_LIST("100000000000000010", "100000000000000011"));
    assert_contains(fixture.request->url, "/accounts?id%5B%5D=100000000000000010&id%5B%5D=100000000000000011");
    parse_recorded_response(&fixture, 200, "", "mastodon/batch.json");
    assert_int_equal(fixture.result->records->len + fixture.result->issues->len, 2);
    ARRAY_FOREACH (struct fetch_issue, issue, fixture.result->issues)
        assert_int_equal(issue->kind, ISSUE_SKIPPED);
    plan_search(&fixture, "user");
    parse_recorded_response(&fixture, 200, "", "mastodon/search.json");
    ARRAY_FOREACH (struct record, record, fixture.result->records)
        assert_string_not_equal(record->id, "100000000000000008"); /* not discoverable */
    assert_non_null(get_record(&fixture, id));
    plan_fetch(&fixture, STRING_LIST("@nobody"));
    parse_recorded_response(&fixture, 404, "", "mastodon/not_found_404.json");
    assert_issue(&fixture, "@nobody", ISSUE_MISSING, "Record not found");
    fixture_close(&fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_openalex_works),   cmocka_unit_test(test_openalex_lists),
        cmocka_unit_test(test_semantic_scholar), cmocka_unit_test(test_europe_pmc),
        cmocka_unit_test(test_pubmed),           cmocka_unit_test(test_crossref),
        cmocka_unit_test(test_mediawiki),        cmocka_unit_test(test_github),
        cmocka_unit_test(test_bluesky),          cmocka_unit_test(test_mastodon),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
