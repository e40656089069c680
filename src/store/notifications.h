/* The outbox of notifications. A row is written in the same transaction as the status that it reports. */
#pragma once

#include "base/json.h"
#include "store/store.h"

typedef struct notification {
    int64_t id, created;
    json_t *target;
    char *status;
} Notification;

void notification_clear(struct notification *notification);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Notification, notification_clear)

/* Inside the transaction, after the status has been written. `target` is JSON. */
void store_save_notification(struct db *db, int64_t session, const char *target, int64_t created);
/* out->id stays 0 if the session has none. */
[[nodiscard]] bool store_load_notification(struct store *store, int64_t session, struct notification *out,
                                           GError **error);
[[nodiscard]] bool store_delete_notification(struct store *store, int64_t id, GError **error);
[[nodiscard]] bool store_for_each_notifying_session(struct store *store, void (*visit)(void *data, int64_t session),
                                                    void *data, GError **error);
