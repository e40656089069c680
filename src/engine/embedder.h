/* Requests the vectors of the network's pending texts from an OpenAI-compatible server, one batch at a time. */
#pragma once

#include "engine/components.h"

/* Precedes the first node. `operator_url` is the language model's server in the daemon's settings, or nullptr. */
[[nodiscard]] struct embedder *embedder_new(const struct engine *engine, const char *operator_url, GError **error);
void embedder_free(struct embedder *embedder);

/* Queues a request if texts are pending and none is outstanding. Cancels it if the embeddings were removed. */
void embedder_start_batch(const struct engine *engine);
/* Whether a selection would have to ignore vectors that are still to come. */
bool embedder_is_busy(const struct engine *engine);
void embedder_parse_response(const struct engine *engine, const struct action *action, const struct response *response,
                             struct fetch_outcome *outcome);
/* Completes an ACTION_EMBED with the vectors last parsed, or without any if it `has_failed`. */
void embedder_finish_batch(const struct engine *engine, bool has_failed);
