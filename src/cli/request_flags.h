/* The options of spoor start, add and change, each of which sets a part of a session request. */
#pragma once

#include "cli/client.h"

enum request_command : unsigned { REQUEST_START = 1, REQUEST_ADD = 2, REQUEST_CHANGE = 4 };

struct request_flags;

/* `options` are the command's other options. They may be null, and are borrowed. */
struct request_flags *request_flags_new(enum request_command command, const GOptionEntry *options);
void request_flags_free(struct request_flags *flags);
typedef struct request_flags RequestFlags;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RequestFlags, request_flags_free)

/* Adds a flag for each option of a source, given as in GET /sources. */
void request_flags_add_source_options(struct request_flags *flags, const json_t *source_description);

/* client_parse_options with the flags added. It records their values, and takes one argument at most. */
[[nodiscard]] bool request_flags_parse(struct request_flags *flags, struct client *client,
                                       const struct command *command, int *argc, char ***argv, GError **error);

/* Applies the recorded values to `request`. Afterwards its sources, if it has any, are an array of objects under the
 * key "sources". `catalog` is the response of GET /sources, or null for REQUEST_CHANGE. */
[[nodiscard]] bool request_flags_apply(const struct request_flags *flags, json_t *request, const json_t *catalog,
                                       GError **error);
