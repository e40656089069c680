/* The paper's strategies and the baselines, in the real crawl. */
#include "support.h"

#include <math.h>

#include "engine/offline.h"
#include "graph/generate.h"

#define STRATEGIES STRING_LIST("ssnet", "usnet", "active-search", "pagerank", "mod", "text", "degree", "bfs", "random")

static struct dataset *graph;

/* `changes` are keys to set in a session that starts from one target. */
static struct engine *try_open(const struct dataset *dataset, const char *strategy, const char *changes, GError **error)
{
    g_autoptr(json_t) spec = parse_json("{'source': {'type': 'graph', 'graph': 'g'}, 'seeds': ['n5'], 'budget': "
                                        "{'nodes': 120}, 'judge': {'type': 'field', 'field': 'class', 'equals': "
                                        "'astronomy'}}");
    g_autoptr(json_t) overrides = parse_json(changes);
    json_object_set_new(spec, "strategy", json_string(strategy));
    json_object_update(spec, overrides);
    return offline_open(spec, dataset, error);
}

static struct engine *run_strategy(const struct dataset *dataset, const char *strategy, const char *changes)
{
    struct engine *engine = try_open(dataset, strategy, changes, nullptr);
    assert_non_null(engine);
    offline_run(engine, nullptr);
    return engine;
}

static void change_strategy(struct engine *engine, const char *strategy)
{
    g_autoptr(json_t) patch = json_pack("{ss}", "strategy", strategy);
    assert_true(engine_apply_patch(engine, patch, nullptr));
    offline_run(engine, nullptr);
}

static node_t get_best_node(struct engine *engine)
{
    node_t best;
    assert_int_equal(engine_list_upcoming(engine, 1, &best), 1);
    return best;
}

static bool is_target(node_t node)
{
    return dataset_cell_contains(graph, node, dataset_find_column(graph, "class"), "astronomy");
}

static uint32_t count_targets_and_free(struct engine *engine)
{
    uint32_t targets = engine_get_target_count(engine);
    engine_free(engine);
    return targets;
}

static void test_learners_beat_baselines(void **state)
{
    /* The newest target: the oldest is its community's hub, from which any order does well. */
    node_t seed = graph->node_count - 1;
    while (!is_target(seed))
        seed--;
    g_autofree char *start = g_strdup_printf("{'seeds': ['n%u'], 'budget': {'nodes': 250}}", seed);
    uint32_t baseline = 0;
    for (const char *const *name = STRING_LIST("degree", "bfs", "random"); *name; name++) {
        uint32_t targets = count_targets_and_free(run_strategy(graph, *name, start));
        baseline = MAX(baseline, targets);
    }
    for (const char *const *name = STRING_LIST("ssnet", "usnet", "active-search", "pagerank", "mod", "text"); *name;
         name++)
        assert_in_range(count_targets_and_free(run_strategy(graph, *name, start)), baseline + baseline / 4, 250);
}

static void test_blind_ssnet_equals_usnet(void **state)
{
    const char *blind = "{'source': {'type': 'graph', 'graph': 'g', 'blind': true}}";
    struct engine *one = run_strategy(graph, "ssnet", blind), *other = run_strategy(graph, "usnet", blind);
    assert_memory_equal(engine_get_network(one)->steps, engine_get_network(other)->steps, 120 * sizeof(node_t));
    engine_free(one);
    engine_free(other);
}

/* After corrected labels, too: incrementally updated scores equal recomputed ones. */
static void test_reopening_gives_same_scores(void **state)
{
    for (const char *const *name = STRING_LIST("usnet", "active-search", "pagerank", "mod", "degree", "bfs"); *name;
         name++) {
        struct engine *engine = run_strategy(graph, *name, "{}");
        const struct network *network = engine_get_network(engine);
        for (uint32_t step = 0; step < 120; step += 10)
            engine_label_node(engine, network->steps[step], step % 20 ? LABEL_TARGET : LABEL_OTHER, false, nullptr);
        offline_run(engine, nullptr);
        g_autofree float *scores = g_new(float, network->node_count);
        for (node_t node = 0; node < network->node_count; node++)
            scores[node] = frontier_get_score(engine_get_frontier(engine), node);

        change_strategy(engine, "random");
        change_strategy(engine, *name);
        for (node_t node = 0; node < network->node_count; node++)
            if (network->nodes[node].state == NODE_FRONTIER)
                assert_true(fabsf(scores[node] - frontier_get_score(engine_get_frontier(engine), node)) < 0.02);
        engine_free(engine);
    }
}

static void test_switching_to_text(void **state)
{
    struct engine *engine =
        run_strategy(graph, "ssnet", "{}"); /* offline, words are kept only for a strategy that reads them */
    change_strategy(engine, "text");
    node_t best[20];
    uint32_t targets = 0;
    for (uint32_t i = engine_list_upcoming(engine, G_N_ELEMENTS(best), best); i-- > 0;)
        targets += is_target(dataset_find(graph, engine_get_network(engine)->nodes[best[i]].id));
    assert_in_range(targets, 15, 20);
    engine_free(engine);
}

static void test_runs_without_labels_and_gives_reasons(void **state)
{
    g_autoptr(Dataset) textless_graph = generate_graph("P100-N300", nullptr, nullptr);
    for (const char *const *name = STRATEGIES; *name; name++) {
        struct engine *engine =
            run_strategy(textless_graph, *name, "{'judge': {'type': 'regex', 'pattern': 'x'}, 'features': ['signal']}");
        assert_int_equal(engine_get_network(engine)->step_count, 120);
        assert_int_equal(engine_get_network(engine)->nodes[0].label, LABEL_NONE);
        engine_free(engine);

        engine = run_strategy(graph, *name, "{}");
        g_autoptr(json_t) reasons = engine_get_reasons(engine, get_best_node(engine));
        assert_true(json_string_length(json_array_get(reasons, 0)) > 5);
        engine_free(engine);
    }
}

/* The seed's leaves wait longer than the links of its chain, and must be no less likely for that. */
static void test_random_is_uniform(void **state)
{
    constexpr int RUNS = 1500;
    g_autoptr(Dataset) chain_graph = dataset_new();
    for (const char *const *id = STRING_LIST("n5", "leaf", "a", "b", "c", "d"); *id; id++)
        dataset_set_cell(chain_graph, dataset_add_node(chain_graph, *id), dataset_add_column(chain_graph, "class"),
                         "astronomy");
    for (node_t node = 1; node < chain_graph->node_count; node++)
        dataset_add_edge(chain_graph, node > 2 ? node - 1 : 0, node);
    dataset_finish(chain_graph);

    int leaf_left = 0;
    for (int seed = 0; seed < RUNS; seed++) {
        g_autofree char *changes = g_strdup_printf("{'random_seed': %d, 'budget': {'nodes': 4}}", seed);
        struct engine *engine = run_strategy(chain_graph, "random", changes);
        leaf_left += !engine_get_network(engine)->nodes[network_find(engine_get_network(engine), "leaf")].step;
        engine_free(engine);
    }
    assert_in_range(leaf_left, RUNS / 8 - 45, RUNS / 8 + 45); /* fixed random ranks would leave it in one of four */
}

static void test_errors_name_invalid_options(void **state)
{
    const char *const cases[][2] = {
        {"{'strategy': {'type': 'ssnet', 'strength': 'liner'}}", "linear"},
        {"{'strategy': {'type': 'ssnet', 'refit': 0.5}}", "strategy.refit"},
        {"{'strategy': {'type': 'usnet', 'refit': 2}}", "refit"},
        {"{'strategy': {'type': 'pagerank', 'damping': 1}}", "strategy.damping"},
        {"{'strategy': {'type': 'mod', 'pull': 1}}", "pull"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GError *error = nullptr;
        assert_null(try_open(graph, "bfs", cases[i][0], &error));
        assert_error_contains(&error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_learners_beat_baselines),
        cmocka_unit_test(test_blind_ssnet_equals_usnet),
        cmocka_unit_test(test_reopening_gives_same_scores),
        cmocka_unit_test(test_switching_to_text),
        cmocka_unit_test(test_runs_without_labels_and_gives_reasons),
        cmocka_unit_test(test_random_is_uniform),
        cmocka_unit_test(test_errors_name_invalid_options),
    };
    g_autoptr(Dataset) dataset = graph =
        generate_graph("scale-free", &(struct generate_options){.nodes = 3000}, nullptr);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
