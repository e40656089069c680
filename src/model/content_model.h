/* What a node's own text and numeric attributes say about it.
 *
 * A refit is content_model_start_fit, content_model_sample_node for each node, content_model_train,
 * content_model_score_node for each node and content_model_finish_fit, with the nodes in index order. Other calls may
 * come in between. Functions that return an int64_t return their work. */
#pragma once

#include "graph/network.h"
#include "model/text_model.h"

/* A good crawl sees few non-targets, and each remedy for that has its own errors, so there are four text models. */
enum text_view {
    VIEW_AGAINST_FRONTIER, /* labels, and open nodes as weak negatives */
    VIEW_LABELS_ONLY,
    VIEW_SPARSE,       /* as the first, with far less shrinkage of the words that define a class */
    VIEW_SELF_TRAINED, /* labels, and open nodes with their current probabilities as soft labels */
};

/* All zero for a node without text or attributes. */
struct content_features {
    view_vector text_scores;
    float attribute_log_odds;
    uint8_t keyword_count;
    bool has_text;
};

struct content_model;

struct content_model *content_model_new(const struct network *network, const char *const *keywords,
                                        const char *description, uint64_t seed);
void content_model_free(struct content_model *model);
const struct text_model *content_model_get_text_model(const struct content_model *model);
/* The number of imported records that it has read. */
uint32_t content_model_get_pool_size(const struct content_model *model);

/* The node is new, or its text or attributes have changed. */
int64_t content_model_read_node(struct content_model *model, node_t node);
/* The node's links[first..] are new. */
void content_model_add_links(struct content_model *model, node_t node, uint32_t first);
struct content_features content_model_get_features(const struct content_model *model, node_t node);

/* What is measured against the pool's unlabelled records. */
struct pool_features {
    view_vector text_scores; /* in standard deviations above the mean */
    /* The logarithm of the number of references above the mean, times the share of links in the scores. Many references
     * that miss the targets are evidence against a record, and few or unknown ones are none. */
    float reference_excess;
};

struct pool_features content_model_get_pool_features(const struct content_model *model, node_t node);
/* How many records of the pool had no label at the last refit. */
float content_model_get_unlabelled_count(const struct content_model *model);

/* `target_count` and `other_count` are the numbers of labels. This function and content_model_train subtract their work
 * from *budget, and return false if they must be called again. */
bool content_model_start_fit(struct content_model *model, uint32_t target_count, uint32_t other_count, int64_t *budget);
/* `probability` is the current estimate that the node is a target. */
int64_t content_model_sample_node(struct content_model *model, node_t node, float probability);
bool content_model_train(struct content_model *model, int64_t *budget);
int64_t content_model_score_node(struct content_model *model, node_t node);
void content_model_finish_fit(struct content_model *model);
