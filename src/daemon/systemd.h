/* systemd's protocols. Without a service manager these functions do nothing. */
#pragma once

#include <uv.h>

#include "base/error.h"

/* Sets *socket to the listening socket that systemd passed, or to -1 if there is none. */
bool systemd_get_socket(int *socket, GError **error);
/* Starts the initialized timer if a watchdog is set, so that systemd restarts a daemon whose loop hangs. */
void systemd_start_watchdog(uv_timer_t *timer);
/* A line of sd_notify(3), such as READY=1. */
void systemd_notify(const char *state);
