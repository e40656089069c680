/* A judge says whether a fetched node is a target. Like a source, it does no I/O. */
#pragma once

#include "graph/network.h"
#include "graph/record.h"
#include "http/outcome.h"

struct judge_result {
    enum label label;        /* LABEL_NONE with nothing else set: the node stays without a label */
    bool needs_review;       /* it waits in the review queue; a label given with this holds meanwhile */
    float score;             /* how well the record matches, from 0 to 1; 0 if the judge has no such measure */
    struct request *request; /* the answer to this decides; see `parse` */
    bool invalidates_others; /* `decide` is to run again on the earlier nodes, as after `learn` */

    /* Only `parse` sets these. They are owned. */
    char *details;       /* a JSON object to store with the decision: the Judgment of the API */
    char *error_message; /* the service works, but gave no valid answer for this record */
};

static inline void judge_result_clear(struct judge_result *result)
{
    request_free(result->request);
    g_free(result->details);
    g_free(result->error_message);
    *result = (struct judge_result){};
}

typedef struct judge_result JudgeResult;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JudgeResult, judge_result_clear)

/* Outlives the judge. */
struct judge_context {
    const struct network *network;
    const char *const *keywords; /* NULL-terminated, perhaps empty */
    const char *description;     /* may be nullptr */
    uint64_t random_seed;
    const char *operator_llm_url; /* the language model's server in the daemon's settings, or nullptr */
};

struct judge_ops {
    const char *name;
    bool is_manual;      /* every label is a person's, so a spot check makes no sense */
    bool sends_requests; /* after a restart, fetched nodes without a label are put to `decide` again */
    bool uses_tokens;    /* the status then shows their usage and budget */

    void *(*open)(const json_t *spec, const struct judge_context *context, GError **error);
    void (*close)(void *self);

    /* The node has its words in the network already. An error fails the fetch. */
    bool (*decide)(void *self, node_t node, const struct record *record, struct judge_result *judge_result,
                   GError **error);

    /* Optional: reads the response to a result's request, which has an HTTP status. It sets the label, or another
     * request such as a redirect, or fails the outcome. */
    void (*parse)(const void *self, const struct request *request, const struct response *response,
                  struct judge_result *result, struct fetch_outcome *outcome);

    /* Optional: a person's or a prior label was set, or withdrawn with LABEL_NONE; also replayed after a restart.
     * Returns true to have `decide` run again, with a nullptr record, on the nodes that no person has labelled. */
    bool (*learn)(void *self, node_t node, enum label label);
    /* Optional: how much a person's answer on this node would teach; orders the review queue. */
    double (*get_uncertainty)(void *self, node_t node);
};

const struct judge_ops *judge_find(const char *name, GError **error);
