#include <signal.h>
#include <stdio.h>

#include "api/graph_server.h"
#include "api/listener.h"
#include "cli/command.h"
#include "cli/graph_options.h"

constexpr int LATENCY_MAX_MS = 60000;

static bool run_serve(const struct command *command, int argc, char **argv, GError **error)
{
    g_autofree char *address = nullptr, *preview_attributes = nullptr;
    g_auto(GraphOptions) graph_options = {};
    int latency_ms = 0;
    gboolean blind = FALSE;
    const GOptionEntry options[] = {
        {"listen", 0, 0, G_OPTION_ARG_STRING, &address, "The address to listen on (127.0.0.1:9000)", "HOST:PORT"},
        {"latency-ms", 0, 0, G_OPTION_ARG_INT, &latency_ms, "The delay before each response", "N"},
        {"blind", 0, 0, G_OPTION_ARG_NONE, &blind, "Give no previews of neighbors"},
        {"preview-attrs", 0, 0, G_OPTION_ARG_STRING, &preview_attributes,
         "Columns that previews show, for a session's features", "A,B"},
        GRAPH_OPTION_ENTRIES(graph_options),
        {},
    };
    if (!command_parse_options(command, options, 1, 1, &argc, &argv, error))
        return false;
    if (latency_ms < 0 || latency_ms > LATENCY_MAX_MS)
        return error_set(error, ERROR_INVALID, "--latency-ms must be from 0 to %d, not %d", LATENCY_MAX_MS, latency_ms);
    g_autoptr(Dataset) dataset = graph_load(argv[1], &graph_options, error);
    int socket = dataset ? listener_open(address ? address : "127.0.0.1:9000", error) : -1;
    if (socket < 0)
        return false;

    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGINT);
    sigaddset(&stop_signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
    g_autofree char *url = listener_get_url(socket);
    g_auto(GStrv) columns = g_strsplit(preview_attributes ? preview_attributes : "", ",", 0);
    struct graph_server *server = graph_server_start(
        dataset, socket, &(struct graph_server_options){latency_ms, blind, (const char *const *)columns}, error);
    if (!server)
        return false;
    printf("Serving %u nodes and %zu edges at %s\n", dataset->node_count, dataset->edge_count, url);
    fflush(stdout);
    sigwait(&stop_signals, &(int){0});
    graph_server_stop(server);
    return true;
}

const struct command command_serve = {"serve", "GRAPH_DIR [--listen HOST:PORT]", "Serve a graph over the node API",
                                      run_serve};
