/* The workers that have sent a recent heartbeat. The caller supplies the time and the locking. */
#pragma once

#include "base/fields.h"

struct worker_registry;

struct worker_registry *worker_registry_new(void);
void worker_registry_free(struct worker_registry *registry);

/* Returns false if the heartbeat has no valid id, its worker has left, or the registry is full. */
bool worker_registry_handle_heartbeat(struct worker_registry *registry, const json_t *heartbeat, const char *run,
                                      int64_t now);
void worker_registry_count_job(struct worker_registry *registry, const char *id);
/* Call about once a second. It updates the job rates, and removes workers whose heartbeat has timed out. */
void worker_registry_update(struct worker_registry *registry, int64_t now);

unsigned worker_registry_count_ready(const struct worker_registry *registry);
/* Why no worker is ready. The caller frees the text. */
char *worker_registry_explain_unavailable(const struct worker_registry *registry);
json_t *worker_registry_describe(const struct worker_registry *registry);
