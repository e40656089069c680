/* Finds a source's own record of a paper that came from a file or from another source, by its DOI, PMID or title. That
 * record is merged into the paper's node, and brings its references and any missing abstract. */
#pragma once

#include "engine/components.h"
#include "source/parse_result.h"

struct lookups *lookups_new(void);
void lookups_free(struct lookups *lookups);

/* Queues the node for source `source`, unless it is queued or in flight there. */
void lookups_enqueue(const struct engine *engine, uint8_t source, node_t node);
/* Queues an imported record for the first source, if that source takes batches and the record has an identifier. */
void lookups_enqueue_imported(const struct engine *engine, node_t node);
bool lookups_is_pending(const struct lookups *lookups, node_t node);
/* The lookups that are queued or in flight. */
uint32_t lookups_count_pending(const struct lookups *lookups);

/* Plans one batch. Returns false if none is queued for the source. */
bool lookups_start_batch(const struct engine *engine, uint8_t source);
/* Records the result of an ACTION_LOOKUP and queues its follow-ups. `failure` is nullptr unless it was abandoned. */
void lookups_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                           const char *failure);
