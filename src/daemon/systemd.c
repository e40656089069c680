#include "daemon/systemd.h"

#include <glib-unix.h>
#include <systemd/sd-daemon.h>

bool systemd_get_socket(int *socket, GError **error)
{
    int count = sd_listen_fds(true);
    *socket = count > 0 ? SD_LISTEN_FDS_START : -1;
    if (count > 1 || (count == 1 && sd_is_socket_inet(*socket, AF_UNSPEC, SOCK_STREAM, true, 0) <= 0))
        return error_set(error, ERROR_INVALID, "the socket unit must have one ListenStream=, with a TCP address");
    return count <= 0 || g_unix_set_fd_nonblocking(*socket, TRUE, error);
}

void systemd_notify(const char *state)
{
    sd_notify(false, state);
}

static void notify_watchdog(uv_timer_t *timer)
{
    systemd_notify("WATCHDOG=1");
}

void systemd_start_watchdog(uv_timer_t *timer)
{
    uint64_t microseconds;
    if (sd_watchdog_enabled(false, &microseconds) > 0)
        uv_timer_start(timer, notify_watchdog, 0, MAX(microseconds / 3000, 1));
}
