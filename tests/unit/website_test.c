/* The parts of the website source that need a controlled clock. */
#include "support.h"

#include "engine/offline.h"
#include "source/website/cookies.h"

constexpr int64_t HOUR_MS = 60 * 60 * 1000;

struct server {
    int page_count;
    GString *request_log;
};

/* A chain of pages, ten hours apart. From the third on, robots.txt disallows the fifth. */
static void write_response(void *data, const struct request *request, struct response *response)
{
    struct server *server = data;
    bool is_robots = g_str_has_suffix(request->url, "/robots.txt");
    server->page_count += !is_robots;
    g_string_append_c(server->request_log, is_robots ? 'R' : request->url[strlen(request->url) - 1]);
    response->status = 200;
    response->received_at = (int64_t)server->page_count * 10 * HOUR_MS;
    if (is_robots)
        g_string_append(response->body, server->page_count >= 3 ? "User-agent: *\nDisallow: /5" : "");
    else
        g_string_printf(response->body, "<a href=%d>next</a>", server->page_count + 1);
}

static void test_robots_file_is_read_again_after_a_day(void **state)
{
    g_autoptr(json_t) spec = parse_json("{'source': 'website', 'seeds': ['site.test/1'], 'budget': {'nodes': 9},"
                                        " 'judge': {'type': 'regex', 'pattern': 'next'}}");
    g_autoptr(GString) request_log = g_string_new(nullptr);
    struct engine *engine = offline_open(spec, nullptr, nullptr);
    offline_run(engine, &(struct offline_hooks){&(struct server){0, request_log}, write_response});
    assert_string_equal(request_log->str, "R123R4");
    assert_string_equal(engine_get_network(engine)->nodes[0].id, "https://site.test/1");
    engine_free(engine);
}

static void test_cookies_match_domain_path_scheme_and_time(void **state)
{
    static const char *const cases[][3] = {
        {"a=1", "https://www.shop.test/dir/other?x", "a=1"},
        {"a=1", "https://www.shop.test/directory", nullptr},
        {"a=1; Path=/", "https://sub.www.shop.test/", nullptr},
        {"a=1; path=/; Domain=.Shop.test", "http://other.shop.test:8080/", "a=1"},
        {"a=1; Path=/; Domain=shop.test", "https://workshop.test/", nullptr},
        {"a=1; Path=/; Domain=test", "https://other.test/", nullptr},
        {"a=1; Path=/; Domain=other.test", "https://other.test/", nullptr},
        {"a=1; Path=/; Secure", "http://www.shop.test/", nullptr},
        {"a=1; Max-Age=3601; Expires=Thu, 01 Jan 1970 00:00:01 GMT", "https://www.shop.test/dir", "a=1"},
        {"a=1; Max-Age=3599", "https://www.shop.test/dir", nullptr},
        {"a=1; Expires=Thu, 01 Jan 1970 01:30:00 GMT", "https://www.shop.test/dir", nullptr},
        {"a=1\x01", "https://www.shop.test/dir", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct cookie_jar *jar = cookie_jar_new();
        cookie_jar_store(jar, "https://www.shop.test/dir/page", cases[i][0], HOUR_MS);
        g_autofree char *header = cookie_jar_format_header(jar, cases[i][1], 2 * HOUR_MS);
        if (g_strcmp0(header, cases[i][2]) != 0)
            fail_msg("%s for %s gives %s", cases[i][0], cases[i][1], header ? header : "nothing");
        cookie_jar_free(jar);
    }
}

static void test_cookies_are_replaced_deleted_and_limited(void **state)
{
    struct cookie_jar *jar = cookie_jar_new();
    for (const char *const *header = STRING_LIST("a=1", "ab=2", "c=3", "a=4", "c=; Max-Age=0"); *header; header++)
        cookie_jar_store(jar, "http://site.test/", *header, HOUR_MS);
    g_autofree char *replaced = cookie_jar_format_header(jar, "http://site.test/", HOUR_MS);
    assert_string_equal(replaced, "a=4; ab=2");
    for (int i = 0; i < 49; i++) {
        g_autofree char *header = g_strdup_printf("n%d=0", i);
        cookie_jar_store(jar, "http://site.test/", header, HOUR_MS);
    }
    g_autofree char *limited = cookie_jar_format_header(jar, "http://site.test/", HOUR_MS);
    assert_true(g_str_has_suffix(limited, "; n0=0; a=4"));
    cookie_jar_free(jar);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_robots_file_is_read_again_after_a_day),
        cmocka_unit_test(test_cookies_match_domain_path_scheme_and_time),
        cmocka_unit_test(test_cookies_are_replaced_deleted_and_limited),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
