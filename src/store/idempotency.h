/* The Idempotency-Key of each session that was created with one. */
#pragma once

#include "store/store.h"

struct idempotency_key {
    const char *name;
    const char *digest; /* of the request */
};

/* Inside the transaction that creates the session. */
void store_save_idempotency_key(struct db *db, int64_t session, const struct idempotency_key *key);
/* Sets *session to the existing session that has the key, or to 0. Fails if its request was different. */
[[nodiscard]] bool store_find_idempotency_key(struct store *store, const struct idempotency_key *key, int64_t *session,
                                              GError **error);
