#include "api/connections.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "service/handles.h"

constexpr unsigned MAX_CONNECTIONS = 4000;
constexpr int ACCEPTS_PER_ITERATION = 16;
constexpr int ACCEPT_PAUSE_MS = 50;

struct connections {
    uv_poll_t listener;
    uv_timer_t pause_timer;
    uv_async_t *daemon_wake;
    struct MHD_Daemon *daemon;
    struct server_metrics *metrics;
    int socket;
    unsigned limit;
    GQueue evictable; /* oldest first */
    bool is_paused;
};

struct connection {
    GList link;
    int socket;
    bool is_evictable;
};

unsigned connections_get_limit(void)
{
    /* The other half of the descriptors is for the database and the crawls. */
    struct rlimit descriptors = {RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return MIN(descriptors.rlim_cur / 2, MAX_CONNECTIONS);
}

static void set_evictable(struct connections *connections, struct connection *connection, bool is_evictable)
{
    if (connection->is_evictable)
        g_queue_unlink(&connections->evictable, &connection->link);
    if ((connection->is_evictable = is_evictable))
        g_queue_push_tail_link(&connections->evictable, &connection->link);
}

void connections_set_evictable(struct connections *connections, struct MHD_Connection *handle, bool is_evictable)
{
    set_evictable(connections, MHD_get_connection_info(handle, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context,
                  is_evictable);
}

void connections_track(void *data, struct MHD_Connection *handle, void **slot, enum MHD_ConnectionNotificationCode code)
{
    struct connections *connections = data;
    bool is_new = code == MHD_CONNECTION_NOTIFY_STARTED;
    if (is_new) {
        struct connection *connection = *slot = g_new(struct connection, 1);
        *connection = (struct connection){
            {connection}, MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd};
    }
    connections->metrics->connection_count += is_new ? 1 : -1;
    set_evictable(connections, *slot, is_new);
    if (!is_new)
        g_free(*slot);
}

static bool evict_oldest(struct connections *connections)
{
    struct connection *oldest = g_queue_peek_head(&connections->evictable);
    if (!oldest)
        return false;
    set_evictable(connections, oldest, false);
    shutdown(oldest->socket, SHUT_RDWR); /* libmicrohttpd then closes it */
    return true;
}

static void resume_accepting(uv_timer_t *timer)
{
    struct connections *connections = timer->data;
    connections_start(connections, connections->daemon);
}

/* Clients wait in the socket's backlog meanwhile. */
static void pause_accepting(struct connections *connections, const char *reason)
{
    if (!connections->is_paused)
        log_warning("new connections have to wait: %s", reason);
    connections->is_paused = true;
    uv_poll_stop(&connections->listener);
    uv_timer_start(&connections->pause_timer, resume_accepting, ACCEPT_PAUSE_MS, 0);
}

static void accept_connections(uv_poll_t *listener, int status, int events)
{
    struct connections *connections = listener->data;
    atomic_uint *count = &connections->metrics->connection_count;
    uv_async_send(connections->daemon_wake);
    if (*count >= connections->limit && !evict_oldest(connections))
        pause_accepting(connections, "the number of calls in progress is at the limit");
    for (int i = 0; i < ACCEPTS_PER_ITERATION && *count < connections->limit; i++) {
        struct sockaddr_storage address;
        socklen_t size = sizeof address;
        int socket = accept4(connections->socket, (struct sockaddr *)&address, &size, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (socket < 0 && errno != EAGAIN && errno != ECONNABORTED)
            pause_accepting(connections, g_strerror(errno));
        if (socket < 0)
            return;
        connections->is_paused = false;
        MHD_add_connection(connections->daemon, socket, (struct sockaddr *)&address, size);
    }
}

struct connections *connections_new(uv_loop_t *loop, int socket, uv_async_t *daemon_wake,
                                    struct server_metrics *metrics)
{
    struct connections *connections = g_rc_box_new(struct connections);
    *connections = (struct connections){
        .daemon_wake = daemon_wake, .metrics = metrics, .socket = socket, .limit = connections_get_limit()};
    uv_poll_init(loop, &connections->listener, socket);
    uv_timer_init(loop, &connections->pause_timer);
    connections->listener.data = connections->pause_timer.data = connections;
    return connections;
}

void connections_start(struct connections *connections, struct MHD_Daemon *daemon)
{
    connections->daemon = daemon;
    uv_poll_start(&connections->listener, UV_READABLE, accept_connections);
}

void connections_close(struct connections *connections)
{
    int socket = connections->socket;
    close_handles(connections, HANDLES(&connections->listener, &connections->pause_timer));
    close(socket);
}
