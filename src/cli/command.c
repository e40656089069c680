#include "cli/command.h"

#include <math.h>

#include "base/near_miss.h"

/* Adds a suggestion to GLib's message "Unknown option --NAME[=VALUE]". */
static void suggest_option(const GOptionEntry *options, GError **error)
{
    if (!error || !g_error_matches(*error, G_OPTION_ERROR, G_OPTION_ERROR_UNKNOWN_OPTION))
        return;
    const char *flag = strstr((*error)->message, "--");
    g_autofree char *name = flag ? g_strndup(flag + 2, strcspn(flag + 2, "=")) : g_strdup("");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; options && options->long_name; options++)
        g_ptr_array_add(names, (char *)options->long_name);
    g_ptr_array_add(names, nullptr);
    const char *suggestion = find_near_miss(name, (const char **)names->pdata);
    g_autoptr(GError) cause = g_steal_pointer(error);
    if (suggestion)
        error_set(error, ERROR_INVALID, "%s; did you mean --%s?", cause->message, suggestion);
    else
        error_set(error, ERROR_INVALID, "%s; see %s --help", cause->message, g_get_prgname());
}

bool command_parse_options(const struct command *command, const GOptionEntry *options, int min_arguments,
                           int max_arguments, int *argc, char ***argv, GError **error)
{
    g_autofree char *program = g_strconcat("spoor ", command->name, nullptr);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, command->description);
    if (options) {
        g_option_context_set_main_group(context, g_option_group_new("", "", "", command->callback_data, nullptr));
        g_option_context_add_main_entries(context, options, nullptr);
    }
    if (!g_option_context_parse(context, argc, argv, error)) {
        suggest_option(options, error);
        return false;
    }
    /* GLib keeps the "--" that precedes an argument such as "-1". */
    for (int i = 1; i < *argc; i++) {
        if (g_str_equal((*argv)[i], "--")) {
            memmove(*argv + i, *argv + i + 1, ((*argc)-- - i) * sizeof **argv);
            break;
        }
    }
    if (*argc - 1 < min_arguments || *argc - 1 > max_arguments)
        return error_set(error, ERROR_INVALID, "usage: %s %s (see --help)", program, command->arguments);
    return true;
}

GOptionEntry *concatenate_options(const GOptionEntry *first, const GOptionEntry *second)
{
    GArray *entries = g_array_sized_new(TRUE, TRUE, sizeof(GOptionEntry), 1);
    for (; first && first->long_name; first++)
        g_array_append_vals(entries, first, 1);
    for (; second && second->long_name; second++)
        g_array_append_vals(entries, second, 1);
    return (GOptionEntry *)g_array_free(entries, FALSE);
}

json_t *parse_comma_list(const char *text)
{
    if (!text)
        return nullptr;
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    json_t *list = json_array();
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item))
            json_array_append_new(list, json_string(*item));
    return list;
}

json_t *parse_scalar(const char *text)
{
    if (!text)
        return nullptr;
    if (g_strv_contains(STRING_LIST("true", "false"), text))
        return json_boolean(*text == 't');
    gint64 integer;
    if (g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &integer, nullptr))
        return json_integer(integer);
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end == text || *end || !isfinite(number) ? json_string(text) : json_real(number);
}
