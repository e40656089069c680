/* Files compiled into the programs by build-aux/embed. */
#pragma once

#include <stddef.h>

struct embedded_file {
    const char *name; /* the base name; null ends a table */
    const char *bytes;
    size_t size;
};

extern const struct embedded_file embedded_sources[]; /* etc/sources */
extern const struct embedded_file embedded_web[];     /* web/dist */
