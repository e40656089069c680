/* The daemon's version, strategies and settings. */
#include "api/call.h"

static bool get_whoami(struct call *call, GError **error)
{
    const char *access = call->viewer.reviewer ? "reviewer" : call->access == ACCESS_FULL ? "full" : "read";
    return call_reply(call, 200,
                      json_pack("{ss ss so*}", "access", access, "version", PACKAGE_VERSION, "reviewer",
                                reviewers_describe(call->service->reviewers, call->viewer.reviewer)));
}

static bool get_strategies(struct call *call, GError **error)
{
    json_t *list = json_array();
    for (const struct strategy_ops *const *ops = strategy_get_table(); *ops; ops++)
        json_array_append_new(list, json_pack("{ssss}", "name", (*ops)->name, "summary", (*ops)->summary));
    return call_reply(call, 200, json_pack("{so}", "strategies", list));
}

static bool get_settings(struct call *call, GError **error)
{
    return call_reply(call, 200, settings_describe(call->service->settings));
}

static bool patch_settings(struct call *call, GError **error)
{
    if (!settings_apply_patch(call->service->settings, call->body, error))
        return false;
    if (json_object_size(json_object_get(call->body, "secrets")) || json_object_get(call->body, "llm"))
        service_handle_secret_change(call->service);
    return get_settings(call, error);
}

const struct route settings_routes[] = {
    {"GET", "whoami", get_whoami, ROUTE_INLINE},
    {"GET", "strategies", get_strategies, ROUTE_INLINE},
    {"GET", "settings", get_settings, ROUTE_INLINE},
    {"PATCH", "settings", patch_settings, ROUTE_BACKGROUND},
    {},
};
