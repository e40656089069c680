/* Plans the expansion of nodes: links from their cached payloads, and requests for the lists that those lack. */
#pragma once

#include "source/definition/request_builder.h"

/* The largest batch of the operations that an expansion uses. */
uint32_t list_planner_get_batch_size(const struct request_builder *builder);
void list_planner_plan(const struct request_builder *builder, const struct source *source,
                       const struct fetch_item *nodes, size_t count, struct parse_result *out);
/* Adds requests for the two halves of a batched list, or for a smaller page of a single list whose request uses
 * :limit. Returns false if neither is possible. */
bool list_planner_split(const struct request_builder *builder, const struct operation *operation,
                        const struct request *request, struct parse_result *out);
