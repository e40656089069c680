#include "support.h"

#include <string.h>

#include "base/rng.h"
#include "source/website/traps.h"
#include "source/website/url.h"

static GStrv read_data_lines(const char *relative)
{
    g_autofree char *path = get_data_path(relative), *text = nullptr;
    assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static void test_rfc_3986_examples(void **state)
{
    g_auto(GStrv) lines = read_data_lines("conformance/urls/rfc3986.tsv");
    g_autoptr(GString) url = g_string_new(nullptr);
    assert_int_equal(g_strv_length(lines), 43);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        enum url_result result = url_resolve(cells[0], cells[1], strlen(cells[1]), url);
        assert_int_equal(result, g_str_has_prefix(cells[2], "http:") ? URL_OK : URL_NOT_WEB);
        /* An empty path is "/" in HTTP (section 6.2.3). */
        if (result == URL_OK)
            assert_string_equal(url->str, strcmp(cells[2], "http://g") ? cells[2] : "http://g/");
    }
}

static void test_web_platform_cases(void **state)
{
    g_auto(GStrv) lines = read_data_lines("conformance/urls/wpt-http.jsonl");
    g_autoptr(GString) base = g_string_new(nullptr), url = g_string_new(nullptr);
    int match_count = 0, user_info_count = 0, mismatch_count = 0;
    for (char **line = lines; *line; line++) {
        g_autoptr(json_t) example = json_loads(*line, JSON_ALLOW_NUL, nullptr);
        const json_t *input = json_object_get(example, "input");
        const char *base_reference = json_get_string(example, "base"), *expected = json_get_string(example, "expected");
        enum url_result base_result =
            base_reference ? url_resolve(nullptr, base_reference, strlen(base_reference), base) : URL_INVALID;
        enum url_result result = url_resolve(base_result == URL_OK ? base->str : nullptr, json_string_value(input),
                                             json_string_length(input), url);
        if (!g_strcmp0(expected, result == URL_OK ? url->str : nullptr))
            match_count++;
        else if (expected && memchr(url_get_host(expected), '@', url_get_path(expected) - url_get_host(expected)))
            user_info_count++;
        else
            mismatch_count++;
    }
    /* Six have an empty user name, 11 differ in which characters are escaped, and six have odd hosts. */
    assert_int_equal(mismatch_count, 23);
    assert_int_equal(user_info_count, 31);
    assert_int_equal(match_count, 391);
}

static void test_equivalent_urls_share_an_id(void **state)
{
    static const char *const cases[][2] = {
        {"HTTP://Site.TEST:80/a/./b/../c#part", "http://site.test/a/c"},
        {" \tpa\nge ", "http://site.test/dir/page"},
        {"..\\up", "http://site.test/up"},
        {"/%7euser/%c3%a9/\xc3\xa9%2f", "http://site.test/~user/%C3%A9/%C3%A9%2F"},
        {"/%%32e/%2%65", "http://site.test/%252e/%252e"},
        {"?b=2&utm_source=x&a=9&a=1&FBCLID=y", "http://site.test/dir/here?a=9&a=1&b=2"},
        {"?z&a", "http://site.test/dir/here?z&a"},
        {"p;jsessionid=A1?PHPSESSID=b", "http://site.test/dir/p"},
        {"p?sid=0123456789abcdef0123&session=115", "http://site.test/dir/p?session=115"},
        {"p?", "http://site.test/dir/p"},
        {"", "http://site.test/dir/here?q=1"},
        {"//b\xc3\xbc"
         "cher.test",
         "http://xn--bcher-kva.test/"},
        {"https://0x7f.1:443", "https://127.0.0.1/"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *id = url_resolve_id("http://site.test/dir/here?q=1", cases[i][0]);
        assert_string_equal(id, cases[i][1]);
    }
    for (const char *const *other =
             STRING_LIST("mailto:a@site.test", "javascript:go()", "file:///x", "//me:pw@site.test");
         *other; other++)
        assert_null(url_resolve_id("http://site.test/", *other));
}

static void test_normalization_is_idempotent(void **state)
{
    static const char *const fragments[] = {
        "/", "\\", ".", "..", "%2e",          "%",    "%4",       "1",     "%41", "?", "&",
        "=", "#",  " ", "a",  ";jsessionid=", "utm_", "\xc3\xa9", "http:", ":",   "@", "%3f"};
    struct rng rng = {1};
    int valid_count = 0;
    for (int trial = 0; trial < 20000; trial++) {
        g_autoptr(GString) reference = g_string_new(nullptr);
        for (uint32_t count = rng_draw_below(&rng, 10); count; count--)
            g_string_append(reference, fragments[rng_draw_below(&rng, G_N_ELEMENTS(fragments))]);
        g_autofree char *id = url_resolve_id("http://site.test/a/b", reference->str),
                        *second_id = id ? url_resolve_id(nullptr, id) : nullptr;
        if (id)
            assert_string_equal(id, second_id);
        valid_count += id != nullptr;
    }
    assert_true(valid_count > 15000);
}

static void test_plain_paths_resolve_as_glib_resolves_them(void **state)
{
    static const char *const bases[] = {"http://site.test/", "https://site.test:8/a/b/c?d=/e",
                                        "http://site.test/a//b/"};
    static const char *const fragments[] = {"/", "../", "../", "./", ".", "a", "b.html", "-~_", "?", "%41"};
    g_autoptr(GString) reference = g_string_new(nullptr), url = g_string_new(nullptr), expected = g_string_new(nullptr);
    struct rng rng = {3};
    for (int trial = 0; trial < 20000; trial++) {
        g_string_truncate(reference, 0);
        for (uint32_t count = rng_draw_below(&rng, 6); count; count--)
            g_string_append(reference, fragments[rng_draw_below(&rng, G_N_ELEMENTS(fragments))]);
        struct url_base base = {bases[trial % G_N_ELEMENTS(bases)]};
        enum url_result result = url_resolve(base.url, reference->str, reference->len, expected);
        assert_int_equal(url_resolve_from(&base, reference->str, reference->len, url), result);
        if (result == URL_OK)
            assert_string_equal(url->str, expected->str);
        g_clear_pointer(&base.parsed, g_uri_unref);
    }
}

static void test_only_repeating_paths_are_traps(void **state)
{
    assert_null(traps_check_path("http://site.test/a/b/a/b/a/b"));
    assert_non_null(traps_check_path("http://site.test/a/b/a/b/a/b/a"));
    assert_null(traps_check_path("http://site.test/00/00/00/00/00/file?/x/x/x/x/x"));
    g_autoptr(GString) deep = g_string_new("http://site.test");
    for (int i = 0; i < 24; i++)
        g_string_append_printf(deep, "/s%d", i);
    assert_null(traps_check_path(deep->str));
    assert_non_null(traps_check_path(g_string_append(deep, "/more")->str));
}

static void test_only_recursive_echo_links_are_skipped_at_once(void **state)
{
    static const struct {
        const char *from, *to;
        bool is_echo, is_skipped;
    } cases[] = {
        {"/a", "/a?lang=en", true, false},
        {"/a?limit=1", "/a?lang=en&limit=1", true, false},
        {"/a?lang=en", "/a?lang=en&lang=en", true, true},
        {"/a&lang=en", "/a&lang=en&lang=en", true, true},
        {"/a?x=1", "/login?next=%2Fa%3Fx%3D1", true, false},
        {"/login?next=/a", "/login?next=/login?next=/a", true, true},
        {"/login?next=%2Fa", "/join?u=http%3A%2F%2Fsite.test%2Flogin%3Fnext%3D%252Fa", true, true},
        {"/login?next=/a?lang=en", "/login?next=/a?lang=en&lang=en", true, true},
        {"/a?page=1", "/a?page=2", false, false},
        {"/a", "/login?next=/about", false, false},
        {"/browse?path=/a", "/browse?path=/a/b", false, false},
    };
    struct traps *traps = traps_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *from = url_resolve_id("http://site.test/", cases[i].from);
        g_autofree char *to = url_resolve_id("http://site.test/", cases[i].to);
        if (traps_is_echo_link(from, to) != cases[i].is_echo ||
            !traps_check_link(traps, from, to) == cases[i].is_skipped)
            fail_msg("%s -> %s", from, to);
    }
    traps_free(traps);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rfc_3986_examples),
        cmocka_unit_test(test_web_platform_cases),
        cmocka_unit_test(test_equivalent_urls_share_an_id),
        cmocka_unit_test(test_normalization_is_idempotent),
        cmocka_unit_test(test_plain_paths_resolve_as_glib_resolves_them),
        cmocka_unit_test(test_only_repeating_paths_are_traps),
        cmocka_unit_test(test_only_recursive_echo_links_are_skipped_at_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
