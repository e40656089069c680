/* A private SQLite connection that only computes. It has no tables, files, clock or random numbers, and it limits
 * CPU time and the size of a value. One thread at a time may use it. */
#pragma once

#include <sqlite3.h>

#include "http/message.h"

struct sandbox;

struct sandbox *sandbox_new(void);
void sandbox_free(struct sandbox *sandbox);

typedef void sql_function_fn(sqlite3_context *context, int argument_count, sqlite3_value **arguments);
/* Registers and allows an SQL function. `name` is borrowed; `data` is its user data, freed with g_free. */
void sandbox_add_function(struct sandbox *sandbox, const char *name, int argument_count, sql_function_fn *function,
                          void *data);
sqlite3 *sandbox_get_connection(const struct sandbox *sandbox);

/* Resets the limits, which grow with the size of `response`. That may be nullptr. */
void sandbox_begin(struct sandbox *sandbox, const struct response *response);
const struct response *sandbox_get_response(const struct sandbox *sandbox);
bool sandbox_has_timed_out(const struct sandbox *sandbox);
/* Makes all statements time out until the next sandbox_begin. */
void sandbox_force_timeout(struct sandbox *sandbox);
/* Why the last statement failed. */
const char *sandbox_get_error_message(const struct sandbox *sandbox);

/* A case-insensitive regular expression with bounded backtracking, valid until the next call. */
[[nodiscard]] const GRegex *sandbox_compile_regex(struct sandbox *sandbox, const char *pattern, GError **error);

/* A column as a JSON string or number, or as a boolean if it is a blob of one byte; nullptr for SQL NULL. */
json_t *sandbox_read_column(sqlite3_stmt *statement, int column);
bool sandbox_is_json(struct sandbox *sandbox, const char *text);
/* The first `max_count` members of a JSON array or object, each as JSON text; nullptr if `text` is neither. */
json_t *sandbox_get_members(struct sandbox *sandbox, const char *text, size_t max_count);
/* An array of the scalars in `value` if that is the text of a JSON list, else of `value` alone; empty for nullptr. */
json_t *sandbox_to_array(struct sandbox *sandbox, const json_t *value);
