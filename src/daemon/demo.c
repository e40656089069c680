#include "daemon/demo.h"

#include "api/graph_server.h"
#include "api/listener.h"
#include "base/files.h"
#include "graph/generate.h"
#include "store/sessions.h"

#define TOPIC "astronomy"
constexpr int LATENCY_MS = 60;
constexpr int NODE_BUDGET = 2000;

struct demo {
    struct dataset *dataset;
    struct graph_server *server;
    char *url;
};

struct demo *demo_start(const char *state_directory, GError **error)
{
    /* The previous run's port, if it is free, so that the previous run's session finds its source. */
    g_autofree char *path = g_build_filename(state_directory, "demo-address", nullptr),
                    *last = file_read_trimmed(path, nullptr);
    int socket = last && g_str_has_prefix(last, "127.0.0.1:") ? listener_open(last, nullptr) : -1;
    if (socket < 0 && (socket = listener_open("127.0.0.1:0", error)) < 0)
        return nullptr;
    struct demo *demo = g_new0(struct demo, 1);
    demo->url = listener_get_url(socket);
    if (!(demo->dataset = generate_graph("scale-free", &(struct generate_options){.seed = 1}, error)) ||
        !(demo->server =
              graph_server_start(demo->dataset, socket, &(struct graph_server_options){LATENCY_MS}, error)) ||
        !file_write_private(path, demo->url + strlen("http://"), error))
        g_clear_pointer(&demo, demo_stop);
    return demo;
}

void demo_add_allow_rule(const struct demo *demo, struct policy *policy)
{
    policy_allow(policy, demo->url + strlen("http://"), nullptr);
}

static bool has_session(const struct demo *demo, struct service *service)
{
    g_autoptr(GPtrArray) sessions = session_registry_list(service->sessions);
    for (unsigned i = 0; i < sessions->len; i++) {
        g_autoptr(json_t) spec = store_load_session_spec(service->store, session_get_id(sessions->pdata[i]), nullptr);
        if (g_strcmp0(json_get_string(json_object_get(spec, "source"), "url"), demo->url) == 0)
            return true;
    }
    return false;
}

bool demo_create_session(const struct demo *demo, struct service *service, GError **error)
{
    if (has_session(demo, service))
        return true;
    int column = dataset_find_column(demo->dataset, "class"), targets = 0;
    json_t *seeds = json_array();
    /* The latest papers, which like a user's seeds are not hubs. */
    for (node_t node = demo->dataset->node_count; node-- > 0;)
        if (dataset_cell_contains(demo->dataset, node, column, TOPIC) && targets++ < 3)
            json_array_append_new(seeds, json_string(dataset_get_id(demo->dataset, node)));
    g_autoptr(json_t) spec =
        json_pack("{ss s{ssss} so s{ssssss} s[sss] s{si} si}", "name",
                  "Demo: " TOPIC " papers in a generated citation network", "source", "type", "node-api", "url",
                  demo->url, "seeds", seeds, "judge", "type", "field", "field", "class", "equals", TOPIC, "keywords",
                  "galaxy", "telescope", "planet", "budget", "nodes", NODE_BUDGET, "total_targets", targets);
    g_autoptr(Session) session = session_registry_create(service->sessions, spec, nullptr, nullptr, error);
    return session;
}

void demo_stop(struct demo *demo)
{
    if (!demo)
        return;
    graph_server_stop(demo->server);
    dataset_unref(demo->dataset);
    g_free(demo->url);
    g_free(demo);
}
