#include "corpus/corpus.h"

#include <math.h>

#include "base/array.h"
#include "base/text.h"
#include "graph/embeddings.h"
#include "journal/stored_link.h"

constexpr size_t TEXT_MAX_BYTES = 1 << 20;
constexpr size_t ANCHOR_MAX_BYTES = 2000;
constexpr unsigned ANCHORS_MAX = 32;
/* A text that is this much longer than the title is taken to contain an abstract. */
constexpr size_t ABSTRACT_MIN_BYTES = 40;

struct corpus {
    struct journal *journal;
    struct corpus_options options;
    struct network *network;
    struct node_info *infos;
    size_t info_capacity;
    GArray *policies; /* by source */
    GHashTable *seed_inputs;
    GByteArray *link_bytes;
    uint32_t state_counts[NODE_MERGED + 1], imported_count, charged_step_count;
    bool reads_text;
};

struct corpus *corpus_new(struct journal *journal, const struct corpus_options *options)
{
    struct corpus *corpus = g_new(struct corpus, 1);
    *corpus = (struct corpus){journal,
                              *options,
                              network_new(g_strv_length((char **)options->features)),
                              .policies = g_array_new(FALSE, FALSE, sizeof(struct preview_policy)),
                              .seed_inputs = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                              .link_bytes = g_byte_array_new()};
    return corpus;
}

void corpus_free(struct corpus *corpus)
{
    network_free(corpus->network);
    g_free(corpus->infos);
    g_array_unref(corpus->policies);
    g_hash_table_unref(corpus->seed_inputs);
    g_byte_array_unref(corpus->link_bytes);
    g_free(corpus);
}

void corpus_add_source(struct corpus *corpus, struct preview_policy policy)
{
    g_array_append_val(corpus->policies, policy);
}

void corpus_set_reads_text(struct corpus *corpus, bool reads_text)
{
    corpus->reads_text = reads_text;
}

void corpus_enable_embeddings(struct corpus *corpus)
{
    corpus->network->embeddings = embeddings_new();
}

const struct network *corpus_get_network(const struct corpus *corpus)
{
    return corpus->network;
}

struct node_info corpus_get_info(const struct corpus *corpus, node_t node)
{
    return corpus->infos[node];
}

uint32_t corpus_count_nodes(const struct corpus *corpus, enum node_state state)
{
    return corpus->state_counts[state];
}

uint32_t corpus_count_imported(const struct corpus *corpus)
{
    return corpus->imported_count;
}

uint32_t corpus_count_charged_steps(const struct corpus *corpus)
{
    return corpus->charged_step_count;
}

static struct preview_policy get_policy(const struct corpus *corpus, node_t node)
{
    struct node_info info = corpus->infos[node];
    if (corpus->network->nodes[node].is_imported || info.source == NO_SOURCE ||
        corpus->network->nodes[node].state == NODE_PRIOR)
        return (struct preview_policy){.is_cached = true};
    return g_array_index(corpus->policies, struct preview_policy, info.source);
}

/* Shortens the record's text to `max_bytes`. Returns the copy that this needs, if any, to be freed. */
static char *truncate_text(struct record *record, size_t max_bytes)
{
    if (!record->text || strnlen(record->text, max_bytes + 1) <= max_bytes)
        return nullptr;
    char *prefix = g_strndup(record->text, text_get_prefix_length(record->text, max_bytes));
    record->text = prefix;
    record->word_counts = nullptr;
    return prefix;
}

static bool parse_feature(const json_t *value, float *feature)
{
    const char *text = json_string_value(value);
    char *end = nullptr;
    double number = text ? g_ascii_strtod(text, &end) : json_is_true(value) ? 1 : json_number_value(value);
    bool is_numeric = text ? end != text && !*end : json_is_number(value) || json_is_boolean(value);
    if (is_numeric && fabs(number) < 1e30)
        *feature = (float)number;
    return is_numeric;
}

static void append_words(GString *words, const json_t *value)
{
    if (json_is_string(value))
        g_string_append(g_string_append_c(words, ' '), json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        append_words(words, json_array_get(value, i));
}

/* Sets the node's numeric features, and returns its words. A feature that is not a number counts as words. */
static struct terms *read_terms(struct corpus *corpus, node_t node, const struct record *record)
{
    struct network *network = corpus->network;
    const char *text = record->text;
    g_autoptr(GString) words = network->feature_count ? g_string_new(text) : nullptr;
    for (uint32_t i = 0; i < network->feature_count; i++) {
        const json_t *value = attrs_get(record->attrs, corpus->options.features[i]);
        if (!parse_feature(value, &network->features[(size_t)node * network->feature_count + i]))
            append_words(words, value);
        text = words->str;
    }
    if (!corpus->reads_text || !text || !*text)
        return nullptr;
    struct record extended = {
        .text = text, .attrs = record->attrs, .word_counts = text == record->text ? record->word_counts : nullptr};
    return vocabulary_read_record(network->vocabulary, &extended, network->nodes[node].is_imported);
}

void corpus_read_record(struct corpus *corpus, node_t node, const struct record *record)
{
    struct node *node_data = &corpus->network->nodes[node];
    struct record truncated = *record;
    g_autofree char *prefix = truncate_text(&truncated, TEXT_MAX_BYTES);
    /* An imported record's preview is its full text already. */
    struct terms *terms = corpus->network->nodes[node].is_imported && node_data->preview && !node_data->step
                              ? node_data->preview
                              : read_terms(corpus, node, &truncated);
    if (terms)
        network_set_text(corpus->network, node, terms);
    if (corpus->network->embeddings)
        embeddings_set_text(corpus->network->embeddings, node, record->text);
}

static bool contains_abstract(const struct record *record)
{
    size_t title_bytes = json_string_length(json_object_get(record->attrs, "title"));
    return record->text && strnlen(record->text, title_bytes + ABSTRACT_MIN_BYTES) == title_bytes + ABSTRACT_MIN_BYTES;
}

/* Journals a CHANGE_NODE or CHANGE_PREVIEW. Returns whether the model sees the preview. */
static bool apply_preview(struct corpus *corpus, struct change change, struct record preview)
{
    node_t node = change.node;
    struct preview_policy policy = get_policy(corpus, node);
    if (policy.is_blind && !policy.is_cached)
        preview = (struct record){};
    bool is_stored_anchor = journal_get_mode(corpus->journal) == JOURNAL_REPLAYING; /* it holds all anchors */
    g_autofree char *prefix =
        truncate_text(&preview, policy.is_anchor && !is_stored_anchor ? ANCHOR_MAX_BYTES : TEXT_MAX_BYTES);

    struct node_info *info = &corpus->infos[node];
    info->has_text |= preview.text != nullptr;
    info->has_attrs |= preview.attrs != nullptr;
    info->has_payload |= preview.payload != nullptr;
    info->has_abstract |= policy.is_cached && contains_abstract(&preview);
    bool is_empty = !preview.text && !preview.attrs && !preview.payload;
    journal_add_record(corpus->journal, change, &preview, policy.is_cached && !is_empty);
    if (policy.is_blind || is_empty)
        return false;

    const struct node *node_data = &corpus->network->nodes[node];
    struct terms *terms = read_terms(corpus, node, &preview);
    if (terms)
        (node_data->state == NODE_PRIOR ? network_set_text : network_set_preview)(corpus->network, node, terms);
    if (corpus->network->embeddings && !policy.is_anchor && !node_data->step)
        embeddings_set_text(corpus->network->embeddings, node, preview.text);
    return true;
}

static void apply_metadata(struct corpus *corpus, node_t node, const struct node_metadata *metadata)
{
    struct node *node_data = &corpus->network->nodes[node];
    struct node_info *info = &corpus->infos[node];
    corpus->state_counts[node_data->state]--;
    corpus->state_counts[metadata->state]++;
    corpus->imported_count += metadata->is_imported - node_data->is_imported;
    if (node_data->seed || metadata->seed_input)
        g_hash_table_insert(corpus->seed_inputs, GUINT_TO_POINTER(node), g_strdup(metadata->seed_input));
    node_data->state = metadata->state;
    node_data->parent = metadata->parent;
    node_data->depth = metadata->depth;
    node_data->seed = metadata->is_seed;
    info->source = metadata->source;
    node_data->is_imported = metadata->is_imported;
}

node_t corpus_add_node(struct corpus *corpus, struct node_metadata metadata, const struct record *preview)
{
    node_t node = network_add(corpus->network, metadata.id);
    ARRAY_RESERVE(corpus->infos, corpus->info_capacity, node + 1);
    corpus->state_counts[NODE_SEEN]++;
    apply_metadata(corpus, node, &metadata);
    apply_preview(corpus, (struct change){CHANGE_NODE, node, .metadata = metadata}, *preview);
    return node;
}

struct node_metadata corpus_get_metadata(const struct corpus *corpus, node_t node)
{
    const struct node *node_data = &corpus->network->nodes[node];
    return (struct node_metadata){
        .id = node_data->id,
        .seed_input = node_data->seed ? g_hash_table_lookup(corpus->seed_inputs, GUINT_TO_POINTER(node)) : nullptr,
        .parent = node_data->parent,
        .depth = node_data->depth,
        .state = node_data->state,
        .source = corpus->infos[node].source,
        .is_seed = node_data->seed,
        .is_imported = corpus->network->nodes[node].is_imported,
    };
}

static void journal_metadata(struct corpus *corpus, node_t node)
{
    journal_add(corpus->journal, (struct change){CHANGE_METADATA, node, .metadata = corpus_get_metadata(corpus, node)});
}

void corpus_set_metadata(struct corpus *corpus, node_t node, struct node_metadata metadata)
{
    const char *former_id = corpus->network->nodes[node].id;
    if (metadata.id != former_id && !g_str_equal(metadata.id, former_id)) {
        network_add_alias(corpus->network, node, metadata.id, true);
        journal_add(corpus->journal, (struct change){CHANGE_ALIAS, node, .entry.key = former_id});
    }
    apply_metadata(corpus, node, &metadata);
    journal_metadata(corpus, node);
}

void corpus_set_state(struct corpus *corpus, node_t node, enum node_state state)
{
    struct node *node_data = &corpus->network->nodes[node];
    bool is_stored = node_data->state >= NODE_PRIOR || state >= NODE_PRIOR;
    corpus->state_counts[node_data->state]--;
    corpus->state_counts[state]++;
    node_data->state = state;
    if (is_stored)
        journal_metadata(corpus, node);
}

void corpus_add_alias(struct corpus *corpus, node_t node, const char *alias)
{
    network_add_alias(corpus->network, node, alias, false);
    journal_add(corpus->journal, (struct change){CHANGE_ALIAS, node, .entry.key = alias});
}

void corpus_set_label(struct corpus *corpus, node_t node, enum label label)
{
    corpus->network->nodes[node].label = label;
}

void corpus_set_links_pending(struct corpus *corpus, node_t node, bool is_pending)
{
    corpus->network->nodes[node].links_pending = is_pending;
}

bool corpus_update_preview(struct corpus *corpus, node_t node, const struct record *preview, bool overwrites)
{
    struct node_info info = corpus->infos[node];
    struct preview_policy policy = get_policy(corpus, node);
    bool adds_field = (preview->text && !info.has_text) || (preview->attrs && !info.has_attrs) ||
                      (preview->payload && !info.has_payload);
    if ((policy.is_blind && !policy.is_cached) || !(adds_field || overwrites))
        return false;

    bool has_stored_preview = policy.is_cached && (info.has_text || info.has_attrs || info.has_payload);
    g_auto(LoadedRecord) stored = has_stored_preview ? corpus_load_record(corpus, node) : (struct loaded_record){};
    struct record merged = loaded_record_borrow(&stored, nullptr);
    record_overlay(&merged, preview);
    stored.attrs = merged.attrs; /* record_overlay replaces the reference */
    struct change change = {CHANGE_PREVIEW, node, corpus->network->nodes[node].step};
    return apply_preview(corpus, change, merged);
}

bool corpus_add_anchor(struct corpus *corpus, node_t node, const char *text)
{
    struct node_info *info = &corpus->infos[node];
    if (info->anchor_count >= ANCHORS_MAX || get_policy(corpus, node).is_blind || !corpus->reads_text)
        return false;
    struct record anchor = {.text = text};
    g_autofree char *prefix = truncate_text(&anchor, ANCHOR_MAX_BYTES);
    const struct terms *former_terms = corpus->network->nodes[node].preview;
    g_autofree struct terms *terms = vocabulary_read(corpus->network->vocabulary, anchor.text, former_terms);
    if (!terms || (former_terms && terms->count == former_terms->count))
        return false;
    info->anchor_count++;
    info->has_text = true;
    network_set_preview(corpus->network, node, g_steal_pointer(&terms));
    journal_add_record(corpus->journal, (struct change){CHANGE_ANCHOR, node}, &anchor, false);
    return true;
}

void corpus_add_step(struct corpus *corpus, struct change step, const struct record *record)
{
    struct node *node_data = &corpus->network->nodes[step.node];
    enum node_state state = node_data->state;
    network_mark_fetched(corpus->network, step.node);
    node_data->state = state;
    if (state != NODE_MERGED) /* a restored step may have been merged since */
        corpus_set_state(corpus, step.node, NODE_FETCHED);
    corpus->infos[step.node].has_payload |= record->payload != nullptr;
    corpus->charged_step_count += !corpus->network->nodes[step.node].is_imported;

    struct record truncated = *record;
    g_autofree char *prefix = truncate_text(&truncated, TEXT_MAX_BYTES);
    step.number = node_data->step;
    step.step.node_id = node_data->id;
    journal_add_record(corpus->journal, step, &truncated, get_policy(corpus, step.node).is_cached);
}

void corpus_replace_record(struct corpus *corpus, node_t node, const struct record *record)
{
    struct record truncated = *record;
    g_autofree char *prefix = truncate_text(&truncated, TEXT_MAX_BYTES);
    corpus->infos[node].has_payload |= record->payload != nullptr;
    journal_add_record(corpus->journal, (struct change){CHANGE_RECORD, node, corpus->network->nodes[node].step},
                       &truncated, true);
}

struct loaded_record corpus_load_record(const struct corpus *corpus, node_t node)
{
    const struct stored_record *cached = journal_find_record(corpus->journal, node);
    struct loaded_record loaded = cached ? loaded_record_copy(cached) : (struct loaded_record){};
    if (!cached && corpus->options.load_record)
        corpus->options.load_record(corpus->options.owner, node, corpus->network->nodes[node].step, &loaded);
    return loaded;
}

void corpus_add_link(struct corpus *corpus, node_t from, node_t to, enum direction direction, enum link_region region)
{
    unsigned added = network_add_link(corpus->network, from, to, direction, region);
    if (added && journal_get_mode(corpus->journal) == JOURNAL_RECORDING)
        stored_link_append(corpus->link_bytes, (struct stored_link){to, added & DIRECTION_BOTH, region});
}

void corpus_flush_links(struct corpus *corpus, node_t from)
{
    GByteArray *bytes = corpus->link_bytes;
    if (bytes->len)
        journal_add(corpus->journal, (struct change){CHANGE_LINKS, from, .bytes = bytes->data, .size = bytes->len});
    g_byte_array_set_size(bytes, 0);
}
