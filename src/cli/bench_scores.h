/* Summarizes the ratios of results to a baseline's. */
#pragma once

#include "base/json.h"

/* `scores` starts as an empty object. A task that is not `is_reliable` is never reported as the worst. */
void bench_add_ratio(json_t *scores, const char *group, const char *task, double ratio, bool is_reliable);
/* Prints a line for each group to stderr: the geometric mean of its ratios, and its worst task. */
void bench_print_scores(json_t *scores);
