#include "source/definition/options.h"

#include "base/text.h"
#include "source/definition/ini.h"
#include "source/definition/keys.h"
#include "source/source.h"

constexpr size_t TEXT_MAX_BYTES = 2000;
constexpr size_t QUOTE_MAX_BYTES = 60;

static const char *const reserved_variables[] = {"id",       "ids",    "page",    "found", "seen",
                                                 "next",     "count",  "query",   "limit", "text",
                                                 "by_title", "status", "contact", "base",  nullptr};
/* An option may have one of these names, and then shadows the variable. */
static const char *const shadowable_variables[] = {"has_secret", "plain_words", "published_from", "published_to",
                                                   nullptr};

/* Takes ownership of `default_value`, which may be nullptr. */
static json_t *add_option(json_t *options, const char *name, const char *title, const char *type, json_t *default_value,
                          bool is_advanced)
{
    json_t *option = json_pack("{ssssssso?sbsb}", "name", name, "title", title, "type", type, "default", default_value,
                               "required", false, "advanced", is_advanced);
    json_array_append_new(options, option);
    return option;
}

static bool has_option(const json_t *options, const char *name)
{
    for (size_t i = 0; i < json_array_size(options); i++)
        if (g_str_equal(json_get_string(json_array_get(options, i), "name"), name))
            return true;
    return false;
}

static bool has_direction(const json_t *document, const char *direction)
{
    const char *name;
    json_t *section;
    json_object_foreach ((json_t *)document, name, section)
        if (ini_match_section(name, direction, nullptr) || json_object_get(section, direction))
            return true;
    return false;
}

static const char *get_source_text(const json_t *document, const char *key, const char *default_text)
{
    const char *text = ini_get_text(json_object_get(document, "source"), key);
    return text ? text : default_text;
}

static bool add_direction_option(json_t *options, const json_t *document, GError **error)
{
    bool has_out = has_direction(document, "out"), has_in = has_direction(document, "in");
    if (!has_out && !has_in)
        return error_set(
            error, ERROR_INVALID,
            "the definition gives no links: add the key out or in to a record, or a section [out] or [in]");
    const char *const names[] = {"out", "in", "both"}, *allowed[G_N_ELEMENTS(names) + 1] = {0};
    const char *titles[] = {get_source_text(document, "out_title", "outgoing links"),
                            get_source_text(document, "in_title", "incoming links"), nullptr};
    g_autofree char *both = g_strdup_printf("%s and %s", titles[0], titles[1]);
    titles[2] = both;

    g_autoptr(json_t) choices = json_array();
    const char *default_choice = nullptr;
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (((bool[]){has_out, has_in, has_out && has_in})[i]) {
            default_choice = allowed[json_array_size(choices)] = names[i];
            json_array_append_new(choices, json_pack("{ssss}", "value", names[i], "title", titles[i]));
        }
    }
    if (!ini_read_choice(json_object_get(document, "source"), "direction", allowed, &default_choice, error))
        return false;
    json_t *option =
        add_option(options, "direction", "Follow", "choice", json_string(default_choice), !(has_out && has_in));
    json_object_set(option, "choices", choices);
    return true;
}

static void set_range(json_t *option, int64_t min, int64_t max)
{
    json_object_set_new(option, "min", json_integer(min));
    json_object_set_new(option, "max", json_integer(max));
}

static GRegex *compile_anchored_regex(const char *pattern)
{
    g_autofree char *anchored = g_strdup_printf("(*LIMIT_MATCH=100000)^(?:%s)\\z", pattern);
    return g_regex_new(anchored, G_REGEX_CASELESS, 0, nullptr);
}

static bool check_text(const json_t *option, const json_t *spec, const char *name, GError **error)
{
    const char *text = nullptr, *pattern = json_get_string(option, "pattern");
    g_autofree char *digits =
        json_is_integer(json_object_get(spec, name)) ? json_to_text(json_object_get(spec, name)) : nullptr;
    if (digits)
        text = digits;
    else if (!field_read_string(spec, "source", name, TEXT_MAX_BYTES, &text, error))
        return false;
    g_autofree char *quoted = text ? text_to_single_line(text, QUOTE_MAX_BYTES) : nullptr;
    if (text && g_str_equal(json_get_string(option, "type"), "url")) {
        g_autofree char *origin = url_get_origin(text);
        return (origin && !strpbrk(text, "?# ")) ||
               error_set(error, ERROR_INVALID,
                         "source.%s must be an http or https address without user, query or fragment, not \"%s\"", name,
                         quoted);
    }
    g_autoptr(GRegex) regex = text && pattern ? compile_anchored_regex(pattern) : nullptr;
    const char *example = json_get_string(option, "default");
    return !regex || g_regex_match(regex, text, 0, nullptr) ||
           error_set(error, ERROR_INVALID, "source.%s must be like \"%s\", not \"%s\"", name,
                     example ? example : pattern, quoted);
}

static bool check_value(const json_t *option, const json_t *spec, GError **error)
{
    const char *name = json_get_string(option, "name"), *type = json_get_string(option, "type");
    if (g_str_equal(type, "integer"))
        return field_read_integer(spec, "source", name, json_integer_value(json_object_get(option, "min")),
                                  json_integer_value(json_object_get(option, "max")), &(int64_t){0}, error);
    if (g_str_equal(type, "boolean"))
        return field_read_boolean(spec, "source", name, &(bool){false}, error);
    if (!g_str_equal(type, "choice"))
        return check_text(option, spec, name, error);
    const json_t *choices = json_object_get(option, "choices");
    g_autofree const char **values = g_new0(const char *, json_array_size(choices) + 1);
    for (size_t i = 0; i < json_array_size(choices); i++)
        values[i] = json_get_string(json_array_get(choices, i), "value");
    return field_read_choice(spec, "source", name, values, &(int){0}, error);
}

static bool read_integer_option(json_t *option, const json_t *section, GError **error)
{
    int64_t min = 0, max = INT32_MAX, default_value = 0;
    if (!ini_read_integer(section, "min", INT32_MIN, INT32_MAX, &min, error) ||
        !ini_read_integer(section, "max", min, INT32_MAX, &max, error) ||
        !ini_read_integer(section, "default", min, max, &default_value, error))
        return false;
    set_range(option, min, max);
    if (ini_get_text(section, "default"))
        json_object_set_new(option, "default", json_integer(default_value));
    return true;
}

static bool read_choice_option(json_t *option, const json_t *section, const char *name, GError **error)
{
    const char *text = ini_get_text(section, "choices");
    if (!text || !*text)
        return error_set(error, ERROR_INVALID, "[option %s] needs choices, with commas between them", name);
    g_auto(GStrv) values = g_strsplit(text, ",", -1);
    json_t *choices = json_array();
    json_object_set_new(option, "choices", choices);
    for (char **value = values; *value; value++)
        json_array_append_new(choices, json_pack("{ssss}", "value", g_strstrip(*value), "title", *value));
    const char *default_choice = values[0];
    return ini_read_choice(section, "default", (const char *const *)values, &default_choice, error) &&
           !json_object_set_new(option, "default", json_string(default_choice));
}

static bool read_text_option(json_t *option, const json_t *section, GError **error)
{
    const char *pattern = ini_get_text(section, "pattern");
    g_autoptr(GRegex) regex = pattern ? compile_anchored_regex(pattern) : nullptr;
    if (pattern && !regex)
        return ini_entry_set_error(error, json_object_get(section, "pattern"), "this is not a regular expression");
    json_object_set_new(option, "pattern", json_string(pattern));
    json_object_set_new(option, "default", json_string(ini_get_text(section, "default")));
    return true;
}

static bool read_option(json_t *options, const char *name, const json_t *section, GError **error)
{
    if (!keys_is_identifier(name, '_') ||
        g_strv_contains(STRING_LIST("type", "per_host", "blind", "timeout_ms", "json", "reply"), name) ||
        g_strv_contains(reserved_variables, name) || has_option(options, name))
        return error_set(error, ERROR_INVALID,
                         "[option %s] needs a name of letters, digits and _ that no variable or shared key has", name);
    const char *type = ini_get_text(section, "choices") ? "choice" : "text", *title = ini_get_text(section, "title");
    static const char *const types[] = {"text", "choice", "integer", "boolean", nullptr};
    bool is_advanced = false, is_enabled = false;
    if (!keys_check(section, KEYS_OPTION, error) || !ini_read_choice(section, "type", types, &type, error) ||
        !ini_read_boolean(section, "advanced", &is_advanced, error))
        return false;
    json_t *option = add_option(options, name, title ? title : name, type, nullptr, is_advanced);
    bool ok = g_str_equal(type, "integer")  ? read_integer_option(option, section, error)
              : g_str_equal(type, "choice") ? read_choice_option(option, section, name, error)
              : g_str_equal(type, "text")   ? read_text_option(option, section, error)
                                            : ini_read_boolean(section, "default", &is_enabled, error) &&
                                                  !json_object_set_new(option, "default", json_boolean(is_enabled));
    json_object_set_new(option, "required", json_boolean(json_is_null(json_object_get(option, "default"))));
    return ok;
}

char *options_get_url_name(const char *service_label)
{
    return service_label ? g_strconcat(service_label, "_url", nullptr) : g_strdup("url");
}

static void add_url_option(json_t *options, const char *service_label)
{
    g_autofree char *name = options_get_url_name(service_label);
    g_autofree char *title = g_strconcat("Another address of ", service_label ? service_label : "the service", nullptr);
    add_option(options, name, title, "url", nullptr, true);
}

json_t *options_read(const json_t *document, GError **error)
{
    g_autoptr(json_t) options = json_array();
    int64_t max_pages = 0;
    if (!add_direction_option(options, document, error) ||
        !ini_read_integer(json_object_get(document, "source"), "max_pages", 1, LIST_MAX_PAGES, &max_pages, error))
        return nullptr;
    set_range(add_option(options, "max_pages", "Most pages of one list", "integer",
                         max_pages ? json_integer(max_pages) : nullptr, true),
              1, LIST_MAX_PAGES);
    add_url_option(options, nullptr);
    const char *name, *label;
    json_t *section;
    json_object_foreach ((json_t *)document, name, section)
        if (ini_match_section(name, "service", &label))
            add_url_option(options, label);
    json_object_foreach ((json_t *)document, name, section)
        if (ini_match_section(name, "option", &label) && !read_option(options, label, section, error))
            return nullptr;
    return g_steal_pointer(&options);
}

static void add_option_names(GStrvBuilder *builder, const json_t *options)
{
    for (size_t i = 0; i < json_array_size(options); i++)
        g_strv_builder_add(builder, json_get_string(json_array_get(options, i), "name"));
}

GStrv options_list_variable_names(const json_t *options)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)reserved_variables);
    g_strv_builder_addv(builder, (const char **)shadowable_variables);
    add_option_names(builder, options);
    return g_strv_builder_end(builder);
}

json_t *options_resolve(const json_t *options, const json_t *spec, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, SOURCE_KEYS, nullptr);
    add_option_names(builder, options);
    g_auto(GStrv) keys = g_strv_builder_end(builder);
    if (json_is_object(spec) && !fields_check_keys(spec, "source", (const char *const *)keys, error))
        return nullptr;

    g_autoptr(json_t) values = json_object();
    size_t index;
    json_t *option;
    json_array_foreach (options, index, option) {
        const char *name = json_get_string(option, "name");
        if ((json_is_true(json_object_get(option, "required")) && !field_require_key(spec, "source", name, error)) ||
            !check_value(option, spec, error))
            return nullptr;
        const json_t *value = json_object_get(spec, name);
        json_object_set_new(values, name,
                            json_is_real(value)             ? json_integer((json_int_t)json_real_value(value))
                            : value && !json_is_null(value) ? json_deep_copy(value)
                                                            : json_deep_copy(json_object_get(option, "default")));
    }
    return g_steal_pointer(&values);
}
