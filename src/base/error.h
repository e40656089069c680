/* Errors are GErrors whose message is for the user: it names the value, what is wrong with it, and what is allowed. */
#pragma once

#include <glib.h>

/* The cause of an error. The API maps each kind to an HTTP status. */
enum error_kind {
    ERROR_INVALID,
    ERROR_NOT_FOUND,
    ERROR_CONFLICT,
    ERROR_TOO_LARGE,
    ERROR_UPSTREAM,
    ERROR_UNAVAILABLE,
    ERROR_INTERNAL,
    ERROR_CANCELLED,
};

#define SPOOR_ERROR (error_get_domain())
GQuark error_get_domain(void);

/* Sets *error and returns false, so that a check can end with `return error_set(...)`. */
bool error_set(GError **error, enum error_kind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Sets the error `unknown SUBJECT "word"`, which lists the null-terminated `choices` and suggests one that is a near
 * miss. Returns false. */
bool error_set_unknown(GError **error, const char *subject, const char *word, const char *const *choices);
