#include "store/backup.h"

#include <errno.h>
#include <unistd.h>

constexpr int INSTRUCTIONS_PER_CHECK = 1000;

static atomic_bool is_copying;

static char *make_backup_path(const struct store *store, const char *suffix)
{
    g_autofree char *directory = g_path_get_dirname(store_get_path(store));
    return g_strconcat(directory, "/backup-draft", suffix, nullptr);
}

void store_remove_backup_file(struct store *store)
{
    g_autofree char *path = make_backup_path(store, ""), *journal_path = make_backup_path(store, "-journal");
    unlink(path);
    unlink(journal_path);
}

static int check_cancelled(void *is_cancelled)
{
    return atomic_load((atomic_bool *)is_cancelled);
}

static bool copy_database(struct store *store, const char *path, atomic_bool *is_cancelled, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_progress_handler(db->handle, INSTRUCTIONS_PER_CHECK, check_cancelled, is_cancelled);
    db_run(db, "VACUUM INTO ?", "s", path);
    sqlite3_progress_handler(db->handle, 0, nullptr, nullptr);
    return db_check(db, error);
}

FILE *store_create_backup(struct store *store, atomic_bool *is_cancelled, GError **error)
{
    if (atomic_exchange(&is_copying, true)) {
        error_set(error, ERROR_CONFLICT, "another backup is being made; try again when it is done");
        return nullptr;
    }
    g_autofree char *path = make_backup_path(store, "");
    FILE *copy = nullptr;
    if (copy_database(store, path, is_cancelled, error) && !(copy = fopen(path, "re")))
        error_set(error, ERROR_UNAVAILABLE, "cannot read the backup file %s: %s", path, g_strerror(errno));
    store_remove_backup_file(store);
    is_copying = false;
    return copy;
}
