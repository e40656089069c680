/* The options of a website source, and the URLs that they exclude. They do not change after `open`. */
#pragma once

#include "base/pattern.h"
#include "http/outcome.h"

enum crawl_scope : uint8_t { SCOPE_HOST, SCOPE_DOMAIN, SCOPE_ANY };

struct website_options {
    enum crawl_scope scope;
    struct pattern *include, *exclude; /* each may be nullptr */
    int64_t max_pages_per_host;        /* 0: no limit */
    int64_t max_page_bytes;
    bool reads_sitemaps, skips_traps;
    bool includes_boilerplate; /* "content": "body" */
};

/* Clear `options` even if this fails. */
[[nodiscard]] bool website_options_read(struct website_options *options, const json_t *spec, GError **error);
void website_options_clear(struct website_options *options);

/* Filters the URLs of one response. Each pattern search is bounded, but a page could contain many URLs that end just
 * within that bound, so they share a deadline. */
struct url_filter {
    const struct website_options *options;
    struct fetch_outcome *outcome; /* fails if a pattern exceeds its limits */
    int64_t deadline_us;           /* 0 until the first search */
};

/* Why `include`, `exclude` or the shape of its path excludes `id`; nullptr if none does. */
const char *url_filter_get_exclusion_reason(struct url_filter *filter, const char *id);
