/* The HTTP server: libmicrohttpd on the libuv loop. Main loop only. */
#pragma once

#include "service/service.h"

struct server;

/* Takes ownership of the listening socket. */
[[nodiscard]] struct server *server_start(uv_loop_t *loop, struct service *service, int socket, GError **error);
/* After service_begin_shutdown, which makes it refuse new calls. Running handlers continue to their end. */
void server_abort_streams(struct server *server);
/* Whether no handler is running. */
bool server_is_idle(const struct server *server);
/* Once it is idle. The memory is freed as the loop runs on. */
void server_close(struct server *server);
