/* Products of sparse matrices, one row at a time, so that each row can be pruned before it is kept. */
#pragma once

#include "analysis/sparse.h"

struct product_entry {
    node_t node;
    float weight;
};

typedef struct product {
    struct product_entry *entries; /* of the last computed row, unordered; the caller may modify them */
    uint32_t count;

    /* Private. */
    float *sums;
} Product;

struct product *product_new(uint32_t column_count);
void product_free(struct product *product);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Product, product_free)

/* Computes one row of left * right, without entries of at most `min_weight`. All weights must be positive. */
void product_compute_row(struct product *product, const struct sparse *left, node_t row, const struct sparse *right,
                         float min_weight);
/* Keeps the `max_entries` largest entries. */
void product_keep_largest(struct product *product, uint32_t max_entries);
/* Raises the entries to `power`, up to a common factor, and drops those below `min_share` of the total. Returns their
 * chaos (van Dongen): 0 if all are equal, and at most 1. */
double product_inflate(struct product *product, float power, float min_share);
/* Appends the entries to the matrix as a row, scaled to sum to 1 if `normalize`. */
void product_append_row(const struct product *product, struct sparse *matrix, bool normalize);

/* Returns a copy with the `max_entries` largest entries of each row. */
struct sparse *sparse_prune_rows(const struct sparse *matrix, uint32_t max_entries);
