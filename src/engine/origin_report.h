/* What the reports on origins share. Their other functions are declared in engine.h. */
#pragma once

#include "engine/components.h"

/* Whether a link that the session follows leads to the node, which is not merged. */
bool is_reached_by_link(const struct engine *engine, node_t node);
