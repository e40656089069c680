/* Estimates the recall within a pool from the rate at which the latest decisions have found targets.
 *
 * The number of unscreened targets is geometrically distributed, with a mean from a log-linear regression that
 * tests/bench/stopping.py fits to real reviews. It assumes that the pool is screened in the order of `guided`. */
#pragma once

#include "stopping/screening_history.h"

struct recall_estimate {
    double median, low, high; /* a 90% interval */
    bool recommends_stopping;
};

/* Returns false if no target has been found, or too few decisions were made since the pool last grew. */
[[nodiscard]] bool recall_estimate_compute(const struct screening_history *history, double recall_target,
                                           struct recall_estimate *estimate);
