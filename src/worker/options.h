/* How a daemon or a worker reaches NATS: the [nats] section of the configuration. */
#pragma once

#include "base/error.h"

constexpr int CONNECTIONS_DEFAULT = 64;
constexpr int CONNECTIONS_MAX = 4096;

/* All zero means no NATS. */
struct worker_options {
    char *url;     /* one or more, with commas between */
    char *subject; /* nullptr: "spoor" */
    char *credentials, *ca, *certificate, *key;
    int connections; /* a worker's; 0 means the default */
};

/* Sets the field of that name. A relative path is resolved against `directory`. */
[[nodiscard]] bool worker_options_set(struct worker_options *options, const char *key, const char *value,
                                      const char *directory, GError **error);
void worker_options_clear(struct worker_options *options);
