/* How close a node's embedding is to the query and to the targets: Rocchio's method with pseudo-relevance feedback.
 *
 * The range of cosines differs between embedding models, so a score is a robust z-score among the network's nodes. */
#pragma once

#include "graph/network.h"

struct embedding_model;

/* The network need not have embeddings. */
struct embedding_model *embedding_model_new(const struct network *network);
void embedding_model_free(struct embedding_model *model);

/* Adds a labelled node to the next fit. */
void embedding_model_add_label(struct embedding_model *model, node_t node, bool is_target);
/* Adds a seed to the next fit. It counts as a target as far as it is close to the query and the labelled targets. */
void embedding_model_add_seed(struct embedding_model *model, node_t node);
/* Returns the work done, in the units of refit_scheduler.h. */
int64_t embedding_model_fit(struct embedding_model *model);
/* Whether enough vectors have arrived since the last fit to justify another. */
bool embedding_model_is_outdated(const struct embedding_model *model);

/* NAN if the node has no vector, or the fit had too few, or neither a query nor a target. */
float embedding_model_get_score(const struct embedding_model *model, node_t node);
/* The mean score of the few best nodes. */
float embedding_model_get_top_score(const struct embedding_model *model);
