/* Analyses and comparisons in the database. The functions that write return once the write is on disk. */
#pragma once

#include "base/json.h"
#include "store/store.h"

/* A row of the table `jobs`. */
struct job_row {
    int64_t id;
    const char *kind, *request;
    int64_t created;
    const char *state;
    int crash_count;
    double seconds; /* NAN until it has run */
    const char *error, *result;
    int64_t output_bytes;
};

/* Stores `kind`, `request` and `created`, and sets `id`. */
[[nodiscard]] bool store_insert_job(struct store *store, struct job_row *row, GError **error);
/* Stores the fields from `state` on. It does nothing if the job was deleted. */
[[nodiscard]] bool store_update_job(struct store *store, const struct job_row *row, GError **error);
/* Also starts to purge its output. */
[[nodiscard]] bool store_delete_job(struct store *store, int64_t job, GError **error);
/* Oldest first. The row's strings are valid during the call. */
[[nodiscard]] bool store_for_each_job(struct store *store, void (*visit)(void *data, const struct job_row *row),
                                      void *data, GError **error);

[[nodiscard]] bool store_save_job_output(struct store *store, int64_t job, GBytes *output, GError **error);
/* `size` is the row's `output_bytes`. */
[[nodiscard]] GBytes *store_load_job_output(struct store *store, int64_t job, size_t size, GError **error);
