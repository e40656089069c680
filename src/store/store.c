#include "store/store.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "base/fiber.h"
#include "base/lock.h"
#include "base/log.h"
#include "base/text.h"
#include "store/schema.h"
#include "store/text_query.h"

constexpr int64_t RETRY_INTERVAL_MS = 1000;
constexpr int64_t CHECKPOINT_DELAY_MS = 1000;
constexpr unsigned MAX_SPARE_READERS = 4;

struct write {
    write_fn *write;
    written_fn *written;
    void *data;
};

struct store {
    char *path;
    struct db *writer;
    pthread_t thread;
    atomic_bool is_failing; /* only the writer thread changes these */
    _Atomic uint64_t commit_count, error_count;

    pthread_mutex_t mutex;
    pthread_cond_t write_queued;
    GQueue queued, readers;
    bool is_closing;
};

static bool commit_writes(struct store *store, const GList *writes, unsigned count, GError **error)
{
    struct db *db = store->writer;
    db_run(db, "BEGIN IMMEDIATE", "");
    for (; count--; writes = writes->next)
        ((struct write *)writes->data)->write(db, ((struct write *)writes->data)->data);
    db_run(db, "COMMIT", "");
    if (db_check(db, error)) {
        store->commit_count++;
        return true;
    }
    store->error_count++;
    if (!sqlite3_get_autocommit(db->handle))
        sqlite3_exec(db->handle, "ROLLBACK", nullptr, nullptr, nullptr);
    /* On a full disk, a checkpoint lets the next write reuse the space of the WAL. */
    sqlite3_wal_checkpoint_v2(db->handle, nullptr, SQLITE_CHECKPOINT_PASSIVE, nullptr, nullptr);
    return false;
}

/* A write that changes nothing, to learn when the disk works again. */
static void write_probe(struct db *db, void *unused)
{
    g_autofree char *sql = g_strdup_printf("PRAGMA user_version = %d", (int)db_run(db, "PRAGMA user_version", ""));
    db_run_script(db, sql);
}

static bool retry_probe(void *unused, const GError *error, bool is_last_attempt)
{
    return true;
}

/* Leaves the writes to retry in `writes`. If the group fails, each write is tried in its own transaction. */
static void commit_group(struct store *store, GQueue *writes, bool is_last_attempt)
{
    bool is_group_committed = commit_writes(store, writes->head, writes->length, nullptr), has_failed = false;
    for (GList *link = writes->head, *next; link; link = next) {
        struct write *write = link->data;
        g_autoptr(GError) error = nullptr;
        next = link->next;
        if (!is_group_committed && !commit_writes(store, link, 1, &error)) {
            if (!store->is_failing && !has_failed)
                log_error("cannot write to %s; crawls wait until that works again: %s", store->path, error->message);
            has_failed = true;
        }
        if (!write->written(write->data, error, is_last_attempt) || !error || is_last_attempt) {
            g_queue_delete_link(writes, link);
            g_free(write);
        }
    }
    if (store->is_failing && !has_failed)
        log_info("writing to %s works again", store->path);
    store->is_failing = has_failed;
    if (has_failed && !writes->head && !is_last_attempt)
        g_queue_push_tail(writes, g_memdup2(&(struct write){write_probe, retry_probe}, sizeof(struct write)));
}

/* Moves the WAL into the file and empties it, which is also when a deleted session's space is returned. */
static void truncate_wal(struct store *store)
{
    sqlite3_busy_timeout(store->writer->handle, 0);
    sqlite3_wal_checkpoint_v2(store->writer->handle, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
}

static void *run_writer(void *data)
{
    struct store *store = data;
    GQueue writes = G_QUEUE_INIT;
    for (bool is_last_attempt = false, needs_checkpoint = false; !is_last_attempt;) {
        pthread_mutex_lock(&store->mutex);
        if (!store->queued.head && !store->is_closing && (writes.head || needs_checkpoint))
            condition_wait_ms(&store->write_queued, &store->mutex,
                              writes.head ? RETRY_INTERVAL_MS : CHECKPOINT_DELAY_MS);
        else if (!store->queued.head && !store->is_closing)
            pthread_cond_wait(&store->write_queued, &store->mutex);
        for (GList *link; (link = g_queue_pop_head_link(&store->queued));)
            g_queue_push_tail_link(&writes, link);
        is_last_attempt = store->is_closing;
        pthread_mutex_unlock(&store->mutex);

        if ((needs_checkpoint = writes.head))
            commit_group(store, &writes, is_last_attempt);
        else
            truncate_wal(store);
    }
    return nullptr;
}

/* -1 if there is no such file. */
static int64_t get_file_size(const char *path, const char *suffix)
{
    g_autofree char *name = g_strconcat(path, suffix, nullptr);
    struct stat file;
    return stat(name, &file) == 0 ? file.st_size : -1;
}

/* Writing to a damaged file spreads the damage, so all of it is read first. */
static bool check_integrity(struct db *db, GError **error)
{
    sqlite3_stmt *check_result = db_query(db, "PRAGMA quick_check(1)", "");
    if (!db_next_row(db, check_result))
        return db_check(db, error);
    g_autofree char *message = text_to_single_line(db_get_text(check_result, 0), 200);
    return g_str_equal(message, "ok") || error_set(error, ERROR_INTERNAL, "it is damaged: %s", message);
}

static bool inspect_file(const char *path, GError **error)
{
    constexpr int64_t LARGE_FILE_BYTES = 500 << 20;
    if (get_file_size(path, "") > LARGE_FILE_BYTES)
        log_info("checking %s", path);
    /* A crash while the file is being created leaves a rollback journal, and only a writer can roll it back. */
    struct db *db = db_open(path, get_file_size(path, "-journal") > 0, error);
    bool is_usable = db && schema_inspect(db, error) && check_integrity(db, error);
    db_close(db);
    return is_usable;
}

static struct db *open_writer(const char *path, GError **error)
{
    /* SQLite would discard the log, which may be all that is left. */
    if (get_file_size(path, "") <= 0 && get_file_size(path, "-wal") > 0) {
        error_set(error, ERROR_INTERNAL, "it is missing or empty, though its -wal file is not");
        return nullptr;
    }
    if (get_file_size(path, "") > 0 && !inspect_file(path, error))
        return nullptr;
    struct db *writer = db_open(path, true, error);
    if (writer && !schema_update(writer, error))
        g_clear_pointer(&writer, db_close);
    return writer;
}

struct store *store_open(const char *path, GError **error)
{
    /* SQLite's memory statistics take a global lock at every allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct db *writer = open_writer(path, error);
    if (!writer) {
        g_prefix_error(error, "cannot use %s, which is left as it is: ", path);
        return nullptr;
    }
    struct store *store = g_new(struct store, 1);
    *store = (struct store){g_strdup(path), writer, .mutex = PTHREAD_MUTEX_INITIALIZER,
                            .write_queued = PTHREAD_COND_INITIALIZER};
    store->thread = thread_start("writer", run_writer, store);
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    pthread_mutex_lock(&store->mutex);
    store->is_closing = true;
    pthread_cond_signal(&store->write_queued);
    pthread_mutex_unlock(&store->mutex);
    pthread_join(store->thread, nullptr);

    g_queue_clear_full(&store->readers, (GDestroyNotify)db_close);
    db_close(store->writer);
    g_free(store->path);
    g_free(store);
}

const char *store_get_path(const struct store *store)
{
    return store->path;
}

struct store_metrics store_get_metrics(struct store *store)
{
    int64_t file = get_file_size(store->path, ""), log = get_file_size(store->path, "-wal");
    return (struct store_metrics){MAX(file, 0) + MAX(log, 0), store->commit_count, store->error_count,
                                  store->is_failing};
}

struct db *store_acquire_reader(struct store *store, GError **error)
{
    pthread_mutex_lock(&store->mutex);
    struct db *reader = g_queue_pop_head(&store->readers);
    pthread_mutex_unlock(&store->mutex);
    if (!reader && (reader = db_open(store->path, false, error))) {
        reader->store = store;
        text_query_register_functions(reader);
    }
    return reader;
}

void store_release_reader(struct db *reader)
{
    if (!reader)
        return;
    for (sqlite3_stmt *statement = nullptr; (statement = sqlite3_next_stmt(reader->handle, statement));)
        sqlite3_reset(statement);
    if (!sqlite3_get_autocommit(reader->handle))
        sqlite3_exec(reader->handle, "ROLLBACK", nullptr, nullptr, nullptr);
    db_check(reader, nullptr);

    struct store *store = reader->store;
    pthread_mutex_lock(&store->mutex);
    if (store->readers.length < MAX_SPARE_READERS)
        g_queue_push_head(&store->readers, g_steal_pointer(&reader));
    pthread_mutex_unlock(&store->mutex);
    db_close(reader);
}

void store_submit(struct store *store, write_fn *write, written_fn *written, void *data)
{
    pthread_mutex_lock(&store->mutex);
    bool is_closing = store->is_closing;
    if (!is_closing)
        g_queue_push_tail(&store->queued, g_memdup2(&(struct write){write, written, data}, sizeof(struct write)));
    pthread_cond_signal(&store->write_queued);
    pthread_mutex_unlock(&store->mutex);
    if (is_closing) {
        g_autoptr(GError) error = nullptr;
        error_set(&error, ERROR_UNAVAILABLE, "the daemon is stopping");
        written(data, error, true);
    }
}

struct awaited_write {
    write_fn *write;
    void *data;
    GError *error;
    struct completion finished;
};

static void run_awaited_write(struct db *db, void *data)
{
    ((struct awaited_write *)data)->write(db, ((struct awaited_write *)data)->data);
}

static bool wake_waiter(void *data, const GError *error, bool is_last_attempt)
{
    struct awaited_write *awaited = data;
    awaited->error = error ? g_error_copy(error) : nullptr;
    completion_signal(&awaited->finished);
    return false;
}

bool store_write(struct store *store, write_fn *write, void *data, GError **error)
{
    struct awaited_write awaited = {write, data};
    completion_init(&awaited.finished);
    store_submit(store, run_awaited_write, wake_waiter, &awaited);
    completion_wait(&awaited.finished);
    if (awaited.error)
        g_propagate_error(error, awaited.error);
    return !awaited.error;
}
