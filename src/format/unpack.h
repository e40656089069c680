/* Converts a file's bytes, which may be gzipped, to text. */
#pragma once

#include "base/error.h"

/* Returns the inflated bytes, or a view of `bytes` if they are not gzipped. `limit` applies after inflating. */
[[nodiscard]] GBytes *unpack_bytes(const char *bytes, size_t size, size_t limit, GError **error);

/* Returns UTF-8, to be freed. If `invalid_lines` is not nullptr, it receives the size_t number of each line whose bytes
 * are invalid in the file's encoding. */
[[nodiscard]] char *unpack_decode(GBytes *input, GArray *invalid_lines, GError **error);

/* Both steps. */
[[nodiscard]] char *unpack_text(const char *bytes, size_t size, size_t limit, GError **error);
