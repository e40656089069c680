/* Applies a session's state to the parse result of one response: scope, robots.txt, duplicates, traps and limits. */
#pragma once

#include "source/website/request_planner.h"

struct postprocessor;

/* The arguments outlive the postprocessor. */
struct postprocessor *postprocessor_new(const struct source *source, struct host_table *hosts, struct traps *traps,
                                        struct request_planner *planner);
void postprocessor_free(struct postprocessor *postprocessor);
void postprocessor_restore_state(struct postprocessor *postprocessor, const char *key, const char *value);

void postprocessor_process_result(struct postprocessor *postprocessor, const struct request *request,
                                  struct parse_result *result);
