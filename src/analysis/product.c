#include "analysis/product.h"

#include <float.h>
#include <math.h>

struct product *product_new(uint32_t column_count)
{
    struct product *product = g_new0(struct product, 1);
    product->entries = g_new(struct product_entry, (size_t)column_count + 1);
    product->sums = g_new0(float, column_count);
    return product;
}

void product_free(struct product *product)
{
    g_free(product->entries);
    g_free(product->sums);
    g_free(product);
}

void product_compute_row(struct product *product, const struct sparse *left, node_t row, const struct sparse *right,
                         float min_weight)
{
    float *restrict sums = product->sums;
    struct product_entry *restrict entries = product->entries;
    const node_t *restrict indices = right->indices;
    const float *restrict weights = right->weights;
    size_t multiplication_count = 0, touched_count = 0;
    for (size_t i = left->row_starts[row]; i < left->row_starts[row + 1]; i++)
        multiplication_count += sparse_get_row_length(right, left->indices[i]);
    /* With this many multiplications, scanning all columns is cheaper than listing the touched ones. */
    bool is_dense = multiplication_count > right->column_count;

    for (size_t i = left->row_starts[row]; i < left->row_starts[row + 1]; i++) {
        float factor = left->weights[i];
        size_t offset = right->row_starts[left->indices[i]], end = right->row_starts[left->indices[i] + 1];
        if (is_dense) {
#pragma GCC unroll 4
            for (; offset < end; offset++)
                sums[indices[offset]] += factor * weights[offset];
        }
        for (; offset < end; offset++) {
            entries[touched_count].node = indices[offset];
            touched_count += sums[indices[offset]] == 0;
            sums[indices[offset]] += factor * weights[offset] + FLT_MIN; /* stays nonzero, so it is listed once */
        }
    }

    uint32_t count = 0;
    for (size_t i = 0, total = is_dense ? right->column_count : touched_count; i < total; i++) {
        node_t node = is_dense ? i : entries[i].node;
        entries[count] = (struct product_entry){node, sums[node]};
        count += sums[node] > min_weight;
        sums[node] = 0;
    }
    product->count = count;
}

/* Hoare's selection. */
void product_keep_largest(struct product *product, uint32_t max_entries)
{
    if (product->count <= max_entries)
        return;
    struct product_entry *entries = product->entries;
    for (int64_t low = 0, high = product->count - 1; low < high;) {
        float pivot = entries[(low + high) / 2].weight;
        int64_t left = low, right = high;
        while (left <= right) {
            while (entries[left].weight > pivot)
                left++;
            while (entries[right].weight < pivot)
                right--;
            if (left <= right) {
                struct product_entry swapped = entries[left];
                entries[left++] = entries[right];
                entries[right--] = swapped;
            }
        }
        if (right < max_entries)
            low = left;
        if (max_entries < left)
            high = right;
    }
    product->count = max_entries;
}

double product_inflate(struct product *product, float power, float min_share)
{
    float largest = 0, total = 0, squares = 0, kept_total = 0;
    for (uint32_t i = 0; i < product->count; i++)
        largest = MAX(largest, product->entries[i].weight);
    for (uint32_t i = 0; i < product->count; i++) {
        float weight = product->entries[i].weight / largest;
        total += product->entries[i].weight = power == 2 ? weight * weight : powf(weight, power);
    }
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < product->count; i++) {
        float weight = product->entries[i].weight;
        if (weight >= MIN(min_share * total, 0.5F)) {
            product->entries[kept_count++] = product->entries[i];
            kept_total += weight;
            squares += weight * weight;
        }
    }
    product->count = kept_count;
    return 1 - squares / kept_total;
}

void product_append_row(const struct product *product, struct sparse *matrix, bool normalize)
{
    double total = 0;
    for (uint32_t i = 0; i < product->count; i++)
        total += product->entries[i].weight;
    for (uint32_t i = 0; i < product->count; i++)
        sparse_add_entry(matrix, product->entries[i].node,
                         (float)(product->entries[i].weight / (normalize ? total : 1)));
    sparse_end_row(matrix);
}

struct sparse *sparse_prune_rows(const struct sparse *matrix, uint32_t max_entries)
{
    struct sparse *pruned = sparse_new(matrix->column_count);
    g_autoptr(Product) product = product_new(matrix->column_count);
    for (node_t row = 0; row < matrix->row_count; row++) {
        product->count = 0;
        for (size_t i = matrix->row_starts[row]; i < matrix->row_starts[row + 1]; i++)
            product->entries[product->count++] = (struct product_entry){matrix->indices[i], matrix->weights[i]};
        product_keep_largest(product, max_entries);
        product_append_row(product, pruned, false);
    }
    return pruned;
}
