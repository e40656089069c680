/* Merges the nodes that are one work, and splits them again. A copy keeps its own record, links and decisions; its
 * survivor gets its links, its role as a seed and, if it has none, its label. */
#pragma once

#include "engine/components.h"

/* Merges two nodes that are not merged, and returns the survivor. `preferred` is a node whose record is arriving, or
 * NO_NODE. Only the user's choice merges two fetched nodes, or two that the user has split. */
node_t merger_merge(const struct engine *engine, node_t node, node_t other, enum merge_kind kind, node_t preferred);
/* Merges the node with its certain duplicates, and lists its possible ones. Returns the survivor. */
node_t merger_match_record(const struct engine *engine, node_t node, const json_t *attrs, bool is_preferred);
/* Whether two nodes of one source can be copies on the strength of these attributes: equal titles are not enough. */
bool attrs_are_bibliographic(const json_t *attrs);
/* Makes a stored record available to later matches. */
void merger_index_record(const struct engine *engine, node_t node, const json_t *attrs);
/* Gives a node what its record lacks, such as an abstract, from a source's record of the same work. */
void merger_complete_record(const struct engine *engine, node_t node, struct record record);

/* The user's decision on two nodes, either of which may be a copy. */
void merger_set_same(const struct engine *engine, node_t node, node_t other, bool is_same);
/* Whether the merge is a possible one that still needs a decision. */
bool merger_is_undecided(const struct engine *engine, const struct merge *merge);
/* Whether the merge is applied, and its copy has another reviewer's label than the merged record. */
bool merger_has_conflict(const struct engine *engine, const struct merge *merge);
