#include "source/definition/expressions.h"

#include "base/static_regex.h"
#include "source/definition/ini.h"

struct expression_set {
    struct sandbox *sandbox;
    json_t *entries;
    sqlite3_stmt *statement; /* nullptr without entries */
};

#define QUOTED "'[^']*+'"
#define PATH_STEP "\\.(?:\\w|-(?!>))++|\\.\"[^\"']*+\"|\\[(?:\\d+|#-\\d+|\\*)\\]"

static void append_single_path(GString *sql, const char *path)
{
    g_string_append_printf(sql,
                           "(CASE json_type(:json, '%s') WHEN 'integer' THEN exact_integer(:json -> '%s') "
                           "ELSE :json ->> '%s' END)",
                           path, path, path);
}

/* `steps` is a path split at each [*]. A member without the subpath yields null, so parallel lists stay aligned. */
static void append_list_path(GString *sql, char **steps)
{
    unsigned last = g_strv_length(steps) - 1;
    g_autoptr(GString) tables = g_string_new(nullptr), value = g_string_new(nullptr);
    g_string_printf(value, ":json -> '%s'", steps[0]);
    for (unsigned i = 1; i <= last; i++) {
        g_string_append_printf(tables, "%s json_each(%s) AS each%u", i > 1 ? "," : "", value->str, i);
        if (*steps[i] || i < last)
            g_string_printf(value, "iif(each%u.atom IS NULL, each%u.value -> '$%s', NULL)", i, i, steps[i]);
        else
            g_string_printf(value, "each%u.value", i);
    }
    g_string_append_printf(sql, "iif(json_type(:json, '%s') IN ('array', 'object'), ", steps[0]);
    if (last == 1 && !*steps[1])
        g_string_append_printf(sql, ":json -> '%s', NULL)", steps[0]);
    else
        g_string_append_printf(sql, "(SELECT json_group_array(%s) FROM%s), NULL)", value->str, tables->str);
}

static gboolean expand_path(const GMatchInfo *match, GString *sql, gpointer data)
{
    g_autofree char *token = g_match_info_fetch(match, 0);
    g_auto(GStrv) steps = g_strsplit(token, "[*]", -1);
    if (*token != '$')
        g_string_append(sql, token);
    else if (steps[1])
        append_list_path(sql, steps);
    else
        append_single_path(sql, token);
    return FALSE;
}

static void append_column(GString *sql, const char *key, const json_t *entry)
{
    static GRegex *paths, *single_path;
    const char *text = ini_entry_get_text(entry);
    g_autofree char *expanded = g_regex_replace_eval(compile_regex_once(&paths, QUOTED "|\\$(?:" PATH_STEP ")*+", 0),
                                                     text, -1, 0, 0, expand_path, nullptr, nullptr);
    g_string_append(sql, sql->len ? ", " : "SELECT ");
    /* SQL has no booleans, so an attribute that is a plain path passes one as a blob. */
    if (g_str_has_prefix(key, "attr.") && !strchr(text, '*') &&
        g_regex_match(compile_regex_once(&single_path, "^\\$(?:" PATH_STEP ")*+$", 0), text, 0, nullptr))
        g_string_append_printf(sql,
                               "CASE json_type(:json, '%s') WHEN 'true' THEN x'01' WHEN 'false' THEN x'00' ELSE %s END",
                               text, expanded);
    else
        g_string_append_printf(sql, "(%s)", expanded ? expanded : "");
}

/* Returns nullptr and sets *message unless the SQL is one statement with a column for each entry. */
static sqlite3_stmt *prepare_statement(struct sandbox *sandbox, const json_t *entries, const char **message)
{
    g_autoptr(GString) sql = g_string_new(nullptr);
    const char *key, *remainder;
    json_t *entry;
    json_object_foreach ((json_t *)entries, key, entry)
        append_column(sql, key, entry);
    sqlite3_stmt *statement = nullptr;
    if (sqlite3_prepare_v2(sandbox_get_connection(sandbox), sql->str, -1, &statement, &remainder) != SQLITE_OK) {
        *message = sandbox_get_error_message(sandbox);
        return nullptr;
    }
    if (!*remainder && (size_t)sqlite3_column_count(statement) == json_object_size(entries))
        return statement;
    sqlite3_finalize(statement);
    *message = "it must be a single expression";
    return nullptr;
}

static const char *get_error_hint(const char *message)
{
    if (g_str_has_prefix(message, "no such column"))
        return "; a path starts with $. and a variable with a colon, and text stands in single quotes";
    return g_str_has_suffix(message, "not authorized") ? "; recursion and tables are not allowed" : "";
}

/* The name of a variable that is not allowed, or nullptr. */
static const char *find_unknown_variable(sqlite3_stmt *statement, const char *const *variable_names)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i);
        if (!name || *name != ':')
            return name ? name : "?";
        if (!g_strv_contains(STRING_LIST("json", "reply"), name + 1) && !g_strv_contains(variable_names, name + 1))
            return name + 1;
    }
    return nullptr;
}

/* Compiles each entry separately, to find the one that made the combined statement fail. */
static void report_compile_error(const struct expression_set *set, const char *const *variable_names, GError **error)
{
    const char *key, *message;
    json_t *entry;
    json_object_foreach (set->entries, key, entry) {
        g_autoptr(json_t) single_entry = json_pack("{sO}", key, entry);
        sqlite3_stmt *statement = prepare_statement(set->sandbox, single_entry, &message);
        if (!statement) {
            ini_entry_set_error(error, entry, "%s%s", *ini_entry_get_text(entry) ? message : "it is empty",
                                get_error_hint(message));
            return;
        }
        const char *unknown = find_unknown_variable(statement, variable_names);
        if (unknown) {
            error_set_unknown(error, "variable", unknown, variable_names);
            g_prefix_error(error, "%s: ", ini_entry_get_location(entry));
        }
        sqlite3_finalize(statement);
        if (unknown)
            return;
    }
    entry = json_object_iter_value(json_object_iter(set->entries));
    ini_entry_set_error(error, entry, "this and the expressions beside it are too complex together");
}

struct expression_set *expression_set_new(struct sandbox *sandbox, const json_t *entries,
                                          const char *const *variable_names, GError **error)
{
    struct expression_set *set = g_new0(struct expression_set, 1);
    set->sandbox = sandbox;
    set->entries = json_copy((json_t *)entries);
    if (!json_object_size(entries))
        return set;
    const char *message;
    set->statement = prepare_statement(sandbox, entries, &message);
    if (set->statement && !find_unknown_variable(set->statement, variable_names))
        return set;
    report_compile_error(set, variable_names, error);
    expression_set_free(set);
    return nullptr;
}

void expression_set_free(struct expression_set *set)
{
    if (!set)
        return;
    sqlite3_finalize(set->statement);
    json_decref(set->entries);
    g_free(set);
}

bool expression_set_has_key(const struct expression_set *set, const char *key)
{
    return json_object_get(set->entries, key);
}

bool expression_set_uses_variable(const struct expression_set *set, const char *name)
{
    g_autofree char *parameter = g_strconcat(":", name, nullptr);
    return set->statement && sqlite3_bind_parameter_index(set->statement, parameter);
}

static void bind_value(sqlite3_stmt *statement, int index, const json_t *value)
{
    if (json_is_string(value))
        sqlite3_bind_text(statement, index, json_string_value(value), -1, SQLITE_STATIC);
    else if (json_is_integer(value) || json_is_boolean(value))
        sqlite3_bind_int64(statement, index, json_is_true(value) ? 1 : json_integer_value(value));
    else if (json_is_real(value))
        sqlite3_bind_double(statement, index, json_real_value(value));
    else if (value && !json_is_null(value))
        sqlite3_bind_text(statement, index, json_to_text(value), -1, g_free);
}

static bool execute_statement(sqlite3_stmt *statement, const struct expression_scope *scope)
{
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i) + 1;
        const json_t *value = json_object_get(scope->options, name);
        if (g_str_equal(name, "json") || g_str_equal(name, "reply"))
            sqlite3_bind_text(statement, i, *name == 'j' ? scope->json : scope->response_json, -1, SQLITE_STATIC);
        else
            bind_value(statement, i, value ? value : json_object_get(scope->variables, name));
    }
    return sqlite3_step(statement) == SQLITE_ROW;
}

/* Evaluates each entry separately, to find the one that failed. After a timeout this needs a new time limit. */
static void report_evaluation_error(const struct expression_set *set, const struct expression_scope *scope,
                                    GError **error)
{
    struct sandbox *sandbox = set->sandbox;
    g_autofree char *message = g_strdup(sandbox_get_error_message(sandbox));
    bool has_timed_out = sandbox_has_timed_out(sandbox);
    const char *key, *unused;
    json_t *entry, *failing_entry = json_object_iter_value(json_object_iter(set->entries));
    if (has_timed_out)
        sandbox_begin(sandbox, sandbox_get_response(sandbox));
    json_object_foreach (json_object_size(set->entries) > 1 ? set->entries : nullptr, key, entry) {
        g_autoptr(json_t) single_entry = json_pack("{sO}", key, entry);
        sqlite3_stmt *statement = prepare_statement(sandbox, single_entry, &unused);
        bool has_failed = statement && !execute_statement(statement, scope);
        sqlite3_finalize(statement);
        if (has_failed) {
            failing_entry = entry;
            break;
        }
    }
    if (has_timed_out)
        sandbox_force_timeout(sandbox);
    ini_entry_set_error(error, failing_entry, "%s", message);
}

json_t *expression_set_evaluate(const struct expression_set *set, const struct expression_scope *scope, GError **error)
{
    if (!set->statement)
        return json_object();
    json_t *values = execute_statement(set->statement, scope) ? json_object() : nullptr;
    if (values) {
        const char *key;
        json_t *entry;
        int column = 0;
        json_object_foreach (set->entries, key, entry)
            json_object_set_new_nocheck(values, key, sandbox_read_column(set->statement, column++));
    } else if (error) {
        report_evaluation_error(set, scope, error);
    }
    sqlite3_reset(set->statement);
    sqlite3_clear_bindings(set->statement);
    return values;
}

bool expression_is_true(const json_t *values, const char *key)
{
    const json_t *value = json_object_get(values, key);
    return json_is_string(value) ? json_string_length(value) > 0 : json_number_value(value) != 0;
}

static void append_placeholder(GString *sql, const char *placeholder, const char *text_before)
{
    bool keeps_slashes = *placeholder == '+';
    placeholder += keeps_slashes;
    if (g_str_equal(placeholder, "ids*")) {
        const char *key = text_before + strlen(text_before);
        while (key > text_before && !strchr("?&", key[-1]))
            key--;
        g_string_append_printf(sql, " || encode_each(:ids, '&%s')", key);
    } else if (g_str_equal(placeholder, "ids")) {
        g_string_append(sql, " || encode_each(:ids, ',')");
    } else {
        bool is_name = !placeholder[strspn(placeholder, "abcdefghijklmnopqrstuvwxyz0123456789_")];
        g_string_append_printf(sql, " || ifnull(encode((%s%s), '%s'), '" NULL_VALUE_MARKER "')", is_name ? ":" : "",
                               placeholder, keeps_slashes ? ":/" : ":");
    }
}

static json_t *compile_template(const json_t *entry, GError **error)
{
    static GRegex *placeholders;
    g_auto(GStrv) parts = g_regex_split(compile_regex_once(&placeholders, "\\{((?:" QUOTED "|[^'{}])++)\\}", 0),
                                        ini_entry_get_text(entry), 0);
    g_autoptr(GString) sql = g_string_new("''");
    for (char **part = parts; part && *part; part += part[1] ? 2 : 1) {
        if (strpbrk(*part, "{}")) {
            ini_entry_set_error(error, entry, "a brace is unmatched, or a pair of braces is empty");
            return nullptr;
        }
        /* Spaces come from continuation lines. */
        g_auto(GStrv) fragments = g_strsplit(*part, " ", -1);
        g_autofree char *text = g_strjoinv("", fragments);
        g_autofree char *literal = g_uri_escape_string(text, "!$&()*+,/:;=?@%", FALSE);
        g_string_append_printf(sql, " || '%s'", literal);
        if (part[1])
            append_placeholder(sql, part[1], literal);
    }
    return ini_entry_replace_text(entry, sql->str);
}

bool expression_add_template(json_t *entries, const json_t *section, const char *key, GError **error)
{
    const json_t *entry = json_object_get(section, key);
    return !entry || !json_object_set_new(entries, key, compile_template(entry, error));
}
