/* A strategy scores the open nodes of the known network; the engine fetches the best.
 *
 * It has no clock, I/O or threads, and its only randomness is `random_seed`, so the same responses give the same fetch
 * order. API calls wait while it runs, so every call does a bounded amount of work and defers the remainder. */
#pragma once

#include "base/fields.h"
#include "strategy/frontier.h"

/* Outlives the strategy. */
struct strategy_context {
    const struct network *network;
    struct frontier *frontier;
    const json_t *options;       /* the session's strategy as an object, including "type" */
    const char *const *keywords; /* nullptr-terminated; may be empty */
    const char *description;     /* may be nullptr */
    uint64_t random_seed;
    const char *const *features; /* the names of the network's numeric attributes */
    bool has_anchor_previews;    /* ids are URLs, and previews are anchor text instead of the node's own text */
    bool expands_only_targets;
};

/* Expected numbers of targets; never a total recall. */
struct forecast {
    double next, low, high; /* in the next FORECAST_FETCHES fetches, with an 80% interval */
    double frontier;        /* on the current frontier */
};
constexpr uint32_t FORECAST_FETCHES = 100;

/* Every function but `open` and `close` is optional. The network has already changed when an `on_` function is called,
 * and may have any number of new nodes: size arrays by node_count. */
struct strategy_ops {
    const char *name;
    const char *summary; /* one sentence, for /strategies */
    bool reads_text;     /* if false, offline runs do not build term vectors */
    bool calibrated;

    /* Reads whatever the network already contains (prior labels, imports, a restored session, another strategy's
     * crawl). `restore` follows for what a strategy of this name has stored, and then `update_scores`. */
    void *(*open)(const struct strategy_context *context, GError **error);
    void (*close)(void *self);

    /* `node` is about to be fetched; this includes seeds and nodes that a script chose. Bytes appended to `step_data`
     * are stored with the step. If the fetch fails, no `on_fetched` follows and the node may be selected again. */
    void (*on_selected)(void *self, node_t node, GByteArray *step_data);
    /* `node` has become NODE_FETCHED and has its text, but no new links and no label yet. */
    void (*on_fetched)(void *self, node_t node);
    /* links[first..] of `node` are new; each is also the last link of its other end. New neighbors have their previews.
     * Follows every fetch of a node that is expanded, possibly many steps later, even if no link is new. After a merge
     * or an import, `node` may be unfetched. */
    void (*on_linked)(void *self, node_t node, uint32_t first);
    /* The label of a fetched or prior node was set, corrected or withdrawn. */
    void (*on_labelled)(void *self, node_t node, enum label previous_label);
    /* The preview or attributes of an existing open node changed, and its previous terms are freed; or a merge was
     * undone and the node is open again. */
    void (*on_preview_changed)(void *self, node_t node);
    /* Updates the frontier's scores after any sequence of the calls above. Returns false if it must be called again
     * before the next selection; other work may run in between. */
    bool (*update_scores)(void *self);

    /* For samplers that do not take the best score. Returns a NODE_FRONTIER node, or NO_NODE to wait for the requests
     * in flight. With none in flight, NO_NODE ends the session as exhausted. */
    node_t (*select_node)(void *self);

    /* `save` appends a small state, which is stored about once a second and on a clean stop. `restore` receives each
     * step's data in order, and then that state with NO_NODE. It ignores bytes that it cannot parse. Node and edge
     * indexes survive a restart; word indexes do not. */
    void (*save)(const void *self, GByteArray *state);
    void (*restore)(void *self, node_t node, const uint8_t *bytes, size_t size);

    /* The remaining functions serve the API at any time, so they must not change the fetch order. */
    /* Appends phrases such as "linked from 4 targets" to a JSON array. */
    void (*explain)(void *self, node_t node, json_t *reasons);
    /* The calibrated probability that an open node is a target. */
    double (*get_probability)(void *self, node_t node);
    /* From 0 to 1, for a fetched node without a label: the review queue shows the highest first. */
    double (*get_review_priority)(void *self, node_t node);
    /* Adds "words" and "evidence" (docs/api.md), or a sampler's counts, to a JSON object. */
    void (*write_report)(void *self, json_t *report);
    /* Returns false while there are too few labels. Called twice a second, so it samples a large frontier. */
    bool (*get_forecast)(void *self, struct forecast *forecast);
};

/* nullptr-terminated. */
const struct strategy_ops *const *strategy_get_table();
[[nodiscard]] const struct strategy_ops *strategy_find(const char *name, GError **error);
