#include "store/purge.h"

#include "store/sessions.h"

#define DELETE_BATCH(table, row_count)                                                                                 \
    "DELETE FROM " table " WHERE key IN (SELECT key FROM " table                                                       \
    " WHERE key BETWEEN ?1 AND ?1 + 0xffffffff LIMIT " #row_count ")"

/* Each is repeated until it removes nothing. */
static const char *const session_deletions[] = {
    DELETE_BATCH("responses", 50),
    DELETE_BATCH("embeddings", 100),
    DELETE_BATCH("records", 500),
    DELETE_BATCH("nodes", 2000),
    DELETE_BATCH("links", 2000),
    DELETE_BATCH("steps", 4000),
    DELETE_BATCH("events", 4000),
    DELETE_BATCH("aliases", 4000),
    DELETE_BATCH("issues", 4000),
    DELETE_BATCH("decisions", 4000),
    DELETE_BATCH("votes", 4000),
    DELETE_BATCH("merges", 4000),
    DELETE_BATCH("origins", 4000),
    DELETE_BATCH("origin_members", 4000),
    DELETE_BATCH("plans", 4000),
    DELETE_BATCH("runs", 1000),
    DELETE_BATCH("visits", 4000),
    DELETE_BATCH("actions", 1000),
    DELETE_BATCH("source_states", 1000),
    "DELETE FROM checkpoints WHERE session = ?1 >> 32",
    "DELETE FROM idempotency_keys WHERE session = ?1 >> 32",
    "DELETE FROM notifications WHERE session = ?1 >> 32",
    "DELETE FROM models WHERE session = ?1 >> 32",
    "DELETE FROM sessions WHERE id = ?1 >> 32",
    nullptr,
};
static const char *const graph_deletions[] = {DELETE_BATCH("graph_parts", 2), "DELETE FROM graphs WHERE id = ?1 >> 32",
                                              nullptr};
static const char *const job_deletions[] = {DELETE_BATCH("job_outputs", 2), nullptr};

struct purge {
    struct store *store;
    int64_t first_key;
    const char *const *deletion, *const *current;
    bool is_finished;
};

static void delete_batch(struct db *db, void *data)
{
    struct purge *purge = data;
    purge->is_finished = false;
    for (purge->current = purge->deletion; *purge->current; purge->current++) {
        db_run(db, *purge->current, "I", purge->first_key);
        if (sqlite3_changes(db->handle))
            return;
    }
    db_run(db, "PRAGMA incremental_vacuum(256)", "");
    purge->is_finished = !db_run(db, "PRAGMA freelist_count", "");
}

static bool continue_purge(void *data, const GError *error, bool is_last_attempt)
{
    struct purge *purge = data;
    if (is_last_attempt || (!error && purge->is_finished)) {
        g_free(purge);
        return false;
    }
    if (error)
        return true;
    purge->deletion = purge->current;
    store_submit(purge->store, delete_batch, continue_purge, purge);
    return false;
}

static void start_purge(struct store *store, int64_t id, const char *const *deletions)
{
    store_submit(store, delete_batch, continue_purge,
                 g_memdup2(&(struct purge){store, make_session_key(id, 0), deletions}, sizeof(struct purge)));
}

void purge_session(struct store *store, int64_t session)
{
    start_purge(store, session, session_deletions);
}

void purge_graph(struct store *store, int64_t graph)
{
    start_purge(store, graph, graph_deletions);
}

void purge_job_output(struct store *store, int64_t job)
{
    start_purge(store, job, job_deletions);
}

bool purge_leftovers(struct store *store, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_stmt *rows = db_query(db, "SELECT id FROM sessions EXCEPT SELECT session FROM progress", "");
    while (db_next_row(db, rows))
        purge_session(store, sqlite3_column_int64(rows, 0));
    rows = db_query(db, "SELECT id FROM graphs WHERE summary IS NULL", "");
    while (db_next_row(db, rows))
        purge_graph(store, sqlite3_column_int64(rows, 0));
    rows = db_query(
        db, "SELECT key >> 32 FROM job_outputs EXCEPT SELECT id FROM jobs WHERE state IN ('finished', 'queued')", "");
    while (db_next_row(db, rows))
        purge_job_output(store, sqlite3_column_int64(rows, 0));
    if (db_run(db, "PRAGMA freelist_count", ""))
        purge_graph(store, 0); /* there is no such graph: this only returns the space */
    return db_check(db, error);
}

static void hide_session(struct db *db, void *session)
{
    db_run(db, "DELETE FROM progress WHERE session = ?", "I", *(int64_t *)session);
}

bool store_delete_session(struct store *store, int64_t session, GError **error)
{
    if (!store_write(store, hide_session, &session, error))
        return false;
    purge_session(store, session);
    return true;
}
