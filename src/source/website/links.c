#include "source/website/links.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/rng.h"
#include "base/text.h"
#include "graph/idmap.h"
#include "source/website/traps.h"
#include "source/website/url.h"

constexpr size_t ANCHOR_MAX_BYTES = 200;
constexpr size_t CONTEXT_MAX_BYTES = 200;
constexpr size_t PREVIEW_MAX_BYTES = 2000;
constexpr size_t ALL_URLS_MAX_BYTES = 16 << 20;
constexpr size_t SHOWN_URL_BYTES = 200;

/* A page that is linked to. Its anchors form a list through `next_anchors`. */
struct link_target {
    const char *id;
    uint32_t first_anchor, last_anchor;
};

struct link_extractor {
    const struct linking_page *page;
    const struct document *document;
    struct parse_result *result;
    struct url_filter filter;
    struct url_base base;
    struct idmap *hrefs, *ids;
    uint32_t *href_targets;      /* by index in `hrefs`: an index in `ids`, or IDMAP_NONE */
    struct link_target *targets; /* by index in `ids` */
    uint32_t *next_anchors;
    GString *buffer;
    size_t url_bytes;
    uint64_t hash;
};

/* Writes the id to `buffer`, or returns false. */
static bool resolve_href(struct link_extractor *extractor, struct span href)
{
    GString *url = extractor->buffer;
    enum url_result status = url_resolve_from(&extractor->base, href.start, href.length, url);
    extractor->url_bytes += url->len;
    if (status == URL_HAS_USER)
        parse_result_add_issue(extractor->result, extractor->page->id, ISSUE_CUT_SHORT,
                               "links with a user name or password are left out");
    if (status != URL_OK)
        return false;
    if (url->len <= ID_MAX_BYTES)
        url_normalize(url);
    if (url->len <= PAGE_URL_MAX_BYTES)
        return true;
    g_string_append(g_string_truncate(url, SHOWN_URL_BYTES), "...");
    parse_result_add_issue(extractor->result, url->str, ISSUE_SKIPPED, "the URL has over %zu bytes",
                           PAGE_URL_MAX_BYTES);
    return false;
}

/* Hashes the path as it is written, and the query as it is in the id. An echo link differs in every copy of a page. */
static void hash_link(struct link_extractor *extractor, struct span href, const char *id)
{
    if (traps_is_echo_link(extractor->page->id, id))
        return;
    size_t path_length = 0;
    while (path_length < href.length && href.start[path_length] != '?' && href.start[path_length] != ';')
        path_length++;
    const char *query = strchrnul(id, '?');
    extractor->hash =
        rng_mix_bits(extractor->hash ^ XXH3_64bits(href.start, path_length)) + XXH3_64bits(query, strlen(query));
}

/* Returns an index in `ids`, or IDMAP_NONE. Results are cached, because pages repeat hrefs and resolving is slow. */
static uint32_t find_target(struct link_extractor *extractor, struct span href)
{
    uint32_t href_count = idmap_get_count(extractor->hrefs),
             index = idmap_add(extractor->hrefs, href.start, href.length);
    uint32_t *target = &extractor->href_targets[index];
    if (index < href_count)
        return *target;
    const GString *id = extractor->buffer;
    if (!resolve_href(extractor, href) || !strcmp(id->str, extractor->page->id))
        return *target = IDMAP_NONE;
    hash_link(extractor, href, id->str);
    return *target = idmap_add(extractor->ids, id->str, id->len);
}

/* Returns false if some anchors were not read. */
static bool group_anchors(struct link_extractor *extractor, const char **link_urls)
{
    const struct document *document = extractor->document;
    for (uint32_t i = 0; i < document->anchor_count; i++) {
        if (extractor->url_bytes > ALL_URLS_MAX_BYTES)
            return false;
        const char *href = document->anchors[i].href, *fragment = strchrnul(href, '#');
        uint32_t index = find_target(extractor, (struct span){href, fragment - href});
        if (index == IDMAP_NONE)
            continue;
        struct link_target *target = &extractor->targets[index];
        if (target->id)
            extractor->next_anchors[target->last_anchor] = i;
        else
            *target = (struct link_target){
                g_string_chunk_insert(document->strings, idmap_get_name(extractor->ids, index)), i};
        target->last_anchor = i;
        extractor->next_anchors[i] = NO_ANCHOR;
        link_urls[i] = target->id;
        if (*fragment && fragment[1]) {
            g_string_append(g_string_assign(extractor->buffer, target->id), fragment);
            link_urls[i] = g_string_chunk_insert(document->strings, extractor->buffer->str);
            extractor->url_bytes += extractor->buffer->len / 4;
        }
    }
    return !document->has_excess_anchors;
}

/* At most `max_bytes` of the document's text, cut at a space if it has one. */
static struct span get_excerpt(const struct document *document, uint32_t start, uint32_t end, size_t max_bytes)
{
    const char *text = document->text->str + start;
    if (end - start <= max_bytes)
        return (struct span){text, end - start};
    const char *space = memrchr(text, ' ', max_bytes);
    return (struct span){text, space ? (size_t)(space - text) : text_get_prefix_length(text, max_bytes)};
}

static struct span get_anchor_text(const struct document *document, const struct anchor *anchor)
{
    if (anchor->start == anchor->end && anchor->caption)
        return (struct span){anchor->caption, text_get_prefix_length(anchor->caption, ANCHOR_MAX_BYTES)};
    return get_excerpt(document, anchor->start, anchor->end, ANCHOR_MAX_BYTES);
}

/* Appends `words` on one line, and a space. */
static void append_words(GString *preview, struct span words)
{
    while (words.length && (uint8_t)*words.start <= ' ')
        words = (struct span){words.start + 1, words.length - 1};
    size_t start = preview->len;
    g_string_append_len(preview, words.start, (gssize)words.length);
    for (char *line_end = preview->str + start; (line_end = strchr(line_end, '\n'));)
        *line_end = ' ';
    if (words.length && preview->str[preview->len - 1] != ' ')
        g_string_append_c(preview, ' ');
}

static enum link_region get_region(const struct document *document, const struct anchor *anchor)
{
    static const enum link_region regions[] = {[ANCHOR_IN_TEXT] = REGION_CONTENT,
                                               [ANCHOR_IN_LIST] = REGION_LIST,
                                               [ANCHOR_IN_TABLE] = REGION_TABLE,
                                               [ANCHOR_IN_HEADING] = REGION_HEADING};
    if (anchor->context == ANCHOR_IN_NAVIGATION)
        return REGION_NAVIGATION;
    bool is_main = anchor->block >= document->block_count || document->blocks[anchor->block].is_main;
    return is_main ? regions[anchor->context] : REGION_BOILERPLATE;
}

/* The followed anchor in the most prominent region, preferring a longer text; or nullptr. */
static const struct anchor *find_best_anchor(const struct link_extractor *extractor, const struct link_target *target)
{
    const struct anchor *best = nullptr;
    int64_t best_rank = INT64_MAX;
    for (uint32_t i = target->first_anchor; i != NO_ANCHOR && !extractor->page->is_nofollow;
         i = extractor->next_anchors[i]) {
        const struct anchor *anchor = &extractor->document->anchors[i];
        enum link_region region = get_region(extractor->document, anchor);
        int64_t rank = ((int64_t)(region == REGION_NAVIGATION ? REGION_BOILERPLATE + 1 : region) << 32) -
                       (anchor->end - anchor->start);
        if (!anchor->is_nofollow && rank < best_rank) {
            best = anchor;
            best_rank = rank;
        }
    }
    return best;
}

/* The first line is the text of `best`, which is shown as the title of the unfetched page. The second has the other
 * anchors' texts, and the words up to the next link, which in a list or a table describe the page. */
static const char *build_preview(struct link_extractor *extractor, const struct link_target *target,
                                 const struct anchor *best)
{
    const struct document *document = extractor->document;
    GString *preview = g_string_truncate(extractor->buffer, 0);
    append_words(preview, get_anchor_text(document, best));
    if (preview->len)
        preview->str[preview->len - 1] = '\n';
    for (uint32_t i = target->first_anchor; i != NO_ANCHOR && preview->len < PREVIEW_MAX_BYTES;
         i = extractor->next_anchors[i]) {
        const struct anchor *anchor = &document->anchors[i];
        if (anchor->is_nofollow)
            continue;
        if (anchor != best)
            append_words(preview, get_anchor_text(document, anchor));
        uint32_t next_start = i + 1 < document->anchor_count ? anchor[1].start : document->text->len;
        if (anchor->context != ANCHOR_IN_NAVIGATION && next_start > anchor->end)
            append_words(preview, get_excerpt(document, anchor->end, next_start, CONTEXT_MAX_BYTES));
    }
    return *g_strchomp(preview->str) ? preview->str : nullptr;
}

static void add_link(struct link_extractor *extractor, const struct link_target *target)
{
    const struct anchor *best = find_best_anchor(extractor, target);
    const char *reason =
        best ? url_filter_get_exclusion_reason(&extractor->filter, target->id) : "the link to it is marked nofollow";
    if (reason) {
        parse_result_add_issue(extractor->result, target->id, ISSUE_SKIPPED, "%s", reason);
        return;
    }
    struct parsed_link link = {
        .from = extractor->page->id,
        .to = target->id,
        .preview = extractor->page->is_noindex ? nullptr : build_preview(extractor, target, best),
        .direction = DIRECTION_OUT,
        .region = link_region_add_path(get_region(extractor->document, best), best->path_hash >> 16),
    };
    parse_result_add_link(extractor->result, link);
}

uint64_t links_extract(const struct website_options *options, const struct linking_page *page, const char **link_urls,
                       struct parse_result *result)
{
    size_t capacity = page->document->anchor_count + 1;
    g_autofree uint32_t *href_targets = g_new0(uint32_t, capacity), *next_anchors = g_new(uint32_t, capacity);
    g_autofree struct link_target *targets = g_new0(struct link_target, capacity);

    g_autoptr(GString) buffer = g_string_new(nullptr);
    struct link_extractor extractor = {
        .page = page,
        .document = page->document,
        .result = result,
        .filter = {options, &result->outcome},
        .base = {page->base_url},
        .hrefs = idmap_new(),
        .ids = idmap_new(),
        .href_targets = href_targets,
        .targets = targets,
        .next_anchors = next_anchors,
        .buffer = buffer,
    };
    if (!group_anchors(&extractor, link_urls))
        parse_result_add_issue(result, page->id, ISSUE_CUT_SHORT, "it has over %zu links, or over %zu MiB of them",
                               DOCUMENT_MAX_ANCHORS, ALL_URLS_MAX_BYTES >> 20);
    for (const struct link_target *target = targets; target->id && result->outcome.status == FETCH_OK; target++)
        add_link(&extractor, target);
    g_clear_pointer(&extractor.base.parsed, g_uri_unref);
    idmap_free(extractor.hrefs);
    idmap_free(extractor.ids);
    return extractor.hash;
}
