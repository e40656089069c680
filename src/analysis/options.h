/* Option descriptors, from which a method's validation, API listing and command-line flags derive. */
#pragma once

#include "base/fields.h"

enum option_type {
    OPTION_BOOLEAN,
    OPTION_INTEGER,
    OPTION_NUMBER,
    OPTION_TEXT,
    OPTION_CHOICE,
    OPTION_NODE,
    OPTION_NODES,
    OPTION_WORDS
};

constexpr int OPTION_MAX_ITEMS = 10000;

struct method_option {
    const char *name;
    enum option_type type;
    const char *summary;
    double default_value, min, max; /* for numbers; a default below `min` means no default */
    const char *const *choices;     /* the first is the default */
    bool required;
};

/* Options shared by several methods. */
extern const struct method_option option_directed, option_random_seed, option_column, option_exact_up_to;

/* Returns a validated copy of `input`, which may be null, with defaults added. A single id or word becomes a list. */
[[nodiscard]] json_t *options_validate(const struct method_option *const *options, const json_t *input, GError **error);
json_t *option_to_json(const struct method_option *option);

/* 0 or false if absent. */
double options_get_number(const json_t *options, const char *name);
bool options_get_flag(const json_t *options, const char *name);
