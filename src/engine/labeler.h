/* Runs the judge, records its and the reviewers' decisions, and passes the resulting labels on to the network. */
#pragma once

#include "engine/components.h"
#include "judge/judge.h"

/* `get_llm_url` is as in struct engine_context. */
[[nodiscard]] struct labeler *labeler_new(const struct engine *engine, char *(*get_llm_url)(void *), void *owner,
                                          GError **error);
void labeler_free(struct labeler *labeler);
const struct judge_ops *labeler_get_ops(const struct labeler *labeler);
/* The `self` argument for the judge's functions. */
void *labeler_get_judge(const struct labeler *labeler);

/* Records the judge's decision on a node that is about to become a step. Sets *score to how well it matches. */
[[nodiscard]] bool labeler_judge_record(const struct engine *engine, node_t node, const struct record *record,
                                        bool is_forced, float *score, GError **error);
/* Asks the judge again about a fetched node, whose request was lost in a restart or has failed. */
void labeler_judge_again(const struct engine *engine, node_t node);
/* Keeps the judge's reading of the response for labeler_finish_request. */
void labeler_parse_response(struct labeler *labeler, const struct action *action, const struct response *response,
                            struct fetch_outcome *outcome);
/* Completes an ACTION_SCREEN: with a decision, with a follow-up request, or with a failure. Returns a message, to be
 * freed, if the judge has given so many invalid answers in a row that the session should stop. */
[[nodiscard]] char *labeler_finish_request(const struct engine *engine, const struct action *action,
                                           const char *failure);

/* Opens the judge that `spec` describes, for labeler_replace_judge or labeler_free. */
[[nodiscard]] struct labeler *labeler_prepare_judge(const struct engine *engine, const json_t *spec, GError **error);
/* Frees `replacement`. Nodes that have no answer yet go to the new judge, and with `judges_again` so do all fetched
 * nodes that no reviewer has labelled. */
void labeler_replace_judge(const struct engine *engine, struct labeler *replacement, bool judges_again);
/* Lets a judge that has learned from new labels decide again on the nodes that no reviewer has labelled. */
void labeler_update_judged(const struct engine *engine);
/* The stored decisions were made with the labels that a restart has replayed. */
void labeler_mark_up_to_date(struct labeler *labeler);

/* Appends a decision that is not the judge's, and applies what follows from it. */
void labeler_add_decision(const struct engine *engine, node_t node, struct decision decision);
/* Records the vote, and updates the node's label unless the owner or a file has given it one. */
void labeler_add_vote(const struct engine *engine, node_t node, struct vote vote);
/* A node's decisions are in effect while it is NODE_FETCHED or NODE_PRIOR. These follow entering such a state, and
 * precede leaving it. */
void labeler_attach(const struct engine *engine, node_t node);
void labeler_detach(const struct engine *engine, node_t node);

/* The nodes that wait for a reviewer and have not been skipped. */
uint32_t labeler_count_open_reviews(const struct engine *engine);
/* Higher for a node that should be reviewed sooner. */
double labeler_get_review_rank(const struct engine *engine, node_t node);
/* Fills `nodes` with the review queue, most useful first and skipped ones last. Returns their number. */
uint32_t labeler_list_review_queue(const struct engine *engine, uint32_t limit, node_t *nodes);
