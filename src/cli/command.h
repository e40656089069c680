/* A subcommand of spoor, and the parsing of its arguments. */
#pragma once

#include "base/fields.h"

struct command {
    const char *name;
    const char *arguments; /* for the usage line, such as "GRAPH_DIR --nodes N" */
    const char *summary;
    /* argv[0] is the command's name. An error is printed, and makes the exit status 1. */
    bool (*run)(const struct command *command, int argc, char **argv, GError **error);
    const char *description; /* printed after the options in --help; may be null */
    void *callback_data;     /* passed to options of the type G_OPTION_ARG_CALLBACK */
};

/* Removes the options from argv, and checks that `min_arguments` to `max_arguments` arguments follow argv[0].
 * `options` may be null. With --help it prints the help and exits. */
[[nodiscard]] bool command_parse_options(const struct command *command, const GOptionEntry *options, int min_arguments,
                                         int max_arguments, int *argc, char ***argv, GError **error);

/* The entries of two terminated arrays in a new one, which the caller frees. Either may be null. */
GOptionEntry *concatenate_options(const GOptionEntry *first, const GOptionEntry *second);

/* The items of a comma-separated list, trimmed, as a JSON array. Null if `text` is null. */
json_t *parse_comma_list(const char *text);
/* A JSON number or boolean if `text` is one. Otherwise a string, which validation can then reject by name.
 * Null if `text` is null. */
json_t *parse_scalar(const char *text);
