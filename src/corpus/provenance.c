#include "corpus/provenance.h"

#include "base/array.h"

struct origin_entry {
    struct origin origin;
    GArray *members;
    GHashTable *member_set;
};

struct provenance {
    struct journal *journal;
    GArray *entries;
    uint32_t state_counts[ORIGIN_INCOMPLETE + 1];
};

struct provenance *provenance_new(struct journal *journal)
{
    struct provenance provenance = {journal, g_array_new(FALSE, FALSE, sizeof(struct origin_entry))};
    return g_memdup2(&provenance, sizeof provenance);
}

void provenance_free(struct provenance *provenance)
{
    ARRAY_FOREACH (struct origin_entry, entry, provenance->entries) {
        g_free((char *)entry->origin.name);
        g_array_unref(entry->members);
        g_hash_table_unref(entry->member_set);
    }
    g_array_unref(provenance->entries);
    g_free(provenance);
}

static struct origin_entry *get_entry(const struct provenance *provenance, uint32_t number)
{
    return &g_array_index(provenance->entries, struct origin_entry, number - 1);
}

uint32_t provenance_add_origin(struct provenance *provenance, struct origin origin)
{
    origin.name = g_strdup(origin.name);
    struct origin_entry entry = {origin, g_array_new(FALSE, FALSE, sizeof(node_t)), g_hash_table_new(nullptr, nullptr)};
    uint32_t number = g_array_append_val(provenance->entries, entry)->len;
    provenance->state_counts[origin.state]++;
    journal_add(provenance->journal, (struct change){CHANGE_ORIGIN, NO_NODE, number, .origin = origin});
    return number;
}

uint32_t provenance_count_origins(const struct provenance *provenance)
{
    return provenance->entries->len;
}

const struct origin *provenance_get_origin(const struct provenance *provenance, uint32_t number)
{
    return &get_entry(provenance, number)->origin;
}

void provenance_update_origin(struct provenance *provenance, uint32_t number, enum origin_state state,
                              int64_t hit_count)
{
    struct origin *origin = &get_entry(provenance, number)->origin;
    provenance->state_counts[origin->state]--;
    provenance->state_counts[state]++;
    origin->state = state;
    origin->hit_count = hit_count;
    journal_add(provenance->journal, (struct change){CHANGE_ORIGIN, NO_NODE, number, .origin = *origin});
}

uint32_t provenance_count_in_state(const struct provenance *provenance, enum origin_state state)
{
    return provenance->state_counts[state];
}

void provenance_add_member(struct provenance *provenance, uint32_t number, node_t node)
{
    struct origin_entry *entry = get_entry(provenance, number);
    if (!g_hash_table_add(entry->member_set, GUINT_TO_POINTER(node)))
        return;
    g_array_append_val(entry->members, node);
    journal_add(provenance->journal, (struct change){CHANGE_ORIGIN_MEMBER, node, number});
}

bool provenance_has_member(const struct provenance *provenance, uint32_t number, node_t node)
{
    return g_hash_table_contains(get_entry(provenance, number)->member_set, GUINT_TO_POINTER(node));
}

const GArray *provenance_get_members(const struct provenance *provenance, uint32_t number)
{
    return get_entry(provenance, number)->members;
}
