/* Small helpers for scanning text. */
#pragma once

#include <glib.h>
#include <string.h>

#include "base/static_regex.h"

/* `list` is a set of lower-case words, each enclosed in spaces: " a an the ". Returns the position of `word`, whose
 * case is ignored, or nullptr. */
static inline const char *word_list_find(const char *list, const char *word, size_t length)
{
    char first = length ? g_ascii_tolower(*word) : '\0';
    for (; first > ' ' && (list = strchr(list, first)); list++) {
        size_t matched = 1;
        while (list[-1] == ' ' && matched < length && list[matched] > ' ' &&
               list[matched] == (g_ascii_isupper(word[matched]) ? word[matched] - 'A' + 'a' : word[matched]))
            matched++;
        if (list[-1] == ' ' && matched == length && list[length] == ' ')
            return list;
    }
    return nullptr;
}

static inline bool word_list_contains(const char *list, const char *word, size_t length)
{
    return word_list_find(list, word, length);
}

/* Returns the text after the first of `prefixes` that it starts with, in any case, or nullptr. */
static inline const char *skip_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_ascii_strncasecmp(text, *prefixes, strlen(*prefixes)) == 0)
            return text + strlen(*prefixes);
    return nullptr;
}

static inline bool is_digit_string(const char *text)
{
    return *text && !text[strspn(text, G_CSET_DIGITS)];
}

static inline bool is_number_string(const char *text)
{
    char *end = nullptr;
    g_ascii_strtod(text, &end);
    return *text && !*end && !g_ascii_isalpha(*text);
}

static inline bool is_http_url(const char *text)
{
    return g_ascii_strncasecmp(text, "http://", 7) == 0 || g_ascii_strncasecmp(text, "https://", 8) == 0;
}

/* Advances *cursor to `end`, and returns the number of newlines that it passed. */
static inline size_t count_newlines(const char **cursor, const char *end)
{
    size_t count = 0;
    for (; *cursor < end; ++*cursor)
        count += **cursor == '\n';
    return count;
}

/* compile_regex_once for text that may not be UTF-8. */
static inline const GRegex *compile_byte_regex_once(GRegex **cache, const char *pattern, GRegexCompileFlags flags)
{
    return compile_regex_once(cache, pattern, flags | G_REGEX_RAW | G_REGEX_NEWLINE_LF);
}
