/* Decides what follows a page of a list or a search, and detects pages that are empty or repeated in error. */
#pragma once

#include "source/definition/request_builder.h"

struct page {
    const json_t *items;  /* JSON texts */
    uint64_t id_digest;   /* of their ids */
    const json_t *values; /* of the paging stage */
    int64_t seen_count;   /* the items of this page and the earlier ones */
};

enum page_status : uint8_t {
    PAGE_ACCEPTED,   /* the list has ended, or the next request was added */
    PAGE_UNREADABLE, /* a retry may give the right page */
    PAGE_TRUNCATED,  /* the list ends early, and no retry would change that */
    PAGE_INCOMPLETE, /* the service ended the list early twice, but may not on a later day */
    PAGE_WITHHELD,
};

/* Sets `error` to the reason unless the page is accepted. */
enum page_status pagination_advance(const struct request_builder *builder, const struct operation *operation,
                                    const struct request *request, const struct page *page, struct parse_result *out,
                                    GError **error);
/* The context of the request that follows `request`. */
json_t *pagination_make_next_context(const struct request *request, const struct page *page);
