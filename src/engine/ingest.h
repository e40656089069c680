/* Adds what one parse result says to the corpus: aliases, previews, links, issues and the source's state. */
#pragma once

#include "engine/components.h"
#include "source/parse_result.h"

struct ingest;

/* `fetched_nodes` are the nodes in flight whose records the result answers; the caller records their steps. This adds
 * the aliases, the issues of those nodes, and the previews of other known nodes. */
struct ingest *ingest_begin(const struct engine *engine, uint8_t source, const struct parse_result *result,
                            const node_t *fetched_nodes, uint32_t fetched_count);
/* Adds the seeds, the remaining issues and the source's state, and frees `ingest`. */
void ingest_finish(struct ingest *ingest);

/* Overlays the result's records of the node on `record`, which owns its attrs. Returns whether there are any. */
bool ingest_overlay_records(const struct ingest *ingest, node_t node, struct record *record);
/* Adds the links from the node and their new ends, but does not admit them. `is_complete` tells the strategy even if
 * no link is new. */
void ingest_add_links(struct ingest *ingest, node_t node, bool is_complete);
/* The node of a record that no link led to, added if it is new, before any merge; NO_NODE if it cannot be added. */
node_t ingest_add_record(struct ingest *ingest, const char *id);
/* Whether the record's year is within the session's `published` dates; otherwise its node is skipped. */
bool ingest_check_date(const struct engine *engine, node_t node, const json_t *attrs);
