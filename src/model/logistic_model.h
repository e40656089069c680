/* Logistic regression from a node's features to the probability that it is a target. A training example is a node's
 * feature vector when it was selected, with the label that it has now. Recent examples weigh more.
 *
 * The weights have a Gaussian prior. The weights of one feature group also share a random scale factor, so a few labels
 * are enough to learn that the whole group is uninformative. */
#pragma once

#include <jansson.h>

#include "graph/network.h"
#include "model/feature_schema.h"

/* Older examples are dropped. */
constexpr uint32_t LOGISTIC_MAX_EXAMPLES = 8192;

struct logistic_model;

/* `schema.features` must outlive the model. */
struct logistic_model *logistic_model_new(const struct network *network, struct feature_schema schema);
void logistic_model_free(struct logistic_model *model);

/* Replaces any earlier example of `node`. A vector with a value that is not finite is ignored. */
void logistic_model_add_example(struct logistic_model *model, node_t node, const float *values);
void logistic_model_remove_example(struct logistic_model *model, node_t node);
/* Includes replaced and dropped examples. */
size_t logistic_model_get_example_count(const struct logistic_model *model);
/* Refits to the examples whose node has a label. Takes a few milliseconds at most, and returns that work in the units
 * of refit_scheduler.h. */
int64_t logistic_model_fit(struct logistic_model *model);
/* The same, with another outcome than the node's label: LABEL_TARGET is 1, and LABEL_NONE leaves the example out. */
typedef enum label outcome_function(const struct network *network, node_t node);
int64_t logistic_model_fit_outcomes(struct logistic_model *model, outcome_function *get_outcome);

float logistic_model_get_log_odds(const struct logistic_model *model, const float *values);
/* A new array of {"name", "weight"}: for each description, the log odds that one standard deviation adds. */
json_t *logistic_model_get_report(const struct logistic_model *model);
