#include <locale.h>
#include <signal.h>
#include <stdio.h>

#include "cli/command.h"

extern const struct command command_start, command_add, command_change, command_list, command_status, command_show,
    command_watch, command_next, command_label, command_seeds, command_yield, command_duplicates, command_merge,
    command_split, command_conflicts, command_reviewer, command_refresh, command_runs, command_pause, command_resume,
    command_step, command_delete, command_export, command_import, command_graph, command_source, command_backup,
    command_token, command_serve, command_generate, command_bench, command_sample, command_analyze, command_compare,
    command_dedupe, command_extract;

static const struct command *const commands[] = {
    &command_start,   &command_add,      &command_change,    &command_list,     &command_status,  &command_show,
    &command_watch,   &command_next,     &command_label,     &command_seeds,    &command_yield,   &command_duplicates,
    &command_merge,   &command_split,    &command_conflicts, &command_reviewer, &command_pause,   &command_resume,
    &command_refresh, &command_runs,     &command_step,      &command_delete,   &command_export,  &command_import,
    &command_dedupe,  &command_extract,  &command_graph,     &command_source,   &command_backup,  &command_token,
    &command_serve,   &command_generate, &command_bench,     &command_sample,   &command_analyze, &command_compare,
};

constexpr int EXIT_USAGE = 2;

static void print_usage(FILE *output)
{
    fputs("Usage: spoor COMMAND [--help]\n\n", output);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(output, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
}

static bool run_command(int argc, char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i]->name, argv[0]))
            return commands[i]->run(commands[i], argc, argv, error);
        names[i] = commands[i]->name;
    }
    return error_set_unknown(error, "command", argv[0], names);
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    /* A closed pipe ends the program without a message, even if the parent process ignores SIGPIPE. */
    signal(SIGPIPE, SIG_DFL);
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains(STRING_LIST("--help", "-h", "help"), argv[1])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("spoor " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }

    g_autoptr(GError) error = nullptr;
    if (run_command(argc - 1, argv + 1, &error) && (fflush(stdout) || ferror(stdout)))
        error_set(&error, ERROR_INTERNAL, "cannot write the output: %s", g_strerror(errno));
    if (error)
        fprintf(stderr, "spoor: %s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
