#pragma once

#include "base/error.h"

/* Replaces the file atomically and durably, with mode 0600. */
static inline bool file_write_private(const char *path, const char *text, GError **error)
{
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                    error);
}

/* The file's text without surrounding white space. The caller frees it. */
static inline char *file_read_trimmed(const char *path, GError **error)
{
    char *text = nullptr;
    return g_file_get_contents(path, &text, nullptr, error) ? g_strstrip(text) : nullptr;
}

/* The default of --state for spoord and spoor. The caller frees it. */
static inline char *get_default_state_directory(void)
{
    const char *configured = g_getenv("SPOOR_STATE");
    return configured && *configured ? g_strdup(configured)
                                     : g_build_filename(g_get_user_state_dir(), "spoor", nullptr);
}
