/* Shortest-path centralities. Each returns a new array of scores by node, or null on failure. */
#pragma once

#include "analysis/progress.h"
#include "analysis/sparse.h"

constexpr int PATHS_EXACT_MAX_NODES = 50000;
constexpr int PATHS_SAMPLED_SOURCES = 512;

struct path_options {
    bool directed;
    bool sampled; /* estimates from the paths of PATHS_SAMPLED_SOURCES random nodes */
    uint64_t random_seed;
};

/* The sum over pairs of other nodes of the share of their shortest paths that pass through the node. */
[[nodiscard]] double *paths_compute_betweenness(const struct dataset *dataset, struct path_options options,
                                                struct stage stage, GError **error);
/* The reciprocal of the mean distance to reachable nodes, times the fraction of nodes that are reachable (Wasserman and
 * Faust). */
[[nodiscard]] double *paths_compute_closeness(const struct dataset *dataset, struct path_options options,
                                              struct stage stage, GError **error);
