/* Reads reference files in any of the formats that docs/files.md lists. */
#pragma once

#include "base/json.h"

constexpr int REFERENCES_MAX_BYTES = 200'000'000; /* after inflating */

/* Returns {"format", "records", "problems": [{"line", "reason"}], "has_labels"}, the body of POST /imports. A record
 * has an id, a title or both. Fails if the format is not supported or the file exceeds a limit. */
[[nodiscard]] json_t *references_read(const char *bytes, size_t size, GError **error);
