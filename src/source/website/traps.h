/* Detects endless sets of URLs: repeating paths, calendars, filter combinations, session ids and echo links.
 *
 * A numbered group is the URLs that differ only in their numbers and their query. An echo group is the links that
 * append one parameter to their page's own URL, or that pass that URL in one parameter of one path. A group is closed
 * once most of its pages add nothing, and links within it are then skipped. */
#pragma once

#include <stdint.h>

/* Why the path of `id` alone marks it as a trap, or nullptr. */
const char *traps_check_path(const char *id);
/* A hash of the words of `text` in any order, without numbers, month and day names, and the words of `id`. It is 0 if
 * `id` belongs to no numbered group. */
uint64_t traps_compute_fingerprint(const char *id, const char *text);
bool traps_is_echo_link(const char *from, const char *to);
/* Whether a link is neither an echo nor within a numbered group. */
bool traps_is_outward_link(const char *from, const char *to);

struct traps;

struct traps *traps_new(void);
void traps_free(struct traps *traps);

struct page_observation {
    const char *id, *parent_id;
    uint32_t depth;
    uint64_t fingerprint;
    bool has_outward_link; /* to a page that is new to the session */
    bool is_duplicate;
};

/* Counts a fetched page. If that closes a group, it returns a key for traps_close, which the caller frees. */
char *traps_observe_page(struct traps *traps, const struct page_observation *page);
void traps_close(struct traps *traps, const char *key);
/* Why a link is skipped, or nullptr. */
const char *traps_check_link(const struct traps *traps, const char *from, const char *to);
