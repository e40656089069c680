/* Blocking: each record is indexed under a few keys, and is compared only with the records that share one. */
#include "dedupe/duplicate_index.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/array.h"
#include "dedupe/rules.h"

constexpr size_t MAX_KEYS = 7;
constexpr size_t TITLE_KEY_BYTES = 14;
/* These bound the time of one call when thousands of records share a key or a cluster. */
constexpr size_t MAX_CANDIDATES_PER_KEY = 50;
constexpr size_t MAX_CHAIN_STEPS = 1000;
constexpr size_t MAX_COMPARED_MEMBERS = 30;

struct record_entry {
    struct fingerprint *fingerprint; /* nullptr if the record was not added */
    uint32_t cluster;                /* the lowest record number in it */
    uint32_t next_member;            /* a circular list */
};

struct posting {
    uint32_t key, record;
    uint32_t next; /* in its bucket; postings count from 1, and 0 ends the chain */
};

struct duplicate_index {
    struct record_entry *records;
    size_t record_count, record_capacity;
    struct posting *postings;
    size_t posting_count, posting_capacity;
    uint32_t *buckets;
    uint32_t bucket_mask;
    GHashTable *split_pairs; /* a set of uint64_t */
    uint64_t seed;
};

struct candidate {
    uint32_t record, cluster;
    enum match_level level;
};

struct key_list {
    uint32_t keys[MAX_KEYS];
    size_t count;
};

struct duplicate_index *duplicate_index_new(void)
{
    struct duplicate_index *index = g_new0(struct duplicate_index, 1);
    index->posting_count = 1;
    index->bucket_mask = 63;
    index->buckets = g_new0(uint32_t, index->bucket_mask + 1);
    index->split_pairs = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr);
    index->seed = (uint64_t)g_random_int() << 32 | g_random_int();
    return index;
}

void duplicate_index_free(struct duplicate_index *index)
{
    if (!index)
        return;
    for (size_t record = 0; record < index->record_count; record++)
        g_free(index->records[record].fingerprint);
    g_free(index->records);
    g_free(index->postings);
    g_free(index->buckets);
    g_hash_table_unref(index->split_pairs);
    g_free(index);
}

static void reserve_record(struct duplicate_index *index, uint32_t record)
{
    ARRAY_RESERVE(index->records, index->record_capacity, (size_t)record + 1);
    for (; index->record_count <= record; index->record_count++)
        index->records[index->record_count] = (struct record_entry){nullptr, index->record_count, index->record_count};
}

static void add_key(struct key_list *list, uint64_t seed, const char *text, size_t length, uint64_t number)
{
    list->keys[list->count++] = XXH3_64bits_withSeed(text, length, seed ^ number);
}

static struct key_list make_keys(const struct fingerprint *fingerprint, uint64_t seed)
{
    char title[FINGERPRINT_TITLE_BYTES];
    size_t length = 0;
    for (const char *cursor = fingerprint->title; *cursor; cursor++)
        if (*cursor != ' ')
            title[length++] = *cursor;
    size_t part_length = MIN(length, TITLE_KEY_BYTES);
    uint64_t author = fingerprint->authors[0][0], page = (uint64_t)fingerprint->first_page << 32;
    bool is_generic = fingerprint->specific_word_count < 2;

    struct key_list list = {};
    if (fingerprint->doi_hash)
        add_key(&list, seed, "D", 1, fingerprint->doi_hash);
    if (fingerprint->pmid)
        add_key(&list, seed, "P", 1, fingerprint->pmid);
    if (length)
        add_key(&list, seed, title, length, is_generic ? (uint64_t)fingerprint->issue << 32 | fingerprint->volume : 0);
    if (!is_generic && author) {
        add_key(&list, seed, title, part_length, author);
        add_key(&list, seed, title + length - part_length, part_length, author);
    }
    if (page && author)
        add_key(&list, seed, "A", 1, page | author);
    if (page && length)
        add_key(&list, seed, title, part_length / 2, page | fingerprint->volume);
    return list;
}

static void link_posting(struct duplicate_index *index, uint32_t number)
{
    uint32_t *bucket = &index->buckets[index->postings[number].key & index->bucket_mask];
    index->postings[number].next = *bucket;
    *bucket = number;
}

static void add_posting(struct duplicate_index *index, uint32_t key, uint32_t record)
{
    if (index->posting_count > index->bucket_mask) {
        g_free(index->buckets);
        index->bucket_mask = index->bucket_mask * 2 + 1;
        index->buckets = g_new0(uint32_t, (size_t)index->bucket_mask + 1);
        for (uint32_t number = 1; number < index->posting_count; number++)
            link_posting(index, number);
    }
    ARRAY_RESERVE(index->postings, index->posting_capacity, index->posting_count + 1);
    index->postings[index->posting_count] = (struct posting){key, record};
    link_posting(index, index->posting_count++);
}

static bool contains_number(const uint32_t *numbers, size_t count, uint32_t number)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static uint64_t make_pair_key(uint32_t a, uint32_t b)
{
    return (uint64_t)MIN(a, b) << 32 | MAX(a, b);
}

/* The other members of the cluster of `record` follow it. Returns their number, `record` included. */
static size_t list_members(const struct duplicate_index *index, uint32_t record, uint32_t *members)
{
    size_t count = 0;
    do
        members[count++] = record;
    while (count < MAX_COMPARED_MEMBERS && (record = index->records[record].next_member) != members[0]);
    return count;
}

static bool conflicts_with_cluster(const struct duplicate_index *index, uint32_t record,
                                   const struct fingerprint *other)
{
    uint32_t members[MAX_COMPARED_MEMBERS];
    for (size_t i = list_members(index, record, members); other && i-- > 0;) {
        const struct fingerprint *member = index->records[members[i]].fingerprint;
        if (member && rules_evaluate_pair(member, other).has_conflict)
            return true;
    }
    return false;
}

static bool has_split_pair(const struct duplicate_index *index, uint32_t a, uint32_t b)
{
    if (!g_hash_table_size(index->split_pairs))
        return false;
    uint32_t a_members[MAX_COMPARED_MEMBERS], b_members[MAX_COMPARED_MEMBERS];
    size_t a_count = list_members(index, a, a_members), b_count = list_members(index, b, b_members);
    for (size_t i = 0; i < a_count; i++)
        for (size_t j = 0; j < b_count; j++)
            if (g_hash_table_contains(index->split_pairs, &(uint64_t){make_pair_key(a_members[i], b_members[j])}))
                return true;
    return false;
}

static bool has_cluster_conflict(const struct duplicate_index *index, uint32_t a, uint32_t b)
{
    uint32_t members[MAX_COMPARED_MEMBERS];
    for (size_t i = list_members(index, a, members); i-- > 0;)
        if (conflicts_with_cluster(index, b, index->records[members[i]].fingerprint))
            return true;
    return has_split_pair(index, a, b);
}

static bool is_better_candidate(struct candidate a, struct candidate b)
{
    return a.level != b.level ? a.level > b.level : a.record < b.record;
}

/* Keeps the best candidate of each cluster, in order of quality. */
static size_t insert_candidate(struct candidate *candidates, size_t count, struct candidate candidate)
{
    size_t position = 0;
    while (position < count && candidates[position].cluster != candidate.cluster)
        position++;
    if (position < count && !is_better_candidate(candidate, candidates[position]))
        return count;
    count += position == count;
    for (; position > 0 && is_better_candidate(candidate, candidates[position - 1]); position--)
        candidates[position] = candidates[position - 1];
    candidates[position] = candidate;
    return count;
}

/* `own` is the record that has this fingerprint, or nullptr. */
static size_t find_candidates(const struct duplicate_index *index, const struct fingerprint *fingerprint,
                              const struct key_list *keys, const uint32_t *own, struct candidate *candidates)
{
    uint32_t compared[MAX_KEYS * MAX_CANDIDATES_PER_KEY];
    size_t compared_count = 0, count = 0;
    for (size_t i = 0; i < keys->count; i++) {
        uint32_t number = index->buckets[keys->keys[i] & index->bucket_mask];
        for (size_t step = 0, hit_count = 0; number && step < MAX_CHAIN_STEPS && hit_count < MAX_CANDIDATES_PER_KEY;
             step++, number = index->postings[number].next) {
            if (index->postings[number].key != keys->keys[i])
                continue;
            hit_count++;
            uint32_t record = index->postings[number].record;
            const struct record_entry *entry = &index->records[record];
            if (contains_number(compared, compared_count, record) ||
                (own && entry->cluster == index->records[*own].cluster))
                continue;
            compared[compared_count++] = record;
            enum match_level level = rules_evaluate_pair(entry->fingerprint, fingerprint).level;
            if (level != MATCH_NONE && !(own && has_split_pair(index, *own, record)))
                count = insert_candidate(candidates, count, (struct candidate){record, entry->cluster, level});
        }
    }
    return count;
}

static void append_matches(const struct duplicate_index *index, const struct fingerprint *fingerprint,
                           const struct key_list *keys, const uint32_t *own, GArray *matches)
{
    struct candidate candidates[MAX_KEYS * MAX_CANDIDATES_PER_KEY];
    bool is_certain[G_N_ELEMENTS(candidates)];
    size_t count = find_candidates(index, fingerprint, keys, own, candidates), certain_count = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t record = candidates[i].record;
        if (candidates[i].level > MATCH_POSSIBLE &&
            (own ? has_cluster_conflict(index, *own, record) : conflicts_with_cluster(index, record, fingerprint)))
            candidates[i].level = MATCH_POSSIBLE;
        is_certain[i] = candidates[i].level > MATCH_POSSIBLE;
        /* Of two distinct papers that both match, the better match wins. With equal evidence neither does. */
        for (size_t j = 0; j < i && is_certain[i]; j++) {
            if (candidates[j].level > MATCH_POSSIBLE && has_cluster_conflict(index, candidates[j].record, record)) {
                is_certain[i] = false;
                is_certain[j] &= candidates[j].level > candidates[i].level;
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        g_array_insert_vals(matches, is_certain[i] ? matches->len - (i - certain_count++) : matches->len,
                            &(struct duplicate_match){candidates[i].record, is_certain[i]}, 1);
}

void duplicate_index_add(struct duplicate_index *index, uint32_t record, const json_t *attrs, GArray *matches)
{
    reserve_record(index, record);
    g_autofree struct fingerprint *previous = index->records[record].fingerprint;
    struct fingerprint *fingerprint = index->records[record].fingerprint = fingerprint_new(attrs);
    struct key_list keys = make_keys(fingerprint, index->seed);
    for (size_t i = 0; i < keys.count; i++)
        __builtin_prefetch(&index->buckets[keys.keys[i] & index->bucket_mask]);
    if (matches)
        append_matches(index, fingerprint, &keys, &record, matches);
    /* The postings of replaced fields stay: they only cost a comparison. */
    struct key_list old_keys = previous ? make_keys(previous, index->seed) : (struct key_list){};
    for (size_t i = 0; i < keys.count; i++)
        if (!contains_number(old_keys.keys, old_keys.count, keys.keys[i]))
            add_posting(index, keys.keys[i], record);
}

void duplicate_index_find(const struct duplicate_index *index, const json_t *attrs, GArray *matches)
{
    g_autofree struct fingerprint *fingerprint = fingerprint_new(attrs);
    struct key_list keys = make_keys(fingerprint, index->seed);
    append_matches(index, fingerprint, &keys, nullptr, matches);
}

static void set_cluster(struct duplicate_index *index, uint32_t record, uint32_t cluster)
{
    for (; index->records[record].cluster != cluster; record = index->records[record].next_member)
        index->records[record].cluster = cluster;
}

static void merge_clusters(struct duplicate_index *index, uint32_t a, uint32_t b)
{
    uint32_t cluster = MIN(index->records[a].cluster, index->records[b].cluster),
             after_a = index->records[a].next_member;
    set_cluster(index, a, cluster);
    set_cluster(index, b, cluster);
    index->records[a].next_member = index->records[b].next_member;
    index->records[b].next_member = after_a;
}

static void remove_from_cluster(struct duplicate_index *index, uint32_t record)
{
    uint32_t last = index->records[record].next_member, lowest = last;
    while (index->records[last].next_member != record) {
        last = index->records[last].next_member;
        lowest = MIN(lowest, last);
    }
    index->records[last].next_member = index->records[record].next_member;
    set_cluster(index, last, lowest);
    index->records[record].cluster = index->records[record].next_member = record;
}

void duplicate_index_set_same(struct duplicate_index *index, uint32_t record, uint32_t other, bool is_same)
{
    if (record == other)
        return;
    reserve_record(index, MAX(record, other));
    uint64_t pair = make_pair_key(record, other);
    bool is_merged = index->records[record].cluster == index->records[other].cluster;
    if (is_same)
        g_hash_table_remove(index->split_pairs, &pair);
    else
        g_hash_table_add(index->split_pairs, g_memdup2(&pair, sizeof pair));
    if (is_same && !is_merged)
        merge_clusters(index, record, other);
    else if (!is_same && is_merged)
        remove_from_cluster(index, record);
}

uint32_t duplicate_index_get_cluster(const struct duplicate_index *index, uint32_t record)
{
    return record < index->record_count ? index->records[record].cluster : record;
}
