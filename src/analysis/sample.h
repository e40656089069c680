/* Functions shared by the samplers. A sampler is a method that returns exactly as many rows as its option `nodes`. */
#pragma once

#include "analysis/analysis.h"
#include "base/rng.h"

extern const struct method_option option_sample_size;

typedef struct sampling {
    struct analysis *analysis;
    const struct dataset *dataset;
    uint32_t sample_size;
    bool *is_sampled;
    struct rng rng;
} Sampling;

/* Fails if the graph has too few nodes. */
[[nodiscard]] bool sampling_start(struct sampling *sampling, struct analysis *analysis, GError **error);
void sampling_clear(struct sampling *sampling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sampling, sampling_clear)
bool sampling_is_full(const struct sampling *sampling);
/* Adds the node unless it is in already or the sample is full. */
void sampling_add_node(struct sampling *sampling, node_t node);
/* Allocates the analysis's `extra_values` for a walk's visit counts. */
void sampling_allocate_visits(struct sampling *sampling);
/* Sets the metrics. Always returns true. */
bool sampling_finish(struct sampling *sampling);

struct bias {
    double mean_degree;
    double distance; /* Kolmogorov-Smirnov, between the nodes' degrees and those of the whole graph */
};
/* `visits` weights the nodes, and may be null. */
struct bias sample_measure_bias(const struct dataset *dataset, const node_t *nodes, uint32_t count,
                                const double *visits);

/* Converts a finished sample to a dataset, with the nodes' text and attributes. */
struct dataset *sample_to_dataset(const struct analysis *analysis);
