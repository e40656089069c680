/* Reads a web page, PDF, text file or feed from its bytes, and extracts its content and metadata. */
#pragma once

#include "extract/document.h"

enum page_format : uint8_t { FORMAT_HTML, FORMAT_TEXT, FORMAT_MARKDOWN, FORMAT_PDF, FORMAT_FEED };

/* The media types that may be in one of these formats, ending in nullptr. */
extern const char *const page_media_types[];

#define UNSUPPORTED_FORMAT_MESSAGE "it is not a web page, PDF, text or feed but %s"
/* The attribute that holds `link_density` in a record whose text is a page's main content. Judges recognize it. */
constexpr char LINK_DENSITY_KEY[] = "link_density";

struct parsed_page {
    enum page_format format;
    const char *media_type;
    struct document *document; /* other formats are converted to HTML; the blocks of the main content are selected */
    bool includes_boilerplate; /* all blocks are selected, and the title is used as it is declared */
    bool is_truncated;         /* a feed that is malformed after the entries that were read */

    /* What the document refers to. */
    const char *source_text;
    char *decoded_text;
    GString *converted_html;
};

/* `bytes` ends in a NUL that `size` does not count, and outlives the page. Without a `content_type` the format is
 * detected. The error is ERROR_NOT_FOUND if the format is none of the above. Clear `page` even if this fails. */
[[nodiscard]] bool page_read(struct parsed_page *page, const char *bytes, size_t size, const char *content_type,
                             bool includes_boilerplate, GError **error);
void page_clear(struct parsed_page *page);
typedef struct parsed_page parsed_page_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(parsed_page_t, page_clear)

struct extraction_options {

    const char *url;               /* each of these may be nullptr */
    const char *declared_language; /* by an HTTP header */
    const char *const *link_urls;  /* by anchor; without it, links are written as they are in the page */
};

/* A paragraph that can be removed from both texts, with the separator before it. */
struct paragraph {
    uint32_t text_start, text_end, markdown_start, markdown_end;
};

/* Any string may be nullptr. */
struct extraction {
    char *text, *markdown, *title, *author, *date, *language;
    double link_density;   /* the share of `text` that is the text of links */
    bool needs_javascript; /* it has scripts, and shows nothing else but perhaps a notice to enable them */
    GArray *paragraphs;    /* struct paragraph, in order; only those that may be boilerplate of the site */
};

void page_extract(const struct parsed_page *page, const struct extraction_options *options,
                  struct extraction *extraction);
void extraction_clear(struct extraction *extraction);
