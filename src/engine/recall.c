#include "engine/recall.h"

#include "base/statistics.h"
#include "engine/source_set.h"

constexpr uint32_t CURVE_POINTS = 1000;

struct known_target {
    char *id;    /* as a node id, or nullptr */
    node_t node; /* that matches its attributes, or NO_NODE */
    bool is_certain_match;
    bool has_only_title; /* so no match can be certain */
};

struct recall {
    const struct network *network;
    GArray *known_targets;
    struct duplicate_index *index; /* of the known targets */
    int64_t graph_target_count;
};

static bool is_listed_already(const struct recall *recall, const json_t *attrs)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    duplicate_index_find(recall->index, attrs, matches);
    return matches->len && g_array_index(matches, struct duplicate_match, 0).is_certain;
}

struct recall *recall_new(const struct engine *engine)
{
    struct recall recall = {engine->network, g_array_new(FALSE, FALSE, sizeof(struct known_target)),
                            duplicate_index_new(), -1};
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(engine->spec->json, "known_targets"), index, item) {
        g_auto(RecordReference) reference = record_reference_read(item);
        uint8_t source;
        g_autofree char *id =
            reference.id ? source_set_normalize(engine->sources, reference.id, &source, nullptr) : nullptr;
        id = id ? id : g_steal_pointer(&reference.id);
        if ((id ? g_hash_table_contains(ids, id) : !json_object_size(reference.attrs)) ||
            is_listed_already(&recall, reference.attrs))
            continue;
        if (id)
            g_hash_table_add(ids, id);
        duplicate_index_add(recall.index, recall.known_targets->len, reference.attrs, nullptr);
        bool has_only_title = !json_object_get(reference.attrs, "doi") && !json_object_get(reference.attrs, "pmid");
        struct known_target target = {g_steal_pointer(&id), NO_NODE, .has_only_title = has_only_title};
        g_array_append_val(recall.known_targets, target);
    }
    return g_memdup2(&recall, sizeof recall);
}

void recall_free(struct recall *recall)
{
    ARRAY_FOREACH (struct known_target, target, recall->known_targets)
        g_free(target->id);
    g_array_unref(recall->known_targets);
    duplicate_index_free(recall->index);
    g_free(recall);
}

void recall_match_record(struct recall *recall, node_t node, const json_t *attrs)
{
    if (!recall->known_targets->len)
        return;
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    duplicate_index_find(recall->index, attrs, matches);
    ARRAY_FOREACH (struct duplicate_match, match, matches) {
        struct known_target *target = &g_array_index(recall->known_targets, struct known_target, match->record);
        bool is_unmatched = target->node == NO_NODE || recall->network->nodes[target->node].state == NODE_DROPPED;
        if (match->is_certain ? is_unmatched || !target->is_certain_match : is_unmatched && target->has_only_title) {
            target->node = node;
            target->is_certain_match = match->is_certain;
        }
    }
}

int64_t recall_get_graph_targets(const struct recall *recall)
{
    return recall->graph_target_count;
}

void recall_set_graph_targets(struct recall *recall, int64_t count)
{
    recall->graph_target_count = count;
}

/* What the count of found targets is divided by. */
struct basis {
    const char *name; /* nullptr if there is none */
    int64_t total;
    GArray *found_steps; /* of the known targets that were found; nullptr for other bases */
};

static node_t find_known_target(const struct network *network, const struct known_target *target)
{
    node_t node = target->id ? network_find(network, target->id) : NO_NODE;
    bool is_usable = node != NO_NODE && network->nodes[node].state != NODE_DROPPED;
    return is_usable || target->node == NO_NODE ? node : network_resolve_merges(network, target->node);
}

static struct basis get_basis(const struct engine *engine)
{
    const struct recall *recall = engine->recall;
    if (engine->spec->total_targets)
        return (struct basis){"total_targets", engine->spec->total_targets};
    if (recall->graph_target_count >= 0 && !corpus_count_imported(engine->corpus))
        return (struct basis){"graph", recall->graph_target_count};
    if (!recall->known_targets->len)
        return (struct basis){};

    struct basis basis = {"known_targets", 0, g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    ARRAY_FOREACH (struct known_target, target, recall->known_targets) {
        node_t node = find_known_target(engine->network, target);
        const struct node *node_data = node == NO_NODE ? nullptr : get_node(engine, node);
        if (node_data && (node_data->seed || node_data->state == NODE_PRIOR ||
                          screening_get_decisions(engine->screening, node).reviewer_author == AUTHOR_FILE))
            continue;
        basis.total++;
        if (node_data && node_data->step && node_data->label != LABEL_OTHER)
            g_array_append_val(basis.found_steps, node_data->step);
    }
    return basis;
}

static json_t *get_fraction(const struct basis *basis, double found_count)
{
    return basis->total ? json_real(MIN(found_count / (double)basis->total, 1)) : json_null();
}

void recall_write_status(const struct engine *engine, json_t *status)
{
    struct basis basis = get_basis(engine);
    g_autoptr(GArray) found_steps = basis.found_steps;
    json_int_t found_count =
        found_steps ? found_steps->len : screening_get_label_count(engine->screening, LABEL_TARGET);
    json_t *counts = basis.name
                         ? json_pack("{sIsIso}", "found", found_count, "of", (json_int_t)basis.total, "interval",
                                     get_wilson_interval((double)found_count, found_steps ? (double)basis.total : 0))
                         : json_null();
    json_object_update_new(status, json_pack("{soss?so}", "recall", get_fraction(&basis, (double)found_count),
                                             "recall_basis", basis.name, "recall_counts", counts));
}

json_t *recall_get_curve(const struct engine *engine)
{
    struct basis basis = get_basis(engine);
    g_autoptr(GArray) found_steps = basis.found_steps;
    uint32_t step_count = engine->network->step_count, stride = (step_count + CURVE_POINTS - 1) / CURVE_POINTS;
    g_autofree uint8_t *known_counts = g_new0(uint8_t, step_count + 1);
    for (unsigned i = 0; found_steps && i < found_steps->len; i++)
        known_counts[g_array_index(found_steps, uint32_t, i)]++;

    json_t *points = json_array();
    for (uint32_t step = 1, target_count = 0, known_count = 0; step <= step_count; step++) {
        target_count += get_final_label(engine, engine->network->steps[step - 1]) == LABEL_TARGET;
        known_count += known_counts[step];
        if (step % stride == 0 || step == step_count)
            json_array_append_new(points, json_pack("{sisiso}", "fetched", step, "targets", target_count, "recall",
                                                    get_fraction(&basis, found_steps ? known_count : target_count)));
    }
    return json_pack("{soss?}", "points", points, "recall_basis", basis.name);
}
