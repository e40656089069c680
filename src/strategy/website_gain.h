/* What fetching a web page is worth: its probability of being a target, raised for an index by its gain, which is the
 * number of targets that its links may bring within reach. */
#pragma once

#include "model/url_model.h"
#include "strategy/scorer.h"

struct website_gain;

/* The arguments must outlive it. */
struct website_gain *website_gain_new(const struct network *network, struct scorer *scorer, struct url_model *urls);
void website_gain_free(struct website_gain *gain);

void website_gain_add_selection(struct website_gain *gain, node_t node);
void website_gain_add_selection_probability(struct website_gain *gain, float probability);
void website_gain_add_fetch(struct website_gain *gain, node_t node);
/* Measures the gains of the fetched pages. Does about SLICE_WORK, and returns false if it must be called again. */
bool website_gain_update(struct website_gain *gain);

/* Returns the page's score in the frontier. `probability` is that of being a target if its fetch succeeds. */
float website_gain_score_page(struct website_gain *gain, node_t node, float probability);
/* That the page is fetched and is a target, when it was last scored. */
float website_gain_get_probability(const struct website_gain *gain, node_t node);
float website_gain_get_expected(struct website_gain *gain, node_t node);
