#include "source/website/sitemap.h"

#include <curl/curl.h>
#include <inttypes.h>

#include "format/unpack.h"
#include "format/xml.h"
#include "source/website/url.h"

constexpr uint32_t SITEMAP_MAX_URLS = 50000;

struct sitemap_reader {
    struct url_filter filter;
    struct parse_result *result;
    enum sitemap_kind kind;
    uint32_t url_count;
    char *location, *modified; /* of the open entry */
};

void sitemap_add_modification(struct parse_result *result, const char *id, const char *date)
{
    g_autofree char *trimmed = g_strstrip(g_strndup(date, 100));
    /* A day without a time may mean its end. */
    g_autofree char *timestamp =
        g_strconcat(trimmed, strlen(trimmed) == strlen("2000-01-01") ? "T23:59:59Z" : "", nullptr);
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(timestamp, utc);
    int64_t seconds = time ? g_date_time_to_unix(time) : curl_getdate(trimmed, nullptr);
    if (seconds <= 0)
        return;
    g_autofree char *value = g_strdup_printf("%" PRId64 " %s", 1000 * seconds, id);
    parse_result_add_state(result, METADATA_MODIFICATION, value);
}

static void add_entry(struct sitemap_reader *reader, const char *reference)
{
    g_autofree char *id = url_resolve_id(nullptr, reference);
    if (!id || ++reader->url_count > SITEMAP_MAX_URLS || reader->result->outcome.status != FETCH_OK)
        return;
    const char *reason = reader->kind == SITEMAP_INDEX ? nullptr : url_filter_get_exclusion_reason(&reader->filter, id);
    if (reason)
        parse_result_add_issue(reader->result, id, ISSUE_SKIPPED, "%s", reason);
    else
        parse_result_add_seed(reader->result, id);
    if (!reason && reader->modified)
        sitemap_add_modification(reader->result, id, reader->modified);
}

static bool check_root(void *data, const struct xml_element *element, GError **error)
{
    struct sitemap_reader *reader = data;
    if (!*element->parent->name)
        reader->kind = !g_ascii_strcasecmp(element->name, "sitemapindex") ? SITEMAP_INDEX
                       : !g_ascii_strcasecmp(element->name, "urlset")     ? SITEMAP_OF_PAGES
                                                                          : SITEMAP_NONE;
    return reader->kind != SITEMAP_NONE || error_set(error, ERROR_INVALID, "it is not a sitemap");
}

static bool read_element(void *data, const struct xml_element *element, GError **error)
{
    struct sitemap_reader *reader = data;
    if (!reader->location && (xml_matches_path(element, "url/loc") || xml_matches_path(element, "sitemap/loc"))) {
        reader->location = g_strdup(element->text);
    } else if (!reader->modified && xml_matches_path(element, "url/lastmod")) {
        reader->modified = g_strdup(element->text);
    } else if (!*element->parent->parent->name) {
        add_entry(reader, reader->location);
        g_clear_pointer(&reader->location, g_free);
        g_clear_pointer(&reader->modified, g_free);
    }
    return true;
}

/* A text is a list of URLs if its first line, after any comments, is one. */
static void read_url_list(struct sitemap_reader *reader, char *text)
{
    for (char *line, *position; (line = strtok_r(text, "\r\n", &position)); text = nullptr) {
        if (*g_strstrip(line) == '#' || !*line)
            continue;
        if (reader->url_count || !strchr(line, ' '))
            add_entry(reader, line);
        if (!reader->url_count)
            return;
        reader->kind = SITEMAP_OF_PAGES;
    }
}

enum sitemap_kind sitemap_parse(const struct website_options *options, const char *id, const GString *body,
                                struct parse_result *result)
{
    if (g_str_has_prefix(body->str, "%PDF-") || !g_ascii_strncasecmp(body->str, "<!doctype html", 14))
        return SITEMAP_NONE;
    g_autoptr(GError) error = nullptr;
    g_autofree char *text = unpack_text(body->str, body->len, SITEMAP_MAX_BYTES, &error);
    if (g_error_matches(error, SPOOR_ERROR, ERROR_TOO_LARGE) && body->len <= SITEMAP_MAX_BYTES) {
        fetch_outcome_fail(&result->outcome, FETCH_FAILED, "the sitemap has over %zu MiB", SITEMAP_MAX_BYTES >> 20);
        return SITEMAP_OF_PAGES;
    }
    struct sitemap_reader reader = {{options, &result->outcome}, result};
    bool is_complete = true;
    if (text && *g_strchug(text) == '<')
        is_complete = xml_read(text, strlen(text), check_root, read_element, &reader, &(size_t){}, nullptr);
    else if (text)
        read_url_list(&reader, text);
    g_free(reader.location);
    g_free(reader.modified);
    if (reader.kind == SITEMAP_NONE)
        return SITEMAP_NONE;

    parse_result_add_issue(result, id, ISSUE_SKIPPED, "it is not a page but a sitemap, with %u URLs", reader.url_count);
    if (reader.url_count > SITEMAP_MAX_URLS)
        parse_result_add_issue(result, id, ISSUE_CUT_SHORT, "only its first %u URLs were read", SITEMAP_MAX_URLS);
    else if (!is_complete)
        parse_result_add_issue(result, id, ISSUE_CUT_SHORT, "its XML is malformed after URL %u", reader.url_count);
    return reader.kind;
}
