/* One connection to NATS, which reconnects automatically. A process has at most one.
 * Messages arrive at most once, and those of one sender in order. */
#pragma once

#include "worker/options.h"

struct bus;
struct subscriber;

struct bus_message {
    const char *subject, *reply; /* `reply` may be nullptr */
    const char *bytes;
    size_t size; /* 0 on a reply subject: the server reports that there was no subscriber */
};

/* Called on the delivery thread, which all subscribers share. `message` is valid until it returns. */
typedef void message_fn(void *owner, const struct bus_message *message);

/* If no server is reachable, it keeps trying in the background. A rejected connection is an error. */
struct bus *bus_open(const struct worker_options *options, const char *client_name, GError **error);
/* Flushes the connection, and frees the subscribers. No message_fn runs after it. */
void bus_close(struct bus *bus);

/* The subject under the configured prefix, to be freed. */
char *bus_format_subject(const struct bus *bus, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* These four are for the thread that opened the bus. Each message goes to only one subscriber of a `group`. */
struct subscriber *bus_subscribe(struct bus *bus, const char *subject, const char *group, message_fn *on_message,
                                 void *owner);
void bus_unsubscribe(struct bus *bus, struct subscriber *subscriber);
/* Unsubscribes, but still delivers the messages that are in transit. Only bus_close may follow. */
void bus_drain(struct subscriber *subscriber);
bool bus_is_drained(struct bus *bus, const struct subscriber *subscriber);

/* The rest are for any thread. */
bool bus_publish(struct bus *bus, const char *subject, const char *reply, const void *bytes, size_t size);
size_t bus_get_max_payload(struct bus *bus);
/* nullptr while connected. */
const char *bus_get_error_message(struct bus *bus);
/* Whether the server has rejected the connection permanently. */
bool bus_is_closed(struct bus *bus);
