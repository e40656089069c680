/* The records of a session: nodes, ids, previews, links and steps. It is the only writer of the network, and journals
 * every change that a restart cannot derive. */
#pragma once

#include "journal/journal.h"
#include "journal/loaded_record.h"

constexpr uint32_t NODES_MAX = 50'000'000;

/* What the network does not say of a node. */
struct node_info {
    uint8_t source; /* or NO_SOURCE */
    uint8_t anchor_count;
    bool has_text : 1, has_attrs : 1, has_payload : 1, has_abstract : 1; /* in its preview */
};

/* How a source's previews are used. */
struct preview_policy {
    bool is_blind;  /* the model does not see them */
    bool is_cached; /* the source reads them back, so they are stored even if it is blind */
    bool is_anchor; /* they are anchor texts, which accumulate */
};

/* Copies a committed record into `out`: that of `step`, or the preview of `node` if `step` is 0. */
typedef void load_record_fn(void *owner, node_t node, uint32_t step, struct loaded_record *out);

struct corpus_options {
    const char *const *features; /* the attributes that the model reads; outlives the corpus */
    load_record_fn *load_record; /* nullptr for an offline session */
    void *owner;
};

struct corpus;

struct corpus *corpus_new(struct journal *journal, const struct corpus_options *options);
void corpus_free(struct corpus *corpus);
/* Both are called before the first node is added. Word vectors are skipped if no model reads them. */
void corpus_add_source(struct corpus *corpus, struct preview_policy policy);
void corpus_set_reads_text(struct corpus *corpus, bool reads_text);
/* From now on, each text that the model sees is also passed to network->embeddings, except for anchor texts. */
void corpus_enable_embeddings(struct corpus *corpus);

const struct network *corpus_get_network(const struct corpus *corpus);
struct node_info corpus_get_info(const struct corpus *corpus, node_t node);
/* The number of nodes that are in `state`. */
uint32_t corpus_count_nodes(const struct corpus *corpus, enum node_state state);
uint32_t corpus_count_imported(const struct corpus *corpus);
/* Steps that were fetched from a source, and so count toward the node budget. */
uint32_t corpus_count_charged_steps(const struct corpus *corpus);

/* Pointers into the network's nodes do not survive this call. */
node_t corpus_add_node(struct corpus *corpus, struct node_metadata metadata, const struct record *preview);
struct node_metadata corpus_get_metadata(const struct corpus *corpus, node_t node);
/* A new `id` makes the former one an alias. */
void corpus_set_metadata(struct corpus *corpus, node_t node, struct node_metadata metadata);
void corpus_set_state(struct corpus *corpus, node_t node, enum node_state state);
void corpus_add_alias(struct corpus *corpus, node_t node, const char *alias);
/* These two are derived from decisions and actions, so they are not journaled. */
void corpus_set_label(struct corpus *corpus, node_t node, enum label label);
void corpus_set_links_pending(struct corpus *corpus, node_t node, bool is_pending);

/* Each returns whether the words or features that the model sees have changed. A preview is ignored unless it has a
 * field that the node lacks, or `overwrites` is set. */
bool corpus_update_preview(struct corpus *corpus, node_t node, const struct record *preview, bool overwrites);
bool corpus_add_anchor(struct corpus *corpus, node_t node, const char *text);
/* Gives the network the words and features of a node's full record. */
void corpus_read_record(struct corpus *corpus, node_t node, const struct record *record);
/* `step` is a CHANGE_STEP with its node, scores, label and feature vector. It follows corpus_read_record. */
void corpus_add_step(struct corpus *corpus, struct change step, const struct record *record);
/* Stores a newer version of a node's record. The model goes on with the former words until the session is reloaded. */
void corpus_replace_record(struct corpus *corpus, node_t node, const struct record *record);
/* The node's fetched record or else its preview; its fields are nullptr if it has neither. */
struct loaded_record corpus_load_record(const struct corpus *corpus, node_t node);

/* Calls with the same `from` are followed by one corpus_flush_links. */
void corpus_add_link(struct corpus *corpus, node_t from, node_t to, enum direction direction, enum link_region region);
void corpus_flush_links(struct corpus *corpus, node_t from);
