/* Plans the requests for records and searches: none for a cached record, and as few as the batch sizes allow. */
#pragma once

#include "source/definition/request_builder.h"

void node_planner_plan(const struct request_builder *builder, const struct fetch_item *nodes, size_t count,
                       bool uses_cache, struct parse_result *out);
/* `purpose` holds the context keys is_preview, targets, title and year; nullptr for an ordinary fetch. */
void node_planner_request_records(const struct request_builder *builder, const json_t *ids, const json_t *purpose,
                                  struct parse_result *out);
/* Adds the record of a node that is being fetched, or the [more] request that completes it. */
void node_planner_complete_record(const struct request_builder *builder, const struct record *record,
                                  struct parse_result *out);
/* Adds requests for the two halves of a batch of records. Returns false if `request` cannot be split. */
bool node_planner_split(const struct request_builder *builder, const struct request *request, struct parse_result *out);
[[nodiscard]] struct request *node_planner_search(const struct request_builder *builder,
                                                  const struct search_query *query, GError **error);
