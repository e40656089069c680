/* A bit-parallel breadth-first search with one bit per source. Nearby sources reach a node at few distinct levels, so
 * nodes are renumbered in breadth-first order and used as sources in that order. */
#include "analysis/paths.h"

#include "analysis/order.h"
#include "base/array.h"

constexpr int SEARCH_BITS = 64;

typedef struct search {
    uint32_t node_count, source_count;
    node_t *order;                     /* the dataset's number of each node */
    node_t *sources;                   /* all sources, in the order of use */
    struct sparse *forward, *backward; /* the links that the search follows, and their reverse */
    uint64_t *seen, *arriving;         /* per node, a bit per source */
    node_t *level, *touched;           /* the nodes at the current distance from any source */
    uint64_t *masks;                   /* for each node of `level`, the sources at that distance */
    size_t level_size;
} Search;

static struct search *search_new(const struct dataset *dataset, enum direction direction, struct path_options options)
{
    struct search *search = g_new0(struct search, 1);
    uint32_t count = search->node_count = dataset->node_count;
    g_autoptr(Sparse) undirected = sparse_new_adjacency(dataset, DIRECTION_BOTH);
    g_autoptr(Sparse) links = sparse_new_adjacency(dataset, options.directed ? direction : DIRECTION_BOTH);
    search->order = sparse_order_breadth_first(undirected, nullptr);
    search->forward = sparse_permute(links, search->order);
    search->backward = options.directed ? sparse_transpose(search->forward) : nullptr;
    search->source_count = options.sampled ? MIN(count, PATHS_SAMPLED_SOURCES) : count;
    search->sources =
        options.sampled ? order_new_shuffled(count, &(struct rng){options.random_seed}) : order_new_identity(count);
    search->seen = g_new(uint64_t, count);
    search->arriving = g_new0(uint64_t, count);
    search->masks = g_new(uint64_t, count + 1);
    search->level = g_new(node_t, count + 1);
    search->touched = g_new(node_t, count + 1);
    return search;
}

static void search_free(struct search *search)
{
    sparse_free(search->forward);
    sparse_free(search->backward);
    g_free(search->order);
    g_free(search->sources);
    g_free(search->seen);
    g_free(search->arriving);
    g_free(search->masks);
    g_free(search->level);
    g_free(search->touched);
    g_free(search);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

static void search_start(struct search *search, uint32_t first, uint32_t max_sources)
{
    memset(search->seen, 0, search->node_count * sizeof *search->seen);
    search->level_size = MIN(max_sources, search->source_count - first);
    for (size_t i = 0; i < search->level_size; i++) {
        search->level[i] = search->sources[first + i];
        search->seen[search->level[i]] = search->masks[i] = UINT64_C(1) << i;
    }
}

/* Advances to the next level, and returns whether it is non-empty. The loops avoid unpredictable branches. */
static bool search_advance(struct search *search)
{
    const size_t *starts = search->forward->row_starts;
    const node_t *indices = search->forward->indices;
    uint64_t *arriving = search->arriving;
    node_t *touched = search->touched;
    size_t count = 0;
    /* After a large level, scanning all nodes is cheaper than listing the touched ones. */
    bool is_dense = search->level_size > search->node_count / 32;
    for (size_t index = 0; index < search->level_size; index++) {
        uint64_t mask = search->masks[index];
        size_t i = starts[search->level[index]], end = starts[search->level[index] + 1];
        for (; is_dense && i < end; i++)
            arriving[indices[i]] |= mask;
        for (; i < end; i++) {
            touched[count] = indices[i];
            count += !arriving[indices[i]];
            arriving[indices[i]] |= mask;
        }
    }
    size_t size = 0;
    for (size_t i = 0, total = is_dense ? search->node_count : count; i < total; i++) {
        node_t node = is_dense ? i : touched[i];
        uint64_t new_sources = arriving[node] & ~search->seen[node];
        arriving[node] = 0;
        search->seen[node] |= new_sources;
        search->level[size] = node;
        search->masks[size] = new_sources;
        size += new_sources != 0;
    }
    search->level_size = size;
    return size;
}

double *paths_compute_closeness(const struct dataset *dataset, struct path_options options, struct stage stage,
                                GError **error)
{
    /* Searching against the links gives each node its distances to the sources. */
    g_autoptr(Search) search = search_new(dataset, DIRECTION_IN, options);
    g_autofree uint64_t *reached = g_new0(uint64_t, search->node_count), *total = g_new0(uint64_t, search->node_count);
    for (uint32_t first = 0; first < search->source_count; first += SEARCH_BITS) {
        if (!stage_report(stage, (double)first / search->source_count, error))
            return nullptr;
        search_start(search, first, SEARCH_BITS);
        for (uint64_t distance = 1; search_advance(search); distance++) {
            for (size_t i = 0; i < search->level_size; i++) {
                uint64_t sources = __builtin_popcountll(search->masks[i]);
                reached[search->level[i]] += sources;
                total[search->level[i]] += sources * distance;
            }
        }
    }
    g_autofree bool *is_source = g_new0(bool, search->node_count);
    for (uint32_t i = 0; i < search->source_count; i++)
        is_source[search->sources[i]] = true;
    double *scores = g_new0(double, search->node_count);
    for (node_t node = 0; node < search->node_count; node++)
        if (reached[node])
            scores[search->order[node]] = (double)reached[node] / (double)total[node] * (double)reached[node] /
                                          (search->source_count - is_source[node]);
    return scores;
}

/* Brandes' algorithm for WIDE_LANES sources at once. Both passes are sparse_multiply_rows on one level. A level's
 * values are written only after all its sums, so every nonzero neighbor value belongs to the adjacent level. */
struct brandes {
    double *paths;   /* the number of shortest paths, per node and source */
    double *credits; /* (1 + dependency) / paths */
    double *sums;    /* the output of sparse_multiply_rows */
    double *scores;
    node_t *nodes; /* all levels after the sources, concatenated */
    uint16_t *masks;
    size_t *level_starts;
    size_t node_capacity, mask_capacity, level_capacity;
};

/* 1 for each bit that is set, else 0. */
SPECIALIZED void expand_mask(unsigned mask, double *bits)
{
    static const double nibbles[16][4] = {
        {0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0}, {0, 0, 1, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 0},
        {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1}, {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1}};
    EACH_LANE (nibble, WIDE_LANES / 4)
        memcpy(bits + 4 * nibble, nibbles[mask >> 4 * nibble & 15], sizeof *nibbles);
}

VECTORIZED static void accumulate_path_counts(const node_t *nodes, const uint16_t *masks, size_t count,
                                              const double *restrict sums, double *restrict paths)
{
    for (size_t i = 0; i < count; i++) {
        double is_in_level[WIDE_LANES];
        expand_mask(masks[i], is_in_level);
        for (size_t lane = 0; lane < WIDE_LANES; lane++)
            paths[(size_t)nodes[i] * WIDE_LANES + lane] += is_in_level[lane] * sums[i * WIDE_LANES + lane];
    }
}

VECTORIZED static void accumulate_dependencies(const node_t *nodes, const uint16_t *masks, size_t count,
                                               const double *restrict sums, const double *restrict paths,
                                               double *restrict credits, double *restrict scores)
{
    for (size_t i = 0; i < count; i++) {
        double is_in_level[WIDE_LANES], dependency[WIDE_LANES];
        expand_mask(masks[i], is_in_level);
        size_t offset = (size_t)nodes[i] * WIDE_LANES;
        for (size_t lane = 0; lane < WIDE_LANES; lane++) {
            double successor_credit = is_in_level[lane] * sums[i * WIDE_LANES + lane];
            dependency[lane] = successor_credit * paths[offset + lane];
            credits[offset + lane] +=
                successor_credit + is_in_level[lane] / (paths[offset + lane] + (1 - is_in_level[lane]));
        }
        for (size_t lane = 0; lane < 4; lane++)
            dependency[lane] += dependency[lane + 4] + (dependency[lane + 8] + dependency[lane + 12]);
        scores[nodes[i]] += dependency[0] + dependency[1] + (dependency[2] + dependency[3]);
    }
}

/* Returns the number of levels. */
static size_t count_paths(struct brandes *state, struct search *search)
{
    for (size_t i = 0; i < search->level_size; i++)
        state->paths[(size_t)search->level[i] * WIDE_LANES + i] = 1;
    size_t levels = 0;
    for (size_t first = 0; search_advance(search); first += search->level_size) {
        size_t size = search->level_size;
        ARRAY_RESERVE(state->nodes, state->node_capacity, first + size);
        ARRAY_RESERVE(state->masks, state->mask_capacity, first + size);
        ARRAY_RESERVE(state->level_starts, state->level_capacity, levels + 2);
        state->level_starts[++levels] = first + size;
        for (size_t i = 0; i < size; i++) {
            state->nodes[first + i] = search->level[i];
            state->masks[first + i] = search->masks[i];
        }
        sparse_multiply_rows(search->backward ? search->backward : search->forward, search->level, size, WIDE_LANES,
                             state->paths, state->sums);
        accumulate_path_counts(search->level, state->masks + first, size, state->sums, state->paths);
    }
    return levels;
}

static bool add_dependencies(struct brandes *state, struct search *search, struct stage stage, GError **error)
{
    size_t bytes = (size_t)search->node_count * WIDE_LANES * sizeof(double);
    for (uint32_t source = 0; source < search->source_count; source += WIDE_LANES) {
        if (!stage_report(stage, (double)source / search->source_count, error))
            return false;
        memset(state->paths, 0, bytes);
        memset(state->credits, 0, bytes);
        search_start(search, source, WIDE_LANES);
        for (size_t level = count_paths(state, search); level > 0; level--) {
            size_t first = state->level_starts[level - 1], size = state->level_starts[level] - first;
            sparse_multiply_rows(search->forward, state->nodes + first, size, WIDE_LANES, state->credits, state->sums);
            accumulate_dependencies(state->nodes + first, state->masks + first, size, state->sums, state->paths,
                                    state->credits, state->scores);
        }
    }
    for (node_t node = 0; node < search->node_count; node++)
        if (!isfinite(state->scores[node]))
            return error_set(error, ERROR_TOO_LARGE, "two nodes have over 1e308 shortest paths, too many to count");
    return true;
}

double *paths_compute_betweenness(const struct dataset *dataset, struct path_options options, struct stage stage,
                                  GError **error)
{
    g_autoptr(Search) search = search_new(dataset, DIRECTION_OUT, options);
    size_t count = search->node_count, size = count * WIDE_LANES;
    double *memory = g_aligned_alloc0(3 * size + count, sizeof(double), 64); /* so that no node straddles cache lines */
    struct brandes state = {memory, memory + size, memory + 2 * size, memory + 3 * size};
    double *scores = add_dependencies(&state, search, stage, error) ? g_new(double, count) : nullptr;
    double scale = (double)count / search->source_count / (options.directed ? 1 : 2);
    for (node_t node = 0; scores && node < count; node++)
        scores[search->order[node]] = state.scores[node] * scale;
    g_aligned_free(memory);
    g_free(state.nodes);
    g_free(state.masks);
    g_free(state.level_starts);
    return scores;
}
