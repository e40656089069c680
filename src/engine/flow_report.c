/* The counts of the PRISMA flow diagram. Each record is in one column and in one of its boxes. */
#include "engine/engine.h"

#include "engine/admission.h"
#include "engine/origin_report.h"
#include "engine/source_set.h"

enum flow_column : uint8_t { COLUMN_DATABASES, COLUMN_SEEDS, COLUMN_CITATIONS, COLUMN_NONE };
static const char *const column_names[] = {"databases", "seeds", "citations"};

enum flow_box : uint8_t {
    BOX_DUPLICATES,
    BOX_ALREADY_SCREENED,
    BOX_UNAVAILABLE,
    BOX_EXCLUDED_BY_JUDGE,
    BOX_UNREAD,
    BOX_UNDECIDED,
    BOX_EXCLUDED,
    BOX_INCLUDED,
    BOX_COUNT,
};
static const char *const box_names[] = {"duplicates", "already_screened", "unavailable", "excluded_by_judge",
                                        "unread",     "undecided",        "excluded",    "included"};

struct column_counts {
    int64_t boxes[BOX_COUNT], included_by_judge;
    json_t *origins, *reasons; /* counts by name */
};

static void add_named_count(json_t *counts, const char *name, int64_t count)
{
    json_object_set_new(counts, name, json_integer(json_get_integer(counts, name, 0) + count));
}

/* Marks the records that files and queries brought. Each further appearance of a record is a duplicate.
 * `counts` may be nullptr. */
static void count_origins(const struct engine *engine, struct column_counts *counts, uint32_t first_number,
                          bool *has_origin)
{
    for (uint32_t number = first_number; number <= provenance_count_origins(engine->provenance); number++) {
        const struct origin *origin = provenance_get_origin(engine->provenance, number);
        const GArray *members = provenance_get_members(engine->provenance, number);
        const char *source =
            origin->kind == ORIGIN_FILE ? nullptr : source_set_get_name(engine->sources, origin->source);
        g_autofree char *name = source ? g_strdup_printf("%s: %s", source, origin->name) : g_strdup(origin->name);
        if (counts)
            add_named_count(counts->origins, name, members->len);
        ARRAY_FOREACH (node_t, member, members) {
            node_t node = network_resolve_merges(engine->network, *member);
            if (counts)
                counts->boxes[BOX_DUPLICATES] += has_origin[node];
            has_origin[node] = true;
        }
    }
}

static bool has_expanded_neighbor(const struct engine *engine, node_t node)
{
    for (uint32_t i = 0; i < get_node(engine, node)->degree; i++) {
        node_t neighbor = get_node(engine, node)->links[i].node;
        if (get_node(engine, neighbor)->state == NODE_FETCHED && admission_may_expand(engine, neighbor))
            return true;
    }
    return false;
}

/* For a node that is not merged. A node behind a link that the session does not follow was never identified. */
static enum flow_column find_column(const struct engine *engine, node_t node, const bool *has_origin)
{
    const struct node *node_data = get_node(engine, node);
    if (has_origin[node])
        return COLUMN_DATABASES;
    if (node_data->seed)
        return COLUMN_SEEDS;
    if (node_data->state == NODE_PRIOR)
        return has_expanded_neighbor(engine, node) ? COLUMN_CITATIONS : COLUMN_NONE;
    return node_data->state == NODE_SEEN ? COLUMN_NONE : COLUMN_CITATIONS;
}

static enum flow_box find_box(const struct engine *engine, node_t node)
{
    enum node_state state = get_node(engine, node)->state;
    if (state != NODE_FETCHED)
        return state == NODE_PRIOR ? BOX_ALREADY_SCREENED : state == NODE_DROPPED ? BOX_UNAVAILABLE : BOX_UNREAD;
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    if (decisions_get_label(decisions) == LABEL_TARGET)
        return BOX_INCLUDED;
    if (decisions_get_label(decisions) == LABEL_OTHER)
        return decisions.reviewer_label ? BOX_EXCLUDED : BOX_EXCLUDED_BY_JUDGE;
    return ballots_is_read(engine->ballots, node) ? BOX_UNDECIDED : BOX_UNREAD;
}

static void count_record(const struct engine *engine, node_t node, enum flow_box box, struct column_counts *counts)
{
    counts->boxes[box]++;
    counts->included_by_judge +=
        box == BOX_INCLUDED && !screening_get_decisions(engine->screening, node).reviewer_label;
    const char *reason = box == BOX_EXCLUDED ? ballots_get_reason(engine->ballots, node) : nullptr;
    if (reason)
        add_named_count(counts->reasons, reason, 1);
}

/* Frees `counts`. */
static json_t *list_named_counts(json_t *counts)
{
    json_t *list = json_array(), *count;
    const char *name;
    json_object_foreach (counts, name, count)
        json_array_append_new(list, json_pack("{ss sO}", "name", name, "count", count));
    json_decref(counts);
    return list;
}

static json_t *describe_column(const struct column_counts *counts)
{
    json_t *column = json_pack("{si}", "identified", 0);
    for (enum flow_box box = 0; box < BOX_COUNT; box++) {
        add_named_count(column, "identified", counts->boxes[box]);
        add_named_count(column, box_names[box], counts->boxes[box]);
    }
    json_object_update_new(column, json_pack("{sI so so}", "included_by_judge", (json_int_t)counts->included_by_judge,
                                             "origins", list_named_counts(counts->origins), "reasons",
                                             list_named_counts(counts->reasons)));
    return column;
}

/* The session's totals before `first_run`. */
static struct run_start find_run_start(const struct engine *engine, uint32_t first_run)
{
    if (first_run <= run_log_get_number(engine->run_log))
        return first_run > 1 ? *run_log_get_start(engine->run_log, first_run) : (struct run_start){};
    return (struct run_start){.node_count = engine->network->node_count,
                              .step_count = engine->network->step_count,
                              .origin_count = provenance_count_origins(engine->provenance)};
}

static void count_linked_copies(const struct engine *engine, struct run_start start, const bool *has_origin,
                                struct column_counts *columns)
{
    ARRAY_FOREACH (struct merge, merge, merge_log_get_merges(engine->merge_log)) {
        enum flow_column column = find_column(engine, network_resolve_merges(engine->network, merge->copy), has_origin);
        if (merge->state == MERGE_APPLIED && merge->kind == MERGE_DUPLICATE && merge->copy >= start.node_count &&
            column != COLUMN_NONE && column != COLUMN_DATABASES)
            columns[get_node(engine, merge->copy)->seed ? column : COLUMN_CITATIONS].boxes[BOX_DUPLICATES]++;
    }
}

json_t *engine_get_flow(const struct engine *engine, uint32_t first_run)
{
    struct column_counts columns[COLUMN_NONE];
    for (enum flow_column column = 0; column < COLUMN_NONE; column++)
        columns[column] = (struct column_counts){.origins = json_object(), .reasons = json_object()};
    struct run_start start = find_run_start(engine, first_run);
    g_autofree bool *has_origin = g_new0(bool, engine->network->node_count);
    g_autofree bool *has_new_origin = g_new0(bool, engine->network->node_count);
    count_origins(engine, nullptr, 1, has_origin);
    count_origins(engine, &columns[COLUMN_DATABASES], start.origin_count + 1, has_new_origin);
    int previously_included = 0;
    for (node_t node = 0; node < engine->network->node_count; node++) {
        const struct node *node_data = get_node(engine, node);
        enum flow_column column = node_data->state == NODE_MERGED ? COLUMN_NONE : find_column(engine, node, has_origin);
        if (column == COLUMN_NONE)
            continue;
        enum flow_box box = find_box(engine, node);
        bool is_earlier =
            node_data->step ? node_data->step <= start.step_count : node < start.node_count && box != BOX_UNREAD;
        previously_included += is_earlier && box == BOX_INCLUDED;
        if (!is_earlier || has_new_origin[node])
            count_record(engine, node, is_earlier ? BOX_ALREADY_SCREENED : box, &columns[column]);
        if (is_earlier || column != COLUMN_DATABASES)
            continue;
        if (!has_new_origin[node])
            add_named_count(columns[column].origins, "Left unread in earlier runs", 1);
        /* Citation searching has identified a record that a database had given already. */
        columns[COLUMN_CITATIONS].boxes[BOX_DUPLICATES] += is_reached_by_link(engine, node);
    }
    count_linked_copies(engine, start, has_origin, columns);
    json_t *flow = json_pack("{si}", "previously_included", previously_included);
    for (enum flow_column column = 0; column < COLUMN_NONE; column++)
        json_object_set_new(flow, column_names[column], describe_column(&columns[column]));
    return flow;
}
