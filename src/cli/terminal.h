/* Prints values of API responses. Control characters become spaces, so that crawled text cannot control a terminal. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "base/text.h"

constexpr size_t ID_DISPLAY_BYTES = 300;
constexpr size_t TITLE_DISPLAY_BYTES = 100;
constexpr size_t REASON_DISPLAY_BYTES = 1000;

/* The string at `key` as one line of at most `max_bytes`, or "" if there is none. The caller frees it. */
static inline char *get_display_text(const json_t *object, const char *key, size_t max_bytes)
{
    const char *text = json_get_string(object, key);
    return text_to_single_line(text ? text : "", max_bytes);
}

/* Prints `prefix` and the string at `key`, or nothing if there is none. */
static inline void print_field(const char *prefix, const json_t *object, const char *key, size_t max_bytes)
{
    g_autofree char *text = get_display_text(object, key, max_bytes);
    if (*text)
        printf("%s%s", prefix, text);
}

/* The integer at `key`, or 0, in the type of "%lld". */
static inline long long json_get_count(const json_t *object, const char *key)
{
    return json_get_integer(object, key, 0);
}
