/* Sessions in the database: writing an engine's journal, and replaying it. */
#pragma once

#include "engine/engine.h"
#include "store/store.h"

/* All that one commit stores of a session. */
struct session_commit {
    int64_t session; /* 0 for a new one, which then gets its id here */
    bool is_new;
    char *spec; /* nullptr unless it is new or has changed */
    json_t *status;
    struct usage reservation;
    struct journal *journal;
    int64_t at; /* Unix time in milliseconds */
};

/* A write_fn; `data` is a struct session_commit. */
void store_save_session(struct db *db, void *data);

/* Visits each session's last status, whose "spent" is its reservation. */
[[nodiscard]] bool store_each_session(struct store *store, void (*visit)(void *data, int64_t id, json_t *status),
                                      void *data, GError **error);
json_t *store_load_session_spec(struct store *store, int64_t session, GError **error);
/* Restores an engine that was opened from that spec. */
[[nodiscard]] bool store_load_session(struct store *store, int64_t session, struct engine *engine, GError **error);
/* The record of a step or, if `step` is 0, a node's preview. */
[[nodiscard]] bool store_load_record(struct store *store, int64_t session, node_t node, uint32_t step,
                                     struct loaded_record *out, GError **error);

/* The session is gone at once, and its rows are deleted in the background. */
[[nodiscard]] bool store_delete_session(struct store *store, int64_t session, GError **error);
