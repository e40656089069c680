/* What a session has found, and what it would fetch next. */
#include "api/session_replies.h"
#include "engine/display_subgraph.h"

constexpr int MAX_PATH_NODES = 1000;
constexpr int MAX_URLS = 10'000;

static bool get_steps(struct call *call, GError **error)
{
    struct page page = get_page(call, "after");
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    return db &&
           reply_with_page(call, db, "steps",
                           results_list_steps(db, session_get_id(call->session), call->viewer, &page), &page, error);
}

static bool search_nodes(struct call *call, GError **error)
{
    struct page page = get_page(call, "after");
    struct node_filter filter = {json_get_string(call->query, "label"), json_get_string(call->query, "q"),
                                 g_strcmp0(json_get_string(call->query, "sort"), "match") == 0 &&
                                     !call->viewer.is_blind,
                                 call->viewer, (int)json_get_integer(call->query, "since_run", 0)};
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    return db && reply_with_page(call, db, "nodes", results_search(db, session_get_id(call->session), filter, &page),
                                 &page, error);
}

static bool get_failures(struct call *call, GError **error)
{
    struct page page = get_page(call, "after");
    const char *kind = json_get_string(call->query, "kind");
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    return db && reply_with_page(call, db, "failures",
                                 results_list_issues(db, session_get_id(call->session), kind, &page), &page, error);
}

static bool get_links(struct call *call, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    g_autoptr(json_t) urls = db ? results_list_target_urls(db, session_get_id(call->session), MAX_URLS) : nullptr;
    return db && db_check(db, error) && call_reply(call, 200, json_pack("{sO}", "urls", urls));
}

static json_t *describe_upcoming(const struct call *call, uint32_t limit, GError **error)
{
    /* A running session's snapshot saves the wait for the session and for a commit. */
    g_autoptr(Snapshot) snapshot =
        limit <= SNAPSHOT_UPCOMING_COUNT ? publisher_get_upcoming(session_get_publisher(call->session)) : nullptr;
    if (snapshot) {
        json_t *list = describe_nodes(call, snapshot->upcoming, DETAIL_LISTED, error);
        while (json_array_size(list) > limit)
            json_array_remove(list, limit);
        return list;
    }
    struct engine *engine = session_acquire(call->session, error);
    return engine ? release_and_describe_nodes(call, node_views_capture_upcoming(engine, limit), DETAIL_LISTED, error)
                  : nullptr;
}

static bool get_next(struct call *call, GError **error)
{
    json_t *list = describe_upcoming(call, get_page_size(call), error);
    return list && call_reply(call, 200, json_pack("{so}", "nodes", list));
}

static bool reply_from_engine(struct call *call, json_t *(*describe)(const struct engine *engine), GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    g_autoptr(json_t) reply = engine ? describe(engine) : nullptr;
    return engine && session_release(call->session, ENGINE_UNCHANGED, error) &&
           call_reply(call, 200, g_steal_pointer(&reply));
}

static bool get_recall(struct call *call, GError **error)
{
    return reply_from_engine(call, engine_get_recall_curve, error);
}

static bool get_flow(struct call *call, GError **error)
{
    json_t *flow = capture_flow(call, json_get_integer(call->query, "since_run", 1), nullptr, error);
    return flow && call_reply(call, 200, flow);
}

static bool get_model(struct call *call, GError **error)
{
    return reply_from_engine(call, engine_get_model_report, error);
}

/* From the seed to the node; a very long path loses its start. */
static GArray *capture_path(const struct engine *engine, node_t node, json_t *labels)
{
    node_t path[MAX_PATH_NODES], *start = path + MAX_PATH_NODES;
    const struct network *network = engine_get_network(engine);
    for (; node != NO_NODE && start > path; node = network->nodes[node].parent)
        *--start = node = network_resolve_merges(network, node);
    for (const node_t *member = start; member < path + MAX_PATH_NODES; member++)
        json_array_append_new(labels, json_pack("s?", label_get_name(network->nodes[*member].label)));
    return node_views_capture(engine, start, path + MAX_PATH_NODES - start, false);
}

static bool get_node(struct call *call, GError **error)
{
    const char *id = json_get_string(call->query, "id");
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    node_t node = engine_find_node(engine, id, error);
    if (node == NO_NODE)
        return release_and_reply(call, false, ENGINE_UNCHANGED, error);

    uint32_t degree = engine_get_network(engine)->nodes[node].degree;
    g_autoptr(json_t) path_labels = json_array(), origins = engine_get_node_origins(engine, node);
    g_autoptr(GArray) path_views = capture_path(engine, node, path_labels);
    g_autoptr(json_t) list =
        release_and_describe_nodes(call, node_views_capture(engine, &node, 1, true), DETAIL_FULL, error);
    json_t *path = list ? describe_nodes(call, path_views, DETAIL_HEADING, error) : nullptr;
    if (!path)
        return false;
    for (size_t i = 0; i < json_array_size(path); i++)
        json_object_set(json_array_get(path, i), "label",
                        call->viewer.is_blind ? json_null() : json_array_get(path_labels, i));
    json_object_update_new(json_array_get(list, 0),
                           json_pack("{sosisO}", "path", path, "degree", degree, "origins", origins));
    return call_reply(call, 200, json_incref(json_array_get(list, 0)));
}

static const char *get_node_kind(const struct node *node)
{
    return !node->step ? "frontier" : node->label ? label_get_name(node->label) : "unlabelled";
}

static bool get_network(struct call *call, GError **error)
{
    struct engine *engine = session_acquire(call->session, error);
    if (!engine)
        return false;
    struct display_subgraph subgraph = display_subgraph_select(engine, json_get_integer(call->query, "limit", 0));
    g_autoptr(GArray) nodes = subgraph.nodes;
    g_autoptr(GArray) ends = subgraph.edge_ends;
    g_autofree const char **kinds = g_new(const char *, nodes->len + 1);
    for (unsigned i = 0; i < nodes->len; i++)
        kinds[i] = get_node_kind(&engine_get_network(engine)->nodes[g_array_index(nodes, node_t, i)]);
    json_t *list = release_and_describe_nodes(
        call, node_views_capture(engine, (node_t *)nodes->data, nodes->len, false), DETAIL_HEADING, error);
    if (!list)
        return false;

    json_t *edges = json_array();
    for (unsigned i = 0; i < nodes->len; i++)
        json_object_set_new(json_array_get(list, i), "kind", json_string(kinds[i]));
    for (unsigned i = 0; i < ends->len; i += 2)
        json_array_append_new(edges, json_pack("[ii]", g_array_index(ends, int, i), g_array_index(ends, int, i + 1)));
    return call_reply(call, 200, json_pack("{sososb}", "nodes", list, "edges", edges, "complete", subgraph.complete));
}

const struct route result_routes[] = {
    {"GET", "sessions/{session}/steps", get_steps},
    {"GET", "sessions/{session}/nodes", search_nodes, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/node", get_node},
    {"GET", "sessions/{session}/failures", get_failures},
    {"GET", "sessions/{session}/links", get_links, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/next", get_next},
    {"GET", "sessions/{session}/recall", get_recall},
    {"GET", "sessions/{session}/flow", get_flow, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/model", get_model, ROUTE_BACKGROUND},
    {"GET", "sessions/{session}/network", get_network, ROUTE_BACKGROUND},
    {},
};
