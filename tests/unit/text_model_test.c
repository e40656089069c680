#include "support.h"

#include "base/rng.h"
#include "model/text_model.h"

static struct vocabulary *vocabulary;

static void add_text(struct text_model *model, const char *text, bool is_target)
{
    g_autofree struct terms *terms = vocabulary_read(vocabulary, text, nullptr);
    text_model_count_document(model, (struct document){terms}, 1);
    text_model_add_label(model, terms, is_target, 1);
}

static float get_score(const struct text_model *model, const char *text)
{
    g_autofree struct terms *terms = vocabulary_read(vocabulary, text, nullptr);
    return text_model_get_score(model, terms);
}

static bool have_shared_word(const char *first_text, const char *second_text)
{
    g_autofree struct terms *first = vocabulary_read(vocabulary, first_text, nullptr);
    g_autofree struct terms *second = vocabulary_read(vocabulary, second_text, nullptr);
    g_autofree struct terms *both = vocabulary_read(vocabulary, second_text, first);
    return both->count < first->count + second->count;
}

static void test_spellings_share_one_word(void **state)
{
    assert_true(have_shared_word("Replicating", "replicated"));
    assert_true(have_shared_word("STRASSE", "Straße"));
    assert_true(have_shared_word("caf\xc3\xa9", "cafe\xcc\x81"));
    assert_true(have_shared_word("“ИНСУЛИН”", "инсулин"));
    assert_true(have_shared_word("一型糖尿病研究", "糖尿"));
    assert_true(have_shared_word("โรคเบาหวานชนิด", "เบาหวาน"));
    assert_false(have_shared_word("糖尿病", "市场价格"));
    assert_null(vocabulary_read(vocabulary, " -- … ", nullptr));
}

static void test_learns_and_relearns_in_any_script(void **state)
{
    const char *texts[][4] = {{"the insulin islet", "the market price", "islets of the rat", "prices of wheat"},
                              {"胰岛素与糖尿病", "市场价格分析", "糖尿病患者", "价格上涨"},
                              {"инсулин и диабет", "рынок и цена", "диабет у детей", "цена на хлеб"}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        struct text_model *model = text_model_new(vocabulary, nullptr, nullptr, 1);
        for (int first_is_target = 0; first_is_target < 2; first_is_target++) {
            add_text(model, texts[i][0], first_is_target);
            add_text(model, texts[i][1], !first_is_target);
            assert_true(text_model_train(model, &(int64_t){INT64_MAX}));
            assert_int_equal(get_score(model, texts[i][2]) > get_score(model, texts[i][3]), first_is_target);
        }
        text_model_free(model);
    }
}

static void test_keyword_matches_longer_words(void **state)
{
    struct text_model *model = text_model_new(vocabulary, STRING_LIST("Photosynth", "cat"), nullptr, 1);
    g_autofree struct terms *terms = vocabulary_read(vocabulary, "photosynthetic cats in a catalog", nullptr);
    assert_int_equal(text_model_count_keywords(model, terms), 2);
    text_model_count_document(model, (struct document){terms}, 1);
    add_text(model, "market price", false);
    text_model_train(model, &(int64_t){INT64_MAX});
    assert_true(get_score(model, "photosynthetic") > get_score(model, "catalog"));
    text_model_free(model);
}

/* Texts of 30 random words, of which every tenth has the marker and is a target. */
static struct text_model *train_marker_model(const struct text_options *options, int64_t slice, int *call_count)
{
    struct text_model *model = text_model_new(vocabulary, nullptr, nullptr, 1);
    if (options)
        text_model_set_options(model, options);
    struct rng rng = {7};
    for (int i = 0; i < 100; i++) {
        g_autoptr(GString) text = g_string_new(i % 10 ? "" : "marker with");
        for (int j = 0; j < 30; j++)
            g_string_append_printf(text, " w%u", rng_draw_below(&rng, 300));
        add_text(model, text->str, i % 10 == 0);
    }
    for (*call_count = 1; !text_model_train(model, &(int64_t){slice});)
        ++*call_count;
    return model;
}

static void test_sliced_fit_equals_unsliced(void **state)
{
    int call_count;
    struct text_model *unsliced = train_marker_model(nullptr, INT64_MAX, &call_count),
                      *sliced = train_marker_model(nullptr, 500, &call_count);
    assert_true(call_count > 10);
    assert_true(get_score(unsliced, "marker w1 w2") == get_score(sliced, "marker w1 w2"));
    text_model_free(unsliced);
    text_model_free(sliced);
}

static void test_skew_gain_favors_discriminative_word(void **state)
{
    int call_count;
    struct text_model *plain = train_marker_model(nullptr, INT64_MAX, &call_count);
    struct text_options options = TEXT_DEFAULT_OPTIONS;
    options.svm.skew_gain[0] = 5;
    options.svm.coverage_gain[0] = 300;
    struct text_model *tuned = train_marker_model(&options, INT64_MAX, &call_count);
    assert_true(get_score(tuned, "marker") > 1.5 * get_score(plain, "marker"));
    text_model_free(plain);
    text_model_free(tuned);
}

static void test_report_omits_function_words(void **state)
{
    int call_count;
    struct text_model *model = train_marker_model(nullptr, INT64_MAX, &call_count);
    g_autoptr(json_t) words = text_model_get_report(model), reasons = json_array();
    assert_string_equal(json_get_string(json_array_get(words, 0), "word"), "marker");
    assert_string_not_equal(json_get_string(json_array_get(words, 1), "word"), "with");
    g_autofree struct terms *terms = vocabulary_read(vocabulary, "with marker unheard", nullptr);
    text_model_explain(model, terms, reasons);
    assert_string_equal(json_string_value(json_array_get(reasons, 0)), "words: marker");
    text_model_free(model);
}

static void test_description_cosine(void **state)
{
    struct text_model *model = text_model_new(vocabulary, nullptr, "red green", 1);
    g_autofree struct terms *first_text = vocabulary_read(vocabulary, "red green", nullptr);
    g_autofree struct terms *second_text = vocabulary_read(vocabulary, "green blue", nullptr);
    assert_float_equal(text_model_get_description_cosine(model, first_text), 1, 1e-5);
    assert_float_equal(text_model_get_description_cosine(model, second_text), 0.5, 1e-5);
    assert_float_equal(text_model_get_description_cosine(model, nullptr), 0, 0);
    text_model_free(model);
}

static void test_terms_keep_random_counts_and_fields(void **state)
{
    constexpr uint32_t WORD_COUNT = 40;
    constexpr uint32_t WORD_STRIDE = 3001; /* so that half of the words need more than 16 bits */
    struct rng rng = {3};
    struct term_counter counter = {};
    for (int round = 0; round < 200; round++) {
        uint32_t expected[3][WORD_COUNT] = {};
        for (int field = 0; field < 3; field++) {
            if (field)
                term_counter_start_field(&counter);
            for (uint32_t i = rng_draw_below(&rng, 30); i > 0; i--) {
                uint32_t word = rng_draw_below(&rng, WORD_COUNT), count = rng_draw_below(&rng, 4) ? 1 : 200;
                term_counter_add(&counter, word * WORD_STRIDE, count);
                expected[field][word] = MIN(expected[field][word] + count, TERM_MAX_COUNT);
            }
        }
        g_autofree struct terms *terms = term_counter_finish(&counter);
        uint32_t actual[3][WORD_COUNT] = {}, field = 0;
        for (const struct terms *cursor = terms; cursor; cursor = terms_get_next_field(cursor), field++)
            TERMS_FOREACH (term, cursor)
                actual[field][term.word / WORD_STRIDE] += term.count;
        assert_int_equal(field, 3);
        assert_memory_equal(actual, expected, sizeof expected);
    }
    term_counter_clear(&counter);
}

static struct terms *read_record(const char *text, const char *attrs)
{
    g_autoptr(json_t) object = parse_json(attrs);
    return vocabulary_read_record(vocabulary, &(struct record){.text = text, .attrs = object}, false);
}

static void test_bibliographic_fields(void **state)
{
    g_autofree struct terms *plain = read_record("Otter diet\nWhat otters eat", "{'title': 'Otter diet'}");
    g_autofree struct terms *first =
        read_record("Otter diet\nWhat otters eat", "{'year': 2020, 'authors': ['Doe, Jane']}");
    g_autofree struct terms *second =
        read_record("Otter diet\nWhat otters eat", "{'year': '2020', 'authors': ['Jane A. Doe']}");
    assert_null(terms_get_next_field(plain));
    assert_true(terms_equal(first, second));
    const uint32_t expected_counts[] = {
        [FIELD_WORDS] = 4, [FIELD_PAIRS] = 4, [FIELD_TITLE] = 2, [FIELD_NAMES] = 1, [FIELD_YEAR] = 6};
    const struct terms *field = first;
    for (int i = 0; i < RECORD_FIELD_COUNT; i++, field = terms_get_next_field(field))
        assert_int_equal(terms_get_count(field), expected_counts[i]);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_terms_keep_random_counts_and_fields),
        cmocka_unit_test(test_bibliographic_fields),
        cmocka_unit_test(test_spellings_share_one_word),
        cmocka_unit_test(test_learns_and_relearns_in_any_script),
        cmocka_unit_test(test_keyword_matches_longer_words),
        cmocka_unit_test(test_sliced_fit_equals_unsliced),
        cmocka_unit_test(test_skew_gain_favors_discriminative_word),
        cmocka_unit_test(test_report_omits_function_words),
        cmocka_unit_test(test_description_cosine),
    };
    vocabulary = vocabulary_new();
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    vocabulary_free(vocabulary);
    return failures;
}
