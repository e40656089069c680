#pragma once

#include "daemon/config.h"

/* Runs as a worker until a signal ends it. Takes ownership of `config`. */
bool worker_run(const struct arguments *arguments, struct config *config, GError **error);
