/* Screening by several reviewers: assigns records to them, and reports their conflicts and agreement. */
#pragma once

#include "engine/components.h"

void team_restore_vote(const struct engine *engine, node_t node, struct vote vote);
/* Fills `nodes` with the records that are assigned to the reviewer, and then those that they have skipped. It first
 * assigns records of the review queue, and calls `fill_queue` if the reviewer would have none. Returns the number of
 * nodes. */
uint32_t team_list_queue(const struct engine *engine, uint32_t reviewer, int64_t now,
                         void (*fill_queue)(const struct engine *engine), uint32_t limit, node_t *nodes,
                         uint32_t *skipped_count);
/* Adds "reviewers_per_record" and "conflicts" if the session has a team or a conflict. */
void team_write_status(const struct engine *engine, json_t *status);
