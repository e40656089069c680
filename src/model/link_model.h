/* What the links of a network say about each node. Every fetched node has a summary of its neighborhood, and a node's
 * link features combine the summaries of its fetched neighbors.
 *
 * Nothing here is a running sum. Values may be stale, but they are recomputed from the current labels, so a corrected
 * label leaves no trace. */
#pragma once

#include <jansson.h>

#include "graph/network.h"

/* The features of a node with more links are computed from a sample of this many. */
constexpr uint32_t MAX_SAMPLED_LINKS = 128;

enum node_role : uint8_t { ROLE_OPEN, ROLE_UNLABELLED, ROLE_OTHER, ROLE_TARGET };

/* docs/method.md defines them. A fetched neighbor without a label counts as a target by its probability. */
struct link_features {
    float target_links, non_target_links;
    float pagerank, walk;
    float neighbor_probability, neighbor_residual, max_neighbor_rate;
    float mutual_target_links, outgoing_target_links;
    float neighbor_text;
    float target_fraction, mean_neighbor_residual, outgoing_non_target_links; /* only for a node without a text score */
};

struct link_model;

struct link_model *link_model_new(const struct network *network);
void link_model_free(struct link_model *model);
/* Allocates state for the network's new nodes. Call it before any other function. */
void link_model_grow(struct link_model *model);

/* Reads the node's state and label from the network. */
void link_model_update_role(struct link_model *model, node_t node);
enum node_role link_model_get_role(const struct link_model *model, node_t node);
/* That the node is a target: its label if it has one, and 0 before it is first set. */
float link_model_get_probability(const struct link_model *model, node_t node);
void link_model_set_probability(struct link_model *model, node_t node, float probability);
/* Its probability when it was selected; 0 means unknown. */
void link_model_set_selection_probability(struct link_model *model, node_t node, float probability);
void link_model_set_text_score(struct link_model *model, node_t node, float score);

/* Counts the directions of a fetched node's links[first..] to nodes that are fetched later or never. */
void link_model_count_directions(struct link_model *model, node_t node, uint32_t first);
/* Recomputes the summary of a node that is not open. O(degree). */
void link_model_summarize(struct link_model *model, node_t node);
/* Tells a summary of a neighbor's new label. Returns whether it has drifted enough to be recomputed. */
bool link_model_add_drift(struct link_model *model, node_t node, bool is_target);

/* Also advances the random walks at an open node by one update. */
void link_model_compute_features(struct link_model *model, node_t node, struct link_features *features);
/* Appends a phrase on the neighbor with the highest target rate, if one has at least three targets. */
void link_model_explain(const struct link_model *model, node_t node, json_t *reasons);
