/* For the daemon's operator: backups, tokens, tickets, workers and the API's description. */
#include "api/call.h"
#include "base/api_schema.h"
#include "base/log.h"
#include "store/backup.h"
#include "worker/workers.h"

/* The database is copied first, because reading it at a slow client's rate would prevent checkpoints. */
static bool download_backup(struct call *call, GError **error)
{
    FILE *copy = store_create_backup(call->service->store, &call->service->is_shutting_down, error);
    if (!copy)
        return false;
    FILE *out = call_open_download(call, "application/vnd.sqlite3", "spoor.db", error);
    char buffer[64 << 10];
    for (size_t size; out && !ferror(out) && (size = fread(buffer, 1, sizeof buffer, copy));)
        fwrite(buffer, 1, size, out);
    bool is_sent = out && (!ferror(copy) || error_set(error, ERROR_UNAVAILABLE, "cannot read the backup file"));
    fclose(copy);
    return is_sent;
}

static enum access parse_access(const char *name)
{
    return g_str_equal(name, "full") ? ACCESS_FULL : ACCESS_READ;
}

static bool get_token(struct call *call, GError **error)
{
    g_autofree char *token = tokens_get_value(call->service->tokens, parse_access(call->id));
    return call_reply(call, 200, json_pack("{ss}", "token", token));
}

static bool rotate_token(struct call *call, GError **error)
{
    if (!tokens_rotate(call->service->tokens, parse_access(call->id), error))
        return false;
    log_info("the %s token was replaced", call->id);
    session_registry_wake_subscribers(call->service->sessions);
    return get_token(call, error);
}

static bool create_ticket(struct call *call, GError **error)
{
    const char *path = json_get_string(call->body, "path");
    g_autofree char *ticket =
        tickets_issue(call->service->tickets, path, call->viewer.reviewer ? call->token : nullptr, error);
    return ticket &&
           call_reply(call, 201,
                      json_pack("{so}", "url",
                                json_sprintf("api/v1/%s%cticket=%s", path, strchr(path, '?') ? '&' : '?', ticket)));
}

static bool get_workers(struct call *call, GError **error)
{
    return call_reply(call, 200, workers_describe(call->service->workers));
}

static bool get_openapi(struct call *call, GError **error)
{
    return call_reply_text(call, 200, "application/json", g_string_new(api_schema_get_document()));
}

const struct route operation_routes[] = {
    {"GET", "openapi.json", get_openapi},
    {"GET", "backup", download_backup, ROUTE_BULK | ROUTE_FULL_ACCESS},
    {"GET", "tokens/{access}", get_token, ROUTE_INLINE | ROUTE_FULL_ACCESS},
    {"POST", "tokens/{access}/rotate", rotate_token, ROUTE_BACKGROUND},
    {"POST", "tickets", create_ticket, ROUTE_INLINE | ROUTE_READ_ONLY, 2 * URL_MAX_BYTES},
    {"GET", "workers", get_workers, ROUTE_INLINE},
    {},
};
