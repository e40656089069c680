#include "support.h"

#include "extract/date.h"
#include "extract/document.h"

static void test_text_is_what_a_browser_shows(void **state)
{
    static const char *const cases[][2] = {
        {"<title>T</title><style>p{}</style><p>one\n  two<p>th<b>re</b>e<br>four", "one two\nthree\nfour"},
        {"<script>if (a<b) write('</div><a href=x>')</script>after", "after"},
        {"<script><!-- x </script>after", "after"},
        {"a<!-- <p>no -->b<?php no ?>c<!-->d<!--->e<!-- > --!>f", "abcdef"},
        {"1 < 2 <a title='>'>x</a>", "1 < 2 x"},
        {"<b>one</b> <i>two</i>\n<span>three</span>", "one two three"},
        {"&eacute; &amp; &#x41;&#66; &nosuch; a&nbsp;b hy&shy;phen", "é & AB &nosuch; a b hyphen"},
        {"&check; &copy 2020 &notit; &#0;&#xd800;&#99999999999;", "✓ © 2020 ¬it; \ufffd\ufffd\ufffd"},
        {"don&#146;t&#x97;5 &#128;", "don’t—5 €"},
        {"<textarea>&lt;<b></textarea><template><p>no</p></template>", "<<b>"},
        {"<div hidden><div>no</div>no</div>a<p style='color:red;display: none'>no<p>b", "a\nb"},
        {"<ul><li hidden>no<li>a</ul><table><tr hidden><td>no<tr><td>b<td>c</table>", "a\nb\nc"},
        {"<pre>\na\n  b<div>c</div><div>d</div></pre>", "a\n  b\nc\nd"},
        {"<svg><title/><style/></svg>a<noscript>b</noscript>", "ab"},
        {"</p></div></b>a</body></html>b<i", "ab"},
        {"<h2>Title<a href='#title'>¶</a></h2>", "Title"},
        {"<x-a hidden><x-b>no</x-a>yes", "yes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(document_t) document = document_parse(cases[i][0], nullptr);
        assert_string_equal(document->text->str, cases[i][1]);
    }
}

static void test_xhtml_has_empty_elements(void **state)
{
    g_autoptr(document_t) document = document_parse(
        "<?xml version='1.0'?><html xml:lang='nl'><script src='s'/><title>A &amp; B</title><p>x<br/></p>", nullptr);
    assert_string_equal(document->text->str, "x");
    assert_string_equal(document->title->str, "A & B");
    assert_string_equal(document->language, "nl");
}

static void test_anchors_have_text_and_context(void **state)
{
    static const struct {
        const char *href, *text;
        enum anchor_context context;
    } expected[] = {{"menu", "Menu", ANCHOR_IN_NAVIGATION}, {"head", "Head", ANCHOR_IN_HEADING},
                    {"one", "first ", ANCHOR_IN_LIST},      {"two", "second", ANCHOR_IN_LIST},
                    {"cell", "", ANCHOR_IN_TABLE},          {"frame", "", ANCHOR_IN_TEXT}};
    g_autoptr(document_t) document = document_parse(
        "<header><ul><li><A HREF=menu href=other>Menu</A></ul></header><main><header><h1><a href='head'>Head</a></h1>"
        "</header><ul><li><a href=one>first <a name=x></a><a href=two rel='external NoFollow'>second</ul>"
        "<table><td><a href=cell><img alt=Logo></a></table><iframe src=frame></iframe>",
        nullptr);
    assert_int_equal(document->anchor_count, G_N_ELEMENTS(expected));
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const struct anchor *anchor = &document->anchors[i];
        g_autofree char *text = g_strndup(document->text->str + anchor->start, anchor->end - anchor->start);
        assert_string_equal(anchor->href, expected[i].href);
        assert_string_equal(text, expected[i].text);
        assert_int_equal(anchor->context, expected[i].context);
        assert_int_equal(anchor->is_nofollow, i == 3);
    }
    assert_string_equal(document->anchors[4].caption, "Logo");
}

static void test_query_parameters_are_not_character_references(void **state)
{
    g_autoptr(document_t) document = document_parse("<a href='?a=1&copy=2&region=3&amp;b=&#52;'>", nullptr);
    assert_string_equal(document->anchors[0].href, "?a=1&copy=2&region=3&b=4");
}

static char *repeat_text(const char *text, size_t count, const char *suffix)
{
    GString *repeated = g_string_new(nullptr);
    while (count--)
        g_string_append(repeated, text);
    return g_string_free(g_string_append(repeated, suffix), FALSE);
}

static void test_nesting_past_the_limit_is_flattened(void **state)
{
    g_autofree char *html = repeat_text("<div>", 10 * HTML_MAX_DEPTH, "deep");
    g_autoptr(document_t) document = document_parse(html, nullptr);
    assert_string_equal(document->text->str, "deep");
    assert_int_equal(document->elements[document->blocks[0].element].depth, HTML_MAX_DEPTH);
}

static void test_anchors_past_the_limit_are_omitted(void **state)
{
    for (size_t excess = 0; excess <= 1; excess++) {
        g_autofree char *html = repeat_text("<a href=x></a>", DOCUMENT_MAX_ANCHORS + excess, "end");
        g_autoptr(document_t) document = document_parse(html, nullptr);
        assert_int_equal(document->anchor_count, DOCUMENT_MAX_ANCHORS);
        assert_int_equal(document->has_excess_anchors, excess);
    }
}

static void test_nodes_past_the_limit_are_an_error(void **state)
{
    /* The body and the last block are the other two nodes. */
    g_autofree char *html = repeat_text("<p>x", DOCUMENT_MAX_NODES / 2 - 1, "</p>x");
    g_autoptr(document_t) document = document_parse(html, nullptr);
    assert_int_equal(document->element_count + document->block_count, DOCUMENT_MAX_NODES);
    g_autofree char *longer_html = g_strconcat(html, "<b>x", nullptr);
    GError *error = nullptr;
    assert_null(document_parse(longer_html, &error));
    assert_error_contains(&error, "over 1000000 elements");
}

static void test_dates_are_found_in_text(void **state)
{
    static const char *const cases[][2] = {
        {"2021-03-04T23:59:00-08:00", "2021-03-04"},
        {"Posted on Thu, 4th of March 2021 by Ann", "2021-03-04"},
        {"By May Lee | Mar. 4, 2021", "2021-03-04"},
        {"4. März 2021", "2021-03-04"},
        {"4 de marzo de 2021", "2021-03-04"},
        {"2021年3月4日", "2021-03-04"},
        {"https://site.test/2021/03/04/otters", "2021-03-04"},
        {"04.03.2021", "2021-03-04"},
        {"3/4/2021", "2021-03-04"},
        {"24/3/2021", "2021-03-24"},
        {"February 30, 2021", nullptr},
        {"March 2021", nullptr},
        {"version 3.11.2 of 2021, 4 5 2021", nullptr},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *date = date_find_in_text(span_from_string(cases[i][0]), false);
        if (g_strcmp0(date, cases[i][1]) != 0)
            fail_msg("%s gives %s", cases[i][0], date ? date : "nothing");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_text_is_what_a_browser_shows),
        cmocka_unit_test(test_xhtml_has_empty_elements),
        cmocka_unit_test(test_anchors_have_text_and_context),
        cmocka_unit_test(test_query_parameters_are_not_character_references),
        cmocka_unit_test(test_nesting_past_the_limit_is_flattened),
        cmocka_unit_test(test_anchors_past_the_limit_are_omitted),
        cmocka_unit_test(test_nodes_past_the_limit_are_an_error),
        cmocka_unit_test(test_dates_are_found_in_text),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
