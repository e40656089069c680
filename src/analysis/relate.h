#pragma once

#include "analysis/progress.h"
#include "analysis/sparse.h"

/* Returns a new array of expected step counts to a node marked in `goals`: 0 at a goal, else 1 + the weighted mean over
 * the neighbors, and infinity if the walk may never arrive. For a symmetric matrix, `outgoing` == `incoming`. */
[[nodiscard]] double *compute_hitting_times(const struct sparse *outgoing, const struct sparse *incoming,
                                            const bool *goals, struct stage stage, GError **error);
