/* What only the engine knows about nodes. A reply captures it while it owns the session, and reads the rest of each
 * node from the store after releasing the session. */
#pragma once

#include "engine/engine.h"

struct node_view {
    node_t node;
    uint32_t step;
    json_t *fields; /* state, score, reasons and chance; read-only */
};

/* Returns an array of struct node_view. `with_reasons` adds the reasons and, for an open node, its probability. */
GArray *node_views_capture(const struct engine *engine, const node_t *nodes, uint32_t count, bool with_reasons);
/* The best `limit` nodes of the frontier, with their reasons. */
GArray *node_views_capture_upcoming(const struct engine *engine, uint32_t limit);
