/* spoor analyze and spoor sample. */
#include <time.h>

#include "analysis/results.h"
#include "analysis/sample.h"
#include "cli/command.h"
#include "cli/job.h"
#include "format/graph_files.h"

/* --frontier, --out and the terminator. */
constexpr size_t EXTRA_ENTRY_COUNT = 3;

/* The values of a method's flags, as GOption stores them. */
typedef struct flags {
    const struct method *method;
    GOptionEntry entries[METHOD_MAX_OPTIONS + EXTRA_ENTRY_COUNT];
    char **texts[METHOD_MAX_OPTIONS];
    gboolean booleans[METHOD_MAX_OPTIONS];
    GStringChunk *strings;
    struct job_flags job;
    gboolean frontier;
    char *output_directory;
} Flags;

static void flags_clear(struct flags *flags)
{
    for (size_t i = 0; i < METHOD_MAX_OPTIONS; i++)
        g_strfreev(flags->texts[i]);
    g_string_chunk_free(flags->strings);
    job_flags_clear(&flags->job);
    g_free(flags->output_directory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Flags, flags_clear)

static GOptionEntry make_option_entry(struct flags *flags, size_t index)
{
    const struct method_option *option = flags->method->options[index];
    char *name = g_strdelimit(g_string_chunk_insert(flags->strings, option->name), "_", '-');
    if (option->type == OPTION_BOOLEAN)
        return (GOptionEntry){name, 0, 0, G_OPTION_ARG_NONE, &flags->booleans[index], option->summary};
    g_autoptr(GString) help = g_string_new(option->summary);
    if (option->type <= OPTION_NUMBER && option->default_value >= option->min)
        g_string_append_printf(help, " (default %g)", option->default_value);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        g_string_append_printf(help, i ? ", %s" : ": %s (default)", option->choices[i]);
    if (option->type >= OPTION_NODES)
        g_string_append(help, "; may be repeated");
    const char *placeholder = STRING_LIST("", "N", "X", "TEXT", "NAME", "ID", "ID", "WORDS")[option->type];
    return (GOptionEntry){name,
                          0,
                          0,
                          G_OPTION_ARG_STRING_ARRAY,
                          &flags->texts[index],
                          g_string_chunk_insert(flags->strings, help->str),
                          placeholder};
}

static void fill_option_entries(struct flags *flags)
{
    size_t count = 0;
    for (; flags->method->options[count]; count++)
        flags->entries[count] = make_option_entry(flags, count);
    GOptionEntry extra_entries[] = {
        {"frontier", 0, 0, G_OPTION_ARG_NONE, &flags->frontier, "Include a session's unfetched neighbors"},
        {"out", 0, 0, G_OPTION_ARG_FILENAME, &flags->output_directory, "Also write the sample as a graph directory",
         "DIR"}};
    memcpy(flags->entries + count, extra_entries,
           sizeof extra_entries - (flags->method->kind == KIND_SAMPLE ? 0 : sizeof *extra_entries));
}

static json_t *parse_option_value(const struct method_option *option, char **texts)
{
    if (option->type >= OPTION_NODE)
        return json_new_strings((const char **)texts);
    const char *text = texts[g_strv_length(texts) - 1];
    return option->type <= OPTION_NUMBER ? parse_scalar(text) : json_string(text);
}

static json_t *build_method_options(const struct flags *flags)
{
    json_t *options = json_object();
    for (size_t i = 0; flags->method->options[i]; i++) {
        const struct method_option *option = flags->method->options[i];
        if (flags->booleans[i] || flags->texts[i])
            json_object_set_new(options, option->name,
                                flags->texts[i] ? parse_option_value(option, flags->texts[i]) : json_true());
    }
    return options;
}

static bool run_locally(const struct flags *flags, const json_t *options, const char *path, GError **error)
{
    g_autoptr(Analysis) analysis = analysis_new(flags->method, options, error);
    g_autoptr(Dataset) dataset = analysis ? graph_load(path, &flags->job.graph_options, error) : nullptr;
    if (!dataset)
        return false;
    analysis->describes_clusters = flags->job.client.json;
    struct progress_display *display = progress_display_start();
    clock_t start = clock();
    bool is_finished = analysis_run(analysis, dataset, progress_display_get_stage(display), error);
    double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
    progress_display_stop(display);
    g_autoptr(Dataset) sample = is_finished && flags->output_directory ? sample_to_dataset(analysis) : nullptr;
    if (!is_finished || (sample && !graph_write_directory(sample, flags->output_directory, error)))
        return false;

    g_autoptr(json_t) result = analysis_get_result(analysis);
    json_object_set_new(result, "cpu_seconds", json_new_rounded(seconds));
    job_print_result(result, flags->job.client.json);
    if (!flags->job.client.json)
        analysis_write_csv(analysis, 0, UINT32_MAX, stdout);
    return true;
}

static void print_methods(const struct command *command, bool is_sample_command)
{
    printf("Usage: spoor %s %s\n\n%s. A method's own options: spoor %s METHOD --help\n\n", command->name,
           command->arguments, command->summary, command->name);
    for (const struct method *const *method = method_get_table(); *method; method++)
        if (((*method)->kind == KIND_SAMPLE) == is_sample_command)
            printf("  %-20s %s\n", (*method)->name, (*method)->summary);
}

static bool run_method(const struct command *command, bool is_sample_command, int argc, char **argv, GError **error)
{
    if (argc > 1 && g_strv_contains(STRING_LIST("--help", "-h"), argv[1])) {
        print_methods(command, is_sample_command);
        return true;
    }
    if (argc < 2 || argv[1][0] == '-')
        return error_set(error, ERROR_INVALID, "usage: spoor %s %s, with the method first (see --help)", command->name,
                         command->arguments);
    const struct method *method = method_find(argv[1], error);
    if (!method)
        return false;
    if ((method->kind == KIND_SAMPLE) != is_sample_command)
        return error_set(error, ERROR_INVALID, "%s is run by spoor %s", method->name,
                         is_sample_command ? "analyze" : "sample");

    g_auto(Flags) flags = {method, .strings = g_string_chunk_new(1024)};
    fill_option_entries(&flags);
    struct command method_command = {command->name, command->arguments, method->summary};
    if (!job_parse_options(&flags.job, &method_command, flags.entries, 1, &argc, &argv, error))
        return false;
    g_autoptr(json_t) options = build_method_options(&flags);
    if (flags.frontier && !flags.job.session)
        return error_set(error, ERROR_INVALID, "--frontier needs --session");
    if (argc > 2)
        return run_locally(&flags, options, argv[2], error);
    if (flags.output_directory)
        return error_set(error, ERROR_INVALID,
                         "--out needs a graph directory to sample from; spoor export writes a session's");
    g_autoptr(json_t) request = json_pack("{ss sO so*}", "method", method->name, "options", options, "frontier",
                                          flags.frontier ? json_true() : nullptr);
    return job_run_remotely("analyses", request, &flags.job, "", error);
}

static bool run_analyze(const struct command *command, int argc, char **argv, GError **error)
{
    return run_method(command, false, argc, argv, error);
}

static bool run_sample(const struct command *command, int argc, char **argv, GError **error)
{
    return run_method(command, true, argc, argv, error);
}

const struct command command_analyze = {"analyze", "METHOD GRAPH_DIR|--session ID|--graph ID",
                                        "Rank, relate, cluster, classify or summarize a graph", run_analyze};
const struct command command_sample = {"sample", "METHOD GRAPH_DIR|--session ID|--graph ID --nodes N",
                                       "Take a sample of a graph's nodes", run_sample};
