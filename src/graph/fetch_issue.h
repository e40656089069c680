/* Why a node, or a list of its links, is absent from a session. */
#pragma once

#include <stdint.h>

enum issue_kind : uint8_t {
    ISSUE_MISSING,   /* the node does not exist */
    ISSUE_FAILED,    /* it could not be fetched or parsed */
    ISSUE_SKIPPED,   /* it was excluded on purpose: out of scope, robots.txt, noindex */
    ISSUE_CUT_SHORT, /* a list of its links is incomplete */
    ISSUE_WITHHELD,  /* the service does not provide a list of its links */
    ISSUE_KIND_COUNT
};

/* Listed once for each id and kind. The first three kinds drop the node unless it has been fetched. */
struct fetch_issue {
    const char *id;
    enum issue_kind kind;
    const char *reason;
    bool is_retryable; /* resuming the session tries the node again, as it does after any ISSUE_FAILED */
};

/* The public names, ending in nullptr. */
extern const char *const issue_kind_names[];
const char *issue_kind_get_name(enum issue_kind kind);
