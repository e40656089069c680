/* Uploaded graphs. */
#include "api/call.h"
#include "base/clock.h"
#include "store/graphs.h"

constexpr size_t UPLOAD_MAX_BYTES = 1 << 30;
constexpr int NAME_MAX_BYTES = 500;
constexpr size_t MAX_CLASS_VALUES = 200;

struct upload {
    const char *name;
    struct graph_file nodes, edges;
};

/* [{"value", "count"}], or nullptr for a column with too many values to be a class. */
static json_t *count_column_values(const struct dataset *dataset, uint32_t column)
{
    g_autoptr(json_t) counts = json_object();
    for (node_t node = 0; node < dataset->node_count; node++) {
        for (const char *cursor = dataset_get_cell(dataset, node, column); cursor && *cursor;
             cursor += *cursor == '|') {
            size_t length = strcspn(cursor, "|");
            json_t *count = json_object_getn(counts, cursor, length);
            if (count)
                json_integer_set(count, json_integer_value(count) + 1);
            else
                json_object_setn_new(counts, cursor, length, json_integer(1));
            cursor += length;
        }
        if (json_object_size(counts) > MAX_CLASS_VALUES)
            return nullptr;
    }
    json_t *values = json_array(), *count;
    const char *value;
    json_object_foreach (counts, value, count)
        json_array_append_new(values, json_pack("{sssO}", "value", value, "count", count));
    return values;
}

static json_t *summarize_graph(const struct dataset *dataset)
{
    json_t *columns = json_array(), *values = json_object();
    for (uint32_t column = 0; column < dataset->columns->len; column++) {
        json_t *counts = count_column_values(dataset, column);
        json_array_append_new(columns, json_string(dataset->columns->pdata[column]));
        if (counts)
            json_object_set_new(values, dataset->columns->pdata[column], counts);
    }
    return json_pack("{si sI so so}", "nodes", dataset->node_count, "edges", (json_int_t)dataset->edge_count, "columns",
                     columns, "values", values);
}

/* A part of the multipart form, or a key of the JSON body. */
static struct graph_file get_part(const struct call *call, GHashTable *form, const char *name)
{
    const GString *part = form ? g_hash_table_lookup(form, name) : nullptr;
    const json_t *text = json_object_get(call->body, name);
    return part ? (struct graph_file){name, part->str, part->len}
                : (struct graph_file){name, json_string_value(text), json_string_length(text)};
}

static struct upload get_upload(const struct call *call, GHashTable *form)
{
    const char *name = json_get_string(call->query, "name");
    struct upload upload = {name ? name : get_part(call, form, "name").bytes, get_part(call, form, "nodes"),
                            get_part(call, form, "edges")};
    if (!form && !call->body)
        upload.edges = (struct graph_file){"edges", call->raw_body->str, call->raw_body->len};
    return upload;
}

static struct dataset *read_upload(const struct call *call, const struct upload *upload,
                                   enum ambiguity_policy ambiguity, json_t *preview, GError **error)
{
    g_auto(GraphOptions) options = graph_options_from_json(call->query, ambiguity);
    if (upload->edges.size)
        return graph_read(upload->nodes.size ? &upload->nodes : nullptr, &upload->edges, &options, preview, error);
    error_set(error, ERROR_INVALID, "the graph has no \"edges\" file");
    return nullptr;
}

static bool preview_graph(struct call *call, GError **error)
{
    g_autoptr(GHashTable) form = call_read_form(call);
    struct upload upload = get_upload(call, form);
    g_autoptr(json_t) preview = json_object();
    g_autoptr(Dataset) dataset = read_upload(call, &upload, AMBIGUITY_GUESS, preview, error);
    if (!dataset)
        return false;
    json_object_update_new(preview, summarize_graph(dataset));
    return call_reply(call, 200, g_steal_pointer(&preview));
}

static bool post_graph(struct call *call, GError **error)
{
    g_autoptr(GHashTable) form = call_read_form(call);
    struct upload upload = get_upload(call, form);
    if (upload.name && (strlen(upload.name) > NAME_MAX_BYTES || !g_utf8_validate(upload.name, -1, nullptr)))
        return error_set(error, ERROR_INVALID, "name must be text of at most %d bytes", NAME_MAX_BYTES);
    g_autoptr(json_t) preview = json_object(), options = json_copy(call->query);
    g_autoptr(Dataset) dataset = read_upload(call, &upload, AMBIGUITY_REJECT, preview, error);
    if (!dataset)
        return false;
    json_object_del(options, "name");
    g_autoptr(json_t) summary =
        json_pack("{sn ss? sO sO* so}", "id", "name", upload.name, "format", json_object_get(preview, "format"),
                  "options", options, "created", json_new_time(clock_get_unix_ms()));
    json_object_update_new(summary, summarize_graph(dataset));
    if (!store_add_graph(call->service->store, upload.nodes.size ? &upload.nodes : nullptr, &upload.edges, summary,
                         error))
        return false;
    graph_cache_add(call->service->graphs, json_get_string(summary, "id"), dataset);
    return call_reply(call, 201, g_steal_pointer(&summary));
}

static bool list_graphs(struct call *call, GError **error)
{
    json_t *graphs = store_list_graphs(call->service->store, error), *graph;
    size_t index;
    json_array_foreach (graphs, index, graph)
        json_object_del(graph, "values");
    return graphs && call_reply(call, 200, json_pack("{so}", "graphs", graphs));
}

static bool get_graph(struct call *call, GError **error)
{
    json_t *summary = store_load_graph_summary(call->service->store, parse_row_id(call->id), error);
    return summary && call_reply(call, 200, summary);
}

static bool delete_graph(struct call *call, GError **error)
{
    return graph_cache_delete(call->service->graphs, call->id, error);
}

const struct route graph_routes[] = {
    {"GET", "graphs", list_graphs},
    {"POST", "graphs", post_graph, ROUTE_BACKGROUND, UPLOAD_MAX_BYTES},
    {"POST", "graphs/preview", preview_graph, ROUTE_BACKGROUND | ROUTE_READ_ONLY, UPLOAD_MAX_BYTES},
    {"GET", "graphs/{graph}", get_graph},
    {"DELETE", "graphs/{graph}", delete_graph, ROUTE_BACKGROUND},
    {},
};
