/* What a request is for. Sources plan ACTION_FETCH, ACTION_EXPAND and ACTION_REFRESH. */
#pragma once

#include <stdint.h>

enum action_kind : uint8_t {
    ACTION_FETCH,   /* a node's record; also its links, unless the source `has_list_requests` */
    ACTION_EXPAND,  /* one page of one list of links */
    ACTION_SEARCH,  /* one page of a query's results */
    ACTION_LOOKUP,  /* a source's own record of a paper that came from a file or another source */
    ACTION_SCREEN,  /* a judge's request for a label */
    ACTION_PROBE,   /* a repeated request that tests whether a service is up */
    ACTION_REFRESH, /* the record of a fetched node again, in a later run */
    ACTION_EMBED,   /* the embedding vectors of a batch of texts */
};
