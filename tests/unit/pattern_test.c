#include "support.h"

#include "base/pattern.h"
#include "base/rng.h"

static int count_matches(const char *expression, const char *text)
{
    struct pattern *pattern = pattern_new(expression, nullptr);
    int matches = pattern_count_matches(pattern, text, 100000, nullptr);
    pattern_free(pattern);
    return matches;
}

static void test_windowed_counts_match_single_search(void **state)
{
    const char *const fragments[] = {"lock", "Locks", "é",     " ",
                                     "\n",   "字",    "block", "....................................."};
    struct rng rng = {3};
    for (int round = 0; round < 100; round++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        for (uint32_t i = rng_draw_below(&rng, 200); i > 0; i--)
            g_string_append(text, fragments[rng_draw_below(&rng, G_N_ELEMENTS(fragments))]);
        for (const char *const *expression =
                 STRING_LIST("\\block(s|ed)?\\b", "^lock", "É.*字", "k$", "(?<=b)lock", "\\.+");
             *expression; expression++) {
            g_autoptr(GRegex) reference_regex = g_regex_new(*expression, G_REGEX_CASELESS, 0, nullptr);
            g_autoptr(GMatchInfo) match = nullptr;
            int expected = 0;
            for (g_regex_match(reference_regex, text->str, 0, &match); g_match_info_matches(match);
                 g_match_info_next(match, nullptr))
                expected++;
            assert_int_equal(count_matches(*expression, text->str), expected);
        }
    }
}

static void test_keywords_match_literally_at_word_start(void **state)
{
    struct pattern *pattern = pattern_new_keywords(STRING_LIST("islet", "type 1", "c++", "糖尿"), nullptr);
    assert_int_equal(pattern_count_matches(pattern, "Islets; TYPE\n1; C++; 型糖尿病", 9, nullptr), 4);
    assert_int_equal(pattern_count_matches(pattern, "wristlet misleton subtype 1 cc", 9, nullptr), 0);
    pattern_free(pattern);
}

static void test_long_text_without_match_stays_within_limits(void **state)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    while (text->len < 5000000)
        g_string_append(text, "some ordinary words about this and that. ");
    assert_int_equal(count_matches("\\b(insulin|islets?)\\b", text->str), 0);
    assert_int_equal(count_matches("insulin.*islet", text->str), 0);
    assert_int_equal(count_matches(".*insulin.*", text->str), 0);
    assert_int_equal(count_matches("(?s).*insulin", text->str), 0);
    assert_int_equal(count_matches("^(?=.*insulin)(?=.*words)", text->str), 0);
    assert_int_equal(count_matches("(?=.*insulin)(?=.*words)", g_string_truncate(text, 5000)->str), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_windowed_counts_match_single_search),
        cmocka_unit_test(test_keywords_match_literally_at_word_start),
        cmocka_unit_test(test_long_text_without_match_stays_within_limits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
