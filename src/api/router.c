#include "api/router.h"

#include <microhttpd.h>

#include "api/access.h"
#include "api/validation.h"

#define API_PREFIX "/api/v1/"

extern const struct route session_routes[], result_routes[], event_routes[], feed_routes[], review_routes[],
    origin_routes[], judge_routes[], graph_routes[], settings_routes[], source_routes[], file_routes[], job_routes[],
    operation_routes[], metrics_routes[], mcp_routes[], reviewer_routes[], page_routes[];

const struct route *const *router_get_tables(void)
{
    static const struct route *const tables[] = {
        session_routes,
        result_routes,
        event_routes,
        feed_routes,
        review_routes,
        origin_routes,
        judge_routes,
        graph_routes,
        settings_routes,
        source_routes,
        file_routes,
        job_routes,
        operation_routes,
        metrics_routes,
        mcp_routes,
        reviewer_routes,
        /* Last, because any single segment matches it. */
        page_routes,
        nullptr,
    };
    return tables;
}

static enum access authenticate_token(struct call *call)
{
    enum access access = tokens_get_access(call->service->tokens, call->token);
    call->viewer.reviewer = access ? 0 : reviewers_authenticate(call->service->reviewers, call->token);
    return call->viewer.reviewer ? ACCESS_REVIEWER : access;
}

static enum access authenticate_call(struct call *call, bool allows_basic, const char *method, const char *path,
                                     const char *ticket)
{
    const char *header = call_get_header(call, "Authorization");
    if (header && g_ascii_strncasecmp(header, "Bearer ", strlen("Bearer ")) == 0) {
        call->token = g_strstrip(g_strdup(header + strlen("Bearer ")));
        return authenticate_token(call);
    }
    char *password = nullptr,
         *user = allows_basic ? MHD_basic_auth_get_username_password(call->connection, &password) : nullptr;
    if (user) {
        call->token = g_strdup(password);
        MHD_free(user);
        MHD_free(password);
        return authenticate_token(call);
    }
    bool has_ticket = ticket && g_str_equal(method, "GET") && g_str_has_prefix(path, API_PREFIX) &&
                      tickets_is_valid(call->service->tickets, ticket, path + strlen(API_PREFIX), &call->token);
    return call->token ? authenticate_token(call) : has_ticket ? ACCESS_READ : ACCESS_NONE;
}

/* Each points into the path, and ends at the next slash. */
struct path_parameters {
    const char *session, *id;
};

static bool match_path(const char *pattern, const char *path, struct path_parameters *parameters)
{
    *parameters = (struct path_parameters){};
    if (*pattern != '/' && !g_str_has_prefix(path, API_PREFIX))
        return false;
    for (path += *pattern == '/' ? 0 : strlen(API_PREFIX); *pattern;) {
        if (*pattern == '{' && *path && *path != '/') {
            *(g_str_has_prefix(pattern, "{session}") ? &parameters->session : &parameters->id) = path;
            pattern = strchr(pattern, '}') + 1;
            path += strcspn(path, "/");
        } else if (*pattern++ != *path++) {
            return false;
        }
    }
    return !*path;
}

static char *copy_segment(const char *start)
{
    return start ? g_utf8_make_valid(start, (gssize)strcspn(start, "/")) : nullptr;
}

/* If there is no such route, `allowed_methods` lists those that the path has. The first template that matches decides,
 * so a table lists a literal segment before a parameter in the same position. */
static const struct route *find_route(const char *method, const char *path, struct path_parameters *parameters,
                                      GString *allowed_methods)
{
    const char *path_template = nullptr;
    for (const struct route *const *table = router_get_tables(); *table; table++) {
        for (const struct route *route = *table; route->method; route++) {
            if (path_template ? !g_str_equal(route->path, path_template) : !match_path(route->path, path, parameters))
                continue;
            if (g_str_equal(route->method, method))
                return route;
            path_template = route->path;
            g_string_append_printf(allowed_methods, "%s%s", allowed_methods->len ? ", " : "", route->method);
        }
    }
    return nullptr;
}

/* A reviewer is blind in a session whose records each need several reviewers. */
static bool check_blindness(struct call *call, const struct route *route, GError **error)
{
    g_autoptr(json_t) status = call->viewer.reviewer ? session_get_status(call->session) : nullptr;
    call->viewer.is_blind = json_get_integer(status, "reviewers_per_record", 1) > 1;
    if (!call->viewer.is_blind || access_allows_blind_route(route))
        return true;
    g_set_error(error, HTTP_ERROR, MHD_HTTP_FORBIDDEN,
                "this session's reviewers are blind, and this route could reveal another's decisions");
    return false;
}

bool router_resolve(struct call *call, const char *method, const char *path, GHashTable *query, GError **error)
{
    bool is_api = g_str_has_prefix(path, "/api/");
    struct path_parameters parameters;
    g_autoptr(GString) allowed_methods = g_string_new(nullptr);
    const struct route *route =
        find_route(g_str_equal(method, "HEAD") && !is_api ? "GET" : method, path, &parameters, allowed_methods);
    bool allows_basic = route && route->flags & ROUTE_BASIC_AUTH;
    call->access = authenticate_call(call, allows_basic, method, path, g_hash_table_lookup(query, "ticket"));
    if (!call->access && (route ? !(route->flags & ROUTE_PUBLIC) : is_api)) {
        call_add_header(call, "WWW-Authenticate", allows_basic ? "Basic realm=\"Spoor feed\"" : "Bearer");
        g_set_error(error, HTTP_ERROR, MHD_HTTP_UNAUTHORIZED,
                    "this needs the header \"Authorization: Bearer TOKEN\", with the token in the file \"token\" of "
                    "the daemon's state directory");
    } else if (!route && allowed_methods->len) {
        call_add_header(call, "Allow", allowed_methods->str);
        g_set_error(error, HTTP_ERROR, MHD_HTTP_METHOD_NOT_ALLOWED, "%.200s takes %s, not %.20s", path,
                    allowed_methods->str, method);
    } else if (!route) {
        error_set(error, ERROR_NOT_FOUND, "there is no route %.200s; /api/v1/openapi.json lists them", path);
    } else if (!(route->flags & ROUTE_PUBLIC) && !access_allows_route(call->access, route)) {
        g_set_error(error, HTTP_ERROR, MHD_HTTP_FORBIDDEN, "this token is %s, and the call needs the full token",
                    call->viewer.reviewer ? "a reviewer's" : "read-only");
    } else {
        call->id = copy_segment(parameters.id);
        g_autofree char *session_id = copy_segment(parameters.session);
        if (!session_id || ((call->session = session_registry_find(call->service->sessions, session_id, error)) &&
                            check_blindness(call, route, error)))
            call->route = route;
    }
    return call->route;
}

bool router_validate(struct call *call, const char *path, GHashTable *query, GError **error)
{
    struct raw_request raw = {call->route->method,
                              call->route->path,
                              path,
                              query,
                              call->raw_body->str,
                              call->raw_body->len,
                              call_get_header(call, "Content-Type")};
    struct validated_request validated;
    if (!validate_request(&raw, &validated, error))
        return false;
    call->query = validated.query;
    call->body = validated.body;
    if (call->body)
        g_string_free(g_steal_pointer(&call->raw_body), TRUE);
    return true;
}
