/* Rebuilds a session by passing its stored changes to the functions that made them, with the journal muted. */
#include "engine/engine.h"

#include "engine/admission.h"
#include "engine/labeler.h"
#include "engine/lists.h"
#include "engine/lookups.h"
#include "engine/merger.h"
#include "engine/plan_log.h"
#include "engine/planner.h"
#include "engine/ranker.h"
#include "engine/recall.h"
#include "engine/revisit_queue.h"
#include "engine/run_state.h"
#include "engine/searches.h"
#include "engine/source_set.h"
#include "engine/team.h"
#include "graph/embeddings.h"
#include "journal/stored_link.h"

static bool is_node(const struct engine *engine, node_t node)
{
    return node < engine->network->node_count;
}

static bool is_origin(const struct engine *engine, uint32_t number)
{
    return number >= 1 && number <= provenance_count_origins(engine->provenance);
}

static json_t *parse_attrs(const struct change *change)
{
    return change->record.attrs ? json_loads(change->record.attrs, JSON_ALLOW_NUL, nullptr) : nullptr;
}

static bool restore_node(const struct engine *engine, const struct change *change)
{
    const struct node_metadata *metadata = &change->metadata;
    if (change->node != engine->network->node_count || !metadata->id ||
        (metadata->source != NO_SOURCE && !source_set_get(engine->sources, metadata->source)))
        return false;
    g_autoptr(json_t) attrs = parse_attrs(change);
    if (metadata->state == NODE_PRIOR)
        attrs_add_identifier(attrs = attrs ? attrs : json_object(), metadata->id);
    corpus_add_node(engine->corpus, *metadata,
                    &(struct record){nullptr, change->record.text, attrs, change->record.payload});
    merger_index_record(engine, change->node, attrs);
    return true;
}

static bool restore_step(const struct engine *engine, const struct change *change)
{
    if (change->number != engine->network->step_count + 1)
        return false;
    g_autoptr(json_t) attrs = parse_attrs(change);
    struct record record = {nullptr, change->record.text, attrs, change->record.payload};
    corpus_read_record(engine->corpus, change->node, &record);
    corpus_add_step(engine->corpus, *change, &record);
    merger_index_record(engine, change->node, attrs);
    ranker_restore(engine->ranker, change->step.strategy, change->node, change->bytes, change->size);
    return true;
}

static bool restore_links(const struct engine *engine, const struct change *change)
{
    for (size_t i = 0; i < change->size / STORED_LINK_BYTES; i++) {
        struct stored_link link = stored_link_read(change->bytes, i);
        if (!is_node(engine, link.node))
            return false;
        corpus_add_link(engine->corpus, change->node, link.node, link.directions, link.region);
    }
    return true;
}

static bool restore_action(const struct engine *engine, const struct change *change)
{
    g_autoptr(json_t) request = json_loads(change->action.request, 0, nullptr);
    struct action action = {change->action.kind, change->action.source, .node_count = change->size / sizeof(node_t),
                            .origin = change->action.origin};
    g_autofree node_t *nodes = g_memdup2(change->bytes, change->size);
    bool is_valid = request && source_set_get(engine->sources, action.source) &&
                    (action.kind == ACTION_EXPAND || is_origin(engine, action.origin));
    for (uint32_t i = 0; i < action.node_count; i++)
        is_valid &= is_node(engine, nodes[i]);
    if (!is_valid || !(action.request = request_from_json(request)))
        return false;
    action.nodes = g_steal_pointer(&nodes);
    (action.kind == ACTION_EXPAND ? lists_restore_action : searches_restore_action)(engine, action, change->number);
    return true;
}

static bool restore_source_state(const struct engine *engine, const struct change *change)
{
    struct source *source = source_set_get(engine->sources, change->number);
    if (source && source->ops->restore_state)
        source->ops->restore_state(source, change->entry.key, change->entry.value);
    return source;
}

static bool restore_checkpoint(const struct engine *engine, const char *text)
{
    g_autoptr(json_t) checkpoint = json_loads(text, 0, nullptr);
    journal_set_last_event(engine->journal, json_get_integer(checkpoint, "last_event", 0));
    recall_set_graph_targets(engine->recall, json_get_integer(checkpoint, "graph_targets", -1));
    run_state_read_checkpoint(engine->run_state, checkpoint);
    for (uint8_t source = 0; source < source_set_get_count(engine->sources); source++) {
        const json_t *usage = json_array_get(json_object_get(checkpoint, "usage"), source);
        scheduler_restore_usage(
            engine->scheduler, source,
            (struct usage){json_get_integer(usage, "requests", 0), json_get_integer(usage, "credits", 0)});
    }
    return checkpoint;
}

static bool restore_node_change(const struct engine *engine, const struct change *change)
{
    switch (change->kind) {
    case CHANGE_ALIAS:
        corpus_add_alias(engine->corpus, change->node, change->entry.key);
        return true;
    case CHANGE_STEP:
        return restore_step(engine, change);
    case CHANGE_LINKS:
        return restore_links(engine, change);
    case CHANGE_DECISION:
        screening_add_decision(engine->screening, change->node, change->decision);
        return true;
    case CHANGE_VOTE:
        team_restore_vote(engine, change->node, change->vote);
        return true;
    case CHANGE_PLAN:
        plan_log_set(engine->plan_log, change->node, change->plan);
        return true;
    case CHANGE_VISIT:
        run_log_set_visit(engine->run_log, change->node, change->visit);
        return true;
    case CHANGE_MERGE:
        if (is_node(engine, change->merge.survivor))
            merge_log_set_merge(engine->merge_log, change->merge);
        return is_node(engine, change->merge.survivor);
    case CHANGE_ORIGIN_MEMBER:
        if (is_origin(engine, change->number))
            provenance_add_member(engine->provenance, change->number, change->node);
        return is_origin(engine, change->number);
    default:
        return false;
    }
}

static bool restore_change(const struct engine *engine, const struct change *change)
{
    switch (change->kind) {
    case CHANGE_NODE:
        return restore_node(engine, change);
    case CHANGE_ISSUE:
        issue_log_add(engine->issue_log,
                      &(struct fetch_issue){change->issue.id, change->issue.kind, change->issue.reason},
                      change->issue.state, change->number);
        return true;
    case CHANGE_ORIGIN:
        return provenance_add_origin(engine->provenance, change->origin) == change->number;
    case CHANGE_ACTION:
        return restore_action(engine, change);
    case CHANGE_SOURCE_STATE:
        return restore_source_state(engine, change);
    case CHANGE_EMBEDDINGS:
        return !engine->network->embeddings ||
               embeddings_load(engine->network->embeddings, change->number, change->bytes, change->size);
    case CHANGE_STRATEGY:
        ranker_restore(engine->ranker, change->step.strategy, NO_NODE, change->bytes, change->size);
        return true;
    case CHANGE_RUN:
        return run_log_restore_run(engine->run_log, change->number, change->entry.value);
    case CHANGE_CHECKPOINT:
        return restore_checkpoint(engine, change->entry.value);
    default:
        return is_node(engine, change->node) && restore_node_change(engine, change);
    }
}

static bool report_damage(node_t node, GError **error)
{
    return error_set(error, ERROR_INTERNAL, "the stored session is damaged, at node %u", node);
}

bool engine_restore(struct engine *engine, const struct change *change, GError **error)
{
    journal_set_mode(engine->journal, JOURNAL_REPLAYING);
    return restore_change(engine, change) || report_damage(change->node, error);
}

/* Labels, the frontier and the queues are not stored, since they follow from what is. */
static void derive_state(const struct engine *engine)
{
    const struct network *network = engine->network;
    for (uint32_t step = 0; step < network->step_count; step++)
        if (get_node(engine, network->steps[step])->state == NODE_FETCHED)
            labeler_attach(engine, network->steps[step]);
    for (node_t node = 0; node < network->node_count; node++) {
        if (get_node(engine, node)->state == NODE_PRIOR)
            labeler_attach(engine, node);
        if (get_node(engine, node)->state == NODE_SEEN)
            admission_reconsider(engine, node);
        if (get_node(engine, node)->is_imported)
            lookups_enqueue_imported(engine, node);
    }
    labeler_mark_up_to_date(engine->labeler);
    for (uint32_t step = 0; step < network->step_count; step++) {
        node_t node = network->steps[step];
        admission_add_neighbors(engine, node, get_node(engine, node)->degree);
        if (screening_get_decisions(engine->screening, node).is_pending)
            labeler_judge_again(engine, node);
    }
}

bool engine_finish_restore(struct engine *engine, struct usage reservation, GError **error)
{
    for (node_t node = 0; node < engine->network->node_count; node++) {
        const struct node *node_data = get_node(engine, node);
        if (!is_node(engine, node_data->parent) && (node_data->parent != NO_NODE || node_data->state == NODE_MERGED))
            return report_damage(node, error);
    }
    journal_set_mode(engine->journal, JOURNAL_RECORDING);
    budget_restore(engine->budget, reservation);
    planner_configure_scheduler(engine);
    for (uint8_t index = 0; index < source_set_get_count(engine->sources); index++)
        source_set_get(engine->sources, index)->shares_network |= corpus_count_imported(engine->corpus) > 0;
    derive_state(engine);
    revisit_queue_rebuild(engine);
    if (!ranker_start(engine->ranker, error))
        return false;
    ranker_finish_update(engine->ranker); /* the first call after a restart may ask for the best nodes */
    return true;
}
