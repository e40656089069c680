#include "store/shared_state.h"

static void write_bucket(struct db *db, void *data)
{
    char **pair = data;
    db_run(db, "REPLACE INTO pacing VALUES (?, ?)", "ss", pair[0], pair[1]);
}

static bool free_bucket(void *data, const GError *error, bool is_last_attempt)
{
    g_strfreev(data);
    return false; /* a later state will replace this one anyway */
}

void store_save_bucket(struct store *store, const char *name, const char *state)
{
    store_submit(store, write_bucket, free_bucket, g_strdupv((char *[]){(char *)name, (char *)state, nullptr}));
}

static void write_definition(struct db *db, void *data)
{
    const char **pair = data;
    if (pair[1])
        db_run(db, "REPLACE INTO definitions VALUES (?, ?)", "ss", pair[0], pair[1]);
    else
        db_run(db, "DELETE FROM definitions WHERE name = ?", "s", pair[0]);
}

bool store_save_definition(struct store *store, const char *name, const char *text, GError **error)
{
    return store_write(store, write_definition, (const char *[]){name, text}, error);
}

static bool for_each_row(struct store *store, const char *query, named_text_fn *visit, void *data, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    for (sqlite3_stmt *rows = db_query(db, query, ""); db_next_row(db, rows);)
        visit(data, db_get_text(rows, 0), db_get_text(rows, 1));
    return db_check(db, error);
}

bool store_for_each_bucket(struct store *store, named_text_fn *visit, void *data, GError **error)
{
    return for_each_row(store, "SELECT bucket, state FROM pacing", visit, data, error);
}

bool store_for_each_definition(struct store *store, named_text_fn *visit, void *data, GError **error)
{
    return for_each_row(store, "SELECT name, text FROM definitions", visit, data, error);
}
