/* The decisions on a session's nodes, and the labels, review queue and spot check that follow from them. Decisions are
 * only appended, and a restart replays them in order. */
#pragma once

#include "screening/ballots.h"

/* The latest decision of each side. A reviewer's label overrules the judge's. */
struct node_decisions {
    enum label judge_label : 2, reviewer_label : 2;
    enum author reviewer_author : 3; /* any but AUTHOR_JUDGE */
    bool needs_review : 1;           /* the judge asked for a review */
    bool is_skipped : 1;
    bool is_pending : 1; /* the judge's request has not been answered */
    bool is_drawn : 1;   /* for a spot check */
    bool is_late : 1;    /* the judge gave this label after the spot check had its first answer */
    /* As in struct vote_count. */
    enum label provisional_label : 2;
    bool is_conflict : 1, is_started : 1;
};

struct screening;

struct screening *screening_new(struct journal *journal, const struct network *network);
void screening_free(struct screening *screening);

void screening_add_decision(struct screening *screening, node_t node, struct decision decision);
void screening_set_vote_count(struct screening *screening, node_t node, struct vote_count count);
struct node_decisions screening_get_decisions(const struct screening *screening, node_t node);

static inline enum label decisions_get_label(struct node_decisions decisions)
{
    return decisions.reviewer_label ? decisions.reviewer_label : decisions.judge_label;
}

static inline enum author decisions_get_author(struct node_decisions decisions)
{
    return decisions.reviewer_label ? AUTHOR_REVIEWER : decisions.judge_label ? AUTHOR_JUDGE : AUTHOR_NONE;
}

/* Updates the counts below with the present label of a fetched node. A provisional label does not count. */
void screening_count_label(struct screening *screening, node_t node, enum label label);
enum label screening_get_counted_label(const struct screening *screening, node_t node);
uint32_t screening_get_label_count(const struct screening *screening, enum label label);
bool screening_has_reviewer_label(const struct screening *screening);
/* LABEL_OTHER steps since the last target, not counting labels from files. */
uint32_t screening_get_consecutive_misses(const struct screening *screening);
/* The nodes that a judge or a reviewer has labelled in this session, as node_t, in the order of their first label. */
const GArray *screening_get_sequence(const struct screening *screening);
/* How often a label in that sequence has changed, other than by its last node receiving one. */
uint32_t screening_count_corrections(const struct screening *screening);

/* The nodes that wait for a reviewer, as node_t. A skipped node moves to the end. */
const GArray *screening_get_review_queue(const struct screening *screening);
bool screening_is_queued(const struct screening *screening, node_t node);
uint32_t screening_count_skipped(const struct screening *screening);
/* The queued nodes that are not skipped, and that a named reviewer has started. */
uint32_t screening_count_started(const struct screening *screening);
/* Adds the node to the review queue or removes it, after a merge or a split. */
void screening_update_queue(struct screening *screening, node_t node);
