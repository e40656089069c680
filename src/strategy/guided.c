/* The default strategy, which docs/method.md describes: a feature set turns each node into a vector, and a logistic
 * model, trained on the vectors of the selected nodes, turns that into the probability that the node is a target. */
#include "strategy/forecast.h"
#include "strategy/scorer.h"

/* The number of the latest corrections that are stored. */
constexpr uint32_t MAX_SAVED_CORRECTIONS = 4096;

struct stored_step {
    node_t node;
    GBytes *data;
};

struct guided {
    const struct strategy_context *context;
    const struct feature_set_ops *ops;
    void *features;
    struct scorer *scorer;
    struct refit_scheduler *scheduler;
    struct feature_codec *codec;
    GArray *corrected_nodes;
    GArray *deferred_steps; /* restored steps that wait for their layout, which is in the state that follows them */
};

static bool fit_logistic_models(void *self, int64_t *budget)
{
    struct guided *guided = self;
    for (uint32_t i = 0; i < guided->ops->schema_count; i++)
        *budget -= logistic_model_fit(scorer_get_model(guided->scorer, i));
    return true;
}

static int64_t rescore_node(void *self, node_t node)
{
    return scorer_update_node(((struct guided *)self)->scorer, node);
}

static void clear_stored_step(void *step)
{
    g_bytes_unref(((struct stored_step *)step)->data);
}

static void *open_guided(const struct strategy_context *context, GError **error)
{
    if (!fields_check_keys(context->options, "strategy", STRING_LIST("type"), error))
        return nullptr;
    const struct feature_set_ops *ops = context->has_anchor_previews ? &website_feature_set : &graph_feature_set;
    struct guided *guided = g_new(struct guided, 1);
    *guided = (struct guided){
        .context = context,
        .ops = ops,
        .scorer = scorer_new(context, ops),
        .scheduler = refit_scheduler_new(context->network, ops->refit_policy),
        .codec = feature_codec_new(ops->schemas, ops->schema_count),
        .corrected_nodes = g_array_new(FALSE, FALSE, sizeof(node_t)),
        .deferred_steps = g_array_new(FALSE, FALSE, sizeof(struct stored_step)),
    };
    g_array_set_clear_func(guided->deferred_steps, clear_stored_step);
    guided->features = ops->open(context, guided->scorer, guided->scheduler);
    scorer_attach(guided->scorer, guided->features);
    refit_scheduler_add_stage(guided->scheduler, (struct refit_stage){.run = fit_logistic_models}, guided);
    refit_scheduler_add_stage(guided->scheduler, (struct refit_stage){.visit_node = rescore_node}, guided);
    return guided;
}

static void close_guided(void *self)
{
    struct guided *guided = self;
    guided->ops->close(guided->features);
    scorer_free(guided->scorer);
    refit_scheduler_free(guided->scheduler);
    feature_codec_free(guided->codec);
    g_array_unref(guided->corrected_nodes);
    g_array_unref(guided->deferred_steps);
    g_free(guided);
}

static void add_example(struct guided *guided, node_t node, const struct feature_vector *vector, float probability)
{
    guided->ops->set_selection(guided->features, node, vector, probability > 0 && probability < 1 ? probability : 0);
    logistic_model_add_example(scorer_get_model(guided->scorer, vector->schema), node, vector->values);
}

/* A corrected node's features were computed under labels that may have been just as wrong. Paired with its new label,
 * they would train the logistic model to distrust models that have since been corrected. */
static void remove_example(struct guided *guided, node_t node)
{
    if (node >= guided->context->network->node_count)
        return;
    guided->ops->set_selection(guided->features, node, nullptr, 0);
    for (uint32_t i = 0; i < guided->ops->schema_count; i++)
        logistic_model_remove_example(scorer_get_model(guided->scorer, i), node);
    g_array_append_val(guided->corrected_nodes, node);
}

static void on_selected(void *self, node_t node, GByteArray *step_data)
{
    struct guided *guided = self;
    guided->ops->on_selected(guided->features, node);
    /* A seed was chosen on knowledge that the features lack. */
    if (guided->context->network->nodes[node].seed)
        return;
    struct feature_vector vector;
    float probability = scorer_predict(guided->scorer, node, &vector);
    add_example(guided, node, &vector, probability);
    feature_codec_encode(guided->codec, &vector, probability, step_data);
}

static void on_fetched(void *self, node_t node)
{
    struct guided *guided = self;
    guided->ops->on_fetched(guided->features, node);
}

static void on_linked(void *self, node_t node, uint32_t first)
{
    struct guided *guided = self;
    guided->ops->on_linked(guided->features, node, first);
}

static void on_labelled(void *self, node_t node, enum label previous_label)
{
    struct guided *guided = self;
    if (previous_label != LABEL_NONE)
        remove_example(guided, node);
    refit_scheduler_count_label(guided->scheduler, node, previous_label);
    guided->ops->on_labelled(guided->features, node, previous_label);
}

static void on_preview_changed(void *self, node_t node)
{
    struct guided *guided = self;
    guided->ops->on_preview_changed(guided->features, node);
    scorer_invalidate(guided->scorer, node);
}

static bool update_scores(void *self)
{
    struct guided *guided = self;
    /* The first refit scores every node, and there is no model to score them with before it. */
    bool has_model = refit_scheduler_get_refit_count(guided->scheduler);
    if (!guided->ops->apply_changes(guided->features) || (has_model && !scorer_update_stale(guided->scorer)) ||
        !refit_scheduler_run(guided->scheduler))
        return false;
    /* The first refit had no probabilities to start from, so a second one follows at once. */
    if (!has_model) {
        refit_scheduler_request_refit(guided->scheduler);
        return false;
    }
    scorer_confirm_best(guided->scorer);
    return true;
}

static void save_state(const void *self, GByteArray *state)
{
    const struct guided *guided = self;
    json_t *corrected = json_array();
    for (guint i = guided->corrected_nodes->len - MIN(guided->corrected_nodes->len, MAX_SAVED_CORRECTIONS);
         i < guided->corrected_nodes->len; i++)
        json_array_append_new(corrected, json_integer(g_array_index(guided->corrected_nodes, node_t, i)));
    g_autoptr(json_t) object =
        json_pack("{sOso}", "layouts", feature_codec_get_layouts(guided->codec), "corrected", corrected);
    g_autofree char *text = json_to_text(object);
    g_byte_array_append(state, (const uint8_t *)text, strlen(text));
}

static bool decode_step(struct guided *guided, node_t node, const uint8_t *bytes, size_t size)
{
    struct feature_vector vector;
    float probability;
    if (!feature_codec_decode(guided->codec, bytes, size, &vector, &probability))
        return false;
    add_example(guided, node, &vector, probability);
    return true;
}

static void restore_state(struct guided *guided, const uint8_t *bytes, size_t size)
{
    g_autoptr(json_t) state = size ? json_loadb((const char *)bytes, size, 0, nullptr) : nullptr;
    feature_codec_add_layouts(guided->codec, json_object_get(state, "layouts"));
    ARRAY_FOREACH (struct stored_step, step, guided->deferred_steps)
        decode_step(guided, step->node, g_bytes_get_data(step->data, nullptr), g_bytes_get_size(step->data));
    g_array_set_size(guided->deferred_steps, 0);

    const json_t *corrected = json_object_get(state, "corrected");
    for (size_t i = 0; i < json_array_size(corrected); i++)
        remove_example(guided, (node_t)json_integer_value(json_array_get(corrected, i)));
    /* Database format 1 stored only the corrected nodes, as a binary array. */
    for (size_t offset = 0; !state && offset + sizeof(node_t) <= size; offset += sizeof(node_t)) {
        node_t node;
        memcpy(&node, bytes + offset, sizeof node);
        remove_example(guided, node);
    }
}

static void restore_data(void *self, node_t node, const uint8_t *bytes, size_t size)
{
    struct guided *guided = self;
    if (node == NO_NODE)
        restore_state(guided, bytes, size);
    /* After the first deferred step all are deferred, since the order of the examples sets their weights. */
    else if (size && node < guided->context->network->node_count &&
             (guided->deferred_steps->len || !decode_step(guided, node, bytes, size)))
        g_array_append_vals(guided->deferred_steps, &(struct stored_step){node, g_bytes_new(bytes, size)}, 1);
}

static void explain_score(void *self, node_t node, json_t *reasons)
{
    struct guided *guided = self;
    guided->ops->explain(guided->features, node, reasons);
}

static double get_probability(void *self, node_t node)
{
    struct guided *guided = self;
    return guided->ops->get_probability(guided->features, node);
}

static double get_review_priority(void *self, node_t node)
{
    struct guided *guided = self;
    return guided->ops->get_review_priority(guided->features, node);
}

/* Reports the logistic model that has the most examples. */
static void write_report(void *self, json_t *report)
{
    struct guided *guided = self;
    const struct logistic_model *largest = scorer_get_model(guided->scorer, 0);
    for (uint32_t i = 1; i < guided->ops->schema_count; i++)
        if (logistic_model_get_example_count(scorer_get_model(guided->scorer, i)) >
            logistic_model_get_example_count(largest))
            largest = scorer_get_model(guided->scorer, i);
    json_object_set_new(report, "words", text_model_get_report(guided->ops->get_text_model(guided->features)));
    json_object_set_new(report, "evidence", logistic_model_get_report(largest));
}

static bool get_forecast(void *self, struct forecast *forecast)
{
    const struct guided *guided = self;
    return forecast_compute(guided->context, get_probability, self, forecast);
}

const struct strategy_ops strategy_guided = {
    .name = "guided",
    .summary = "Learns from links and words together which node is most likely a target; the default.",
    .reads_text = true,
    .calibrated = true,
    .open = open_guided,
    .close = close_guided,
    .on_selected = on_selected,
    .on_fetched = on_fetched,
    .on_linked = on_linked,
    .on_labelled = on_labelled,
    .on_preview_changed = on_preview_changed,
    .update_scores = update_scores,
    .save = save_state,
    .restore = restore_data,
    .explain = explain_score,
    .get_probability = get_probability,
    .get_review_priority = get_review_priority,
    .write_report = write_report,
    .get_forecast = get_forecast,
};
