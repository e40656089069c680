#pragma once

#include <glib.h>

/* Compiles a constant pattern on first use, in any thread. `cache` is a static variable. */
static inline const GRegex *compile_regex_once(GRegex **cache, const char *pattern, GRegexCompileFlags flags)
{
    if (g_once_init_enter(cache))
        g_once_init_leave(cache, g_regex_new(pattern, flags, 0, nullptr));
    return *cache;
}
