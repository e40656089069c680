/* Serves a dataset over the node API, on a thread of its own: for `spoor serve` and the demo. */
#pragma once

#include "base/error.h"
#include "graph/dataset.h"

struct graph_server_options {
    int latency_ms;
    bool blind;                       /* neighbors come as bare ids */
    const char *const *preview_attrs; /* columns that previews show besides title, year, doi and pmid; or nullptr */
};

struct graph_server;

/* Takes ownership of the listening socket. */
[[nodiscard]] struct graph_server *graph_server_start(const struct dataset *dataset, int socket,
                                                      const struct graph_server_options *options, GError **error);
void graph_server_stop(struct graph_server *server);
