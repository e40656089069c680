/* What GET /sources reports for the sources that are written in C. */
#pragma once

#include "base/fields.h"

/* A new array. */
json_t *built_in_describe(void);
