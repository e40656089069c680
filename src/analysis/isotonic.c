/* Isotonic regression by pooling adjacent violators. */
#include "analysis/isotonic.h"

#include <glib.h>
#include <math.h>

#include "analysis/order.h"

/* Consecutive points that share one fitted value, sum / count. */
struct block {
    uint32_t end;
    double sum, count;
};

bool isotonic_fit(const double *x, double *y, uint32_t count)
{
    g_autofree uint32_t *order = order_sort_by_score(x, count, false);
    g_autofree struct block *blocks = g_new(struct block, count);
    uint32_t block_count = 0;
    for (struct block block = {}; block.end < count; block.sum = block.count = 0) {
        /* Values of x that differ only by rounding are ties. */
        for (double first = x[order[block.end]]; block.end < count && x[order[block.end]] <= first + 1e-9;
             block.end++) {
            double value = y[order[block.end]];
            block.sum += isnan(value) ? 0 : value;
            block.count += !isnan(value);
        }
        /* A block with count 0 also satisfies this condition, and so joins a neighbor. */
        for (; block_count && blocks[block_count - 1].sum * block.count >= block.sum * blocks[block_count - 1].count;
             block_count--) {
            block.sum += blocks[block_count - 1].sum;
            block.count += blocks[block_count - 1].count;
        }
        blocks[block_count++] = block;
    }
    if (!block_count || blocks[0].count == 0)
        return false;
    for (uint32_t block = 0, i = 0; block < block_count; block++)
        for (; i < blocks[block].end; i++)
            y[order[i]] = blocks[block].sum / blocks[block].count;
    return true;
}
