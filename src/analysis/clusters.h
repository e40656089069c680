/* Functions shared by the clustering methods. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/term_matrix.h"

constexpr int KMEANS_MAX_CELLS = 20000000; /* nodes times clusters */

extern const struct method_option option_true_classes, option_clusters;

/* The stage for finding the clusters; the remainder is for describing them. */
struct stage clusters_get_stage(const struct analysis *analysis);
/* Renumbers `groups`, whose values are below the node count or NO_GROUP, by cluster size. Then sets the rows, metrics
 * and descriptions. `term_matrix` is the text that the clusters were derived from, or null if they were derived from
 * the links. */
[[nodiscard]] bool clusters_finish(struct analysis *analysis, struct term_matrix *term_matrix, GError **error);

/* Spherical k-means into the option `clusters`, on the rows of M + M^2 + ... + M^steps, which are never formed.
 * M need not be square if `steps` is 1. Sets `groups`, to NO_GROUP for an empty row. */
[[nodiscard]] bool clusters_run_kmeans(struct analysis *analysis, const struct sparse *matrix, int steps,
                                       struct stage stage, GError **error);
/* The option `clusters`, at most the node count. Returns 0 with an error if KMEANS_MAX_CELLS is exceeded. */
[[nodiscard]] uint32_t clusters_get_requested_count(const struct analysis *analysis, GError **error);
