#include "support.h"

#include "base/rng.h"
#include "graph/dataset.h"

constexpr uint32_t NODES = 40;
constexpr uint32_t EDGES = 900;

static unsigned get_directions(bool has_link[NODES][NODES], node_t from, node_t to)
{
    return from == to ? 0 : has_link[from][to] * DIRECTION_OUT | has_link[to][from] * DIRECTION_IN;
}

static void test_graphs_agree_with_adjacency_matrix(void **state)
{
    static bool has_link[NODES][NODES];
    struct network *network = network_new(0);
    g_autoptr(Dataset) dataset = dataset_new();
    for (node_t node = 0; node < NODES; node++) {
        g_autofree char *id = g_strdup_printf("n%u", node);
        assert_int_equal(network_add(network, id), dataset_add_node(dataset, id));
    }
    struct rng rng = {5};
    for (node_t i = 0, from = 0; i < EDGES; i++) {
        from = rng_draw_below(&rng, 3) ? from : rng_draw_below(&rng, NODES);
        node_t to = rng_draw_below(&rng, NODES);
        bool is_inward = rng_draw_below(&rng, 2);
        unsigned previous_directions = get_directions(has_link, from, to);
        has_link[is_inward ? to : from][is_inward ? from : to] = true;
        dataset_add_edge(dataset, is_inward ? to : from, is_inward ? from : to);
        assert_int_equal(network_add_link(network, from, to, is_inward ? DIRECTION_IN : DIRECTION_OUT, REGION_CONTENT),
                         get_directions(has_link, from, to) & ~previous_directions);
    }
    dataset_finish(dataset);

    for (node_t from = 0; from < NODES; from++) {
        size_t link = dataset->offsets[from];
        for (node_t to = 0; to < NODES; to++) {
            if (get_directions(has_link, from, to)) {
                assert_int_equal(dataset->neighbors[link], to);
                assert_int_equal(dataset->directions[link++], get_directions(has_link, from, to));
            }
        }
        assert_int_equal(link, dataset->offsets[from + 1]);
        const struct node *node = &network->nodes[from];
        assert_int_equal(node->degree, dataset_get_degree(dataset, from));
        for (uint32_t i = 0; i < node->degree; i++)
            assert_int_equal(network_get_direction(network, from, node->links[i]),
                             get_directions(has_link, from, node->links[i].node));
    }
    network_free(network);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_graphs_agree_with_adjacency_matrix)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
