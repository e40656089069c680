#include "store/schema.h"

constexpr int APPLICATION_ID = 0x53706f72; /* "Spor" */

static const char format_1[] = {
#embed "migrations/1_initial.sql"
    , 0};
static const char format_2[] = {
#embed "migrations/2_sessions.sql"
    ,
#embed "migrations/2_jobs.sql"
    ,
#embed "migrations/2_reviewers.sql"
    , 0};
/* Migration N leads from user_version N to N + 1. One that has been released never changes. */
static const char *const migrations[] = {format_1, format_2};

bool schema_inspect(struct db *db, GError **error)
{
    int64_t application = db_run(db, "PRAGMA application_id", ""), version = db_run(db, "PRAGMA user_version", "");
    int64_t tables = db_run(db, "SELECT count(*) FROM sqlite_schema", "");
    if (!db_check(db, error))
        return false;
    if (tables && application != APPLICATION_ID)
        return error_set(error, ERROR_INVALID, "it is not a Spoor database");
    if (version < 0 || version > (int64_t)G_N_ELEMENTS(migrations))
        return error_set(error, ERROR_INVALID,
                         "a newer Spoor wrote it: its format is %d, and this version reads up to %zu", (int)version,
                         G_N_ELEMENTS(migrations));
    return true;
}

bool schema_update(struct db *db, GError **error)
{
    /* The first two take effect only in a new file. */
    db_run_script(db, "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
                      "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = FAST;");
    for (size_t version = db_run(db, "PRAGMA user_version", ""); version < G_N_ELEMENTS(migrations); version++) {
        g_autofree char *script =
            g_strdup_printf("BEGIN; %s PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT;",
                            migrations[version], APPLICATION_ID, version + 1);
        db_run_script(db, script);
    }
    return db_check(db, error);
}
