/* Writes keyword queries from the words of the targets, to reach papers that no link leads to. */
#pragma once

#include "engine/components.h"

/* Queues a query for the source if the session allows that, and a search promises more than the best node of the
 * frontier. Returns whether it did. It has no state: the earlier queries and their results are in the provenance. */
bool query_generator_try(const struct engine *engine, uint8_t source);
