#include "service/node_views.h"

#include <math.h>

static void clear_view(void *view)
{
    json_decref(((struct node_view *)view)->fields);
}

static json_t *capture_fields(const struct engine *engine, node_t node, bool with_reasons)
{
    const struct node *node_data = &engine_get_network(engine)->nodes[node];
    json_t *fields = with_reasons ? json_pack("{so}", "reasons", engine_get_reasons(engine, node)) : json_object();
    if (!node_is_open(node_data))
        return fields;
    json_object_set_new(fields, "state", json_string(node_data->state == NODE_SEEN ? "seen" : "frontier"));
    json_object_set_new(fields, "score", json_new_rounded(frontier_get_score(engine_get_frontier(engine), node)));
    double probability = with_reasons ? engine_get_probability(engine, node) : NAN;
    if (!isnan(probability))
        json_object_set_new(fields, "chance", json_new_rounded(probability));
    return fields;
}

GArray *node_views_capture(const struct engine *engine, const node_t *nodes, uint32_t count, bool with_reasons)
{
    GArray *views = g_array_sized_new(FALSE, FALSE, sizeof(struct node_view), count);
    g_array_set_clear_func(views, clear_view);
    for (uint32_t i = 0; i < count; i++) {
        struct node_view view = {nodes[i], engine_get_network(engine)->nodes[nodes[i]].step,
                                 capture_fields(engine, nodes[i], with_reasons)};
        g_array_append_val(views, view);
    }
    return views;
}

GArray *node_views_capture_upcoming(const struct engine *engine, uint32_t limit)
{
    g_autofree node_t *nodes = g_new(node_t, limit);
    return node_views_capture(engine, nodes, engine_list_upcoming(engine, limit, nodes), true);
}
