/* spoor start, add and change: the commands that build a session request from options. */
#include "base/api_schema.h"
#include "cli/graph_options.h"
#include "cli/price.h"
#include "cli/request_files.h"
#include "cli/request_flags.h"
#include "cli/session_call.h"
#include "cli/source_catalog.h"
#include "cli/status.h"
#include "cli/watch.h"

/* Which options are valid depends on the sources, so --source and the daemon's address are parsed first. The options
 * of each such source are added to `flags`. Returns the catalog, or null if there is no --source or on an error. */
static json_t *add_source_options(struct request_flags *flags, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_auto(GStrv) types = nullptr, arguments = g_strdupv(argv);
    const GOptionEntry options[] = {
        {"source", 0, 0, G_OPTION_ARG_STRING_ARRAY, &types},
        {"state", 0, 0, G_OPTION_ARG_FILENAME, &client.state_directory},
        {"url", 0, 0, G_OPTION_ARG_STRING, &client.url},
        {},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_ignore_unknown_options(context, TRUE);
    g_option_context_add_main_entries(context, options, nullptr);
    if (!g_option_context_parse_strv(context, &arguments, error) || !types)
        return nullptr;
    g_autoptr(json_t) catalog = client_request_json(&client, "GET", "sources", nullptr, error);
    if (!catalog)
        return nullptr;
    const json_t *descriptions = json_object_get(catalog, "sources");
    g_autofree const char **names = g_new0(const char *, json_array_size(descriptions) + 1);
    for (size_t i = 0; i < json_array_size(descriptions); i++)
        names[i] = json_get_string(json_array_get(descriptions, i), "name");
    for (char **type = types; *type; type++) {
        if (!g_strv_contains(names, *type)) {
            error_set_unknown(error, "source", *type, names);
            return nullptr;
        }
        request_flags_add_source_options(flags, find_by_name(descriptions, *type));
    }
    return g_steal_pointer(&catalog);
}

/* `graph` is the id of an uploaded graph, or the path of one to upload. */
static bool set_graph_source(struct client *client, json_t *request, const char *graph,
                             const struct graph_options *options, bool dry_run, GError **error)
{
    bool needs_upload = !dry_run && graph[strspn(graph, "0123456789")];
    g_autoptr(json_t) uploaded = needs_upload ? graph_upload(client, graph, nullptr, options, error) : nullptr;
    if (needs_upload && !uploaded)
        return false;
    json_object_update_missing_new(request, json_pack("{s[{}]}", "sources"));
    json_object_update_new(
        json_array_get(json_object_get(request, "sources"), 0),
        json_pack("{ss ss}", "type", "graph", "graph", uploaded ? json_get_string(uploaded, "id") : graph));
    return true;
}

/* Other options usually imply the judge's type. Imports and queries are screened by a reviewer by default. */
static bool infer_judge(json_t *request, GError **error)
{
    json_t *judge = json_object_get(request, "judge"), *keywords = json_object_get(request, "keywords");
    if (json_object_get(judge, "criteria"))
        json_object_update_missing_new(judge, json_pack("{ss}", "type", "llm"));
    else if (json_object_get(judge, "reviewers_per_record"))
        json_object_update_missing_new(judge, json_pack("{ss}", "type", "human"));
    else if (json_is_object(judge))
        json_object_update_missing_new(judge,
                                       json_pack("{ss}", "type", json_object_get(judge, "url") ? "webhook" : "regex"));
    else if (!judge && keywords)
        json_object_set_new(request, "judge", json_pack("{ss sO}", "type", "regex", "keywords", keywords));
    else if (!judge && (json_object_get(request, "imports") || json_object_get(request, "queries")))
        json_object_set_new(request, "judge", json_pack("{ss}", "type", "human"));
    else if (!judge)
        return error_set(error, ERROR_INVALID,
                         "a session needs a judge: --field, --regex, --keywords, --criteria, --webhook or --judge");
    return true;
}

static void state_price(struct client *client, const json_t *request, const json_t *catalog, bool dry_run)
{
    if (!print_prices(client, request, catalog) && dry_run)
        fputs("No source of this session charges credits.\n", stderr);
}

/* The daemon's errors then say "source.url" rather than "sources[0].url". */
static void unwrap_single_source(json_t *request)
{
    const json_t *sources = json_object_get(request, "sources");
    if (json_array_size(sources) == 1) {
        json_object_set(request, "source", json_array_get(sources, 0));
        json_object_del(request, "sources");
    }
}

static bool create_session(struct client *client, const json_t *request, bool watch, GError **error)
{
    g_autoptr(json_t) status = client_request_json(client, "POST", "sessions", request, error);
    if (!status)
        return false;
    if (client->json)
        print_json(status);
    else
        puts(json_get_string(status, "id"));
    return !watch || watch_session(client, json_get_string(status, "id"), error);
}

static bool run_start(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_autofree char *graph = nullptr;
    g_auto(GraphOptions) graph_options = {};
    gboolean watch = FALSE, dry_run = FALSE;
    const GOptionEntry options[] = {
        {"graph", 0, 0, G_OPTION_ARG_FILENAME, &graph, "Crawl an uploaded graph, or upload this one", "ID|GRAPH_DIR"},
        {"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only state the price; with --json, also print the request"},
        {"watch", 0, 0, G_OPTION_ARG_NONE, &watch, "Follow the session's progress"},
        GRAPH_OPTION_ENTRIES(graph_options),
        {},
    };
    g_autoptr(RequestFlags) flags = request_flags_new(REQUEST_START, options);
    g_autoptr(json_t) catalog = add_source_options(flags, argv, error);
    if (*error || !request_flags_parse(flags, &client, command, &argc, &argv, error))
        return false;
    g_autoptr(json_t) request = argc > 1 ? read_request_file(argv[1], error) : json_object();
    if (!request || (!catalog && !(catalog = client_request_json(&client, "GET", "sources", nullptr, error))) ||
        !request_flags_apply(flags, request, catalog, error))
        return false;
    if (!graph && !json_object_get(request, "sources") && !json_object_get(request, "imports"))
        return error_set(error, ERROR_INVALID, "a session needs a source: --source, --source-url, --graph or --import");
    if (!infer_judge(request, error) ||
        (graph && !set_graph_source(&client, request, graph, &graph_options, dry_run, error)))
        return false;
    state_price(&client, request, catalog, dry_run);
    unwrap_single_source(request);
    if (!dry_run)
        return create_session(&client, request, watch, error);
    if (client.json)
        print_json(request);
    return api_schema_validate("SessionRequest", request, "", error);
}

/* POSTs each item of `bodies`, and replaces *status with each response. */
static bool post_each(struct client *client, const char *session_id, const char *suffix, const json_t *bodies,
                      json_t **status, GError **error)
{
    g_autofree char *path = make_session_path(session_id, suffix);
    for (size_t i = 0; i < json_array_size(bodies); i++) {
        json_decref(*status);
        if (!(*status = client_request_json(client, "POST", path, json_array_get(bodies, i), error))) {
            const char *name = json_get_string(json_array_get(bodies, i), "name");
            g_prefix_error(error, "%s%s", name ? name : "", name ? ": " : "");
            return false;
        }
    }
    return true;
}

static bool post_additions(struct client *client, const char *session_id, const json_t *request, GError **error)
{
    g_autoptr(json_t) status = nullptr;
    g_autoptr(json_t) seed_bodies = json_pack("[{sO}]", "seeds", json_object_get(request, "seeds"));
    if (!post_each(client, session_id, "/imports", json_object_get(request, "imports"), &status, error) ||
        !post_each(client, session_id, "/queries", json_object_get(request, "queries"), &status, error) ||
        !post_each(client, session_id, "/seeds", seed_bodies, &status, error))
        return false;
    if (!status)
        return error_set(error, ERROR_INVALID, "nothing to add; use --import, --query, --seed or --seeds-file");
    (client->json ? print_json : print_status_line)(status);
    return true;
}

static bool run_add(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    gboolean dry_run = FALSE;
    const GOptionEntry options[] = {{"dry-run", 0, 0, G_OPTION_ARG_NONE, &dry_run, "Only state the price"}, {}};
    g_autoptr(RequestFlags) flags = request_flags_new(REQUEST_ADD, options);
    if (!request_flags_parse(flags, &client, command, &argc, &argv, error))
        return false;
    g_autofree char *spec_path = make_session_path(argv[1], "/spec");
    g_autoptr(json_t) spec = client_request_json(&client, "GET", spec_path, nullptr, error);
    g_autoptr(json_t) catalog = spec ? client_request_json(&client, "GET", "sources", nullptr, error) : nullptr;
    g_autoptr(json_t) request = json_pack("{sO* sO* sO*}", "source", json_object_get(spec, "source"), "sources",
                                          json_object_get(spec, "sources"), "budget", json_object_get(spec, "budget"));
    if (!catalog || !request_flags_apply(flags, request, catalog, error))
        return false;
    state_price(&client, request, catalog, dry_run);
    return dry_run || post_additions(&client, argv[1], request, error);
}

/* A change replaces the whole judge, so the options that no flag names are copied from the session's llm judge. */
static bool complete_judge_change(struct client *client, const char *session, json_t *change, GError **error)
{
    json_t *judge = json_object_get(change, "judge");
    g_autofree char *path = make_session_path(session, "/spec");
    g_autoptr(json_t) spec = judge ? client_request_json(client, "GET", path, nullptr, error) : nullptr;
    if (json_object_get(json_object_get(spec, "judge"), "criteria"))
        json_object_update_missing(judge, json_object_get(spec, "judge"));
    json_object_set_new(judge, "type", json_string("llm"));
    return !judge || spec;
}

static bool run_change(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_autoptr(RequestFlags) flags = request_flags_new(REQUEST_CHANGE, nullptr);
    g_autoptr(json_t) change = json_object();
    return request_flags_parse(flags, &client, command, &argc, &argv, error) &&
           request_flags_apply(flags, change, nullptr, error) &&
           complete_judge_change(&client, argv[1], change, error) &&
           session_call_send(&client, argv[1], (struct session_call){"PATCH", "", print_status, json_incref(change)},
                             error);
}

const struct command command_start = {
    "start", "[REQUEST.json]", "Start a session, and print its id", run_start,
    "Each option of a source is a flag too; spoor start --source TYPE --help lists them.\n"
    "A source option or a --query applies to the --source flags directly before it.\n"};
const struct command command_add = {"add", "SESSION", "Add files, searches or seeds to a session", run_add,
                                    "A --query runs on each of the session's sources, unless --source selects some.\n"};
const struct command command_change = {"change", "SESSION", "Change a session's budget, limits or strategy",
                                       run_change};
