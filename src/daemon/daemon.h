#pragma once

#include "daemon/config.h"

/* Runs until SIGTERM or SIGINT. Takes ownership of `config`. */
bool daemon_run(const struct arguments *arguments, struct config *config, GError **error);
