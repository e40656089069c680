/* Inviting reviewers, and revoking their tokens. */
#include "api/call.h"

static bool list_reviewers(struct call *call, GError **error)
{
    return call_reply(call, 200, json_pack("{so}", "reviewers", reviewers_list(call->service->reviewers)));
}

static bool reply_with_token(struct call *call, int status, uint32_t id, const char *token)
{
    json_t *reviewer = reviewers_describe(call->service->reviewers, id);
    json_object_del(reviewer, "active");
    json_object_set_new(reviewer, "token", json_string(token));
    return call_reply(call, status, reviewer);
}

static bool add_reviewer(struct call *call, GError **error)
{
    g_autofree char *token = token_generate();
    uint32_t id;
    return reviewers_add(call->service->reviewers, json_get_string(call->body, "name"), token, &id, error) &&
           reply_with_token(call, 201, id, token);
}

static bool replace_token(struct call *call, const char *token, GError **error)
{
    g_autoptr(json_t) reviewer = reviewers_describe(call->service->reviewers, parse_row_id(call->id));
    if (!reviewer)
        return error_set(error, ERROR_NOT_FOUND, "there is no reviewer \"%.60s\"", call->id);
    if (!reviewers_set_token(call->service->reviewers, parse_row_id(call->id), token, error))
        return false;
    session_registry_wake_subscribers(call->service->sessions);
    return true;
}

static bool revoke_reviewer(struct call *call, GError **error)
{
    return replace_token(call, nullptr, error);
}

static bool rotate_reviewer_token(struct call *call, GError **error)
{
    g_autofree char *token = token_generate();
    return replace_token(call, token, error) && reply_with_token(call, 200, parse_row_id(call->id), token);
}

const struct route reviewer_routes[] = {
    {"GET", "reviewers", list_reviewers},
    {"POST", "reviewers", add_reviewer},
    {"DELETE", "reviewers/{id}", revoke_reviewer},
    {"POST", "reviewers/{id}/rotate", rotate_reviewer_token},
    {},
};
