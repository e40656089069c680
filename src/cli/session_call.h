/* Sends one API request about a session, and prints the response. */
#pragma once

#include "cli/client.h"

struct session_call {
    const char *method;
    const char *suffix;                    /* follows "sessions/ID" */
    void (*print)(const json_t *response); /* not used with --json */
    json_t *body;                          /* may be null; the call takes ownership */
    /* For a paged list, the key of its items. The items of all pages are then printed as one response. */
    const char *list_key;
};

[[nodiscard]] bool session_call_send(struct client *client, const char *session_id, struct session_call call,
                                     GError **error);
/* Runs a command whose only argument is a session's id. */
[[nodiscard]] bool session_call_run_command(const struct command *command, int argc, char **argv,
                                            struct session_call call, GError **error);
