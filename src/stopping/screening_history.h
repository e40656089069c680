/* The input of the stopping rules: the labels of a pool's records, in decision order. */
#pragma once

#include <stdint.h>

struct screening_history {
    const uint32_t *target_indexes; /* ascending indexes of the decisions that were targets */
    uint32_t target_count, decision_count;
    uint32_t sample_start; /* the first decision made since the pool last grew */
    /* The records of the pool that were labelled elsewhere, and so have no index. */
    uint32_t prior_count, prior_target_count;
    uint32_t unscreened_count;
};

static inline uint32_t screening_history_count_found(const struct screening_history *history)
{
    return history->prior_target_count + history->target_count;
}
