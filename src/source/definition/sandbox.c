#include "source/definition/sandbox.h"

#include "base/clock.h"

constexpr int64_t BASE_CPU_MS = 1000;
constexpr int64_t BYTES_PER_CPU_MS = 500;
constexpr int64_t BASE_VALUE_BYTES = 4 << 20;
constexpr int STEPS_PER_DEADLINE_CHECK = 200;
constexpr int PROGRAM_MAX_STEPS = 50'000;
constexpr int LIKE_PATTERN_MAX_BYTES = 200;
constexpr unsigned REGEX_CACHE_SIZE = 256;

struct sandbox {
    sqlite3 *connection;
    sqlite3_stmt *select_validity, *select_members, *select_values;
    GHashTable *function_names, *regex_cache;
    const struct response *response;
    int64_t cpu_deadline, wall_deadline;
    bool has_timed_out;
};

/* Reading the CPU clock is a system call. That clock cannot run ahead of the wall clock, which is cheap to read. */
static int check_deadline(void *data)
{
    struct sandbox *sandbox = data;
    return sandbox->has_timed_out = clock_read_ms(CLOCK_MONOTONIC_COARSE) > sandbox->wall_deadline &&
                                    clock_read_ms(CLOCK_THREAD_CPUTIME_ID) > sandbox->cpu_deadline;
}

static bool is_function_allowed(const struct sandbox *sandbox, const char *name)
{
    return g_hash_table_contains(sandbox->function_names, name) || g_str_has_prefix(name, "json") ||
           g_strv_contains(STRING_LIST("->", "->>", "abs", "avg", "char", "coalesce", "count", "glob", "group_concat",
                                       "ifnull", "iif", "instr", "length", "like", "lower", "ltrim", "max", "min",
                                       "nullif", "replace", "round", "rtrim", "substr", "substring", "sum", "total",
                                       "trim", "typeof", "unicode", "upper"),
                           name);
}

static int authorize_action(void *sandbox, int action, const char *table, const char *name, const char *database,
                            const char *view)
{
    bool is_allowed =
        action == SQLITE_SELECT || (action == SQLITE_FUNCTION && is_function_allowed(sandbox, name)) ||
        (action == SQLITE_READ && (!*name || g_strv_contains(STRING_LIST("json_each", "json_tree"), table)));
    return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

static sqlite3_stmt *prepare_statement(struct sandbox *sandbox, const char *sql)
{
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(sandbox->connection, sql, -1, &statement, nullptr) != SQLITE_OK)
        g_error("SQLite lacks its JSON functions: %s", sqlite3_errmsg(sandbox->connection));
    return statement;
}

/* An integer beyond 64 bits keeps its digits, as text. */
#define EXACT(value) "iif(type = 'integer' AND typeof(atom) = 'real', ?1 -> fullkey, " value ")"

struct sandbox *sandbox_new(void)
{
    struct sandbox *sandbox = g_new0(struct sandbox, 1);
    sandbox->function_names = g_hash_table_new(g_str_hash, g_str_equal);
    sandbox->regex_cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_regex_unref);
    if (sqlite3_open_v2(":memory:", &sandbox->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr))
        g_error("out of memory");
    sqlite3_db_config(sandbox->connection, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_limit(sandbox->connection, SQLITE_LIMIT_VDBE_OP, PROGRAM_MAX_STEPS);
    sqlite3_limit(sandbox->connection, SQLITE_LIMIT_LIKE_PATTERN_LENGTH, LIKE_PATTERN_MAX_BYTES);

    /* The two virtual tables must exist before the authorizer, which would refuse their creation. */
    sqlite3_finalize(prepare_statement(sandbox, "SELECT 1 FROM json_each('[]'), json_tree('[]')"));
    sqlite3_set_authorizer(sandbox->connection, authorize_action, sandbox);
    sandbox->select_validity = prepare_statement(sandbox, "SELECT json_valid(?1)");
    sandbox->select_members = prepare_statement(sandbox, "SELECT " EXACT("json_quote(value)") " FROM json_each(?1)");
    sandbox->select_values = prepare_statement(sandbox, "SELECT " EXACT("value") " FROM json_each(?1)");
    sqlite3_progress_handler(sandbox->connection, STEPS_PER_DEADLINE_CHECK, check_deadline, sandbox);
    sandbox_begin(sandbox, nullptr);
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox)
{
    if (!sandbox)
        return;
    sqlite3_finalize(sandbox->select_validity);
    sqlite3_finalize(sandbox->select_members);
    sqlite3_finalize(sandbox->select_values);
    sqlite3_close(sandbox->connection);
    g_hash_table_unref(sandbox->function_names);
    g_hash_table_unref(sandbox->regex_cache);
    g_free(sandbox);
}

void sandbox_add_function(struct sandbox *sandbox, const char *name, int argument_count, sql_function_fn *function,
                          void *data)
{
    g_hash_table_add(sandbox->function_names, (char *)name);
    sqlite3_create_function_v2(sandbox->connection, name, argument_count, SQLITE_UTF8, data, function, nullptr, nullptr,
                               g_free);
}

sqlite3 *sandbox_get_connection(const struct sandbox *sandbox)
{
    return sandbox->connection;
}

void sandbox_begin(struct sandbox *sandbox, const struct response *response)
{
    int64_t body_size = response ? (int64_t)response->body->len : 0;
    sandbox->response = response;
    sandbox->has_timed_out = false;
    int64_t time_limit_ms = BASE_CPU_MS + body_size / BYTES_PER_CPU_MS;
    sandbox->cpu_deadline = clock_read_ms(CLOCK_THREAD_CPUTIME_ID) + time_limit_ms;
    sandbox->wall_deadline = clock_read_ms(CLOCK_MONOTONIC_COARSE) + time_limit_ms;
    sqlite3_limit(sandbox->connection, SQLITE_LIMIT_LENGTH, (int)MIN(BASE_VALUE_BYTES + 3 * body_size, INT_MAX));
}

const struct response *sandbox_get_response(const struct sandbox *sandbox)
{
    return sandbox->response;
}

bool sandbox_has_timed_out(const struct sandbox *sandbox)
{
    return sandbox->has_timed_out;
}

void sandbox_force_timeout(struct sandbox *sandbox)
{
    sandbox->has_timed_out = true;
    sandbox->cpu_deadline = sandbox->wall_deadline = 0;
}

const char *sandbox_get_error_message(const struct sandbox *sandbox)
{
    if (sandbox->has_timed_out)
        return "it takes too long; the limit is 1 s of CPU time, plus 2 s for each MB of the response";
    switch (sqlite3_errcode(sandbox->connection)) {
    case SQLITE_TOOBIG:
        return "it makes too large a value; the limit is 4 MiB, plus three times the size of the response";
    case SQLITE_NOMEM:
        return "it is too complex";
    default:
        return sqlite3_errmsg(sandbox->connection);
    }
}

const GRegex *sandbox_compile_regex(struct sandbox *sandbox, const char *pattern, GError **error)
{
    GRegex *regex = g_hash_table_lookup(sandbox->regex_cache, pattern);
    if (regex)
        return regex;
    g_autofree char *bounded = g_strconcat("(*LIMIT_MATCH=1000000)(*LIMIT_HEAP=16384)", pattern, nullptr);
    regex = g_regex_new(bounded, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY, 0, nullptr);
    if (!regex) {
        error_set(error, ERROR_INVALID, "'%.80s' is not a regular expression", pattern);
        return nullptr;
    }
    if (g_hash_table_size(sandbox->regex_cache) >= REGEX_CACHE_SIZE)
        g_hash_table_remove_all(sandbox->regex_cache);
    g_hash_table_insert(sandbox->regex_cache, g_strdup(pattern), regex);
    return regex;
}

json_t *sandbox_read_column(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return nullptr;
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    case SQLITE_BLOB:
        if (sqlite3_column_bytes(statement, column) == 1)
            return json_boolean(*(const char *)sqlite3_column_blob(statement, column));
        [[fallthrough]];
    default: {
        const char *text = (const char *)sqlite3_column_text(statement, column);
        if (!text || g_utf8_validate(text, -1, nullptr))
            return json_string_nocheck(text);
        g_autofree char *valid = g_utf8_make_valid(text, -1); /* JSON can escape an unpaired surrogate */
        return json_string_nocheck(valid);
    }
    }
}

/* Returns nullptr if the statement fails. */
static json_t *select_rows(sqlite3_stmt *statement, const char *text, size_t max_count)
{
    g_autoptr(json_t) rows = json_array();
    int status = sqlite3_bind_text(statement, 1, text, -1, SQLITE_STATIC);
    if (status != SQLITE_OK)
        return nullptr;
    while (json_array_size(rows) < max_count && (status = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *value = sandbox_read_column(statement, 0);
        json_array_append_new(rows, value ? value : json_null());
    }
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return status == SQLITE_ROW || status == SQLITE_DONE ? g_steal_pointer(&rows) : nullptr;
}

bool sandbox_is_json(struct sandbox *sandbox, const char *text)
{
    g_autoptr(json_t) rows = select_rows(sandbox->select_validity, text, 1);
    return json_integer_value(json_array_get(rows, 0));
}

static bool is_container(const char *text)
{
    return text && (*text == '[' || *text == '{');
}

json_t *sandbox_get_members(struct sandbox *sandbox, const char *text, size_t max_count)
{
    return is_container(text) ? select_rows(sandbox->select_members, text, max_count) : nullptr;
}

json_t *sandbox_to_array(struct sandbox *sandbox, const json_t *value)
{
    const char *text = json_string_value(value);
    json_t *array = is_container(text) ? select_rows(sandbox->select_values, text, SIZE_MAX) : nullptr;
    return array ? array : json_pack("[O*]", value);
}
