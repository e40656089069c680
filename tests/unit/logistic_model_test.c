/* The logistic model, and the stored form of its feature vectors. */
#include "support.h"

#include "base/rng.h"
#include "model/feature_codec.h"
#include "model/logistic_model.h"
#include "model/probability.h"

static const struct feature FEATURES[] = {{"constant", nullptr, 0, 3}, {"useful", "a", 0, 3}, {"harmful", "b", 0, 3}};
static const struct feature_schema SCHEMA = {"test", FEATURES, 3};
static const float TRUE_WEIGHTS[] = {-0.5F, 2, -1};

static node_t add_node(struct network *network, enum label label)
{
    g_autofree char *id = g_strdup_printf("%u", network->node_count);
    node_t node = network_add(network, id);
    network->nodes[node].label = label;
    return node;
}

static void assert_weights(const struct logistic_model *model, float sign)
{
    for (int i = 0; i < 3; i++)
        assert_float_equal(logistic_model_get_log_odds(model, (float[]){i == 0, i == 1, i == 2}),
                           sign * TRUE_WEIGHTS[i], 0.25);
}

/* With more examples than LOGISTIC_MAX_EXAMPLES. */
static void test_recovers_weights_and_follows_labels(void **state)
{
    struct network *network = network_new(0);
    struct logistic_model *model = logistic_model_new(network, SCHEMA);
    struct rng rng = {1};
    for (int i = 0; i < 10000; i++) {
        float values[] = {1, rng_draw_normal(&rng), rng_draw_normal(&rng)};
        float probability =
            log_odds_to_probability(TRUE_WEIGHTS[0] + TRUE_WEIGHTS[1] * values[1] + TRUE_WEIGHTS[2] * values[2]);
        node_t node = add_node(network, rng_draw_uniform(&rng) < probability ? LABEL_TARGET : LABEL_OTHER);
        logistic_model_add_example(model, node, (float[]){1, 9, 9}); /* a fetch that failed */
        logistic_model_add_example(model, node, values);
        logistic_model_add_example(model, node, (float[]){1, NAN, 0});
    }
    logistic_model_fit(model);
    assert_weights(model, 1);
    g_autoptr(json_t) report = logistic_model_get_report(model);
    assert_int_equal(json_array_size(report), 2);
    assert_float_equal(json_get_number(json_array_get(report, 1), "weight", 0), TRUE_WEIGHTS[2], 0.25);

    for (node_t node = 0; node < network->node_count; node++)
        network->nodes[node].label = network->nodes[node].label == LABEL_TARGET ? LABEL_OTHER : LABEL_TARGET;
    logistic_model_fit(model);
    assert_weights(model, -1);
    logistic_model_free(model);
    network_free(network);
}

static void test_group_shrinks_together(void **state)
{
    static const struct feature features[] = {{"constant", nullptr, 0, 1},
                                              {"observed", "a", 1, 0.1F, 1},
                                              {"same_group", "b", 1, 0.1F, 1},
                                              {"other_group", "c", 1, 0.1F, 2}};
    struct network *network = network_new(0);
    struct logistic_model *model = logistic_model_new(network, (struct feature_schema){"test", features, 4});
    for (int i = 0; i < 200; i++)
        logistic_model_add_example(model, add_node(network, i % 2 ? LABEL_TARGET : LABEL_OTHER),
                                   (float[]){1, i % 4 < 2 ? 2 : -2, 0, 0});
    logistic_model_fit(model);
    assert_true(logistic_model_get_log_odds(model, (float[]){0, 0, 1, 0}) < 0.4);
    assert_float_equal(logistic_model_get_log_odds(model, (float[]){0, 0, 0, 1}), 1, 1e-4);
    logistic_model_free(model);
    network_free(network);
}

static void test_vectors_are_decoded_by_name(void **state)
{
    static const struct feature later_features[] = {{"constant"}, {"added"}, {"harmful"}};
    const struct feature_schema later_schemas[] = {{"unrelated", FEATURES, 3}, {"test", later_features, 3}};
    struct feature_codec *writer = feature_codec_new(&SCHEMA, 1), *reader = feature_codec_new(later_schemas, 2);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    feature_codec_encode(writer, &(struct feature_vector){0, {1, 2, 3}}, 0.25F, bytes);

    struct feature_vector vector;
    float probability;
    assert_false(feature_codec_decode(reader, bytes->data, bytes->len, &vector, &probability));
    feature_codec_add_layouts(reader, feature_codec_get_layouts(writer));
    for (size_t size = 0; size < bytes->len; size++)
        assert_false(feature_codec_decode(reader, bytes->data, size, &vector, &probability));
    assert_true(feature_codec_decode(reader, bytes->data, bytes->len, &vector, &probability));
    assert_int_equal(vector.schema, 1);
    assert_memory_equal(vector.values, ((float[]){1, 0, 3}), 3 * sizeof(float));
    assert_true(probability == 0.25F);
    assert_int_equal(json_array_size(feature_codec_get_layouts(reader)), 3);
    feature_codec_free(writer);
    feature_codec_free(reader);
}

static void test_format_1_vectors_are_decoded(void **state)
{
    static const struct feature features[] = {{"constant"}, {"outgoing_non_target_links"}, {"walk"}};
    const struct feature_schema schema = {"blind", features, 3};
    struct feature_codec *codec = feature_codec_new(&schema, 1);
    const float stored[15] = {0.5F, 1, [5] = 7, [14] = 9};
    struct feature_vector vector;
    float probability;
    assert_true(feature_codec_decode(codec, (const uint8_t *)stored, sizeof stored, &vector, &probability));
    assert_memory_equal(vector.values, ((float[]){1, 9, 7}), 3 * sizeof(float));
    assert_true(probability == 0.5F);
    feature_codec_free(codec);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_recovers_weights_and_follows_labels),
        cmocka_unit_test(test_group_shrinks_together),
        cmocka_unit_test(test_vectors_are_decoded_by_name),
        cmocka_unit_test(test_format_1_vectors_are_decoded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
