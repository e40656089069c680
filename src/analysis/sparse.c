#include "analysis/sparse.h"

#include "base/array.h"

struct sparse *sparse_new(uint32_t column_count)
{
    struct sparse *matrix = g_new0(struct sparse, 1);
    matrix->column_count = column_count;
    ARRAY_RESERVE(matrix->row_starts, matrix->start_capacity, 1);
    ARRAY_RESERVE(matrix->weights, matrix->weight_capacity, 1);
    return matrix;
}

void sparse_add_entry(struct sparse *matrix, node_t column, float weight)
{
    ARRAY_RESERVE(matrix->indices, matrix->index_capacity, matrix->entry_count + 1);
    ARRAY_RESERVE(matrix->weights, matrix->weight_capacity, matrix->entry_count + 1);
    matrix->indices[matrix->entry_count] = column;
    matrix->weights[matrix->entry_count++] = weight;
}

void sparse_end_row(struct sparse *matrix)
{
    matrix->row_count++;
    ARRAY_RESERVE(matrix->row_starts, matrix->start_capacity, (size_t)matrix->row_count + 1);
    matrix->row_starts[matrix->row_count] = matrix->entry_count;
}

static struct sparse *allocate_matrix(uint32_t row_count, uint32_t column_count, size_t entry_count, bool weighted)
{
    struct sparse *matrix = g_new0(struct sparse, 1);
    *matrix = (struct sparse){row_count, column_count, g_new0(size_t, (size_t)row_count + 1),
                              g_new(node_t, entry_count + 1), weighted ? g_new(float, entry_count + 1) : nullptr};
    return matrix;
}

struct sparse *sparse_new_adjacency(const struct dataset *dataset, enum direction direction)
{
    uint32_t count = dataset->node_count;
    if (direction == DIRECTION_BOTH) {
        struct sparse view = {count, count, dataset->offsets, dataset->neighbors, .is_borrowed = true};
        return g_memdup2(&view, sizeof view);
    }
    struct sparse *matrix = allocate_matrix(count, count, dataset->edge_count, false);
    size_t entry_count = 0;
    for (node_t node = 0; node < count; node++) {
        for (size_t i = dataset->offsets[node]; i < dataset->offsets[node + 1]; i++)
            if (dataset->directions[i] & direction)
                matrix->indices[entry_count++] = dataset->neighbors[i];
        matrix->row_starts[node + 1] = entry_count;
    }
    return matrix;
}

struct sparse *sparse_transpose(const struct sparse *matrix)
{
    size_t entry_count = matrix->row_starts[matrix->row_count];
    struct sparse *transposed = allocate_matrix(matrix->column_count, matrix->row_count, entry_count, matrix->weights);
    for (size_t i = 0; i < entry_count; i++)
        transposed->row_starts[matrix->indices[i] + 1]++;
    for (node_t row = 0; row < transposed->row_count; row++)
        transposed->row_starts[row + 1] += transposed->row_starts[row];
    g_autofree size_t *next = g_memdup2(transposed->row_starts, ((size_t)transposed->row_count + 1) * sizeof *next);
    for (node_t row = 0; row < matrix->row_count; row++) {
        for (size_t i = matrix->row_starts[row]; i < matrix->row_starts[row + 1]; i++) {
            size_t position = next[matrix->indices[i]]++;
            transposed->indices[position] = row;
            if (matrix->weights)
                transposed->weights[position] = matrix->weights[i];
        }
    }
    return transposed;
}

struct sparse *sparse_permute(const struct sparse *matrix, const node_t *order)
{
    g_autofree node_t *new_indices = g_new(node_t, matrix->row_count);
    for (node_t row = 0; row < matrix->row_count; row++)
        new_indices[order[row]] = row;
    struct sparse *permuted =
        allocate_matrix(matrix->row_count, matrix->row_count, matrix->row_starts[matrix->row_count], false);
    size_t entry_count = 0;
    for (node_t row = 0; row < matrix->row_count; row++) {
        for (size_t i = matrix->row_starts[order[row]]; i < matrix->row_starts[order[row] + 1]; i++)
            permuted->indices[entry_count++] = new_indices[matrix->indices[i]];
        permuted->row_starts[row + 1] = entry_count;
    }
    return permuted;
}

void sparse_free(struct sparse *matrix)
{
    if (matrix && !matrix->is_borrowed) {
        g_free(matrix->row_starts);
        g_free(matrix->indices);
        g_free(matrix->weights);
    }
    g_free(matrix);
}

double *sparse_sum_rows(const struct sparse *matrix)
{
    double *sums = g_new0(double, matrix->row_count);
    for (node_t row = 0; row < matrix->row_count; row++) {
        if (!matrix->weights)
            sums[row] = sparse_get_row_length(matrix, row);
        for (size_t i = matrix->row_starts[row]; matrix->weights && i < matrix->row_starts[row + 1]; i++)
            sums[row] += matrix->weights[i];
    }
    return sums;
}

/* Multiplies `lanes` adjacent vectors out of `width`. */
SPECIALIZED void multiply_lanes(size_t lanes, const struct sparse *matrix, const node_t *rows, size_t count,
                                size_t width, const double *restrict x, double *restrict y)
{
    const node_t *indices = matrix->indices;
    const float *weights = matrix->weights;
    for (size_t position = 0; position < count; position++) {
        size_t row = rows ? rows[position] : position, end = matrix->row_starts[row + 1];
        double sums[WIDE_LANES] = {};
        if (weights) {
            for (size_t i = matrix->row_starts[row]; i < end; i++)
                EACH_LANE (lane, lanes)
                    sums[lane] += weights[i] * x[indices[i] * width + lane];
        } else {
            for (size_t i = matrix->row_starts[row]; i < end; i++)
                EACH_LANE (lane, lanes)
                    sums[lane] += x[indices[i] * width + lane];
        }
        EACH_LANE (lane, lanes)
            y[position * width + lane] = sums[lane];
    }
}

VECTORIZED void sparse_multiply_rows(const struct sparse *matrix, const node_t *rows, size_t count, size_t width,
                                     const double *x, double *y)
{
    if (width == 1) {
        multiply_lanes(1, matrix, rows, count, 1, x, y);
        return;
    }
    size_t first = 0;
    for (; first + WIDE_LANES <= width; first += WIDE_LANES)
        multiply_lanes(WIDE_LANES, matrix, rows, count, width, x + first, y + first);
    for (; first + NARROW_LANES <= width; first += NARROW_LANES)
        multiply_lanes(NARROW_LANES, matrix, rows, count, width, x + first, y + first);
    for (; first + 2 <= width; first += 2)
        multiply_lanes(2, matrix, rows, count, width, x + first, y + first);
    if (first < width)
        multiply_lanes(1, matrix, rows, count, width, x + first, y + first);
}

void sparse_multiply(const struct sparse *matrix, size_t width, const double *x, double *y)
{
    sparse_multiply_rows(matrix, nullptr, matrix->row_count, width, x, y);
}

/* Appends every unmarked node that is reachable from queue[head .. tail), and returns the new tail. */
static size_t traverse_breadth_first(const struct sparse *matrix, node_t *queue, size_t head, size_t tail, bool *marked,
                                     const bool *blocked)
{
    for (; head < tail; head++) {
        for (size_t i = matrix->row_starts[queue[head]]; i < matrix->row_starts[queue[head] + 1]; i++) {
            node_t next = matrix->indices[i];
            if (!marked[next] && !(blocked && blocked[next])) {
                marked[next] = true;
                queue[tail++] = next;
            }
        }
    }
    return tail;
}

void sparse_mark_reachable(const struct sparse *matrix, bool *marked, const bool *blocked)
{
    g_autofree node_t *queue = g_new(node_t, matrix->row_count);
    size_t count = 0;
    for (node_t node = 0; node < matrix->row_count; node++)
        if (marked[node])
            queue[count++] = node;
    traverse_breadth_first(matrix, queue, 0, count, marked, blocked);
}

node_t *sparse_order_breadth_first(const struct sparse *matrix, node_t *components)
{
    node_t *order = g_new(node_t, matrix->row_count);
    g_autofree bool *marked = g_new0(bool, matrix->row_count);
    size_t count = 0;
    for (node_t root = 0; root < matrix->row_count; root++) {
        if (marked[root])
            continue;
        size_t first = count;
        marked[root] = true;
        order[first] = root;
        count = traverse_breadth_first(matrix, order, first, first + 1, marked, nullptr);
        for (size_t i = first; components && i < count; i++)
            components[order[i]] = root;
    }
    return order;
}
