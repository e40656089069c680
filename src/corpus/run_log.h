/* The runs of a session, which are numbered from 1, and what the later ones found when they checked nodes again. */
#pragma once

#include "journal/journal.h"

/* The session's totals when a run started. All are 0 for a first run that no other has followed yet. */
struct run_start {
    int64_t time; /* milliseconds since 1970 */
    uint32_t node_count, step_count, charged_step_count, target_count, origin_count;
};

/* Nodes of the current run. */
struct visit_counts {
    uint32_t checked, changed, gone;
};

struct run_log;

struct run_log *run_log_new(struct journal *journal);
void run_log_free(struct run_log *log);

uint32_t run_log_get_number(const struct run_log *log);
/* `number` is from 1 to the current one. */
const struct run_start *run_log_get_start(const struct run_log *log, uint32_t number);
const struct run_start *run_log_get_current(const struct run_log *log);
/* The earliest publication date of what may be new in the current run, as YYYY-MM-DD, which the caller frees. */
char *run_log_make_update_date(const struct run_log *log);
uint32_t run_log_find_run_of_step(const struct run_log *log, uint32_t step);
/* Replaces a run, or appends the next one. Takes ownership of `summary`, which is nullptr until the run is over. */
void run_log_set_run(struct run_log *log, uint32_t number, struct run_start start, json_t *summary);
/* From a CHANGE_RUN. Returns false if it is damaged. */
bool run_log_restore_run(struct run_log *log, uint32_t number, const char *text);
/* An array, for all runs before the current one. */
const json_t *run_log_get_summaries(const struct run_log *log);

struct visit run_log_get_visit(const struct run_log *log, node_t node);
void run_log_set_visit(struct run_log *log, node_t node, struct visit visit);
struct visit_counts run_log_get_counts(const struct run_log *log);
