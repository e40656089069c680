#include "corpus/issue_log.h"

#include <xxhash.h>

#include "base/text.h"

/* Past ISSUES_MAX only nodes of the network are listed, because a site can name any number of out-of-scope URLs. */
constexpr unsigned ISSUES_MAX = 1'000'000;
constexpr size_t REASON_MAX_BYTES = 500;
constexpr unsigned STATE_BITS = 2;

struct issue_log {
    struct journal *journal;
    const struct network *network;
    GHashTable *entries; /* hash of id and kind -> number << STATE_BITS | state */
    uint32_t last_number;
    uint32_t counts[ISSUE_KIND_COUNT][ISSUE_PENDING + 1];
    json_t *dropped_seeds;
};

struct entry {
    uint32_t number; /* 0 if the issue is not listed */
    enum issue_state state;
};

struct issue_log *issue_log_new(struct journal *journal, const struct network *network)
{
    struct issue_log log = {journal, network, g_hash_table_new(nullptr, nullptr), .dropped_seeds = json_object()};
    return g_memdup2(&log, sizeof log);
}

void issue_log_free(struct issue_log *log)
{
    g_hash_table_unref(log->entries);
    json_decref(log->dropped_seeds);
    g_free(log);
}

static void *make_key(const char *id, enum issue_kind kind)
{
    return GSIZE_TO_POINTER(XXH3_64bits_withSeed(id, text_get_prefix_length(id, ID_MAX_BYTES), kind));
}

uint32_t issue_log_count_in_state(const struct issue_log *log, enum issue_kind kind, enum issue_state state)
{
    return log->counts[kind][state];
}

uint32_t issue_log_count(const struct issue_log *log, enum issue_kind kind)
{
    return log->counts[kind][ISSUE_PERMANENT] + log->counts[kind][ISSUE_RETRYABLE] + log->counts[kind][ISSUE_PENDING];
}

static struct entry find_entry(const struct issue_log *log, const char *id, enum issue_kind kind)
{
    size_t value =
        issue_log_count(log, kind) ? GPOINTER_TO_SIZE(g_hash_table_lookup(log->entries, make_key(id, kind))) : 0;
    return (struct entry){value >> STATE_BITS, value & ((1U << STATE_BITS) - 1)};
}

bool issue_log_has(const struct issue_log *log, const char *id, enum issue_kind kind, enum issue_state state)
{
    struct entry entry = find_entry(log, id, kind);
    return entry.number && entry.state == state;
}

bool issue_log_add(struct issue_log *log, const struct fetch_issue *issue, enum issue_state state, uint32_t number)
{
    struct entry listed = find_entry(log, issue->id, issue->kind);
    node_t node = network_find(log->network, issue->id);
    bool replaces = listed.state != state && (state == ISSUE_RETRYABLE || listed.state == ISSUE_PENDING);
    if (listed.number ? !replaces : node == NO_NODE && g_hash_table_size(log->entries) >= ISSUES_MAX)
        return false;

    number = listed.number ? listed.number : number ? number : log->last_number + 1;
    log->last_number = MAX(log->last_number, number);
    log->counts[issue->kind][listed.state] -= listed.number != 0;
    log->counts[issue->kind][state]++;
    g_hash_table_insert(log->entries, make_key(issue->id, issue->kind),
                        GSIZE_TO_POINTER((size_t)number << STATE_BITS | state));

    g_autofree char *reason = text_to_single_line(issue->reason, REASON_MAX_BYTES);
    g_autofree char *id = g_strndup(issue->id, text_get_prefix_length(issue->id, ID_MAX_BYTES));
    journal_add(log->journal, (struct change){CHANGE_ISSUE, node, number, .issue = {id, reason, issue->kind, state}});
    if (node != NO_NODE && issue_drops_node(issue->kind) && log->network->nodes[node].seed &&
        log->network->nodes[node].state == NODE_DROPPED)
        json_object_set_new(log->dropped_seeds, id,
                            json_pack("{ssss}", "kind", issue_kind_get_name(issue->kind), "reason", reason));
    return !listed.number;
}

void issue_log_remove(struct issue_log *log, const char *id, enum issue_kind kind)
{
    struct entry entry = find_entry(log, id, kind);
    if (!entry.number)
        return;
    g_hash_table_remove(log->entries, make_key(id, kind));
    log->counts[kind][entry.state]--;
    journal_add(log->journal, (struct change){CHANGE_ISSUE_REMOVED, NO_NODE, entry.number});
    if (issue_drops_node(kind))
        json_object_del(log->dropped_seeds, id);
}

void issue_log_remove_failures(struct issue_log *log, const char *id)
{
    for (enum issue_kind kind = 0; issue_drops_node(kind); kind++)
        issue_log_remove(log, id, kind);
}

const json_t *issue_log_get_dropped_seeds(const struct issue_log *log)
{
    return log->dropped_seeds;
}
