#include "base/near_miss.h"

#include <glib.h>
#include <string.h>

constexpr size_t MAX_EDITS = 2;

static bool equals_ignoring_case(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* An edit inserts, deletes or replaces a character, or swaps two adjacent ones. */
static bool is_within_edits(const char *a, const char *b, size_t edit_count)
{
    while (*a && equals_ignoring_case(*a, *b))
        a++, b++;
    if (!*a || !*b)
        return strnlen(*a ? a : b, edit_count + 1) <= edit_count;
    if (!edit_count--)
        return false;
    bool is_swap = equals_ignoring_case(a[0], b[1]) && equals_ignoring_case(a[1], b[0]);
    return is_within_edits(a + 1, b, edit_count) || is_within_edits(a, b + 1, edit_count) ||
           is_within_edits(a + 1, b + 1, edit_count) || (is_swap && is_within_edits(a + 2, b + 2, edit_count));
}

const char *find_near_miss(const char *word, const char *const *choices)
{
    for (size_t edit_count = 0; edit_count <= MAX_EDITS; edit_count++)
        for (const char *const *choice = choices; *choice; choice++)
            if (3 * edit_count <= MAX(strlen(word), strlen(*choice)) && is_within_edits(word, *choice, edit_count))
                return *choice;
    return nullptr;
}
