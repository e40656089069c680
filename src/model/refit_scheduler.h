/* Decides when a model is refitted, and runs the refit in slices of a few milliseconds.
 *
 * A refit is due when the number of labels has grown by a fraction, or at once when a label is corrected. Time is
 * counted in work units, never by a clock, so the same labels always give the same schedule. One unit is about the cost
 * of reading one term of a text: a nanosecond or two. */
#pragma once

#include "graph/network.h"

/* The most work that one call of refit_scheduler_run starts. */
constexpr int64_t SLICE_WORK = 1'500'000;

/* One stage of a refit sets one of the two functions. */
struct refit_stage {
    /* Subtracts its work from *budget, and returns false if it must be called again. */
    bool (*run)(void *owner, int64_t *budget);
    /* Called for each node in index order. Returns the work done. */
    int64_t (*visit_node)(void *owner, node_t node);
};

struct refit_policy {
    /* The fractional growth in labels that makes a refit due. It rises from the first value towards the second. */
    float early_growth, late_growth;
    /* The work that one step may spend on a refit. A larger refit is spread over several steps, or waits for them. */
    int64_t work_per_step;
};

struct refit_scheduler;

/* The first refit is due at once. */
struct refit_scheduler *refit_scheduler_new(const struct network *network, struct refit_policy policy);
void refit_scheduler_free(struct refit_scheduler *scheduler);
/* Appends a stage, whose function receives `owner`. */
void refit_scheduler_add_stage(struct refit_scheduler *scheduler, struct refit_stage stage, void *owner);
void refit_scheduler_set_policy(struct refit_scheduler *scheduler, struct refit_policy policy);

/* Counts the first label of a fetched node. Any other change of a label makes a refit due at once. */
void refit_scheduler_count_label(struct refit_scheduler *scheduler, node_t node, enum label previous_label);
/* Makes a refit due at once. One that is in progress finishes first. */
void refit_scheduler_request_refit(struct refit_scheduler *scheduler);
bool refit_scheduler_is_due(const struct refit_scheduler *scheduler);

/* Starts a refit if one is due, and runs one slice of it. Returns false if it must be called again before the model is
 * used: the first refit runs to its end, and a later one until it has used this step's work. */
bool refit_scheduler_run(struct refit_scheduler *scheduler);
/* Completes the refit that is in progress or due, without a limit. */
void refit_scheduler_finish(struct refit_scheduler *scheduler);
/* The number of completed refits. */
uint32_t refit_scheduler_get_refit_count(const struct refit_scheduler *scheduler);
