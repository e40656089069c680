/* Turns embeddings into terms of the text classifier: the signed dimensions in which each deviates most from the mean.
 * On these terms a linear classifier acts like one with a radial kernel, at the cost of reading an abstract. */
#pragma once

#include "graph/network.h"

struct embedding_terms;

/* The network need not have embeddings. */
struct embedding_terms *embedding_terms_new(const struct network *network);
void embedding_terms_free(struct embedding_terms *encoder);

/* Recomputes the mean if the number of embeddings has doubled. The terms of all nodes then change. */
void embedding_terms_update_mean(struct embedding_terms *encoder);
/* Borrowed until the next call for the node; nullptr if it has no embedding, or there is no mean yet. */
const struct terms *embedding_terms_get(struct embedding_terms *encoder, node_t node);
