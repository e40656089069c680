/* Listening sockets. An address is HOST:PORT, where the host is numeric or localhost, and port 0 is any free port. */
#pragma once

#include "base/error.h"

/* Fails if the address is malformed, or is not loopback and `allows_any_host` is false. */
[[nodiscard]] bool listener_check_address(const char *address, bool allows_any_host, GError **error);
/* Returns the socket, or -1. */
[[nodiscard]] int listener_open(const char *address, GError **error);
/* "http://HOST:PORT", which the caller frees. */
char *listener_get_url(int socket);
