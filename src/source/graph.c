/* An uploaded graph, crawled as if it were remote. */
#include "source/graph.h"

#include "source/source.h"

constexpr int LATENCY_MAX_MS = 60'000;
constexpr int64_t DEFAULT_SEARCH_RESULTS = 50;

struct graph_source {
    struct source source;
    GArray *preview_columns;
    int pause_ms;
};

GArray *graph_get_preview_columns(const struct dataset *dataset, const char *const *names)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    const char *const *lists[] = {STRING_LIST("title", "year", "doi", "pmid"), names};
    for (size_t list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (const char *const *name = lists[list]; name && *name; name++) {
            int column = dataset_find_column(dataset, *name);
            if (column >= 0)
                g_array_append_val(columns, column);
        }
    }
    return columns;
}

static json_t *parse_cell(const char *cell, const char *column)
{
    if (!strchr(cell, '|') || g_ascii_strcasecmp(column, "title") == 0)
        return json_string_nocheck(cell);
    json_t *list = json_array();
    for (const char *cursor = cell;; cursor++) {
        size_t length = strcspn(cursor, "|");
        json_array_append_new(list, json_stringn_nocheck(cursor, length));
        if (!*(cursor += length))
            return list;
    }
}

json_t *graph_get_attrs(const struct dataset *dataset, node_t node, const GArray *columns)
{
    json_t *attrs = nullptr;
    for (uint32_t i = 0; i < (columns ? columns->len : dataset->columns->len); i++) {
        uint32_t column = columns ? g_array_index(columns, uint32_t, i) : i;
        const char *cell = dataset_get_cell(dataset, node, column), *name = dataset->columns->pdata[column];
        if (!cell)
            continue;
        attrs = attrs ? attrs : json_object();
        json_object_set_new_nocheck(attrs, name, parse_cell(cell, name));
    }
    return attrs;
}

static bool open_graph(struct source *source, const json_t *spec, const struct source_context *context, GError **error)
{
    struct graph_source *graph = (struct graph_source *)source;
    int64_t latency_ms = 0;
    if (!fields_check_keys(spec, "source", STRING_LIST(SOURCE_KEYS, "graph", "latency_ms"), error) ||
        !field_require_key(spec, "source", "graph", error) ||
        !field_read_integer(spec, "source", "latency_ms", 0, LATENCY_MAX_MS, &latency_ms, error))
        return false;
    g_autofree char *id = json_scalar_to_text(json_object_get(spec, "graph"));
    if (!id || !context->find_graph)
        return error_set(error, ERROR_INVALID, "source.graph must be the id of an uploaded graph");
    if (!(source->dataset = context->find_graph(context->owner, id, error)))
        return false;
    source->can_search = true;
    graph->pause_ms = (int)MAX(latency_ms, source->delay_ms);
    graph->preview_columns = graph_get_preview_columns(source->dataset, context->features);
    return true;
}

static void close_graph(struct source *source)
{
    g_clear_pointer(&((struct graph_source *)source)->preview_columns, g_array_unref);
}

static void plan_request(struct source *source, enum action_kind kind, const struct fetch_item *nodes, size_t count,
                         struct parse_result *out)
{
    struct request *request = request_new(nullptr, nodes->id);
    request->pause_ms = ((struct graph_source *)source)->pause_ms;
    parse_result_add_request(out, request);
}

/* The dataset outlives the result, which borrows its strings. */
static void add_record(const struct dataset *dataset, node_t node, json_t *attrs, struct parse_result *out)
{
    g_array_append_vals(out->records,
                        &(struct record){dataset_get_id(dataset, node), dataset_get_text(dataset, node), attrs}, 1);
}

static struct request *plan_search(const struct source *source, const struct search_query *query, GError **error)
{
    struct request *request = request_new(nullptr, nullptr);
    request->context = json_pack("{sssI}", "query", query->text, "max_results",
                                 (json_int_t)(query->max_results > 0 ? query->max_results : DEFAULT_SEARCH_RESULTS));
    request->page = 1;
    return request;
}

static bool has_all_words(const struct dataset *dataset, node_t node, char **words)
{
    const char *text = dataset_get_text(dataset, node);
    while (*words && (strcasestr(dataset_get_id(dataset, node), *words) || (text && strcasestr(text, *words))))
        words++;
    return !*words;
}

static void add_matches(const struct dataset *dataset, const json_t *search, struct parse_result *out)
{
    g_auto(GStrv) words = g_strsplit_set(json_get_string(search, "query"), " \t\n", -1);
    int64_t max_results = json_get_integer(search, "max_results", 0);
    for (node_t node = 0; node < dataset->node_count; node++)
        if (has_all_words(dataset, node, words) && out->hit_count++ < max_results)
            add_record(dataset, node, graph_get_attrs(dataset, node, nullptr), out);
}

static void parse_response(const struct source *source, const struct request *request, const struct response *response,
                           struct parse_result *out)
{
    const struct graph_source *graph = (const struct graph_source *)source;
    const struct dataset *dataset = source->dataset;
    if (request->context) {
        add_matches(dataset, request->context, out);
        return;
    }
    node_t node = dataset_find(dataset, request->subject);
    if (node == NO_NODE) {
        parse_result_add_issue(out, request->subject, ISSUE_MISSING, "it does not exist in the graph");
        return;
    }
    add_record(dataset, node, graph_get_attrs(dataset, node, nullptr), out);

    uint32_t degree = dataset_get_degree(dataset, node), first_link = out->links->len;
    g_array_set_size(out->links, first_link + degree);
    for (uint32_t i = 0; i < degree; i++) {
        node_t neighbor = dataset->neighbors[dataset->offsets[node] + i];
        json_t *attrs = source->blind ? nullptr : graph_get_attrs(dataset, neighbor, graph->preview_columns);
        if (attrs)
            add_record(dataset, neighbor, attrs, out);
        g_array_index(out->links, struct parsed_link, first_link + i) = (struct parsed_link){
            dataset_get_id(dataset, node), dataset_get_id(dataset, neighbor),
            attrs ? nullptr : dataset_get_text(dataset, neighbor), dataset->directions[dataset->offsets[node] + i]};
    }
}

const struct source_ops source_graph = {
    .name = "graph",
    .size = sizeof(struct graph_source),
    .open = open_graph,
    .close = close_graph,
    .plan = plan_request,
    .parse = parse_response,
    .search = plan_search,
};
