#include "strategy/reasons.h"

static void append_count(json_t *reasons, uint32_t count, const char *noun)
{
    if (count)
        json_array_append_new(reasons, json_sprintf("linked from %u %s%s", count, noun, count == 1 ? "" : "s"));
}

void reasons_add_links(const struct network *network, node_t node, json_t *reasons)
{
    uint32_t counts[LABEL_OTHER + 1] = {};
    for (uint32_t i = 0; i < network->nodes[node].degree; i++)
        counts[network->nodes[network->nodes[node].links[i].node].label]++;
    append_count(reasons, counts[LABEL_TARGET], "target");
    append_count(reasons, counts[LABEL_OTHER], "non-target");
}
