/* The options with which a user says how to read a graph's files. docs/files.md describes them. */
#pragma once

#include "base/json.h"

enum graph_option : uint8_t {
    GRAPH_OPTION_FORMAT,
    GRAPH_OPTION_HEADER,
    GRAPH_OPTION_SOURCE_COLUMN,
    GRAPH_OPTION_TARGET_COLUMN,
    GRAPH_OPTION_ID_COLUMN,
    GRAPH_OPTION_TITLE_COLUMN,
    GRAPH_OPTION_CLASS_COLUMN,
    GRAPH_OPTION_COUNT
};

#define GRAPH_OPTION_NAMES                                                                                             \
    ((const char *const[GRAPH_OPTION_COUNT]){"format", "header", "source_column", "target_column", "id_column",        \
                                             "title_column", "class_column"})

enum ambiguity_policy : uint8_t {
    AMBIGUITY_REJECT,
    AMBIGUITY_GUESS,  /* for a preview */
    AMBIGUITY_IGNORE, /* for a stored graph, which must read as it did when it was accepted */
};

struct graph_options {
    char *values[GRAPH_OPTION_COUNT]; /* owned; nullptr where the reader decides */
    enum ambiguity_policy ambiguity;
};

/* Copies the options among the keys of `object`. */
static inline struct graph_options graph_options_from_json(const json_t *object, enum ambiguity_policy ambiguity)
{
    struct graph_options options = {.ambiguity = ambiguity};
    for (size_t i = 0; i < GRAPH_OPTION_COUNT; i++)
        options.values[i] = g_strdup(json_get_string(object, GRAPH_OPTION_NAMES[i]));
    return options;
}

static inline void graph_options_clear(struct graph_options *options)
{
    for (size_t i = 0; i < GRAPH_OPTION_COUNT; i++)
        g_free(options->values[i]);
}

typedef struct graph_options GraphOptions;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GraphOptions, graph_options_clear)
