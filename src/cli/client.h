/* spoor's connection to the daemon's API. Paths are relative to /api/v1/. A problem document becomes the error. */
#pragma once

#include <stdio.h>

#include "cli/command.h"

struct client {
    char *url, *token, *state_directory;
    gboolean json; /* --json: print responses unchanged */
    void *curl;
};

/* command_parse_options with the options --url, --state and --json added. Clear the client even after a failure. */
[[nodiscard]] bool client_parse_options(struct client *client, const struct command *command,
                                        const GOptionEntry *options, int min_arguments, int max_arguments, int *argc,
                                        char ***argv, GError **error);
void client_clear(struct client *client);
typedef struct client Client;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Client, client_clear)

/* "sessions/" + the escaped `id` + `suffix`. The caller frees it. */
char *make_session_path(const char *id, const char *suffix);

/* Does nothing if `value` is null. */
void append_query_parameter(GString *path, const char *name, const char *value);

/* Sends `body`, which may be null, and returns the response's JSON. An empty response is JSON's null. */
json_t *client_request_json(struct client *client, const char *method, const char *path, const json_t *body,
                            GError **error);
/* POSTs a multipart form. `files` alternates field names and file paths, and ends with a null name. A field whose
 * path is null is omitted. */
json_t *client_upload_files(struct client *client, const char *path, const char *const *files, GError **error);

/* Returns false to end the transfer. */
typedef bool client_chunk_fn(void *data, const char *bytes, size_t size);
/* GETs `path`, and passes each chunk of the response to `on_chunk`. */
[[nodiscard]] bool client_stream_response(struct client *client, const char *path, client_chunk_fn *on_chunk,
                                          void *data, GError **error);
[[nodiscard]] bool client_download_response(struct client *client, const char *path, FILE *output, GError **error);

void print_json(const json_t *value);
