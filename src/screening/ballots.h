/* The votes of named reviewers, the records assigned to them, and the label that follows from a record's votes.
 * Votes are only appended, and a restart replays them. Assignments are not stored. */
#pragma once

#include "journal/journal.h"

struct ballots;

/* `required_count` reviewers must agree on a record. */
struct ballots *ballots_new(struct journal *journal, uint32_t required_count);
void ballots_free(struct ballots *ballots);

/* Replaces the reviewer's earlier vote on the node, and ends its assignment to them. */
void ballots_add_vote(struct ballots *ballots, node_t node, uint32_t step, struct vote vote);
enum vote_choice ballots_get_choice(const struct ballots *ballots, node_t node, uint32_t reviewer);
bool ballots_has_votes(const struct ballots *ballots, node_t node);
/* Whether anybody has a vote on the node other than a skip. */
bool ballots_is_read(const struct ballots *ballots, node_t node);
/* The owner's reason for excluding the node, or else the first reviewer's, or nullptr. */
const char *ballots_get_reason(const struct ballots *ballots, node_t node);
/* The nodes with votes, as node_t, in the order of their first vote. */
const GArray *ballots_get_nodes(const struct ballots *ballots);

struct vote_count {
    enum label label;             /* on which enough reviewers agree */
    enum label provisional_label; /* for the ranking, until then */
    bool is_conflict;             /* enough reviewers have voted without that agreement, or the owner said "maybe" */
    bool is_started;              /* a reviewer has voted on the node, or it is assigned to one */
};
struct vote_count ballots_count_votes(const struct ballots *ballots, node_t node);

struct assignment {
    uint32_t reviewer;
    node_t node;
    int64_t renewed_at;
};
/* An array of struct assignment, oldest first, which the caller may change. */
GArray *ballots_get_assignments(const struct ballots *ballots);
/* Whether the node needs one more reviewer, and may be given to this one. */
bool ballots_can_assign(const struct ballots *ballots, node_t node, uint32_t reviewer);

/* How two reviewers agree on the records that both have decided. */
struct agreement {
    uint32_t reviewers[2];
    uint32_t counts[VOTE_MAYBE + 1][VOTE_MAYBE + 1]; /* by the choice of each */
};
/* Returns an array of struct agreement. It counts the votes that were cast without sight of another reviewer's. */
GArray *ballots_compare_reviewers(const struct ballots *ballots);
uint32_t agreement_count_records(const struct agreement *agreement);
uint32_t agreement_count_agreed(const struct agreement *agreement);
/* Cohen's kappa. NAN if both reviewers always made the same single choice. */
double agreement_get_kappa(const struct agreement *agreement);
