/* Applies the stopping rules to a session's pool: its fetched nodes and its frontier. */
#pragma once

#include "engine/components.h"

struct stopping_report *stopping_report_new();
void stopping_report_free(struct stopping_report *report);
/* Restarts the test's sample if the pool has grown. Takes constant time, and is called on every poll. */
void stopping_report_track_pool(struct stopping_report *report, const struct engine *engine);
/* The sample's start cannot be derived from the decisions, so it is stored. */
void stopping_report_write_checkpoint(const struct stopping_report *report, json_t *checkpoint);
void stopping_report_read_checkpoint(struct stopping_report *report, const json_t *checkpoint);

/* Whether the test supports `stop.recall`, and no outstanding list or search could enlarge the pool. */
bool stopping_report_should_stop(struct stopping_report *report, const struct engine *engine);
/* New references: the status's `stopping`, and the targets found against the records screened. */
json_t *stopping_report_get_status(struct stopping_report *report, const struct engine *engine);
json_t *stopping_report_get_curve(struct stopping_report *report, const struct engine *engine);
