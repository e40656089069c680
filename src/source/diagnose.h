/* POST /sources/test: fetches one node and its links, and reports every request. */
#pragma once

#include "source/lookup.h"

/* Fails only if `raw_id` is invalid. Any other failure is part of the result. */
[[nodiscard]] json_t *source_diagnose(struct source_lookup *lookup, const char *raw_id, GError **error);
