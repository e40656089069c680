/* Accepts connections for libmicrohttpd, which would spin or stop listening once descriptors run out. At the limit, it
 * closes the connection that has gone longest without an authorized call, so that clients which idle or send a byte at
 * a time cannot lock others out. Main loop only. */
#pragma once

#include <microhttpd.h>
#include <uv.h>

#include "api/server_metrics.h"

struct connections;

unsigned connections_get_limit(void);

/* Takes ownership of the listening socket. `daemon_wake` makes the loop run libmicrohttpd. */
struct connections *connections_new(uv_loop_t *loop, int socket, uv_async_t *daemon_wake,
                                    struct server_metrics *metrics);
void connections_start(struct connections *connections, struct MHD_Daemon *daemon);
/* After the daemon has stopped. The memory is freed as the loop runs on. */
void connections_close(struct connections *connections);

/* For MHD_OPTION_NOTIFY_CONNECTION; `data` is the struct connections. */
void connections_track(void *data, struct MHD_Connection *handle, void **slot,
                       enum MHD_ConnectionNotificationCode code);
void connections_set_evictable(struct connections *connections, struct MHD_Connection *handle, bool is_evictable);
