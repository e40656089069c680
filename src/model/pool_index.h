/* The position of each imported record within the pool of imported records, as extra fields for the text model.
 *
 * Only links that are known whether or not a record has been read are used, so that the fields of labelled and
 * unlabelled records are comparable. */
#pragma once

#include "graph/network.h"
#include "model/text_model.h"

enum pool_field {
    FIELD_LANDMARKS = FIRST_EXTRA_FIELD, /* the most similar of a sample of records */
    FIELD_REFERENCES,                    /* itself and what it cites, in the pool or not */
    FIELD_CITERS,                        /* itself and the pool's records that cite it */
    FIELD_NEIGHBORS,                     /* itself and the pool's records that are linked in either direction */
    FIELD_DEGREES,                       /* how many of the pool's records it cites and is cited by */
};

struct pool_index;

/* Keeps the document frequencies of its fields up to date in `model`. */
struct pool_index *pool_index_new(const struct network *network, struct text_model *model);
void pool_index_free(struct pool_index *index);

/* An imported record is new, or its text or links have changed. */
void pool_index_invalidate(struct pool_index *index, node_t node);
uint32_t pool_index_get_size(const struct pool_index *index);
/* Recomputes what is invalid, and subtracts its work from *budget. Returns false if it must be called again. */
bool pool_index_update(struct pool_index *index, int64_t *budget);
/* Borrowed until the next update; nullptr for a node that is not in the pool. */
const struct terms *pool_index_get_terms(const struct pool_index *index, node_t node);
/* log(1 + n), where n is the number of its references at the last update. */
float pool_index_get_log_reference_count(const struct pool_index *index, node_t node);
/* The fraction of the records that have references. */
float pool_index_get_linked_share(const struct pool_index *index);
