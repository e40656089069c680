/* The names under which enumerations are stored. They are part of the database format; the C values are not. */
#pragma once

#include "journal/change.h"
#include "store/db.h"

/* Each table is indexed by the C value, and has "" where SQL has NULL. */
static const char *const label_names[] = {[LABEL_NONE] = "", [LABEL_TARGET] = "target", [LABEL_OTHER] = "other"};
static const char *const node_state_names[] = {
    [NODE_SEEN] = "",       [NODE_FRONTIER] = "",       [NODE_IN_FLIGHT] = "",    [NODE_FETCHED] = "",
    [NODE_PRIOR] = "prior", [NODE_DROPPED] = "dropped", [NODE_MERGED] = "merged",
};
static const char *const author_names[] = {
    [AUTHOR_NONE] = "",     [AUTHOR_JUDGE] = "judge", [AUTHOR_REVIEWER] = "person",
    [AUTHOR_TEAM] = "team", [AUTHOR_FILE] = "file",   [AUTHOR_MERGE] = "merge",
};
static const char *const decision_kind_names[] = {
    [DECISION_LABEL] = "label",     [DECISION_SKIP] = "skip", [DECISION_REVIEW] = "review",
    [DECISION_PENDING] = "pending", [DECISION_DRAW] = "draw",
};
static const char *const vote_choice_names[] = {
    [VOTE_NONE] = "", [VOTE_TARGET] = "target", [VOTE_OTHER] = "other", [VOTE_MAYBE] = "maybe", [VOTE_SKIP] = "skip",
};
static const char *const event_kind_names[] = {
    [EVENT_FETCH] = "fetch", [EVENT_LABEL] = "label", [EVENT_FAIL] = "fail",
    [EVENT_MERGE] = "merge", [EVENT_SKIP] = "skip",
};
static const char *const stored_issue_kind_names[] = {
    [ISSUE_MISSING] = "missing",     [ISSUE_FAILED] = "failed",     [ISSUE_SKIPPED] = "skipped",
    [ISSUE_CUT_SHORT] = "cut_short", [ISSUE_WITHHELD] = "withheld",
};
static const char *const issue_state_names[] = {
    [ISSUE_PERMANENT] = "permanent",
    [ISSUE_RETRYABLE] = "retryable",
    [ISSUE_PENDING] = "pending",
};
static const char *const merge_kind_names[] = {
    [MERGE_DUPLICATE] = "duplicate",
    [MERGE_ALIAS] = "alias",
    [MERGE_PRIOR] = "prior",
    [MERGE_LOOKUP] = "lookup",
};
static const char *const merge_state_names[] = {
    [MERGE_APPLIED] = "applied",
    [MERGE_POSSIBLE] = "possible",
    [MERGE_REJECTED] = "rejected",
};
static const char *const origin_kind_names[] = {
    [ORIGIN_FILE] = "file",
    [ORIGIN_QUERY] = "query",
    [ORIGIN_GENERATED_QUERY] = "generated_query",
};
static const char *const origin_state_names[] = {
    [ORIGIN_COMPLETE] = "complete",
    [ORIGIN_QUEUED] = "queued",
    [ORIGIN_RUNNING] = "running",
    [ORIGIN_INCOMPLETE] = "incomplete",
};
static const char *const action_kind_names[] = {
    [ACTION_FETCH] = "", [ACTION_EXPAND] = "expand", [ACTION_SEARCH] = "search"};

static inline const char *encode_enum(const char *const *names, unsigned value)
{
    return *names[value] ? names[value] : nullptr;
}

/* NULL and an unknown name give 0. */
static inline unsigned decode_enum(const char *const *names, size_t count, const char *name)
{
    for (size_t value = 0; name && value < count; value++)
        if (strcmp(names[value], name) == 0)
            return value;
    return 0;
}
#define READ_ENUM(names, row, column) decode_enum(names, G_N_ELEMENTS(names), db_get_text(row, column))
