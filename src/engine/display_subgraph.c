#include "engine/display_subgraph.h"

/* More edges would only clutter the drawing. */
constexpr unsigned EDGES_PER_NODE = 3;
constexpr uint32_t LINKS_SCANNED_MAX = 200;
constexpr uint32_t FRONTIER_DIVISOR = 5;

struct selection {
    const struct network *network;
    GArray *nodes;
    GHashTable *indexes; /* node -> its index plus one */
};

static int find_index(const struct selection *selection, node_t node)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(selection->indexes, GUINT_TO_POINTER(node))) - 1;
}

static void select_with_path(struct selection *selection, node_t node, uint32_t limit)
{
    for (; node != NO_NODE && selection->nodes->len < limit && find_index(selection, node) < 0;
         node = selection->network->nodes[node].parent) {
        g_array_append_val(selection->nodes, node);
        g_hash_table_insert(selection->indexes, GUINT_TO_POINTER(node), GINT_TO_POINTER(selection->nodes->len));
    }
}

static void add_edge(GArray *ends, int from, int to)
{
    g_array_append_vals(ends, (int[]){from, to}, 2);
}

static GArray *list_edges(const struct selection *selection)
{
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(int));
    const struct node *nodes = selection->network->nodes;
    int count = (int)selection->nodes->len;
    for (int i = 0; i < count; i++) {
        int parent = find_index(selection, nodes[g_array_index(selection->nodes, node_t, i)].parent);
        if (parent >= 0)
            add_edge(ends, parent, i);
    }
    for (int i = 0; i < count && ends->len < 2U * EDGES_PER_NODE * MAX(count, 1000); i++) {
        node_t node = g_array_index(selection->nodes, node_t, i);
        for (uint32_t k = 0; k < MIN(nodes[node].degree, LINKS_SCANNED_MAX); k++) {
            node_t other = nodes[node].links[k].node;
            int index = find_index(selection, other);
            if (index >= 0 && index < i && nodes[node].parent != other && nodes[other].parent != node)
                add_edge(ends, index, i);
        }
    }
    return ends;
}

struct display_subgraph display_subgraph_select(const struct engine *engine, uint32_t limit)
{
    const struct network *network = engine_get_network(engine);
    g_autoptr(GHashTable) indexes = g_hash_table_new(nullptr, nullptr);
    struct selection selection = {network, g_array_new(FALSE, FALSE, sizeof(node_t)), indexes};
    uint32_t frontier_size = frontier_get_size(engine_get_frontier(engine)),
             fetched_limit = limit - MIN(frontier_size, limit / FRONTIER_DIVISOR);
    bool all_fit = network->step_count <= fetched_limit;
    for (int pass = all_fit; pass < 2; pass++) {
        for (uint32_t step = 0; step < network->step_count && selection.nodes->len < fetched_limit; step++) {
            const struct node *node = &network->nodes[network->steps[step]];
            if (node->state == NODE_FETCHED && (pass || node->seed || node->label == LABEL_TARGET))
                select_with_path(&selection, network->steps[step], fetched_limit);
        }
    }
    g_autofree node_t *best = g_new(node_t, limit);
    uint32_t count = engine_list_upcoming(engine, limit - selection.nodes->len, best);
    for (uint32_t i = 0; i < count; i++)
        select_with_path(&selection, best[i], limit);
    return (struct display_subgraph){selection.nodes, list_edges(&selection),
                                     network->step_count + frontier_size <= limit};
}
