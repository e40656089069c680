#include "support.h"

#include <string.h>

#include "base/rng.h"
#include "source/website/robots.h"

static bool is_path_allowed(const char *text, const char *path)
{
    struct robots *robots = robots_parse(text, strlen(text), "spoor");
    bool is_allowed = robots_is_allowed(robots, path);
    robots_free(robots);
    return is_allowed;
}

/* Checks the cases of one kind, and returns how many there were. */
static int check_cases(const char *table, const char *kind)
{
    g_autofree char *directory = get_data_path("conformance/robots"),
                    *path = g_build_filename(directory, table, nullptr), *text = nullptr;
    assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    int count = 0;
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "\t", -1);
        if (strcmp(cells[4], kind) != 0)
            continue;
        g_autofree char *file = g_build_filename(directory, cells[0], nullptr), *bytes = nullptr;
        gsize size;
        assert_true(g_file_get_contents(file, &bytes, &size, nullptr));
        struct robots *robots = robots_parse(bytes, size, cells[1]);
        const char *host = strstr(cells[2], "://");
        bool is_allowed = robots_is_allowed(robots, strchr(host && host - cells[2] <= 5 ? host + 3 : cells[2], '/'));
        robots_free(robots);
        if (is_allowed != !strcmp(cells[3], "allow"))
            fail_msg("%s", *line);
        count++;
    }
    return count;
}

static void test_public_conformance_cases(void **state)
{
    assert_int_equal(check_cases("google.tsv", "standard"), 121);
    assert_int_equal(check_cases("rfc9309.tsv", "rfc"), 43);
}

static void test_own_group_replaces_wildcard_group(void **state)
{
    const char *text = "User-agent: *\nDisallow: /\nCrawl-delay: 9\n\nUser-agent: spoorish\nDisallow: /a\n\n"
                       "User-agent: Spoor/2.0\nSitemap: /map.xml\nCrawl-delay: 0.25\nDisallow: /b\n";
    assert_true(is_path_allowed(text, "/a"));
    assert_false(is_path_allowed(text, "/b"));
    struct robots *robots = robots_parse(text, strlen(text), "spoor");
    assert_int_equal(robots_get_delay_ms(robots), 250);
    assert_string_equal(robots_get_sitemaps(robots)[0], "/map.xml");
    robots_free(robots);
}

static void test_crawl_delay_is_bounded(void **state)
{
    static const struct {
        const char *value;
        int delay_ms;
    } cases[] = {{"86399", 86399000}, {"1e99", ROBOTS_MAX_DELAY_MS}, {"-3", 0}, {"nan", 0}, {"soon", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("User-agent: *\nCrawl-delay: ", cases[i].value, nullptr);
        struct robots *robots = robots_parse(text, strlen(text), "spoor");
        assert_int_equal(robots_get_delay_ms(robots), cases[i].delay_ms);
        robots_free(robots);
    }
}

static char *generate_path(struct rng *rng, const char *letters)
{
    GString *path = g_string_new("/");
    for (uint32_t count = rng_draw_below(rng, 7); count; count--)
        g_string_append_c(path, letters[rng_draw_below(rng, strlen(letters))]);
    return g_string_free(path, FALSE);
}

static void test_wildcards_match_like_globs(void **state)
{
    struct rng rng = {2};
    for (int trial = 0; trial < 5000; trial++) {
        g_autofree char *pattern = generate_path(&rng, "ab/*"), *path = generate_path(&rng, "ab/");
        bool is_anchored = trial % 2;
        g_autofree char *text = g_strconcat("User-agent: *\nDisallow: ", pattern, is_anchored ? "$" : "", nullptr);
        g_autofree char *glob = g_strconcat(pattern, is_anchored ? "" : "*", nullptr);
        assert_int_equal(is_path_allowed(text, path), !g_pattern_match_simple(glob, path));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_public_conformance_cases),
        cmocka_unit_test(test_own_group_replaces_wildcard_group),
        cmocka_unit_test(test_crawl_delay_is_bounded),
        cmocka_unit_test(test_wildcards_match_like_globs),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
