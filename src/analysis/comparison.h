/* Runs several strategies repeatedly from the same seeds, on a graph whose classes are known. docs/toolbox.md describes
 * the request and the result. */
#pragma once

#include <stdio.h>

#include "analysis/progress.h"
#include "base/fields.h"
#include "graph/dataset.h"

constexpr int COMPARISON_MAX_RUNS = 100; /* as in the schema ComparisonRequest */
constexpr int COMPARISON_MAX_STEPS = 50000000;

enum sample_measure {
    SAMPLE_RECALL,
    SAMPLE_BETWEENNESS,
    SAMPLE_CLOSENESS,
    SAMPLE_TARGET_BETWEENNESS,
    SAMPLE_TARGET_CLOSENESS,
    SAMPLE_MEAN_DEGREE,
    SAMPLE_DEGREE_DISTANCE,
    SAMPLE_MEASURES,
};
constexpr int MAX_SAMPLES = 2;

/* One run of one strategy. */
struct trial {
    node_t *order;
    uint32_t step_count;
    double measures[MAX_SAMPLES][SAMPLE_MEASURES]; /* NAN if not measured */
};

typedef struct comparison {
    json_t *request;
    json_t *strategies; /* objects with a "type" */
    int64_t run_count, budget, random_seed;
    bool is_blind, measures_centrality;

    struct dataset *dataset;
    char *column_name, *class_name; /* which define the targets */
    bool *targets;
    uint32_t target_count;
    uint32_t sample_sizes[MAX_SAMPLES], sample_count;
    struct trial *trials; /* all runs of the first strategy, then of the next */
    json_t *seeds, *notes;
    bool is_exact;
} Comparison;

/* Validates `request`. The caller loads the graph or session that it names. */
[[nodiscard]] struct comparison *comparison_new(const json_t *request, GError **error);
/* Call at most once. Keeps a reference to `dataset`. Afterwards the comparison is immutable and thread-safe. */
[[nodiscard]] bool comparison_run(struct comparison *comparison, const struct dataset *dataset, struct stage stage,
                                  GError **error);
void comparison_free(struct comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

json_t *comparison_get_result(const struct comparison *comparison);

enum comparison_table { TABLE_CURVES, TABLE_SAMPLES, TABLE_STEPS };
/* A null `name` selects TABLE_CURVES. */
[[nodiscard]] bool comparison_table_parse(const char *name, enum comparison_table *table, GError **error);
/* Writes the chunk of `table` with the zero-based index `part`. Returns whether more chunks follow. */
bool comparison_write_csv(const struct comparison *comparison, enum comparison_table table, uint32_t part, FILE *out);
