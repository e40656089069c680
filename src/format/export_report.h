/* The search report: plain text on how a search was done, for a methods section. */
#pragma once

#include <stdio.h>

#include "base/json.h"

struct search_report {
    const json_t *status;
    const json_t *spec;                    /* the session request with all later changes */
    const json_t *catalog;                 /* as GET /sources lists them */
    const json_t *origins;                 /* as GET /yield lists them */
    const json_t *seeds;                   /* as GET /seeds lists them */
    const json_t *strategies;              /* the names of all that were used, in order */
    int64_t first_fetch_ms, last_fetch_ms; /* Unix time, or 0 */
    uint32_t max_depth, reviewer_label_count, reviewer_skip_count;

    /* Only for the methods paragraph. */
    const json_t *flow, *agreement; /* as GET /flow and GET /conflicts give them */
    int64_t reviewer_count;         /* named reviewers who have voted */
};

void export_report(const struct search_report *report, FILE *out);

/* Parts of the report, which the methods paragraph shares. */
const char *report_get_source_title(const struct search_report *report, const char *type);
/* Such as "references and citers, of seeds and targets". `settings` is a source of the session request. */
char *report_describe_directions(const struct search_report *report, const json_t *settings);
char *report_describe_stop(const json_t *status);
