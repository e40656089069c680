/* A feature set is the part of `guided` that depends on the kind of network: it turns a node into feature vectors. */
#pragma once

#include "model/feature_codec.h"
#include "model/refit_scheduler.h"
#include "model/text_model.h"
#include "strategy/strategy.h"

constexpr uint32_t MAX_SCHEMAS = 3;

struct scorer;

/* Every function is required. The `on_` functions follow those of strategy_ops. */
struct feature_set_ops {
    const struct feature_schema *schemas; /* each has its own logistic model */
    uint32_t schema_count;
    struct refit_policy refit_policy;

    /* Reads what the network already contains, and adds the stages that refit its own models to `scheduler`. */
    void *(*open)(const struct strategy_context *context, struct scorer *scorer, struct refit_scheduler *scheduler);
    void (*close)(void *self);

    void (*on_selected)(void *self, node_t node);
    void (*on_fetched)(void *self, node_t node);
    void (*on_linked)(void *self, node_t node, uint32_t first);
    void (*on_labelled)(void *self, node_t node, enum label previous_label);
    void (*on_preview_changed)(void *self, node_t node);
    /* A node's vector and probability when it was selected, or nullptr and 0 once they are forgotten. Also called for
     * restored steps. */
    void (*set_selection)(void *self, node_t node, const struct feature_vector *vector, float probability);
    /* Reads new nodes, and invalidates the scores that the events have changed. Does about SLICE_WORK, and returns
     * false if it must be called again before any node is scored. */
    bool (*apply_changes)(void *self);

    /* For a node without a label. Returns the work done. */
    int64_t (*extract_features)(void *self, node_t node, struct feature_vector *vector);
    /* Receives the logistic model's output for a node without a label, and returns its score in the frontier. */
    float (*set_probability)(void *self, node_t node, const struct feature_vector *vector, float probability);

    double (*get_probability)(void *self, node_t node);
    double (*get_review_priority)(void *self, node_t node);
    void (*explain)(void *self, node_t node, json_t *reasons);
    const struct text_model *(*get_text_model)(void *self);
};

extern const struct feature_set_ops graph_feature_set, website_feature_set;
