/* A session's newest targets as an Atom feed (RFC 4287). */
#include "api/session_replies.h"
#include "base/text.h"

constexpr size_t MAX_TEXT_BYTES = 2000;

/* Escapes `text`. Nothing is appended if it is nullptr. */
static void append_element(GString *out, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    g_autofree char *line = text_to_single_line(text, MAX_TEXT_BYTES), *escaped = g_markup_escape_text(line, -1);
    g_string_append_printf(out, "%s%s%s\n", before, escaped, after);
}

static char *find_link(const json_t *node)
{
    const json_t *attrs = json_object_get(node, "attrs");
    const char *doi = json_string_value(attrs_get(attrs, "doi"));
    const char *urls[] = {json_string_value(attrs_get(attrs, "url")), json_get_string(node, "id")};
    if (doi) {
        g_autofree char *path = g_uri_escape_string(doi, "/", FALSE);
        return g_strconcat("https://doi.org/", path, nullptr);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autofree char *origin = urls[i] ? url_get_origin(urls[i]) : nullptr;
        if (origin && strlen(urls[i]) <= MAX_TEXT_BYTES)
            return g_strdup(urls[i]);
    }
    return nullptr;
}

static void append_entry(GString *out, const char *feed_id, const json_t *node)
{
    g_autofree char *link = find_link(node), *id = g_uri_escape_string(json_get_string(node, "id"), nullptr, FALSE);
    const char *text = json_get_string(node, "text");
    g_string_append_printf(out, "<entry>\n<id>%s:%s</id>\n", feed_id, id);
    append_element(out, "<title>", json_get_string(node, "title"), "</title>");
    append_element(out, "<updated>", json_get_string(node, "labelled_at"), "</updated>");
    append_element(out, "<link href=\"", link, "\"/>");
    append_element(out, "<content type=\"text\">", text ? text : "", "</content>");
    g_string_append(out, "</entry>\n");
}

static bool get_feed(struct call *call, GError **error)
{
    g_autoptr(StoreReader) db = store_acquire_reader(call->service->store, error);
    g_autoptr(json_t) nodes =
        db ? results_list_newest_targets(db, session_get_id(call->session), get_page_size(call)) : nullptr;
    if (!db || !db_check(db, error))
        return false;
    g_autoptr(json_t) status = session_get_status(call->session);
    const char *name = json_get_string(status, "name");
    /* The time of creation tells the sessions of different daemons apart. */
    g_autofree char *feed_id =
        g_strdup_printf("urn:spoor:%s:%s", json_get_string(status, "created"), json_get_string(status, "id"));
    GString *out = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n<author><name>Spoor</name></author>\n");
    append_element(out, "<id>", feed_id, "</id>");
    append_element(out, name ? "<title>" : "<title>Session ", name ? name : json_get_string(status, "id"), "</title>");
    append_element(out, "<updated>", json_get_string(status, "updated"), "</updated>");
    for (size_t i = 0; i < json_array_size(nodes); i++)
        append_entry(out, feed_id, json_array_get(nodes, i));
    g_string_append(out, "</feed>\n");
    /* XML forbids these two characters. */
    g_string_replace(out, "\uFFFE", "\uFFFD", 0);
    g_string_replace(out, "\uFFFF", "\uFFFD", 0);
    return call_reply_text(call, 200, "application/atom+xml", out);
}

const struct route feed_routes[] = {
    {"GET", "sessions/{session}/feed", get_feed, ROUTE_BACKGROUND | ROUTE_BASIC_AUTH},
    {},
};
