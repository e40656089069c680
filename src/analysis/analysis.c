#include "analysis/analysis.h"

#include "analysis/order.h"
#include "base/text.h"
#include "engine/engine.h"

constexpr int QUOTED_MAX_BYTES = 80;
constexpr int MAX_LISTED_VALUES = 20;

struct analysis *analysis_new(const struct method *method, const json_t *options, GError **error)
{
    json_t *valid_options = options_validate(method->options, options, error);
    if (!valid_options)
        return nullptr;
    struct analysis *analysis = g_new(struct analysis, 1);
    *analysis = (struct analysis){.method = method,
                                  .options = valid_options,
                                  .is_exact = true,
                                  .notes = json_array(),
                                  .metrics = json_object(),
                                  .group_descriptions = json_array(),
                                  .summary = json_array()};
    return analysis;
}

void analysis_read_model(struct analysis *analysis, const struct dataset *dataset, const struct engine *engine)
{
    const struct network *network = engine_get_network(engine);
    analysis->model_probabilities = g_new(double, dataset->node_count);
    for (node_t node = 0; node < dataset->node_count; node++) {
        node_t session_node = network_find(network, dataset_get_id(dataset, node));
        bool is_open = session_node != NO_NODE && node_is_open(&network->nodes[session_node]);
        analysis->model_probabilities[node] = is_open ? engine_get_probability(engine, session_node) : NAN;
    }
}

bool analysis_run(struct analysis *analysis, const struct dataset *dataset, struct stage stage, GError **error)
{
    if (!dataset->node_count)
        return error_set(error, ERROR_INVALID, "the graph has no nodes yet");
    analysis->dataset = dataset_ref(dataset);
    analysis->stage = stage;
    return analysis->method->run(analysis, error) && stage_report(stage, 1, error);
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis)
        return;
    dataset_unref(analysis->dataset);
    g_free(analysis->model_probabilities);
    g_free(analysis->rows);
    g_free(analysis->scores);
    g_free(analysis->groups);
    g_free(analysis->is_given);
    g_free(analysis->extra_values);
    g_clear_pointer(&analysis->classes, g_ptr_array_unref);
    g_clear_pointer(&analysis->terms, g_ptr_array_unref);
    g_clear_pointer(&analysis->sentences, g_ptr_array_unref);
    g_free(analysis->sampled_links);
    json_decref(analysis->options);
    json_decref(analysis->notes);
    json_decref(analysis->metrics);
    json_decref(analysis->group_descriptions);
    json_decref(analysis->summary);
    g_free(analysis);
}

void analysis_add_note(struct analysis *analysis, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(analysis->notes, json_vsprintf(format, arguments));
    va_end(arguments);
}

void analysis_set_metric(struct analysis *analysis, const char *name, double value)
{
    bool is_integer = fabs(value) < 0x1p53 && value == floor(value);
    json_object_set_new(analysis->metrics, name,
                        is_integer ? json_integer((json_int_t)value) : json_new_rounded(value));
}

void analysis_sort_rows(struct analysis *analysis, bool highest_first, const bool *excluded)
{
    uint32_t count = analysis->dataset->node_count;
    analysis->rows = order_sort_by_score(analysis->scores, count, highest_first);
    for (uint32_t i = 0; i < count; i++)
        if (!excluded || !excluded[analysis->rows[i]])
            analysis->rows[analysis->row_count++] = analysis->rows[i];
}

int analysis_find_class_column(const struct analysis *analysis, GError **error)
{
    return lookup_class_column(analysis->dataset, json_get_string(analysis->options, "column"), error);
}

bool analysis_select_nodes(const struct analysis *analysis, bool **selected, GError **error)
{
    const char *class_name = json_get_string(analysis->options, "class");
    *selected = nullptr;
    if (class_name) {
        int column = analysis_find_class_column(analysis, error);
        *selected = column < 0 ? nullptr : lookup_class_members(analysis->dataset, column, class_name, error);
        if (!*selected)
            return false;
    }
    size_t index;
    json_t *id;
    json_array_foreach (json_object_get(analysis->options, "node"), index, id) {
        node_t node = lookup_node(analysis->dataset, json_string_value(id), error);
        if (node == NO_NODE)
            return false;
        if (!*selected)
            *selected = g_new0(bool, analysis->dataset->node_count);
        (*selected)[node] = true;
    }
    return true;
}

node_t lookup_node(const struct dataset *dataset, const char *id, GError **error)
{
    node_t node = dataset_find(dataset, id);
    if (node == NO_NODE) {
        g_autofree char *quoted = text_to_single_line(id, QUOTED_MAX_BYTES);
        error_set(error, ERROR_INVALID, "the graph has no node \"%s\"", quoted);
    }
    return node;
}

/* Prefers LABEL_COLUMN only if it holds session labels: in other graphs it often holds display names. */
static const char *get_default_class_column(const struct dataset *dataset)
{
    int column = dataset_find_column(dataset, LABEL_COLUMN);
    if (column < 0)
        return "class";
    for (node_t node = 0; node < dataset->node_count; node++) {
        const char *cell = dataset_get_cell(dataset, node, column);
        if (cell && !g_strv_contains(STRING_LIST("target", "other"), cell))
            return dataset_find_column(dataset, "class") >= 0 ? "class" : LABEL_COLUMN;
    }
    return LABEL_COLUMN;
}

int lookup_class_column(const struct dataset *dataset, const char *name, GError **error)
{
    if (!name || !*name)
        name = get_default_class_column(dataset);
    int column = dataset_find_column(dataset, name);
    if (column >= 0)
        return column;
    if (!dataset->columns->len) {
        error_set(error, ERROR_INVALID,
                  "this needs the nodes' classes, but the graph's nodes have no attributes; "
                  "add a node table with the columns id and class");
        return -1;
    }
    g_autofree const char **names = g_new0(const char *, dataset->columns->len + 1);
    memcpy(names, dataset->columns->pdata, dataset->columns->len * sizeof *names);
    error_set_unknown(error, "column", name, names);
    return -1;
}

static void set_unknown_class_error(const struct dataset *dataset, int column, const char *value, GError **error)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (node_t node = 0; node < dataset->node_count && values->len < MAX_LISTED_VALUES; node++) {
        const char *cell = dataset_get_cell(dataset, node, column);
        g_autofree char *first_value = cell ? text_to_single_line(cell, QUOTED_MAX_BYTES) : nullptr;
        if (first_value &&
            !g_ptr_array_find_with_equal_func(values, g_strdelimit(first_value, "|", '\0'), g_str_equal, nullptr))
            g_ptr_array_add(values, g_steal_pointer(&first_value));
    }
    g_ptr_array_add(values, nullptr);
    g_autofree char *value_list = g_strjoinv(", ", (char **)values->pdata),
                    *quoted = text_to_single_line(value, QUOTED_MAX_BYTES);
    error_set(error, ERROR_INVALID, "no node has \"%s\" as its %s; %s%s", quoted,
              (const char *)dataset->columns->pdata[column], *value_list ? "values include " : "that column is empty",
              value_list);
}

bool *lookup_class_members(const struct dataset *dataset, int column, const char *value, GError **error)
{
    g_autofree bool *members = g_new(bool, dataset->node_count);
    bool has_member = false;
    for (node_t node = 0; node < dataset->node_count; node++) {
        members[node] = dataset_cell_contains(dataset, node, column, value);
        has_member |= members[node];
    }
    if (has_member)
        return g_steal_pointer(&members);
    set_unknown_class_error(dataset, column, value, error);
    return nullptr;
}
