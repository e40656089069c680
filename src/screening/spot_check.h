/* Estimates how often the judge's present labels are right, from a reviewer's answers on a random sample. */
#pragma once

#include "screening/screening.h"

struct spot_check {
    uint32_t drawn_count; /* the nodes that wait for an answer */
    uint32_t checked_count, correct_count;
    uint32_t population_count;
};

/* Fills `nodes` with the next `limit` unanswered nodes that the judge gave `label`, in a fixed random order, and
 * records that they were drawn. */
struct spot_check spot_check_draw(struct screening *screening, const struct network *network, uint64_t random_seed,
                                  enum label label, uint32_t limit, node_t *nodes);
