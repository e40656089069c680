#pragma once

#include <math.h>

static inline float log_odds_to_probability(float log_odds)
{
    return 1 / (1 + expf(-log_odds));
}

/* `probability` is clamped to [0.01, 0.99]. */
static inline float probability_to_log_odds(float probability)
{
    probability = probability < 0.01F ? 0.01F : probability > 0.99F ? 0.99F : probability;
    return logf(probability / (1 - probability));
}
