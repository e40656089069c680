/* Logistic regression on sparse features, in which each example's log odds have a fixed offset. The weights have a
 * Gaussian prior, and are fitted by dual coordinate ascent. */
#pragma once

#include "judge/sparse_vector.h"

struct offset_example {
    struct sparse_entry *entries;
    uint32_t entry_count;
    float offset;
    bool is_target;
    float held_out_product; /* a result: the dot product with weights that were fitted without the example's fold */
};

/* Writes `column_count` weights, whose prior variance is `variance`. Returns the number of entries read. */
int64_t offset_regression_fit(struct offset_example *examples, uint32_t example_count, float variance, float *weights,
                              uint32_t column_count);
