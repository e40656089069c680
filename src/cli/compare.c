#include "analysis/comparison.h"
#include "cli/command.h"
#include "cli/job.h"
#include "format/graph_files.h"

typedef struct flags {
    struct job_flags job;
    char *column, *class_name, *strategies, *features, *table, *runs, *nodes, *random_seed, **seeds;
    gboolean blind, no_centrality;
} Flags;

static void flags_clear(struct flags *flags)
{
    job_flags_clear(&flags->job);
    char *texts[] = {flags->column, flags->class_name, flags->strategies, flags->features,
                     flags->table,  flags->runs,       flags->nodes,      flags->random_seed};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(flags->seeds);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

/* Each item is NAME or NAME:OPTION=VALUE:... */
static json_t *parse_strategies(const char *text)
{
    json_t *list = parse_comma_list(text), *item;
    size_t index;
    json_array_foreach (list, index, item) {
        g_auto(GStrv) parts = g_strsplit(json_string_value(item), ":", -1);
        json_t *strategy = json_pack("{ss}", "type", parts[0] ? parts[0] : "");
        for (size_t i = 1; parts[0] && parts[i]; i++) {
            g_auto(GStrv) pair = g_strsplit(parts[i], "=", 2);
            if (pair[0])
                json_object_set_new(strategy, pair[0], pair[1] ? parse_scalar(pair[1]) : json_true());
        }
        json_array_set_new(list, index, strategy);
    }
    return list;
}

static json_t *build_request(const struct flags *flags)
{
    return json_pack("{ss* ss* so* so* so* so* so* so* sb sb}", "column", flags->column, "class", flags->class_name,
                     "strategies", parse_strategies(flags->strategies), "features", parse_comma_list(flags->features),
                     "seeds", json_new_strings((const char **)flags->seeds), "runs", parse_scalar(flags->runs), "nodes",
                     parse_scalar(flags->nodes), "random_seed", parse_scalar(flags->random_seed), "blind", flags->blind,
                     "centrality", !flags->no_centrality);
}

static bool run_locally(const json_t *request, const char *path, const struct job_flags *job,
                        enum comparison_table table, GError **error)
{
    g_autoptr(Comparison) comparison = comparison_new(request, error);
    g_autoptr(Dataset) dataset = comparison ? graph_load(path, &job->graph_options, error) : nullptr;
    if (!dataset)
        return false;
    struct progress_display *display = progress_display_start();
    bool is_finished = comparison_run(comparison, dataset, progress_display_get_stage(display), error);
    progress_display_stop(display);
    if (!is_finished)
        return false;
    g_autoptr(json_t) result = comparison_get_result(comparison);
    job_print_result(result, job->client.json);
    for (uint32_t part = 0; !job->client.json && comparison_write_csv(comparison, table, part, stdout);)
        part++;
    return true;
}

static bool run_compare(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Flags) flags = {};
    const GOptionEntry entries[] = {
        {"class", 0, 0, G_OPTION_ARG_STRING, &flags.class_name, "The class to find (default target)", "NAME"},
        {"column", 0, 0, G_OPTION_ARG_STRING, &flags.column,
         "The attribute that holds it (default label, or else class)", "NAME"},
        {"strategies", 0, 0, G_OPTION_ARG_STRING, &flags.strategies,
         "Strategies or samplers, as in guided,bfs,forest-fire:burn=0.5", "LIST"},
        {"runs", 0, 0, G_OPTION_ARG_STRING, &flags.runs, "Runs of each (default 5)", "N"},
        {"nodes", 0, 0, G_OPTION_ARG_STRING, &flags.nodes, "Fetches in a run (default half the graph)", "N"},
        {"seed", 0, 0, G_OPTION_ARG_STRING_ARRAY, &flags.seeds, "Start every run from this node; may be repeated",
         "ID"},
        {"blind", 0, 0, G_OPTION_ARG_NONE, &flags.blind, "Show no previews"},
        {"features", 0, 0, G_OPTION_ARG_STRING, &flags.features, "Attributes that the models may read", "LIST"},
        {"random-seed", 0, 0, G_OPTION_ARG_STRING, &flags.random_seed, "The same seed gives the same result", "N"},
        {"no-centrality", 0, 0, G_OPTION_ARG_NONE, &flags.no_centrality, "Skip the top-10 measures"},
        {"table", 0, 0, G_OPTION_ARG_STRING, &flags.table, "What to print: curves (default), samples or steps", "NAME"},
        {},
    };
    enum comparison_table table;
    if (!job_parse_options(&flags.job, command, entries, 0, &argc, &argv, error) ||
        !comparison_table_parse(flags.table, &table, error))
        return false;
    flags.no_centrality |= !flags.job.client.json && table != TABLE_SAMPLES; /* only that table shows centrality */
    g_autoptr(json_t) request = build_request(&flags);
    g_autofree char *query = flags.table ? g_strconcat("?table=", flags.table, nullptr) : g_strdup("");
    return argc > 1 ? run_locally(request, argv[1], &flags.job, table, error)
                    : job_run_remotely("comparisons", request, &flags.job, query, error);
}

const struct command command_compare = {"compare", "GRAPH_DIR|--session ID|--graph ID --class NAME",
                                        "Compare strategies on a graph whose classes are known", run_compare};
