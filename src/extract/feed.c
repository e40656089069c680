#include "extract/feed.h"

#include "base/text.h"
#include "extract/document.h"
#include "extract/plain_text.h"
#include "format/xml.h"

constexpr size_t FIELD_MAX_BYTES = 4096;

enum feed_field : uint8_t { FIELD_TITLE, FIELD_LINK, FIELD_GUID, FIELD_SUMMARY, FIELD_DATE, FIELD_COUNT };

struct feed_reader {
    GString *html;
    char *channel_fields[FIELD_COUNT], *entry_fields[FIELD_COUNT];
    bool is_feed;
};

static bool has_name(const struct xml_element *element, const char *name)
{
    return !strcmp(element->name, name);
}

static bool is_entry(const struct xml_element *element)
{
    return has_name(element, "item") || has_name(element, "entry");
}

static bool check_root(void *data, const struct xml_element *element, GError **error)
{
    struct feed_reader *reader = data;
    reader->is_feed |= has_name(element, "rss") || has_name(element, "feed") || has_name(element, "RDF");
    return reader->is_feed || error_set(error, ERROR_INVALID, "it is not a feed");
}

static enum feed_field get_field(const struct xml_element *element)
{
    const char *relation = xml_get_attribute(element, "rel");
    if (has_name(element, "description") || has_name(element, "summary") || has_name(element, "content"))
        return FIELD_SUMMARY;
    if (has_name(element, "link") && (!relation || !strcmp(relation, "alternate")))
        return FIELD_LINK;
    if (has_name(element, "guid") && g_strcmp0(xml_get_attribute(element, "isPermaLink"), "false") != 0)
        return FIELD_GUID;
    if (has_name(element, "updated") || has_name(element, "pubDate") || has_name(element, "date"))
        return FIELD_DATE;
    return has_name(element, "title") ? FIELD_TITLE : FIELD_COUNT;
}

/* The first value of each field is used. */
static void read_field(char **fields, const struct xml_element *element)
{
    enum feed_field field = get_field(element);
    const char *href = xml_get_attribute(element, "href"), *value = href ? href : element->text;
    value += strspn(value, " \t\r\n");
    if (field != FIELD_COUNT && !fields[field] && *value)
        fields[field] = g_strndup(value, text_get_prefix_length(value, FIELD_MAX_BYTES));
}

static void clear_fields(char **fields)
{
    for (size_t i = 0; i < FIELD_COUNT; i++)
        g_clear_pointer(&fields[i], g_free);
}

/* Titles and summaries are usually HTML themselves. */
static void append_visible_text(GString *html, const char *field)
{
    g_autoptr(document_t) document = document_parse(field ? field : "", nullptr);
    html_append_escaped(html, (struct span){document->text->str, document->text->len});
}

static void append_entry(GString *html, char **fields)
{
    const char *guid =
        fields[FIELD_GUID] && g_str_has_prefix(fields[FIELD_GUID], "http") ? fields[FIELD_GUID] : nullptr;
    const char *url = fields[FIELD_LINK] ? fields[FIELD_LINK] : guid;
    if (!url)
        return;
    html_append_escaped(g_string_append(html, "<p><a href=\""), span_from_string(url));
    append_visible_text(g_string_append(html, "\">"), fields[FIELD_TITLE]);
    append_visible_text(g_string_append(html, "</a> "), fields[FIELD_SUMMARY]);
    if (fields[FIELD_DATE]) {
        html_append_escaped(g_string_append(html, "<meta name=\""), span_from_string(url));
        html_append_escaped(g_string_append(html, "\" content=\""), span_from_string(fields[FIELD_DATE]));
        g_string_append(html, "\">");
    }
}

static bool read_element(void *data, const struct xml_element *element, GError **error)
{
    struct feed_reader *reader = data;
    if (is_entry(element)) {
        append_entry(reader->html, reader->entry_fields);
        clear_fields(reader->entry_fields);
    } else if (is_entry(element->parent)) {
        read_field(reader->entry_fields, element);
    } else if (has_name(element->parent, "channel") || has_name(element->parent, "feed")) {
        read_field(reader->channel_fields, element);
    }
    return true;
}

enum feed_result feed_append_html(GString *html, const char *xml)
{
    struct feed_reader reader = {html};
    xml += strspn(xml, " \t\r\n");
    bool is_complete = xml_read(xml, strlen(xml), check_root, read_element, &reader, &(size_t){}, nullptr);
    if (reader.is_feed) {
        append_visible_text(g_string_append(html, "<title>"), reader.channel_fields[FIELD_TITLE]);
        html_append_escaped(g_string_append(html, "</title><link rel=canonical href=\""),
                            span_from_string(reader.channel_fields[FIELD_LINK]));
        g_string_append(html, "\">");
    }
    clear_fields(reader.channel_fields);
    clear_fields(reader.entry_fields);
    return !reader.is_feed ? FEED_NONE : is_complete ? FEED_COMPLETE : FEED_MALFORMED;
}
