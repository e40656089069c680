/* spoord's configuration: the command line overrides the file, which overrides the defaults. */
#pragma once

#include "base/fields.h"
#include "http/policy.h"
#include "worker/options.h"

/* The command line. */
struct arguments {
    char *config, *state, *listen, *nats, *connections;
    GStrv allow_private;
    gboolean listen_anywhere, demo, worker, check_config, version;
};

[[nodiscard]] bool arguments_parse(struct arguments *arguments, int argc, char **argv, GError **error);
void arguments_clear(struct arguments *arguments);

struct config {
    char *state, *listen, *contact, *proxy, *sources;
    bool listen_anywhere;
    struct policy *policy;
    json_t *secrets, *llm;
    struct worker_options nats;
};

[[nodiscard]] struct config *config_read(const struct arguments *arguments, GError **error);
void config_free(struct config *config);
