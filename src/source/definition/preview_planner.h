/* Requests the records of new neighbors that came without text, each at most once. */
#pragma once

#include "source/definition/request_builder.h"

struct preview_planner;

/* Both arguments outlive the planner. */
struct preview_planner *preview_planner_new(const struct request_builder *builder, const struct source *source);
void preview_planner_free(struct preview_planner *planner);

/* For the cached links in `plan`. Its lists may bring some of their records, so this adds a request without a URL
 * after them, and the previews are planned when that is reached. */
void preview_planner_defer(const struct preview_planner *planner, struct parse_result *plan);
/* Adds the preview requests for `result`, which was parsed from the response to `request`. */
void preview_planner_plan(struct preview_planner *planner, const struct request *request, struct parse_result *result);
