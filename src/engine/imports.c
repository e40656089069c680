#include "engine/imports.h"

#include "engine/admission.h"
#include "engine/labeler.h"
#include "engine/lookups.h"
#include "engine/merger.h"
#include "engine/node_fetches.h"
#include "engine/ranker.h"
#include "engine/source_set.h"
#include "format/doi.h"

constexpr uint32_t IMPORTED_RECORDS_MAX = 2'000'000;

struct import {
    const struct engine *engine;
    const char *name;
    uint32_t origin;
    GHashTable *local_ids; /* the file's own ids that are not node ids -> node */
};

/* Another file may use the same id for another record, so only the duplicate index decides that two are the same. */
static char *make_unused_id(const struct network *network, const char *id)
{
    char *unused_id = g_strdup(id);
    for (unsigned number = 2; network_find_exact(network, unused_id) != NO_NODE; number++) {
        g_free(unused_id);
        unused_id = g_strdup_printf("%s#%u", id, number > 9 ? network->node_count + number : number);
    }
    return unused_id;
}

static void add_local_id(const struct import *import, const char *id, node_t node)
{
    if (id && !g_hash_table_contains(import->local_ids, id))
        g_hash_table_insert(import->local_ids, g_strdup(id), GUINT_TO_POINTER(node));
}

/* A node that is known by this very id, but has not been read, becomes the imported record. */
static node_t adopt_node(const struct engine *engine, const char *id, const struct record *record)
{
    node_t node = id ? network_find_exact(engine->network, id) : NO_NODE;
    struct node_metadata metadata =
        node == NO_NODE ? (struct node_metadata){} : corpus_get_metadata(engine->corpus, node);
    if (node == NO_NODE || metadata.is_imported || metadata.state > NODE_FRONTIER || !g_str_equal(metadata.id, id))
        return NO_NODE;
    admission_set_state(engine, node, NODE_SEEN);
    metadata = (struct node_metadata){
        metadata.id,        metadata.seed_input, NO_NODE, .source = metadata.source, .is_seed = metadata.is_seed,
        .is_imported = true};
    corpus_set_metadata(engine->corpus, node, metadata);
    corpus_update_preview(engine->corpus, node, record, true);
    return node;
}

/* References and seeds find an imported record by its DOI or PMID. */
static void add_identifier(const struct engine *engine, node_t node, const char *scheme, const char *value)
{
    g_autofree char *alias = value ? g_strconcat(scheme, value, nullptr) : nullptr;
    node_t named = alias ? network_find(engine->network, alias) : NO_NODE;
    if (alias && named == NO_NODE)
        corpus_add_alias(engine->corpus, node, alias);
    else if (alias && get_node(engine, named)->state == NODE_SEEN && !corpus_get_info(engine->corpus, named).has_attrs)
        merger_merge(engine, named, network_resolve_merges(engine->network, node), MERGE_LOOKUP, NO_NODE);
}

static node_t add_record(const struct import *import, const json_t *item, size_t index)
{
    const struct engine *engine = import->engine;
    g_auto(RecordReference) reference = record_reference_read(item);
    g_autoptr(json_t) text = record_reference_get_text(item);
    struct record record = {.text = json_string_value(text), .attrs = reference.attrs};
    if (reference.id && !*reference.id)
        g_clear_pointer(&reference.id, g_free);
    node_t node = adopt_node(engine, reference.id, &record);
    if (node == NO_NODE) {
        g_autofree char *default_id = reference.id ? nullptr : g_strdup_printf("%s:%zu", import->name, index + 1);
        g_autofree char *id = make_unused_id(engine->network, reference.id ? reference.id : default_id);
        journal_borrow_text(engine->journal, text);
        node = corpus_add_node(engine->corpus,
                               (struct node_metadata){id, .parent = NO_NODE, .source = NO_SOURCE, .is_imported = true},
                               &record);
    }
    if (reference.id && !g_str_equal(get_node(engine, node)->id, reference.id))
        add_local_id(import, reference.id, node);
    add_local_id(import, json_get_string(item, "local_id"), node);
    provenance_add_member(engine->provenance, import->origin, node);
    admission_reconsider(engine, node);
    if (reference.label || reference.note)
        labeler_add_decision(engine, node,
                             (struct decision){AUTHOR_FILE, DECISION_LABEL, reference.label, .note = reference.note});

    merger_match_record(engine, node, reference.attrs, false);
    g_autofree char *doi =
        json_get_string(reference.attrs, "doi") ? doi_normalize(json_get_string(reference.attrs, "doi")) : nullptr;
    g_autofree char *pmid = json_scalar_to_text(json_object_get(reference.attrs, "pmid"));
    add_identifier(engine, node, "doi:", doi);
    add_identifier(engine, node, "pmid:", pmid);
    ranker_notify_preview_changed(engine->ranker, node);
    return node;
}

/* The node that a reference names, which is added if it is new. It can be fetched only if a source accepts its id. */
static node_t find_referenced_node(const struct import *import, node_t from, const char *reference)
{
    const struct engine *engine = import->engine;
    void *local_node;
    if (g_hash_table_lookup_extended(import->local_ids, reference, nullptr, &local_node))
        return network_resolve_merges(engine->network, GPOINTER_TO_UINT(local_node));
    node_t node = network_find(engine->network, reference);
    if (node != NO_NODE)
        return node;

    g_autofree char *doi = strstr(reference, "10.") ? doi_normalize(reference) : nullptr;
    g_autofree char *raw_id = doi ? g_strconcat("doi:", doi, nullptr) : g_strdup(reference);
    bool is_ambiguous = !raw_id[strspn(raw_id, "0123456789")] || strchr(raw_id, ' '); /* a row number, or a citation */
    uint8_t source = NO_SOURCE;
    g_autofree char *id = source_set_normalize(engine->sources, raw_id, &source, nullptr);
    if (!id || (is_ambiguous && !g_str_equal(id, raw_id))) {
        g_free(id);
        id = g_strdup(raw_id);
        source = NO_SOURCE;
    }
    if ((node = network_find(engine->network, raw_id)) != NO_NODE ||
        (node = network_find(engine->network, id)) != NO_NODE || engine->network->node_count >= NODES_MAX)
        return node;
    return corpus_add_node(engine->corpus, (struct node_metadata){id, .parent = from, .depth = 1, .source = source},
                           &(struct record){});
}

static void add_references(const struct import *import, node_t node, const json_t *references)
{
    const struct engine *engine = import->engine;
    uint32_t first = get_node(engine, node)->degree;
    for (size_t i = 0; i < json_array_size(references); i++) {
        g_autofree char *reference = json_scalar_to_text(json_array_get(references, i));
        bool is_usable = reference && *g_strstrip(reference) && strlen(reference) <= ID_MAX_BYTES;
        node_t target = is_usable ? find_referenced_node(import, node, reference) : NO_NODE;
        if (target != NO_NODE)
            corpus_add_link(engine->corpus, node, target, DIRECTION_OUT, REGION_CONTENT);
    }
    corpus_flush_links(engine->corpus, node);
    if (first < get_node(engine, node)->degree)
        ranker_notify_linked(engine->ranker, node, first);
    admission_add_neighbors(engine, node, first);
}

static bool check_import(const struct engine *engine, size_t record_count, GError **error)
{
    const struct source *source = source_set_get(engine->sources, 0);
    if (source && source->ops->get_host_key)
        return error_set(error, ERROR_INVALID, "a session of the source \"%s\" takes no imports", source->ops->name);
    return corpus_count_imported(engine->corpus) + record_count <= IMPORTED_RECORDS_MAX ||
           error_set(error, ERROR_TOO_LARGE, "a session holds at most %u imported records", IMPORTED_RECORDS_MAX);
}

bool imports_add_file(const struct engine *engine, const json_t *import_json, GError **error)
{
    const json_t *records = json_object_get(import_json, "records");
    size_t record_count = json_array_size(records);
    if (!check_import(engine, record_count, error))
        return false;
    for (uint8_t index = 0; index < source_set_get_count(engine->sources); index++)
        source_set_get(engine->sources, index)->shares_network = true;

    g_autofree char *default_name = g_strdup_printf("file %u", provenance_count_origins(engine->provenance) + 1);
    const char *name = json_get_string(import_json, "name");
    name = name && *name ? name : default_name;
    g_autoptr(GHashTable) local_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    struct origin origin = {ORIGIN_FILE, ORIGIN_COMPLETE, NO_SOURCE, name, engine->network->step_count};
    struct import import = {engine, name, provenance_add_origin(engine->provenance, origin), local_ids};
    g_autofree node_t *nodes = g_new(node_t, record_count);
    for (size_t i = 0; i < record_count; i++)
        nodes[i] = add_record(&import, json_array_get(records, i), i);
    for (size_t i = 0; i < record_count; i++) {
        node_t node = network_resolve_merges(engine->network, nodes[i]);
        add_references(&import, node, json_object_get(json_array_get(records, i), "references"));
        if (!get_node(engine, node)->is_imported)
            continue;
        lookups_enqueue_imported(engine, node);
        if (get_node(engine, node)->state == NODE_FRONTIER &&
            screening_get_decisions(engine->screening, node).reviewer_label)
            node_fetches_record_decided(engine, node);
    }
    return true;
}
