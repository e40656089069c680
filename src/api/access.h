/* What each kind of token may call. */
#pragma once

#include "api/call.h"

/* Whether the read-only token may not call the route. */
bool route_needs_full_access(const struct route *route);
bool access_allows_route(enum access access, const struct route *route);
/* Whether a blind reviewer may call this route of their session. */
bool access_allows_blind_route(const struct route *route);
