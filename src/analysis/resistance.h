/* Effective resistances between one node, the origin, and the others of its component.
 *
 * With G the inverse of the Laplacian less one grounded node, R(u, origin) = G[u,u] + G[o,o] - 2 G[u,o]. One solve
 * gives the origin's column; the diagonal takes a solve per node, or an estimate. */
#pragma once

#include "analysis/solver.h"

typedef struct resistance Resistance;

[[nodiscard]] struct resistance *resistance_new(const struct dataset *dataset, node_t origin, struct stage stage,
                                                GError **error);
void resistance_free(struct resistance *resistance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Resistance, resistance_free)

/* Estimates the resistance of every node. The relative error is below sqrt(2 / projections), and usually far below. */
[[nodiscard]] bool resistance_estimate(struct resistance *resistance, uint32_t projections, uint64_t random_seed,
                                       struct stage stage, GError **error);
/* Computes the exact resistances of `nodes`. */
[[nodiscard]] bool resistance_solve(struct resistance *resistance, const node_t *nodes, uint32_t count,
                                    struct stage stage, GError **error);
/* The sum of the degrees in the origin's component. */
double resistance_get_volume(const struct resistance *resistance);
double resistance_get_value(const struct resistance *resistance, node_t node);
