/* The changes of a session, as plain data. Components emit them, the store writes them, and a restart replays them. */
#pragma once

#include "graph/action_kind.h"
#include "graph/fetch_issue.h"
#include "graph/network.h"
#include "graph/record.h"

constexpr uint8_t NO_SOURCE = UINT8_MAX;

struct node_metadata {
    const char *id;
    const char *seed_input; /* the seed as the user gave it, or nullptr */
    node_t parent;
    uint32_t depth;
    enum node_state state; /* only NODE_PRIOR, NODE_DROPPED and NODE_MERGED are stored; the others are derived */
    uint8_t source;        /* index of the source that knows the node by this id, or NO_SOURCE */
    bool is_seed, is_imported;
};

enum author : uint8_t {
    AUTHOR_NONE,
    AUTHOR_JUDGE,
    AUTHOR_TEAM,     /* named reviewers who agree */
    AUTHOR_REVIEWER, /* the owner of the full token */
    AUTHOR_FILE,     /* a reviewer's earlier label, from an import or the prior labels */
    AUTHOR_MERGE,    /* a reviewer's label, inherited from a duplicate */
};

enum decision_kind : uint8_t {
    DECISION_LABEL,   /* LABEL_NONE withdraws the author's label */
    DECISION_SKIP,    /* the reviewer postponed the node */
    DECISION_REVIEW,  /* the judge asks for a review; its label holds meanwhile */
    DECISION_PENDING, /* the judge waits for the response to its request */
    DECISION_DRAW,    /* the node was drawn for a spot check */
};

struct decision {
    enum author author;
    enum decision_kind kind;
    enum label label;
    float score;      /* the judge's, or 0 */
    const char *note; /* nullptr keeps the node's note, and "" clears it */
    int64_t event;    /* the event that announced it, or 0 */
};

/* The reviewer ids of the full token, and of a judge that acts as one reviewer among others. */
constexpr uint32_t OWNER = 0;
constexpr uint32_t JUDGE_REVIEWER = INT32_MAX;

enum vote_choice : uint8_t {
    VOTE_NONE = LABEL_NONE,
    VOTE_TARGET = LABEL_TARGET,
    VOTE_OTHER = LABEL_OTHER,
    VOTE_MAYBE,
    VOTE_SKIP,
};

/* One reviewer's own decision. It becomes the node's label only if enough reviewers agree. */
struct vote {
    uint32_t reviewer;
    enum vote_choice choice;
    const char *reason; /* for VOTE_OTHER, or nullptr */
    const char *note;   /* nullptr keeps the reviewer's note, and "" clears it */
};

enum event_kind : uint8_t { EVENT_FETCH, EVENT_LABEL, EVENT_FAIL, EVENT_MERGE, EVENT_SKIP };

struct event {
    enum event_kind kind;
    uint32_t step;
    enum label label;
    enum author author;
    const char *detail;
};

enum issue_state : uint8_t {
    ISSUE_PERMANENT,
    ISSUE_RETRYABLE, /* resuming the session tries again */
    ISSUE_PENDING,   /* a request for the missing part is still queued */
};

enum merge_kind : uint8_t {
    MERGE_DUPLICATE, /* the records match, or the user said so */
    MERGE_ALIAS,     /* the source gave two ids for one node */
    MERGE_PRIOR,     /* a record matches a prior label */
    MERGE_LOOKUP,    /* a source's record of a paper that was known already */
};

enum merge_state : uint8_t { MERGE_APPLIED, MERGE_POSSIBLE, MERGE_REJECTED };

struct merge {
    node_t copy, survivor;
    node_t former_parent; /* of the copy, for a split */
    enum merge_kind kind;
    enum merge_state state;
};

enum origin_kind : uint8_t { ORIGIN_FILE, ORIGIN_QUERY, ORIGIN_GENERATED_QUERY };
enum origin_state : uint8_t { ORIGIN_COMPLETE, ORIGIN_QUEUED, ORIGIN_RUNNING, ORIGIN_INCOMPLETE };

/* A file or a search that brought records. */
struct origin {
    enum origin_kind kind;
    enum origin_state state;
    uint8_t source;   /* or NO_SOURCE */
    const char *name; /* the file's name, or the query's text */
    uint32_t step;    /* the session's step count when it was added */
    int64_t max_results, hit_count;
};

/* Which requests have been made for a node, or are among the stored actions. */
struct node_plan {
    bool is_expanded;    /* those for its lists */
    uint8_t lookup_mask; /* bit N: the one for its record in source N */
};

/* What the runs after the first have learned about a fetched node. */
struct visit {
    uint32_t checked_run, changed_run; /* the latest, or 0 */
    uint32_t change_count;             /* the checks that found a change or new nodes */
    bool is_gone;
    bool has_read_lists; /* its lists are complete as of an earlier run */
};

enum change_kind : uint8_t {
    CHANGE_NODE,           /* `metadata`, and the preview in `record` */
    CHANGE_METADATA,       /* `metadata` */
    CHANGE_PREVIEW,        /* the fields of `record` that are set replace the stored ones */
    CHANGE_ANCHOR,         /* `record.text` is appended to the preview */
    CHANGE_ALIAS,          /* `entry.key` is another id of the node */
    CHANGE_LINKS,          /* `bytes`: see stored_link.h */
    CHANGE_STEP,           /* `step`, `record`, and the feature vector in `bytes`; `number` is the step */
    CHANGE_DECISION,       /* `decision` */
    CHANGE_VOTE,           /* `vote`; `number` is the node's step, or 0 */
    CHANGE_LABEL,          /* `step.label` and `step.author` as resolved; `number` is the node's step, or 0 */
    CHANGE_EVENT,          /* `event`, `number` */
    CHANGE_ISSUE,          /* `issue`, added or replaced under `number` */
    CHANGE_ISSUE_REMOVED,  /* `number` */
    CHANGE_MERGE,          /* `merge`, added or replaced under `number` */
    CHANGE_ORIGIN,         /* `origin`, added or replaced under `number` */
    CHANGE_ORIGIN_MEMBER,  /* origin `number` brought the node */
    CHANGE_PLAN,           /* `plan` */
    CHANGE_ACTION,         /* `action`, with its nodes in `bytes`, is outstanding under `number` */
    CHANGE_ACTION_REMOVED, /* `number` */
    CHANGE_SOURCE_STATE,   /* `entry`, for source `number` */
    CHANGE_RESPONSE,       /* `response`, with its body in `bytes` */
    CHANGE_EMBEDDINGS,     /* vectors of `number` dimensions in `bytes`: see graph/embeddings.h */
    CHANGE_STRATEGY,       /* the state of `step.strategy` in `bytes` */
    CHANGE_RECORD,         /* `record` replaces that of step `number`, or the preview if that is 0 */
    CHANGE_VISIT,          /* `visit` */
    CHANGE_RUN,            /* run `number`, as JSON in `entry.value` */
    CHANGE_CHECKPOINT,     /* the engine's own state, as JSON in `entry.value` */
};

/* A record whose attributes are serialized. */
struct stored_record {
    const char *text, *attrs, *payload, *markdown;
};

struct change {
    enum change_kind kind;
    node_t node;
    uint32_t number;
    struct stored_record record;
    const void *bytes;
    size_t size;
    union {
        struct node_metadata metadata;
        struct decision decision;
        struct vote vote;
        struct event event;
        struct merge merge;
        struct visit visit;
        struct origin origin;
        struct node_plan plan;
        struct {
            const char *strategy; /* that wrote the feature vector */
            const char *node_id;
            float score, match_score;
            enum label label;
            enum author author;
        } step;
        struct {
            const char *id, *reason;
            enum issue_kind kind;
            enum issue_state state;
        } issue;
        struct {
            enum action_kind kind;
            uint8_t source;
            uint32_t origin;
            const char *request; /* as JSON */
        } action;
        struct {
            const char *key, *value;
        } entry;
        struct {
            const char *url, *headers;
            int64_t received_at;
            bool is_partial;
        } response;
    };
};

/* The public name: "judge", "person" or nullptr. */
static inline const char *author_get_name(enum author author)
{
    return author == AUTHOR_NONE ? nullptr : author == AUTHOR_JUDGE ? "judge" : "person";
}
