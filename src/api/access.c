#include "api/access.h"

#define SESSION "sessions/{session}"

bool route_needs_full_access(const struct route *route)
{
    return g_str_equal(route->method, "GET") ? route->flags & ROUTE_FULL_ACCESS : !(route->flags & ROUTE_READ_ONLY);
}

bool access_allows_route(enum access access, const struct route *route)
{
    if (access != ACCESS_REVIEWER)
        return access == ACCESS_FULL || !route_needs_full_access(route);
    /* The results of jobs contain the labels of sessions in which the reviewer may be blind. */
    if (g_str_has_prefix(route->path, "analyses") || g_str_has_prefix(route->path, "comparisons"))
        return false;
    return !route_needs_full_access(route) || g_str_has_prefix(route->path, SESSION "/labels");
}

/* A route belongs here only if it shows no decisions, or passes the call's viewer to what reads them. */
bool access_allows_blind_route(const struct route *route)
{
    return g_strv_contains(STRING_LIST(SESSION, SESSION "/spec", SESSION "/review", SESSION "/labels",
                                       SESSION "/labels/bulk", SESSION "/conflicts", SESSION "/node", SESSION "/nodes",
                                       SESSION "/steps", SESSION "/failures", SESSION "/events", SESSION "/export"),
                           route->path);
}
