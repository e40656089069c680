#include "engine/ingest.h"

#include "engine/admission.h"
#include "engine/merger.h"
#include "engine/ranker.h"
#include "engine/revisit_queue.h"
#include "engine/source_set.h"
#include "graph/idmap.h"

constexpr uint32_t RESULT_LINKS_MAX = 1'000'000;

struct ingest {
    const struct engine *engine;
    uint8_t source;
    const struct parse_result *result;
    const node_t *fetched_nodes;
    uint32_t fetched_count;
    struct idmap *record_ids; /* nullptr if there are fewer than two records */
    GArray *records;          /* one for each id */
    node_t *record_nodes;     /* as of ingest_begin, or NO_NODE */
};

static void index_records(struct ingest *ingest)
{
    GArray *records = ingest->result->records;
    if (records->len < 2) {
        ingest->records = records;
        return;
    }
    ingest->record_ids = idmap_new();
    ingest->records = g_array_sized_new(FALSE, TRUE, sizeof(struct record), records->len);
    ARRAY_FOREACH (struct record, record, records) {
        uint32_t index = idmap_add(ingest->record_ids, record->id, strlen(record->id));
        g_array_set_size(ingest->records, idmap_get_count(ingest->record_ids));
        g_array_index(ingest->records, struct record, index).id = record->id;
        record_overlay(&g_array_index(ingest->records, struct record, index), record);
    }
}

static const struct record *find_record(const struct ingest *ingest, const char *id)
{
    const struct record *records = (const struct record *)ingest->records->data;
    if (!ingest->record_ids)
        return ingest->records->len && g_str_equal(records->id, id) ? records : nullptr;
    uint32_t index = idmap_find(ingest->record_ids, id, strlen(id));
    return index == IDMAP_NONE ? nullptr : &records[index];
}

static bool is_fetched_node(const struct ingest *ingest, node_t node)
{
    for (uint32_t i = 0; node != NO_NODE && i < ingest->fetched_count; i++)
        if (network_resolve_merges(ingest->engine->network, ingest->fetched_nodes[i]) == node)
            return true;
    return false;
}

static void rename_node(const struct engine *engine, node_t node, const char *id)
{
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, node);
    metadata.id = id;
    corpus_set_metadata(engine->corpus, node, metadata);
}

static void add_alias(const struct ingest *ingest, const struct alias *alias)
{
    const struct engine *engine = ingest->engine;
    if (!*alias->alias || !*alias->canonical || strlen(alias->alias) > ID_MAX_BYTES ||
        strlen(alias->canonical) > ID_MAX_BYTES)
        return;
    node_t aliased = network_find_exact(engine->network, alias->alias);
    node_t canonical = network_find_exact(engine->network, alias->canonical);
    if (aliased == NO_NODE && canonical != NO_NODE)
        corpus_add_alias(engine->corpus, canonical, alias->alias);
    if (aliased == NO_NODE || aliased == canonical)
        return;

    /* Different papers can share a DOI, so a node with a record of its own is left to the duplicate index. */
    struct node_info info = corpus_get_info(engine->corpus, aliased);
    bool is_own_id = g_str_equal(get_node(engine, aliased)->id, alias->alias);
    bool has_record = info.has_attrs || get_node(engine, aliased)->step;
    if (get_node(engine, aliased)->is_imported ||
        (has_record && !is_own_id && !source_set_get(engine->sources, ingest->source)->has_unique_ids))
        return;

    node_t node = network_resolve_merges(engine->network, aliased);
    if (canonical != NO_NODE) {
        node_t other = network_resolve_merges(engine->network, canonical);
        node = merger_merge(engine, node, other, MERGE_ALIAS, is_fetched_node(ingest, node) ? node : other);
        if (other != canonical)
            return;
    }
    /* A step keeps the id under which it was shown. */
    info = corpus_get_info(engine->corpus, node);
    if (!get_node(engine, node)->step && !get_node(engine, node)->is_imported && info.source == ingest->source)
        rename_node(engine, node, canonical == NO_NODE ? alias->canonical : get_node(engine, canonical)->id);
    else if (canonical == NO_NODE)
        corpus_add_alias(engine->corpus, node, alias->canonical);
}

static void add_aliases(const struct ingest *ingest)
{
    ARRAY_FOREACH (struct alias, alias, ingest->result->aliases)
        add_alias(ingest, alias);
}

/* Issues of the fetched nodes come before their steps, which they may prevent; the others come after the links. */
static void add_issues(const struct ingest *ingest, bool is_own)
{
    ARRAY_FOREACH (struct fetch_issue, issue, ingest->result->issues)
        if (is_own ==
            (ingest->fetched_count && is_fetched_node(ingest, network_find(ingest->engine->network, issue->id))))
            admission_report_issue(ingest->engine, *issue, is_own);
}

bool ingest_check_date(const struct engine *engine, node_t node, const json_t *attrs)
{
    const char *from = engine->spec->published_from, *to = engine->spec->published_to;
    if ((!from && !to) || get_node(engine, node)->seed || get_node(engine, node)->is_imported)
        return true;
    g_autofree char *year_text = json_scalar_to_text(attrs_get(attrs, "year"));
    int64_t year = year_text ? g_ascii_strtoll(year_text, nullptr, 10) : 0;
    if (!year ||
        ((!from || year >= g_ascii_strtoll(from, nullptr, 10)) && (!to || year <= g_ascii_strtoll(to, nullptr, 10))))
        return true;
    g_autofree char *reason = g_strdup_printf("it was published in %d, outside the session's dates", (int)year);
    admission_report_issue(engine, (struct fetch_issue){get_node(engine, node)->id, ISSUE_SKIPPED, reason}, true);
    return false;
}

static void match_preview(const struct engine *engine, node_t node, const json_t *attrs)
{
    if (merger_match_record(engine, node, attrs, false) == node && get_node(engine, node)->state <= NODE_FRONTIER)
        ingest_check_date(engine, node, attrs);
}

/* An imported record, or one of its references, may have the very id under which the source knows it. */
static void claim_node(const struct ingest *ingest, node_t node, const char *id)
{
    const struct engine *engine = ingest->engine;
    if (corpus_get_info(engine->corpus, node).source != NO_SOURCE || !g_str_equal(get_node(engine, node)->id, id))
        return;
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, node);
    metadata.source = ingest->source;
    corpus_set_metadata(engine->corpus, node, metadata);
}

static void update_preview(const struct ingest *ingest, node_t node, const struct record *record)
{
    const struct engine *engine = ingest->engine;
    struct node_info info = corpus_get_info(engine->corpus, node);
    if (get_node(engine, node)->is_imported) {
        if (record->payload && !info.has_payload && g_str_equal(get_node(engine, node)->id, record->id)) {
            claim_node(ingest, node, record->id);
            merger_complete_record(engine, node, *record);
        }
        return;
    }
    if (!node_is_open(get_node(engine, node)) &&
        (get_node(engine, node)->state != NODE_MERGED || get_node(engine, node)->step))
        return;
    claim_node(ingest, node, record->id);
    if (corpus_update_preview(engine->corpus, node, record, false))
        ranker_notify_preview_changed(engine->ranker, node);
    if (!info.has_attrs || (!info.has_payload && record->payload))
        match_preview(engine, node, record->attrs);
}

struct ingest *ingest_begin(const struct engine *engine, uint8_t source, const struct parse_result *result,
                            const node_t *fetched_nodes, uint32_t fetched_count)
{
    struct ingest *ingest =
        g_memdup2(&(struct ingest){engine, source, result, fetched_nodes, fetched_count}, sizeof *ingest);
    index_records(ingest);
    add_aliases(ingest);
    add_issues(ingest, true);
    ingest->record_nodes = g_new(node_t, ingest->records->len);
    for (unsigned i = 0; i < ingest->records->len; i++) {
        const struct record *record = &g_array_index(ingest->records, struct record, i);
        node_t node = ingest->record_nodes[i] = network_find_exact(engine->network, record->id);
        if (node != NO_NODE && !is_fetched_node(ingest, network_resolve_merges(engine->network, node)))
            update_preview(ingest, node, record);
    }
    return ingest;
}

bool ingest_overlay_records(const struct ingest *ingest, node_t node, struct record *record)
{
    bool is_found = false;
    for (unsigned i = 0; i < ingest->records->len; i++) {
        node_t record_node = ingest->record_nodes[i];
        if (record_node == NO_NODE || network_resolve_merges(ingest->engine->network, record_node) != node)
            continue;
        record_overlay(record, &g_array_index(ingest->records, struct record, i));
        is_found = true;
    }
    return is_found;
}

/* Adds a node for an unknown id, and sets *attrs to those of its preview. Returns NO_NODE past a limit. */
static node_t add_node(const struct ingest *ingest, node_t parent, const char *id, const char *link_text,
                       const json_t **attrs)
{
    const struct engine *engine = ingest->engine;
    const char *exclusion_reason = strnlen(id, ID_MAX_BYTES + 1) > ID_MAX_BYTES ? "its id is longer than 4096 bytes"
                                   : engine->network->node_count >= NODES_MAX
                                       ? "the session has seen 50,000,000 nodes, which is the limit"
                                       : nullptr;
    if (exclusion_reason)
        admission_report_issue(engine, (struct fetch_issue){id, ISSUE_SKIPPED, exclusion_reason}, false);
    if (exclusion_reason || !*id)
        return NO_NODE;
    const struct record *record = find_record(ingest, id);
    struct record preview = record ? *record : (struct record){};
    preview.text = preview.text ? preview.text : link_text;
    *attrs = preview.attrs;
    struct node_metadata metadata = {id, .parent = parent, .source = ingest->source,
                                     .depth = parent == NO_NODE ? 0 : get_node(engine, parent)->depth + 1};
    return corpus_add_node(engine->corpus, metadata, &preview);
}

node_t ingest_add_record(struct ingest *ingest, const char *id)
{
    const json_t *attrs = nullptr;
    node_t node = network_find_exact(ingest->engine->network, id);
    if (node == NO_NODE && (node = add_node(ingest, NO_NODE, id, nullptr, &attrs)) != NO_NODE)
        match_preview(ingest->engine, node, attrs);
    return node;
}

/* What a link says about its end. It is applied after the links, which the strategy hears of as one run. */
struct link_end {
    node_t node;
    const char *text;    /* for a node that was known before */
    const json_t *attrs; /* of a new node */
};

static void apply_link_end(const struct ingest *ingest, const struct link_end *end, bool is_anchor)
{
    const struct engine *engine = ingest->engine;
    if (end->attrs)
        match_preview(engine, end->node, end->attrs);
    else if (is_anchor ? corpus_add_anchor(engine->corpus, end->node, end->text)
                       : corpus_update_preview(engine->corpus, end->node, &(struct record){.text = end->text}, false))
        ranker_notify_preview_changed(engine->ranker, end->node);
}

/* Finds or adds the node at the end of a link. Its `node` is NO_NODE if that fails. */
static struct link_end find_link_end(const struct ingest *ingest, node_t from, const struct parsed_link *link,
                                     bool is_anchor)
{
    const struct engine *engine = ingest->engine;
    struct link_end end = {network_find(engine->network, link->to)};
    if (end.node == NO_NODE) {
        end.node = add_node(ingest, from, link->to, link->preview, &end.attrs);
        return end;
    }
    struct node_info info = corpus_get_info(engine->corpus, end.node);
    if (info.source == NO_SOURCE && !get_node(engine, end.node)->is_imported)
        claim_node(ingest, end.node, link->to);
    if (link->preview && (is_anchor || !info.has_text) && node_is_open(get_node(engine, end.node)))
        end.text = link->preview;
    return end;
}

void ingest_add_links(struct ingest *ingest, node_t node, bool is_complete)
{
    const struct engine *engine = ingest->engine;
    bool is_anchor = source_set_get(engine->sources, ingest->source)->has_anchor_previews, is_own = false;
    const char *from = nullptr;
    g_autoptr(GArray) ends = nullptr;
    uint32_t first = get_node(engine, node)->degree, link_count = 0;
    ARRAY_FOREACH (struct parsed_link, link, ingest->result->links) {
        if (link->from != from)
            is_own = network_find(engine->network, from = link->from) == node;
        if (!is_own)
            continue;
        if (++link_count > RESULT_LINKS_MAX) {
            struct fetch_issue issue = {from, ISSUE_CUT_SHORT, "it has more than 1,000,000 links, which is the limit"};
            admission_report_issue(engine, issue, false);
            break;
        }
        struct link_end end = find_link_end(ingest, node, link, is_anchor);
        if (end.node == NO_NODE)
            continue;
        corpus_add_link(engine->corpus, node, end.node, link->direction, link->region);
        if (end.text || end.attrs)
            ends = g_array_append_vals(ends ? ends : g_array_new(FALSE, FALSE, sizeof end), &end, 1);
    }
    corpus_flush_links(engine->corpus, node);
    if (is_complete || first < get_node(engine, node)->degree)
        ranker_notify_linked(engine->ranker, node, first);
    for (unsigned i = 0; ends && i < ends->len; i++)
        apply_link_end(ingest, &g_array_index(ends, struct link_end, i), is_anchor);
}

void ingest_finish(struct ingest *ingest)
{
    const struct engine *engine = ingest->engine;
    for (unsigned i = 0; i < ingest->result->seeds->len; i++) {
        node_t node = ingest_add_record(ingest, ingest->result->seeds->pdata[i]);
        if (node != NO_NODE && get_node(engine, node)->state == NODE_SEEN)
            admission_make_root(engine, node, false, nullptr);
    }
    ARRAY_FOREACH (struct modification, modification, ingest->result->modifications)
        revisit_queue_apply_modification(engine, network_find(engine->network, modification->id), modification->time);
    add_aliases(ingest); /* now also those of the new nodes */
    add_issues(ingest, false);
    ARRAY_FOREACH (struct source_state_entry, entry, ingest->result->state_entries)
        journal_add(engine->journal,
                    (struct change){CHANGE_SOURCE_STATE, NO_NODE, ingest->source, .entry = {entry->key, entry->value}});
    if (ingest->record_ids) {
        ARRAY_FOREACH (struct record, record, ingest->records)
            json_decref(record->attrs);
        g_array_unref(ingest->records);
        idmap_free(ingest->record_ids);
    }
    g_free(ingest->record_nodes);
    g_free(ingest);
}
