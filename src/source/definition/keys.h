/* The keys of the definition language, in groups by the sections that allow them. */
#pragma once

#include "base/fields.h"

/* The expressions of one stage are evaluated together. */
enum expression_stage : uint8_t {
    STAGE_CONDITION, /* whether the section applies to an id */
    STAGE_REQUEST,   /* the path, query and body */
    STAGE_RULES,     /* errors and rate limits */
    STAGE_CONTENT,   /* where the response has its items */
    STAGE_RECORD,    /* the values of one item */
    STAGE_PAGING,    /* the next page, or why there is none */
    STAGE_COUNT
};

/* Bit `1 << stage` is the group of that stage's expressions. */
enum key_group : unsigned {
    KEYS_SOURCE = 1 << STAGE_COUNT,
    KEYS_SERVICE = KEYS_SOURCE << 1,
    KEYS_CLIENT = KEYS_SOURCE << 2, /* an operation inherits these and STAGE_RULES from its service */
    KEYS_OPERATION = KEYS_SOURCE << 3,
    KEYS_BATCH = KEYS_SOURCE << 4,
    KEYS_NODE = KEYS_SOURCE << 5,
    KEYS_PAGED = KEYS_SOURCE << 6,
    KEYS_ID_ONLY = KEYS_SOURCE << 7,
    KEYS_OPTION = KEYS_SOURCE << 8,
};

/* Fails on the first entry whose key is in none of `groups`. */
[[nodiscard]] bool keys_check(const json_t *section, unsigned groups, GError **error);
/* A new section with the entries whose keys are in `groups`. */
json_t *keys_select(const json_t *section, unsigned groups);
/* Whether `name` starts with a letter and has at most 40 lower-case letters, digits and `separator` characters. */
bool keys_is_identifier(const char *name, char separator);
