/* Combines a node's embedding score with the log odds that the model judge derives from its words. What a score means
 * depends on how common the targets are, so it is calibrated on the session's own nodes. */
#pragma once

#include "model/embedding_model.h"

struct soft_label {
    node_t node;
    float probability;
};

struct embedding_prior {
    float intercept, mean_score, weight, reliability;
};

/* `soft_labels` is an array of struct soft_label for a sample of the nodes. `embeddings` has been fitted. */
struct embedding_prior embedding_prior_fit(const struct network *network, const struct embedding_model *embeddings,
                                           const GArray *soft_labels);
/* `score` is NAN if the node has none. */
float embedding_prior_apply(struct embedding_prior prior, float score, float word_log_odds);
