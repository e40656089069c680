#include "cli/client.h"

static bool run_token(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Client) client = {};
    gboolean read_only = FALSE, rotate = FALSE;
    const GOptionEntry options[] = {
        {"read-only", 0, 0, G_OPTION_ARG_NONE, &read_only, "The token that can read and export, but change nothing"},
        {"rotate", 0, 0, G_OPTION_ARG_NONE, &rotate, "Replace the token first; the old one stops working"},
        {},
    };
    if (!client_parse_options(&client, command, options, 0, 0, &argc, &argv, error))
        return false;
    g_autofree char *path = g_strconcat("tokens/", read_only ? "read" : "full", rotate ? "/rotate" : "", nullptr);
    g_autoptr(json_t) response = client_request_json(&client, rotate ? "POST" : "GET", path, nullptr, error);
    if (response && client.json)
        print_json(response);
    else if (response)
        printf("%s/#token=%s\n", client.url, json_get_string(response, "token"));
    return response;
}

const struct command command_token = {"token", "", "Print the URL that signs a browser in, or replace a token",
                                      run_token};
