/* The sources of a session. The first one's ids are node ids as they are; those of the others get the source's name as
 * a prefix, as in "europe-pmc:MED/123". */
#pragma once

#include "engine/components.h"
#include "source/source.h"

[[nodiscard]] struct source_set *source_set_open(const json_t *specs, struct source_context context, GError **error);
void source_set_free(struct source_set *set);
uint8_t source_set_get_count(const struct source_set *set);
/* Returns nullptr for an index past the last source, such as NO_SOURCE. */
struct source *source_set_get(const struct source_set *set, uint8_t index);
/* Its type, or nullptr likewise. */
const char *source_set_get_name(const struct source_set *set, uint8_t index);
/* The index of the source of that type, or NO_SOURCE. */
uint8_t source_set_find(const struct source_set *set, const char *name);

/* The node id for an id as a user would write it, from the first source that accepts it. The caller frees it. */
[[nodiscard]] char *source_set_normalize(const struct source_set *set, const char *raw_id, uint8_t *index,
                                         GError **error);
/* The source's own id of a node id. */
const char *source_set_strip_prefix(const struct source_set *set, uint8_t index, const char *id);
/* Turns the source's own ids in a result, but not in its requests, into node ids. */
void source_set_add_prefixes(const struct source_set *set, uint8_t index, struct parse_result *result);

/* Has the source plan nodes of its own, with their stored records if it reads them. The result has node ids, and is
 * valid until the next call. */
struct parse_result *source_set_plan(const struct engine *engine, uint8_t index, enum action_kind kind,
                                     const node_t *nodes, uint32_t count);
/* An empty result to fill, which is valid for as long. */
struct parse_result *source_set_reset_result(const struct source_set *set);

/* The ids that a request is about, which end in nullptr. `buffer` has room for two. */
const char *const *request_get_subjects(const struct request *request, const char **buffer);
/* Queues a request of source `index`, with the kind, origin and nodes in `action`. Takes the request and nodes over. */
struct action *source_set_add_action(const struct engine *engine, uint8_t index, struct action action,
                                     const struct action *parent, uint32_t stored_number);
/* Sets the action's nodes to those that its request's subjects name. */
void source_set_find_subjects(const struct engine *engine, uint8_t index, struct action *action);
/* The channel, and frontier queue, through which the node's record is fetched. */
uint32_t source_set_get_fetch_channel(const struct engine *engine, node_t node);
