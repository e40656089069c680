/* The functions that a definition's expressions may call, beside those of SQLite. */
#pragma once

#include "source/definition/sandbox.h"

void functions_register(struct sandbox *sandbox);
