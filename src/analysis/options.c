#include "analysis/options.h"

#include "analysis/paths.h"

const struct method_option option_directed = {"directed", OPTION_BOOLEAN, "Follow links only the way they point"};
const struct method_option option_random_seed = {
    "random_seed", OPTION_INTEGER, "The same seed gives the same result", 1, 0, 0x1p53 - 1};
const struct method_option option_column = {"column", OPTION_TEXT,
                                            "The attribute that holds the classes (default: label, or else class)"};
const struct method_option option_exact_up_to = {
    "exact_up_to", OPTION_INTEGER, "Estimate on graphs of more nodes than this", PATHS_EXACT_MAX_NODES, 0, UINT32_MAX};

static json_t *get_default_value(const struct method_option *option)
{
    if (option->type == OPTION_BOOLEAN)
        return json_false();
    if (option->type == OPTION_CHOICE)
        return json_string(option->choices[0]);
    if (option->type > OPTION_NUMBER || option->default_value < option->min)
        return json_null();
    return option->type == OPTION_INTEGER ? json_integer((json_int_t)option->default_value)
                                          : json_real(option->default_value);
}

static bool validate_list(json_t *values, const struct method_option *option, GError **error)
{
    json_t *value = json_object_get(values, option->name);
    if (json_is_string(value))
        json_object_set_new(values, option->name, json_pack("[O]", value));
    else if (json_is_array(value) && !json_array_size(value))
        json_object_del(values, option->name);
    return field_read_strings(values, "options", option->name, option->type == OPTION_NODE ? 1 : OPTION_MAX_ITEMS,
                              ID_MAX_BYTES, &value, error);
}

static bool validate_option(json_t *values, const struct method_option *option, GError **error)
{
    switch (option->type) {
    case OPTION_BOOLEAN:
        return field_read_boolean(values, "options", option->name, &(bool){false}, error);
    case OPTION_INTEGER:
        return field_read_integer(values, "options", option->name, (int64_t)option->min, (int64_t)option->max,
                                  &(int64_t){0}, error);
    case OPTION_NUMBER:
        return field_read_number(values, "options", option->name, option->min, option->max, &(double){0}, error);
    case OPTION_TEXT:
        return field_read_string(values, "options", option->name, ID_MAX_BYTES, &(const char *){nullptr}, error);
    case OPTION_CHOICE:
        return field_read_choice(values, "options", option->name, option->choices, &(int){0}, error);
    default:
        return validate_list(values, option, error);
    }
}

json_t *options_validate(const struct method_option *const *options, const json_t *input, GError **error)
{
    g_autoptr(json_t) values = input && !json_is_null(input) ? json_deep_copy(input) : json_object();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; options[i]; i++)
        g_ptr_array_add(names, (void *)options[i]->name);
    g_ptr_array_add(names, nullptr);
    if (!fields_check_keys(values, "options", (const char *const *)names->pdata, error))
        return nullptr;
    for (; *options; options++) {
        const char *name = (*options)->name;
        if (!validate_option(values, *options, error) ||
            ((*options)->required && !field_require_key(values, "options", name, error)))
            return nullptr;
        if (!json_object_get(values, name) || json_is_null(json_object_get(values, name)))
            json_object_set_new(values, name, get_default_value(*options));
        if (json_is_null(json_object_get(values, name)))
            json_object_del(values, name);
    }
    return g_steal_pointer(&values);
}

json_t *option_to_json(const struct method_option *option)
{
    static const char *const type_names[] = {"boolean", "integer", "number", "text",
                                             "choice",  "node",    "nodes",  "words"};
    json_t *object = json_pack("{ss ss ss sb so}", "name", option->name, "type", type_names[option->type], "summary",
                               option->summary, "required", option->required, "default", get_default_value(option));
    if (option->type == OPTION_INTEGER || option->type == OPTION_NUMBER) {
        bool is_integer = option->type == OPTION_INTEGER;
        json_object_set_new(object, "min", is_integer ? json_integer((json_int_t)option->min) : json_real(option->min));
        json_object_set_new(object, "max", is_integer ? json_integer((json_int_t)option->max) : json_real(option->max));
    }
    if (option->choices) {
        json_t *choices = json_array();
        for (const char *const *choice = option->choices; *choice; choice++)
            json_array_append_new(choices, json_string(*choice));
        json_object_set_new(object, "choices", choices);
    }
    return object;
}

double options_get_number(const json_t *options, const char *name)
{
    return json_number_value(json_object_get(options, name));
}

bool options_get_flag(const json_t *options, const char *name)
{
    return json_is_true(json_object_get(options, name));
}
