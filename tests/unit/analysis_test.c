#include "support.h"

#include "analysis/isotonic.h"
#include "analysis/order.h"
#include "analysis/product.h"
#include "analysis/results.h"
#include "analysis/solver.h"

static struct sparse *make_matrix(const float *cells, uint32_t size)
{
    struct sparse *matrix = sparse_new(size);
    for (uint32_t i = 0; i < size * size; i++) {
        if (cells[i] != 0)
            sparse_add_entry(matrix, i % size, cells[i]);
        if (i % size == size - 1)
            sparse_end_row(matrix);
    }
    return matrix;
}

/* The lecture misprints the first entry of the square's last row as 0.25; its cube is right. */
static void test_multiply_matches_lecture_example(void **state)
{
    g_autoptr(Sparse) step = make_matrix((float[]){.5F, .25F, .25F, .5F, .5F, 0, .5F, 0, .5F}, 3);
    double identity[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1}, first_power[9], second_power[9], third_power[9];
    sparse_multiply(step, 3, identity, first_power);
    sparse_multiply(step, 3, first_power, second_power);
    sparse_multiply(step, 3, second_power, third_power);
    assert_memory_equal(second_power, ((double[]){.5, .25, .25, .5, .375, .125, .5, .125, .375}), sizeof second_power);
    assert_memory_equal(third_power, ((double[]){.5, .25, .25, .5, .3125, .1875, .5, .1875, .3125}),
                        sizeof third_power);
}

static void assert_row(const struct product *row, const double *expected)
{
    double total = 0;
    assert_int_equal(row->count, 4);
    for (uint32_t i = 0; i < 4; i++)
        total += row->entries[i].weight;
    for (uint32_t i = 0; i < 4; i++)
        assert_float_equal(row->entries[i].weight / total, expected[row->entries[i].node], 0.008);
}

static void test_expansion_and_inflation_match_lecture_example(void **state)
{
    float third = 1.0F / 3;
    g_autoptr(Sparse) flow = make_matrix(
        (float[]){.25F, .25F, .25F, .25F, third, third, 0, third, .5F, 0, .5F, 0, third, third, 0, third}, 4);
    double squared[3][4] = {{.35, .23, .19, .23}, {.31, .31, .08, .31}, {.38, .13, .38, .13}};
    double inflated[3][4] = {{.47, .20, .13, .20}, {.33, .33, .02, .33}, {.45, .05, .45, .05}};
    g_autoptr(Product) row = product_new(4);
    for (node_t node = 0; node < 3; node++) {
        product_compute_row(row, flow, node, flow, 0);
        assert_row(row, squared[node]);
        product_inflate(row, 2, 0);
        assert_row(row, inflated[node]);
    }
}

static void test_multiply_is_exact_at_every_width(void **state)
{
    constexpr int SIZE = 9;
    constexpr int MAX_WIDTH = 40;
    struct rng rng = {1};
    float cells[SIZE * SIZE];
    double x[SIZE * MAX_WIDTH], y[SIZE * MAX_WIDTH];
    for (int i = 0; i < SIZE * SIZE; i++)
        cells[i] = (float)rng_draw_below(&rng, 3);
    for (int i = 0; i < SIZE * MAX_WIDTH; i++)
        x[i] = rng_draw_below(&rng, 100);
    g_autoptr(Sparse) matrix = make_matrix(cells, SIZE);
    for (size_t width = 1; width <= MAX_WIDTH; width++) {
        sparse_multiply(matrix, width, x, y);
        for (size_t i = 0; i < SIZE * width; i++) {
            double expected = 0;
            for (size_t column = 0; column < SIZE; column++)
                expected += cells[i / width * SIZE + column] * x[column * width + i % width];
            assert_true(y[i] == expected);
        }
    }
}

static void test_selection_and_sorting_agree(void **state)
{
    struct rng rng = {2};
    for (int trial = 0; trial < 300; trial++) {
        uint32_t count = 1 + rng_draw_below(&rng, 60), kept_count = 1 + rng_draw_below(&rng, count);
        double scores[60], expected_sum = 0, kept_sum = 0;
        g_autoptr(Product) row = product_new(count);
        for (row->count = 0; row->count < count; row->count++) {
            scores[row->count] = (double)rng_draw_below(&rng, 1 + trial) - trial / 2.0;
            row->entries[row->count] = (struct product_entry){row->count, (float)scores[row->count]};
        }
        g_autofree uint32_t *order = order_sort_by_score(scores, count, true);
        for (uint32_t i = 1; i < count; i++)
            assert_true(scores[order[i - 1]] > scores[order[i]] ||
                        (scores[order[i - 1]] == scores[order[i]] && order[i - 1] < order[i]));
        product_keep_largest(row, kept_count);
        assert_int_equal(row->count, kept_count);
        for (uint32_t i = 0; i < kept_count; i++) {
            expected_sum += scores[order[i]];
            kept_sum += row->entries[i].weight;
        }
        assert_true(expected_sum == kept_sum);
    }
}

static void test_isotonic_fit_pools_ties_and_violations(void **state)
{
    double x[] = {5, 1, 2, 2, 3, 4, 0, 6}, y[] = {1, 0.125, 0, 0.5, 0.75, 0.25, NAN, NAN};
    assert_true(isotonic_fit(x, y, G_N_ELEMENTS(x)));
    assert_memory_equal(y, ((double[]){1, 0.125, 0.25, 0.25, 0.5, 0.5, 0.125, 1}), sizeof y);
    assert_false(isotonic_fit(x, (double[]){NAN}, 1));
}

constexpr int NODE_COUNT = 120;

static struct dataset *generate_dataset(uint32_t count)
{
    struct dataset *dataset = dataset_new();
    struct rng rng = {3};
    dataset_add_column(dataset, "label");
    for (node_t node = 0; node < count; node++) {
        g_autofree char *id = g_strdup_printf("%u", node), *text = g_strdup_printf("w%u w%u", node % 7, node % 11);
        dataset_set_text(dataset, dataset_add_node(dataset, id), text);
        dataset_set_cell(dataset, node, 0, STRING_LIST("target", "other", "", "")[node % 4]);
        for (int link = 0; node && link < 2; link++)
            dataset_add_edge(dataset, node, rng_draw_below(&rng, node));
    }
    dataset_finish(dataset);
    return dataset;
}

static struct analysis *make_analysis_with_required_options(const struct method *method)
{
    g_autoptr(json_t) options = json_object();
    for (size_t i = 0; method->options[i]; i++)
        if (method->kind == KIND_RELATE ? g_str_equal(method->options[i]->name, "node") : method->options[i]->required)
            json_object_set_new(options, method->options[i]->name,
                                method->kind == KIND_SAMPLE ? json_integer(50) : json_string("5"));
    struct analysis *analysis = analysis_new(method, options, nullptr);
    analysis->describes_clusters = true;
    analysis->model_probabilities = g_new0(double, NODE_COUNT);
    return analysis;
}

static void test_every_method_finishes_or_is_cancelled(void **state)
{
    g_autoptr(Dataset) dataset = generate_dataset(NODE_COUNT);
    for (const struct method *const *method = method_get_table(); *method; method++) {
        for (int cancelled = 0; cancelled < 2; cancelled++) {
            struct progress progress = {0, cancelled};
            GError *error = nullptr;
            g_autoptr(Analysis) analysis = make_analysis_with_required_options(*method);
            assert_int_equal(analysis_run(analysis, dataset, (struct stage){&progress, 0, 1}, &error), !cancelled);
            if (cancelled) {
                assert_error_contains(&error, "cancelled");
                continue;
            }
            assert_true(progress.done == 1);
            g_autoptr(json_t) page = analysis_list_rows(analysis, (struct row_filter){0, 3, nullptr, NO_GROUP});
            assert_int_equal(json_array_size(json_object_get(page, "rows")), 3);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_multiply_matches_lecture_example),
        cmocka_unit_test(test_expansion_and_inflation_match_lecture_example),
        cmocka_unit_test(test_multiply_is_exact_at_every_width),
        cmocka_unit_test(test_selection_and_sorting_agree),
        cmocka_unit_test(test_isotonic_fit_pools_ties_and_violations),
        cmocka_unit_test(test_every_method_finishes_or_is_cancelled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
