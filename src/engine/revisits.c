#include "engine/revisits.h"

#include "engine/admission.h"
#include "engine/ingest.h"
#include "engine/labeler.h"
#include "engine/plan_log.h"
#include "engine/source_set.h"

static bool is_retracted(const json_t *attrs)
{
    const json_t *value = attrs_get(attrs, "retracted");
    return json_is_true(value) || json_string_length(value);
}

static bool has_same_content(const struct loaded_record *stored, const struct record *record)
{
    g_autoptr(json_t) old_attrs = stored->attrs ? json_copy(stored->attrs) : json_object();
    g_autoptr(json_t) new_attrs = record->attrs ? json_copy(record->attrs) : json_object();
    json_object_del(old_attrs, "fetched_at");
    json_object_del(new_attrs, "fetched_at");
    return !g_strcmp0(stored->text, record->text) && json_equal(old_attrs, new_attrs);
}

/* For a record that came with its links. One with only a payload says that nothing else has changed. */
static bool update_content(const struct engine *engine, node_t node, const struct record *record)
{
    g_auto(LoadedRecord) stored = corpus_load_record(engine->corpus, node);
    bool has_changed = (record->text || record->attrs) && !has_same_content(&stored, record);
    struct record updated = has_changed ? *record : loaded_record_borrow(&stored, nullptr);
    updated.payload = record->payload;
    if (has_changed || g_strcmp0(record->payload, stored.payload) != 0)
        corpus_replace_record(engine->corpus, node, &updated);
    const struct judge_ops *judge = labeler_get_ops(engine->labeler);
    if (has_changed && !judge->is_manual && !judge->learn &&
        !screening_get_decisions(engine->screening, node).reviewer_label)
        labeler_judge_again(engine, node);
    return has_changed;
}

static void update_payload(const struct engine *engine, node_t node, const char *payload)
{
    g_auto(LoadedRecord) stored = corpus_load_record(engine->corpus, node);
    if (payload && g_strcmp0(payload, stored.payload) != 0)
        corpus_replace_record(engine->corpus, node, &(struct record){nullptr, stored.text, stored.attrs, payload});
}

/* Returns whether the retraction is news. */
static bool update_retraction(const struct engine *engine, node_t node, const json_t *attrs)
{
    g_auto(LoadedRecord) stored =
        is_retracted(attrs) ? corpus_load_record(engine->corpus, node) : (struct loaded_record){};
    if (!is_retracted(attrs) || is_retracted(stored.attrs))
        return false;
    json_object_set(stored.attrs = stored.attrs ? stored.attrs : json_object(), "retracted",
                    attrs_get(attrs, "retracted"));
    struct record record = loaded_record_borrow(&stored, nullptr);
    corpus_replace_record(engine->corpus, node, &record);
    return true;
}

/* The new payload has the present link counts, from which the source decides which lists to request. */
static void plan_lists_again(const struct engine *engine, uint8_t source, node_t node, const struct record *record)
{
    const char *id = get_node(engine, node)->id;
    bool is_incomplete = issue_log_has(engine->issue_log, id, ISSUE_CUT_SHORT, ISSUE_PENDING) ||
                         issue_log_has(engine->issue_log, id, ISSUE_CUT_SHORT, ISSUE_RETRYABLE);
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    plan_log_list_source_members(engine, node, members);
    ARRAY_FOREACH (node_t, member, members) {
        if (corpus_get_info(engine->corpus, *member).source != source)
            continue;
        if (g_str_equal(get_node(engine, *member)->id, record->id) || members->len == 1)
            update_payload(engine, *member, record->payload);
        struct node_plan plan = plan_log_get(engine->plan_log, *member);
        struct visit visit = run_log_get_visit(engine->run_log, *member);
        visit.has_read_lists = (visit.has_read_lists || plan.is_expanded) && !is_incomplete;
        run_log_set_visit(engine->run_log, *member, visit);
        plan_log_set(engine->plan_log, *member, (struct node_plan){false, plan.lookup_mask});
    }
}

/* `record` is nullptr if the source says that the node is unchanged, or if `is_gone`. */
static void record_visit(const struct engine *engine, uint8_t source, node_t node, const struct record *record,
                         struct ingest *ingest, bool is_gone)
{
    bool has_lists = source_set_get(engine->sources, source)->has_list_requests;
    bool has_changed =
        record && (has_lists ? update_retraction(engine, node, record->attrs) : update_content(engine, node, record));
    if (record && has_lists)
        plan_lists_again(engine, source, node, record);
    if (!is_gone)
        issue_log_remove_failures(engine->issue_log, get_node(engine, node)->id);
    uint32_t degree = get_node(engine, node)->degree, node_count = engine->network->node_count;
    ingest_add_links(ingest, node, false);
    admission_add_neighbors(engine, node, degree);

    struct visit visit = run_log_get_visit(engine->run_log, node);
    uint32_t run = run_log_get_number(engine->run_log);
    visit.change_count += visit.checked_run != run && (has_changed || engine->network->node_count > node_count);
    visit.changed_run = has_changed || is_gone != visit.is_gone ? run : visit.changed_run;
    visit.checked_run = run;
    visit.is_gone = is_gone;
    run_log_set_visit(engine->run_log, node, visit);
}

static const struct fetch_issue *find_dropping_issue(const struct engine *engine, const struct parse_result *result,
                                                     node_t node)
{
    ARRAY_FOREACH (struct fetch_issue, issue, result->issues)
        if (issue_drops_node(issue->kind) && network_find(engine->network, issue->id) == node)
            return issue;
    return nullptr;
}

/* A node whose check has failed stays unchecked, so that resuming the session tries again. */
static void finish_node(const struct engine *engine, uint8_t source, node_t node, const struct parse_result *result,
                        struct ingest *ingest, const char *failure)
{
    const struct fetch_issue *issue = find_dropping_issue(engine, result, node);
    g_autofree char *reason = failure ? g_strconcat("it could not be checked again: ", failure, nullptr) : nullptr;
    if (failure)
        admission_report_issue(engine, (struct fetch_issue){get_node(engine, node)->id, ISSUE_FAILED, reason}, false);
    else if (!issue || issue->kind == ISSUE_MISSING)
        record_visit(engine, source, node, nullptr, ingest,
                     issue || source_set_get(engine->sources, source)->has_list_requests);
}

/* `context` is the action that the result answers, or the equivalent for a plan, whose `parent` is nullptr. */
static void handle_result(const struct engine *engine, const struct action *context, const struct action *parent,
                          struct parse_result *result, const char *failure)
{
    struct ingest *ingest = ingest_begin(engine, context->source, result, context->nodes, context->node_count);
    g_autoptr(GHashTable) requested_nodes = g_hash_table_new(nullptr, nullptr);
    while (result->requests->len) {
        struct action action = {ACTION_REFRESH, .request = g_ptr_array_steal_index(result->requests, 0),
                                .channel = context->channel};
        source_set_find_subjects(engine, context->source, &action);
        for (uint32_t i = 0; i < action.node_count; i++)
            g_hash_table_add(requested_nodes,
                             GUINT_TO_POINTER(network_resolve_merges(engine->network, action.nodes[i])));
        source_set_add_action(engine, context->source, action, parent, 0);
    }
    for (uint32_t i = 0; i < context->node_count; i++) {
        node_t node = network_resolve_merges(engine->network, context->nodes[i]);
        if (get_node(engine, node)->state != NODE_FETCHED)
            continue;
        struct record record = {get_node(engine, node)->id};
        bool has_record = ingest_overlay_records(ingest, node, &record);
        g_autoptr(json_t) attrs = record.attrs;
        if (has_record)
            record_visit(engine, context->source, node, &record, ingest, false);
        else if (!g_hash_table_contains(requested_nodes, GUINT_TO_POINTER(node)))
            finish_node(engine, context->source, node, result, ingest, failure);
    }
    ingest_finish(ingest);
}

void revisits_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                            const char *failure)
{
    handle_result(engine, action, action, result, failure);
}

void revisits_start(const struct engine *engine, struct revisit_choice choice)
{
    uint32_t max_count = MAX(source_set_get(engine->sources, choice.source)->fetch_batch, 1), count = 0;
    g_autofree node_t *nodes = g_new(node_t, max_count);
    while (count < max_count && (nodes[count] = revisit_queue_pop(engine->revisit_queue, choice.channel)) != NO_NODE)
        count++;
    struct action context = {ACTION_REFRESH, choice.source, .nodes = nodes, .node_count = count,
                             .channel = choice.channel};
    struct parse_result *result = source_set_plan(engine, choice.source, ACTION_REFRESH, nodes, count);
    handle_result(engine, &context, nullptr, result, result->outcome.reason);
}
