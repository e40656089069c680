/* Evaluates boosted decision trees on many rows at once, with vector instructions. */
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr size_t FOREST_BATCH_ROWS = 64;
constexpr size_t TREE_LEAF_COUNT = 24;

/* One feature of a batch of rows. Values are 0 to 127. */
struct feature_column {
    alignas(16) int8_t values[FOREST_BATCH_ROWS];
};

/* Split i moves the rows of `leaf` whose `feature` exceeds `threshold` to leaf i + 1. All rows start in leaf 0. */
struct tree {
    struct {
        uint8_t feature;
        int8_t leaf, threshold;
    } splits[TREE_LEAF_COUNT - 1];
    int8_t leaf_values[TREE_LEAF_COUNT];
    uint8_t scale; /* of the leaf values, in 1/4096 of a unit of log odds */
};

/* Writes the log odds of the first `row_count` rows of one batch. */
void forest_predict(const struct tree *trees, size_t tree_count, const struct feature_column *columns, size_t row_count,
                    float *log_odds);
