/* src/api/openapi.yaml, compiled into the programs. It is available at this level so that a session request is
 * validated in the same way with and without HTTP. Any thread may call these functions. */
#pragma once

#include "base/json.h"

/* The document as JSON text. */
const char *api_schema_get_document(void);

/* The Path Item Object of a path template such as "/api/v1/sessions/{session}", with its references resolved.
 * Null if the document has no such path. */
const json_t *api_schema_find_path(const char *path_template);

/* Validates `value` against the schema `schema_name` of the document's components, such as "SessionRequest".
 * Paths in the error start with `value_name`, which is "" for a request body. */
[[nodiscard]] bool api_schema_validate(const char *schema_name, const json_t *value, const char *value_name,
                                       GError **error);
