#include "source/website/request_planner.h"

#include "extract/page.h"
#include "source/website/cookies.h"
#include "source/website/request_context.h"
#include "source/website/revision.h"
#include "source/website/robots.h"
#include "source/website/session.h"
#include "source/website/sitemap.h"
#include "source/website/string_table.h"
#include "source/website/url.h"

constexpr char STATE_SITEMAP[] = "sitemap ";
const char REASON_ROBOTS[] = "robots.txt disallows it";

constexpr int64_t ROBOTS_LIFETIME_MS = 24 * 60 * 60 * 1000;
constexpr size_t ROBOTS_MAX_SITEMAPS = 100;
/* Bytes compared for the links of one response. Further links are checked when they are selected. */
constexpr size_t ROBOTS_MAX_MATCH_COST = 100 << 20;
/* A node waits five seconds in total for another's robots.txt request, which may have failed. */
constexpr int FIRST_WAIT_MS = 10;
constexpr int MAX_WAIT_COUNT = 9;

/* A scheme, host and port: the extent of one robots.txt. */
struct origin {
    struct robots *robots; /* nullptr until it is read */
    int64_t read_at_ms;
    uint32_t resume_count; /* the planner's, when it was read */
    bool is_requested, has_disallowed;
};

struct request_planner {
    const struct source *source;
    const struct website_options *options;
    struct host_table *hosts;
    const struct traps *traps;
    struct string_table *origins;  /* struct origin */
    struct string_table *sitemaps; /* the ids that robots.txt or a sitemap index has named */
    struct cookie_jar *cookies;
    int64_t now_ms; /* of the latest response */
    size_t robots_match_cost;
    uint32_t resume_count;
};

/* The progress of one node's fetch. */
struct fetch {
    const char *subject, *url;
    json_t *hops; /* nullptr before the first redirect */
    bool has_returned;
    int wait_count;
    const char *stored_payload; /* nullptr unless a fetched page is refreshed */
};

static void clear_origin(void *origin)
{
    robots_free(((struct origin *)origin)->robots);
}

struct request_planner *request_planner_new(const struct source *source, const struct website_options *options,
                                            struct host_table *hosts, const struct traps *traps)
{
    struct request_planner planner = {source,
                                      options,
                                      hosts,
                                      traps,
                                      string_table_new(sizeof(struct origin), clear_origin),
                                      string_table_new(sizeof(bool), nullptr),
                                      cookie_jar_new()};
    return g_memdup2(&planner, sizeof planner);
}

void request_planner_free(struct request_planner *planner)
{
    string_table_free(planner->origins);
    string_table_free(planner->sitemaps);
    cookie_jar_free(planner->cookies);
    g_free(planner);
}

void request_planner_restore_state(struct request_planner *planner, const char *key)
{
    if (g_str_has_prefix(key, STATE_SITEMAP))
        string_table_ensure(planner->sitemaps, key + strlen(STATE_SITEMAP), strlen(key) - strlen(STATE_SITEMAP));
}

void request_planner_resume(struct request_planner *planner)
{
    planner->resume_count++;
}

void request_planner_begin_response(struct request_planner *planner, int64_t received_at_ms)
{
    planner->now_ms = MAX(planner->now_ms, received_at_ms);
    planner->robots_match_cost = 0;
}

void request_planner_store_cookie(struct request_planner *planner, const char *url, const char *set_cookie_header)
{
    cookie_jar_store(planner->cookies, url, set_cookie_header, planner->now_ms);
}

void request_planner_add_sitemap(struct request_planner *planner, const char *id, struct parse_result *result)
{
    string_table_ensure(planner->sitemaps, id, strlen(id));
    website_store_state(result, STATE_SITEMAP, id, "");
}

static struct origin *ensure_origin(struct request_planner *planner, const char *url)
{
    return string_table_ensure(planner->origins, url, url_get_path(url) - url);
}

bool request_planner_has_robots(const struct request_planner *planner, const char *url)
{
    const struct origin *origin = string_table_find(planner->origins, url, url_get_path(url) - url);
    return origin && origin->robots;
}

static bool has_fresh_robots(const struct request_planner *planner, const struct origin *origin)
{
    return origin->robots && planner->now_ms - origin->read_at_ms < ROBOTS_LIFETIME_MS &&
           (!origin->has_disallowed || origin->resume_count == planner->resume_count);
}

static const char *check_robots(const struct request_planner *planner, struct origin *origin, const char *url)
{
    if (!has_fresh_robots(planner, origin) || robots_is_allowed(origin->robots, url_get_path(url)))
        return nullptr;
    origin->has_disallowed = true;
    origin->resume_count = planner->resume_count;
    return REASON_ROBOTS;
}

static void add_robots_sitemaps(struct request_planner *planner, const struct robots *robots, const char *page_url,
                                struct parse_result *result)
{
    const char *const *references =
        *robots_get_sitemaps(robots) ? robots_get_sitemaps(robots) : STRING_LIST("/sitemap.xml");
    for (size_t i = 0; references[i] && i < ROBOTS_MAX_SITEMAPS; i++) {
        g_autofree char *id = url_resolve_id(page_url, references[i]);
        if (id) {
            parse_result_add_seed(result, id);
            request_planner_add_sitemap(planner, id, result);
        }
    }
}

void request_planner_store_robots(struct request_planner *planner, const struct request *request, const char *bytes,
                                  size_t size, struct parse_result *result)
{
    const char *page_url = json_get_string(request->context, CONTEXT_PAGE);
    struct origin *origin = ensure_origin(planner, page_url);
    robots_free(origin->robots);
    *origin = (struct origin){robots_parse(bytes, size, ROBOT_NAME), planner->now_ms};
    const struct node *subject = website_find_node(planner->source, request->subject);
    if (planner->options->reads_sitemaps && subject && subject->seed)
        add_robots_sitemaps(planner, origin->robots, page_url, result);
}

static const char *check_trap(const struct request_planner *planner, const char *from, const char *id)
{
    return from && planner->options->skips_traps ? traps_check_link(planner->traps, from, id) : nullptr;
}

const char *request_planner_get_exclusion_reason(struct request_planner *planner, const char *from, const char *id)
{
    const char *reason;
    if ((reason = host_table_check_scope(planner->hosts, id)) ||
        (reason = host_table_check_page_limit(planner->hosts, id)) || (reason = check_trap(planner, from, id)))
        return reason;
    struct origin *origin = ensure_origin(planner, id);
    if (!origin->robots || planner->robots_match_cost > ROBOTS_MAX_MATCH_COST)
        return nullptr;
    planner->robots_match_cost += robots_get_match_cost(origin->robots, strlen(id));
    return check_robots(planner, origin, id);
}

static void skip_fetch(const struct fetch *fetch, const char *reason, struct parse_result *result)
{
    if (fetch->hops)
        parse_result_add_issue(result, fetch->subject, ISSUE_SKIPPED, "it redirects to %s, and %s", fetch->url, reason);
    else
        parse_result_add_issue(result, fetch->subject, ISSUE_SKIPPED, "%s", reason);
    g_array_index(result->issues, struct fetch_issue, result->issues->len - 1).is_retryable = reason == REASON_ROBOTS;
}

void request_planner_add_exclusion(struct parse_result *result, const char *id, const char *reason)
{
    skip_fetch(&(struct fetch){id}, reason, result);
}

static struct request *create_request(struct request_planner *planner, const char *subject, const char *url)
{
    struct request *request = source_new_request(planner->source, url, subject);
    size_t length;
    const char *site = url_get_site(url, &length);
    if (site != url_get_host(url)) {
        /* The default bucket of the host without "www.". */
        bool has_port = memchr(site, ':', length);
        const char *default_port = g_str_has_prefix(url, "https:") ? ":443" : ":80";
        request->rate_limit.bucket = g_strdup_printf("%.*s%s", (int)length, site, has_port ? "" : default_port);
    }
    g_autofree char *cookies = cookie_jar_format_header(planner->cookies, url, planner->now_ms);
    if (cookies)
        request_add_header(request, "Cookie", cookies);
    return request;
}

static struct request *create_robots_request(struct request_planner *planner, const char *subject, const char *url)
{
    struct request *request = create_request(planner, subject, url);
    request->body_limit = ROBOTS_MAX_BYTES;
    request->truncates_body = true;
    return request;
}

static struct request *create_page_request(struct request_planner *planner, const struct fetch *fetch, json_t *context)
{
    struct request *request = create_request(planner, fetch->subject, fetch->url);
    request_add_header(request, "Accept", "text/html,application/xhtml+xml,*/*;q=0.5");
    request->body_limit = planner->options->max_page_bytes;
    if (fetch->stored_payload && !json_array_size(fetch->hops))
        revision_add_conditional_headers(request, fetch->stored_payload);

    /* A node without a parent came from the user, robots.txt or a sitemap. */
    const struct node *node = website_find_node(planner->source, fetch->subject);
    const char *path = url_get_path(fetch->url);
    bool expects_sitemap = string_table_find(planner->sitemaps, fetch->subject, strlen(fetch->subject)) ||
                           (node && node->parent == NO_NODE &&
                            (strcasestr(path, "sitemap") || strstr(path, ".xml") || g_str_has_suffix(path, ".gz")));
    if (expects_sitemap || (node && node->seed))
        json_object_set_new(context, CONTEXT_MAY_BE_SITEMAP, json_true());
    /* Downloads often have a generic type, such as application/octet-stream. */
    if (expects_sitemap)
        request->body_limit = MAX(request->body_limit, SITEMAP_MAX_BYTES);
    else if (!strcasestr(path, ".pdf"))
        request->accepted_types = g_strdupv((char **)page_media_types);
    return request;
}

static void plan_request(struct request_planner *planner, const struct fetch *fetch, struct parse_result *result)
{
    struct origin *origin = ensure_origin(planner, fetch->url);
    const char *reason = fetch->stored_payload ? nullptr : host_table_check_page_limit(planner->hosts, fetch->url);
    if (reason || (reason = check_robots(planner, origin, fetch->url))) {
        skip_fetch(fetch, reason, result);
        return;
    }

    json_t *context =
        json_pack("{sO*sO*ss*}", CONTEXT_HOPS, fetch->hops, CONTEXT_HAS_RETURNED,
                  fetch->has_returned ? json_true() : nullptr, CONTEXT_STORED_PAYLOAD, fetch->stored_payload);
    struct request *request;
    if (has_fresh_robots(planner, origin)) {
        request = create_page_request(planner, fetch, context);
    } else if (origin->is_requested && planner->source->host_concurrency != 1 && fetch->wait_count < MAX_WAIT_COUNT) {
        request = request_new(nullptr, fetch->subject);
        request->pause_ms = FIRST_WAIT_MS << fetch->wait_count;
        json_object_set_new(context, CONTEXT_PAGE, json_string(fetch->url));
        json_object_set_new(context, CONTEXT_WAIT_COUNT, json_integer(fetch->wait_count + 1));
    } else {
        origin->is_requested = true;
        g_autofree char *robots_url = url_resolve_id(fetch->url, "/robots.txt");
        request = create_robots_request(planner, fetch->subject, robots_url);
        json_object_set_new(context, CONTEXT_PAGE, json_string(fetch->url));
    }
    request->context = context;
    if (origin->robots && robots_get_delay_ms(origin->robots)) {
        request->rate_limit.delay_ms = MAX(request->rate_limit.delay_ms, robots_get_delay_ms(origin->robots));
        request->rate_limit.concurrency = 1;
    }
    parse_result_add_request(result, request);
}

void request_planner_plan_fetch(struct request_planner *planner, const char *id, struct parse_result *result)
{
    const struct node *node = website_find_node(planner->source, id);
    const char *reason = nullptr;
    if (node && node->seed)
        host_table_extend_scope(planner->hosts, id, result);
    else if (node)
        reason = check_trap(planner, website_get_node_url(planner->source, node->parent), id);
    if (reason)
        request_planner_add_exclusion(result, id, reason);
    else
        plan_request(planner, &(struct fetch){id, id}, result);
}

void request_planner_plan_refresh(struct request_planner *planner, const char *id, const char *stored_payload,
                                  struct parse_result *result)
{
    plan_request(planner, &(struct fetch){id, id, .stored_payload = stored_payload ? stored_payload : ""}, result);
}

static struct fetch restore_fetch(const struct request *request, const char *url)
{
    return (struct fetch){request->subject,
                          url,
                          json_object_get(request->context, CONTEXT_HOPS),
                          json_get_boolean(request->context, CONTEXT_HAS_RETURNED, false),
                          (int)json_get_integer(request->context, CONTEXT_WAIT_COUNT, 0),
                          json_get_string(request->context, CONTEXT_STORED_PAYLOAD)};
}

void request_planner_continue_fetch(struct request_planner *planner, const struct request *request,
                                    struct parse_result *result)
{
    struct fetch fetch = restore_fetch(request, json_get_string(request->context, CONTEXT_PAGE));
    plan_request(planner, &fetch, result);
}

static void add_aliases(const struct fetch *fetch, const char *id, struct parse_result *result)
{
    if (strcmp(fetch->subject, id) != 0)
        parse_result_add_alias(result, fetch->subject, id);
    for (size_t i = 1; i < json_array_size(fetch->hops); i++) {
        g_autofree char *hop_id = url_to_id(json_string_value(json_array_get(fetch->hops, i)));
        if (strcmp(hop_id, id) != 0 && strcmp(hop_id, fetch->subject) != 0)
            parse_result_add_alias(result, hop_id, id);
    }
}

void request_planner_add_redirect_aliases(const struct request *request, const char *id, struct parse_result *result)
{
    struct fetch fetch = restore_fetch(request, request->url);
    add_aliases(&fetch, id, result);
}

/* Returns false if `fetch->url` closes a redirect loop. A site may set a cookie elsewhere and redirect back; the hops
 * in between are then removed, since they are not addresses of this page. */
static bool resolve_return(const struct request_planner *planner, struct fetch *fetch)
{
    size_t index = 0;
    while (index < json_array_size(fetch->hops) &&
           strcmp(json_string_value(json_array_get(fetch->hops, index)), fetch->url) != 0)
        index++;
    if (index == json_array_size(fetch->hops))
        return true;
    g_autofree char *cookies = cookie_jar_format_header(planner->cookies, fetch->url, planner->now_ms);
    if (!cookies || fetch->has_returned)
        return false;
    while (json_array_size(fetch->hops) > index)
        json_array_remove(fetch->hops, index);
    fetch->has_returned = true;
    return true;
}

/* `url` is requested as the server wrote it, since its normalized form might redirect to it again. */
void request_planner_follow_redirect(struct request_planner *planner, const struct request *request, const char *url,
                                     struct parse_result *result)
{
    if (json_object_get(request->context, CONTEXT_PAGE)) {
        struct request *next = create_robots_request(planner, request->subject, url);
        next->context = json_incref(request->context);
        next->redirects = request->redirects + 1;
        parse_result_add_request(result, next);
        return;
    }
    struct fetch fetch = restore_fetch(request, url);
    g_autoptr(json_t) hops = fetch.hops = fetch.hops ? json_copy(fetch.hops) : json_array();
    json_array_append_new(hops, json_string(request->url));
    g_autofree char *id = url_to_id(url);
    const struct node *subject = website_find_node(planner->source, request->subject);
    const char *reason = nullptr;
    if (subject && subject->seed)
        host_table_extend_scope(planner->hosts, id, result);
    else
        reason = url_filter_get_exclusion_reason(&(struct url_filter){planner->options, &result->outcome}, id);

    bool is_fetched = website_is_fetched(planner->source, id);
    if (!resolve_return(planner, &fetch))
        parse_result_add_issue(result, request->subject, ISSUE_FAILED, "it redirects in a loop");
    else if (json_array_size(hops) > REDIRECT_LIMIT)
        parse_result_add_issue(result, request->subject, ISSUE_FAILED, "it redirects more than %d times",
                               REDIRECT_LIMIT);
    else if (is_fetched && !fetch.stored_payload)
        add_aliases(&fetch, id, result);
    else if (is_fetched && website_find_node(planner->source, id) != subject)
        parse_result_add_issue(result, request->subject, ISSUE_MISSING, "it now redirects to %s", id);
    else if (reason || (reason = host_table_check_scope(planner->hosts, id)))
        skip_fetch(&fetch, reason, result);
    else
        plan_request(planner, &fetch, result);
}
