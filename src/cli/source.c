/* spoor source: lists sources, manages definitions, and tries them out. */
#include "base/text.h"
#include "cli/client.h"

constexpr size_t LINE_MAX_BYTES = 160;
constexpr size_t TEXT_MAX_BYTES = 600;
constexpr size_t URL_DISPLAY_BYTES = 4096;
constexpr size_t PRINTED_LINKS_MAX = 20;
constexpr size_t FILE_MAX_BYTES = 1 << 20;

/* Prints any JSON value, without the control characters that crawled text may have. */
static void print_value(const char *prefix, const json_t *value, size_t max_bytes)
{
    if (!value || json_is_null(value))
        return;
    g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value)) : json_to_text(value);
    g_autofree char *line = text_to_single_line(text, max_bytes);
    printf("%s%s", prefix, line);
}

static void print_key(const char *prefix, const json_t *object, const char *key)
{
    print_value(prefix, json_object_get(object, key), LINE_MAX_BYTES);
}

static void print_usage(const json_t *response)
{
    print_key("Spent: requests ", json_object_get(response, "spent"), "requests");
    print_key(", credits ", json_object_get(response, "spent"), "credits");
    putchar('\n');
}

static void print_list(const json_t *response)
{
    size_t index;
    json_t *source;
    json_array_foreach (json_object_get(response, "sources"), index, source) {
        printf("%-18s %-9s", json_get_string(source, "name"), json_get_string(source, "origin"));
        print_key(" ", source, "summary");
        putchar('\n');
    }
}

static void print_definition(const json_t *response)
{
    const char *text = json_get_string(response, "definition");
    g_auto(GStrv) lines = g_strsplit(text ? text : "# This source is built in.\n", "\n", -1);
    for (char **line = lines; *line && (**line || line[1]); line++) {
        g_autofree char *printable = text_to_single_line(*line, FILE_MAX_BYTES);
        puts(printable);
    }
}

static void print_added(const json_t *response)
{
    print_key("Added ", response, "name");
    putchar('\n');
}

/* Results of a search, or resolved seeds. */
static void print_nodes(const json_t *response)
{
    const json_t *seeds = json_object_get(response, "seeds");
    size_t index;
    json_t *node;
    json_array_foreach (seeds ? seeds : json_object_get(response, "nodes"), index, node) {
        print_key("", node, "state");
        print_key(seeds ? "\t" : "", node, json_get_string(node, "id") ? "id" : "pasted");
        print_key("\t", node,
                  json_get_string(node, "reason")  ? "reason"
                  : json_get_string(node, "title") ? "title"
                                                   : "text");
        putchar('\n');
    }
    print_usage(response);
}

static gboolean shows_responses;

static void print_request(const json_t *request)
{
    print_key("", request, "method");
    print_value(" ", json_object_get(request, "url"), URL_DISPLAY_BYTES);
    print_value("\n  body: ", json_object_get(request, "body"), URL_DISPLAY_BYTES);
    print_key("\n  ", request, "verdict");
    print_key(", HTTP ", request, "status");
    print_key(", bytes ", request, "bytes");
    print_key(", ms ", request, "ms");
    print_key(", credits ", request, "credits");
    print_key(", secret ", request, "secret");
    print_value("\n  ", json_object_get(request, "reason"), TEXT_MAX_BYTES);
    print_value("\n  reply: ", shows_responses ? json_object_get(request, "reply") : nullptr, URL_DISPLAY_BYTES);
    putchar('\n');
}

static void print_node(const json_t *node)
{
    print_key("\nNode ", node, "id");
    print_value("\n  text: ", json_object_get(node, "text"), TEXT_MAX_BYTES);
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(node, "attrs"), key, value) {
        g_autofree char *name = text_to_single_line(key, LINE_MAX_BYTES), *prefix = g_strdup_printf("\n  %s: ", name);
        print_value(prefix, value, LINE_MAX_BYTES);
    }
}

static void print_test(const json_t *response)
{
    size_t index;
    json_t *item;
    json_array_foreach (json_object_get(response, "requests"), index, item)
        print_request(item);
    print_node(json_object_get(response, "node"));
    json_array_foreach (json_object_get(response, "aliases"), index, item)
        if (json_equal(json_object_get(item, "canonical"), json_object_get(response, "id")))
            print_key("\n  alias: ", item, "alias");
    print_key("\nLinks: ", response, "link_count");
    json_array_foreach (json_object_get(response, "links"), index, item) {
        if (index == PRINTED_LINKS_MAX) {
            printf("\n  …");
            break;
        }
        print_key("\n  ", item, "direction");
        print_key("\t", item, "id");
        print_value("\t", json_object_get(item, "preview"), LINE_MAX_BYTES / 2);
    }
    json_array_foreach (json_object_get(response, "notes"), index, item) {
        print_key("\nNote: ", item, "kind");
        print_key(" ", item, "id");
        print_value(": ", json_object_get(item, "reason"), TEXT_MAX_BYTES);
    }
    putchar('\n');
    print_usage(response);
}

static json_t *read_definition(const char *path, GError **error)
{
    g_autofree char *bytes = nullptr, *text = nullptr;
    gsize size;
    if (!g_file_get_contents(path, &bytes, &size, error) || !(text = text_decode(bytes, size, nullptr, error)))
        return nullptr;
    return json_pack("{ss}", "definition", text);
}

/* OPTION=VALUE goes into the source, as JSON if it is valid JSON, else as text. */
static bool parse_option(json_t *source, const char *argument)
{
    size_t length = strspn(argument, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (!length || argument[length] != '=')
        return false;
    json_t *value = json_loads(argument + length + 1, JSON_DECODE_ANY, nullptr);
    return !json_object_setn_new(source, argument, length, value ? value : json_string(argument + length + 1));
}

/* `arguments` are the source's name or file, then options and words in any order. */
static json_t *make_lookup_body(const char *action, char **arguments, GError **error)
{
    bool is_test = g_str_equal(action, "test");
    g_autoptr(json_t) body = is_test && strpbrk(*arguments, "./") ? read_definition(*arguments, error) : json_object();
    g_autoptr(json_t) source = json_pack("{ss*}", "type", *arguments), words = json_array();
    g_autoptr(GString) phrase = g_string_new(nullptr);
    while (*++arguments) {
        if (parse_option(source, *arguments))
            continue;
        json_array_append_new(words, json_string(*arguments));
        g_string_append(g_string_append(phrase, phrase->len ? " " : ""), *arguments);
    }
    json_object_set(body, "source", source);
    if (g_str_equal(action, "resolve"))
        json_object_set(body, "seeds", words);
    else
        json_object_set_new(body, is_test ? "id" : "query", json_string(phrase->str));
    return g_steal_pointer(&body);
}

static const struct action {
    const char *name, *method;
    int min_arguments, max_arguments; /* arguments */
    void (*print)(const json_t *response);
} actions[] = {
    {"list", "GET", 0, 0, print_list},
    {"show", "GET", 1, 1, print_definition},
    {"add", "POST", 1, 1, print_added},
    {"remove", "DELETE", 1, 1},
    {"test", "POST", 2, INT_MAX, print_test},
    {"search", "POST", 2, INT_MAX, print_nodes},
    {"resolve", "POST", 2, INT_MAX, print_nodes},
};

static json_t *call_action(struct client *client, const struct action *action, char **arguments, GError **error)
{
    bool is_post = g_str_equal(action->method, "POST"), is_lookup = action->min_arguments > 1;
    g_autoptr(json_t) body = !is_post    ? nullptr
                             : is_lookup ? make_lookup_body(action->name, arguments, error)
                                         : read_definition(*arguments, error);
    g_autofree char *name = *arguments && !is_post ? g_uri_escape_string(*arguments, nullptr, FALSE) : nullptr;
    g_autofree char *path = g_strjoin("/", "sources", is_lookup ? action->name : name, nullptr);
    return is_post && !body ? nullptr : client_request_json(client, action->method, path, body, error);
}

static bool run_source_command(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {0};
    const GOptionEntry options[] = {
        {"replies", 0, 0, G_OPTION_ARG_NONE, &shows_responses, "With test: show the start of each reply"}, {0}};
    if (!client_parse_options(&client, command, options, 1, INT_MAX, &argc, &argv, error))
        return false;
    const struct action *action = actions;
    while (action < actions + G_N_ELEMENTS(actions) && !g_str_equal(action->name, argv[1]))
        action++;
    if (action == actions + G_N_ELEMENTS(actions) || argc - 2 < action->min_arguments ||
        argc - 2 > action->max_arguments)
        return error_set(error, ERROR_INVALID, "usage: spoor source %s", command->arguments);

    g_autoptr(json_t) response = call_action(&client, action, argv + 2, error);
    if (json_is_object(response))
        (client.json ? print_json : action->print)(response);
    const char *error_message = json_get_string(response, "problem");
    g_autofree char *line = error_message ? text_to_single_line(error_message, TEXT_MAX_BYTES) : nullptr;
    return response && (!error_message || error_set(error, ERROR_UPSTREAM, "%s", line));
}

const struct command command_source = {
    "source",
    "list | show NAME | add FILE | remove NAME | test NAME|FILE ID | search NAME WORDS | resolve NAME SEED... "
    "[OPTION=VALUE]...",
    "List sources, add a definition, or try one", run_source_command};
