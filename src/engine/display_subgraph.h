/* The part of a session's network that is worth drawing. */
#pragma once

#include "engine/engine.h"

struct display_subgraph {
    GArray *nodes;     /* of node_t */
    GArray *edge_ends; /* of int: two indexes in `nodes` for each edge */
    bool complete;     /* it has every fetched and frontier node */
};

/* Selects seeds and targets first and then other fetched nodes, each in fetch order, and reserves a fifth of `limit`
 * for the best of the frontier. Every node comes with its path from a seed, so the drawing is connected. */
struct display_subgraph display_subgraph_select(const struct engine *engine, uint32_t limit);
