/* Labels nodes with a relevance model that a reviewer trains, and chooses the nodes to ask the reviewer about. */
#include "base/array.h"
#include "base/fields.h"
#include "base/rng.h"
#include "judge/relevance_model.h"
#include "model/refit_scheduler.h"

/* A probability of 0.43. For calibrated probabilities, the threshold that maximizes F1 is half of that F1. */
constexpr float TARGET_LOG_ODDS = -0.3F;
/* A node that is further than this from the threshold is not worth a question. */
constexpr float MAX_QUESTION_MARGIN = 4;
constexpr uint32_t INITIAL_QUESTIONS = 10;
constexpr uint32_t MAX_OPEN_QUESTIONS = 25;
/* Every label refits the model, but in a very large session a refit waits for enough labels to amortize it. */
constexpr struct refit_policy REFIT_POLICY = {.work_per_step = 20 * SLICE_WORK};
constexpr int64_t WORK_PER_SCORED_TERM = 8;

/* Uncertain nodes teach the most, but only the other kinds reveal errors that the model is sure of. */
enum question_kind : uint8_t { QUESTION_UNCERTAIN, QUESTION_RANDOM, QUESTION_LIKELY_OTHER };
static constexpr enum question_kind QUESTION_CYCLE[16] = {[4] = QUESTION_LIKELY_OTHER, [11] = QUESTION_RANDOM};

struct node_entry {
    float log_odds;
    uint8_t reviewer_label; /* enum label; includes prior labels */
    uint8_t question_rank;  /* from 1 among the open questions, or 0 */
};

struct model_judge {
    const struct network *network;
    uint64_t random_seed;
    double ask_share;
    struct relevance_model *model;
    struct refit_scheduler *scheduler;
    struct node_entry *entries;
    size_t entry_capacity;
    uint32_t question_limit; /* when the questions were last selected */
    bool needs_sample, needs_refit, needs_questions;
};

static const struct terms *get_text(const struct model_judge *judge, node_t node)
{
    const struct node *node_data = &judge->network->nodes[node];
    return node_data->state == NODE_MERGED ? nullptr : node_data->text;
}

static bool fit_model(void *self, int64_t *budget)
{
    struct model_judge *judge = self;
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct labelled_node));
    for (node_t node = 0; node < judge->network->node_count; node++)
        if (judge->entries[node].reviewer_label && get_text(judge, node))
            g_array_append_vals(labels,
                                &(struct labelled_node){node, judge->entries[node].reviewer_label == LABEL_TARGET}, 1);
    *budget -= relevance_model_fit(judge->model, (const struct labelled_node *)labels->data, labels->len);
    return true;
}

static int64_t score_node(void *self, node_t node)
{
    struct model_judge *judge = self;
    if (!get_text(judge, node))
        return 1;
    judge->entries[node].log_odds = relevance_model_get_log_odds(judge->model, node);
    return WORK_PER_SCORED_TERM * get_text(judge, node)->count;
}

static void *open_judge(const json_t *spec, const struct judge_context *context, GError **error)
{
    double ask_share = 0.1;
    if (!fields_check_keys(spec, "judge", STRING_LIST("type", "ask_share"), error) ||
        !field_read_number(spec, "judge", "ask_share", 0, 1, &ask_share, error))
        return nullptr;
    struct model_judge *judge = g_new(struct model_judge, 1);
    *judge = (struct model_judge){context->network,
                                  context->random_seed,
                                  ask_share,
                                  relevance_model_new(context),
                                  refit_scheduler_new(context->network, REFIT_POLICY),
                                  .needs_sample = true};
    refit_scheduler_add_stage(judge->scheduler, (struct refit_stage){.run = fit_model}, judge);
    refit_scheduler_add_stage(judge->scheduler, (struct refit_stage){.visit_node = score_node}, judge);
    return judge;
}

static void close_judge(void *self)
{
    struct model_judge *judge = self;
    relevance_model_free(judge->model);
    refit_scheduler_free(judge->scheduler);
    g_free(judge->entries);
    g_free(judge);
}

/* Answered and open questions together, in a session of `step_count` steps. */
static uint32_t get_question_limit(const struct model_judge *judge, uint32_t step_count)
{
    return judge->ask_share > 0 ? MIN(step_count, INITIAL_QUESTIONS + (uint32_t)(judge->ask_share * step_count)) : 0;
}

/* The node with the lowest key is asked about. INFINITY rules it out. */
static float get_question_key(const struct model_judge *judge, node_t node, enum question_kind kind)
{
    const struct node_entry *entry = &judge->entries[node];
    if (entry->reviewer_label || entry->question_rank || !get_text(judge, node))
        return INFINITY;
    float margin = entry->log_odds - TARGET_LOG_ODDS;
    if (kind != QUESTION_UNCERTAIN) {
        struct rng rng = {rng_mix_bits(judge->random_seed + kind) + node};
        return (float)rng_draw_uniform(&rng) + (kind == QUESTION_LIKELY_OTHER && margin > 0);
    }
    /* The model needs a first target, and a seed is the most likely one. */
    if (!relevance_model_has_evidence(judge->model))
        return judge->network->nodes[node].seed ? -FLT_MAX : -margin;
    return fabsf(margin) <= MAX_QUESTION_MARGIN ? fabsf(margin) : INFINITY;
}

static node_t find_question(const struct model_judge *judge, enum question_kind kind)
{
    node_t best_node = NO_NODE;
    float best_key = INFINITY;
    for (uint32_t step = 0; step < judge->network->step_count; step++) {
        float key = get_question_key(judge, judge->network->steps[step], kind);
        if (key < best_key) {
            best_key = key;
            best_node = judge->network->steps[step];
        }
    }
    return best_node;
}

/* Replaces all open questions. */
static void select_questions(struct model_judge *judge)
{
    uint32_t answer_count = 0;
    for (uint32_t step = 0; step < judge->network->step_count; step++) {
        struct node_entry *entry = &judge->entries[judge->network->steps[step]];
        entry->question_rank = 0;
        answer_count += entry->reviewer_label != LABEL_NONE;
    }
    judge->question_limit = get_question_limit(judge, judge->network->step_count);
    for (uint32_t index = answer_count; index < MIN(judge->question_limit, answer_count + MAX_OPEN_QUESTIONS);
         index++) {
        node_t node = find_question(judge, QUESTION_CYCLE[index % G_N_ELEMENTS(QUESTION_CYCLE)]);
        if (node == NO_NODE && index < INITIAL_QUESTIONS)
            node = find_question(judge, QUESTION_RANDOM);
        if (node == NO_NODE)
            break;
        judge->entries[node].question_rank = index - answer_count + 1;
    }
}

static void update_judge(struct model_judge *judge)
{
    ARRAY_RESERVE(judge->entries, judge->entry_capacity, judge->network->node_count);
    if (judge->needs_sample) {
        relevance_model_resample(judge->model);
        refit_scheduler_request_refit(judge->scheduler);
    }
    if (judge->needs_sample || judge->needs_refit)
        refit_scheduler_finish(judge->scheduler);
    if (judge->needs_sample || judge->needs_refit || judge->needs_questions)
        select_questions(judge);
    judge->needs_sample = judge->needs_refit = judge->needs_questions = false;
}

/* Returns whether the node that is about to become a step makes an update due. */
static bool schedule_update(struct model_judge *judge)
{
    constexpr float QUESTION_LIMIT_GROWTH = 1.01F;
    judge->needs_sample = relevance_model_is_outdated(judge->model);
    judge->needs_questions =
        get_question_limit(judge, judge->network->step_count + 1) > QUESTION_LIMIT_GROWTH * judge->question_limit;
    return judge->needs_sample || judge->needs_questions;
}

static bool decide_label(void *self, node_t node, const struct record *record, struct judge_result *result,
                         GError **error)
{
    struct model_judge *judge = self;
    update_judge(judge);
    if (record) /* the node is new, or its embedding has arrived */
        score_node(judge, node);
    if (!judge->network->nodes[node].step)
        result->invalidates_others = schedule_update(judge);
    const struct node_entry *entry = &judge->entries[node];
    result->needs_review = entry->question_rank;
    if (get_text(judge, node) && relevance_model_has_evidence(judge->model))
        result->label = entry->log_odds > TARGET_LOG_ODDS ? LABEL_TARGET : LABEL_OTHER;
    return true;
}

static bool learn_label(void *self, node_t node, enum label label)
{
    struct model_judge *judge = self;
    ARRAY_RESERVE(judge->entries, judge->entry_capacity, node + 1);
    refit_scheduler_count_label(judge->scheduler, node, judge->entries[node].reviewer_label);
    judge->entries[node].reviewer_label = label;
    judge->needs_refit |= refit_scheduler_is_due(judge->scheduler);
    return judge->needs_refit;
}

static double get_uncertainty(void *self, node_t node)
{
    struct model_judge *judge = self;
    update_judge(judge);
    return judge->entries[node].question_rank ? 1.0 / judge->entries[node].question_rank : 0;
}

const struct judge_ops judge_model = {
    .name = "model",
    .open = open_judge,
    .close = close_judge,
    .decide = decide_label,
    .learn = learn_label,
    .get_uncertainty = get_uncertainty,
};
