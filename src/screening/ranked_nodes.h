/* Sorting nodes by a rank. */
#pragma once

#include <glib.h>

#include "graph/network.h"

struct ranked_node {
    node_t node;
    double rank;
};

static inline int compare_ranked_nodes(const void *left, const void *right)
{
    double left_rank = ((const struct ranked_node *)left)->rank, right_rank = ((const struct ranked_node *)right)->rank;
    return (right_rank > left_rank) - (right_rank < left_rank);
}

/* Highest rank first; equal ranks keep their order. */
static inline void ranked_nodes_sort(GArray *nodes)
{
    g_array_sort(nodes, compare_ranked_nodes);
}
