#include "store/idempotency.h"

#include <inttypes.h>

void store_save_idempotency_key(struct db *db, int64_t session, const struct idempotency_key *key)
{
    /* A deleted session has its key until it is purged. */
    db_run(db, "REPLACE INTO idempotency_keys VALUES (?, ?, ?)", "Iss", session, key->name, key->digest);
}

bool store_find_idempotency_key(struct store *store, const struct idempotency_key *key, int64_t *session,
                                GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_stmt *row =
        db_query(db, "SELECT session, digest FROM idempotency_keys JOIN progress USING (session) WHERE name = ?", "s",
                 key->name);
    *session = db_next_row(db, row) ? sqlite3_column_int64(row, 0) : 0;
    if (*session && !g_str_equal(db_get_text(row, 1), key->digest))
        return error_set(error, ERROR_CONFLICT,
                         "this Idempotency-Key created session %" PRId64 " from a different request", *session);
    return db_check(db, error);
}
