#pragma once

#include <math.h>

#include "base/json.h"

/* The 95% Wilson interval of a proportion, as [low, high]. JSON's null if `trials` is 0. */
static inline json_t *get_wilson_interval(double successes, double trials)
{
    if (trials <= 0)
        return json_null();
    const double z = 1.959964;
    double center = successes + z * z / 2, spread = z * sqrt(successes * (trials - successes) / trials + z * z / 4);
    return json_pack("[oo]", json_new_rounded(fmax(0, center - spread) / (trials + z * z)),
                     json_new_rounded(fmin(1, (center + spread) / (trials + z * z))));
}
