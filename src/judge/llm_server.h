/* One endpoint of an OpenAI-compatible server: its URL, its key and its errors. */
#pragma once

#include "http/outcome.h"

struct llm_server {
    const char *option_name; /* of the session's object that has "url" and "model", for messages */
    char *url;
    struct secret_use secret;
    bool allows_loopback;
};

/* Reads options["url"], a base URL, and appends `path`. `operator_url` is that of the daemon's settings, or nullptr. */
[[nodiscard]] bool llm_server_init(struct llm_server *server, const json_t *options, const char *option_name,
                                   const char *path, const char *operator_url, GError **error);
void llm_server_clear(struct llm_server *server);
/* Takes ownership of `body`, which is JSON. */
struct request *llm_server_make_request(const struct llm_server *server, char *body);
/* The message of an error response, on one line. `body` is its parsed body, or nullptr. */
char *llm_server_get_error_message(const struct response *response, const json_t *body);
/* Fails the outcome according to the response's status, which is not 2xx. */
void llm_server_report_error(const struct llm_server *server, const struct response *response, const char *message,
                             struct fetch_outcome *outcome);
/* The tokens that a response reports, or -1. */
int64_t llm_server_get_token_count(const json_t *body);
