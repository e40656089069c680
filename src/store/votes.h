/* Reads the reviewers' votes, and hides from a blind reviewer what they may not see yet. Errors stay in the reader. */
#pragma once

#include "base/json.h"
#include "store/db.h"

/* Who reads a session. A zeroed one sees everything. */
struct viewer {
    uint32_t reviewer;
    bool is_blind;
};

/* Whether the viewer may see other people's decisions on the node, and the label that follows from them. */
bool votes_are_visible(struct db *db, int64_t node_key, struct viewer viewer);
/* Each reviewer's present {"reviewer", "label", "reason", "note"}; nullptr if the node has no vote. */
json_t *votes_list_decisions(struct db *db, int64_t node_key);
/* Adds the node's "decisions" to its JSON, makes its "decision" the viewer's own, and removes what they may not see. */
void votes_adapt_node(struct db *db, int64_t node_key, struct viewer viewer, json_t *node);
/* Prepares the rows of a reviewer's votes, backwards from the number `before`, in the columns of GET /labels. */
sqlite3_stmt *votes_query_history(struct db *db, int64_t session, uint32_t reviewer, int64_t before, bool only_latest);
/* The number of named reviewers who have voted in the session. */
int64_t votes_count_reviewers(struct db *db, int64_t session);
