/* The database: one writer thread that commits in groups, and readers that see only what is committed. */
#pragma once

#include "store/db.h"

struct store;

/* Refuses a file that is damaged, not Spoor's or from a newer version, and leaves it unchanged. */
[[nodiscard]] struct store *store_open(const char *path, GError **error);
/* Makes a last attempt to commit the queued writes. */
void store_close(struct store *store);

const char *store_get_path(const struct store *store);

struct store_metrics {
    uint64_t bytes, commit_count, error_count;
    bool is_failing;
};
struct store_metrics store_get_metrics(struct store *store);

/* A read-only connection for the caller alone. Keep each query short: an open one prevents checkpoints of the WAL. */
[[nodiscard]] struct db *store_acquire_reader(struct store *store, GError **error);
void store_release_reader(struct db *reader);
typedef struct db StoreReader;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreReader, store_release_reader)

/* Runs on the writer thread, inside a transaction, perhaps more than once. */
typedef void write_fn(struct db *db, void *data);
/* Runs on the writer thread after each attempt; `error` is nullptr once the write is on disk. After an error it returns
 * whether to retry in a second. `is_last_attempt` is true when the store is closing, and no retry follows. */
typedef bool written_fn(void *data, const GError *error, bool is_last_attempt);

void store_submit(struct store *store, write_fn *write, written_fn *written, void *data);
/* Returns once the write is on disk or has failed. A fiber suspends meanwhile, and a plain thread blocks. */
[[nodiscard]] bool store_write(struct store *store, write_fn *write, void *data, GError **error);
