/* The daemon's sessions by id. Any thread may call it. Each session that it returns is a new reference. */
#pragma once

#include "service/session.h"

struct session_registry;

/* Lists the stored sessions without loading them; session_registry_start does that. */
[[nodiscard]] struct session_registry *session_registry_open(struct session_environment environment, GError **error);
/* Once it is idle. */
void session_registry_close(struct session_registry *registry);
/* Whether no session has a command, a request or a commit pending. */
bool session_registry_is_idle(struct session_registry *registry);

[[nodiscard]] struct session *session_registry_find(struct session_registry *registry, const char *id, GError **error);
/* Newest first. The array owns its references. */
GPtrArray *session_registry_list(struct session_registry *registry);
/* The committed statuses as a JSON array, newest first. */
json_t *session_registry_list_statuses(struct session_registry *registry);
void session_registry_broadcast(struct session_registry *registry, enum session_event event);
/* Makes each event stream check its token. */
void session_registry_wake_subscribers(struct session_registry *registry);

/* Loads the sessions that were running or waiting, and delivers the pending notifications. */
void session_registry_start(struct session_registry *registry);

/* These two suspend until the change is committed. If a session was created with `idempotency_key`, which may be
 * nullptr, that one is returned and *is_replayed is set. */
[[nodiscard]] struct session *session_registry_create(struct session_registry *registry, const json_t *spec,
                                                      const char *idempotency_key, bool *is_replayed, GError **error);
[[nodiscard]] bool session_registry_delete(struct session_registry *registry, struct session *session, GError **error);
