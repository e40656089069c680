/* The keys of a website request's context. */
#pragma once

/* The URLs that have redirected so far. */
constexpr char CONTEXT_HOPS[] = "hops";
/* True once the redirects have returned to an earlier URL, which is allowed once to present a cookie. */
constexpr char CONTEXT_HAS_RETURNED[] = "returned";
/* Present in a request that reads or waits for robots.txt: the URL to fetch afterwards. */
constexpr char CONTEXT_PAGE[] = "page";
/* How often the node has waited for another node's robots.txt request. */
constexpr char CONTEXT_WAIT_COUNT[] = "waits";
/* Present when a fetched page is refreshed: its stored payload (see revision.h), or "". */
constexpr char CONTEXT_STORED_PAYLOAD[] = "stored";
/* True if the response may be a sitemap. */
constexpr char CONTEXT_MAY_BE_SITEMAP[] = "sitemap";
