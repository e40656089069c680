/* What could not be fetched or was excluded, listed once for each id and kind. */
#pragma once

#include "journal/journal.h"

struct issue_log;

struct issue_log *issue_log_new(struct journal *journal, const struct network *network);
void issue_log_free(struct issue_log *log);

/* Returns whether the issue is new. `number` is 0 unless it is being restored. A listed issue is replaced only by one
 * that says more about what is owed: a retryable one replaces any other, and a permanent one a pending one. */
bool issue_log_add(struct issue_log *log, const struct fetch_issue *issue, enum issue_state state, uint32_t number);
void issue_log_remove(struct issue_log *log, const char *id, enum issue_kind kind);
/* Removes the issues that dropped a node. */
void issue_log_remove_failures(struct issue_log *log, const char *id);
bool issue_log_has(const struct issue_log *log, const char *id, enum issue_kind kind, enum issue_state state);

uint32_t issue_log_count(const struct issue_log *log, enum issue_kind kind);
uint32_t issue_log_count_in_state(const struct issue_log *log, enum issue_kind kind, enum issue_state state);
/* An object that maps the id of each dropped seed to {"kind", "reason"}. */
const json_t *issue_log_get_dropped_seeds(const struct issue_log *log);

static inline bool issue_drops_node(enum issue_kind kind)
{
    return kind <= ISSUE_SKIPPED;
}
