#pragma once

#include "analysis/progress.h"
#include "analysis/sparse.h"

constexpr double PAGERANK_DAMPING = 0.85;

/* Returns a new array with the stationary distribution of a walk that follows a link with probability `damping`.
 * Otherwise, and at a dangling node, it jumps to a node marked in `restart`, or to any node if that is null. Row u of
 * `incoming` lists the unweighted links into u. */
[[nodiscard]] double *compute_pagerank(const struct sparse *incoming, bool symmetric, double damping,
                                       const bool *restart, struct stage stage, GError **error);
