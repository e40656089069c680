/* Posts one session's status to its `notify` URL, in order and at least once. */
#pragma once

#include "service/command_queue.h"
#include "service/session_environment.h"
#include "service/snapshot.h"

struct notifier;

/* Checks what the schema of `notify` cannot. `target` may be nullptr or JSON's null. */
[[nodiscard]] bool notifier_check_target(const json_t *target, GError **error);

/* `queue` is retained during a delivery, which ends early when `publisher` closes. */
struct notifier *notifier_new(const struct session_environment *environment, struct command_queue *queue,
                              struct publisher *publisher);
void notifier_free(struct notifier *notifier);
/* Starts to deliver the notification in the store. Any thread. */
void notifier_wake(struct notifier *notifier);
