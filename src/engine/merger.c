#include "engine/merger.h"

#include "engine/admission.h"
#include "engine/labeler.h"
#include "engine/ranker.h"
#include "engine/recall.h"
#include "engine/source_set.h"

/* Of two copies, the one with the higher rank survives. */
static int get_survivor_rank(const struct engine *engine, node_t node, node_t preferred)
{
    const struct node *node_data = get_node(engine, node);
    struct node_info info = corpus_get_info(engine->corpus, node);
    if (node_data->state == NODE_FETCHED)
        return screening_get_decisions(engine->screening, node).reviewer_label ? 10 : 9;
    if (node_data->state == NODE_DROPPED)
        return -2;
    if (get_node(engine, node)->is_imported)
        return 7 + info.has_abstract;
    if (node_data->state == NODE_PRIOR)
        return 4;
    if (node_data->state == NODE_IN_FLIGHT)
        return (node_data->seed ? 5 : 2) + (node == preferred);
    if (info.source == NO_SOURCE)
        return -1;
    return node_data->seed ? 5 : node_data->state == NODE_FRONTIER;
}

static void transfer_links(const struct engine *engine, node_t copy, node_t survivor)
{
    uint32_t first = get_node(engine, survivor)->degree;
    for (uint32_t i = 0; i < get_node(engine, copy)->degree; i++) {
        struct link link = get_node(engine, copy)->links[i];
        if (get_node(engine, link.node)->state != NODE_MERGED)
            corpus_add_link(engine->corpus, survivor, link.node, network_get_direction(engine->network, copy, link),
                            network_get_region(engine->network, link));
    }
    corpus_flush_links(engine->corpus, survivor);
    if (first < get_node(engine, survivor)->degree)
        ranker_notify_linked(engine->ranker, survivor, first);
    for (uint32_t i = first; i < get_node(engine, survivor)->degree; i++)
        admission_add_neighbor(engine, get_node(engine, survivor)->links[i].node, survivor);
    admission_add_neighbors(engine, survivor, first);
}

/* Gives a survivor without a reviewer's decision of its own the label of one of its copies, or none. */
static void inherit_label(const struct engine *engine, node_t survivor)
{
    struct node_decisions decisions = screening_get_decisions(engine->screening, survivor);
    if (decisions.reviewer_label && decisions.reviewer_author != AUTHOR_MERGE)
        return;
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(struct merge));
    merge_log_list_members(engine->merge_log, survivor, merges);
    enum label label = LABEL_NONE;
    ARRAY_FOREACH (struct merge, merge, merges) {
        enum label copy_label = screening_get_decisions(engine->screening, merge->copy).reviewer_label;
        label = label == LABEL_TARGET || !copy_label ? label : copy_label; /* in a conflict, no target is lost */
    }
    if (label != decisions.reviewer_label)
        labeler_add_decision(engine, survivor, (struct decision){AUTHOR_MERGE, DECISION_LABEL, label});
}

static node_t merge_nodes(const struct engine *engine, node_t node, node_t other, enum merge_kind kind,
                          node_t preferred)
{
    bool node_survives = get_survivor_rank(engine, node, preferred) > get_survivor_rank(engine, other, preferred);
    node_t survivor = node_survives ? node : other, copy = node_survives ? other : node;
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, copy);
    if (metadata.state == NODE_PRIOR || get_node(engine, survivor)->state == NODE_PRIOR)
        kind = MERGE_PRIOR;
    bool was_root = metadata.parent == NO_NODE && metadata.state == NODE_FRONTIER;
    merge_log_set_merge(engine->merge_log, (struct merge){copy, survivor, metadata.parent, kind, MERGE_APPLIED});
    journal_add_event(engine->journal, survivor,
                      (struct event){EVENT_MERGE, get_node(engine, survivor)->step, get_node(engine, survivor)->label,
                                     .detail = metadata.id});

    labeler_detach(engine, copy);
    admission_set_state(engine, copy, NODE_SEEN);
    metadata.state = NODE_MERGED;
    metadata.parent = survivor;
    corpus_set_metadata(engine->corpus, copy, metadata);
    screening_update_queue(engine->screening, copy);
    if (metadata.is_seed && get_node(engine, survivor)->state == NODE_PRIOR)
        labeler_detach(engine, survivor);
    if (metadata.is_seed || was_root)
        admission_make_root(engine, survivor, metadata.is_seed, nullptr);
    inherit_label(engine, survivor);
    transfer_links(engine, copy, survivor);
    return survivor;
}

static void add_possible_merge(const struct engine *engine, node_t node, node_t other)
{
    if (node != other && !merge_log_find_merge(engine->merge_log, node, other))
        merge_log_set_merge(engine->merge_log, (struct merge){node, other, NO_NODE, MERGE_DUPLICATE, MERGE_POSSIBLE});
}

node_t merger_merge(const struct engine *engine, node_t node, node_t other, enum merge_kind kind, node_t preferred)
{
    const struct merge *earlier = merge_log_find_merge(engine->merge_log, node, other);
    if (node == other || (earlier && earlier->state == MERGE_REJECTED))
        return node;
    if (!get_node(engine, node)->step || !get_node(engine, other)->step)
        return merge_nodes(engine, node, other, kind, preferred);
    if (kind != MERGE_ALIAS)
        add_possible_merge(engine, node, other);
    return node;
}

static bool is_matchable(const struct engine *engine, node_t node, const json_t *attrs)
{
    const struct source *source = source_set_get(engine->sources, corpus_get_info(engine->corpus, node).source);
    return attrs && (!source || !source->has_unique_ids);
}

bool attrs_are_bibliographic(const json_t *attrs)
{
    return attrs_get(attrs, "year") || attrs_get(attrs, "doi") || attrs_get(attrs, "pmid") ||
           attrs_get(attrs, "authors");
}

/* A node that is not indexed may still match a record that the user gave. */
static bool is_indexed(const struct engine *engine, node_t node, const json_t *attrs)
{
    return get_node(engine, node)->is_imported || get_node(engine, node)->state == NODE_PRIOR ||
           attrs_are_bibliographic(attrs);
}

void merger_index_record(const struct engine *engine, node_t node, const json_t *attrs)
{
    if (!is_matchable(engine, node, attrs))
        return;
    recall_match_record(engine->recall, node, attrs);
    if (is_indexed(engine, node, attrs))
        merge_log_index_record(engine->merge_log, node, attrs, nullptr);
}

node_t merger_match_record(const struct engine *engine, node_t node, const json_t *attrs, bool is_preferred)
{
    node_t survivor = network_resolve_merges(engine->network, node);
    if (!is_matchable(engine, node, attrs))
        return survivor;
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    recall_match_record(engine->recall, node, attrs);
    if (is_indexed(engine, node, attrs))
        merge_log_index_record(engine->merge_log, node, attrs, matches);
    else if (corpus_count_nodes(engine->corpus, NODE_PRIOR) || corpus_count_imported(engine->corpus))
        merge_log_find_matches(engine->merge_log, attrs, matches);
    ARRAY_FOREACH (struct duplicate_match, match, matches) {
        node_t other = network_resolve_merges(engine->network, match->record);
        if (get_node(engine, other)->state ==
            NODE_DROPPED) /* a copy that could not be fetched must not hide this one */
            continue;
        if (match->is_certain)
            survivor = merger_merge(engine, survivor, other, MERGE_DUPLICATE, is_preferred ? node : NO_NODE);
        else
            add_possible_merge(engine, survivor, other);
    }
    return survivor;
}

void merger_complete_record(const struct engine *engine, node_t node, struct record record)
{
    g_auto(LoadedRecord) own = corpus_load_record(engine->corpus, node);
    g_autoptr(json_t) attrs = record.attrs ? json_copy(record.attrs) : json_object();
    if (own.text && (corpus_get_info(engine->corpus, node).has_abstract || !record.text)) {
        record.text = own.text;
        json_object_del(attrs, "abstract");
    }
    json_object_update(attrs, own.attrs);
    if (corpus_update_preview(engine->corpus, node, &(struct record){nullptr, record.text, attrs, record.payload},
                              true))
        ranker_notify_preview_changed(engine->ranker, node);
}

static void split_copy(const struct engine *engine, node_t copy)
{
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, copy);
    node_t survivor = network_resolve_merges(engine->network, copy);
    struct merge merge = *merge_log_find_merge(engine->merge_log, copy, metadata.parent);
    merge.state = MERGE_REJECTED;
    merge_log_set_merge(engine->merge_log, merge);

    bool is_prior = !metadata.is_seed && !metadata.is_imported &&
                    screening_get_decisions(engine->screening, copy).reviewer_author == AUTHOR_FILE;
    metadata.state = get_node(engine, copy)->step ? NODE_FETCHED : is_prior ? NODE_PRIOR : NODE_SEEN;
    metadata.parent = merge.former_parent;
    corpus_set_metadata(engine->corpus, copy, metadata);
    screening_update_queue(engine->screening, copy);
    if (metadata.state == NODE_SEEN) {
        admission_reconsider(engine, copy);
        ranker_notify_preview_changed(engine->ranker, copy);
    } else {
        labeler_attach(engine, copy);
        admission_add_neighbors(engine, copy, 0);
    }
    if (screening_get_decisions(engine->screening, survivor).reviewer_author == AUTHOR_MERGE)
        inherit_label(engine, survivor);
}

static bool is_merged_into(const struct engine *engine, node_t node, node_t ancestor)
{
    while (node != ancestor && get_node(engine, node)->state == NODE_MERGED)
        node = get_node(engine, node)->parent;
    return node == ancestor;
}

void merger_set_same(const struct engine *engine, node_t node, node_t other, bool is_same)
{
    node_t survivor = network_resolve_merges(engine->network, node);
    node_t other_survivor = network_resolve_merges(engine->network, other);
    if (is_same) {
        if (survivor != other_survivor)
            merge_nodes(engine, other_survivor, survivor, MERGE_DUPLICATE, NO_NODE);
        return;
    }
    if (survivor == other_survivor)
        split_copy(engine, is_merged_into(engine, node, other) ? node : other);
    const struct merge *earlier = merge_log_find_merge(engine->merge_log, node, other);
    if (!earlier || earlier->state == MERGE_POSSIBLE)
        merge_log_set_merge(engine->merge_log, (struct merge){other, node, NO_NODE, MERGE_DUPLICATE, MERGE_REJECTED});
}

bool merger_is_undecided(const struct engine *engine, const struct merge *merge)
{
    return merge->state == MERGE_POSSIBLE && network_resolve_merges(engine->network, merge->copy) !=
                                                 network_resolve_merges(engine->network, merge->survivor);
}

bool merger_has_conflict(const struct engine *engine, const struct merge *merge)
{
    enum label label = screening_get_decisions(engine->screening, merge->copy).reviewer_label;
    return merge->state == MERGE_APPLIED && label &&
           label != screening_get_decisions(engine->screening, network_resolve_merges(engine->network, merge->copy))
                        .reviewer_label;
}
