/* A ticket lets a browser download one path for a minute without the Authorization header, which a link cannot
 * carry. Any thread may call these functions. */
#pragma once

#include "base/error.h"

struct tickets;

struct tickets *tickets_new(void);
void tickets_free(struct tickets *tickets);

/* Returns the ticket, which the caller frees. A query string in `path` is ignored. */
[[nodiscard]] char *tickets_issue(struct tickets *tickets, const char *path, const char *reviewer_token,
                                  GError **error);
/* A reviewer's ticket has only their access, so *reviewer_token is then set to a copy of their token. */
bool tickets_is_valid(struct tickets *tickets, const char *ticket, const char *path, char **reviewer_token);
