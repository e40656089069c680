/* The commands that inspect or control a session with one request. */
#include "cli/session_call.h"
#include "cli/status.h"
#include "cli/terminal.h"

static void print_sessions(const json_t *response)
{
    size_t index;
    const json_t *status;
    json_array_foreach (json_object_get(response, "sessions"), index, status) {
        const char *key = json_get_string(status, "name")   ? "name"
                          : json_get_string(status, "site") ? "site"
                                                            : "source";
        g_autofree char *name = get_display_text(status, key, TITLE_DISPLAY_BYTES);
        printf("%-5s %s: ", json_get_string(status, "id"), *name ? name : "imports");
        print_status_line(status);
    }
}

static bool run_list(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    if (!client_parse_options(&client, command, nullptr, 0, 0, &argc, &argv, error))
        return false;
    g_autoptr(json_t) response = client_request_json(&client, "GET", "sessions", nullptr, error);
    if (response)
        (client.json ? print_json : print_sessions)(response);
    return response;
}

static bool run_status(const struct command *command, int argc, char **argv, GError **error)
{
    return session_call_run_command(command, argc, argv, (struct session_call){"GET", "", print_status}, error);
}

static bool run_pause(const struct command *command, int argc, char **argv, GError **error)
{
    struct session_call call = {"POST", "/pause", print_status_line};
    return session_call_run_command(command, argc, argv, call, error);
}

static bool run_resume(const struct command *command, int argc, char **argv, GError **error)
{
    struct session_call call = {"POST", "/resume", print_status_line};
    return session_call_run_command(command, argc, argv, call, error);
}

static bool run_refresh(const struct command *command, int argc, char **argv, GError **error)
{
    struct session_call call = {"POST", "/refresh", print_status_line};
    return session_call_run_command(command, argc, argv, call, error);
}

static void print_runs(const json_t *response)
{
    size_t index;
    const json_t *run;
    json_array_foreach (json_object_get(response, "runs"), index, run)
        print_run_summary(run);
}

static bool run_runs(const struct command *command, int argc, char **argv, GError **error)
{
    return session_call_run_command(command, argc, argv, (struct session_call){"GET", "/runs", print_runs}, error);
}

static bool run_delete(const struct command *command, int argc, char **argv, GError **error)
{
    return session_call_run_command(command, argc, argv, (struct session_call){"DELETE", ""}, error);
}

static void print_failures(const json_t *response)
{
    size_t index;
    const json_t *failure;
    json_array_foreach (json_object_get(response, "failures"), index, failure) {
        printf("%-9s", json_get_string(failure, "kind"));
        print_field(" ", failure, "id", ID_DISPLAY_BYTES);
        print_field(": ", failure, "reason", REASON_DISPLAY_BYTES);
        putchar('\n');
    }
}

static void print_weights(const json_t *model, const char *list_key, const char *name_key)
{
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(model, list_key), index, item) {
        printf("%-8s %8.3f", index ? "" : list_key, json_get_number(item, "weight", 0));
        print_field("  ", item, name_key, TITLE_DISPLAY_BYTES);
        putchar('\n');
    }
}

static void print_model(const json_t *model)
{
    print_weights(model, "evidence", "name");
    print_weights(model, "words", "word");
}

static bool run_show(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    gboolean show_failures = FALSE, show_model = FALSE;
    const GOptionEntry options[] = {
        {"failures", 0, 0, G_OPTION_ARG_NONE, &show_failures, "List what failed or was skipped, with the reasons"},
        {"model", 0, 0, G_OPTION_ARG_NONE, &show_model, "Show the learned words and weights"},
        {},
    };
    if (!client_parse_options(&client, command, options, 1, 1, &argc, &argv, error))
        return false;
    struct session_call call = {"GET", "", print_status};
    if (show_failures)
        call = (struct session_call){"GET", "/failures", print_failures, .list_key = "failures"};
    else if (show_model)
        call = (struct session_call){"GET", "/model", print_model};
    return session_call_send(&client, argv[1], call, error);
}

static void print_nodes(const json_t *response)
{
    size_t index;
    const json_t *node;
    json_array_foreach (json_object_get(response, "nodes"), index, node) {
        if (json_is_number(json_object_get(node, "chance")))
            printf("%7.0f%%", 100 * json_get_number(node, "chance", 0));
        else
            printf("%8.3g", json_get_number(node, "score", 0));
        print_field("  ", node, "id", ID_DISPLAY_BYTES);
        const json_t *retracted = json_object_get(json_object_get(node, "attrs"), "retracted");
        if (json_is_true(retracted) || json_is_string(retracted))
            printf("  [RETRACTED]");
        if (!json_equal(json_object_get(node, "title"), json_object_get(node, "id")))
            print_field("  ", node, "title", TITLE_DISPLAY_BYTES);
        putchar('\n');

        g_auto(GStrv) reasons = json_to_strings(json_object_get(node, "reasons"));
        g_autofree char *joined = g_strjoinv("; ", reasons);
        g_autofree char *line = text_to_single_line(joined, REASON_DISPLAY_BYTES);
        if (*line)
            printf("          %s\n", line);
    }
}

static bool run_next(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    int limit = 10;
    gboolean review = FALSE;
    const GOptionEntry options[] = {
        {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "The number of nodes (10)", "N"},
        {"review", 0, 0, G_OPTION_ARG_NONE, &review, "List the records that wait for your label instead"},
        {},
    };
    if (!client_parse_options(&client, command, options, 1, 1, &argc, &argv, error))
        return false;
    g_autofree char *suffix = g_strdup_printf("/%s?limit=%d", review ? "review" : "next", limit);
    return session_call_send(&client, argv[1], (struct session_call){"GET", suffix, print_nodes}, error);
}

static bool run_label(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    g_autofree char *note = nullptr, *reason = nullptr;
    const GOptionEntry options[] = {
        {"note", 0, 0, G_OPTION_ARG_STRING, &note, "Set the record's note; an empty text deletes it", "TEXT"},
        {"reason", 0, 0, G_OPTION_ARG_STRING, &reason, "With other: one of the session's exclusion reasons", "TEXT"},
        {},
    };
    if (!client_parse_options(&client, command, options, 3, 3, &argc, &argv, error))
        return false;
    const char *const *labels = STRING_LIST("target", "other", "maybe", "skip", "undo");
    if (!g_strv_contains(labels, argv[3]))
        return error_set_unknown(error, "label", argv[3], labels);
    const char *label = g_str_equal(argv[3], "undo") ? nullptr : argv[3];
    json_t *body = json_pack("{ss ss? ss* ss*}", "node", argv[2], "label", label, "note", note, "reason", reason);
    return session_call_send(&client, argv[1], (struct session_call){"POST", "/labels", print_status_line, body},
                             error);
}

static void print_step(const json_t *step)
{
    const char *label = json_get_string(step, "label");
    printf("step %lld", json_get_count(step, "step"));
    print_field(": ", step, "node", ID_DISPLAY_BYTES);
    printf(" is %s, with %zu neighbors\n", label ? label : "unlabelled",
           json_array_size(json_object_get(step, "neighbors")));
}

static bool run_step(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    if (!client_parse_options(&client, command, nullptr, 1, 2, &argc, &argv, error))
        return false;
    json_t *body = json_pack("{ss*}", "node", argc > 2 ? argv[2] : nullptr);
    return session_call_send(&client, argv[1], (struct session_call){"POST", "/step", print_step, body}, error);
}

const struct command command_list = {"list", "", "List the sessions", run_list};
const struct command command_status = {"status", "SESSION", "Show a session's progress, and whether screening can stop",
                                       run_status};
const struct command command_show = {"show", "SESSION", "Show a session's status, failures or model", run_show};
const struct command command_next = {"next", "SESSION", "List the next nodes, with the reasons", run_next};
const struct command command_label = {"label", "SESSION NODE target|other|maybe|skip|undo",
                                      "Label a node, or correct its label", run_label};
const struct command command_pause = {"pause", "SESSION", "Pause a session", run_pause};
const struct command command_resume = {"resume", "SESSION", "Resume a session, and retry its failed requests",
                                       run_resume};
const struct command command_step = {"step", "SESSION [NODE]", "Fetch one node of a paused or external session",
                                     run_step};
const struct command command_delete = {"delete", "SESSION", "Delete a session and its results", run_delete};
const struct command command_refresh = {"refresh", "SESSION", "Start the next run of a finished session", run_refresh};
const struct command command_runs = {"runs", "SESSION", "List what each run of a session found", run_runs};
