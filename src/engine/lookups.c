#include "engine/lookups.h"

#include "engine/admission.h"
#include "engine/ingest.h"
#include "engine/merger.h"
#include "engine/plan_log.h"
#include "engine/source_set.h"

/* One plan covers several batches, because the source sorts the ids into batches by kind. */
constexpr uint32_t BATCHES_PER_PLAN = 10;

struct lookup {
    node_t node;
    bool is_by_title; /* so the answer may be another paper */
};

struct lookups {
    GQueue queues[SOURCES_MAX];
    GHashTable *pending_masks;      /* node -> bit N for source N */
    GHashTable *by_id[SOURCES_MAX]; /* the source's id that was requested -> struct lookup */
};

struct lookups *lookups_new(void)
{
    struct lookups *lookups = g_new0(struct lookups, 1);
    lookups->pending_masks = g_hash_table_new(nullptr, nullptr);
    for (size_t source = 0; source < SOURCES_MAX; source++)
        lookups->by_id[source] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return lookups;
}

void lookups_free(struct lookups *lookups)
{
    for (size_t source = 0; source < SOURCES_MAX; source++) {
        g_queue_clear(&lookups->queues[source]);
        g_hash_table_unref(lookups->by_id[source]);
    }
    g_hash_table_unref(lookups->pending_masks);
    g_free(lookups);
}

static unsigned get_pending_mask(const struct lookups *lookups, node_t node)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(lookups->pending_masks, GUINT_TO_POINTER(node)));
}

static void set_pending_mask(struct lookups *lookups, node_t node, unsigned mask)
{
    if (mask)
        g_hash_table_insert(lookups->pending_masks, GUINT_TO_POINTER(node), GUINT_TO_POINTER(mask));
    else
        g_hash_table_remove(lookups->pending_masks, GUINT_TO_POINTER(node));
}

bool lookups_is_pending(const struct lookups *lookups, node_t node)
{
    return get_pending_mask(lookups, node);
}

uint32_t lookups_count_pending(const struct lookups *lookups)
{
    return g_hash_table_size(lookups->pending_masks);
}

void lookups_enqueue(const struct engine *engine, uint8_t source, node_t node)
{
    unsigned mask = get_pending_mask(engine->lookups, node);
    if (mask & 1U << source)
        return;
    set_pending_mask(engine->lookups, node, mask | 1U << source);
    /* A reviewer cannot be shown a record without an abstract until its lookup is over. */
    bool is_urgent = !corpus_get_info(engine->corpus, node).has_abstract || get_node(engine, node)->step;
    (is_urgent ? g_queue_push_head : g_queue_push_tail)(&engine->lookups->queues[source], GUINT_TO_POINTER(node));
}

void lookups_enqueue_imported(const struct engine *engine, node_t node)
{
    const struct source *source = source_set_get(engine->sources, 0);
    if (source && source->fetch_batch > 1 && get_node(engine, node)->state != NODE_MERGED &&
        !(plan_log_get(engine->plan_log, node).lookup_mask & 1))
        lookups_enqueue(engine, 0, node);
}

/* Ends the node's lookup. One that is not `is_final` is repeated, by title, if the node becomes a target. */
static void finish_lookup(const struct engine *engine, uint8_t source, node_t node, bool is_final)
{
    set_pending_mask(engine->lookups, node, get_pending_mask(engine->lookups, node) & ~(1U << source));
    struct node_plan plan = plan_log_get(engine->plan_log, node);
    plan.lookup_mask |= 1U << source;
    if (is_final)
        plan_log_set(engine->plan_log, node, plan);
    node = network_resolve_merges(engine->network, node);
    admission_add_neighbors(engine, node, get_node(engine, node)->degree);
}

/* The references that came with the source's record cost no request, and help to rank records that are still unread. */
static void add_cached_links(const struct engine *engine, uint8_t source, node_t member)
{
    if (!corpus_get_info(engine->corpus, member).has_payload)
        return;
    struct parse_result *planned = source_set_plan(engine, source, ACTION_EXPAND, &member, 1);
    g_array_set_size(planned->issues, 0);
    struct ingest *ingest = ingest_begin(engine, source, planned, nullptr, 0);
    ingest_add_links(ingest, network_resolve_merges(engine->network, member), false);
    ingest_finish(ingest);
}

/* The member of the node's cluster that belongs to the source and has its record, or NO_NODE. */
static node_t find_member(const struct engine *engine, uint8_t source, node_t node)
{
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    plan_log_list_source_members(engine, node, members);
    ARRAY_FOREACH (node_t, member, members)
        if (corpus_get_info(engine->corpus, *member).source == source &&
            corpus_get_info(engine->corpus, *member).has_payload)
            return *member;
    return NO_NODE;
}

static char *normalize_attribute(const struct source *source, const json_t *attrs, const char *name, const char *scheme)
{
    g_autofree char *value = json_scalar_to_text(attrs_get(attrs, name));
    g_autofree char *raw_id = value && *value ? g_strconcat(scheme, value, nullptr) : nullptr;
    return raw_id ? source_normalize(source, raw_id, nullptr) : nullptr;
}

/* The id under which the source may know the node, or nullptr. */
static char *make_source_id(const struct engine *engine, const struct source *source, struct lookup *lookup)
{
    /* A file's own id, such as a row number, must not be taken for a PMID. */
    const char *own_id = get_node(engine, lookup->node)->id;
    char *id = get_node(engine, lookup->node)->is_imported ? source_normalize(source, own_id, nullptr) : nullptr;
    if (id && g_str_equal(id, own_id))
        return id;
    g_free(id);
    g_auto(LoadedRecord) record = corpus_load_record(engine->corpus, lookup->node);
    if ((id = normalize_attribute(source, record.attrs, "doi", "doi:")) ||
        (id = normalize_attribute(source, record.attrs, "pmid", "pmid:")))
        return id;
    /* A title search is expensive, so it is made only for a node whose links are followed. */
    lookup->is_by_title = source->ops->search && source->ops->normalize && admission_may_expand(engine, lookup->node);
    return lookup->is_by_title ? normalize_attribute(source, record.attrs, "title", "") : nullptr;
}

static bool is_same_paper(const struct engine *engine, node_t node, const json_t *attrs)
{
    g_autoptr(GArray) matches = g_array_new(FALSE, FALSE, sizeof(struct duplicate_match));
    merge_log_find_matches(engine->merge_log, attrs, matches);
    ARRAY_FOREACH (struct duplicate_match, match, matches)
        if (network_resolve_merges(engine->network, match->record) == node)
            return true;
    return false;
}

/* Returns the source's node for the record, which is now in the cluster of the lookup's node; or NO_NODE. */
static node_t link_record(const struct engine *engine, uint8_t source, const struct lookup *lookup,
                          struct record record)
{
    node_t node = network_resolve_merges(engine->network, lookup->node);
    if (lookup->is_by_title && !is_same_paper(engine, node, record.attrs))
        return NO_NODE;
    node_t member = network_find_exact(engine->network, record.id);
    struct node_metadata metadata = {record.id, .parent = NO_NODE, .source = source};
    if (member == NO_NODE || !g_str_equal(get_node(engine, member)->id, record.id)) {
        member = corpus_add_node(engine->corpus, metadata, &record);
    } else if (!corpus_get_info(engine->corpus, member).has_payload && get_node(engine, member)->state != NODE_PRIOR) {
        metadata = corpus_get_metadata(engine->corpus, member);
        metadata.source = source;
        corpus_set_metadata(engine->corpus, member, metadata);
        if (metadata.is_imported)
            merger_complete_record(engine, member, record);
        else if (!get_node(engine, member)->step)
            corpus_update_preview(engine->corpus, member, &record, true);
    }

    /* Two imported records can lead to one record of the source, through a DOI that they merely share. */
    node_t other = network_resolve_merges(engine->network, member);
    if (other != node && get_node(engine, other)->is_imported)
        return NO_NODE;
    node = merger_merge(engine, other, node, MERGE_LOOKUP, NO_NODE);
    record.payload = nullptr;
    if (node != member && get_node(engine, node)->is_imported)
        merger_complete_record(engine, node, record);
    merger_match_record(engine, member, record.attrs, false);
    return member;
}

/* Lets each lookup be found under the canonical id of the one that it requested. */
static void follow_aliases(const struct engine *engine, uint8_t source, const struct parse_result *result)
{
    GHashTable *by_id = engine->lookups->by_id[source];
    ARRAY_FOREACH (struct alias, alias, result->aliases) {
        const struct lookup *lookup =
            g_hash_table_lookup(by_id, source_set_strip_prefix(engine->sources, source, alias->alias));
        const char *canonical = source_set_strip_prefix(engine->sources, source, alias->canonical);
        if (lookup && !g_hash_table_contains(by_id, canonical))
            g_hash_table_insert(by_id, g_strdup(canonical), g_memdup2(lookup, sizeof *lookup));
    }
}

static void add_requests(const struct engine *engine, uint8_t source, const struct action *parent,
                         struct parse_result *result, GHashTable *requested_nodes)
{
    while (result->requests->len) {
        struct action action = {ACTION_LOOKUP, .request = g_ptr_array_steal_index(result->requests, 0)};
        const char *buffer[2], *const *subjects = request_get_subjects(action.request, buffer);
        for (action.nodes = g_new(node_t, g_strv_length((char **)subjects)); *subjects; subjects++) {
            const struct lookup *lookup = g_hash_table_lookup(engine->lookups->by_id[source], *subjects);
            if (lookup)
                g_hash_table_add(requested_nodes, GUINT_TO_POINTER(action.nodes[action.node_count++] = lookup->node));
        }
        source_set_add_action(engine, source, action, parent, 0);
    }
}

static void handle_result(const struct engine *engine, const struct action *context, const struct action *parent,
                          struct parse_result *result, const char *failure)
{
    uint8_t source = context->source;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(node_t));
    g_autoptr(GHashTable) requested_nodes = g_hash_table_new(nullptr, nullptr);
    follow_aliases(engine, source, result);
    ARRAY_FOREACH (struct record, record, result->records) {
        const char *id = source_set_strip_prefix(engine->sources, source, record->id);
        const struct lookup *lookup = g_hash_table_lookup(engine->lookups->by_id[source], id);
        node_t member = lookup ? link_record(engine, source, lookup, *record) : NO_NODE;
        if (member != NO_NODE)
            g_array_append_val(members, member);
    }
    add_requests(engine, source, parent, result, requested_nodes);

    g_array_set_size(result->issues, 0); /* that the source lacks a record is no issue of the session */
    struct ingest *ingest = ingest_begin(engine, source, result, nullptr, 0);
    ARRAY_FOREACH (node_t, member, members)
        ingest_add_links(ingest, network_resolve_merges(engine->network, *member), false);
    ingest_finish(ingest);
    ARRAY_FOREACH (node_t, member, members) {
        add_cached_links(engine, source, *member);
        admission_add_neighbors(engine, network_resolve_merges(engine->network, *member), 0);
    }

    g_autofree char *reason = failure ? g_strconcat("it could not be looked up: ", failure, nullptr) : nullptr;
    for (const node_t *node = context->nodes; node < context->nodes + context->node_count; node++) {
        if (g_hash_table_contains(requested_nodes, GUINT_TO_POINTER(*node)))
            continue;
        finish_lookup(engine, source, *node, true);
        if (failure)
            admission_report_issue(
                engine, (struct fetch_issue){get_node(engine, *node)->id, ISSUE_CUT_SHORT, reason, true}, false);
    }
    for (size_t index = 0; index < SOURCES_MAX && !lookups_count_pending(engine->lookups); index++)
        g_hash_table_remove_all(engine->lookups->by_id[index]);
}

void lookups_handle_result(const struct engine *engine, const struct action *action, struct parse_result *result,
                           const char *failure)
{
    handle_result(engine, action, action, result, failure);
}

/* Returns the id to request, which `by_id` owns; or nullptr if the lookup is over without a request. */
static const char *prepare_lookup(const struct engine *engine, uint8_t source, node_t node)
{
    bool is_merged = get_node(engine, node)->state == NODE_MERGED;
    node_t member = is_merged ? NO_NODE : find_member(engine, source, node);
    if (member != NO_NODE && member != node) {
        g_auto(LoadedRecord) stored = corpus_load_record(engine->corpus, member);
        merger_complete_record(engine, node, (struct record){nullptr, stored.text, stored.attrs});
    }
    if (member != NO_NODE)
        add_cached_links(engine, source, member);
    struct lookup lookup = {node};
    char *id = is_merged || member != NO_NODE
                   ? nullptr
                   : make_source_id(engine, source_set_get(engine->sources, source), &lookup);
    const struct lookup *earlier = id ? g_hash_table_lookup(engine->lookups->by_id[source], id) : nullptr;
    if (id && (!earlier || !lookups_is_pending(engine->lookups, earlier->node) || earlier->node == node)) {
        g_hash_table_replace(engine->lookups->by_id[source], id, g_memdup2(&lookup, sizeof lookup));
        return id;
    }
    finish_lookup(engine, source, node, id || member != NO_NODE || admission_may_expand(engine, node));
    g_free(id);
    return nullptr;
}

bool lookups_start_batch(const struct engine *engine, uint8_t source)
{
    GQueue *queue = &engine->lookups->queues[source];
    if (!queue->length)
        return false;
    struct source *source_data = source_set_get(engine->sources, source);
    uint32_t max_count = source_data->fetch_batch > 1 ? source_data->fetch_batch * BATCHES_PER_PLAN : 1;
    g_autofree struct fetch_item *items = g_new0(struct fetch_item, max_count);
    g_autofree node_t *nodes = g_new(node_t, max_count);
    struct action context = {ACTION_LOOKUP, source, .nodes = nodes};
    while (context.node_count < max_count && queue->length) {
        node_t node = nodes[context.node_count] = GPOINTER_TO_UINT(g_queue_pop_head(queue));
        context.node_count += (items[context.node_count].id = prepare_lookup(engine, source, node)) != nullptr;
    }
    if (!context.node_count)
        return true;
    struct parse_result *result = parse_result_new(); /* the source set's own is needed for the cached links */
    source_data->ops->plan(source_data, ACTION_FETCH, items, context.node_count, result);
    source_set_add_prefixes(engine->sources, source, result);
    handle_result(engine, &context, nullptr, result, result->outcome.reason);
    parse_result_free(result);
    return true;
}
