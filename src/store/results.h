/* A session's committed results, shaped as in docs/api.md. Errors stay in the reader, for db_check. */
#pragma once

#include "base/json.h"
#include "graph/network.h"
#include "store/store.h"
#include "store/votes.h"

/* A page of a list. Each function sets `next` to where the following page starts, or to 0 at the end. */
struct page {
    int64_t from, limit, next;
};

/* A fetched node by its step, or any other by its number with step 0. `is_whole` keeps all of its text.
 * "state" is right for fetched, prior and dropped nodes, and is "frontier" for the others. */
json_t *results_get_node(struct db *db, int64_t session, node_t node, uint32_t step, bool is_whole,
                         struct viewer viewer);
/* Only "id", "title" and "retracted". */
json_t *results_get_heading(struct db *db, int64_t session, node_t node, uint32_t step);

struct node_filter {
    const char *label; /* "target", "other", "none", or nullptr for any */
    const char *query; /* or nullptr */
    bool sorts_by_match;
    struct viewer viewer;
    int since_run; /* unless it is 0, only nodes that are new or changed since, each with its "change" */
};

json_t *results_list_steps(struct db *db, int64_t session, struct viewer viewer, struct page *page);
/* With a query, each node has an "excerpt". */
json_t *results_search(struct db *db, int64_t session, struct node_filter filter, struct page *page);
/* In reverse order of "labelled_at", the time at which each became a target. */
json_t *results_list_newest_targets(struct db *db, int64_t session, size_t limit);
/* `kind` is nullptr for any. */
json_t *results_list_issues(struct db *db, int64_t session, const char *kind, struct page *page);
/* A reviewer's decisions, backwards from `from`. With `only_latest`, those that have not been changed or withdrawn. */
json_t *results_list_decisions(struct db *db, int64_t session, uint32_t reviewer, bool only_latest, struct page *page);
/* Each also has its "id" and "kind". */
json_t *results_list_events(struct db *db, int64_t session, struct page *page);
json_t *results_list_target_urls(struct db *db, int64_t session, int64_t limit);
/* Replaces each origin's "number" in the engine's yield table by the time "at" which it was added or last run. */
void results_add_origin_times(struct db *db, int64_t session, json_t *origins);
