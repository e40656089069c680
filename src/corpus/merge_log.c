#include "corpus/merge_log.h"

struct merge_log {
    struct journal *journal;
    struct duplicate_index *index;
    GArray *merges;
    GHashTable *pairs;   /* both nodes -> index in `merges`, plus one */
    GHashTable *members; /* survivor -> GSList of the nodes merged into it */
    uint32_t duplicate_count, possible_count;
};

struct merge_log *merge_log_new(struct journal *journal)
{
    struct merge_log log = {journal, duplicate_index_new(), g_array_new(FALSE, FALSE, sizeof(struct merge)),
                            g_hash_table_new(nullptr, nullptr),
                            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_slist_free)};
    return g_memdup2(&log, sizeof log);
}

void merge_log_free(struct merge_log *log)
{
    duplicate_index_free(log->index);
    g_array_unref(log->merges);
    g_hash_table_unref(log->pairs);
    g_hash_table_unref(log->members);
    g_free(log);
}

void merge_log_index_record(struct merge_log *log, node_t node, const json_t *attrs, GArray *matches)
{
    if (attrs_get(attrs, "title") || attrs_get(attrs, "doi") || attrs_get(attrs, "pmid"))
        duplicate_index_add(log->index, node, attrs, matches);
}

void merge_log_find_matches(const struct merge_log *log, const json_t *attrs, GArray *matches)
{
    duplicate_index_find(log->index, attrs, matches);
}

/* GLib hashes only the low half of a pointer, so both nodes go into it. */
static void *make_pair_key(node_t node, node_t other)
{
    return GSIZE_TO_POINTER((size_t)MIN(node, other) << 32 | (uint32_t)(node + other));
}

const struct merge *merge_log_find_merge(const struct merge_log *log, node_t node, node_t other)
{
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(log->pairs, make_pair_key(node, other)));
    return number ? &g_array_index(log->merges, struct merge, number - 1) : nullptr;
}

/* Adds the merge to the counts and the member lists if `sign` is 1, and removes it if `sign` is -1. */
static void count_merge(struct merge_log *log, const struct merge *merge, int sign)
{
    if (merge->state == MERGE_POSSIBLE)
        log->possible_count += sign;
    if (merge->state != MERGE_APPLIED)
        return;
    if (merge->kind == MERGE_DUPLICATE || merge->kind == MERGE_ALIAS)
        log->duplicate_count += sign;
    void *survivor = GUINT_TO_POINTER(merge->survivor), *members = nullptr;
    g_hash_table_steal_extended(log->members, survivor, nullptr, &members);
    members = sign > 0 ? g_slist_prepend(members, GUINT_TO_POINTER(merge->copy))
                       : g_slist_remove(members, GUINT_TO_POINTER(merge->copy));
    g_hash_table_insert(log->members, survivor, members);
}

void merge_log_set_merge(struct merge_log *log, struct merge merge)
{
    void *key = make_pair_key(merge.copy, merge.survivor);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(log->pairs, key));
    if (number) {
        count_merge(log, &g_array_index(log->merges, struct merge, number - 1), -1);
        g_array_index(log->merges, struct merge, number - 1) = merge;
    } else {
        number = g_array_append_val(log->merges, merge)->len;
        g_hash_table_insert(log->pairs, key, GUINT_TO_POINTER(number));
    }
    count_merge(log, &merge, 1);
    if (merge.state != MERGE_POSSIBLE)
        duplicate_index_set_same(log->index, merge.copy, merge.survivor, merge.state == MERGE_APPLIED);
    journal_add(log->journal, (struct change){CHANGE_MERGE, merge.copy, number, .merge = merge});
}

const GArray *merge_log_get_merges(const struct merge_log *log)
{
    return log->merges;
}

void merge_log_list_members(const struct merge_log *log, node_t survivor, GArray *merges)
{
    for (unsigned next = merges->len;; survivor = g_array_index(merges, struct merge, next++).copy) {
        for (GSList *item = g_hash_table_lookup(log->members, GUINT_TO_POINTER(survivor)); item; item = item->next)
            g_array_append_vals(merges, merge_log_find_merge(log, GPOINTER_TO_UINT(item->data), survivor), 1);
        if (next == merges->len)
            return;
    }
}

uint32_t merge_log_count_duplicates(const struct merge_log *log)
{
    return log->duplicate_count;
}

uint32_t merge_log_count_possible(const struct merge_log *log)
{
    return log->possible_count;
}
