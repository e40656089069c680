/* Runs the session's strategy: starts and replaces it, tells it what changes, and stores its state. */
#pragma once

#include "engine/components.h"
#include "strategy/strategy.h"

/* The strategy is not opened before ranker_start, and until then notifications are ignored. */
[[nodiscard]] struct ranker *ranker_new(struct strategy_context context, GError **error);
void ranker_free(struct ranker *ranker);
[[nodiscard]] bool ranker_start(struct ranker *ranker, GError **error);
/* After a failure the present strategy is still running. `options` must outlive its use. */
[[nodiscard]] bool ranker_replace_strategy(struct ranker *ranker, const json_t *options, GError **error);
/* Retains a stored step's data, or with NO_NODE the strategy's state, for ranker_start. */
void ranker_restore(struct ranker *ranker, const char *strategy, node_t node, const void *bytes, size_t size);
void ranker_journal_state(const struct ranker *ranker, struct journal *journal);

const struct strategy_ops *ranker_get_ops(const struct ranker *ranker);
/* The `self` argument for the strategy's functions that only read. */
void *ranker_get_strategy(const struct ranker *ranker);
/* Whether the user chooses each node through the API. */
bool ranker_is_external(const struct ranker *ranker);

/* These pass a change on; see struct strategy_ops. The first returns the step's data, or nullptr. */
GByteArray *ranker_notify_selected(struct ranker *ranker, node_t node);
void ranker_notify_fetched(struct ranker *ranker, node_t node);
void ranker_notify_linked(struct ranker *ranker, node_t node, uint32_t first);
void ranker_notify_labelled(struct ranker *ranker, node_t node, enum label previous_label);
void ranker_notify_preview_changed(struct ranker *ranker, node_t node);
/* Returns false if it must be called again before the next selection. */
bool ranker_update_scores(struct ranker *ranker);
void ranker_finish_update(struct ranker *ranker);
/* The node to fetch next among the open frontier queues, or NO_NODE. */
node_t ranker_select_node(struct ranker *ranker);
