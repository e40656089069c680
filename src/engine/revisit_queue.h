/* The nodes that the current run has yet to check again, in order of the new and changed targets that each is expected
 * to yield. It is not stored, since it follows from the run log. */
#pragma once

#include "engine/components.h"

struct revisit_queue *revisit_queue_new(void);
void revisit_queue_free(struct revisit_queue *queue);

/* Fills the queue with the nodes of earlier runs that are neither checked nor being checked. */
void revisit_queue_rebuild(const struct engine *engine);
uint32_t revisit_queue_get_size(const struct revisit_queue *queue);
/* Moves a node to the front if it was modified at `time` after its last check, and otherwise to the back. */
void revisit_queue_apply_modification(const struct engine *engine, node_t node, int64_t time);

struct revisit_choice {
    uint8_t source; /* NO_SOURCE if nothing can be sent */
    uint32_t channel;
    double value;
};
/* The best of the channels that are open, and whose source `can_request`. */
struct revisit_choice revisit_queue_choose(const struct engine *engine,
                                           bool (*can_request)(const struct engine *engine, uint8_t source));
/* Removes the best node of channel `number`, which may be merged into another. Returns NO_NODE if it has none. */
node_t revisit_queue_pop(struct revisit_queue *queue, uint32_t number);

/* The best frontier node that this run has discovered and that `is_usable`, or NO_NODE. */
node_t revisit_queue_find_new_node(const struct engine *engine, bool (*is_usable)(const struct engine *, node_t));
