/* Which records are the same work: merges that were applied, possible ones, and those that the user rejected. */
#pragma once

#include "dedupe/duplicate_index.h"
#include "journal/journal.h"

struct merge_log;

struct merge_log *merge_log_new(struct journal *journal);
void merge_log_free(struct merge_log *log);

/* Makes a record available for matching. `matches` receives struct duplicate_match; it is nullptr when restoring. */
void merge_log_index_record(struct merge_log *log, node_t node, const json_t *attrs, GArray *matches);
void merge_log_find_matches(const struct merge_log *log, const json_t *attrs, GArray *matches);

/* Adds the merge of a pair of nodes, or replaces that pair's earlier one. */
void merge_log_set_merge(struct merge_log *log, struct merge merge);
/* The pair in either order, or nullptr. It is valid until the next change. */
const struct merge *merge_log_find_merge(const struct merge_log *log, node_t node, node_t other);
/* All of struct merge, in order of arrival. */
const GArray *merge_log_get_merges(const struct merge_log *log);
/* Appends the applied merges that lead to `survivor`, directly or through other copies, as struct merge. */
void merge_log_list_members(const struct merge_log *log, node_t survivor, GArray *merges);
/* Applied merges of kind MERGE_DUPLICATE or MERGE_ALIAS. */
uint32_t merge_log_count_duplicates(const struct merge_log *log);
uint32_t merge_log_count_possible(const struct merge_log *log);
