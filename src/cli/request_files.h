/* Reads the files that go into a session request. The path "-" is standard input. */
#pragma once

#include "base/json.h"

/* A JSON object. */
[[nodiscard]] json_t *read_request_file(const char *path, GError **error);

/* The records of a reference file, prepared for the request's key `list_key`: "seeds", "prior_labels",
 * "known_targets" or "imports". Records that are left out are reported on standard error. */
[[nodiscard]] json_t *read_record_file(const char *path, const char *list_key, GError **error);

/* The document of references_read. `prints_problems` writes its problems to standard error. */
[[nodiscard]] json_t *read_reference_file(const char *path, bool prints_problems, GError **error);
