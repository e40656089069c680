/* The nodes that a user names: seeds and prior labels. */
#pragma once

#include "engine/components.h"

/* After a failure none has been added. */
[[nodiscard]] bool seeds_add(const struct engine *engine, const json_t *seeds, GError **error);
/* The node stops being a seed, and leaves the frontier unless a link or a file has brought it too. */
[[nodiscard]] bool seeds_remove(const struct engine *engine, node_t node, GError **error);
[[nodiscard]] bool seeds_add_priors(const struct engine *engine, const json_t *priors, GError **error);
