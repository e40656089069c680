/* The default strategy in the real crawl, on graphs with a planted class. */
#include "support.h"

#include "base/rng.h"
#include "engine/offline.h"

/* Every fifth node is a target, n0 among them, so 100 fetches in any blind order find about 20. */
constexpr uint32_t NODES = 1000;
constexpr uint32_t CLASSES = 5;
constexpr uint32_t FETCHES = 100;

struct graph_parameters {
    double homophily;         /* the share of links that stay in their class */
    const char *const *words; /* one for each class, or nullptr for no text */
    uint32_t hub_degree;      /* this many more nodes link only to n0 */
};

#define ENGLISH STRING_LIST("insulin", "market", "galaxy", "violin", "glacier")

static void set_node_data(struct dataset *graph, node_t node, const char *const *words, struct rng *rng)
{
    dataset_set_cell(graph, node, dataset_add_column(graph, "class"), node % CLASSES ? "out" : "in");
    g_autofree char *year = g_strdup_printf("%.0f", (node % CLASSES ? 1990 : 2020) + 5 * rng_draw_normal(rng));
    dataset_set_cell(graph, node, dataset_add_column(graph, "year"), node % 7 ? year : nullptr);
    g_autoptr(GString) text = g_string_new(words ? words[node % CLASSES] : "");
    for (int i = 0; words && i < 6; i++)
        g_string_append_printf(text, " w%u", rng_draw_below(rng, 100));
    dataset_set_text(graph, node, text->str);
}

static struct dataset *generate_planted_graph(struct graph_parameters parameters)
{
    struct dataset *graph = dataset_new();
    struct rng rng = {1};
    for (node_t node = 0; node < NODES + parameters.hub_degree; node++) {
        g_autofree char *id = g_strdup_printf("n%u", node);
        set_node_data(graph, dataset_add_node(graph, id), parameters.words, &rng);
        if (node >= NODES)
            dataset_add_edge(graph, 0, node);
    }
    for (node_t node = 0; node < NODES; node++) {
        for (int i = 0; i < 6; i++) {
            node_t other = rng_draw_below(&rng, NODES);
            bool is_same_class = rng_draw_uniform(&rng) < parameters.homophily;
            dataset_add_edge(graph, node, is_same_class ? other - other % CLASSES + node % CLASSES : other);
        }
    }
    dataset_finish(graph);
    return graph;
}

/* `changes` are keys to set in a session that starts from one target. */
static struct engine *run_session(struct graph_parameters parameters, const char *changes)
{
    g_autoptr(Dataset) graph = generate_planted_graph(parameters);
    g_autoptr(json_t) spec =
        parse_json("{'source': {'type': 'graph', 'graph': 'g'}, 'seeds': ['n0'], 'budget': "
                   "{'nodes': 100}, 'judge': {'type': 'field', 'field': 'class', 'equals': 'in'}}");
    g_autoptr(json_t) overrides = parse_json(changes);
    json_object_update(spec, overrides);
    struct engine *engine = offline_open(spec, graph, nullptr);
    assert_non_null(engine);
    offline_run(engine, nullptr);
    return engine;
}

static uint32_t count_targets(struct graph_parameters parameters, const char *changes)
{
    struct engine *engine = run_session(parameters, changes);
    uint32_t targets = engine_get_target_count(engine);
    engine_free(engine);
    return targets;
}

static int get_class(struct engine *engine, node_t node)
{
    return (int)(g_ascii_strtoull(engine_get_network(engine)->nodes[node].id + 1, nullptr, 10) % CLASSES);
}

static int count_class_in_top_ten(struct engine *engine, int class)
{
    node_t best[10];
    int count = 0;
    offline_run(engine, nullptr); /* updates the scores */
    assert_int_equal(engine_list_upcoming(engine, 10, best), 10);
    for (int i = 0; i < 10; i++)
        count += get_class(engine, best[i]) == class;
    return count;
}

static void test_learns_from_links(void **state)
{
    assert_in_range(count_targets((struct graph_parameters){0.8}, "{}"), 85, FETCHES);
    assert_in_range(count_targets((struct graph_parameters){0.8, ENGLISH},
                                  "{'source': {'type': 'graph', 'graph': 'g', 'blind': true}}"),
                    85, FETCHES);
}

static void test_learns_from_words_in_any_script(void **state)
{
    assert_in_range(count_targets((struct graph_parameters){0, ENGLISH}, "{}"), 85, FETCHES);
    assert_in_range(
        count_targets((struct graph_parameters){0, STRING_LIST("胰岛素", "市场价", "银河系", "小提琴", "冰川期")},
                      "{}"),
        85, FETCHES);
    assert_in_range(count_targets((struct graph_parameters){0, ENGLISH}, "{'concurrency': 8}"), 70, FETCHES);
}

static void test_learns_from_attributes(void **state)
{
    assert_in_range(count_targets((struct graph_parameters){0}, "{}"), 0, 35);
    assert_in_range(count_targets((struct graph_parameters){0}, "{'features': ['year']}"), 70, FETCHES);
}

static void test_keywords_and_priors_rank_first_step(void **state)
{
    const char *const *starts = STRING_LIST("'keywords': ['galax']", "'description': 'Papers on a galaxy.'",
                                            "'prior_labels': [{'id': 'p', 'text': 'galaxy', 'label': 'target'}]");
    for (; *starts; starts++) {
        g_autofree char *changes = g_strdup_printf("{'seeds': ['n1'], 'budget': {'nodes': 1}, %s}", *starts);
        struct engine *engine = run_session((struct graph_parameters){0, ENGLISH}, changes);
        node_t best;
        engine_list_upcoming(engine, 1, &best);
        assert_int_equal(get_class(engine, best), 2);
        engine_free(engine);
    }
}

static void test_corrected_labels_are_forgotten(void **state)
{
    struct engine *engine =
        run_session((struct graph_parameters){0, ENGLISH},
                    "{'seeds': ['n0', 'n1', 'n6', 'n11', 'n16', 'n21', 'n26'], 'budget': {'nodes': 30}}");
    const struct network *network = engine_get_network(engine);
    assert_in_range(count_class_in_top_ten(engine, 0), 9, 10);
    for (uint32_t step = 0; step < network->step_count; step++) {
        enum label label = get_class(engine, network->steps[step]) == 1 ? LABEL_TARGET : LABEL_OTHER;
        engine_label_node(engine, network->steps[step], label, false, nullptr);
    }
    assert_in_range(count_class_in_top_ten(engine, 1), 7, 10);
    for (uint32_t step = 0; step < network->step_count; step++)
        engine_label_node(engine, network->steps[step], LABEL_NONE, false, nullptr);
    assert_in_range(count_class_in_top_ten(engine, 0), 9, 10);
    engine_free(engine);
}

static void test_switching_from_another_strategy(void **state)
{
    struct engine *engine = run_session((struct graph_parameters){0, ENGLISH}, "{'strategy': 'ssnet'}");
    g_autoptr(json_t) patch = parse_json("{'strategy': 'guided'}");
    assert_true(engine_apply_patch(engine, patch, nullptr));
    assert_int_equal(count_class_in_top_ten(engine, 0), 10);
    engine_free(engine);
}

/* Here a refit takes several steps. */
static void test_learns_with_large_hub(void **state)
{
    assert_in_range(count_targets((struct graph_parameters){0, ENGLISH, 40000}, "{}"), 85, FETCHES);
}

static bool read_reports(void *data, struct engine *engine)
{
    node_t best;
    if (engine_list_upcoming(engine, 1, &best))
        json_decref(engine_get_reasons(engine, best));
    json_decref(engine_get_model_report(engine));
    return true;
}

static void test_reports_do_not_change_order(void **state)
{
    struct graph_parameters parameters = {0.3, STRING_LIST("a", "a", "b", "b", "b")};
    struct engine *unobserved = run_session(parameters, "{}"),
                  *observed = run_session(parameters, "{'budget': {'nodes': 1}}");
    g_autoptr(json_t) patch = parse_json("{'budget': {'nodes': 100}}");
    assert_true(engine_apply_patch(observed, patch, nullptr));
    offline_run(observed, &(struct offline_hooks){.stepped = read_reports});
    assert_memory_equal(engine_get_network(unobserved)->steps, engine_get_network(observed)->steps,
                        FETCHES * sizeof(node_t));
    engine_free(unobserved);
    engine_free(observed);
}

static double get_forecast_after(int fetches)
{
    g_autofree char *changes = g_strdup_printf("{'budget': {'nodes': %d}}", fetches);
    struct engine *engine = run_session((struct graph_parameters){0.5, ENGLISH}, changes);
    g_autoptr(json_t) forecast = engine_get_forecast(engine);
    double next = -1, low, high;
    if (json_unpack(forecast, "{sFs[FF]}", "next_100", &next, "interval", &low, &high) == 0)
        assert_true(0 <= low && low <= next && next <= high && high <= 100);
    engine_free(engine);
    return next;
}

static void test_forecast_falls_as_targets_run_out(void **state)
{
    assert_true(get_forecast_after(5) == -1);
    assert_true(get_forecast_after(80) > 80);
    assert_in_range(get_forecast_after(400), 0, 4);
    assert_true(get_forecast_after(NODES) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_learns_from_links),
        cmocka_unit_test(test_learns_from_words_in_any_script),
        cmocka_unit_test(test_learns_from_attributes),
        cmocka_unit_test(test_keywords_and_priors_rank_first_step),
        cmocka_unit_test(test_corrected_labels_are_forgotten),
        cmocka_unit_test(test_switching_from_another_strategy),
        cmocka_unit_test(test_learns_with_large_hub),
        cmocka_unit_test(test_reports_do_not_change_order),
        cmocka_unit_test(test_forecast_falls_as_targets_run_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
