/* Counts each strategy's misses on labelled graphs. */
#pragma once

#include "cli/bench_options.h"

[[nodiscard]] bool bench_run_graphs(const struct bench_options *options, GError **error);
