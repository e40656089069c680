#include "analysis/order.h"

#include <glib.h>
#include <string.h>

constexpr int DIGIT_BITS = 11;
constexpr int RADIX = 1 << DIGIT_BITS;
constexpr int IGNORED_BITS = 64 - 4 * DIGIT_BITS;

uint32_t *order_new_identity(uint32_t count)
{
    uint32_t *order = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    return order;
}

uint32_t *order_new_shuffled(uint32_t count, struct rng *rng)
{
    uint32_t *order = g_new0(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = rng_draw_below(rng, i + 1);
        order[i] = order[index];
        order[index] = i;
    }
    return order;
}

/* An integer that increases with `score`. */
static uint64_t make_sort_key(double score)
{
    uint64_t bits;
    score += 0.0; /* makes -0 positive */
    memcpy(&bits, &score, sizeof bits);
    bits = bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
    return (bits + (UINT64_C(1) << (IGNORED_BITS - 1))) >> IGNORED_BITS;
}

/* A radix sort, because a comparison sort would take longer than PageRank itself. */
uint32_t *order_sort_by_score(const double *scores, uint32_t count, bool highest_first)
{
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        keys[i] = make_sort_key(highest_first ? -scores[i] : scores[i]);
    uint32_t *order = order_new_identity(count), *buffer = g_new(uint32_t, count);
    for (int shift = 0; shift < 64 - IGNORED_BITS; shift += DIGIT_BITS) {
        uint32_t starts[RADIX + 1] = {0}, *sorted = buffer;
        for (uint32_t i = 0; i < count; i++)
            starts[(keys[i] >> shift) % RADIX + 1]++;
        for (int digit = 0; digit < RADIX; digit++)
            starts[digit + 1] += starts[digit];
        for (uint32_t i = 0; i < count; i++)
            sorted[starts[(keys[order[i]] >> shift) % RADIX]++] = order[i];
        buffer = order;
        order = sorted;
    }
    g_free(buffer);
    return order;
}
