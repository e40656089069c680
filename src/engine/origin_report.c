/* Where a session's records came from: the yield of each origin, the seeds, and the clusters of duplicates. */
#include "engine/origin_report.h"

#include "engine/admission.h"
#include "engine/engine.h"
#include "engine/merger.h"
#include "engine/source_set.h"

static const char *const origin_kind_names[] = {"file", "query", "generated_query"};

static GArray *new_node_array(void)
{
    return g_array_new(FALSE, FALSE, sizeof(node_t));
}

/* The node and the copies that are merged into it. */
static GArray *list_cluster(const struct engine *engine, node_t node)
{
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(struct merge));
    GArray *nodes = g_array_append_val(new_node_array(), node);
    merge_log_list_members(engine->merge_log, node, merges);
    ARRAY_FOREACH (struct merge, merge, merges)
        g_array_append_val(nodes, merge->copy);
    return nodes;
}

bool is_reached_by_link(const struct engine *engine, node_t node)
{
    const struct node *node_data = get_node(engine, node);
    if (node_data->state == NODE_SEEN || node_data->state == NODE_PRIOR || !source_set_get_count(engine->sources))
        return false;
    if (node_data->parent != NO_NODE)
        return true;
    for (uint32_t i = 0; !node_data->seed && i < node_data->degree; i++)
        if (admission_may_expand(engine, node_data->links[i].node))
            return true;
    return false;
}

/* The source through whose links the node counts as found. */
static uint8_t get_link_source(const struct engine *engine, node_t node)
{
    uint8_t source = corpus_get_info(engine->corpus, node).source;
    return source == NO_SOURCE ? 0 : source;
}

json_t *engine_get_node_origins(const struct engine *engine, node_t node)
{
    json_t *origins = json_array();
    g_autoptr(GArray) cluster = list_cluster(engine, node);
    for (uint32_t number = 1; number <= provenance_count_origins(engine->provenance); number++) {
        const struct origin *origin = provenance_get_origin(engine->provenance, number);
        bool is_member = false;
        ARRAY_FOREACH (node_t, member, cluster)
            is_member |= provenance_has_member(engine->provenance, number, *member);
        if (is_member)
            json_array_append_new(origins,
                                  json_pack("{ssss}", "kind", origin_kind_names[origin->kind], "name", origin->name));
    }
    if (get_node(engine, node)->seed)
        json_array_append_new(origins, json_pack("{ssss}", "kind", "seeds", "name", "seeds"));
    if (is_reached_by_link(engine, node))
        json_array_append_new(origins, json_pack("{ssss}", "kind", "links", "name",
                                                 source_set_get_name(engine->sources, get_link_source(engine, node))));
    return origins;
}

/* One row of the yield table. */
struct yield_row {
    json_t *fields;
    GArray *nodes;
    uint8_t source; /* or NO_SOURCE */
};

static void add_row(GArray *rows, const struct engine *engine, const char *kind, const char *name, uint8_t source,
                    GArray *nodes)
{
    json_t *fields = json_pack("{ss ss ss? sn sn ss}", "kind", kind, "name", name, "source",
                               source_set_get_name(engine->sources, source), "at", "hits", "state", "complete");
    g_array_append_vals(rows, &(struct yield_row){fields, nodes, source}, 1);
}

static void add_origin_rows(GArray *rows, const struct engine *engine)
{
    static const char *const state_names[] = {[ORIGIN_COMPLETE] = "complete",
                                              [ORIGIN_QUEUED] = "running",
                                              [ORIGIN_RUNNING] = "running",
                                              [ORIGIN_INCOMPLETE] = "incomplete"};
    for (uint32_t number = 1; number <= provenance_count_origins(engine->provenance); number++) {
        const struct origin *origin = provenance_get_origin(engine->provenance, number);
        add_row(rows, engine, origin_kind_names[origin->kind], origin->name, origin->source,
                g_array_copy((GArray *)provenance_get_members(engine->provenance, number)));
        bool is_interrupted = origin->state != ORIGIN_COMPLETE && engine_get_state(engine) == SESSION_FINISHED;
        bool has_hit_count = origin->kind != ORIGIN_FILE &&
                             (origin->hit_count || (origin->state == ORIGIN_COMPLETE &&
                                                    !provenance_get_members(engine->provenance, number)->len));
        json_object_update_new(g_array_index(rows, struct yield_row, rows->len - 1).fields,
                               json_pack("{sissso}", "number", number, "state",
                                         state_names[is_interrupted ? ORIGIN_INCOMPLETE : origin->state], "hits",
                                         has_hit_count ? json_integer(origin->hit_count) : json_null()));
    }
}

static void add_link_rows(GArray *rows, const struct engine *engine)
{
    g_autoptr(GArray) seeds = new_node_array();
    unsigned first_link_row = rows->len;
    for (uint8_t source = 0; source < source_set_get_count(engine->sources); source++)
        add_row(rows, engine, "links", source_set_get_name(engine->sources, source), source, new_node_array());
    for (node_t node = 0; node < engine->network->node_count; node++) {
        if (get_node(engine, node)->state == NODE_MERGED || get_node(engine, node)->state == NODE_DROPPED)
            continue;
        if (get_node(engine, node)->seed)
            g_array_append_val(seeds, node);
        if (is_reached_by_link(engine, node))
            g_array_append_val(
                g_array_index(rows, struct yield_row, first_link_row + get_link_source(engine, node)).nodes, node);
    }
    if (seeds->len)
        add_row(rows, engine, "seeds", "seeds", NO_SOURCE, g_steal_pointer(&seeds));
}

/* Merges the rows of each source, and makes the files and seeds one more group, so that "unique" compares sources. */
static GArray *group_by_source(const struct engine *engine, const GArray *rows)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct yield_row));
    uint8_t source_count = source_set_get_count(engine->sources);
    for (uint8_t source = 0; source <= source_count; source++)
        add_row(groups, engine, "source", source < source_count ? source_set_get_name(engine->sources, source) : "",
                source, new_node_array());
    ARRAY_FOREACH (struct yield_row, row, rows)
        g_array_append_vals(g_array_index(groups, struct yield_row, MIN(row->source, source_count)).nodes,
                            row->nodes->data, row->nodes->len);
    return groups;
}

/* Counts each row's records, appends the first `shown_count` rows to `list`, and frees the rows. */
static void write_rows(const struct engine *engine, GArray *rows, unsigned shown_count, json_t *list)
{
    struct node_marks {
        uint32_t last_row, row_count;
    };
    g_autofree struct node_marks *marks = g_new0(struct node_marks, engine->network->node_count);
    for (unsigned index = 0; index < rows->len; index++) {
        struct yield_row *row = &g_array_index(rows, struct yield_row, index);
        unsigned distinct_count = 0, listed_count = row->nodes->len;
        ARRAY_FOREACH (node_t, member, row->nodes) {
            node_t node = network_resolve_merges(engine->network, *member);
            if (marks[node].last_row == index + 1)
                continue;
            marks[node] = (struct node_marks){index + 1, marks[node].row_count + 1};
            g_array_index(row->nodes, node_t, distinct_count++) = node;
        }
        g_array_set_size(row->nodes, distinct_count);
        json_object_set_new(row->fields, "records",
                            json_integer(json_object_get(row->fields, "number") ? listed_count : distinct_count));
    }
    for (unsigned index = 0; index < rows->len; index++) {
        struct yield_row *row = &g_array_index(rows, struct yield_row, index);
        int unique_count = 0, screened_count = 0, target_count = 0;
        ARRAY_FOREACH (node_t, node, row->nodes) {
            unique_count += marks[*node].row_count == 1;
            screened_count += get_final_label(engine, *node) != LABEL_NONE;
            target_count += get_final_label(engine, *node) == LABEL_TARGET;
        }
        json_object_update_new(row->fields, json_pack("{sisisi}", "unique", unique_count, "screened", screened_count,
                                                      "targets", target_count));
        if (index < shown_count)
            json_array_append(list, row->fields);
        json_decref(row->fields);
        g_array_unref(row->nodes);
    }
    g_array_unref(rows);
}

json_t *engine_get_yield(const struct engine *engine)
{
    json_t *list = json_array();
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct yield_row));
    add_origin_rows(rows, engine);
    add_link_rows(rows, engine);
    GArray *groups = group_by_source(engine, rows);
    write_rows(engine, rows, rows->len, list);
    write_rows(engine, groups, source_set_get_count(engine->sources), list);
    return list;
}

static json_t *describe_seed(const struct engine *engine, node_t seed)
{
    node_t node = network_resolve_merges(engine->network, seed);
    const struct node *node_data = get_node(engine, node);
    const char *input = corpus_get_metadata(engine->corpus, seed).seed_input;
    const json_t *issue = json_object_get(issue_log_get_dropped_seeds(engine->issue_log), node_data->id);
    const char *state = node_data->step ? "fetched" : issue ? json_get_string(issue, "kind") : "pending";
    return json_pack("{ss si si ss ss? ss?}", "input", input ? input : get_node(engine, seed)->id, "node", node, "step",
                     node_data->step, "state", state, "reason", json_get_string(issue, "reason"), "label",
                     label_get_name(decisions_get_label(engine_get_decisions(engine, node))));
}

/* A node that became a seed only by absorbing one is listed under that one's input. */
static bool is_given_seed(const struct engine *engine, node_t node)
{
    if (!get_node(engine, node)->seed || corpus_get_metadata(engine->corpus, node).seed_input)
        return get_node(engine, node)->seed;
    g_autoptr(GArray) cluster = list_cluster(engine, node);
    for (unsigned i = 1; i < cluster->len; i++)
        if (get_node(engine, g_array_index(cluster, node_t, i))->seed)
            return false;
    return true;
}

json_t *engine_list_seeds(const struct engine *engine, int64_t *cursor, uint32_t limit)
{
    json_t *seeds = json_array();
    for (; *cursor < engine->network->node_count && json_array_size(seeds) < limit; ++*cursor)
        if (is_given_seed(engine, (node_t)*cursor))
            json_array_append_new(seeds, describe_seed(engine, (node_t)*cursor));
    *cursor = *cursor < engine->network->node_count ? *cursor : 0;
    return seeds;
}

static json_t *describe_member(const struct engine *engine, node_t node)
{
    const char *origin = source_set_get_name(engine->sources, corpus_get_info(engine->corpus, node).source);
    for (uint32_t number = provenance_count_origins(engine->provenance); number > 0; number--)
        if (provenance_get_origin(engine->provenance, number)->kind == ORIGIN_FILE &&
            provenance_has_member(engine->provenance, number, node))
            origin = provenance_get_origin(engine->provenance, number)->name;
    return json_pack("{si si ss? ss?}", "node", node, "step", get_node(engine, node)->step, "label",
                     label_get_name(decisions_get_label(engine_get_decisions(engine, node))), "origin", origin);
}

/* A source's record of an imported paper is no duplicate from the user's point of view. */
static bool is_shown(const struct merge *merge)
{
    return merge->state == MERGE_APPLIED && merge->kind != MERGE_LOOKUP;
}

/* Returns nullptr unless `merge` is the first shown one of its cluster, so that each cluster is listed once. */
static json_t *describe_merged_cluster(const struct engine *engine, const struct merge *merge)
{
    node_t survivor = network_resolve_merges(engine->network, merge->copy);
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(struct merge));
    merge_log_list_members(engine->merge_log, survivor, merges);
    ARRAY_FOREACH (struct merge, member, merges)
        if (is_shown(member) && member->copy < merge->copy)
            return nullptr;
    json_t *records = json_pack("[o]", describe_member(engine, survivor));
    bool has_conflict = false;
    ARRAY_FOREACH (struct merge, member, merges) {
        has_conflict |= merger_has_conflict(engine, member);
        if (is_shown(member))
            json_array_append_new(records, describe_member(engine, member->copy));
    }
    return json_pack("{ss ss sb so}", "node", get_node(engine, survivor)->id, "state", "merged", "conflict",
                     has_conflict, "records", records);
}

static json_t *describe_possible_pair(const struct engine *engine, const struct merge *merge)
{
    enum label label = engine_get_decisions(engine, merge->copy).reviewer_label;
    enum label other_label = engine_get_decisions(engine, merge->survivor).reviewer_label;
    return json_pack("{ss ss sb s[oo]}", "node",
                     get_node(engine, network_resolve_merges(engine->network, merge->survivor))->id, "state",
                     "possible", "conflict", label && other_label && label != other_label, "records",
                     describe_member(engine, merge->survivor), describe_member(engine, merge->copy));
}

json_t *engine_list_duplicates(const struct engine *engine, const char *state, int64_t *cursor, uint32_t limit)
{
    json_t *clusters = json_array();
    const GArray *merges = merge_log_get_merges(engine->merge_log);
    for (; *cursor < merges->len && json_array_size(clusters) < limit; ++*cursor) {
        const struct merge *merge = &g_array_index(merges, struct merge, *cursor);
        json_t *cluster = is_shown(merge) && g_strcmp0(state, "possible") ? describe_merged_cluster(engine, merge)
                          : merger_is_undecided(engine, merge) && g_strcmp0(state, "merged")
                              ? describe_possible_pair(engine, merge)
                              : nullptr;
        if (cluster)
            json_array_append_new(clusters, cluster);
    }
    *cursor = *cursor < merges->len ? *cursor : 0;
    return clusters;
}
