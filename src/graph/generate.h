/* Synthetic graphs with a `class` column. The same name and options give the same graph.
 *
 *   P100-N300     the paper's: 100 `positive` and 300 `negative` nodes, with the numeric columns `noise` and `signal`
 *   P50*2-N300    the same with the positives in two parts; also spelled P50x2-N300
 *   scale-free    papers on twelve topics that mostly cite their own, with a `title` and English text */
#pragma once

#include "base/error.h"
#include "graph/dataset.h"

constexpr int GENERATE_MAX_NODES = 20 * 1000 * 1000;
constexpr int GENERATE_MAX_PAPER_NODES = 100 * 1000;
constexpr int GENERATE_MAX_LINKS = 1000;              /* per node */
constexpr int GENERATE_MAX_WORDS = 100 * 1000;        /* per node */
constexpr int GENERATE_MAX_TOTAL = 200 * 1000 * 1000; /* of links, and of words */

/* A field that is 0 gets its default. */
struct generate_options {
    int64_t nodes; /* 400 for the paper's graphs, whose parts keep their proportions; 20,000 for scale-free */
    uint64_t seed;
    int64_t words; /* per node, approximately: 0 for the paper's graphs, 40 for scale-free */
    int64_t links; /* added per node, on average: 6 within its part for the paper's graphs, 5 for scale-free */
};

/* Returns a finished dataset whose ids are n0, n1, ... `name` is case-insensitive; `options` may be null. */
[[nodiscard]] struct dataset *generate_graph(const char *name, const struct generate_options *options, GError **error);
