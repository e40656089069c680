/* Compressed sparse row matrices, and the multiplication that every analysis is built on. */
#pragma once

#include "graph/dataset.h"

/* Also compiles a function for AVX2. Both versions round identically. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORIZED
#endif
/* Inlines a function, so that it is specialized for each constant width. */
#define SPECIALIZED static inline __attribute__((always_inline))
#define EACH_LANE(lane, width) _Pragma("GCC unroll 16") for (size_t lane = 0; (lane) < (width); (lane)++)

/* Multiplication is fastest per vector with this many interleaved vectors. */
constexpr int WIDE_LANES = 16;
constexpr int NARROW_LANES = 4;

struct sparse {
    uint32_t row_count, column_count;
    size_t *row_starts; /* row u is indices[row_starts[u] .. row_starts[u + 1]) */
    node_t *indices;
    float *weights; /* nullptr if all are 1 */

    /* Private. */
    size_t entry_count, start_capacity, index_capacity, weight_capacity;
    bool is_borrowed;
};

/* An empty weighted matrix, to be filled row by row. */
struct sparse *sparse_new(uint32_t column_count);
void sparse_add_entry(struct sparse *matrix, node_t column, float weight);
void sparse_end_row(struct sparse *matrix);

/* The adjacency matrix of the links in `direction`. DIRECTION_BOTH selects all, and borrows the dataset's arrays. */
struct sparse *sparse_new_adjacency(const struct dataset *dataset, enum direction direction);
struct sparse *sparse_transpose(const struct sparse *matrix);
/* Returns an unweighted copy of a square matrix, in which node order[i] becomes node i. */
struct sparse *sparse_permute(const struct sparse *matrix, const node_t *order);
void sparse_free(struct sparse *matrix);
typedef struct sparse Sparse;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sparse, sparse_free)

static inline uint32_t sparse_get_row_length(const struct sparse *matrix, node_t row)
{
    return (uint32_t)(matrix->row_starts[row + 1] - matrix->row_starts[row]);
}

/* Returns a new array of row sums. */
double *sparse_sum_rows(const struct sparse *matrix);

/* Computes y = Ax for `width` interleaved vectors: x[v * width + i] is vector i at node v. O(entries * width). */
void sparse_multiply(const struct sparse *matrix, size_t width, const double *x, double *y);
/* Computes only the listed `rows`, and stores them consecutively in `y`. */
void sparse_multiply_rows(const struct sparse *matrix, const node_t *rows, size_t count, size_t width, const double *x,
                          double *y);

/* Marks every node that is reachable from a marked node without entering a `blocked` one. `blocked` may be null. */
void sparse_mark_reachable(const struct sparse *matrix, bool *marked, const bool *blocked);
/* Returns a new array of all nodes of a symmetric matrix in breadth-first order, component by component. If
 * `components` is not null, it receives the first node of each node's component. */
node_t *sparse_order_breadth_first(const struct sparse *matrix, node_t *components);
