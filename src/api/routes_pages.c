/* The routes that need no token: the dashboard's files and the liveness check. */
#include "api/call.h"
#include "base/embedded.h"

static const char *get_media_type(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static bool get_file(struct call *call, GError **error)
{
    const char *name = call->id ? call->id : "index.html";
    for (const struct embedded_file *file = embedded_web; file->name; file++)
        if (g_str_equal(file->name, name))
            return call_reply_text(call, 200, get_media_type(name), g_string_new_len(file->bytes, (gssize)file->size));
    return error_set(error, ERROR_NOT_FOUND, "there is no file %.100s; the API is under /api/v1", name);
}

static bool get_health(struct call *call, GError **error)
{
    return call_reply(call, 200, json_pack("{ss}", "status", "ok"));
}

const struct route page_routes[] = {
    {"GET", "/healthz", get_health, ROUTE_INLINE | ROUTE_PUBLIC},
    {"GET", "/", get_file, ROUTE_INLINE | ROUTE_PUBLIC},
    {"GET", "/{file}", get_file, ROUTE_INLINE | ROUTE_PUBLIC},
    {},
};
