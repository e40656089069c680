/* What spoor analyze, sample and compare share: each runs locally on a graph file, or as a job of the daemon. */
#pragma once

#include "analysis/progress.h"
#include "cli/graph_options.h"

struct job_flags {
    char *session, *graph;
    struct graph_options graph_options;
    struct client client;
};

/* client_parse_options with --session and --graph added. Unless one of those is given, the path of a graph must follow
 * `leading_argument_count` other arguments. */
[[nodiscard]] bool job_parse_options(struct job_flags *flags, const struct command *command,
                                     const GOptionEntry *options, int leading_argument_count, int *argc, char ***argv,
                                     GError **error);
void job_flags_clear(struct job_flags *flags);

/* Shows the progress of a local job, if standard error is a terminal. */
struct progress_display *progress_display_start(void);
struct stage progress_display_get_stage(struct progress_display *display);
void progress_display_stop(struct progress_display *display);

/* Prints the result as JSON, or else its notes and metrics on standard error. */
void job_print_result(const json_t *result, bool as_json);
/* Creates the job under `collection`, waits for it, prints its result or the CSV for `csv_query`, and deletes it. */
[[nodiscard]] bool job_run_remotely(const char *collection, json_t *request, struct job_flags *flags,
                                    const char *csv_query, GError **error);
