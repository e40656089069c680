/* Validation against the subset of JSON Schema 2020-12 that the API's requests use: type, enum, not, anyOf, minimum,
 * maximum, minLength, maxLength, pattern, items, minItems, maxItems, properties, required and additionalProperties.
 * References must be resolved beforehand. Any other assertion is reported as ERROR_INTERNAL. */
#pragma once

#include "base/json.h"

/* The error gives the path of the first invalid value, that value, and what is allowed. Paths start with `name`, which
 * is "" for a request body. Under a schema with `writeOnly`, the value is left out. Any thread may call it. */
[[nodiscard]] bool json_schema_validate(const json_t *schema, const json_t *value, const char *name, GError **error);
