#include "screening/ballots.h"

#include "base/array.h"

/* One reviewer's present vote on a node. */
struct ballot {
    uint32_t reviewer;
    enum vote_choice choice;
    enum vote_choice independent_choice; /* ignores changes made while another reviewer's vote was visible */
    const char *reason;
};

struct ballots {
    struct journal *journal;
    uint32_t required_count;
    GArray **by_node; /* struct ballot; nullptr for a node without votes */
    size_t node_capacity;
    GArray *nodes, *assignments;
    GStringChunk *reasons;
};

struct ballots *ballots_new(struct journal *journal, uint32_t required_count)
{
    struct ballots ballots = {journal, required_count, .nodes = g_array_new(FALSE, FALSE, sizeof(node_t)),
                              .assignments = g_array_new(FALSE, FALSE, sizeof(struct assignment)),
                              .reasons = g_string_chunk_new(256)};
    return g_memdup2(&ballots, sizeof ballots);
}

void ballots_free(struct ballots *ballots)
{
    ARRAY_FOREACH (node_t, node, ballots->nodes)
        g_array_unref(ballots->by_node[*node]);
    g_free(ballots->by_node);
    g_array_unref(ballots->nodes);
    g_array_unref(ballots->assignments);
    g_string_chunk_free(ballots->reasons);
    g_free(ballots);
}

bool ballots_has_votes(const struct ballots *ballots, node_t node)
{
    return node < ballots->node_capacity && ballots->by_node[node];
}

static const GArray *get_node_ballots(const struct ballots *ballots, node_t node)
{
    static const GArray empty = {};
    return ballots_has_votes(ballots, node) ? ballots->by_node[node] : &empty;
}

static struct ballot *find_ballot(const struct ballots *ballots, node_t node, uint32_t reviewer)
{
    ARRAY_FOREACH (struct ballot, ballot, get_node_ballots(ballots, node))
        if (ballot->reviewer == reviewer)
            return ballot;
    return nullptr;
}

static bool is_decision(enum vote_choice choice)
{
    return choice != VOTE_NONE && choice != VOTE_SKIP;
}

/* The owner's votes resolve conflicts, and are not one reviewer's among others. */
static uint32_t count_decisions(const struct ballots *ballots, node_t node)
{
    uint32_t count = 0;
    ARRAY_FOREACH (struct ballot, ballot, get_node_ballots(ballots, node))
        count += ballot->reviewer != OWNER && is_decision(ballot->choice);
    return count;
}

void ballots_add_vote(struct ballots *ballots, node_t node, uint32_t step, struct vote vote)
{
    ARRAY_RESERVE(ballots->by_node, ballots->node_capacity, node + 1);
    if (!ballots->by_node[node]) {
        ballots->by_node[node] = g_array_new(FALSE, FALSE, sizeof(struct ballot));
        g_array_append_val(ballots->nodes, node);
    }
    if (!find_ballot(ballots, node, vote.reviewer))
        g_array_append_vals(ballots->by_node[node], &(struct ballot){vote.reviewer}, 1);
    struct ballot *ballot = find_ballot(ballots, node, vote.reviewer);
    if (!is_decision(ballot->choice) || count_decisions(ballots, node) < 2 || !is_decision(vote.choice))
        ballot->independent_choice = vote.choice;
    ballot->choice = vote.choice;
    ballot->reason = vote.reason ? g_string_chunk_insert_const(ballots->reasons, vote.reason) : nullptr;

    for (unsigned i = ballots->assignments->len; i-- > 0;) {
        const struct assignment *assignment = &g_array_index(ballots->assignments, struct assignment, i);
        if (assignment->node == node && assignment->reviewer == vote.reviewer)
            g_array_remove_index(ballots->assignments, i);
    }
    journal_add(ballots->journal, (struct change){CHANGE_VOTE, node, step, .vote = vote});
}

enum vote_choice ballots_get_choice(const struct ballots *ballots, node_t node, uint32_t reviewer)
{
    const struct ballot *ballot = find_ballot(ballots, node, reviewer);
    return ballot ? ballot->choice : VOTE_NONE;
}

bool ballots_is_read(const struct ballots *ballots, node_t node)
{
    return count_decisions(ballots, node) || is_decision(ballots_get_choice(ballots, node, OWNER));
}

const char *ballots_get_reason(const struct ballots *ballots, node_t node)
{
    const char *reason = nullptr;
    ARRAY_FOREACH (struct ballot, ballot, get_node_ballots(ballots, node))
        if (ballot->reason && (!reason || ballot->reviewer == OWNER))
            reason = ballot->reason;
    return reason;
}

const GArray *ballots_get_nodes(const struct ballots *ballots)
{
    return ballots->nodes;
}

static uint32_t count_assignments(const struct ballots *ballots, node_t node)
{
    uint32_t count = 0;
    ARRAY_FOREACH (struct assignment, assignment, ballots->assignments)
        count += assignment->node == node;
    return count;
}

struct vote_count ballots_count_votes(const struct ballots *ballots, node_t node)
{
    uint32_t counts[VOTE_SKIP + 1] = {};
    ARRAY_FOREACH (struct ballot, ballot, get_node_ballots(ballots, node))
        counts[ballot->choice] += ballot->reviewer != OWNER;
    bool is_target = counts[VOTE_TARGET] >= ballots->required_count;
    bool is_other = counts[VOTE_OTHER] >= ballots->required_count;
    bool is_owner_unsure = ballots_get_choice(ballots, node, OWNER) == VOTE_MAYBE;
    enum label label = is_target == is_other || is_owner_unsure ? LABEL_NONE : is_target ? LABEL_TARGET : LABEL_OTHER;
    uint32_t decision_count = count_decisions(ballots, node);
    return (struct vote_count){
        .label = label,
        /* In a disagreement, the links of a possible target are still followed. */
        .provisional_label = counts[VOTE_TARGET]  ? LABEL_TARGET
                             : counts[VOTE_OTHER] ? LABEL_OTHER
                                                  : LABEL_NONE,
        .is_conflict = !label && (is_owner_unsure || decision_count >= ballots->required_count),
        .is_started = decision_count || counts[VOTE_SKIP] || count_assignments(ballots, node),
    };
}

GArray *ballots_get_assignments(const struct ballots *ballots)
{
    return ballots->assignments;
}

bool ballots_can_assign(const struct ballots *ballots, node_t node, uint32_t reviewer)
{
    if (ballots_get_choice(ballots, node, reviewer) != VOTE_NONE)
        return false;
    ARRAY_FOREACH (struct assignment, assignment, ballots->assignments)
        if (assignment->node == node && assignment->reviewer == reviewer)
            return false;
    return count_decisions(ballots, node) + count_assignments(ballots, node) < ballots->required_count;
}

static struct agreement *find_or_add_pair(GArray *agreements, uint32_t first, uint32_t second)
{
    ARRAY_FOREACH (struct agreement, agreement, agreements)
        if (agreement->reviewers[0] == first && agreement->reviewers[1] == second)
            return agreement;
    g_array_append_vals(agreements, &(struct agreement){{first, second}}, 1);
    return &g_array_index(agreements, struct agreement, agreements->len - 1);
}

GArray *ballots_compare_reviewers(const struct ballots *ballots)
{
    GArray *agreements = g_array_new(FALSE, FALSE, sizeof(struct agreement));
    ARRAY_FOREACH (node_t, node, ballots->nodes)
        ARRAY_FOREACH (struct ballot, first, ballots->by_node[*node])
            ARRAY_FOREACH (struct ballot, second, ballots->by_node[*node])
                if (first->reviewer != OWNER && first->reviewer < second->reviewer &&
                    is_decision(first->independent_choice) && is_decision(second->independent_choice))
                    find_or_add_pair(agreements, first->reviewer, second->reviewer)
                        ->counts[first->independent_choice][second->independent_choice]++;
    return agreements;
}

uint32_t agreement_count_records(const struct agreement *agreement)
{
    uint32_t count = 0;
    for (int first = VOTE_TARGET; first <= VOTE_MAYBE; first++)
        for (int second = VOTE_TARGET; second <= VOTE_MAYBE; second++)
            count += agreement->counts[first][second];
    return count;
}

uint32_t agreement_count_agreed(const struct agreement *agreement)
{
    uint32_t count = 0;
    for (int choice = VOTE_TARGET; choice <= VOTE_MAYBE; choice++)
        count += agreement->counts[choice][choice];
    return count;
}

double agreement_get_kappa(const struct agreement *agreement)
{
    double record_count = agreement_count_records(agreement), chance_agreement = 0;
    for (int choice = VOTE_TARGET; choice <= VOTE_MAYBE; choice++) {
        double first_count = 0, second_count = 0;
        for (int other = VOTE_TARGET; other <= VOTE_MAYBE; other++) {
            first_count += agreement->counts[choice][other];
            second_count += agreement->counts[other][choice];
        }
        chance_agreement += first_count * second_count / (record_count * record_count);
    }
    return (agreement_count_agreed(agreement) / record_count - chance_agreement) / (1 - chance_agreement);
}
