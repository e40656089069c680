/* A complete graph in memory: read from files, generated, or copied from a session. Once finished it never changes,
 * so threads may share it. */
#pragma once

#include <glib.h>

#include "graph/network.h"

struct dataset {
    uint32_t node_count;
    size_t edge_count; /* directed, without repeats or loops */

    /* Once finished: node u's neighbors, in either direction, are neighbors[offsets[u] .. offsets[u + 1]),
     * in ascending order. directions[i] is the enum direction of that edge, relative to u. */
    size_t *offsets;
    node_t *neighbors;
    uint8_t *directions;

    GPtrArray *columns; /* the attributes' names; id and text are not among them */

    /* Private to dataset.c. */
    struct idmap *ids;
    GStringChunk *strings;
    GPtrArray *texts, *cells;
    GArray *edges;
};

struct dataset *dataset_new(void);
struct dataset *dataset_ref(const struct dataset *dataset);
void dataset_unref(struct dataset *dataset);
typedef struct dataset Dataset;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dataset, dataset_unref)

/* Building. Adding an id or a column again returns its index. Strings are copied, and must be valid UTF-8. */
node_t dataset_add_node(struct dataset *dataset, const char *id);
uint32_t dataset_add_column(struct dataset *dataset, const char *name);
void dataset_set_text(struct dataset *dataset, node_t node, const char *text);
void dataset_set_cell(struct dataset *dataset, node_t node, uint32_t column, const char *value);
/* Adds a copy of the column under `name`. Another column with that name is renamed to "source_" + name. */
void dataset_copy_column(struct dataset *dataset, uint32_t column, const char *name);
/* Makes the column's values the ids. Returns false, and changes nothing, unless each node has a distinct value. */
bool dataset_replace_ids(struct dataset *dataset, uint32_t column);
void dataset_add_edge(struct dataset *dataset, node_t source, node_t target);
void dataset_finish(struct dataset *dataset);

/* NO_NODE if unknown. */
node_t dataset_find(const struct dataset *dataset, const char *id);
const char *dataset_get_id(const struct dataset *dataset, node_t node);
/* nullptr if empty. */
const char *dataset_get_text(const struct dataset *dataset, node_t node);
/* Ignores case; -1 if unknown. */
int dataset_find_column(const struct dataset *dataset, const char *name);
/* nullptr if empty; `|` separates several values. */
const char *dataset_get_cell(const struct dataset *dataset, node_t node, uint32_t column);
/* Whether `value` is the cell, or one of its values. */
bool dataset_cell_contains(const struct dataset *dataset, node_t node, uint32_t column, const char *value);

static inline uint32_t dataset_get_degree(const struct dataset *dataset, node_t node)
{
    return (uint32_t)(dataset->offsets[node + 1] - dataset->offsets[node]);
}
