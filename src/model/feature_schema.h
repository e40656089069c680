/* The named inputs of a logistic model. */
#pragma once

#include <stdint.h>

constexpr uint32_t MAX_FEATURES = 40;
constexpr uint32_t MAX_FEATURE_GROUPS = 8;

struct feature {
    const char *name;        /* identifies stored values: rename the feature when its meaning changes */
    const char *description; /* shown to users, who see features with the same one as one; nullptr hides it */
    float prior_mean;        /* of its weight */
    float prior_deviation;   /* above 0 */
    uint8_t group;           /* from 1; 0 is no group */
};

/* The first feature is the constant 1. */
struct feature_schema {
    const char *name; /* identifies stored vectors */
    const struct feature *features;
    uint32_t count;
};
