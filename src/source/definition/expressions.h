/* Named SQL expressions that are evaluated in one statement, so that their JSON is parsed once.
 * In an expression, `$.a.b` reads a value, `$.a[*].b` makes a list, and `:name` is a variable. */
#pragma once

#include "source/definition/sandbox.h"

/* Replaces NULL in a URL template, so that its query parameter can be removed. Percent-encoded text never has it. */
#define NULL_VALUE_MARKER "\x01"

struct expression_set;

struct expression_scope {
    const char *json;          /* the value of $: valid JSON, or nullptr */
    const char *response_json; /* the value of :reply */
    const json_t *variables;   /* arrays and objects are bound as JSON text */
    const json_t *options;     /* they shadow the variables */
};

/* `entries` is an INI section. `variable_names` lists the variables that it may use, beside :reply. */
[[nodiscard]] struct expression_set *expression_set_new(struct sandbox *sandbox, const json_t *entries,
                                                        const char *const *variable_names, GError **error);
void expression_set_free(struct expression_set *set);

bool expression_set_has_key(const struct expression_set *set, const char *key);
bool expression_set_uses_variable(const struct expression_set *set, const char *name);

/* An object of the values that are not NULL, as strings and numbers. An error names the entry that failed. */
[[nodiscard]] json_t *expression_set_evaluate(const struct expression_set *set, const struct expression_scope *scope,
                                              GError **error);
/* Whether a value is true as a condition: anything but NULL, 0 and the empty string. */
bool expression_is_true(const json_t *values, const char *key);

/* If `section` has `key`, adds its URL template to `entries` as an expression. In a template, {id} or {EXPRESSION} is
 * percent-encoded, {+...} keeps its slashes, {ids} is joined with commas, and key={ids*} repeats the parameter. */
[[nodiscard]] bool expression_add_template(json_t *entries, const json_t *section, const char *key, GError **error);
