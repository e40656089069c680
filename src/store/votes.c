#include "store/votes.h"

#include "store/session_sql.h"

#define OF_SAME_BALLOT " FROM votes WHERE node_key = vote.node_key AND reviewer = vote.reviewer"
#define IS_LATEST "vote.key = (SELECT max(key)" OF_SAME_BALLOT ")"
#define LATEST_NOTE "(SELECT nullif(note, '')" OF_SAME_BALLOT " AND note NOT NULL ORDER BY key DESC LIMIT 1)"
#define IS_DECISION "choice IN ('target', 'other', 'maybe')"

bool votes_are_visible(struct db *db, int64_t node_key, struct viewer viewer)
{
    return !viewer.is_blind ||
           db_run(db, "SELECT " IS_DECISION " FROM votes WHERE node_key = ? AND reviewer = ? ORDER BY key DESC LIMIT 1",
                  "Ii", node_key, (int)viewer.reviewer);
}

json_t *votes_list_decisions(struct db *db, int64_t node_key)
{
    json_t *decisions = nullptr;
    sqlite3_stmt *rows = db_query(db,
                                  "SELECT ifnull(name, iif(reviewer, 'judge', 'owner')), choice, reason, " LATEST_NOTE
                                  " FROM votes AS vote LEFT JOIN reviewers ON id = reviewer"
                                  " WHERE node_key = ? AND " IS_DECISION " AND " IS_LATEST " ORDER BY reviewer",
                                  "I", node_key);
    while (db_next_row(db, rows))
        json_array_append_new(decisions = decisions ? decisions : json_array(),
                              json_pack("{ss ss ss? ss?}", "reviewer", db_get_text(rows, 0), "label",
                                        db_get_text(rows, 1), "reason", db_get_text(rows, 2), "note",
                                        db_get_text(rows, 3)));
    return decisions;
}

static json_t *read_own_decision(struct db *db, int64_t node_key, uint32_t reviewer)
{
    sqlite3_stmt *row = db_query(db,
                                 "SELECT choice, " LATEST_NOTE ", reason, at FROM votes AS vote"
                                 " WHERE node_key = ? AND reviewer = ? ORDER BY key DESC LIMIT 1",
                                 "Ii", node_key, (int)reviewer);
    json_t *decision = db_next_row(db, row) && (db_get_text(row, 0) || db_get_text(row, 1))
                           ? json_pack("{ss? ss? ss* so}", "label", db_get_text(row, 0), "note", db_get_text(row, 1),
                                       "reason", db_get_text(row, 2), "at", json_new_time(sqlite3_column_int64(row, 3)))
                           : json_null();
    sqlite3_reset(row);
    return decision;
}

void votes_adapt_node(struct db *db, int64_t node_key, struct viewer viewer, json_t *node)
{
    bool is_visible = votes_are_visible(db, node_key, viewer);
    json_t *decisions = is_visible ? votes_list_decisions(db, node_key) : nullptr;
    json_object_set_new(node, "decisions", decisions);
    if (!is_visible) {
        json_object_update_existing_new(node, json_pack("{sn sn sn}", "label", "labelled_by", "match_score"));
        json_object_del(node, "reason");
        json_object_del(node, "judgment");
    }
    if (!viewer.reviewer && !decisions)
        return;
    /* The owner's labels are decisions. Only a vote can hold their reason, or a "maybe". */
    g_autoptr(json_t) own = read_own_decision(db, node_key, viewer.reviewer);
    if (viewer.reviewer || !g_strcmp0(json_get_string(own, "label"), "maybe"))
        json_object_set(node, "decision", own);
    else
        json_object_set(json_object_get(node, "decision"), "reason", json_object_get(own, "reason"));
}

sqlite3_stmt *votes_query_history(struct db *db, int64_t session, uint32_t reviewer, int64_t before, bool only_latest)
{
    return db_query(db,
                    "SELECT key - ?1, node_key - ?1, step, NULL, choice, iif(?3, " LATEST_NOTE
                    ", nullif(note, '')), at, reason"
                    " FROM votes AS vote WHERE key > ?1 AND key < ?1 + ?2 AND reviewer = ?4"
                    " AND (NOT ?3 OR (choice NOT NULL AND " IS_LATEST ")) ORDER BY key DESC",
                    "IIii", make_session_key(session, 0), before, only_latest, (int)reviewer);
}

int64_t votes_count_reviewers(struct db *db, int64_t session)
{
    return db_run(db,
                  "SELECT count(DISTINCT id) FROM votes JOIN reviewers ON id = reviewer WHERE" IN_SESSION(
                      "key") " AND " IS_DECISION,
                  "I", make_session_key(session, 0));
}
