#include "source/website/traps.h"

#include <inttypes.h>
#include <string.h>

#include "base/rng.h"
#include "source/website/string_table.h"
#include "source/website/url.h"

constexpr int PATH_MAX_SEGMENTS = 24;
constexpr int SEGMENT_MAX_REPEATS = 3;
constexpr uint32_t NUMBERED_MAX_STALE_PAGES = 25;
constexpr uint32_t ECHO_MAX_STALE_PAGES = 5;
/* Further parameters are not told apart, which bounds the time for each link. */
constexpr int ECHO_MAX_PARTS = 32;
/* A group with more sets of parameter names is combining filters. */
constexpr uint32_t MAX_PARAMETER_SETS = 12;
/* Pages with one short number are counted only from this depth. */
constexpr uint32_t SIMPLE_NUMBER_MIN_DEPTH = 100;
constexpr size_t TOKEN_MIN_BYTES = 8;
constexpr ptrdiff_t FINGERPRINT_MAX_BYTES = 256 << 10;
constexpr size_t IGNORED_SLOT_COUNT = 1024;

struct url_group {
    uint32_t page_count, stale_count, parameter_set_count;
    bool is_closed;
};

struct traps {
    struct string_table *groups;      /* struct url_group by name */
    struct string_table *seen_hashes; /* bool by group and fingerprint or set of parameters */
    bool has_closed_group;
};

enum echo_kind : uint8_t {
    ECHO_NONE,
    ECHO_APPENDS,   /* /page -> /page?lang=en */
    ECHO_EMBEDS,    /* /page -> /login?next=/page */
    ECHO_RECURSIVE, /* either, applied to its own result */
};

const char *traps_check_path(const char *id)
{
    const char *segments[PATH_MAX_SEGMENTS + 2], *cursor = url_get_path(id);
    int count = 0;
    for (; *cursor == '/' && count <= PATH_MAX_SEGMENTS; cursor += 1 + strcspn(cursor + 1, "/?"))
        segments[count++] = cursor;
    segments[count] = cursor;
    if (count > PATH_MAX_SEGMENTS)
        return "it looks like a trap: its path is too deep";
    for (int i = 0; i + SEGMENT_MAX_REPEATS < count; i++) {
        ptrdiff_t length = segments[i + 1] - segments[i];
        int repeat_count = 0;
        for (int j = i; j < count; j++)
            repeat_count += segments[j + 1] - segments[j] == length && !memcmp(segments[i], segments[j], length);
        /* Paths that are sharded by leading digits repeat short segments by chance. */
        if (repeat_count > SEGMENT_MAX_REPEATS + (length <= 3 && g_ascii_isdigit(segments[i][1]) ? 4 : 0))
            return "it looks like a trap: its path repeats itself";
    }
    return nullptr;
}

/* The parameter that `to` has in addition to all of `from`, or nullptr. Both are split at "?" and "&". */
static const char *find_added_parameter(char **from, char **to)
{
    for (; *from && *to && !strcmp(*from, *to); from++)
        to++;
    return *to && g_strv_equal((const char *const *)from, (const char *const *)to + 1) ? *to : nullptr;
}

/* The parameter whose value starts with `prefix` and continues with at most a query; with any rest if `is_partial`. */
static const char *find_url_parameter(char **parameters, const char *prefix, bool is_partial)
{
    for (; *parameters; parameters++) {
        g_autofree char *decoded = g_uri_unescape_string(strchrnul(*parameters, '='), nullptr);
        const char *value = decoded && *decoded ? decoded + 1 : "";
        value = url_is_resolved(value) ? url_get_path(value) : value;
        if (g_str_has_prefix(value, prefix) && (is_partial || strchr("?&", value[strlen(prefix)])))
            return *parameters;
    }
    return nullptr;
}

/* `group_name` may be nullptr. Otherwise it is set, for the caller to free, if the link belongs to an echo group. */
static enum echo_kind classify_echo(const char *from, const char *to, char **group_name)
{
    if (!strchr(to, '='))
        return ECHO_NONE;
    g_auto(GStrv) from_parts = g_strsplit_set(from, "?&", ECHO_MAX_PARTS),
                  to_parts = g_strsplit_set(to, "?&", ECHO_MAX_PARTS);
    const char *parameter = find_added_parameter(from_parts, to_parts);
    int origin_length = (int)(url_get_path(to) - to);
    if (parameter && g_strv_contains((const char *const *)from_parts, parameter))
        return ECHO_RECURSIVE;
    /* An unescaped URL in a value also looks like an added parameter. */
    if (parameter && parameter != to_parts[0] && strchr(to, '?') == strrchr(to, '?')) {
        if (group_name)
            *group_name = g_strdup_printf("echo %.*s&%s", origin_length, to, parameter);
        return ECHO_APPENDS;
    }
    g_autofree char *from_path = g_uri_unescape_string(url_get_path(from_parts[0]), nullptr);
    parameter = from_path ? find_url_parameter(to_parts + 1, from_path, false) : nullptr;
    /* A parameter that the page itself has is passed on, not echoed. */
    if (!parameter || (g_strv_contains((const char *const *)from_parts, parameter) && strlen(to) <= strlen(from) + 1))
        return ECHO_NONE;
    if (strlen(to) > strlen(from) + strlen(from_path) && find_url_parameter(from_parts + 1, "/", true))
        return ECHO_RECURSIVE;
    if (group_name)
        *group_name = g_strdup_printf("echo %s?%.*s", to_parts[0], (int)strcspn(parameter, "="), parameter);
    return ECHO_EMBEDS;
}

bool traps_is_echo_link(const char *from, const char *to)
{
    return classify_echo(from, to, nullptr) != ECHO_NONE;
}

static bool has_numbered_group(const char *id)
{
    return strpbrk(url_get_path(id), "0123456789?") != nullptr;
}

/* `id` without its query, and with # for each word that contains a digit. `is_simple` may be nullptr; it tells whether
 * the only variable part is one short number. */
static char *get_numbered_group_name(const char *id, bool *is_simple)
{
    const char *cursor = url_get_path(id);
    GString *name = g_string_new_len(id, cursor - id);
    size_t number_count = 0, max_length = 0;
    while (*cursor && *cursor != '?') {
        size_t length = 0;
        bool has_digit = false;
        for (; g_ascii_isalnum(cursor[length]); length++)
            has_digit |= g_ascii_isdigit(cursor[length]);
        length = MAX(length, 1);
        g_string_append_len(name, has_digit ? "#" : cursor, has_digit ? 1 : (gssize)length);
        number_count += has_digit;
        max_length = MAX(max_length, has_digit ? length : 0);
        cursor += length;
    }
    if (is_simple)
        *is_simple =
            !*cursor && number_count == 1 && max_length < TOKEN_MIN_BYTES && !strcasestr(url_get_path(id), "calendar");
    return g_string_free(*cursor ? g_string_append_c(name, '?') : name, FALSE);
}

static bool share_numbered_group(const char *first_id, const char *second_id)
{
    g_autofree char *first = get_numbered_group_name(first_id, nullptr),
                    *second = get_numbered_group_name(second_id, nullptr);
    return !strcmp(first, second);
}

bool traps_is_outward_link(const char *from, const char *to)
{
    return !share_numbered_group(from, to) && !traps_is_echo_link(from, to);
}

/* Reads letters and digits, and returns their end. *hash is 0 if they include a digit. */
static const char *hash_word(const char *cursor, uint64_t *hash)
{
    bool has_digit = false;
    for (*hash = 0; g_ascii_isalnum(*cursor) || *cursor & 0x80; cursor++) {
        *hash = *hash * 257 + (unsigned char)(*cursor | 0x20);
        has_digit |= g_ascii_isdigit(*cursor);
    }
    *hash = has_digit || !*hash ? 0 : rng_mix_bits(*hash);
    return cursor;
}

static void ignore_words(uint64_t ignored[IGNORED_SLOT_COUNT], const char *text)
{
    for (uint64_t hash; *text; text += *text != '\0') {
        text = hash_word(text, &hash);
        ignored[hash % IGNORED_SLOT_COUNT] = hash;
    }
}

uint64_t traps_compute_fingerprint(const char *id, const char *text)
{
    if (!has_numbered_group(id))
        return 0;
    uint64_t ignored[IGNORED_SLOT_COUNT] = {}, sum = 0;
    ignore_words(ignored, url_get_path(id));
    ignore_words(ignored, "january february march april may june july august september october november december "
                          "jan feb mar apr jun jul aug sep oct nov dec mon tue wed thu fri sat sun "
                          "monday tuesday wednesday thursday friday saturday sunday");
    for (const char *cursor = text; *cursor && cursor - text < FINGERPRINT_MAX_BYTES; cursor += *cursor != '\0') {
        uint64_t hash;
        cursor = hash_word(cursor, &hash);
        sum += ignored[hash % IGNORED_SLOT_COUNT] == hash ? 0 : hash;
    }
    return sum | 1;
}

struct traps *traps_new(void)
{
    struct traps traps = {string_table_new(sizeof(struct url_group), nullptr), string_table_new(sizeof(bool), nullptr)};
    return g_memdup2(&traps, sizeof traps);
}

void traps_free(struct traps *traps)
{
    string_table_free(traps->groups);
    string_table_free(traps->seen_hashes);
    g_free(traps);
}

static struct url_group *ensure_group(struct traps *traps, const char *name)
{
    return string_table_ensure(traps->groups, name, strlen(name));
}

/* Returns whether `hash` is new to the group. */
static bool add_hash(struct traps *traps, const char *group_name, uint64_t hash)
{
    g_autofree char *key = g_strdup_printf("%" PRIx64 " %s", hash, group_name);
    bool *is_seen = string_table_ensure(traps->seen_hashes, key, strlen(key)), is_new = !*is_seen;
    *is_seen = true;
    return is_new;
}

static uint64_t hash_parameter_names(const char *id)
{
    uint64_t hash = 0;
    for (const char *cursor = strchr(id, '?'); cursor; cursor = strchr(cursor, '&'))
        for (cursor++; *cursor && *cursor != '=' && *cursor != '&'; cursor++)
            hash = rng_mix_bits(hash + *cursor);
    return hash;
}

/* Returns whether this page closes the group. */
static bool count_page(struct traps *traps, struct url_group *group, bool is_stale, uint32_t max_stale_count)
{
    if (group->is_closed)
        return false;
    group->page_count++;
    group->stale_count += is_stale;
    group->is_closed = group->stale_count >= max_stale_count && 2 * group->stale_count >= group->page_count;
    traps->has_closed_group |= group->is_closed;
    /* The counts decay, so that a calendar is closed soon after its last event. */
    if (group->page_count == 4 * max_stale_count) {
        group->page_count /= 2;
        group->stale_count /= 2;
    }
    return group->is_closed;
}

static bool observe_numbered_page(struct traps *traps, const struct page_observation *page)
{
    if (!page->fingerprint || !share_numbered_group(page->id, page->parent_id))
        return false;
    bool is_simple;
    g_autofree char *name = get_numbered_group_name(page->id, &is_simple);
    if (is_simple && page->depth < SIMPLE_NUMBER_MIN_DEPTH)
        return false;
    struct url_group *group = ensure_group(traps, name);
    group->parameter_set_count += add_hash(traps, name, hash_parameter_names(page->id));
    bool combines_filters =
        group->parameter_set_count > MAX_PARAMETER_SETS && strchr(page->id, '&') != strrchr(page->id, '&');
    bool is_stale = (!add_hash(traps, name, page->fingerprint) || combines_filters) && !page->has_outward_link;
    return count_page(traps, group, is_stale, NUMBERED_MAX_STALE_PAGES);
}

char *traps_observe_page(struct traps *traps, const struct page_observation *page)
{
    if (observe_numbered_page(traps, page))
        return g_strdup(page->id);
    g_autofree char *name = nullptr;
    enum echo_kind kind = classify_echo(page->parent_id, page->id, &name);
    bool is_stale = (kind == ECHO_EMBEDS || page->is_duplicate) && !page->has_outward_link;
    bool closes_group = name && count_page(traps, ensure_group(traps, name), is_stale, ECHO_MAX_STALE_PAGES);
    return closes_group ? g_steal_pointer(&name) : nullptr;
}

/* `key` is the name of an echo group, or a URL of a numbered group. */
void traps_close(struct traps *traps, const char *key)
{
    g_autofree char *name = url_is_resolved(key) ? get_numbered_group_name(key, nullptr) : g_strdup(key);
    traps->has_closed_group = ensure_group(traps, name)->is_closed = true;
}

static bool is_closed(const struct traps *traps, const char *group_name)
{
    const struct url_group *group = string_table_find(traps->groups, group_name, strlen(group_name));
    return group && group->is_closed;
}

const char *traps_check_link(const struct traps *traps, const char *from, const char *to)
{
    g_autofree char *echo_name = nullptr;
    if (classify_echo(from, to, &echo_name) == ECHO_RECURSIVE || (echo_name && is_closed(traps, echo_name)))
        return "it looks like a trap: it repeats the URL of the page that links to it";
    if (!traps->has_closed_group || !has_numbered_group(to))
        return nullptr;
    g_autofree char *name = get_numbered_group_name(to, nullptr);
    return is_closed(traps, name) && share_numbered_group(from, to)
               ? "it looks like a trap: URLs of this pattern link to one another and have no new content"
               : nullptr;
}
