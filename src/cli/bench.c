/* Measures strategies on labelled graphs or screening pools, by running the daemon's own engine offline. */
#include "cli/bench_graphs.h"
#include "cli/bench_pools.h"
#include "cli/command.h"
#include "strategy/strategy.h"

#define GRAPH_STRATEGIES "random,bfs,degree,usnet,ssnet,mod,pagerank,active-search,text,guided"

/* NAME or NAME:OPTION=VALUE:..., as a strategy object. */
static json_t *read_strategy(const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", -1);
    if (!strategy_find(parts[0] ? parts[0] : "", error))
        return nullptr;
    g_autoptr(json_t) strategy = json_pack("{ss}", "type", parts[0]);
    for (char **part = parts + 1; *part; part++) {
        char *value = strchr(*part, '=');
        if (!value) {
            error_set(error, ERROR_INVALID, "the option \"%s\" has no value; write it as in ssnet:refit=1.5", *part);
            return nullptr;
        }
        *value++ = 0;
        json_object_set_new(strategy, *part, parse_scalar(value));
    }
    return g_steal_pointer(&strategy);
}

static bool read_choices(struct bench_options *options, const char *strategies, const char *modes, GError **error)
{
    g_auto(GStrv) names = g_strsplit(strategies, ",", -1);
    for (char **name = names; *name; name++) {
        json_t *strategy = read_strategy(g_strstrip(*name), error);
        if (!strategy)
            return false;
        json_object_set_new(options->strategies, *name, strategy);
    }
    options->modes = g_strsplit(modes, ",", -1);
    for (char **mode = options->modes; *mode; mode++)
        if (!g_strv_contains(STRING_LIST("preview", "blind"), g_strstrip(*mode)))
            return error_set_unknown(error, "mode", *mode, STRING_LIST("preview", "blind"));
    return (*names && *options->modes) || error_set(error, ERROR_INVALID, "--strategies and --modes may not be empty");
}

static bool run_bench(const struct command *command, int argc, char **argv, GError **error)
{
    g_autofree char *name_filter = nullptr, *strategies = nullptr, *modes = nullptr;
    g_autofree char *baseline_path = nullptr, *order_directory = nullptr;
    struct bench_options options = {.concurrency = 1, .max_runs = INT_MAX};
    const GOptionEntry entries[] = {
        {"only", 0, 0, G_OPTION_ARG_STRING, &name_filter, "Only tasks or pools whose name contains this", "TEXT"},
        {"strategies", 0, 0, G_OPTION_ARG_STRING, &strategies, "Names, each with any options: usnet,ssnet:refit=1.5",
         "A,B"},
        {"runs", 0, 0, G_OPTION_ARG_INT, &options.max_runs, "At most this many runs of each (all)", "N"},
        {"modes", 0, 0, G_OPTION_ARG_STRING, &modes, "Graphs: whether frontier nodes show their text", "preview,blind"},
        {"concurrency", 0, 0, G_OPTION_ARG_INT, &options.concurrency, "Graphs: fetches in flight (1)", "N"},
        {"rivals", 0, 0, G_OPTION_ARG_FILENAME, &baseline_path, "Graphs: score against the best in this earlier output",
         "FILE"},
        {"orders", 0, 0, G_OPTION_ARG_FILENAME, &order_directory,
         "Pools: screen to the end, and write each run's order here", "DIR"},
        {},
    };
    if (!command_parse_options(command, entries, 2, 2, &argc, &argv, error))
        return false;
    bool is_pools = g_str_has_suffix(argv[1], ".tsv") || g_str_has_suffix(argv[1], ".csv");
    if (options.max_runs < 1)
        return error_set(error, ERROR_INVALID, "--runs is %d, but must be at least 1", options.max_runs);
    if (is_pools ? modes || baseline_path || options.concurrency != 1 : order_directory != nullptr)
        return error_set(error, ERROR_INVALID,
                         "--orders is for pools, and --modes, --concurrency and --rivals are for graphs");

    g_autoptr(json_t) strategy_objects = options.strategies = json_object();
    options.task_path = argv[1];
    options.data_directory = argv[2];
    options.name_filter = name_filter ? name_filter : "";
    options.baseline_path = baseline_path;
    options.order_directory = order_directory;
    const char *default_strategies = is_pools ? "guided" : GRAPH_STRATEGIES;
    bool is_complete =
        read_choices(&options, strategies ? strategies : default_strategies, modes ? modes : "preview,blind", error) &&
        (is_pools ? bench_run_pools : bench_run_graphs)(&options, error);
    g_strfreev(options.modes);
    return is_complete;
}

const struct command command_bench = {
    .name = "bench",
    .arguments = "TASKS.json GRAPHS_DIR | RUNS.tsv POOLS_DIR",
    .summary = "Compare strategies' misses and speed on labelled graphs or screening pools, offline",
    .run = run_bench,
};
