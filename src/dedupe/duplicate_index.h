/* An incremental index that finds the records which describe the same publication.
 *
 * Records are numbered by the caller. `attrs` is an object with any of title, authors, year, venue, volume, issue,
 * pages, type, doi and pmid. The index never merges by itself: the caller reports each merge. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdint.h>

struct duplicate_match {
    uint32_t record;
    bool is_certain;
};

struct duplicate_index;

struct duplicate_index *duplicate_index_new(void);
void duplicate_index_free(struct duplicate_index *index);
typedef struct duplicate_index DuplicateIndex;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DuplicateIndex, duplicate_index_free)

/* Adds `record`, or replaces its fields if it was added before. Unless `matches` is nullptr, appends one
 * struct duplicate_match for each other cluster that matches, the best first. A match is certain only if no member of
 * either cluster contradicts it, and the certain matches do not contradict one another: all of them can be merged. */
void duplicate_index_add(struct duplicate_index *index, uint32_t record, const json_t *attrs, GArray *matches);

/* Appends the matches of a record without adding it. */
void duplicate_index_find(const struct duplicate_index *index, const json_t *attrs, GArray *matches);

/* Reports a merge of the two records' clusters, or a split. A split takes `record` out of the cluster of `other`, whose
 * remaining members stay together; the two clusters then match no more. Neither record needs to have been added. */
void duplicate_index_set_same(struct duplicate_index *index, uint32_t record, uint32_t other, bool is_same);

/* The lowest record number in the cluster of `record`. */
uint32_t duplicate_index_get_cluster(const struct duplicate_index *index, uint32_t record);
