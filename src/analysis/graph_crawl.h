/* An offline crawl of a dataset, with results in the dataset's node numbers. */
#pragma once

#include "analysis/progress.h"
#include "engine/offline.h"

typedef struct engine GraphCrawl;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GraphCrawl, engine_free)

/* `settings` is a session request without source and budget. */
[[nodiscard]] struct engine *graph_crawl_open(const struct dataset *dataset, const json_t *settings, bool blind,
                                              uint32_t budget, GError **error);
/* Continues until the crawl has `steps` steps in total, or ends. `stage` spans the whole budget. */
[[nodiscard]] bool graph_crawl_run(struct engine *crawl, uint32_t steps, struct stage stage, GError **error);
/* The node fetched at the zero-based `step`. */
node_t graph_crawl_get_node(const struct engine *crawl, uint32_t step);
/* Returns a new array of a walk's visit counts by node, or null if the strategy is not a walk. */
double *graph_crawl_get_visits(const struct engine *crawl);
