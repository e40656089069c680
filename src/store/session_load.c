#include "store/enum_names.h"
#include "store/sessions.h"

#define OF_SESSION " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff ORDER BY key"

static struct usage read_reservation(sqlite3_stmt *row, int column)
{
    return (struct usage){sqlite3_column_int64(row, column), sqlite3_column_int64(row, column + 1),
                          sqlite3_column_int64(row, column + 2)};
}

bool store_each_session(struct store *store, void (*visit)(void *data, int64_t id, json_t *status), void *data,
                        GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_stmt *rows = db_query(
        db,
        "SELECT session, status, reserved_requests, reserved_credits, reserved_tokens FROM progress ORDER BY session",
        "");
    while (db_next_row(db, rows)) {
        g_autoptr(json_t) status = json_loads(db_get_text(rows, 1), 0, nullptr);
        struct usage reservation = read_reservation(rows, 2);
        if (!json_is_object(status))
            return error_set(error, ERROR_INTERNAL, "the status of session %s is damaged", db_get_text(rows, 0));
        bool has_tokens = json_object_get(json_object_get(status, "spent"), "tokens");
        json_object_set_new(status, "spent",
                            json_pack("{sIsIso*}", "requests", (json_int_t)reservation.requests, "credits",
                                      (json_int_t)reservation.credits, "tokens",
                                      has_tokens ? json_integer(reservation.tokens) : nullptr));
        visit(data, sqlite3_column_int64(rows, 0), status);
    }
    return db_check(db, error);
}

json_t *store_load_session_spec(struct store *store, int64_t session, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return nullptr;
    sqlite3_stmt *row = db_query(db, "SELECT spec FROM sessions WHERE id = ?", "I", session);
    json_t *spec = db_next_row(db, row) ? json_loads(db_get_text(row, 0), 0, nullptr) : nullptr;
    if (!spec && db_check(db, error))
        error_set(error, ERROR_NOT_FOUND, "the session's request is not in the database");
    return spec;
}

static int read_optional_int(sqlite3_stmt *row, int column, int null_value)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? null_value : sqlite3_column_int(row, column);
}

static void read_bytes(sqlite3_stmt *row, int column, struct change *change)
{
    change->bytes = sqlite3_column_blob(row, column);
    change->size = sqlite3_column_bytes(row, column);
}

/* A payload is read only when its source needs it, so here it is only known to exist. */
static struct stored_record read_record(sqlite3_stmt *row, int column)
{
    return (struct stored_record){db_get_text(row, column), db_get_text(row, column + 1),
                                  sqlite3_column_int(row, column + 2) ? "" : nullptr};
}

static void read_node(sqlite3_stmt *row, struct change *change)
{
    change->metadata = (struct node_metadata){
        .id = db_get_text(row, 2),
        .seed_input = db_get_text(row, 3),
        .parent = read_optional_int(row, 4, -1),
        .depth = sqlite3_column_int(row, 5),
        .state = READ_ENUM(node_state_names, row, 6),
        .source = read_optional_int(row, 7, NO_SOURCE),
        .is_seed = sqlite3_column_int(row, 8),
        .is_imported = sqlite3_column_int(row, 9),
    };
    change->record = read_record(row, 10);
}

static void read_entry(sqlite3_stmt *row, struct change *change)
{
    change->entry.key = db_get_text(row, 2);
    change->entry.value = db_get_text(row, 3);
}

static void read_strategy_data(sqlite3_stmt *row, struct change *change)
{
    change->step.strategy = db_get_text(row, 2);
    read_bytes(row, 3, change);
}

static void read_step(sqlite3_stmt *row, struct change *change)
{
    read_strategy_data(row, change);
    change->record = read_record(row, 4);
}

static void read_blob(sqlite3_stmt *row, struct change *change)
{
    read_bytes(row, 2, change);
}

static void read_decision(sqlite3_stmt *row, struct change *change)
{
    change->decision = (struct decision){READ_ENUM(author_names, row, 2), READ_ENUM(decision_kind_names, row, 3),
                                         READ_ENUM(label_names, row, 4)};
}

static void read_vote(sqlite3_stmt *row, struct change *change)
{
    change->vote = (struct vote){sqlite3_column_int(row, 2), READ_ENUM(vote_choice_names, row, 3), db_get_text(row, 4)};
}

static void read_issue(sqlite3_stmt *row, struct change *change)
{
    change->issue.id = db_get_text(row, 2);
    change->issue.reason = db_get_text(row, 3);
    change->issue.kind = READ_ENUM(stored_issue_kind_names, row, 4);
    change->issue.state = READ_ENUM(issue_state_names, row, 5);
}

static void read_merge(sqlite3_stmt *row, struct change *change)
{
    change->merge = (struct merge){change->node, sqlite3_column_int(row, 2), read_optional_int(row, 3, -1),
                                   READ_ENUM(merge_kind_names, row, 4), READ_ENUM(merge_state_names, row, 5)};
}

static void read_origin(sqlite3_stmt *row, struct change *change)
{
    change->origin = (struct origin){READ_ENUM(origin_kind_names, row, 2), READ_ENUM(origin_state_names, row, 3),
                                     read_optional_int(row, 4, NO_SOURCE), db_get_text(row, 5),
                                     sqlite3_column_int(row, 6),           sqlite3_column_int64(row, 7),
                                     sqlite3_column_int64(row, 8)};
}

static void read_plan(sqlite3_stmt *row, struct change *change)
{
    change->plan = (struct node_plan){sqlite3_column_int(row, 2), sqlite3_column_int(row, 3)};
}

static void read_visit(sqlite3_stmt *row, struct change *change)
{
    change->visit = (struct visit){sqlite3_column_int(row, 2), sqlite3_column_int(row, 3), sqlite3_column_int(row, 4),
                                   sqlite3_column_int(row, 5), sqlite3_column_int(row, 6)};
}

static void read_action(sqlite3_stmt *row, struct change *change)
{
    change->action.kind = READ_ENUM(action_kind_names, row, 2);
    change->action.source = sqlite3_column_int(row, 3);
    change->action.origin = sqlite3_column_int(row, 4);
    change->action.request = db_get_text(row, 5);
    read_bytes(row, 6, change);
}

/* In the order that engine_restore needs. The first two columns are the change's `node` and `number`. */
static const struct {
    enum change_kind kind;
    void (*read)(sqlite3_stmt *row, struct change *change); /* optional */
    const char *query;
} tables[] = {
    {CHANGE_EMBEDDINGS, read_blob, "SELECT -1, dimensions, vectors FROM embeddings" OF_SESSION},
    {CHANGE_NODE, read_node,
     "SELECT key - ?1, 0, id, seed_input, parent, depth, state, source, is_seed, is_imported, text, attrs, payload NOT "
     "NULL"
     " FROM nodes" OF_SESSION},
    {CHANGE_ALIAS, read_entry, "SELECT node, 0, name, NULL FROM aliases" OF_SESSION},
    {CHANGE_STEP, read_step,
     "SELECT node, key - ?1, strategy, step_data, text, attrs, payload NOT NULL FROM steps JOIN records USING "
     "(key)" OF_SESSION},
    {CHANGE_LINKS, read_blob, "SELECT node, 0, links FROM links" OF_SESSION},
    {CHANGE_MERGE, read_merge, "SELECT copy, 0, survivor_key - ?1, former_parent, kind, state FROM merges" OF_SESSION},
    {CHANGE_DECISION, read_decision, "SELECT node_key - ?1, 0, author, kind, label FROM decisions" OF_SESSION},
    {CHANGE_VOTE, read_vote, "SELECT node_key - ?1, 0, reviewer, choice, reason FROM votes" OF_SESSION},
    {CHANGE_ISSUE, read_issue, "SELECT -1, key - ?1, id, reason, kind, state FROM issues" OF_SESSION},
    {CHANGE_ORIGIN, read_origin,
     "SELECT -1, key - ?1, kind, state, source, name, step, max_results, hit_count FROM origins" OF_SESSION},
    {CHANGE_ORIGIN_MEMBER, nullptr, "SELECT node_key - ?1, origin FROM origin_members" OF_SESSION},
    {CHANGE_PLAN, read_plan, "SELECT key - ?1, 0, is_expanded, lookup_mask FROM plans" OF_SESSION},
    {CHANGE_RUN, read_entry, "SELECT -1, key - ?1, NULL, state FROM runs" OF_SESSION},
    {CHANGE_VISIT, read_visit,
     "SELECT key - ?1, 0, checked_run, changed_run, change_count, is_gone, has_read_lists FROM visits" OF_SESSION},
    {CHANGE_ACTION, read_action, "SELECT -1, key - ?1, kind, source, origin, request, nodes FROM actions" OF_SESSION},
    {CHANGE_SOURCE_STATE, read_entry, "SELECT -1, source, name, value FROM source_states" OF_SESSION},
    {CHANGE_STRATEGY, read_strategy_data, "SELECT -1, 0, strategy, state FROM models WHERE session = ?1 >> 32"},
    {CHANGE_CHECKPOINT, read_entry, "SELECT -1, 0, NULL, state FROM checkpoints WHERE session = ?1 >> 32"},
};

bool store_load_session(struct store *store, int64_t session, struct engine *engine, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        sqlite3_stmt *rows = db_query(db, tables[i].query, "I", make_session_key(session, 0));
        while (db_next_row(db, rows)) {
            struct change change = {tables[i].kind, sqlite3_column_int(rows, 0), sqlite3_column_int(rows, 1)};
            if (tables[i].read)
                tables[i].read(rows, &change);
            if (!engine_restore(engine, &change, error))
                return false;
        }
    }
    sqlite3_stmt *row =
        db_query(db, "SELECT reserved_requests, reserved_credits, reserved_tokens FROM progress WHERE session = ?", "I",
                 session);
    if (!db_next_row(db, row))
        return db_check(db, error) && error_set(error, ERROR_NOT_FOUND, "the session was deleted");
    struct usage reservation = read_reservation(row, 0);
    sqlite3_reset(row);
    return engine_finish_restore(engine, reservation, error);
}

bool store_load_record(struct store *store, int64_t session, node_t node, uint32_t step, struct loaded_record *out,
                       GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_stmt *row = db_query(db,
                                 step ? "SELECT text, attrs, payload FROM records WHERE key = ?"
                                      : "SELECT text, attrs, payload FROM nodes WHERE key = ?",
                                 "I", make_session_key(session, step ? step : node));
    if (db_next_row(db, row))
        *out =
            loaded_record_copy(&(struct stored_record){db_get_text(row, 0), db_get_text(row, 1), db_get_text(row, 2)});
    return db_check(db, error);
}
