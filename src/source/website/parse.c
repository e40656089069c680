#include "source/website/parse.h"

#include <inttypes.h>
#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"
#include "extract/page.h"
#include "source/website/links.h"
#include "source/website/request_context.h"
#include "source/website/revision.h"
#include "source/website/robots.h"
#include "source/website/sitemap.h"
#include "source/website/traps.h"
#include "source/website/url.h"

/* A slower refresh lets people read the page first. */
constexpr double REFRESH_REDIRECT_MAX_SECONDS = 1;
/* A page with more text refreshes only for browsers without JavaScript or cookies. */
constexpr size_t REFRESH_REDIRECT_MAX_TEXT_BYTES = 1000;
constexpr int RESPONSE_MAX_COOKIES = 100;

static void add_metadata_number(struct parse_result *result, const char *key, uint64_t number)
{
    char text[17];
    g_snprintf(text, sizeof text, "%016" PRIx64, number);
    parse_result_add_state(result, key, text);
}

static void add_metadata_bytes(struct parse_result *result, const char *key, const void *bytes, size_t size)
{
    g_autofree char *encoded = g_base64_encode(bytes, size);
    parse_result_add_state(result, key, encoded);
}

/* Returns the next value of a header that may be repeated, which the caller frees, or nullptr. `line_start` is a line
 * break, the name and a colon. */
static char *read_next_header(const char **cursor, const char *line_start)
{
    const char *line = strcasestr(*cursor, line_start);
    if (!line)
        return nullptr;
    *cursor = line + strlen(line_start);
    return g_strstrip(g_utf8_make_valid(*cursor, (gssize)strcspn(*cursor, "\r\n")));
}

static void read_cookies(const struct response *response, struct parse_result *result)
{
    const char *cursor = response->headers->str;
    char *cookie;
    for (int i = 0; i < RESPONSE_MAX_COOKIES && (cookie = read_next_header(&cursor, "\nSet-Cookie:")); i++) {
        parse_result_add_state(result, METADATA_COOKIE, cookie);
        g_free(cookie);
    }
}

static bool is_redirect(int status)
{
    return status == 301 || status == 302 || status == 303 || status == 307 || status == 308;
}

/* RFC 9309, 2.3.1: a file that does not exist allows everything, and one that is unreachable allows nothing. */
static void parse_robots(const struct response *response, struct parse_result *result)
{
    int status = response->status;
    if (status >= 500 || status == 429 || status == 408) {
        fetch_outcome_fail(&result->outcome, status == 429 ? FETCH_THROTTLED : FETCH_RETRY,
                           "robots.txt answered HTTP %d, which disallows the whole site", status);
        result->outcome.limits.wait_ms = response->retry_after_ms;
        return;
    }
    size_t size = status / 100 == 2 ? response->body->len : 0;
    /* A truncated line could allow too much. */
    while (response->body_dropped && size && !strchr("\r\n", response->body->str[size - 1]))
        size--;
    add_metadata_bytes(result, METADATA_ROBOTS, response->body->str, size);
}

/* `directives` is a list such as "noindex, follow". */
static void apply_directives(struct linking_page *page, struct span directives)
{
    bool has_none = span_has_word(directives, "none");
    page->is_noindex |= has_none || span_has_word(directives, "noindex");
    page->is_nofollow |= has_none || span_has_word(directives, "nofollow");
}

static void read_robots_tags(struct linking_page *page, const struct response *response)
{
    ARRAY_FOREACH (struct property, property, page->document->properties)
        if (property->tag == TAG_META &&
            (span_equals(property->name, "robots") || span_equals(property->name, ROBOT_NAME)))
            apply_directives(page, property->value);

    /* Each value is a list of directives, which may follow the name of one crawler and a colon. */
    const char *cursor = response->headers->str;
    for (char *value; (value = read_next_header(&cursor, "\nX-Robots-Tag:")); g_free(value)) {
        struct span name = {value, strcspn(value, ":")};
        bool names_crawler = value[name.length] && !span_contains(name, ",") && !span_contains(name, "max-") &&
                             !span_contains(name, "unavailable_after");
        if (!names_crawler)
            apply_directives(page, name);
        if (value[name.length] && (!names_crawler || span_has_word(name, ROBOT_NAME)))
            apply_directives(page, span_from_string(value + name.length + 1));
    }
}

/* Reads "5; url='next.html'". Returns the reference, which lives as long as the document, or nullptr. */
static const char *read_refresh(const struct document *document, double *seconds)
{
    const char *refresh = document_find_meta(document, "refresh");
    char *cursor = nullptr;
    *seconds = refresh ? g_ascii_strtod(refresh, &cursor) : 0;
    if (cursor == refresh)
        return nullptr;
    cursor += strspn(cursor, " \t\n;,");
    if (!g_ascii_strncasecmp(cursor, "url", 3) && cursor[3 + strspn(cursor + 3, " ")] == '=')
        cursor += 3 + strspn(cursor + 3, " =");
    char quote[2] = {(char)(*cursor == '\'' || *cursor == '"' ? *cursor++ : '\0')};
    return *cursor ? g_string_chunk_insert_len(document->strings, cursor, (gssize)strcspn(cursor, quote)) : nullptr;
}

/* An immediate refresh is a redirect, and any other a link. Returns whether it is a redirect. */
static bool handle_refresh(struct document *document, const struct linking_page *page, struct parse_result *result)
{
    double seconds;
    const char *reference = read_refresh(document, &seconds);
    g_autofree char *url = url_resolve_fetchable(page->base_url, reference), *id = url ? url_to_id(url) : nullptr;
    if (!url || !strcmp(id, page->id))
        return false;
    if (seconds > REFRESH_REDIRECT_MAX_SECONDS || document->text->len >= REFRESH_REDIRECT_MAX_TEXT_BYTES) {
        document_append_anchor(document, reference);
        return false;
    }
    parse_result_add_state(result, METADATA_REDIRECT_URL, url);
    return true;
}

static void add_content(const struct website_options *options, struct parsed_page *page,
                        const struct response *response, const char *const *link_urls, struct parse_result *result)
{
    struct record *record = &g_array_index(result->records, struct record, 0);
    g_autofree char *language = response_get_header(response, "Content-Language");
    struct extraction extraction;
    page_extract(page, &(struct extraction_options){record->id, language, link_urls}, &extraction);
    record->text = parse_result_copy_string(result, extraction.text);
    record->markdown = parse_result_copy_string(result, extraction.markdown);
    const char *attributes[][2] = {{"title", extraction.title},
                                   {"author", extraction.author},
                                   {"date", extraction.date},
                                   {"language", extraction.language}};
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++)
        if (attributes[i][1])
            json_object_set_new(record->attrs, attributes[i][0], json_string(attributes[i][1]));

    if (extraction.needs_javascript) {
        json_object_set_new(record->attrs, "needs_javascript", json_true());
        parse_result_add_issue(result, record->id, ISSUE_WITHHELD, "it is empty without JavaScript");
    } else if (page->format == FORMAT_PDF && !*extraction.text) {
        parse_result_add_issue(result, record->id, ISSUE_WITHHELD, "the PDF has no text; it may be a scan");
    }
    if (!options->includes_boilerplate && extraction.text) {
        json_object_set_new(record->attrs, LINK_DENSITY_KEY, json_real(round(100 * extraction.link_density) / 100));
        add_metadata_bytes(result, METADATA_PARAGRAPHS, extraction.paragraphs->data,
                           extraction.paragraphs->len * sizeof(struct paragraph));
    }
    extraction_clear(&extraction);
}

/* What the postprocessor needs to recognize duplicates and traps. */
static void add_identity(const struct website_options *options, const struct linking_page *page, bool is_feed,
                         uint64_t link_hash, struct parse_result *result)
{
    const struct document *document = page->document;
    const struct record *record = &g_array_index(result->records, struct record, 0);
    /* Pages that scripts fill in are all equal, but are not duplicates. */
    if (document->text->len && !page->is_noindex && !json_object_get(record->attrs, "needs_javascript")) {
        uint64_t seed = XXH3_64bits_withSeed(document->title->str, document->title->len, link_hash);
        add_metadata_number(result, METADATA_CONTENT_HASH,
                            XXH3_64bits_withSeed(document->text->str, document->text->len, seed));
    }
    if (options->skips_traps)
        add_metadata_number(result, METADATA_FINGERPRINT, traps_compute_fingerprint(page->id, document->text->str));

    g_autofree char *canonical_id = url_resolve_id(page->base_url, document->canonical_url);
    if (canonical_id && is_feed)
        parse_result_add_state(result, METADATA_FEED_SITE, canonical_id);
    else if (canonical_id && !page->is_noindex && strcmp(canonical_id, page->id) != 0 &&
             !url_filter_get_exclusion_reason(&(struct url_filter){options, &result->outcome}, canonical_id))
        parse_result_add_state(result, METADATA_CANONICAL_ID, canonical_id);
}

static void add_entry_dates(const struct linking_page *feed, struct parse_result *result)
{
    ARRAY_FOREACH (struct property, property, feed->document->properties) {
        g_autofree char *id = url_resolve_id(feed->base_url, document_decode_value(feed->document, property->name));
        if (id)
            sitemap_add_modification(result, id, document_decode_value(feed->document, property->value));
    }
}

static void add_page(const struct website_options *options, const struct request *request,
                     const struct response *response, struct parsed_page *page, struct parse_result *result)
{
    g_autofree char *id = url_to_id(request->url);
    g_autofree char *base_url = url_resolve_fetchable(request->url, page->document->base_url);
    struct linking_page linking_page = {id, base_url ? base_url : request->url, page->document};
    if (handle_refresh(page->document, &linking_page, result))
        return;
    read_robots_tags(&linking_page, response);
    g_autofree const char **link_urls = g_new0(const char *, page->document->anchor_count + 1);
    uint64_t link_hash = links_extract(options, &linking_page, link_urls, result);
    if (page->format == FORMAT_FEED)
        add_entry_dates(&linking_page, result);
    if (page->is_truncated)
        parse_result_add_issue(result, id, ISSUE_CUT_SHORT, "the feed's XML is malformed after entry %u",
                               page->document->anchor_count);

    json_t *attrs = json_pack("{ss ss so}", "url", id, "content_type", page->media_type, "fetched_at",
                              json_new_time(response->received_at));
    parse_result_add_record(result, id, nullptr, attrs, nullptr);
    if (linking_page.is_noindex)
        json_object_set_new(attrs, "noindex", json_true());
    else
        add_content(options, page, response, link_urls, result);
    struct record *record = &g_array_index(result->records, struct record, 0);
    g_autofree char *payload = revision_create_payload(record, response);
    record->payload = parse_result_copy_string(result, payload);
    add_identity(options, &linking_page, page->format == FORMAT_FEED, link_hash, result);
}

static void parse_body(const struct website_options *options, const struct request *request,
                       const struct response *response, struct parse_result *result)
{
    const GString *body = response->body;
    g_autofree char *content_type = response_get_header(response, "Content-Type");
    if (response->body_dropped) {
        g_autofree char *name = text_to_single_line(content_type ? content_type : "binary data", 100);
        parse_result_add_issue(result, request->subject, ISSUE_SKIPPED, UNSUPPORTED_FORMAT_MESSAGE, name);
        return;
    }
    enum sitemap_kind sitemap_kind = json_get_boolean(request->context, CONTEXT_MAY_BE_SITEMAP, false)
                                         ? sitemap_parse(options, request->subject, body, result)
                                         : SITEMAP_NONE;
    if (sitemap_kind == SITEMAP_INDEX)
        parse_result_add_state(result, METADATA_SITEMAP_INDEX, "");
    if (sitemap_kind != SITEMAP_NONE)
        return;

    g_auto(parsed_page_t) page = {};
    g_autoptr(GError) error = nullptr;
    if (body->len > (size_t)options->max_page_bytes)
        fetch_outcome_fail(&result->outcome, FETCH_FAILED, "the page exceeds the limit of %" PRId64 " bytes",
                           options->max_page_bytes);
    else if (page_read(&page, body->str, body->len, content_type, options->includes_boilerplate, &error))
        add_page(options, request, response, &page, result);
    else if (error->code == ERROR_NOT_FOUND)
        parse_result_add_issue(result, request->subject, ISSUE_SKIPPED, "%s", error->message);
    else
        fetch_outcome_fail(&result->outcome, FETCH_FAILED, "%s", error->message);
}

void website_parse_response(const struct website_options *options, const struct request *request,
                            const struct response *response, struct parse_result *result)
{
    if (!request->url)
        return;
    add_metadata_number(result, METADATA_TIME, response->received_at);
    read_cookies(response, result);
    g_autofree char *location = is_redirect(response->status) ? response_get_header(response, "Location") : nullptr;
    g_autofree char *redirect_url = url_resolve_fetchable(request->url, location);
    if (redirect_url && request->redirects < REDIRECT_LIMIT)
        parse_result_add_state(result, METADATA_REDIRECT_URL, redirect_url);
    else if (json_object_get(request->context, CONTEXT_PAGE))
        parse_robots(response, result);
    else if (is_redirect(response->status))
        fetch_outcome_fail(&result->outcome, FETCH_FAILED,
                           "it redirects (HTTP %d), but to no web address that can be fetched", response->status);
    else if (response->status == 304 && json_object_get(request->context, CONTEXT_STORED_PAYLOAD))
        return;
    else if (parse_result_accept_status(result, request, response))
        parse_body(options, request, response, result);
}
