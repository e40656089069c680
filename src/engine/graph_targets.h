/* Counts the targets of a graph that is wholly at hand, which makes recall exact. */
#pragma once

#include "engine/components.h"

/* Also checks that the graph has the columns that the session names. Does nothing for other sources. */
[[nodiscard]] bool graph_targets_count(const struct engine *engine, GError **error);
