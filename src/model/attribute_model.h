/* Gaussian naive Bayes on the nodes' numeric attributes. Values are transformed by asinh, since counts such as
 * citations have long tails. */
#pragma once

#include "graph/network.h"

struct attribute_model;

struct attribute_model *attribute_model_new(const struct network *network);
void attribute_model_free(struct attribute_model *model);

/* Adds a node to the next fit, with a weight in each class. */
void attribute_model_add_example(struct attribute_model *model, node_t node, float target_weight, float other_weight);
void attribute_model_fit(struct attribute_model *model);
/* From -4 to 4. Unknown values contribute 0. */
float attribute_model_get_log_odds(const struct attribute_model *model, node_t node);
