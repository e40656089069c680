/* The website source. `parse` reads a response without any state, and the postprocessor applies the session's. */
#include "source/website/parse.h"
#include "source/website/postprocessor.h"
#include "source/website/url.h"

constexpr int DEFAULT_DELAY_MS = 1000;
constexpr int DEFAULT_CONCURRENCY = 16;

struct website {
    struct source source;
    struct website_options options;

    /* These are nullptr in an instance that only parses. */
    struct host_table *hosts;
    struct traps *traps;
    struct request_planner *planner;
    struct postprocessor *postprocessor;
};

static bool open_website(struct source *source, const json_t *spec, const struct source_context *context,
                         GError **error)
{
    struct website *website = (struct website *)source;
    if (!website_options_read(&website->options, spec, error))
        return false;
    source->stores_responses = json_get_boolean(spec, "keep_replies", false);
    source->has_anchor_previews = source->has_unique_ids = true;
    source->default_concurrency = DEFAULT_CONCURRENCY;
    if (source->delay_ms < 0)
        source->delay_ms = DEFAULT_DELAY_MS;
    if (source->host_concurrency < 0)
        source->host_concurrency = 1;
    if (source->network) {
        website->hosts = host_table_new(source, &website->options);
        website->traps = traps_new();
        website->planner = request_planner_new(source, &website->options, website->hosts, website->traps);
        website->postprocessor = postprocessor_new(source, website->hosts, website->traps, website->planner);
    }
    return true;
}

static void close_website(struct source *source)
{
    struct website *website = (struct website *)source;
    g_clear_pointer(&website->postprocessor, postprocessor_free);
    g_clear_pointer(&website->planner, request_planner_free);
    g_clear_pointer(&website->traps, traps_free);
    g_clear_pointer(&website->hosts, host_table_free);
    website_options_clear(&website->options);
}

/* "example.org:8080/a" has no scheme, although it parses as if it had one. */
static bool lacks_scheme(const char *raw_id)
{
    const char *delimiter = raw_id + strcspn(raw_id, ":/?#");
    return *raw_id != '/' && (*delimiter != ':' || g_ascii_isdigit(delimiter[1]) || *raw_id == '[');
}

static char *normalize_id(const struct source *source, const char *raw_id, GError **error)
{
    g_autofree char *reference = g_strconcat(lacks_scheme(raw_id) ? "https://" : "", raw_id, nullptr);
    g_autoptr(GString) url = g_string_new(nullptr);
    enum url_result result = url_resolve(nullptr, reference, strlen(reference), url);
    if (result == URL_OK)
        url_normalize(url);

    if (result == URL_HAS_USER)
        error_set(error, ERROR_INVALID, "the URL contains a user name or password; remove it");
    else if (result != URL_OK)
        error_set(error, ERROR_INVALID, "\"%.200s\" is not a web address such as https://example.org/page", raw_id);
    else if (url->len > PAGE_URL_MAX_BYTES)
        error_set(error, ERROR_INVALID, "the URL \"%.100s\" has %zu bytes; the limit is %zu", url->str, url->len,
                  PAGE_URL_MAX_BYTES);
    else
        return g_strdup(url->str);
    return nullptr;
}

static const char *get_host_key(const char *id, size_t *length)
{
    return url_is_resolved(id) ? url_get_site(id, length) : nullptr;
}

static void plan_fetches(struct source *source, enum action_kind kind, const struct fetch_item *items, size_t count,
                         struct parse_result *result)
{
    struct website *website = (struct website *)source;
    host_table_update(website->hosts, result);
    for (size_t i = 0; i < count; i++)
        if (url_is_resolved(items[i].id) && kind == ACTION_REFRESH)
            request_planner_plan_refresh(website->planner, items[i].id, items[i].known.payload, result);
        else if (url_is_resolved(items[i].id))
            request_planner_plan_fetch(website->planner, items[i].id, result);
}

static void parse_response(const struct source *source, const struct request *request, const struct response *response,
                           struct parse_result *result)
{
    website_parse_response(&((const struct website *)source)->options, request, response, result);
}

static void postprocess_result(struct source *source, const struct request *request, struct parse_result *result)
{
    postprocessor_process_result(((struct website *)source)->postprocessor, request, result);
}

static void restore_state(struct source *source, const char *key, const char *value)
{
    struct website *website = (struct website *)source;
    host_table_restore_state(website->hosts, key, value);
    request_planner_restore_state(website->planner, key);
    postprocessor_restore_state(website->postprocessor, key, value);
}

static void resume_website(struct source *source, struct parse_result *result)
{
    request_planner_resume(((struct website *)source)->planner);
}

const struct source_ops source_website = {
    .name = "website",
    .size = sizeof(struct website),
    .open = open_website,
    .close = close_website,
    .normalize = normalize_id,
    .get_host_key = get_host_key,
    .plan = plan_fetches,
    .parse = parse_response,
    .postprocess = postprocess_result,
    .restore_state = restore_state,
    .resume = resume_website,
};
