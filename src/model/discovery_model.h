/* The probability that fetching a non-target reveals a target that was unseen.
 *
 * Late in a crawl, most of the remaining targets have no link to a fetched node, so the best candidates by probability
 * are no longer the best fetches. The inputs are a few of the features by which the node is ranked. */
#pragma once

#include "graph/network.h"
#include "model/feature_schema.h"

struct discovery_model;

/* The `values` of the other functions follow `schema`, which must have all the features that this model reads. */
struct discovery_model *discovery_model_new(const struct network *network, struct feature_schema schema);
void discovery_model_free(struct discovery_model *model);

/* `values` are those that the node had when it was selected. */
void discovery_model_add_example(struct discovery_model *model, node_t node, const float *values);
void discovery_model_remove_example(struct discovery_model *model, node_t node);
/* Returns the work done. */
int64_t discovery_model_fit(struct discovery_model *model);
float discovery_model_get_probability(const struct discovery_model *model, const float *values);
