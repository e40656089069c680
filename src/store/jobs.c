#include "store/jobs.h"

#include <inttypes.h>
#include <math.h>

#include "store/purge.h"

/* Each part is a transaction of its own, so that a large output delays no crawl. */
constexpr size_t PART_BYTES = 2 << 20;

static void insert_row(struct db *db, void *data)
{
    struct job_row *row = data;
    row->id = db_run(db, "INSERT INTO jobs (kind, request, created) VALUES (?, ?, ?) RETURNING id", "ssI", row->kind,
                     row->request, row->created);
}

bool store_insert_job(struct store *store, struct job_row *row, GError **error)
{
    return store_write(store, insert_row, row, error);
}

static void update_row(struct db *db, void *data)
{
    const struct job_row *row = data;
    db_run(db,
           "UPDATE jobs SET (state, crash_count, seconds, error, result, output_bytes) = (?, ?, ?, ?, ?, ?)"
           " WHERE id = ?",
           "sidssII", row->state, row->crash_count, row->seconds, row->error, row->result, row->output_bytes, row->id);
}

bool store_update_job(struct store *store, const struct job_row *row, GError **error)
{
    return store_write(store, update_row, (void *)row, error);
}

static void delete_row(struct db *db, void *job)
{
    db_run(db, "DELETE FROM jobs WHERE id = ?", "I", *(int64_t *)job);
}

bool store_delete_job(struct store *store, int64_t job, GError **error)
{
    if (!store_write(store, delete_row, &job, error))
        return false;
    purge_job_output(store, job);
    return true;
}

bool store_for_each_job(struct store *store, void (*visit)(void *data, const struct job_row *row), void *data,
                        GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return false;
    sqlite3_stmt *rows = db_query(
        db, "SELECT id, kind, request, created, state, crash_count, seconds, error, result, output_bytes FROM jobs",
        "");
    while (db_next_row(db, rows))
        visit(data,
              &(struct job_row){sqlite3_column_int64(rows, 0), db_get_text(rows, 1), db_get_text(rows, 2),
                                sqlite3_column_int64(rows, 3), db_get_text(rows, 4), sqlite3_column_int(rows, 5),
                                sqlite3_column_type(rows, 6) == SQLITE_NULL ? NAN : sqlite3_column_double(rows, 6),
                                db_get_text(rows, 7), db_get_text(rows, 8), sqlite3_column_int64(rows, 9)});
    return db_check(db, error);
}

struct output_part {
    int64_t job;
    uint32_t index;
    const char *bytes;
    size_t size;
};

/* It replaces the parts of an attempt that a crash interrupted, and adds none to a deleted job. */
static void write_part(struct db *db, void *data)
{
    const struct output_part *part = data;
    db_run(db, "REPLACE INTO job_outputs SELECT ?, ? FROM jobs WHERE id = ?", "IbI",
           make_session_key(part->job, part->index), part->bytes, part->size, part->job);
}

bool store_save_job_output(struct store *store, int64_t job, GBytes *output, GError **error)
{
    size_t size;
    const char *bytes = g_bytes_get_data(output, &size);
    for (size_t offset = 0; offset < size; offset += PART_BYTES) {
        struct output_part part = {job, offset / PART_BYTES, bytes + offset, MIN(size - offset, PART_BYTES)};
        if (!store_write(store, write_part, &part, error))
            return false;
    }
    return true;
}

GBytes *store_load_job_output(struct store *store, int64_t job, size_t size, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(store, error);
    if (!db)
        return nullptr;
    g_autoptr(GByteArray) output = g_byte_array_sized_new(size);
    sqlite3_stmt *parts = db_query(db, "SELECT bytes FROM job_outputs WHERE key BETWEEN ? AND ? ORDER BY key", "II",
                                   make_session_key(job, 0), make_session_key(job, (size - 1) / PART_BYTES));
    while (db_next_row(db, parts)) {
        const void *bytes = sqlite3_column_blob(parts, 0);
        g_byte_array_append(output, bytes, sqlite3_column_bytes(parts, 0));
    }
    bool is_complete = db_check(db, error) &&
                       (output->len == size || error_set(error, ERROR_NOT_FOUND, "job %" PRId64 " was deleted", job));
    return is_complete ? g_byte_array_free_to_bytes(g_steal_pointer(&output)) : nullptr;
}
