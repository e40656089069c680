/* Ranks by the text classifier alone, as screening tools do. A node without a preview has the mean score of its fetched
 * neighbors. */
#include "base/rng.h"
#include "model/refit_scheduler.h"
#include "model/text_model.h"
#include "strategy/strategy.h"

constexpr int64_t NODE_WORK = 16;
constexpr uint32_t MAX_EXAMPLES = 50000;
/* Of a hub, the latest are read. */
constexpr uint32_t MAX_READ_NEIGHBORS = 256;
constexpr struct refit_policy REFIT_POLICY = {.early_growth = 0.04F, .late_growth = 0.04F, .work_per_step = SLICE_WORK};

struct cached_score {
    float value;
    uint32_t fit_number; /* from 1; 0 is invalid */
};

struct text_ranker {
    const struct network *network;
    struct frontier *frontier;
    struct text_model *model;
    struct refit_scheduler *scheduler;
    struct cached_score *scores; /* by node */
    size_t score_capacity;
    node_t next_unread_node;
    uint32_t label_count, fit_number;
    struct rng rng;
};

static float get_text_score(struct text_ranker *ranker, node_t node, int64_t *work)
{
    ARRAY_RESERVE(ranker->scores, ranker->score_capacity, node + 1);
    if (ranker->scores[node].fit_number != ranker->fit_number) {
        const struct terms *terms = node_get_terms(&ranker->network->nodes[node]);
        ranker->scores[node] = (struct cached_score){text_model_get_score(ranker->model, terms), ranker->fit_number};
        *work += terms_get_count(terms);
    }
    return ranker->scores[node].value;
}

static float get_mean_neighbor_score(struct text_ranker *ranker, const struct node *node_data, int64_t *work)
{
    float sum = 0, count = 0;
    for (uint32_t i = node_data->degree - MIN(node_data->degree, MAX_READ_NEIGHBORS); i < node_data->degree; i++) {
        ++*work;
        if (ranker->network->nodes[node_data->links[i].node].text) {
            sum += get_text_score(ranker, node_data->links[i].node, work);
            count++;
        }
    }
    return count ? sum / count : text_model_get_score(ranker->model, nullptr);
}

static int64_t rescore_node(void *self, node_t node)
{
    struct text_ranker *ranker = self;
    const struct node *node_data = &ranker->network->nodes[node];
    int64_t work = NODE_WORK;
    if (node_is_open(node_data))
        frontier_set_score(ranker->frontier, node,
                           node_data->preview ? get_text_score(ranker, node, &work)
                                              : get_mean_neighbor_score(ranker, node_data, &work));
    return work;
}

static int64_t sample_node(void *self, node_t node)
{
    struct text_ranker *ranker = self;
    const struct node *node_data = &ranker->network->nodes[node];
    if (node_data->label == LABEL_NONE || !node_data->text ||
        rng_draw_below(&ranker->rng, ranker->label_count) >= MAX_EXAMPLES)
        return NODE_WORK;
    text_model_add_label(ranker->model, node_data->text, node_data->label == LABEL_TARGET, 1);
    return NODE_WORK + node_data->text->count;
}

static bool train_model(void *self, int64_t *budget)
{
    struct text_ranker *ranker = self;
    bool is_complete = text_model_train(ranker->model, budget);
    ranker->fit_number += is_complete;
    return is_complete;
}

static void *open_text(const struct strategy_context *context, GError **error)
{
    if (!fields_check_keys(context->options, "strategy", STRING_LIST("type"), error))
        return nullptr;
    const struct network *network = context->network;
    struct text_ranker *ranker = g_new(struct text_ranker, 1);
    *ranker = (struct text_ranker){
        network,
        context->frontier,
        text_model_new(network->vocabulary, context->keywords, context->description, context->random_seed),
        refit_scheduler_new(network, REFIT_POLICY),
        .fit_number = 1,
        .rng = {context->random_seed}};
    refit_scheduler_add_stage(ranker->scheduler, (struct refit_stage){.visit_node = sample_node}, ranker);
    refit_scheduler_add_stage(ranker->scheduler, (struct refit_stage){.run = train_model}, ranker);
    refit_scheduler_add_stage(ranker->scheduler, (struct refit_stage){.visit_node = rescore_node}, ranker);
    for (node_t node = 0; node < network->node_count; node++)
        ranker->label_count += network->nodes[node].label != LABEL_NONE;
    return ranker;
}

static void close_text(void *self)
{
    struct text_ranker *ranker = self;
    text_model_free(ranker->model);
    refit_scheduler_free(ranker->scheduler);
    g_free(ranker->scores);
    g_free(ranker);
}

static void invalidate_score(struct text_ranker *ranker, node_t node)
{
    if (node < ranker->score_capacity)
        ranker->scores[node].fit_number = 0;
}

static void on_fetched(void *self, node_t node)
{
    struct text_ranker *ranker = self;
    const struct node *node_data = &ranker->network->nodes[node];
    if (node < ranker->next_unread_node && node_data->text != node_data->preview)
        text_model_count_document(ranker->model, (struct document){node_data->text}, 1);
    invalidate_score(ranker, node);
}

static void on_linked(void *self, node_t node, uint32_t first)
{
    struct text_ranker *ranker = self;
    const struct node *node_data = &ranker->network->nodes[node];
    rescore_node(ranker, node);
    for (uint32_t i = first; i < node_data->degree; i++)
        if (node_data->links[i].node < ranker->next_unread_node)
            rescore_node(ranker, node_data->links[i].node);
}

static void on_labelled(void *self, node_t node, enum label previous_label)
{
    struct text_ranker *ranker = self;
    ranker->label_count += (ranker->network->nodes[node].label != LABEL_NONE) - (previous_label != LABEL_NONE);
    refit_scheduler_count_label(ranker->scheduler, node, previous_label);
}

static void on_preview_changed(void *self, node_t node)
{
    invalidate_score(self, node);
    rescore_node(self, node);
}

static bool update_scores(void *self)
{
    struct text_ranker *ranker = self;
    for (int64_t budget = SLICE_WORK; ranker->next_unread_node < ranker->network->node_count;
         ranker->next_unread_node++) {
        if (budget <= 0)
            return false;
        const struct terms *terms = node_get_terms(&ranker->network->nodes[ranker->next_unread_node]);
        text_model_count_document(ranker->model, (struct document){terms}, 1);
        budget -= 2 * rescore_node(ranker, ranker->next_unread_node);
    }
    return refit_scheduler_run(ranker->scheduler);
}

static void explain_score(void *self, node_t node, json_t *reasons)
{
    const struct text_ranker *ranker = self;
    const struct terms *terms = node_get_terms(&ranker->network->nodes[node]);
    text_model_explain(ranker->model, terms, reasons);
    if (!json_array_size(reasons))
        json_array_append_new(reasons, json_string(terms ? "none of its words suggests a target"
                                                         : "ranked by its fetched neighbors' text"));
}

static double get_review_priority(void *self, node_t node)
{
    const struct text_ranker *ranker = self;
    return (1 + tanhf(text_model_get_score(ranker->model, node_get_terms(&ranker->network->nodes[node])))) / 2;
}

static void write_report(void *self, json_t *report)
{
    json_object_set_new(report, "words", text_model_get_report(((struct text_ranker *)self)->model));
}

const struct strategy_ops strategy_text = {
    .name = "text",
    .summary = "The node whose preview reads most like the targets; blind, the one whose neighbors do.",
    .reads_text = true,
    .open = open_text,
    .close = close_text,
    .on_fetched = on_fetched,
    .on_linked = on_linked,
    .on_labelled = on_labelled,
    .on_preview_changed = on_preview_changed,
    .update_scores = update_scores,
    .explain = explain_score,
    .get_review_priority = get_review_priority,
    .write_report = write_report,
};
