/* What the samplers share with the analyses. */
#pragma once

#include "strategy/strategy.h"

/* The names of the samplers that need a whole graph, and so are not strategies. nullptr-terminated. */
extern const char *const whole_graph_samplers[];

/* An option's default, minimum and maximum. */
#define SNOWBALL_NEIGHBORS 3, 1, 1000000
#define FOREST_FIRE_BURN 0.7, 0, 0.999
#define EGO_CHANCE 0.5, 0, 1
#define WALK_RESTART 0.15, 0, 0.99

#define DFS_SUMMARY "Depth first: a neighbor of the latest node that has one left."
#define SNOWBALL_SUMMARY "In waves, each node naming a few of its neighbors."
#define FOREST_FIRE_SUMMARY "Each node sets fire to a random number of its neighbors."
#define EGO_SUMMARY "Outwards from the seeds, taking each neighbor with a fixed chance."
#define EXPANSION_SUMMARY "The node that is estimated to reveal the most new ones."
#define RANDOM_WALK_SUMMARY "A random walk, which favors nodes of high degree."
#define RESTART_WALK_SUMMARY "A random walk that keeps returning to the seeds."
#define METROPOLIS_HASTINGS_SUMMARY "A random walk that visits all nodes alike, for unbiased estimates."

/* The value of a sampler's one option (`key` is nullptr if it has none), or NAN with an error. */
double sampler_read_option(const struct strategy_context *context, const char *key, double default_value, double min,
                           double max, GError **error);
