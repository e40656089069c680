#include "cli/session_call.h"

#include "cli/terminal.h"

static json_t *get_all_pages(struct client *client, const char *path, const char *list_key, GError **error)
{
    g_autoptr(json_t) items = json_array(), response = json_object();
    long long cursor = 0;
    do {
        g_autofree char *page_path =
            g_strdup_printf("%s%climit=1000&after=%lld", path, strchr(path, '?') ? '&' : '?', cursor);
        g_autoptr(json_t) page = client_request_json(client, "GET", page_path, nullptr, error);
        if (!page)
            return nullptr;
        json_array_extend(items, json_object_get(page, list_key));
        json_object_update(response, page);
        cursor = json_get_count(page, "next");
    } while (cursor);
    json_object_set(response, list_key, items);
    return g_steal_pointer(&response);
}

bool session_call_send(struct client *client, const char *session_id, struct session_call call, GError **error)
{
    g_autoptr(json_t) body = call.body;
    g_autofree char *path = make_session_path(session_id, call.suffix);
    g_autoptr(json_t) response = call.list_key ? get_all_pages(client, path, call.list_key, error)
                                               : client_request_json(client, call.method, path, body, error);
    if (json_is_object(response))
        (client->json ? print_json : call.print)(response);
    return response;
}

bool session_call_run_command(const struct command *command, int argc, char **argv, struct session_call call,
                              GError **error)
{
    g_auto(Client) client = {};
    return client_parse_options(&client, command, nullptr, 1, 1, &argc, &argv, error) &&
           session_call_send(&client, argv[1], call, error);
}
