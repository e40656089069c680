#include "extract/page.h"

#include "base/text.h"
#include "extract/charset.h"
#include "extract/content.h"
#include "extract/date.h"
#include "extract/feed.h"
#include "extract/markdown.h"
#include "extract/metadata.h"
#include "extract/pdf.h"
#include "extract/plain_text.h"

constexpr size_t SNIFFED_BYTES = 1024;
constexpr size_t NOTICE_MAX_BYTES = 300;
constexpr size_t PARAGRAPH_MIN_BYTES = 25;
constexpr size_t MAX_PARAGRAPHS = 500;

const char *const page_media_types[] = {
    "text/html",
    "application/xhtml+xml",
    "text/plain",
    "text/markdown",
    "application/pdf",
    "application/rss+xml",
    "application/atom+xml",
    "application/rdf+xml",
    "application/xml",
    "text/xml",
    nullptr,
};

static bool has_markup(struct span start)
{
    static const char *const signs[] = {"<!doctype", "<html", "<head", "<body", "<title", "<meta", "<script",
                                        "<div",      "<p>",   "<h1",   "<a ",   "</p>",   "<br"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (span_contains(start, signs[i]))
            return true;
    return start.start[strspn(start.start, " \t\r\n")] == '<';
}

static bool reject_format(struct span media_type, GError **error)
{
    g_autofree char *copy = g_strndup(media_type.start, media_type.length);
    g_autofree char *name = text_to_single_line(media_type.length ? copy : "binary data", 100);
    return error_set(error, ERROR_NOT_FOUND, UNSUPPORTED_FORMAT_MESSAGE, name);
}

/* Sets the format of a text, and converts it unless it is HTML. `type` is empty if none was declared. */
static bool convert_text(struct parsed_page *page, struct span type, GError **error)
{
    const char *text = page->source_text;
    struct span start = {text, strnlen(text, SNIFFED_BYTES)};
    /* Feeds are often served with a wrong type. */
    if (text[strspn(text, " \t\r\n")] == '<' &&
        (span_contains(type, "xml") || g_strstr_len(text, SNIFFED_BYTES, "<rss") ||
         g_strstr_len(text, SNIFFED_BYTES, "<feed") || !type.length)) {
        enum feed_result result = feed_append_html(page->converted_html, text);
        page->is_truncated = result == FEED_MALFORMED;
        if (result != FEED_NONE) {
            page->format = FORMAT_FEED;
            page->media_type = span_contains(start, "<feed") ? "application/atom+xml" : "application/rss+xml";
            return true;
        }
    }
    if (span_equals(type, "text/html") || (!type.length && has_markup(start))) {
        page->media_type = "text/html";
    } else if (span_equals(type, "application/xhtml+xml") ||
               (span_contains(type, "/xml") && span_contains(start, "<html"))) {
        page->media_type = "application/xhtml+xml";
    } else if (!type.length || span_equals(type, "text/plain") || span_equals(type, "text/markdown")) {
        page->format = span_equals(type, "text/markdown") ? FORMAT_MARKDOWN : FORMAT_TEXT;
        page->media_type = page->format == FORMAT_TEXT ? "text/plain" : "text/markdown";
        plain_text_append_html(page->converted_html, text, false);
    } else {
        return reject_format(type, error);
    }
    return true;
}

bool page_read(struct parsed_page *page, const char *bytes, size_t size, const char *content_type,
               bool includes_boilerplate, GError **error)
{
    *page = (struct parsed_page){.includes_boilerplate = includes_boilerplate, .converted_html = g_string_new(nullptr)};
    struct span type = {content_type, content_type ? strcspn(content_type, " ;,") : 0};
    bool is_utf16 = (uint8_t)*bytes >= 0xfe || span_contains(span_from_string(content_type), "utf-16");
    if (!strncmp(bytes, "%PDF-", 5) || span_equals(type, "application/pdf")) {
        page->format = FORMAT_PDF;
        page->media_type = "application/pdf";
        if (!pdf_append_html(page->converted_html, bytes, size, error))
            return false;
    } else if (!span_contains(type, "html") && !is_utf16 && memchr(bytes, '\0', MIN(size, SNIFFED_BYTES))) {
        return reject_format(span_contains(type, "text/") ? (struct span){} : type, error);
    } else if (!(page->source_text = charset_decode_document(bytes, size, content_type, &page->decoded_text))) {
        return error_set(error, ERROR_INVALID, "it is not text in any known encoding");
    } else if (!convert_text(page, type, error)) {
        return false;
    }
    page->document = document_parse(page->format == FORMAT_HTML ? page->source_text : page->converted_html->str, error);
    if (page->document && page->format == FORMAT_HTML && !includes_boilerplate)
        content_select_blocks(page->document, content_get_default_model());
    else if (page->document)
        content_select_all_blocks(page->document);
    return page->document;
}

void page_clear(struct parsed_page *page)
{
    document_free(page->document);
    g_free(page->decoded_text);
    if (page->converted_html)
        g_string_free(page->converted_html, TRUE);
}

static bool needs_javascript(const struct document *document)
{
    if (!document->has_script || document->text->len > NOTICE_MAX_BYTES)
        return false;
    for (uint32_t i = 0; i < document->block_count; i++) {
        struct span text = document_get_block_text(document, &document->blocks[i]);
        bool is_notice =
            span_contains(text, "javascript") && (span_contains(text, "enable") || span_contains(text, "require"));
        if (!(document->elements[document->blocks[i].inner_element].flags & IN_NOSCRIPT) && !is_notice &&
            !(text.length <= strlen("Loading...") && span_contains(text, "loading")))
            return false;
    }
    return true;
}

/* The hrefs that are safe to follow from a Markdown file. The caller frees the array. */
static const char **list_written_urls(const struct document *document)
{
    const char **urls = g_new0(const char *, document->anchor_count + 1);
    for (uint32_t i = 0; i < document->anchor_count; i++) {
        const char *href = document->anchors[i].href + strspn(document->anchors[i].href, " \t\r\n");
        struct span scheme = {href, strcspn(href, ":/?#")};
        if (*href && *href != '#' && !memchr(href, '&', scheme.length) &&
            (href[scheme.length] != ':' || span_equals(scheme, "http") || span_equals(scheme, "https") ||
             span_equals(scheme, "mailto")))
            urls[i] = href;
    }
    return urls;
}

static void measure_blocks(const struct document *document, const struct markdown_range *ranges,
                           struct extraction *extraction)
{
    uint32_t offset = 0, link_bytes = 0;
    for (uint32_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        if (!block->is_main)
            continue;
        struct paragraph paragraph = {offset, offset + (offset > 0) + block->end - block->start, ranges[i].start,
                                      ranges[i].end};
        offset = paragraph.text_end;
        link_bytes += block->link_bytes;
        if (ranges[i].end && block->end - block->start >= PARAGRAPH_MIN_BYTES &&
            extraction->paragraphs->len < MAX_PARAGRAPHS)
            g_array_append_val(extraction->paragraphs, paragraph);
    }
    extraction->link_density = offset ? (double)link_bytes / offset : 0;
}

static void extract_content(const struct parsed_page *page, const struct extraction_options *options, uint32_t headline,
                            struct extraction *extraction)
{
    const struct document *document = page->document;
    g_autofree const char **written_urls = options->link_urls ? nullptr : list_written_urls(document);
    g_autofree struct markdown_range *ranges = g_new0(struct markdown_range, document->block_count + 1);
    bool has_headline = headline < document->block_count && document->blocks[headline].is_main;
    extraction->markdown = page->format == FORMAT_MARKDOWN
                               ? g_strdup(page->source_text)
                               : markdown_render(document, written_urls ? written_urls : options->link_urls,
                                                 has_headline ? nullptr : extraction->title, ranges);
    bool is_plain = page->format == FORMAT_TEXT || page->format == FORMAT_MARKDOWN;
    extraction->text = is_plain ? g_strchomp(g_strdup(page->source_text)) : content_join_text(document);
    measure_blocks(document, ranges, extraction);
    if (page->format != FORMAT_HTML)
        g_array_set_size(extraction->paragraphs, 0);
}

void page_extract(const struct parsed_page *page, const struct extraction_options *options,
                  struct extraction *extraction)
{
    const struct document *document = page->document;
    uint32_t headline = features_find_headline(document);
    bool has_declared_title = page->includes_boilerplate || page->format != FORMAT_HTML;
    *extraction = (struct extraction){
        .title = !has_declared_title    ? metadata_find_title(document, headline)
                 : document->title->len ? text_to_single_line(document->title->str, TITLE_MAX_BYTES)
                                        : nullptr,
        .needs_javascript = needs_javascript(document),
        .paragraphs = g_array_new(FALSE, FALSE, sizeof(struct paragraph)),
    };
    if (page->format == FORMAT_FEED)
        return;
    extraction->author = metadata_find_author(document, headline);
    extraction->date = date_find_in_document(document, headline, options->url ? options->url : document->canonical_url);

    if (page->includes_boilerplate || !extraction->needs_javascript)
        extract_content(page, options, headline, extraction);
    const char *language = document->language ? document->language : document_find_meta(document, "content-language");
    extraction->language = metadata_detect_language(extraction->text ? extraction->text : "",
                                                    language ? language : options->declared_language);
}

void extraction_clear(struct extraction *extraction)
{
    char *strings[] = {extraction->text,   extraction->markdown, extraction->title,
                       extraction->author, extraction->date,     extraction->language};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        g_free(strings[i]);
    g_array_unref(extraction->paragraphs);
}
