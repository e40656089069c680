#pragma once

#include <glib.h>

/* Returns `bytes` as UTF-8, or nullptr if they are not text. The charset comes from the byte order mark, else from
 * `content_type` (which may be nullptr), else from the document's own declaration, else from detection.
 * `bytes` ends in a NUL that `size` does not count. The result is within `bytes`, or is *copy, which the caller frees.
 */
const char *charset_decode_document(const char *bytes, size_t size, const char *content_type, char **copy);
