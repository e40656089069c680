#include "source/website/robots.h"

#include <string.h>

#include "source/website/url.h"

/* In a pattern, "*" and a final "$" are special. */
struct robots_rule {
    bool allow;
    size_t length;
    char pattern[];
};

struct robots {
    GPtrArray *rules;    /* in order of precedence */
    GPtrArray *sitemaps; /* ends in nullptr */
    int delay_ms;
    size_t file_size;
};

enum agent_group { GROUP_WILDCARD, GROUP_OWN, GROUP_COUNT };

struct robots_parser {
    const char *agent;
    GPtrArray *rules[GROUP_COUNT], *sitemaps;
    int delay_ms[GROUP_COUNT];
    bool is_addressed[GROUP_COUNT]; /* by the current User-agent lines */
    bool has_own_group;
    bool in_rules; /* the next User-agent line starts a group */
};

/* In a query, and for the special characters, an escape equals the character that it encodes. */
static GString *normalize_for_matching(const char *cursor, bool is_pattern)
{
    GString *out = g_string_new(nullptr);
    bool in_query = false;
    for (const char *end = cursor + strlen(cursor); cursor < end; cursor++) {
        int escaped = url_decode_escape(cursor, end), byte = escaped >= 0 ? escaped : (unsigned char)*cursor;
        bool is_special = is_pattern && (*cursor == '*' || (*cursor == '$' && !cursor[1]));
        bool is_separator = byte && strchr(in_query ? "&=" : "?&=", byte);
        if (is_special || url_is_unreserved(byte) ||
            (escaped < 0 ? is_separator || byte == '/' : in_query && byte == '/'))
            g_string_append_c(out, (char)byte);
        else if (byte == '?' && in_query)
            g_string_append_c(out, '?');
        else
            url_append_escape(out, byte);
        in_query |= *cursor == '?';
        cursor += escaped >= 0 ? 2 : 0;
    }
    return out;
}

static void add_rule(GPtrArray *rules, const char *value, bool allow)
{
    g_autoptr(GString) pattern = normalize_for_matching(value, true);
    struct robots_rule *rule = g_malloc(sizeof *rule + pattern->len + 1);
    rule->allow = allow;
    rule->length = pattern->len;
    memcpy(rule->pattern, pattern->str, pattern->len + 1);
    g_ptr_array_add(rules, rule);
}

static void read_agent(struct robots_parser *parser, const char *value)
{
    if (parser->in_rules)
        parser->in_rules = parser->is_addressed[GROUP_WILDCARD] = parser->is_addressed[GROUP_OWN] = false;
    size_t length = 0;
    while (g_ascii_isalpha(value[length]) || value[length] == '-' || value[length] == '_')
        length++;
    if (value[0] == '*' && (!value[1] || g_ascii_isspace(value[1])))
        parser->is_addressed[GROUP_WILDCARD] = true;
    else if (length && length == strlen(parser->agent) && !g_ascii_strncasecmp(value, parser->agent, length))
        parser->has_own_group = parser->is_addressed[GROUP_OWN] = true;
}

static void read_line(struct robots_parser *parser, char *line)
{
    line[strcspn(line, "#")] = '\0';
    g_strstrip(line);
    char *value = line + strcspn(line, ": \t");
    size_t gap = strspn(value, ": \t");
    if (!gap)
        return;
    *value = '\0';
    value += gap;

    bool is_allow = !g_ascii_strcasecmp(line, "allow"), is_rule = is_allow || !g_ascii_strcasecmp(line, "disallow");
    if (!g_ascii_strcasecmp(line, "user-agent"))
        read_agent(parser, value);
    else if (!g_ascii_strcasecmp(line, "sitemap") && *value)
        g_ptr_array_add(parser->sitemaps, g_strdup(value));
    parser->in_rules |= is_rule;

    double delay_ms = g_ascii_strcasecmp(line, "crawl-delay") ? 0 : 1000 * g_ascii_strtod(value, nullptr);
    for (int group = 0; group < GROUP_COUNT; group++) {
        if (parser->is_addressed[group] && is_rule && *value)
            add_rule(parser->rules[group], value, is_allow);
        /* By the RFC, Crawl-delay does not end a group, but it applies only to the agents listed before it. */
        if (parser->is_addressed[group] && delay_ms > 0 && !parser->delay_ms[group])
            parser->delay_ms[group] = (int)MIN(delay_ms, ROBOTS_MAX_DELAY_MS);
    }
}

/* The longest pattern decides, and Allow wins a tie. */
static int compare_rules(const void *first, const void *second)
{
    const struct robots_rule *a = *(struct robots_rule *const *)first, *b = *(struct robots_rule *const *)second;
    return a->length != b->length ? (a->length < b->length ? 1 : -1) : b->allow - a->allow;
}

struct robots *robots_parse(const char *bytes, size_t size, const char *agent)
{
    struct robots_parser parser = {.agent = agent, .sitemaps = g_ptr_array_new_with_free_func(g_free)};
    for (int group = 0; group < GROUP_COUNT; group++)
        parser.rules[group] = g_ptr_array_new_with_free_func(g_free);

    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t start = 0;
    while (start < MIN(size, 3) && bytes[start] == byte_order_mark[start])
        start++;
    for (size_t end = start; start < size; start = ++end) {
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        g_autofree char *line = g_strndup(bytes + start, end - start);
        read_line(&parser, line);
    }

    enum agent_group chosen = parser.has_own_group ? GROUP_OWN : GROUP_WILDCARD;
    g_ptr_array_unref(parser.rules[parser.has_own_group ? GROUP_WILDCARD : GROUP_OWN]);
    g_ptr_array_sort(parser.rules[chosen], compare_rules);
    g_ptr_array_add(parser.sitemaps, nullptr);
    struct robots robots = {parser.rules[chosen], parser.sitemaps, parser.delay_ms[chosen], size};
    return g_memdup2(&robots, sizeof robots);
}

void robots_free(struct robots *robots)
{
    if (!robots)
        return;
    g_ptr_array_unref(robots->rules);
    g_ptr_array_unref(robots->sitemaps);
    g_free(robots);
}

/* Each literal between wildcards takes its first match, so no backtracking is needed. */
static bool match_rule(const struct robots_rule *rule, const char *cursor, const char *end)
{
    const char *literal = rule->pattern;
    for (bool is_first = true;; is_first = false) {
        size_t length = strcspn(literal, "*$"), remaining_length = end - cursor;
        if (length > remaining_length)
            return false;
        if (literal[length] == '$')
            return (!is_first || length == remaining_length) && !memcmp(end - length, literal, length);
        cursor = memmem(cursor, is_first ? length : remaining_length, literal, length);
        if (!cursor || !literal[length])
            return cursor != nullptr;
        cursor += length;
        literal += length + 1;
    }
}

bool robots_is_allowed(const struct robots *robots, const char *path)
{
    if (!robots->rules->len || !strcmp(path, "/robots.txt"))
        return true;
    g_autoptr(GString) normalized = normalize_for_matching(path, false);
    for (guint i = 0; i < robots->rules->len; i++) {
        const struct robots_rule *rule = robots->rules->pdata[i];
        if (match_rule(rule, normalized->str, normalized->str + normalized->len))
            return rule->allow;
    }
    return true;
}

size_t robots_get_match_cost(const struct robots *robots, size_t path_length)
{
    return robots->file_size + robots->rules->len * path_length;
}

int robots_get_delay_ms(const struct robots *robots)
{
    return robots->delay_ms;
}

const char *const *robots_get_sitemaps(const struct robots *robots)
{
    return (const char *const *)robots->sitemaps->pdata;
}
