#include "support.h"

#include "base/rng.h"
#include "strategy/frontier.h"

constexpr uint32_t NODES = 300;
constexpr uint32_t QUEUES = 5;

static void test_heap_agrees_with_scan(void **state)
{
    struct frontier *frontier = frontier_new(1);
    struct rng rng = {7};
    bool is_member[NODES] = {0}, is_closed[QUEUES] = {0};
    float scores[NODES] = {0};

    for (int round = 0; round < 20000; round++) {
        node_t node = rng_draw_below(&rng, NODES);
        uint32_t action = rng_draw_below(&rng, 10);
        if (action < 5) {
            frontier_set_score(frontier, node, scores[node] = (float)rng_draw_below(&rng, 41) - 20);
        } else if (action < 9 && (is_member[node] = action < 7)) {
            frontier_add(frontier, node, node % QUEUES);
        } else if (action < 9) {
            frontier_remove(frontier, node);
        } else {
            is_closed[node % QUEUES] ^= true;
            frontier_set_queue_open(frontier, node % QUEUES, !is_closed[node % QUEUES]);
        }

        float best = -INFINITY;
        uint32_t size = 0;
        for (node_t other = 0; other < NODES; other++) {
            size += is_member[other];
            if (is_member[other] && !is_closed[other % QUEUES])
                best = MAX(best, scores[other]);
        }
        node_t selected = frontier_get_best(frontier);
        assert_int_equal(frontier_get_size(frontier), size);
        assert_true(selected == NO_NODE ? isinf(best) : is_member[selected] && scores[selected] == best);
    }

    node_t top[NODES];
    uint32_t count = frontier_list_best(frontier, NODES, top);
    assert_int_equal(count, frontier_get_size(frontier));
    for (uint32_t i = 1; i < count; i++)
        assert_true(scores[top[i - 1]] >= scores[top[i]] && top[i - 1] != top[i]);
    frontier_free(frontier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_heap_agrees_with_scan)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
