/* The options that a definition declares, and their values in a session. */
#pragma once

#include "base/fields.h"

constexpr int64_t LIST_MAX_PAGES = 10000;

/* An array of the options of an INI document, in the form of GET /sources. */
[[nodiscard]] json_t *options_read(const json_t *document, GError **error);
/* The name of the option that overrides a service's URL. The first service has no label. */
char *options_get_url_name(const char *service_label);
/* The built-in variables and the options. */
GStrv options_list_variable_names(const json_t *options);
/* An object with the value of each option: that in `spec`, which may be nullptr, or else the default. */
[[nodiscard]] json_t *options_resolve(const json_t *options, const json_t *spec, GError **error);
