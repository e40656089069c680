/* The engine's invariants under a source that fails at random. */
#include "support.h"

#include "base/rng.h"
#include "engine/offline.h"

constexpr int NODES = 120;
constexpr int DEGREE = 4;

/* Node n links to n + 1 and to others drawn from n. It also answers to "alias-n"; every tenth shares a DOI with the
 * node before it; every thirteenth always fails. */
struct mock_service {
    struct rng rng;
    double failure_rate;
    int request_count, outage_length;
};

static json_t *make_attrs(int node)
{
    return json_pack("{ssso}", "class", node % 3 ? "out" : "in", "doi",
                     json_sprintf("10.1/%d", node - (node % 10 == 9)));
}

static void respond(void *data, const struct request *request, struct response *response)
{
    struct mock_service *service = data;
    int node = (int)g_ascii_strtoll(request->subject + strcspn(request->subject, "0123456789"), nullptr, 10);
    service->request_count++;
    service->outage_length = service->request_count % 97 ? MAX(service->outage_length - 1, 0) : 30;
    response->status =
        service->outage_length || node % 13 == 12 || rng_draw_uniform(&service->rng) < service->failure_rate ? 503
                                                                                                             : 200;

    struct rng links = {node};
    json_t *neighbors = json_array();
    for (int i = 0; i < DEGREE; i++) {
        int other = i < 2 ? (node + i + 1) % NODES : (int)rng_draw_below(&links, NODES);
        json_array_append_new(neighbors, json_pack("{soso*}", "id",
                                                   json_sprintf(rng_draw_below(&links, 3) ? "%d" : "alias-%d", other),
                                                   "attrs", rng_draw_below(&links, 4) ? nullptr : make_attrs(other)));
    }
    g_autoptr(json_t) body =
        json_pack("{sosssoso}", "id", json_sprintf("%d", node), "text", node % 3 ? "market" : "islet", "attrs",
                  make_attrs(node), "neighbors", neighbors);
    g_autofree char *text = json_to_text(body);
    g_string_assign(response->body, text);
}

static struct engine *run_session(struct mock_service *service, const char *strategy, int concurrency, int requests)
{
    g_autoptr(json_t) spec = parse_json("{'source': {'type': 'node-api', 'url': 'http://127.0.0.1:1'}, 'seeds': ['0'],"
                                        " 'judge': {'type': 'field', 'field': 'class', 'equals': 'in'}}");
    json_object_update_new(spec, json_pack("{sssis{si}}", "strategy", strategy, "concurrency", concurrency, "budget",
                                           "requests", requests));
    struct engine *engine = offline_open(spec, nullptr, nullptr);
    offline_run(engine, &(struct offline_hooks){service, respond});
    assert_int_equal(engine_get_state(engine), SESSION_FINISHED);
    assert_int_equal(engine_get_usage(engine).requests, service->request_count);
    return engine;
}

static void test_each_paper_is_one_step_despite_faults(void **state)
{
    const char *const *strategies = STRING_LIST("guided", "ssnet", "bfs", "pagerank", "text");
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct mock_service service = {{seed}, seed % 2 ? 0.03 : 0};
        struct engine *engine = run_session(&service, strategies[seed % 5], seed % 4 < 2 ? 1 : 9, 100000);
        const struct network *network = engine_get_network(engine);
        int steps[NODES] = {0};
        for (uint32_t step = 0; step < network->step_count; step++) {
            const char *id = network->nodes[network->steps[step]].id;
            int node = (int)g_ascii_strtoll(id + strcspn(id, "0123456789"), nullptr, 10);
            steps[node - (node % 10 == 9)]++;
        }
        for (int node = 0; node < NODES; node++) {
            bool has_failing_copy = node % 10 == 8 && (node % 13 == 12 || (node + 1) % 13 == 12);
            if (has_failing_copy ? steps[node] > 1 : steps[node] != (node % 10 != 9 && node % 13 != 12))
                fail_msg("seed %d: node %d has %d steps", (int)seed, node, steps[node]);
        }
        engine_free(engine);
    }
}

static void test_retries_and_probes_stay_within_the_budget(void **state)
{
    for (int budget = 1; budget < 160; budget += 3) {
        struct mock_service service = {{budget}, 0.2};
        engine_free(run_session(&service, "bfs", 1 + budget % 7, budget));
        assert_int_equal(service.request_count, budget);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_paper_is_one_step_despite_faults),
        cmocka_unit_test(test_retries_and_probes_stay_within_the_budget),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
