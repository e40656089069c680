/* Simulates a reviewer who screens pools of records whose decisions are known. */
#pragma once

#include "cli/bench_options.h"

[[nodiscard]] bool bench_run_pools(const struct bench_options *options, GError **error);
