/* Adds the records of a file as candidates that need no request. */
#pragma once

#include "engine/components.h"

/* `import` is {"name", "records"}, and has passed the API's schema. After a failure nothing has been added. */
[[nodiscard]] bool imports_add_file(const struct engine *engine, const json_t *import, GError **error);
