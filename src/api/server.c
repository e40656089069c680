#include "api/server.h"

#include "api/connections.h"
#include "api/router.h"
#include "base/clock.h"
#include "base/lock.h"
#include "base/log.h"
#include "service/handles.h"

constexpr unsigned IDLE_TIMEOUT_SECONDS = 30;
constexpr size_t MAX_HEAD_BYTES = 64 << 10;
constexpr size_t DEFAULT_MAX_BODY_BYTES = 1 << 20;
constexpr size_t MAX_TOTAL_BODY_BYTES = (size_t)2 << 30;
constexpr size_t MAX_DISCARDED_BYTES = 64 << 20;
constexpr size_t BULK_BODY_BYTES = 256 << 10;

struct server {
    uv_poll_t poll;
    uv_timer_t timer;
    uv_async_t wake;
    struct service *service;
    struct MHD_Daemon *daemon;
    struct connections *connections;
    struct server_metrics metrics;
    size_t total_body_bytes;
    GQueue running_requests; /* those in REQUEST_HANDLING */

    pthread_mutex_t mutex;
    GQueue woken_requests;
};

enum request_phase { REQUEST_RECEIVING, REQUEST_HANDLING, REQUEST_HANDLED };

/* It lives until its handler has returned and libmicrohttpd has completed it. */
struct http_request {
    struct call call;
    struct server *server;
    char *path;
    GHashTable *query;
    const char *repeated_parameter;
    size_t max_body_bytes, received_bytes, buffered_bytes;
    enum request_phase phase;
    GList running_link;
    bool is_suspended, is_completed;

    /* Under the server's mutex. */
    GList woken_link; /* its data is set while it is queued */
    bool has_handler_returned;
};

static void run_daemon(struct server *server);

static void handle_timeout(uv_timer_t *timer)
{
    run_daemon(timer->data);
}

static void handle_readable(uv_poll_t *poll, int status, int events)
{
    run_daemon(poll->data);
}

static void run_daemon(struct server *server)
{
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    uv_timer_stop(&server->timer);
    MHD_run(server->daemon);
    if (MHD_get_timeout(server->daemon, &timeout_ms) != MHD_YES)
        return;
    if (timeout_ms)
        uv_timer_start(&server->timer, handle_timeout, timeout_ms, 0);
    else /* a 0 ms timer that restarts itself would starve the rest of the loop */
        uv_async_send(&server->wake);
}

static void free_body(struct http_request *request)
{
    request->server->total_body_bytes -= request->buffered_bytes;
    request->buffered_bytes = 0;
    if (request->call.raw_body)
        g_string_free(g_steal_pointer(&request->call.raw_body), TRUE);
}

static void free_request(struct http_request *request)
{
    pthread_mutex_lock(&request->server->mutex);
    if (request->woken_link.data)
        g_queue_unlink(&request->server->woken_requests, &request->woken_link);
    pthread_mutex_unlock(&request->server->mutex);
    free_body(request);
    reply_free(request->call.reply);
    g_hash_table_unref(request->call.headers);
    g_hash_table_unref(request->query);
    session_unref(request->call.session);
    g_free(request->call.id);
    g_free(request->call.token);
    g_free(request->path);
    g_free(request);
}

static void suspend_request(void *data)
{
    struct http_request *request = data;
    request->is_suspended = true;
    MHD_suspend_connection(request->call.connection);
}

/* Any thread. */
static void queue_wake(struct http_request *request, bool has_handler_returned)
{
    struct server *server = request->server;
    LOCK_GUARD(&server->mutex);
    request->has_handler_returned |= has_handler_returned;
    if (request->woken_link.data)
        return;
    request->woken_link.data = request;
    g_queue_push_tail_link(&server->woken_requests, &request->woken_link);
    uv_async_send(&server->wake);
}

static void wake_request(void *request)
{
    queue_wake(request, false);
}

static struct http_request *pop_woken_request(struct server *server, bool *has_handler_returned)
{
    LOCK_GUARD(&server->mutex);
    GList *link = g_queue_pop_head_link(&server->woken_requests);
    struct http_request *request = link ? g_steal_pointer(&link->data) : nullptr;
    *has_handler_returned = request && request->has_handler_returned;
    return request;
}

static void resume_woken_requests(uv_async_t *wake)
{
    struct server *server = wake->data;
    bool has_handler_returned;
    for (struct http_request *request; (request = pop_woken_request(server, &has_handler_returned));) {
        if (request->is_suspended)
            MHD_resume_connection(request->call.connection);
        request->is_suspended = false;
        if (has_handler_returned && request->phase == REQUEST_HANDLING) {
            request->phase = REQUEST_HANDLED;
            g_queue_unlink(&server->running_requests, &request->running_link);
            if (request->is_completed)
                free_request(request);
        }
    }
    run_daemon(server);
}

static void call_handler(struct http_request *request)
{
    struct call *call = &request->call;
    const struct route *route = request->call.route;
    g_autoptr(GError) error = nullptr;
    if (router_validate(call, request->path, request->query, &error) && !route->handle(call, &error) && !error)
        error_set(&error, ERROR_INTERNAL, "the handler failed without an error message");
    if (error && (error->domain != SPOOR_ERROR || error->code == ERROR_INTERNAL))
        log_error("%s %s: %s", route->method, route->path, error->message);
    reply_finish(call->reply, error);
    json_decref(call->query);
    json_decref(call->body);
}

static void run_handler_fiber(void *request)
{
    call_handler(request);
    queue_wake(request, true);
}

/* Takes ownership of `error`. */
static void reject_request(struct http_request *request, GError *error)
{
    reply_finish(request->call.reply, error);
    g_error_free(error);
    request->phase = REQUEST_HANDLED;
}

static enum task_priority choose_priority(const struct http_request *request)
{
    if (request->call.route->flags & ROUTE_BULK || request->received_bytes >= BULK_BODY_BYTES)
        return PRIORITY_BULK;
    return request->call.route->flags & ROUTE_BACKGROUND ? PRIORITY_BACKGROUND : PRIORITY_INTERACTIVE;
}

static bool check_running(const struct server *server, GError **error)
{
    return !server->service->is_shutting_down || error_set(error, ERROR_UNAVAILABLE, "the daemon is stopping");
}

static bool start_handler(struct http_request *request, GError **error)
{
    struct server *server = request->server;
    if (!check_running(server, error))
        return false;
    if (request->repeated_parameter && g_str_has_prefix(request->path, "/api/"))
        return error_set(error, ERROR_INVALID, "the query parameter \"%.60s\" is given twice",
                         request->repeated_parameter);
    if (request->call.route->flags & ROUTE_INLINE) {
        call_handler(request);
        request->phase = REQUEST_HANDLED;
        return true;
    }
    if (!fiber_start(server->service->pool, choose_priority(request), run_handler_fiber, request, error))
        return false;
    request->phase = REQUEST_HANDLING;
    g_queue_push_tail_link(&server->running_requests, &request->running_link);
    return true;
}

static enum MHD_Result copy_value(void *data, enum MHD_ValueKind kind, const char *name, const char *value)
{
    struct http_request *request = data;
    char *valid_value = g_utf8_make_valid(value ? value : "", -1);
    if (kind == MHD_HEADER_KIND)
        g_hash_table_insert(request->call.headers, g_ascii_strdown(name, -1), valid_value);
    else if (!g_hash_table_insert(request->query, g_strdup(name), valid_value) && *name)
        request->repeated_parameter = name;
    return MHD_YES;
}

static struct http_request *create_request(struct server *server, struct MHD_Connection *connection, const char *path)
{
    struct http_request *request = g_new(struct http_request, 1);
    *request = (struct http_request){
        .call = {server->service, .raw_body = g_string_new(nullptr),
                 .reply = reply_new(&server->metrics, wake_request, request), .metrics = &server->metrics,
                 .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free), .connection = connection},
        .server = server,
        .path = g_strdup(path),
        .query = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .running_link = {request}};
    MHD_get_connection_values(connection, MHD_HEADER_KIND | MHD_GET_ARGUMENT_KIND, copy_value, request);
    return request;
}

static enum MHD_Result send_reply(struct http_request *request)
{
    return reply_send(request->call.reply, request->call.connection, suspend_request) ? MHD_YES : MHD_NO;
}

static bool check_body_size(const struct http_request *request, uint64_t size, GError **error)
{
    if (size > request->max_body_bytes)
        return error_set(error, ERROR_TOO_LARGE, "the body is larger than this route's limit of %zu bytes",
                         request->max_body_bytes);
    return request->server->total_body_bytes <= MAX_TOTAL_BODY_BYTES || !size ||
           error_set(error, ERROR_UNAVAILABLE, "too many large uploads are in progress; try again shortly");
}

/* A rejection is sent after the body has been read and discarded, because a client that is still sending would see
 * only a reset. That is too slow for a large body, and unnecessary for a client that waits for 100 Continue. */
static enum MHD_Result receive_head(struct http_request *request, const char *method)
{
    struct call *call = &request->call;
    const char *length = call_get_header(call, "Content-Length");
    uint64_t size = length ? g_ascii_strtoull(length, nullptr, 10) : 0;
    GError *error = nullptr;
    if (check_running(request->server, &error) && router_resolve(call, method, request->path, request->query, &error)) {
        size_t default_limit = g_str_equal(request->call.route->method, "GET") ? 0 : DEFAULT_MAX_BODY_BYTES;
        request->max_body_bytes =
            request->call.route->max_body_bytes ? request->call.route->max_body_bytes : default_limit;
        if (check_body_size(request, size, &error)) {
            connections_set_evictable(request->server->connections, call->connection, !call->access);
            return MHD_YES;
        }
    }
    reject_request(request, error);
    bool is_sent_at_once = size > request->max_body_bytes + MAX_DISCARDED_BYTES || call_get_header(call, "Expect");
    return is_sent_at_once ? send_reply(request) : MHD_YES;
}

static enum MHD_Result receive_body(struct http_request *request, const char *bytes, size_t size)
{
    GError *error = nullptr;
    request->received_bytes += size;
    if (request->phase == REQUEST_RECEIVING && check_body_size(request, request->received_bytes, &error)) {
        g_string_append_len(request->call.raw_body, bytes, (gssize)size);
        request->buffered_bytes += size;
        request->server->total_body_bytes += size;
        return MHD_YES;
    }
    if (error)
        reject_request(request, error);
    free_body(request);
    return request->received_bytes <= request->max_body_bytes + MAX_DISCARDED_BYTES ? MHD_YES : MHD_NO;
}

/* libmicrohttpd calls this for the head, for each part of the body, at the end of the body, and after each resume. */
static enum MHD_Result advance_request(void *server, struct MHD_Connection *connection, const char *path,
                                       const char *method, const char *version, const char *bytes, size_t *size,
                                       void **slot)
{
    struct http_request *request = *slot;
    if (!request)
        return receive_head(*slot = create_request(server, connection, path), method);
    if (*size) {
        enum MHD_Result result = receive_body(request, bytes, *size);
        *size = 0;
        return result;
    }
    GError *error = nullptr;
    if (request->phase == REQUEST_RECEIVING && !start_handler(request, &error))
        reject_request(request, error);
    if (request->phase == REQUEST_HANDLED || reply_is_streaming(request->call.reply))
        return send_reply(request);
    suspend_request(request);
    return MHD_YES;
}

static void complete_request(void *data, struct MHD_Connection *connection, void **slot,
                             enum MHD_RequestTerminationCode code)
{
    struct server *server = data;
    struct http_request *request = g_steal_pointer(slot);
    if (!request)
        return;
    connections_set_evictable(server->connections, connection, true);
    request->is_completed = true;
    if (request->phase == REQUEST_HANDLING)
        reply_abort_stream(request->call.reply);
    else
        free_request(request);
}

struct server *server_start(uv_loop_t *loop, struct service *service, int socket, GError **error)
{
    struct server *server = g_rc_box_new(struct server);
    *server = (struct server){.service = service, .metrics = {clock_get_unix_ms()}, .mutex = PTHREAD_MUTEX_INITIALIZER};
    server->connections = connections_new(loop, socket, &server->wake, &server->metrics);
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, advance_request,
        server, MHD_OPTION_NOTIFY_COMPLETED, complete_request, server, MHD_OPTION_NOTIFY_CONNECTION, connections_track,
        server->connections, MHD_OPTION_CONNECTION_LIMIT, connections_get_limit(), MHD_OPTION_CONNECTION_TIMEOUT,
        IDLE_TIMEOUT_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEAD_BYTES, MHD_OPTION_END);
    if (!server->daemon) {
        error_set(error, ERROR_UNAVAILABLE, "cannot start the HTTP server: %s", g_strerror(errno));
        connections_close(server->connections);
        g_rc_box_release(server);
        return nullptr;
    }
    uv_poll_init(loop, &server->poll, MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_timer_init(loop, &server->timer);
    uv_async_init(loop, &server->wake, resume_woken_requests);
    server->poll.data = server->timer.data = server->wake.data = server;
    connections_start(server->connections, server->daemon);
    uv_poll_start(&server->poll, UV_READABLE, handle_readable);
    run_daemon(server);
    return server;
}

void server_abort_streams(struct server *server)
{
    for (GList *link = server->running_requests.head; link; link = link->next)
        reply_abort_stream(((struct http_request *)link->data)->call.reply);
}

bool server_is_idle(const struct server *server)
{
    return !server->running_requests.length;
}

void server_close(struct server *server)
{
    /* libmicrohttpd aborts the process if it is stopped before it has processed each resume. */
    MHD_run(server->daemon);
    uv_poll_stop(&server->poll);
    MHD_stop_daemon(server->daemon);
    connections_close(server->connections);
    close_handles(server, HANDLES(&server->poll, &server->timer, &server->wake));
}
