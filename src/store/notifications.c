#include "store/notifications.h"

void notification_clear(struct notification *notification)
{
    json_decref(notification->target);
    g_free(notification->status);
}

void store_save_notification(struct db *db, int64_t session, const char *target, int64_t created)
{
    db_run(db,
           "REPLACE INTO notifications (session, target, status, created)"
           " SELECT session, ?2, json_set(status, '$.id', CAST(session AS TEXT)), ?3 FROM progress WHERE session = ?1",
           "IsI", session, target, created);
}

bool store_load_notification(struct store *store, int64_t session, struct notification *out, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_stmt *row =
        db_query(db, "SELECT id, created, target, status FROM notifications WHERE session = ?", "I", session);
    if (db_next_row(db, row))
        *out = (struct notification){sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                                     json_loads(db_get_text(row, 2), 0, nullptr), g_strdup(db_get_text(row, 3))};
    return db_check(db, error);
}

static void delete_row(struct db *db, void *id)
{
    db_run(db, "DELETE FROM notifications WHERE id = ?", "I", *(int64_t *)id);
}

bool store_delete_notification(struct store *store, int64_t id, GError **error)
{
    return store_write(store, delete_row, &id, error);
}

bool store_for_each_notifying_session(struct store *store, void (*visit)(void *data, int64_t session), void *data,
                                      GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    for (sqlite3_stmt *rows = db_query(db, "SELECT session FROM notifications", ""); db_next_row(db, rows);)
        visit(data, sqlite3_column_int64(rows, 0));
    return db_check(db, error);
}
