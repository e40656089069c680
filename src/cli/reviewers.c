/* The commands for screening in a team: reviewers and conflicts. */
#include "cli/session_call.h"
#include "cli/terminal.h"

static void print_reviewers(const json_t *response)
{
    size_t index;
    const json_t *reviewer;
    json_array_foreach (json_object_get(response, "reviewers"), index, reviewer) {
        printf("%-5s", json_get_string(reviewer, "id"));
        print_field(" ", reviewer, "name", TITLE_DISPLAY_BYTES);
        puts(json_get_boolean(reviewer, "active", true) ? "" : " (revoked)");
    }
}

static json_t *send_action(struct client *client, const char *action, const char *argument, GError **error)
{
    g_autofree char *id = argument ? g_uri_escape_string(argument, nullptr, FALSE) : nullptr;
    g_autofree char *path = g_strjoin("/", "reviewers", id, g_str_equal(action, "rotate") ? action : nullptr, nullptr);
    if (!g_str_equal(action, "add"))
        return client_request_json(client,
                                   !id                             ? "GET"
                                   : g_str_equal(action, "revoke") ? "DELETE"
                                                                   : "POST",
                                   path, nullptr, error);
    g_autoptr(json_t) body = json_pack("{ss}", "name", argument);
    return client_request_json(client, "POST", "reviewers", body, error);
}

static bool run_reviewer(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    if (!client_parse_options(&client, command, nullptr, 1, 2, &argc, &argv, error))
        return false;
    if (argc == 2 ? !g_str_equal(argv[1], "list") : !g_strv_contains(STRING_LIST("add", "revoke", "rotate"), argv[1]))
        return error_set(error, ERROR_INVALID, "usage: spoor reviewer %s", command->arguments);
    g_autoptr(json_t) response = send_action(&client, argv[1], argv[2], error);
    if (client.json && json_is_object(response))
        print_json(response);
    else if (json_get_string(response, "token"))
        printf("%s/#token=%s\n", client.url, json_get_string(response, "token"));
    else
        print_reviewers(response);
    return response;
}

static void print_agreement(const json_t *pair)
{
    g_auto(GStrv) names = json_to_strings(json_object_get(pair, "reviewers"));
    g_autofree char *joined = g_strjoinv(" and ", names), *line = text_to_single_line(joined, REASON_DISPLAY_BYTES);
    printf("%s agreed on %lld of %lld records", line, json_get_count(pair, "agreed"), json_get_count(pair, "records"));
    if (json_is_number(json_object_get(pair, "kappa")))
        printf("; Cohen's kappa %.2f", json_get_number(pair, "kappa", 0));
    putchar('\n');
}

static void print_conflicts(const json_t *response)
{
    size_t index, decision_index;
    const json_t *item, *decision;
    json_array_foreach (json_object_get(response, "conflicts"), index, item) {
        print_field("", item, "node", ID_DISPLAY_BYTES);
        print_field("  ", item, "title", REASON_DISPLAY_BYTES);
        json_array_foreach (json_object_get(item, "decisions"), decision_index, decision) {
            print_field("\n  ", decision, "reviewer", TITLE_DISPLAY_BYTES);
            print_field(": ", decision, "label", TITLE_DISPLAY_BYTES);
            print_field(", ", decision, "reason", TITLE_DISPLAY_BYTES);
            print_field("; note: ", decision, "note", REASON_DISPLAY_BYTES);
        }
        putchar('\n');
    }
    json_array_foreach (json_object_get(response, "agreement"), index, item)
        print_agreement(item);
}

static bool run_conflicts(const struct command *command, int argc, char **argv, GError **error)
{
    struct session_call call = {"GET", "/conflicts", print_conflicts, .list_key = "conflicts"};
    return session_call_run_command(command, argc, argv, call, error);
}

const struct command command_reviewer = {"reviewer", "add NAME | list | revoke ID | rotate ID",
                                         "Invite a reviewer and print their link, or manage reviewers", run_reviewer};
const struct command command_conflicts = {"conflicts", "SESSION", "List the reviewers' conflicts and their agreement",
                                          run_conflicts};
