/* What a source parsed from a response: records and links of any number of nodes, and follow-up requests.
 * The functions that add to it copy their strings, which must be valid UTF-8. */
#pragma once

#include "base/array.h"
#include "graph/fetch_issue.h"
#include "graph/network.h"
#include "graph/record.h"
#include "http/outcome.h"

struct parsed_link {
    const char *from; /* a node that is being fetched or expanded */
    const char *to;
    const char *preview; /* or nullptr: text about `to` */
    uint8_t direction;   /* enum direction, as `from` sees it */
    uint8_t region;      /* enum link_region, perhaps with link_region_add_path */
};

struct alias {
    const char *alias, *canonical;
};

/* Stored with the session, and passed to the source's `restore_state` after a restart. */
struct source_state_entry {
    const char *key, *value;
};

/* When a known node was last modified, as a sitemap or a feed reports it. Only `postprocess` may add one. */
struct modification {
    const char *id;
    int64_t time; /* milliseconds since 1970 */
};

struct parse_result {
    GArray *records, *links, *aliases, *issues, *state_entries, *modifications;
    GPtrArray *requests; /* each becomes an action of its own */
    GPtrArray *seeds;    /* ids to put on the frontier without a parent, as a sitemap gives them */

    int64_t hit_count;         /* of a search, as the service reports it; 0 if it reports none */
    bool is_search_incomplete; /* the service gives no further results, although it counts more */

    struct fetch_outcome outcome; /* unless it is FETCH_OK, all of the above is discarded */
    GStringChunk *strings;
};

struct parse_result *parse_result_new(void);
void parse_result_clear(struct parse_result *result);
void parse_result_free(struct parse_result *result);
/* A copy that lives as long as the result; nullptr for nullptr. */
const char *parse_result_copy_string(struct parse_result *result, const char *text);

/* Takes ownership of `attrs`. Of several records of one node, later text and keys win. */
void parse_result_add_record(struct parse_result *result, const char *id, const char *text, json_t *attrs,
                             const char *payload);
void parse_result_add_link(struct parse_result *result, struct parsed_link link);
void parse_result_add_alias(struct parse_result *result, const char *alias, const char *canonical);
void parse_result_add_issue(struct parse_result *result, const char *id, enum issue_kind kind, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
void parse_result_add_state(struct parse_result *result, const char *key, const char *value);
void parse_result_add_seed(struct parse_result *result, const char *id);
void parse_result_add_modification(struct parse_result *result, const char *id, int64_t time);
/* Takes ownership of `request`. */
void parse_result_add_request(struct parse_result *result, struct request *request);
/* Copies records, links, aliases, issues, state entries and seeds. */
void parse_result_append(struct parse_result *result, const struct parse_result *addition);

/* The id that the result's aliases lead to from `id`. */
const char *parse_result_resolve_alias(const struct parse_result *result, const char *id);
/* The last record of a canonical id, or nullptr. */
const struct record *parse_result_find_record(const struct parse_result *result, const char *id);
/* The issue that drops the node `id`, under that name or its canonical one; or nullptr. */
const struct fetch_issue *parse_result_find_dropping_issue(const struct parse_result *result, const char *id);

/* Like fetch_outcome_accept_status, but it adds a redirect as a request, and reports the subject as missing on 404 and
 * 410. */
bool parse_result_accept_status(struct parse_result *result, const struct request *request,
                                const struct response *response);
