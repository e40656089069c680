#include "source/website/postprocessor.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "source/website/boilerplate.h"
#include "source/website/page_index.h"
#include "source/website/parse.h"
#include "source/website/request_context.h"
#include "source/website/revision.h"
#include "source/website/session.h"
#include "source/website/sitemap.h"

constexpr char STATE_TRAP[] = "trap ";
constexpr size_t RECENT_SLOT_COUNT = 1 << 16;

struct postprocessor {
    const struct source *source;
    struct host_table *hosts;
    struct traps *traps;
    struct request_planner *planner;
    struct page_index *duplicates;
    struct boilerplate_filter *boilerplate;
    uint64_t recent_hashes[RECENT_SLOT_COUNT]; /* of issues and previews */

    /* The response that is being processed. */
    const struct request *request;
    struct parse_result *result;
    GArray *metadata;
};

struct postprocessor *postprocessor_new(const struct source *source, struct host_table *hosts, struct traps *traps,
                                        struct request_planner *planner)
{
    struct postprocessor *postprocessor = g_new0(struct postprocessor, 1);
    postprocessor->source = source;
    postprocessor->hosts = hosts;
    postprocessor->traps = traps;
    postprocessor->planner = planner;
    postprocessor->duplicates = page_index_new(source);
    postprocessor->boilerplate = boilerplate_filter_new();
    return postprocessor;
}

void postprocessor_free(struct postprocessor *postprocessor)
{
    page_index_free(postprocessor->duplicates);
    boilerplate_filter_free(postprocessor->boilerplate);
    g_free(postprocessor);
}

void postprocessor_restore_state(struct postprocessor *postprocessor, const char *key, const char *value)
{
    if (g_str_has_prefix(key, STATE_TRAP))
        traps_close(postprocessor->traps, value);
    page_index_restore_state(postprocessor->duplicates, key, value);
    boilerplate_filter_restore_state(postprocessor->boilerplate, key);
}

static const char *get_metadata(const struct postprocessor *postprocessor, const char *key)
{
    ARRAY_FOREACH (struct source_state_entry, entry, postprocessor->metadata)
        if (!strcmp(entry->key, key))
            return entry->value;
    return nullptr;
}

static uint64_t get_metadata_number(const struct postprocessor *postprocessor, const char *key)
{
    const char *value = get_metadata(postprocessor, key);
    return value ? g_ascii_strtoull(value, nullptr, 16) : 0;
}

/* Records `text` for `id`, and returns whether it was recorded recently, as a menu's is on every page. */
static bool check_repeat(struct postprocessor *postprocessor, const char *id, const char *text)
{
    uint64_t hash = XXH3_64bits(text, strlen(text)) + 3 * XXH3_64bits(id, strlen(id));
    uint64_t *slot = &postprocessor->recent_hashes[hash % RECENT_SLOT_COUNT];
    bool is_repeat = *slot == hash;
    *slot = hash;
    return is_repeat;
}

/* Lists an excluded URL as skipped, and returns whether it becomes a node. One that robots.txt disallows does, so that
 * resuming can retry it; its issue keeps it off the frontier. */
static bool admit_url(struct postprocessor *postprocessor, const char *from, const char *id)
{
    const char *reason = request_planner_get_exclusion_reason(postprocessor->planner, from, id);
    if (reason == REASON_ROBOTS || (reason && !check_repeat(postprocessor, id, reason)))
        request_planner_add_exclusion(postprocessor->result, id, reason);
    return !reason || (from && reason == REASON_ROBOTS);
}

/* An excluded link must not drop a page that the session has reached by another link. */
static void filter_issues(struct postprocessor *postprocessor, const char *page_id)
{
    GArray *issues = postprocessor->result->issues;
    guint retained_count = 0;
    ARRAY_FOREACH (struct fetch_issue, issue, issues)
        if (!strcmp(issue->id, page_id) || !strcmp(issue->id, postprocessor->request->subject) ||
            (!website_find_node(postprocessor->source, issue->id) &&
             !check_repeat(postprocessor, issue->id, issue->reason)))
            g_array_index(issues, struct fetch_issue, retained_count++) = *issue;
    g_array_set_size(issues, retained_count);
}

/* `id` is the node that gets the links. Sets `observation->has_outward_link`. */
static void filter_links(struct postprocessor *postprocessor, const char *id, struct page_observation *observation)
{
    GArray *links = postprocessor->result->links;
    guint retained_count = 0;
    ARRAY_FOREACH (struct parsed_link, link, links) {
        const struct node *node = website_find_node(postprocessor->source, link->to);
        if (!node && !admit_url(postprocessor, observation->id, link->to))
            continue;
        if (!node && !observation->has_outward_link)
            observation->has_outward_link = traps_is_outward_link(observation->id, link->to);
        if (link->preview && ((node && !node_is_open(node)) || check_repeat(postprocessor, link->to, link->preview)))
            link->preview = nullptr;
        link->from = id;
        g_array_index(links, struct parsed_link, retained_count++) = *link;
    }
    g_array_set_size(links, retained_count);
}

static void filter_seeds(struct postprocessor *postprocessor)
{
    GPtrArray *seeds = postprocessor->result->seeds;
    guint retained_count = 0;
    for (guint i = 0; i < seeds->len; i++)
        if (!website_find_node(postprocessor->source, seeds->pdata[i]) &&
            admit_url(postprocessor, nullptr, seeds->pdata[i]))
            seeds->pdata[retained_count++] = seeds->pdata[i];
    g_ptr_array_set_size(seeds, (int)retained_count);
}

/* The id under which a page is stored: that of an earlier duplicate, its canonical URL, or `page_id`. */
static const char *choose_id(struct postprocessor *postprocessor, const char *page_id)
{
    const char *content_hash = get_metadata(postprocessor, METADATA_CONTENT_HASH);
    const char *id = content_hash ? page_index_find_original(postprocessor->duplicates, content_hash) : nullptr;
    if (id)
        return parse_result_copy_string(postprocessor->result, id);
    id = get_metadata(postprocessor, METADATA_CANONICAL_ID);
    if (!id || request_planner_get_exclusion_reason(postprocessor->planner, nullptr, id) ||
        !request_planner_has_robots(postprocessor->planner, id) ||
        !page_index_accept_canonical(postprocessor->duplicates, page_id, id))
        id = page_id;
    if (content_hash)
        page_index_add_original(postprocessor->duplicates, content_hash, postprocessor->request->subject, id,
                                postprocessor->result);
    return id;
}

static size_t count_slashes(const char *id)
{
    size_t count = 0;
    for (; *id; id++)
        count += *id == '/';
    return count;
}

static void update_traps(struct postprocessor *postprocessor, struct page_observation *observation)
{
    const struct node *node = website_find_node(postprocessor->source, postprocessor->request->subject);
    observation->parent_id = node ? website_get_node_url(postprocessor->source, node->parent) : nullptr;
    if (!observation->parent_id)
        return;
    observation->depth = node->depth;
    observation->fingerprint = get_metadata_number(postprocessor, METADATA_FINGERPRINT);
    g_autofree char *closed_group = traps_observe_page(postprocessor->traps, observation);
    if (closed_group)
        website_store_state(postprocessor->result, STATE_TRAP, closed_group, closed_group);
}

static void process_page(struct postprocessor *postprocessor)
{
    struct parse_result *result = postprocessor->result;
    const struct request *request = postprocessor->request;
    struct record *record = &g_array_index(result->records, struct record, 0);
    const char *page_id = record->id, *reason = host_table_check_page_limit(postprocessor->hosts, page_id);
    if (reason) {
        parse_result_clear(result);
        request_planner_add_exclusion(result, request->subject, reason);
        return;
    }
    filter_issues(postprocessor, page_id);
    const char *id = record->id = choose_id(postprocessor, page_id);
    request_planner_add_redirect_aliases(request, id, result);
    if (strcmp(page_id, id) != 0) {
        json_object_set_new(record->attrs, "url", json_string(id));
        g_autofree char *payload = revision_copy_without_validators(record->payload);
        record->payload = parse_result_copy_string(result, payload);
        if (strcmp(page_id, request->subject) != 0)
            parse_result_add_alias(result, page_id, id);
    }
    struct page_observation observation = {page_id, .is_duplicate = website_is_fetched(postprocessor->source, id)};
    if (observation.is_duplicate) {
        g_array_set_size(result->records, 0);
        /* A duplicate's relative links may lead to new pages, but below the original only to more duplicates. */
        if (count_slashes(page_id) > count_slashes(id) && !get_metadata(postprocessor, METADATA_CANONICAL_ID))
            g_array_set_size(result->links, 0);
    } else {
        boilerplate_filter_apply(postprocessor->boilerplate, record, get_metadata(postprocessor, METADATA_PARAGRAPHS),
                                 true, result);
    }
    /* A feed is often served from another host than its entries. */
    const char *feed_site = get_metadata(postprocessor, METADATA_FEED_SITE);
    const struct node *subject = website_find_node(postprocessor->source, request->subject);
    if (feed_site && subject && subject->seed)
        host_table_extend_scope(postprocessor->hosts, feed_site, result);
    filter_links(postprocessor, id, &observation);
    update_traps(postprocessor, &observation);
}

/* The page keeps its id, wherever it now redirects. If its content is unchanged, only its payload is stored again. */
static void process_refreshed_page(struct postprocessor *postprocessor, const char *stored_payload)
{
    struct parse_result *result = postprocessor->result;
    struct record *record = &g_array_index(result->records, struct record, 0);
    struct page_observation observation = {record->id};
    const char *id = record->id = parse_result_copy_string(result, postprocessor->request->subject);
    json_object_set_new(record->attrs, "url", json_string(id));
    if (revision_has_same_content(stored_payload, record->payload)) {
        json_decref(record->attrs);
        *record = (struct record){id, .payload = record->payload};
    } else {
        boilerplate_filter_apply(postprocessor->boilerplate, record, get_metadata(postprocessor, METADATA_PARAGRAPHS),
                                 false, result);
    }
    filter_issues(postprocessor, id);
    filter_links(postprocessor, id, &observation);
}

static void process_robots(struct postprocessor *postprocessor)
{
    const char *encoded = get_metadata(postprocessor, METADATA_ROBOTS);
    if (encoded) {
        gsize size;
        g_autofree char *bytes = (char *)g_base64_decode(encoded, &size);
        request_planner_store_robots(postprocessor->planner, postprocessor->request, bytes, size,
                                     postprocessor->result);
        filter_seeds(postprocessor);
    }
    request_planner_continue_fetch(postprocessor->planner, postprocessor->request, postprocessor->result);
}

/* A sitemap, or a response that has at most an issue. */
static void process_sitemap(struct postprocessor *postprocessor)
{
    filter_issues(postprocessor, postprocessor->request->subject);
    filter_seeds(postprocessor);
    GPtrArray *seeds = postprocessor->result->seeds;
    if (get_metadata(postprocessor, METADATA_SITEMAP_INDEX))
        for (guint i = 0; i < seeds->len; i++)
            request_planner_add_sitemap(postprocessor->planner, seeds->pdata[i], postprocessor->result);
}

static void add_modification(const struct postprocessor *postprocessor, const char *value)
{
    char *id;
    int64_t time_ms = g_ascii_strtoll(value, &id, 10);
    if (*id == ' ' && website_is_fetched(postprocessor->source, id + 1))
        parse_result_add_modification(postprocessor->result, id + 1, time_ms);
}

void postprocessor_process_result(struct postprocessor *postprocessor, const struct request *request,
                                  struct parse_result *result)
{
    g_autoptr(GArray) metadata = g_array_copy(result->state_entries);
    g_array_set_size(result->state_entries, 0);
    postprocessor->request = request;
    postprocessor->result = result;
    postprocessor->metadata = metadata;
    host_table_update(postprocessor->hosts, result);
    request_planner_begin_response(postprocessor->planner, (int64_t)get_metadata_number(postprocessor, METADATA_TIME));
    ARRAY_FOREACH (struct source_state_entry, entry, metadata)
        if (!strcmp(entry->key, METADATA_COOKIE))
            request_planner_store_cookie(postprocessor->planner, request->url, entry->value);
        else if (!strcmp(entry->key, METADATA_MODIFICATION))
            add_modification(postprocessor, entry->value);

    const char *redirect_url = get_metadata(postprocessor, METADATA_REDIRECT_URL);
    const char *stored_payload = json_get_string(request->context, CONTEXT_STORED_PAYLOAD);
    if (redirect_url)
        request_planner_follow_redirect(postprocessor->planner, request, redirect_url, result);
    else if (json_object_get(request->context, CONTEXT_PAGE))
        process_robots(postprocessor);
    else if (result->records->len && stored_payload)
        process_refreshed_page(postprocessor, stored_payload);
    else if (result->records->len)
        process_page(postprocessor);
    else
        process_sitemap(postprocessor);
}
