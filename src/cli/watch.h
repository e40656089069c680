#pragma once

#include "cli/client.h"

/* Shows progress until the session is finished, failed or paused. A failed session is an error. */
[[nodiscard]] bool watch_session(struct client *client, const char *id, GError **error);
