/* The tools of the Model Context Protocol. Each is an operation that openapi.yaml marks with x-mcp, so it has that
 * operation's schemas, validation, access rule and handler. */
#pragma once

#include "api/call.h"

/* The definitions of the tools that `access` may call, as a JSON array. */
json_t *mcp_tools_list(enum access access);

/* Calls the tool with the token of `call`, and returns a CallToolResult, which also reports a failed operation.
 * Fails only if there is no such tool. */
[[nodiscard]] json_t *mcp_tools_call(const struct call *call, const char *name, const json_t *arguments,
                                     GError **error);
