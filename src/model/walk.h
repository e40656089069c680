/* The probability that a random walk from a node is absorbed by a target, kept current by local pushes.
 *
 * With s the strength of a link, and m[u] = sum s[u,v] p[v] over u's known links:
 *   a labelled node    p[u] = y[u] / 2 + m[u] / sum s[u,v] / 2,  y being 1 for a target and 0 for any other
 *   any other node     p[u] = (m[u] + pull * prior) / (sum s[u,v] + pull)
 * A node propagates its value only once its residual exceeds the tolerance. 24 bytes a node; with strengths, also
 * 4 bytes an edge and 2 for each of its features. */
#pragma once

#include "model/strength.h"

struct walk_options {
    double pull, prior; /* a pull of 0 is the paper's walk; strengths have a mean of about 1 */
    double tolerance;   /* 0 means 1e-3 */
    /* nullptr gives every link strength 1. Copied. */
    const struct strength_options *strengths;
    /* Above 0 the walk is personalized PageRank instead, restarting at the targets, and a value is a node's rank
     * divided by its degree. */
    double damping;
};

struct walk;

/* Reads what the network already contains; the first walk_propagate solves it, and lists every node as changed. */
struct walk *walk_new(const struct network *network, const struct walk_options *options);
void walk_free(struct walk *walk);

/* Call these from the strategy's on_linked, on_labelled and on_preview_changed. A fetch alone changes nothing. */
void walk_add_links(struct walk *walk, node_t node, uint32_t first);
void walk_update_label(struct walk *walk, node_t node);
void walk_update_preview(struct walk *walk, node_t node);

struct walk_changes {
    const node_t *nodes; /* each once, open or not; valid until the next call that changes the walk */
    uint32_t count;
};

/* Refits the strengths if that is due, and pushes. The work is capped at a constant, plus a multiple of the links
 * that are new; what is left carries over, behind the next call's own changes. Returns the nodes that since the last
 * call gained a link, changed label, or moved by more than the tolerance. */
struct walk_changes walk_propagate(struct walk *walk);
/* Whether no work was carried over. */
bool walk_is_converged(const struct walk *walk);

/* Of any node of the network. */
double walk_get_value(const struct walk *walk, node_t node);
double walk_get_strength(const struct walk *walk, uint32_t edge);
/* The sum of the strengths of a node's links. */
double walk_get_total_strength(const struct walk *walk, node_t node);

/* The learned strengths. Bytes of the wrong size are ignored; walk_save appends walk_get_saved_size of them. */
size_t walk_get_saved_size(const struct walk *walk);
void walk_save(const struct walk *walk, GByteArray *state);
void walk_restore(struct walk *walk, const uint8_t *bytes, size_t size);
/* nullptr without strengths. */
const struct strengths *walk_get_strengths(const struct walk *walk);
