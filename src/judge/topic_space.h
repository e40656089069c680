/* Turns texts into TF-IDF vectors and latent topic vectors, both derived from a sample of documents. It never changes,
 * so a model's weights stay valid until the space is replaced. */
#pragma once

#include "graph/terms.h"
#include "judge/sparse_vector.h"

constexpr uint32_t TOPIC_COUNT = 24;

struct topic_space;

/* The documents are not retained. */
struct topic_space *topic_space_new(const struct terms *const *documents, uint32_t document_count, uint64_t seed);
void topic_space_free(struct topic_space *space);

/* Each word that two documents of the sample contain has a column. */
uint32_t topic_space_count_columns(const struct topic_space *space);
float topic_space_get_idf(const struct topic_space *space, uint32_t word);
/* Writes the columns of the text's unit TF-IDF vector to `entries`, which has room for all its terms. Returns their
 * number. */
uint32_t topic_space_vectorize(const struct topic_space *space, const struct terms *terms,
                               struct sparse_entry *entries);
/* Projects that vector on the sample's principal components, and scales the result to a norm of about 1. */
void topic_space_project(const struct topic_space *space, const struct sparse_entry *entries, uint32_t entry_count,
                         float topics[TOPIC_COUNT]);
