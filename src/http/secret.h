/* Secrets that are bound to an origin. */
#pragma once

#include "http/message.h"

/* The name of the secret that may be sent only to the origin of `url`: `prefix`, _, and the host, with _ for a dot, __
 * for a hyphen and ___ before a port. If `token_url` is not nullptr and has another origin, _____ and that host follow.
 * Returns nullptr if a host has no such name. The caller frees the result. */
char *secret_bind_name(const char *prefix, const char *url, const char *token_url);

/* Reads the optional keys secret_header and secret_prefix of a webhook at `url`, whose secret is webhook_HOST. `path`
 * names `spec` in error messages. */
[[nodiscard]] bool secret_use_read_webhook(const json_t *spec, const char *path, const char *url,
                                           struct secret_use *out, GError **error);
