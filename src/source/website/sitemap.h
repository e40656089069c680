/* Reads a sitemap, a sitemap index or a plain list of URLs. Its entries join the frontier without a parent. */
#pragma once

#include "source/parse_result.h"
#include "source/website/options.h"

constexpr size_t SITEMAP_MAX_BYTES = 50 << 20;

enum sitemap_kind : uint8_t { SITEMAP_NONE, SITEMAP_OF_PAGES, SITEMAP_INDEX };

/* `body` may be gzipped. Leaves `result` unchanged if it returns SITEMAP_NONE. */
enum sitemap_kind sitemap_parse(const struct website_options *options, const char *id, const GString *body,
                                struct parse_result *result);

/* The key of the metadata entries that say when a page was modified: milliseconds since 1970, a space and its id. */
constexpr char METADATA_MODIFICATION[] = "modification";
/* `date` is in the format of ISO 8601 or of RFC 822. Any other is ignored. */
void sitemap_add_modification(struct parse_result *result, const char *id, const char *date);
