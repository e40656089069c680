/* The routes that read reference files and export results. */
#include <inttypes.h>
#include <microhttpd.h>

#include "api/export_formats.h"
#include "format/references.h"
#include "store/selection.h"

constexpr uint32_t UPCOMING_COUNT = 1000;

enum scope : uint8_t { SCOPE_FETCHED, SCOPE_FRONTIER, SCOPE_ALL };

static bool post_import(struct call *call, GError **error)
{
    json_t *imported = references_read(call->raw_body->str, call->raw_body->len, error);
    return imported && call_reply(call, 200, imported);
}

static void append_frontier_node(GArray *nodes, const struct engine *engine, node_t node)
{
    g_array_append_vals(nodes, &(struct selected_node){node, 0, frontier_get_score(engine_get_frontier(engine), node)},
                        1);
}

static int compare_best_first(const void *left, const void *right)
{
    const struct selected_node *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : (a->node > b->node) - (a->node < b->node);
}

/* The session is held only while the scores are copied. The list starts in the engine's exact order, which includes
 * pending seeds and tie-breaking, and continues with the sorted copy. The selection removes repeated nodes. */
static GArray *rank_frontier(struct session *session, GError **error)
{
    const struct engine *engine = session_acquire(session, error);
    if (!engine)
        return nullptr;
    node_t upcoming[UPCOMING_COUNT];
    uint32_t head_count = engine_list_upcoming(engine, UPCOMING_COUNT, upcoming);
    g_autoptr(GArray) nodes = g_array_sized_new(FALSE, FALSE, sizeof(struct selected_node),
                                                head_count + frontier_get_size(engine_get_frontier(engine)) + 1);
    for (uint32_t i = 0; i < head_count; i++)
        append_frontier_node(nodes, engine, upcoming[i]);
    const struct network *network = engine_get_network(engine);
    for (node_t node = 0; node < network->node_count; node++)
        if (network->nodes[node].state == NODE_FRONTIER)
            append_frontier_node(nodes, engine, node);
    if (!session_release(session, ENGINE_UNCHANGED, error))
        return nullptr;
    qsort(&g_array_index(nodes, struct selected_node, head_count), nodes->len - head_count,
          sizeof(struct selected_node), compare_best_first);
    return g_steal_pointer(&nodes);
}

static bool write_selection(struct call *call, export_writer *write, int scope, int label, FILE *out, GError **error)
{
    g_autoptr(GArray) frontier = nullptr;
    if (scope != SCOPE_FETCHED && label <= LABEL_NONE && !(frontier = rank_frontier(call->session, error)))
        return false;
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    if (!db)
        return false;
    g_autoptr(Selection) selection = selection_new(db, session_get_id(call->session), call->viewer,
                                                   (int)json_get_integer(call->query, "since_run", 0));
    if (scope != SCOPE_FRONTIER)
        selection_add_fetched(selection, label);
    if (frontier)
        selection_add_unread(selection, g_steal_pointer(&frontier));
    struct export_input input = selection_get_input(selection);
    return write(&input, out, error);
}

static bool get_export(struct call *call, GError **error)
{
    const char *const *scopes = STRING_LIST("fetched", "frontier", "all");
    const char *const *labels = STRING_LIST("none", "target", "other");
    int scope = json_get_choice(call->query, "nodes", scopes, SCOPE_FETCHED);
    int label = json_get_choice(call->query, "label", labels, -1);
    const struct export_format *format = export_format_find(json_get_string(call->query, "format"), error);
    if (!format)
        return false;
    if (call->viewer.is_blind && !format->write_nodes) {
        g_set_error(error, HTTP_ERROR, MHD_HTTP_FORBIDDEN,
                    "this session's reviewers are blind, and the format %s could reveal another's decisions",
                    format->name);
        return false;
    }
    const char *part = !format->write_nodes ? format->name : label < 0 ? scopes[scope] : labels[label];
    bool has_both = format->write_nodes && label >= 0 && scope != SCOPE_FETCHED;
    int64_t since_run = json_get_integer(call->query, "since_run", 0);
    g_autofree char *since = g_strdup_printf("-since-run-%" PRId64, since_run);
    g_autofree char *name =
        g_strdup_printf("spoor-%" PRId64 "-%s%s%s%s%s", session_get_id(call->session), part, has_both ? "-" : "",
                        has_both ? scopes[scope] : "", since_run ? since : "", format->extension);
    FILE *out = call_open_download(call, format->content_type, name, error);
    return out && (format->write_nodes ? write_selection(call, format->write_nodes, scope, label, out, error)
                                       : format->write_session(call, out, error));
}

const struct route file_routes[] = {
    {"POST", "imports", post_import, ROUTE_BACKGROUND | ROUTE_READ_ONLY, REFERENCES_MAX_BYTES},
    {"GET", "sessions/{session}/export", get_export, ROUTE_BULK},
    {},
};
