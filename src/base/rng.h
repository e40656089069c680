/* SplitMix64: seeded, and the same on every machine. */
#pragma once

#include <math.h>
#include <stdint.h>

struct rng {
    uint64_t state; /* the seed, at first */
};

static inline uint64_t rng_mix_bits(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static inline uint64_t rng_draw_bits(struct rng *rng)
{
    return rng_mix_bits(rng->state += 0x9e3779b97f4a7c15U);
}

/* In [0, 1). */
static inline double rng_draw_uniform(struct rng *rng)
{
    return (double)(rng_draw_bits(rng) >> 11) * 0x1p-53;
}

/* In [0, bound). */
static inline uint32_t rng_draw_below(struct rng *rng, uint32_t bound)
{
    return (uint32_t)(((rng_draw_bits(rng) >> 32) * bound) >> 32);
}

static inline double rng_draw_normal(struct rng *rng)
{
    double radius = sqrt(-2 * log(1 - rng_draw_uniform(rng)));
    return radius * cos(2 * M_PI * rng_draw_uniform(rng));
}
