/* One SQLite connection, with its prepared statements. After an error, later calls do nothing, so a sequence of
 * statements needs only one db_check at its end. One thread at a time may use it. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

struct db {
    sqlite3 *handle;
    GHashTable *statements;
    GError *error;
    struct store *store; /* the pool that a reader returns to */
};

struct db *db_open(const char *path, bool writable, GError **error);
void db_close(struct db *db);

/* `sql` must be a constant: its address is the key of the statement cache. One letter of `types` for each parameter:
 *   i int   I int64_t   d double   s text, or nullptr   b bytes, then their size_t size
 * Text and bytes must stay valid until the last row is read. nullptr after an error. */
sqlite3_stmt *db_query(struct db *db, const char *sql, const char *types, ...);
/* Steps to the next row. A caller that stops before the last row calls sqlite3_reset, or releases the reader. */
bool db_next_row(struct db *db, sqlite3_stmt *statement);
/* Runs a statement to its end, and returns the first column of its first row, or 0. */
int64_t db_run(struct db *db, const char *sql, const char *types, ...);
/* Any number of statements, without parameters; the text need not be constant. */
void db_run_script(struct db *db, const char *sql);

/* Moves the pending error, if there is one, to *error, which makes the connection usable again. */
bool db_check(struct db *db, GError **error);

static inline const char *db_get_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

/* The number in a public id such as "12"; 0 if `id` is nullptr or not such a number. */
int64_t parse_row_id(const char *id);

/* A session's rows have the keys from make_session_key(id, 0) to make_session_key(id, UINT32_MAX). */
static inline int64_t make_session_key(int64_t session, uint32_t number)
{
    return session << 32 | number;
}
