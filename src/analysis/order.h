/* Permutations of 0 .. count - 1. The caller frees them. */
#pragma once

#include "base/rng.h"

uint32_t *order_new_identity(uint32_t count);
uint32_t *order_new_shuffled(uint32_t count, struct rng *rng);
/* A stable sort in which scores that agree to about ten digits are equal. No score may be NAN. */
uint32_t *order_sort_by_score(const double *scores, uint32_t count, bool highest_first);
