#include "support.h"

#include "model/refit_scheduler.h"

constexpr uint32_t NODE_COUNT = 1000;

struct scheduler_fixture {
    struct network *network;
    struct refit_scheduler *scheduler;
    int64_t node_work;
    uint32_t visit_count;
};

static int64_t visit_node(void *owner, node_t node)
{
    struct scheduler_fixture *fixture = owner;
    assert_int_equal(node, fixture->visit_count++ % NODE_COUNT);
    return fixture->node_work;
}

static void init_fixture(struct scheduler_fixture *fixture, struct refit_policy policy, int64_t node_work)
{
    struct network *network = network_new(0);
    for (node_t node = 0; node < NODE_COUNT; node++) {
        g_autofree char *id = g_strdup_printf("%u", node);
        network_add(network, id);
    }
    *fixture = (struct scheduler_fixture){network, refit_scheduler_new(network, policy), node_work};
    refit_scheduler_add_stage(fixture->scheduler, (struct refit_stage){.visit_node = visit_node}, fixture);
}

static void clear_fixture(struct scheduler_fixture *fixture)
{
    refit_scheduler_free(fixture->scheduler);
    network_free(fixture->network);
}

static void label_node(struct scheduler_fixture *fixture, node_t node)
{
    network_mark_fetched(fixture->network, node);
    refit_scheduler_count_label(fixture->scheduler, node, LABEL_NONE);
}

static uint32_t count_slices(struct scheduler_fixture *fixture)
{
    uint32_t count = 1;
    while (!refit_scheduler_run(fixture->scheduler))
        count++;
    return count;
}

static void test_refits_geometrically_and_after_corrections(void **state)
{
    struct scheduler_fixture fixture;
    init_fixture(&fixture, (struct refit_policy){0.1F, 0.1F, SLICE_WORK}, 1);
    for (node_t node = 0; node < NODE_COUNT; node++) {
        label_node(&fixture, node);
        assert_true(refit_scheduler_run(fixture.scheduler));
    }
    assert_in_range(refit_scheduler_get_refit_count(fixture.scheduler), 45, 58); /* 10 + log(100) / log(1.1) is 58 */
    assert_false(refit_scheduler_is_due(fixture.scheduler));
    refit_scheduler_count_label(fixture.scheduler, 0, LABEL_TARGET);
    assert_true(refit_scheduler_is_due(fixture.scheduler));
    clear_fixture(&fixture);
}

static void test_large_refit_is_spread_over_steps(void **state)
{
    struct scheduler_fixture fixture;
    init_fixture(&fixture, (struct refit_policy){.work_per_step = 2 * SLICE_WORK}, SLICE_WORK / 100);
    assert_int_equal(count_slices(&fixture), 10);
    refit_scheduler_request_refit(fixture.scheduler);
    for (int step = 0; step < 5; step++) {
        assert_int_equal(refit_scheduler_get_refit_count(fixture.scheduler), 1);
        assert_int_equal(count_slices(&fixture), 2);
    }
    assert_int_equal(fixture.visit_count, 2 * NODE_COUNT);

    /* The next refit waits until steps and labels have amortized the last. */
    for (node_t node = 0; node < 3; node++) {
        assert_false(refit_scheduler_is_due(fixture.scheduler));
        label_node(&fixture, node);
    }
    refit_scheduler_finish(fixture.scheduler);
    assert_int_equal(refit_scheduler_get_refit_count(fixture.scheduler), 3);
    clear_fixture(&fixture);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_refits_geometrically_and_after_corrections),
        cmocka_unit_test(test_large_refit_is_spread_over_steps),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
