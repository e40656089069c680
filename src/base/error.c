#include "base/error.h"

#include "base/near_miss.h"

GQuark error_get_domain(void)
{
    return g_quark_from_static_string("spoor");
}

bool error_set(GError **error, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* A message may quote external bytes, and JSON requires valid UTF-8. */
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_set_error_literal(error, SPOOR_ERROR, kind, valid);
    return false;
}

bool error_set_unknown(GError **error, const char *subject, const char *word, const char *const *choices)
{
    g_autofree char *allowed = g_strjoinv(", ", (char **)choices);
    const char *suggestion = find_near_miss(word, choices);
    if (suggestion)
        return error_set(error, ERROR_INVALID, "unknown %s \"%.60s\"; did you mean \"%s\"? Allowed: %s", subject, word,
                         suggestion, allowed);
    return error_set(error, ERROR_INVALID, "unknown %s \"%.60s\"; %s%s", subject, word,
                     *choices ? "allowed: " : "none is allowed here", allowed);
}
