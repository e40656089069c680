#include "engine/seeds.h"

#include "engine/admission.h"
#include "engine/labeler.h"
#include "engine/merger.h"
#include "engine/source_set.h"

/* The first of the reference's id, DOI, PMID and title that names an imported record or that a source accepts. The
 * error is the one for the first that it has. */
static char *resolve_reference(const struct engine *engine, const struct record_reference *reference, bool tries_title,
                               uint8_t *source, GError **error)
{
    g_autofree char *pmid = json_scalar_to_text(json_object_get(reference->attrs, "pmid"));
    g_autofree char *pmid_id = pmid ? g_strconcat("pmid:", pmid, nullptr) : nullptr;
    /* Another index's numeric id must not be taken for a PMID. */
    const char *doi = json_get_string(reference->attrs, "doi");
    bool prefers_doi = doi && reference->id && !reference->id[strspn(reference->id, "0123456789")] &&
                       source_set_get(engine->sources, 0) && source_set_get(engine->sources, 0)->ops->normalize;
    const char *raw_ids[] = {prefers_doi ? doi : reference->id, prefers_doi ? reference->id : doi, pmid_id,
                             tries_title ? json_get_string(reference->attrs, "title") : nullptr};
    g_autoptr(GError) first_error = nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(raw_ids); i++) {
        node_t node = raw_ids[i] ? network_find_exact(engine->network, raw_ids[i]) : NO_NODE;
        *source = NO_SOURCE;
        char *id =
            !raw_ids[i] ? nullptr
            : node != NO_NODE && get_node(engine, node)->is_imported
                ? g_strdup(raw_ids[i])
                : source_set_normalize(engine->sources, raw_ids[i], source, first_error ? nullptr : &first_error);
        if (id)
            return id;
    }
    if (first_error)
        g_propagate_error(error, g_steal_pointer(&first_error));
    else
        error_set(error, ERROR_INVALID, "it has no \"id\", \"doi\", \"pmid\" or \"title\"");
    return nullptr;
}

static void add_seed(const struct engine *engine, const char *id, uint8_t source, const json_t *item)
{
    node_t node = network_find(engine->network, id);
    if (node == NO_NODE)
        node = corpus_add_node(engine->corpus, (struct node_metadata){id, .parent = NO_NODE, .source = source},
                               &(struct record){});
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, node);
    if (metadata.source == NO_SOURCE && !metadata.is_imported) {
        metadata.id = id;
        metadata.source = source;
        corpus_set_metadata(engine->corpus, node, metadata);
    }
    if (metadata.state == NODE_PRIOR) /* its label takes effect again when it is fetched */
        labeler_detach(engine, node);

    g_auto(RecordReference) reference = record_reference_read(item);
    const char *doi = json_get_string(item, "doi");
    admission_make_root(engine, node, true, doi ? doi : reference.id ? reference.id : id);
    if (reference.label)
        labeler_add_decision(
            engine, node, (struct decision){AUTHOR_REVIEWER, DECISION_LABEL, reference.label, .note = reference.note});
}

bool seeds_add(const struct engine *engine, const json_t *seeds, GError **error)
{
    size_t count = json_array_size(seeds);
    g_auto(GStrv) ids = g_new0(char *, count + 1);
    g_autofree uint8_t *sources = g_new(uint8_t, count);
    for (size_t i = 0; i < count; i++) {
        g_auto(RecordReference) reference = record_reference_read(json_array_get(seeds, i));
        if (!(ids[i] = resolve_reference(engine, &reference, true, &sources[i], error))) {
            g_prefix_error(error, "seeds[%zu]: ", i);
            return false;
        }
    }
    for (size_t i = 0; i < count; i++)
        add_seed(engine, ids[i], sources[i], json_array_get(seeds, i));
    labeler_update_judged(engine);
    return true;
}

static void clear_seed_flag(const struct engine *engine, node_t node)
{
    struct node_metadata metadata = corpus_get_metadata(engine->corpus, node);
    metadata.is_seed = false;
    metadata.seed_input = nullptr;
    corpus_set_metadata(engine->corpus, node, metadata);
}

bool seeds_remove(const struct engine *engine, node_t node, GError **error)
{
    const struct node *node_data = get_node(engine, node);
    if (!node_data->seed)
        return error_set(error, ERROR_NOT_FOUND, "\"%.200s\" is not a seed", node_data->id);
    g_autoptr(GArray) merges = g_array_new(FALSE, FALSE, sizeof(struct merge));
    merge_log_list_members(engine->merge_log, node, merges);
    ARRAY_FOREACH (struct merge, merge, merges)
        clear_seed_flag(engine, merge->copy);
    clear_seed_flag(engine, node);
    if (screening_get_decisions(engine->screening, node).reviewer_label)
        labeler_add_decision(engine, node, (struct decision){AUTHOR_REVIEWER, DECISION_LABEL, LABEL_NONE});
    if (node_data->step && !admission_may_expand(engine, node))
        admission_remove_neighbors(engine, node);
    if ((node_data->state != NODE_FRONTIER && node_data->state != NODE_DROPPED) || get_node(engine, node)->is_imported)
        return true;

    issue_log_remove_failures(engine->issue_log, node_data->id);
    admission_set_state(engine, node, NODE_SEEN);
    for (uint32_t i = 0; i < node_data->degree; i++)
        admission_add_neighbor(engine, node_data->links[i].node, node);
    if (node_data->state == NODE_SEEN) { /* without a source it stays off the frontier until a link names it */
        struct node_metadata metadata = corpus_get_metadata(engine->corpus, node);
        metadata.source = NO_SOURCE;
        corpus_set_metadata(engine->corpus, node, metadata);
    }
    return true;
}

static void add_prior(const struct engine *engine, const json_t *item, const struct record_reference *reference,
                      size_t index)
{
    uint8_t source;
    g_autofree char *id = resolve_reference(engine, reference, false, &source, nullptr);
    node_t node = id ? network_find(engine->network, id) : NO_NODE;
    bool is_new = node == NO_NODE;
    if (is_new) {
        g_autofree char *default_id = g_strdup_printf("prior label %zu", index + 1);
        g_autoptr(json_t) text = record_reference_get_text(item);
        struct node_metadata metadata = {id ? id : default_id, .parent = NO_NODE, .state = NODE_PRIOR,
                                         .source = source};
        node = corpus_add_node(engine->corpus, metadata,
                               &(struct record){.text = json_string_value(text), .attrs = reference->attrs});
    }
    labeler_add_decision(engine, node,
                         (struct decision){AUTHOR_FILE, DECISION_LABEL, reference->label, .note = reference->note});
    if (!is_new)
        return;
    const char *doi = json_get_string(reference->attrs, "doi");
    g_autofree char *doi_id = doi ? source_set_normalize(engine->sources, doi, &source, nullptr) : nullptr;
    if (doi_id && network_find_exact(engine->network, doi_id) == NO_NODE)
        corpus_add_alias(engine->corpus, node, doi_id);
    merger_match_record(engine, node, reference->attrs, false);
}

bool seeds_add_priors(const struct engine *engine, const json_t *priors, GError **error)
{
    for (size_t i = 0; i < json_array_size(priors); i++) {
        g_auto(RecordReference) reference = record_reference_read(json_array_get(priors, i));
        if (!reference.label)
            return error_set(error, ERROR_INVALID, "prior_labels[%zu] needs a \"label\": target or other", i);
        add_prior(engine, json_array_get(priors, i), &reference, i);
    }
    return true;
}
