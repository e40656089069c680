/* The options of `spoor bench`, for both kinds of benchmark. */
#pragma once

#include "base/json.h"

struct bench_options {
    const char *task_path, *data_directory;
    const char *name_filter; /* only tasks whose name contains it */
    json_t *strategies;      /* strategy objects, by the name as typed */
    char **modes;
    int concurrency, max_runs;
    const char *baseline_path, *order_directory; /* may be nullptr */
};
