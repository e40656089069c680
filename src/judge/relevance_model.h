/* The probability that a node is a target, from the keywords, the description and a reviewer's labels.
 *
 * The prior log odds add two signals: how strongly the text matches the query, and how close it is to the centroid of
 * the texts that match (pseudo-relevance feedback) or, without a query, of the accepted ones. A logistic regression on
 * the reviewer's labels corrects that prior. It never learns from its own output, and every fit starts from zero. */
#pragma once

#include "judge/judge.h"

struct labelled_node {
    node_t node; /* has a text */
    bool is_target;
};

struct relevance_model;

struct relevance_model *relevance_model_new(const struct judge_context *context);
void relevance_model_free(struct relevance_model *model);

/* Draws a new sample of the network's texts, which defines the features. Precedes the first fit. */
void relevance_model_resample(struct relevance_model *model);
/* Whether the network has grown enough since then to draw another. */
bool relevance_model_is_outdated(const struct relevance_model *model);
/* Returns the work done, in the units of model/refit_scheduler.h. */
int64_t relevance_model_fit(struct relevance_model *model, const struct labelled_node *labels, uint32_t label_count);

/* False without a query or a target label: the log odds then only say what is unlike the rejected texts. */
bool relevance_model_has_evidence(const struct relevance_model *model);
/* `node` has a text. Its own label, if it has one, is left out. */
float relevance_model_get_log_odds(struct relevance_model *model, node_t node);
