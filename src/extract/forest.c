#include "extract/forest.h"

#include <string.h>

typedef int8_t byte_vector [[gnu::vector_size(16), gnu::may_alias]];
constexpr size_t VECTOR_COUNT = FOREST_BATCH_ROWS / sizeof(byte_vector);

void forest_predict(const struct tree *trees, size_t tree_count, const struct feature_column *columns, size_t row_count,
                    float *log_odds)
{
    int32_t sums[FOREST_BATCH_ROWS] = {};
    for (const struct tree *tree = trees; tree < trees + tree_count; tree++) {
        byte_vector leaves[VECTOR_COUNT] = {};
        for (size_t split = 0; split < TREE_LEAF_COUNT - 1; split++) {
            const byte_vector *values = (const byte_vector *)columns[tree->splits[split].feature].values;
            int8_t leaf = tree->splits[split].leaf, threshold = tree->splits[split].threshold;
#pragma GCC unroll 4
            for (size_t i = 0; i < VECTOR_COUNT; i++)
                leaves[i] += (leaves[i] == leaf) & (values[i] > threshold) & (int8_t)(split + 1 - leaf);
        }
        uint8_t row_leaves[FOREST_BATCH_ROWS];
        memcpy(row_leaves, leaves, sizeof row_leaves);
        for (size_t row = 0; row < row_count; row++)
            sums[row] += tree->leaf_values[row_leaves[row]] * tree->scale;
    }
    for (size_t row = 0; row < row_count; row++)
        log_odds[row] = (float)sums[row] / 4096;
}
