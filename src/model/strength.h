/* How strongly the walk follows a link: a function of the link's features, with weights learned from the labels.
 *
 * The features are the words that both ends share, their cosine, and the absolute difference of each numeric
 * attribute. They are standardized, and an unknown one counts as average. A blind crawl has none. */
#pragma once

#include "base/fields.h"
#include "graph/network.h"
#include "model/strength_fit.h"

struct strength_options {
    enum strength_form form;
    bool text, numeric;    /* which features to use */
    double refit;          /* refit each time the crawl has grown by this factor; 1 is every step */
    double lambda;         /* the penalty on |w|^2 */
    uint32_t sample_links; /* a refit reads at most about this many links, which bounds its time */
    uint64_t random_seed;
};

#define STRENGTH_DEFAULTS                                                                                              \
    ((struct strength_options){.text = true, .numeric = true, .refit = 1.25, .lambda = 1, .sample_links = 20000})

/* The keys of a strategy object that strength_options_read looks at; others are left to the caller. */
#define STRENGTH_KEYS "strength", "edge_features", "refit", "lambda"
[[nodiscard]] bool strength_options_read(const json_t *object, struct strength_options *options, GError **error);

struct strengths;

struct strengths *strengths_new(const struct network *network, const struct strength_options *options);
void strengths_free(struct strengths *strengths);

/* Computes the features of the node's links[first..] that lead to nodes from index `min_neighbor`. */
void strengths_compute_features(struct strengths *strengths, node_t node, uint32_t first, node_t min_neighbor);
/* By the current weights. */
float strengths_get(const struct strengths *strengths, uint32_t edge);

/* The walk's current value of a node: where a refit starts, and what it assumes beyond its sample. */
struct walk_values {
    double (*get_value)(const void *walk, node_t node);
    const void *walk;
};

/* Refits if that is due, and returns whether the weights changed. */
bool strengths_refit(struct strengths *strengths, struct walk_values values);

size_t strengths_get_saved_size(const struct strengths *strengths);
void strengths_save(const struct strengths *strengths, GByteArray *state);
bool strengths_restore(struct strengths *strengths, const uint8_t *bytes, size_t size);

/* Appends {"name", "weight"} for each feature seen to a JSON array. `attributes` names the numeric ones. */
void strengths_write_report(const struct strengths *strengths, const char *const *attributes, json_t *evidence);
