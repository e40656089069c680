#include "format/doi.h"

#include "support.h"

static void assert_parsed_doi(char *(*parse)(const char *), const char *text, const char *expected)
{
    g_autofree char *doi = parse(text);
    assert_string_equal(doi ? doi : "none", expected);
}

static void test_every_spelling_gives_bare_doi(void **state)
{
    for (const char *const *text = STRING_LIST(
             "10.1000/AB(1)", " doi: 10.1000/ab(1). ", "DOI 10.1000/ab(1)", "https://doi.org/10.1000%2FAB%281%29",
             "http://dx.doi.org/10.1000/ab(1)?via=x", "(doi.org/10.1000/ab(1))", "info:doi/10.1000/ab(1)",
             "https://doi-org.proxy.example.edu/10.1000/ab(1)");
         *text; text++)
        assert_parsed_doi(doi_normalize, *text, "10.1000/ab(1)");
    assert_parsed_doi(doi_normalize, "10.1002/(SICI)1-2(1996)1:2<3::AID-X>3.0.CO;2-#",
                      "10.1002/(sici)1-2(1996)1:2<3::aid-x>3.0.co;2-#");
}

static void test_other_text_is_rejected(void **state)
{
    for (const char *const *text = STRING_LIST("", "10.5", "10.1000/", "10.12/a", "110.1000/a", "10.1000/a and more",
                                               "https://example.org/10.1000/a/full");
         *text; text++)
        assert_parsed_doi(doi_normalize, *text, "none");
}

static void test_doi_is_found_in_citation(void **state)
{
    assert_parsed_doi(doi_find, "Doe J. Cell 10.2, 2020 (doi:10.1000/X.1). Epub", "10.1000/x.1");
    assert_parsed_doi(doi_find, "https://example.org/r?doi=10.1000%2fa&partner=4", "10.1000/a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_spelling_gives_bare_doi),
        cmocka_unit_test(test_other_text_is_rejected),
        cmocka_unit_test(test_doi_is_found_in_citation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
