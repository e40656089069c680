/* Fetches selected nodes, and records each one as a step. */
#pragma once

#include "engine/components.h"
#include "source/parse_result.h"

struct node_fetches *node_fetches_new(void);
void node_fetches_free(struct node_fetches *fetches);

/* Takes frontier nodes of one source off the frontier, or one imported record, and requests what is not stored. */
void node_fetches_start(const struct engine *engine, const node_t *nodes, uint32_t count, bool is_forced);
/* Makes a step of an imported record that came with its label, and so was never selected. */
void node_fetches_record_decided(const struct engine *engine, node_t node);
/* Records the result of an ACTION_FETCH and queues its follow-ups. `failure` is nullptr unless it was abandoned. */
void node_fetches_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                                const char *failure);
/* Removes the ACTION_FETCH that have not begun, and returns their nodes to the frontier. */
void node_fetches_cancel_unsent(const struct engine *engine);
