/* Keeps the frontier's scores current: it passes each node's features through the logistic model of their schema. */
#pragma once

#include "model/logistic_model.h"
#include "strategy/feature_set.h"

struct scorer;

struct scorer *scorer_new(const struct strategy_context *context, const struct feature_set_ops *ops);
void scorer_free(struct scorer *scorer);
/* `features` is the open feature set. Call it before any node is scored. */
void scorer_attach(struct scorer *scorer, void *features);
struct logistic_model *scorer_get_model(const struct scorer *scorer, uint32_t schema);

/* The probability that a node without a label is a target. Does not change its score. */
float scorer_predict(struct scorer *scorer, node_t node, struct feature_vector *vector);
/* Recomputes the node's score, unless it has a label. Returns the work done. */
int64_t scorer_update_node(struct scorer *scorer, node_t node);

/* Marks a score as stale. */
void scorer_invalidate(struct scorer *scorer, node_t node);
/* Also true for a node that has no score yet. */
bool scorer_is_stale(const struct scorer *scorer, node_t node);
/* Scores the new nodes, and then stale ones for SLICE_WORK; the other stale ones carry over. Returns false if new nodes
 * remain. */
bool scorer_update_stale(struct scorer *scorer);
/* Any score may be out of date, so this recomputes the best until it stays the best. */
void scorer_confirm_best(struct scorer *scorer);
