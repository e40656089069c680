#include "cli/graph_options.h"
#include "cli/terminal.h"

static void print_graph(const json_t *graph)
{
    g_autofree char *name = get_display_text(graph, "name", TITLE_DISPLAY_BYTES);
    printf("%-5s %10lld nodes %10lld edges  %s\n", json_get_string(graph, "id"), json_get_count(graph, "nodes"),
           json_get_count(graph, "edges"), name);
}

json_t *graph_upload(struct client *client, const char *path, const char *name, const struct graph_options *options,
                     GError **error)
{
    g_autofree char *nodes = nullptr, *edges = nullptr, *absolute_path = g_canonicalize_filename(path, nullptr);
    if (!graph_locate(path, &nodes, &edges, error))
        return nullptr;
    g_autofree char *base_name = g_filename_display_basename(absolute_path);
    g_autoptr(GString) route = g_string_new("graphs");
    append_query_parameter(route, "name", name ? name : base_name);
    for (size_t i = 0; i < GRAPH_OPTION_COUNT; i++)
        append_query_parameter(route, GRAPH_OPTION_NAMES[i], options->values[i]);
    return client_upload_files(client, route->str, STRING_LIST("nodes", nodes, "edges", edges), error);
}

static bool run_graph(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_auto(GraphOptions) graph_options = {};
    g_autofree char *name = nullptr;
    const GOptionEntry options[] = {
        {"name", 0, 0, G_OPTION_ARG_STRING, &name, "The graph's name", "TEXT"},
        GRAPH_OPTION_ENTRIES(graph_options),
        {},
    };
    if (!client_parse_options(&client, command, options, 1, 2, &argc, &argv, error))
        return false;
    g_autoptr(json_t) response = nullptr;
    if (g_str_equal(argv[1], "list") && argc == 2) {
        response = client_request_json(&client, "GET", "graphs", nullptr, error);
    } else if (g_str_equal(argv[1], "add") && argc == 3) {
        response = graph_upload(&client, argv[2], name, &graph_options, error);
    } else if (g_str_equal(argv[1], "delete") && argc == 3) {
        g_autofree char *id = g_uri_escape_string(argv[2], nullptr, FALSE), *path = g_strconcat("graphs/", id, nullptr);
        response = client_request_json(&client, "DELETE", path, nullptr, error);
    } else {
        return error_set(error, ERROR_INVALID, "usage: spoor graph %s", command->arguments);
    }

    if (json_is_object(response) && client.json)
        print_json(response);
    else if (json_object_get(response, "id"))
        print_graph(response);
    for (size_t i = 0; !client.json && i < json_array_size(json_object_get(response, "graphs")); i++)
        print_graph(json_array_get(json_object_get(response, "graphs"), i));
    return response;
}

const struct command command_graph = {"graph", "add GRAPH | list | delete ID", "Upload, list or delete graphs",
                                      run_graph};
