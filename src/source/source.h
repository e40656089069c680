/* A source turns nodes into requests, and responses into parse results. It does no I/O and has no clock.
 *
 * The engine asks it to plan one node or a batch. Each planned request, and each follow-up, is sent and retried on its
 * own, and its result is recorded at once. A fetched node counts as missing if no request about it is left and it has
 * neither a record (under its id, or through aliases) nor an issue. */
#pragma once

#include "graph/action_kind.h"
#include "graph/dataset.h"
#include "source/parse_result.h"

struct fetch_item {
    const char *id;
    struct record known; /* its stored record; empty unless the source `caches_payloads`, or for ACTION_REFRESH */
    /* YYYY-MM-DD if an earlier run has read its lists, so that only papers from that date on can be new; or nullptr. */
    const char *update_date;
};

/* Valid only during `open`, but for the network. Any pointer may be nullptr. */
struct source_context {
    const struct network *network; /* for `plan` and `postprocess` to read; nullptr where only `parse` will run */
    const char *const *features;   /* the attributes that the model reads, NULL-terminated */
    const char *contact;           /* the operator's address */
    const char *id_prefix;         /* that the network puts before this source's ids; it outlives the source */
    bool shares_network;           /* other sources or imports also add links, so known links prove no list complete */
    void *owner;                   /* passed to the two below, which return new references */
    struct dataset *(*find_graph)(void *owner, const char *id, GError **error);
    /* The text of the definition of that name, or nullptr. `trusted` is false if it was posted. */
    char *(*find_definition)(void *owner, const char *name, bool *trusted);
};

/* Each kind of source puts this first in its own struct. `open` sets the members that are not zero. */
struct source {
    const struct source_ops *ops;
    json_t *spec;            /* as `open` gets it, so its strings may be kept */
    char *serialized_config; /* for source_open_serialized: the spec, the contact and the definition as they were at
                                `open` */
    struct dataset *dataset; /* if the entire graph is in memory; released by source_close */

    const struct network *network; /* from the context */
    const char *id_prefix;         /* likewise */
    bool shares_network;           /* likewise */
    bool has_anchor_previews;      /* previews are anchor texts, which accumulate; ids are URLs */
    bool has_unique_ids;           /* records with equal titles or DOIs are not duplicates */
    bool can_search;
    bool has_list_requests;             /* links cost requests of their own */
    bool caches_payloads;               /* `plan` needs each node's stored record */
    bool stores_responses;              /* responses are stored verbatim */
    bool targets_only;                  /* the session's `expand` defaults to "targets" */
    uint32_t fetch_batch, expand_batch; /* the most nodes of one plan; 0 means 1 */
    int default_concurrency;            /* 0 means 1 */

    /* Set by source_open before `open`, from the keys that all sources share. */
    bool blind;           /* the crawl then ignores previews */
    int delay_ms;         /* per_host's, or -1 */
    int host_concurrency; /* per_host's, or -1. With `get_host_key`, `open` sets the default */
    int timeout_ms;
    int retry_seconds; /* for how long a transient failure is retried */
};

/* For fields_check_keys: the keys that source_open reads. */
#define SOURCE_KEYS "type", "per_host", "blind", "timeout_ms", "retry_seconds"

struct search_query {
    const char *text;
    bool is_plain_words;                       /* written by Spoor, so it has no operators */
    int64_t max_results;                       /* pages are requested up to this count */
    const char *published_from, *published_to; /* YYYY-MM-DD, or nullptr */
};

struct source_ops {
    const char *name;
    size_t size; /* of its struct, which `open` gets zeroed. `close` follows even a failed `open` */
    bool (*open)(struct source *source, const json_t *spec, const struct source_context *context, GError **error);
    void (*close)(struct source *source); /* optional */

    /* Optional: converts a user's input to the source's form of id, which the caller frees. */
    char *(*normalize)(const struct source *source, const char *raw_id, GError **error);

    /* Adds requests, and any records and links that need none. For ACTION_REFRESH it requests the records again, and
     * without `has_list_requests` a result that has no record of a node, or only its payload, means "unchanged". */
    void (*plan)(struct source *source, enum action_kind kind, const struct fetch_item *nodes, size_t count,
                 struct parse_result *out);

    /* Reads any response that has a status. It may run on another thread or machine, on another instance opened
     * from the same spec, so it reads only what `open` set. One instance parses one response at a time. */
    void (*parse)(const struct source *source, const struct request *request, const struct response *response,
                  struct parse_result *out);

    /* Optional: follows each `parse` that ended in FETCH_OK, on the same thread as `plan`. It may use and change the
     * source's state (robots rules, counts), and edit the result. */
    void (*postprocess)(struct source *source, const struct request *request, struct parse_result *result);
    /* Optional: after a restart, called for each state entry in the order of writing. */
    void (*restore_state)(struct source *source, const char *key, const char *value);

    /* If `can_search`: the first request of a search. All records of it and of its follow-ups are results. */
    struct request *(*search)(const struct source *source, const struct search_query *query, GError **error);

    /* Optional: adds smaller requests that replace a batch that timed out or was refused; none if it is no batch. */
    void (*split)(struct source *source, const struct request *request, struct parse_result *out);
    /* Optional, for a source with many independent hosts: the part of `id` that names its host, or nullptr. Each host
     * then has its own slots and circuit breaker, and a refusal concerns only the node. */
    const char *(*get_host_key)(const char *id, size_t *length);
    /* Optional: a sentence that says why `request` does not name the secret that its service usually gets. */
    const char *(*explain_withheld_secret)(const struct source *source, const struct request *request);
    /* Optional: the user resumed the session, so cached refusals such as a robots.txt are to be checked again. */
    void (*resume)(struct source *source, struct parse_result *out);
};

/* `spec` is a session's "source": an object, or just the type. */
[[nodiscard]] struct source *source_open(const json_t *spec, const struct source_context *context, GError **error);
/* Another instance of a source, only for `parse`. */
[[nodiscard]] struct source *source_open_serialized(const char *serialized_config, GError **error);
void source_close(struct source *source);

/* The node with an id of this source, or NO_NODE; also if the source has no network. */
node_t source_find_node(const struct source *source, const char *id);
/* Trims, checks and normalizes a user's id. */
[[nodiscard]] char *source_normalize(const struct source *source, const char *raw_id, GError **error);
/* A request with the session's per_host and timeout_ms applied. */
struct request *source_new_request(const struct source *source, const char *url, const char *subject);
/* Fails the outcome on a transport error, and otherwise has the source parse the response. */
void source_parse_response(const struct source *source, const struct request *request, const struct response *response,
                           struct parse_result *out);
