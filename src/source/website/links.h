/* Turns a document's anchors into one link for each page that they name, with their text as its preview. */
#pragma once

#include "extract/document.h"
#include "source/parse_result.h"
#include "source/website/options.h"

struct linking_page {
    const char *id, *base_url;
    const struct document *document;
    bool is_nofollow, is_noindex;
};

/* Adds the links to `result`, and an issue for each that is excluded. Sets `link_urls`, by anchor, to its absolute URL
 * if it leads to another page. Returns a hash of the links that is equal for a copy of the page in another directory.
 */
uint64_t links_extract(const struct website_options *options, const struct linking_page *page, const char **link_urls,
                       struct parse_result *result);
