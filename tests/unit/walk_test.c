#include "support.h"

#include "base/rng.h"
#include "model/walk.h"

constexpr uint32_t NODES = 70;

struct walk_fixture {
    struct network *network;
    struct walk *walk;
    struct rng rng;
    double reported_values[NODES]; /* each node's value when it was last listed as changed */
};

static node_t add_node(struct network *network)
{
    char id[16];
    g_snprintf(id, sizeof id, "%u", network->node_count);
    return network_add(network, id);
}

static enum label get_true_label(node_t node)
{
    return node % 3 ? LABEL_OTHER : LABEL_TARGET;
}

/* Its first feature predicts the class, and its second is noise. */
static void add_featured_node(struct walk_fixture *fixture)
{
    node_t node = add_node(fixture->network);
    fixture->network->features[2 * node] = (float)(get_true_label(node) + 0.2 * rng_draw_normal(&fixture->rng));
    fixture->network->features[2 * node + 1] = (float)rng_draw_normal(&fixture->rng);
    const char *text = get_true_label(node) == LABEL_TARGET ? "comet orbit study"
                       : node % 2                           ? "wheat study"
                                                            : "wheat soil";
    network_set_preview(fixture->network, node, vocabulary_read(fixture->network->vocabulary, text, nullptr));
}

static void set_label(struct walk_fixture *fixture, node_t node, enum label label)
{
    fixture->network->nodes[node].label = label;
    walk_update_label(fixture->walk, node);
}

static void fetch_node(struct walk_fixture *fixture, node_t node, enum label label)
{
    struct network *network = fixture->network;
    network_mark_fetched(network, node);
    uint32_t first = network->nodes[node].degree;
    for (int i = 0; i < 2 && network->node_count < NODES; i++) {
        add_featured_node(fixture);
        network_add_link(network, node, network->node_count - 1, DIRECTION_OUT, REGION_CONTENT);
    }
    for (int i = 0; i < 3; i++)
        network_add_link(network, node, rng_draw_below(&fixture->rng, network->node_count), DIRECTION_OUT,
                         REGION_CONTENT);
    walk_add_links(fixture->walk, node, first);
    set_label(fixture, node, label);
}

static void propagate_fully(struct walk_fixture *fixture)
{
    do {
        struct walk_changes changes = walk_propagate(fixture->walk);
        for (uint32_t i = 0; i < changes.count; i++)
            fixture->reported_values[changes.nodes[i]] = walk_get_value(fixture->walk, changes.nodes[i]);
    } while (!walk_is_converged(fixture->walk));
}

static struct walk_fixture create_fixture(const struct walk_options *options, uint64_t seed)
{
    struct walk_fixture fixture = {.network = network_new(2), .rng = {seed}};
    fixture.walk = walk_new(fixture.network, options);
    add_featured_node(&fixture);
    return fixture;
}

static void clear_fixture(struct walk_fixture *fixture)
{
    walk_free(fixture->walk);
    network_free(fixture->network);
}

/* The equations as the header states them, by Gauss-Jordan elimination. */
static void solve_exactly(const struct walk_fixture *fixture, const struct walk_options *options, double *values)
{
    uint32_t count = fixture->network->node_count;
    double rows[NODES][NODES + 1] = {};
    for (node_t node = 0; node < count; node++) {
        const struct node *node_data = &fixture->network->nodes[node];
        double total = 0, gain = options->damping ? options->damping : node_data->label ? 0.5 : 1;
        for (uint32_t i = 0; i < node_data->degree; i++) {
            total += walk_get_strength(fixture->walk, node_data->links[i].edge);
            rows[node][node_data->links[i].node] = -gain * walk_get_strength(fixture->walk, node_data->links[i].edge);
        }
        rows[node][node] = total + (node_data->label ? 0 : options->pull);
        if (node_data->label == LABEL_TARGET)
            rows[node][NODES] = options->damping ? 1 - options->damping : total / 2;
        if (node_data->label == LABEL_NONE)
            rows[node][NODES] = options->pull * options->prior;
    }
    for (node_t pivot = 0; pivot < count; pivot++) {
        for (node_t row = 0; row < count; row++) {
            double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (node_t column = 0; column <= NODES && factor != 0; column++)
                rows[row][column] -= factor * rows[pivot][column];
        }
    }
    for (node_t node = 0; node < count; node++)
        values[node] = rows[node][NODES] / rows[node][node];
}

static void assert_exact(const struct walk_fixture *fixture, const struct walk_options *options, double tolerance)
{
    double exact[NODES];
    solve_exactly(fixture, options, exact);
    for (node_t node = 0; node < fixture->network->node_count; node++) {
        assert_true(fabs(walk_get_value(fixture->walk, node) - exact[node]) < tolerance);
        assert_true(fabs(fixture->reported_values[node] - exact[node]) < tolerance);
    }
}

static void test_pushes_agree_with_exact_solve(void **state)
{
    struct strength_options exponential = STRENGTH_DEFAULTS, linear = STRENGTH_DEFAULTS;
    exponential.lambda = linear.lambda = 100;
    linear.form = STRENGTH_LINEAR;
    const struct walk_options cases[] = {
        {.tolerance = 1e-6},
        {.tolerance = 1e-6, .pull = 1, .prior = 0.1},
        {.tolerance = 1e-6, .damping = 0.7},
        {.tolerance = 1e-6, .strengths = &exponential},
        {.tolerance = 1e-6, .pull = 1, .prior = 0.1, .strengths = &linear},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct walk_fixture fixture = create_fixture(&cases[i], i);
        for (node_t node = 0; node < 50; node++) {
            fetch_node(&fixture, node, node % 7 == 6 ? LABEL_NONE : get_true_label(node));
            if (node % 5 == 4) /* corrected, withdrawn or given late */
                set_label(&fixture, 1 + rng_draw_below(&fixture.rng, node), rng_draw_below(&fixture.rng, 3));
            propagate_fully(&fixture);
            assert_exact(&fixture, &cases[i], 2e-4);
        }
        clear_fixture(&fixture);
    }
}

static void test_default_tolerance_is_accurate(void **state)
{
    const struct walk_options options = {};
    struct walk_fixture fixture = create_fixture(&options, 1);
    for (node_t node = 0; node < 50; node++) {
        fetch_node(&fixture, node, get_true_label(node));
        propagate_fully(&fixture);
        assert_exact(&fixture, &options, 5e-3);
    }
    clear_fixture(&fixture);
}

static void test_single_class_or_no_labels(void **state)
{
    struct strength_options strengths = STRENGTH_DEFAULTS;
    for (enum label label = LABEL_NONE; label <= LABEL_OTHER; label++) {
        struct walk_fixture fixture =
            create_fixture(&(struct walk_options){.strengths = &strengths, .tolerance = 1e-5}, 2);
        for (node_t node = 0; node < 20; node++) {
            fetch_node(&fixture, node, label);
            propagate_fully(&fixture);
        }
        for (node_t node = 0; node < fixture.network->node_count; node++)
            assert_true(fabs(walk_get_value(fixture.walk, node) - (label == LABEL_TARGET)) < 1e-3);
        clear_fixture(&fixture);
    }
}

static void fetch_most_nodes(struct walk_fixture *fixture)
{
    for (node_t node = 0; node < 60; node++) {
        fetch_node(fixture, node, get_true_label(node));
        propagate_fully(fixture);
    }
}

static void test_learns_informative_feature(void **state)
{
    for (int form = STRENGTH_EXP; form <= STRENGTH_LINEAR; form++) {
        for (uint32_t sample_links = 300; sample_links <= 30000; sample_links *= 100) {
            struct strength_options strengths = STRENGTH_DEFAULTS;
            strengths.form = form;
            strengths.text = false;
            strengths.sample_links = sample_links;
            struct walk_fixture fixture = create_fixture(&(struct walk_options){.strengths = &strengths}, 3);
            fetch_most_nodes(&fixture);
            g_autoptr(json_t) report = json_array();
            strengths_write_report(walk_get_strengths(fixture.walk), STRING_LIST("signal", "noise"), report);
            assert_string_equal(json_get_string(json_array_get(report, 0), "name"), "difference in signal");
            double signal = json_number_value(json_object_get(json_array_get(report, 0), "weight"));
            double noise = json_number_value(json_object_get(json_array_get(report, 1), "weight"));
            assert_true(signal < -0.5 && fabs(noise) < -signal / 2);
            clear_fixture(&fixture);
        }
    }
}

static void test_shared_words_strengthen_links(void **state)
{
    struct strength_options strengths = STRENGTH_DEFAULTS;
    strengths.numeric = false;
    struct walk_fixture fixture = create_fixture(&(struct walk_options){.strengths = &strengths}, 4);
    fetch_most_nodes(&fixture);
    for (node_t node = 60; node < NODES; node++)
        if (walk_get_total_strength(fixture.walk, node) > 0.5)
            assert_int_equal(walk_get_value(fixture.walk, node) > 0.5, get_true_label(node) == LABEL_TARGET);
    clear_fixture(&fixture);
}

static void test_restores_weights(void **state)
{
    struct strength_options strengths = STRENGTH_DEFAULTS;
    strengths.lambda = 100;
    const struct walk_options options = {.strengths = &strengths, .tolerance = 1e-6};
    struct walk_fixture fixture = create_fixture(&options, 5);
    fetch_most_nodes(&fixture);
    g_autoptr(GByteArray) saved = g_byte_array_new();
    walk_save(fixture.walk, saved);
    assert_int_equal(saved->len, walk_get_saved_size(fixture.walk));

    struct walk *previous_walk = fixture.walk;
    fixture.walk = walk_new(fixture.network, &options);
    walk_restore(fixture.walk, saved->data, saved->len - 1);
    assert_true(walk_get_strength(fixture.walk, 0) == 1 && walk_get_strength(previous_walk, 0) != 1);
    walk_restore(fixture.walk, saved->data, saved->len);
    memset(fixture.reported_values, 0, sizeof fixture.reported_values);
    propagate_fully(&fixture);
    for (uint32_t edge = 0; edge < fixture.network->edge_count; edge++)
        assert_true(fabs(walk_get_strength(fixture.walk, edge) - walk_get_strength(previous_walk, edge)) < 1e-5);
    assert_exact(&fixture, &options, 2e-4);
    walk_free(previous_walk);

    fetch_node(&fixture, 60, LABEL_TARGET);
    propagate_fully(&fixture);
    assert_exact(&fixture, &options, 2e-4);
    clear_fixture(&fixture);
}

static void test_hub_work_is_deferred(void **state)
{
    constexpr int LINKS = 100000;
    struct network *network = network_new(0);
    struct walk *walk = walk_new(network, &(struct walk_options){});
    node_t hub = add_node(network);
    network_mark_fetched(network, hub);
    for (int i = 0; i < LINKS; i++)
        network_add_link(network, hub, add_node(network), DIRECTION_OUT, REGION_CONTENT);
    walk_add_links(walk, hub, 0);
    assert_int_equal(walk_propagate(walk).count, LINKS + 1);

    network->nodes[hub].label = LABEL_TARGET;
    walk_update_label(walk, hub);
    int calls = 0;
    for (; !walk_is_converged(walk); calls++)
        walk_propagate(walk);
    assert_in_range(calls, 10, 200);
    assert_true(walk_get_value(walk, LINKS) > 0.995);

    /* One neighbor barely moves a hub, so the other leaves are left alone. */
    network->nodes[1].label = LABEL_OTHER;
    walk_update_label(walk, 1);
    assert_in_range(walk_propagate(walk).count, 1, 2);
    walk_free(walk);
    network_free(network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pushes_agree_with_exact_solve), cmocka_unit_test(test_default_tolerance_is_accurate),
        cmocka_unit_test(test_single_class_or_no_labels),     cmocka_unit_test(test_learns_informative_feature),
        cmocka_unit_test(test_shared_words_strengthen_links), cmocka_unit_test(test_restores_weights),
        cmocka_unit_test(test_hub_work_is_deferred),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
