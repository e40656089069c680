#pragma once

#include <stdint.h>

struct sparse_entry {
    uint32_t column;
    float value;
};

static inline float sparse_dot(const struct sparse_entry *entries, uint32_t entry_count, const float *weights)
{
    float sum = 0;
    for (uint32_t i = 0; i < entry_count; i++)
        sum += entries[i].value * weights[entries[i].column];
    return sum;
}

static inline void sparse_add(const struct sparse_entry *entries, uint32_t entry_count, float scale, float *weights)
{
    for (uint32_t i = 0; i < entry_count; i++)
        weights[entries[i].column] += scale * entries[i].value;
}

static inline float sparse_get_squared_norm(const struct sparse_entry *entries, uint32_t entry_count)
{
    float sum = 0;
    for (uint32_t i = 0; i < entry_count; i++)
        sum += entries[i].value * entries[i].value;
    return sum;
}
