/* What GET /sources reports about a definition: its options, prices and secrets. */
#pragma once

#include "source/definition/definition.h"

/* The result lacks the definition's origin, and whether each secret is set. */
json_t *describe_definition(const struct definition *definition, bool is_trusted);
