#include "api/graph_server.h"

#include <microhttpd.h>
#include <stdatomic.h>

#include "base/thread_pool.h"
#include "source/graph.h"

constexpr unsigned MAX_CONNECTIONS = 4000;
constexpr unsigned IDLE_TIMEOUT_SECONDS = 120;
constexpr int64_t STOP_CHECK_INTERVAL_MS = 100;

struct graph_server {
    struct MHD_Daemon *daemon;
    struct dataset *dataset;
    GArray *preview_columns; /* nullptr if blind */
    int latency_ms;
    pthread_t thread;
    atomic_bool is_stopping;
    GQueue delayed_requests; /* the latency is constant, so the earliest is first */
};

struct delayed_request {
    struct MHD_Connection *connection;
    int64_t resume_at; /* in microseconds */
};

static json_t *describe_neighbor(const struct graph_server *server, size_t link)
{
    const struct dataset *dataset = server->dataset;
    node_t node = dataset->neighbors[link];
    const char *direction = dataset->directions[link] == DIRECTION_IN     ? "in"
                            : dataset->directions[link] == DIRECTION_BOTH ? "both"
                                                                          : nullptr;
    bool has_previews = server->preview_columns;
    return json_pack("{ss ss* so* ss*}", "id", dataset_get_id(dataset, node), "text",
                     has_previews ? dataset_get_text(dataset, node) : nullptr, "attrs",
                     has_previews ? graph_get_attrs(dataset, node, server->preview_columns) : nullptr, "direction",
                     direction);
}

static json_t *describe_node(const struct graph_server *server, node_t node)
{
    const struct dataset *dataset = server->dataset;
    json_t *neighbors = json_array(), *attrs = graph_get_attrs(dataset, node, nullptr);
    for (size_t link = dataset->offsets[node]; link < dataset->offsets[node + 1]; link++)
        json_array_append_new(neighbors, describe_neighbor(server, link));

    /* A class is a list even if it is only one, so that a client sees the same shape for every node. */
    int column = dataset_find_column(dataset, "class");
    json_t *class = column < 0 ? nullptr : json_object_get(attrs, dataset->columns->pdata[column]);
    if (json_is_string(class))
        json_object_set_new(attrs, dataset->columns->pdata[column], json_pack("[O]", class));
    const char *text = dataset_get_text(dataset, node);
    return json_pack("{ss ss so so}", "id", dataset_get_id(dataset, node), "text", text ? text : "", "attrs",
                     attrs ? attrs : json_object(), "neighbors", neighbors);
}

static enum MHD_Result answer_request(void *data, struct MHD_Connection *connection, const char *path,
                                      const char *method, const char *version, const char *upload, size_t *upload_size,
                                      void **slot)
{
    struct graph_server *server = data;
    if (!*slot || *upload_size) { /* a reply before the request has ended would close the connection */
        *slot = data;
        *upload_size = 0;
        return MHD_YES;
    }
    if (server->latency_ms && *slot == data && !server->is_stopping) {
        *slot = connection; /* it has been delayed */
        struct delayed_request request = {connection, g_get_monotonic_time() + server->latency_ms * INT64_C(1000)};
        g_queue_push_tail(&server->delayed_requests, g_memdup2(&request, sizeof request));
        MHD_suspend_connection(connection);
        return MHD_YES;
    }
    node_t node = g_str_has_prefix(path, "/nodes/") ? dataset_find(server->dataset, path + strlen("/nodes/")) : NO_NODE;
    g_autoptr(json_t) reply = node != NO_NODE ? describe_node(server, node)
                                              : json_pack("{sssiss}", "title", "Not Found", "status", 404, "detail",
                                                          "no such node; the route is GET /nodes/ID");
    char *text = json_to_text(reply);
    struct MHD_Response *response = MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE);
    MHD_add_response_header(response, "Content-Type",
                            node != NO_NODE ? "application/json" : "application/problem+json");
    enum MHD_Result result = MHD_queue_response(connection, node != NO_NODE ? 200 : 404, response);
    MHD_destroy_response(response);
    return result;
}

/* Returns the milliseconds for which libmicrohttpd may wait. */
static int64_t resume_due_requests(struct graph_server *server, int64_t now)
{
    int64_t timeout_ms = STOP_CHECK_INTERVAL_MS;
    for (struct delayed_request *request; (request = g_queue_peek_head(&server->delayed_requests)); timeout_ms = 0) {
        if (request->resume_at > now)
            return MIN(timeout_ms, (request->resume_at - now + 999) / 1000);
        MHD_resume_connection(request->connection);
        g_free(g_queue_pop_head(&server->delayed_requests));
    }
    return timeout_ms;
}

static void *serve_requests(void *data)
{
    struct graph_server *server = data;
    while (!server->is_stopping)
        MHD_run_wait(server->daemon, (int32_t)resume_due_requests(server, g_get_monotonic_time()));
    resume_due_requests(server, INT64_MAX);
    MHD_run(server->daemon);
    return nullptr;
}

struct graph_server *graph_server_start(const struct dataset *dataset, int socket,
                                        const struct graph_server_options *options, GError **error)
{
    struct graph_server *server = g_new(struct graph_server, 1);
    *server = (struct graph_server){
        nullptr, dataset_ref(dataset),
        options->blind ? nullptr : graph_get_preview_columns(dataset, options->preview_attrs), options->latency_ms};
    server->daemon =
        MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, nullptr, nullptr, answer_request, server,
                         MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_CONNECTION_LIMIT, MAX_CONNECTIONS,
                         MHD_OPTION_CONNECTION_TIMEOUT, IDLE_TIMEOUT_SECONDS, MHD_OPTION_END);
    if (server->daemon) {
        server->thread = thread_start("graph-server", serve_requests, server);
        return server;
    }
    error_set(error, ERROR_UNAVAILABLE, "cannot start the graph's server: %s", g_strerror(errno));
    graph_server_stop(server);
    return nullptr;
}

void graph_server_stop(struct graph_server *server)
{
    if (!server)
        return;
    server->is_stopping = true;
    if (server->daemon)
        pthread_join(server->thread, nullptr);
    g_clear_pointer(&server->daemon, MHD_stop_daemon);
    g_clear_pointer(&server->preview_columns, g_array_unref);
    dataset_unref(server->dataset);
    g_free(server);
}
