/* Reads the tables that `spoor bench` takes. */
#pragma once

#include "base/json.h"

/* A new array with an object of strings for each row of a delimited file, which may be gzipped. The objects have the
 * keys `columns`. The first `required_count` of them must be in the header, and the others are "" if they are not. */
[[nodiscard]] json_t *bench_read_table(const char *path, const char *const *columns, size_t required_count,
                                       GError **error);
/* A cell as a finite number of at least 0. Returns NAN with an error that names `path` and the row's line. */
double bench_get_number(const json_t *row, const char *column, const char *path, GError **error);
