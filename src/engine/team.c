#include "engine/team.h"

#include "engine/engine.h"
#include "engine/labeler.h"

/* Few, so that each was selected with nearly all decisions known. */
constexpr uint32_t ASSIGNMENTS_PER_REVIEWER = 3;
/* After this time without a request for their queue, a reviewer's records go to others. */
constexpr int64_t ASSIGNMENT_TIMEOUT_MS = 30 * 60'000;

static void publish_vote_count(const struct engine *engine, node_t node)
{
    screening_set_vote_count(engine->screening, node, ballots_count_votes(engine->ballots, node));
}

void team_restore_vote(const struct engine *engine, node_t node, struct vote vote)
{
    ballots_add_vote(engine->ballots, node, get_node(engine, node)->step, vote);
    publish_vote_count(engine, node);
}

/* Renews the reviewer's assignments, and ends those that are stale. Returns how many the reviewer still has. */
static uint32_t renew_assignments(const struct engine *engine, uint32_t reviewer, int64_t now)
{
    GArray *assignments = ballots_get_assignments(engine->ballots);
    uint32_t count = 0;
    for (unsigned i = assignments->len; i-- > 0;) {
        struct assignment *assignment = &g_array_index(assignments, struct assignment, i);
        node_t node = assignment->node;
        if (assignment->reviewer == reviewer)
            assignment->renewed_at = now;
        if (now - assignment->renewed_at < ASSIGNMENT_TIMEOUT_MS && screening_is_queued(engine->screening, node)) {
            count += assignment->reviewer == reviewer;
            continue;
        }
        g_array_remove_index(assignments, i);
        publish_vote_count(engine, node);
    }
    return count;
}

/* Records that another reviewer has started come first, oldest first. Their rank would reveal that reviewer's vote. */
static node_t find_assignable_node(const struct engine *engine, uint32_t reviewer)
{
    node_t best = NO_NODE;
    double best_rank = 0;
    ARRAY_FOREACH (node_t, node, screening_get_review_queue(engine->screening)) {
        if (!ballots_can_assign(engine->ballots, *node, reviewer))
            continue;
        if (screening_get_decisions(engine->screening, *node).is_started)
            return *node;
        double rank = labeler_get_review_rank(engine, *node);
        if (best == NO_NODE || rank > best_rank) {
            best = *node;
            best_rank = rank;
        }
    }
    return best;
}

uint32_t team_list_queue(const struct engine *engine, uint32_t reviewer, int64_t now,
                         void (*fill_queue)(const struct engine *engine), uint32_t limit, node_t *nodes,
                         uint32_t *skipped_count)
{
    GArray *assignments = ballots_get_assignments(engine->ballots);
    for (uint32_t count = renew_assignments(engine, reviewer, now); count < MIN(limit, ASSIGNMENTS_PER_REVIEWER);
         count++) {
        node_t node = find_assignable_node(engine, reviewer);
        /* This waits for the ranking, which a reviewer who has a record to read need not do. */
        if (node == NO_NODE && !count) {
            fill_queue(engine);
            node = find_assignable_node(engine, reviewer);
        }
        if (node == NO_NODE)
            break;
        g_array_append_vals(assignments, &(struct assignment){reviewer, node, now}, 1);
        publish_vote_count(engine, node);
    }
    uint32_t count = 0;
    ARRAY_FOREACH (struct assignment, assignment, assignments)
        if (assignment->reviewer == reviewer && count < limit)
            nodes[count++] = assignment->node;
    *skipped_count = 0;
    ARRAY_FOREACH (node_t, node, screening_get_review_queue(engine->screening)) {
        if (ballots_get_choice(engine->ballots, *node, reviewer) != VOTE_SKIP)
            continue;
        ++*skipped_count;
        if (count < limit)
            nodes[count++] = *node;
    }
    return count;
}

static bool is_open_conflict(const struct engine *engine, node_t node)
{
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    return decisions.is_conflict && !decisions.reviewer_label && get_node(engine, node)->state != NODE_MERGED;
}

void team_write_status(const struct engine *engine, json_t *status)
{
    uint32_t conflict_count = 0;
    ARRAY_FOREACH (node_t, node, ballots_get_nodes(engine->ballots))
        conflict_count += is_open_conflict(engine, *node);
    if (engine->spec->reviewers_per_record > 1 || conflict_count)
        json_object_update_new(status, json_pack("{si si}", "reviewers_per_record", engine->spec->reviewers_per_record,
                                                 "conflicts", conflict_count));
}

uint32_t engine_list_conflicts(const struct engine *engine, uint32_t reviewer, int64_t *cursor, uint32_t limit,
                               node_t *nodes)
{
    const GArray *voted_nodes = ballots_get_nodes(engine->ballots);
    uint32_t count = 0;
    for (; *cursor < voted_nodes->len && count < limit; ++*cursor) {
        node_t node = g_array_index(voted_nodes, node_t, *cursor);
        enum vote_choice choice = ballots_get_choice(engine->ballots, node, reviewer);
        if (is_open_conflict(engine, node) && (reviewer == OWNER || (choice != VOTE_NONE && choice != VOTE_SKIP)))
            nodes[count++] = node;
    }
    *cursor = *cursor < voted_nodes->len ? *cursor : 0;
    return count;
}

json_t *engine_get_agreement(const struct engine *engine)
{
    g_autoptr(GArray) agreements = ballots_compare_reviewers(engine->ballots);
    json_t *list = json_array();
    ARRAY_FOREACH (struct agreement, agreement, agreements)
        json_array_append_new(list, json_pack("{s[ii] si si so}", "reviewers", agreement->reviewers[0],
                                              agreement->reviewers[1], "records", agreement_count_records(agreement),
                                              "agreed", agreement_count_agreed(agreement), "kappa",
                                              json_new_rounded(agreement_get_kappa(agreement))));
    return list;
}
