/* POST /sources/resolve: finds the node that each seed stands for. */
#pragma once

#include "source/lookup.h"

/* `inputs` is an array of ids and records. With `is_dry_run` nothing is sent, and the result has a cost estimate. */
[[nodiscard]] json_t *source_resolve_seeds(struct source_lookup *lookup, const json_t *inputs, bool is_dry_run,
                                           GError **error);
