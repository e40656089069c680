#include "store/db.h"

#include "store/text_signature.h"

constexpr int BUSY_TIMEOUT_MS = 5000;

static void record_error(struct db *db)
{
    if (db->error)
        return;
    int code = sqlite3_errcode(db->handle);
    int system_error = code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(db->handle) : 0;
    bool is_transient = code == SQLITE_FULL || code == SQLITE_IOERR || code == SQLITE_BUSY || code == SQLITE_CANTOPEN ||
                        code == SQLITE_NOMEM;
    error_set(&db->error, is_transient ? ERROR_UNAVAILABLE : ERROR_INTERNAL, "the database reports: %s%s%s",
              sqlite3_errmsg(db->handle), system_error ? ": " : "", system_error ? g_strerror(system_error) : "");
}

struct db *db_open(const char *path, bool writable, GError **error)
{
    struct db *db = g_new0(struct db, 1);
    db->statements = g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)(void (*)(void))sqlite3_finalize);
    int flags = SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY);
    if (sqlite3_open_v2(path, &db->handle, flags, nullptr) != SQLITE_OK)
        record_error(db);
    sqlite3_busy_timeout(db->handle, BUSY_TIMEOUT_MS);
    if (!db->error)
        text_signature_register_function(db->handle);
    if (!db_check(db, error))
        g_clear_pointer(&db, db_close);
    return db;
}

void db_close(struct db *db)
{
    if (!db)
        return;
    g_hash_table_unref(db->statements);
    sqlite3_close(db->handle);
    g_clear_error(&db->error);
    g_free(db);
}

static int bind_parameter(sqlite3_stmt *statement, int position, char type, va_list *values)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, position, va_arg(*values, int));
    case 'I':
        return sqlite3_bind_int64(statement, position, va_arg(*values, int64_t));
    case 'd':
        return sqlite3_bind_double(statement, position, va_arg(*values, double));
    case 's':
        return sqlite3_bind_text(statement, position, va_arg(*values, const char *), -1, SQLITE_STATIC);
    default: {
        const void *bytes = va_arg(*values, const void *);
        return sqlite3_bind_blob64(statement, position, bytes, va_arg(*values, size_t), SQLITE_STATIC);
    }
    }
}

static sqlite3_stmt *prepare_statement(struct db *db, const char *sql, const char *types, va_list *values)
{
    if (db->error)
        return nullptr;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);
    if (statement)
        sqlite3_reset(statement);
    else if (sqlite3_prepare_v3(db->handle, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr) == SQLITE_OK)
        g_hash_table_insert(db->statements, (void *)sql, statement);
    for (int i = 0; statement && types[i]; i++)
        if (bind_parameter(statement, i + 1, types[i], values) != SQLITE_OK)
            statement = nullptr;
    if (!statement)
        record_error(db);
    return statement;
}

sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *statement = prepare_statement(db, sql, types, &values);
    va_end(values);
    return statement;
}

bool db_next_row(struct db *db, sqlite3_stmt *statement)
{
    int result = statement && !db->error ? sqlite3_step(statement) : SQLITE_DONE;
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        record_error(db);
    sqlite3_reset(statement);
    return false;
}

int64_t db_run(struct db *db, const char *sql, const char *types, ...)
{
    va_list values;
    va_start(values, types);
    sqlite3_stmt *statement = prepare_statement(db, sql, types, &values);
    va_end(values);
    if (!db_next_row(db, statement))
        return 0;
    int64_t first = sqlite3_column_int64(statement, 0);
    while (db_next_row(db, statement))
        continue;
    return first;
}

void db_run_script(struct db *db, const char *sql)
{
    if (!db->error && sqlite3_exec(db->handle, sql, nullptr, nullptr, nullptr) != SQLITE_OK)
        record_error(db);
}

int64_t parse_row_id(const char *id)
{
    gint64 number = 0;
    return id && g_ascii_string_to_signed(id, 10, 1, INT32_MAX, &number, nullptr) ? number : 0;
}

bool db_check(struct db *db, GError **error)
{
    if (!db->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&db->error));
    return false;
}
