/* The definitions by name: the operator's, the shipped and the posted ones. Any thread may call it. */
#pragma once

#include "base/fields.h"

constexpr int CATALOG_MAX_POSTED = 200;

/* With the shipped definitions. */
struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* Replaces the operator's definitions by the *.ini files of `directory`, all or none. It may be nullptr or absent. */
bool catalog_load_directory(struct catalog *catalog, const char *directory, GError **error);

/* Checks that a text could be posted, and returns its name, which the caller frees. */
char *catalog_check(struct catalog *catalog, const char *text, GError **error);
/* Adds or replaces an untrusted definition. It may not take a built-in or trusted name. `name` may be nullptr. */
bool catalog_post(struct catalog *catalog, const char *text, char **name, GError **error);
/* Removes a posted definition, if there is one. */
void catalog_remove(struct catalog *catalog, const char *name);

/* The text, to be freed, or nullptr. */
char *catalog_find(struct catalog *catalog, const char *name, bool *is_trusted);

/* A new array of what GET /sources reports for each source, including built-in ones. It lacks whether secrets are set.
 */
json_t *catalog_describe(struct catalog *catalog);
