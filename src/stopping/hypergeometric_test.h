/* The stopping test of Callaghan and Müller-Hansen (2020).
 *
 * For each k, the last k decisions are treated as a random sample of the records that were unscreened before them. The
 * p-value is the minimum, over k, of the probability of so few targets in the sample if the recall is below its target.
 * No sample reaches back past `sample_start`, since records that were added later could not have been drawn. */
#pragma once

#include "stopping/screening_history.h"

constexpr double SIGNIFICANCE_LEVEL = 0.05;

/* Returns the p-value, or `max_p_value` if that is lower. A low `max_p_value` prunes most samples. */
double hypergeometric_test_get_p_value(const struct screening_history *history, double recall_target,
                                       double max_p_value);
