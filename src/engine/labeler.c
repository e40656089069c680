#include "engine/labeler.h"

#include "base/array.h"
#include "engine/admission.h"
#include "engine/ranker.h"
#include "screening/ranked_nodes.h"

/* After this many, further requests would only spend the budget. */
constexpr uint32_t MAX_CONSECUTIVE_INVALID_ANSWERS = 10;

struct labeler {
    const struct judge_ops *ops;
    struct judge_context *context;
    void *judge;
    bool is_stale; /* the judge has learned since it last decided */

    char *(*get_llm_url)(void *owner);
    void *owner;
    char generation[16]; /* counts the replaced judges; each request has it as its subject */
    struct judge_result answer;
    uint32_t invalid_answer_count;
};

static struct labeler *open_judge(const struct engine *engine, const json_t *judge_spec, struct labeler labeler,
                                  GError **error)
{
    const struct spec *spec = engine->spec;
    struct judge_context context = {engine->network, (const char *const *)spec->keywords, spec->description,
                                    spec->random_seed};
    context.operator_llm_url = labeler.get_llm_url ? labeler.get_llm_url(labeler.owner) : nullptr;
    labeler.context = g_memdup2(&context, sizeof context);
    labeler.ops = judge_find(json_get_string(judge_spec, "type"), error);
    labeler.judge = labeler.ops ? labeler.ops->open(judge_spec, labeler.context, error) : nullptr;
    struct labeler *opened = g_memdup2(&labeler, sizeof labeler);
    if (!labeler.judge)
        g_clear_pointer(&opened, labeler_free);
    return opened;
}

struct labeler *labeler_new(const struct engine *engine, char *(*get_llm_url)(void *), void *owner, GError **error)
{
    return open_judge(engine, engine->spec->judge, (struct labeler){.get_llm_url = get_llm_url, .owner = owner}, error);
}

struct labeler *labeler_prepare_judge(const struct engine *engine, const json_t *spec, GError **error)
{
    struct labeler labeler = {.get_llm_url = engine->labeler->get_llm_url, .owner = engine->labeler->owner};
    snprintf(labeler.generation, sizeof labeler.generation, "%u",
             (unsigned)strtoul(engine->labeler->generation, nullptr, 10) + 1);
    g_autoptr(json_t) judge_spec = plugin_read_spec(spec, "judge", error);
    return judge_spec ? open_judge(engine, judge_spec, labeler, error) : nullptr;
}

void labeler_free(struct labeler *labeler)
{
    if (labeler->judge)
        labeler->ops->close(labeler->judge);
    judge_result_clear(&labeler->answer);
    g_free((char *)labeler->context->operator_llm_url);
    g_free(labeler->context);
    g_free(labeler);
}

const struct judge_ops *labeler_get_ops(const struct labeler *labeler)
{
    return labeler->ops;
}

void *labeler_get_judge(const struct labeler *labeler)
{
    return labeler->judge;
}

/* The network has the provisional label until there is a final one, so that the ranking learns from a first vote. */
static void set_label(const struct engine *engine, node_t node, struct node_decisions decisions)
{
    enum label final_label = decisions_get_label(decisions), previous_label = get_node(engine, node)->label;
    enum label label = final_label ? final_label : decisions.provisional_label;
    if (label != previous_label)
        corpus_set_label(engine->corpus, node, label);
    if (get_node(engine, node)->step)
        screening_count_label(engine->screening, node, final_label);
    if (label != previous_label)
        ranker_notify_labelled(engine->ranker, node, previous_label);
}

static void train_judge(struct labeler *labeler, node_t node, enum label label)
{
    if (labeler->ops->learn && labeler->ops->learn(labeler->judge, node, label))
        labeler->is_stale = true;
}

void labeler_attach(const struct engine *engine, node_t node)
{
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    set_label(engine, node, decisions);
    if (decisions.reviewer_label)
        train_judge(engine->labeler, node, decisions.reviewer_label);
}

void labeler_detach(const struct engine *engine, node_t node)
{
    if (get_node(engine, node)->label && screening_get_decisions(engine->screening, node).reviewer_label)
        train_judge(engine->labeler, node, LABEL_NONE);
    set_label(engine, node, (struct node_decisions){});
}

static bool is_attached(const struct engine *engine, node_t node)
{
    return get_node(engine, node)->state == NODE_FETCHED || get_node(engine, node)->state == NODE_PRIOR;
}

static void apply_label(const struct engine *engine, node_t node)
{
    if (!is_attached(engine, node))
        return;
    bool was_expandable = admission_may_expand(engine, node);
    set_label(engine, node, screening_get_decisions(engine->screening, node));
    if (admission_may_expand(engine, node) && !was_expandable)
        admission_add_neighbors(engine, node, 0);
    else if (!admission_may_expand(engine, node) && was_expandable)
        admission_remove_neighbors(engine, node);
}

static void apply_decision(const struct engine *engine, node_t node, struct decision decision)
{
    const struct node *node_data = get_node(engine, node);
    enum label previous_reviewer_label = screening_get_decisions(engine->screening, node).reviewer_label;
    screening_add_decision(engine->screening, node, decision);
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    journal_add(engine->journal, (struct change){CHANGE_LABEL, node, node_data->step,
                                                 .step = {.label = decisions_get_label(decisions),
                                                          .author = decisions_get_author(decisions)}});
    apply_label(engine, node);
    if (is_attached(engine, node) && decisions.reviewer_label != previous_reviewer_label)
        train_judge(engine->labeler, node, decisions.reviewer_label);
}

void labeler_add_decision(const struct engine *engine, node_t node, struct decision decision)
{
    if (decision.author == AUTHOR_REVIEWER || decision.author == AUTHOR_TEAM) {
        struct event event = {decision.kind == DECISION_SKIP ? EVENT_SKIP : EVENT_LABEL, get_node(engine, node)->step,
                              decision.label, AUTHOR_REVIEWER,
                              decision.note && *decision.note ? decision.note : nullptr};
        decision.event = journal_add_event(engine->journal, node, event);
    }
    apply_decision(engine, node, decision);
}

void labeler_add_vote(const struct engine *engine, node_t node, struct vote vote)
{
    ballots_add_vote(engine->ballots, node, get_node(engine, node)->step, vote);
    struct vote_count count = ballots_count_votes(engine->ballots, node);
    screening_set_vote_count(engine->screening, node, count);
    enum label label = count.label;
    struct node_decisions decisions = screening_get_decisions(engine->screening, node);
    bool may_replace = !decisions.reviewer_label || decisions.reviewer_author == AUTHOR_TEAM ||
                       (decisions.reviewer_author == AUTHOR_MERGE && label);
    if (may_replace && (label != decisions.reviewer_label || (label && decisions.reviewer_author != AUTHOR_TEAM)))
        labeler_add_decision(engine, node, (struct decision){AUTHOR_TEAM, DECISION_LABEL, label});
    else
        apply_label(engine, node);
}

static void add_screen_action(const struct engine *engine, node_t node, struct request *request, bool is_forced,
                              const struct action *parent)
{
    g_free(request->subject);
    request->subject = g_strdup(engine->labeler->generation);
    struct action action = {
        ACTION_SCREEN,         NO_SOURCE, request, g_memdup2(&node, sizeof node), 1, .channel = CHANNEL_JUDGE,
        .is_forced = is_forced};
    scheduler_add(engine->scheduler, action, parent, 0);
}

/* Queues the result's request, if it has one and no reviewer has made it needless. */
static struct decision make_decision(const struct engine *engine, node_t node, struct judge_result result,
                                     bool is_forced)
{
    struct decision decision = {AUTHOR_JUDGE, result.needs_review ? DECISION_REVIEW : DECISION_LABEL, result.label,
                                result.score};
    if (result.request && !screening_get_decisions(engine->screening, node).reviewer_label) {
        add_screen_action(engine, node, result.request, is_forced, nullptr);
        decision.kind = DECISION_PENDING;
    } else {
        request_free(result.request);
    }
    return decision;
}

bool labeler_judge_record(const struct engine *engine, node_t node, const struct record *record, bool is_forced,
                          float *score, GError **error)
{
    struct judge_result result = {};
    if (!engine->labeler->ops->decide(engine->labeler->judge, node, record, &result, error))
        return false;
    *score = result.score;
    engine->labeler->is_stale |= result.invalidates_others;
    screening_add_decision(engine->screening, node, make_decision(engine, node, result, is_forced));
    return true;
}

static void replace_judge_decision(const struct engine *engine, node_t node, struct decision decision)
{
    /* As one reviewer among others, the judge only votes. A judge that is unsure asks for a review. */
    if (engine->spec->reviewers_per_record > 1 && !engine->labeler->ops->is_manual &&
        decision.kind != DECISION_PENDING) {
        enum vote_choice choice = decision.kind == DECISION_REVIEW ? VOTE_MAYBE : (enum vote_choice)decision.label;
        labeler_add_vote(engine, node, (struct vote){JUDGE_REVIEWER, choice});
        decision.kind = DECISION_REVIEW;
        decision.label = LABEL_NONE;
    }
    struct node_decisions previous = screening_get_decisions(engine->screening, node);
    if (decision.label == previous.judge_label && (decision.kind == DECISION_REVIEW) == previous.needs_review &&
        (decision.kind == DECISION_PENDING) == previous.is_pending && !decision.note)
        return;
    if (!previous.reviewer_label && decision.label != previous.judge_label)
        decision.event =
            journal_add_event(engine->journal, node,
                              (struct event){EVENT_LABEL, get_node(engine, node)->step, decision.label, AUTHOR_JUDGE});
    apply_decision(engine, node, decision);
}

static void decide_again(const struct engine *engine, node_t node, const struct record *record)
{
    struct judge_result result = {};
    if (!engine->labeler->ops->decide(engine->labeler->judge, node, record, &result, nullptr) && !record)
        return;
    struct decision decision = make_decision(engine, node, result, false);
    if (decision.kind == DECISION_PENDING) /* the former label holds until the answer comes */
        decision.label = screening_get_decisions(engine->screening, node).judge_label;
    else if (record) /* the former judge's reason no longer applies */
        decision.note = "";
    replace_judge_decision(engine, node, decision);
}

void labeler_judge_again(const struct engine *engine, node_t node)
{
    g_auto(LoadedRecord) stored = corpus_load_record(engine->corpus, node);
    struct record record = loaded_record_borrow(&stored, get_node(engine, node)->id);
    decide_again(engine, node, &record);
}

static bool is_for_former_judge(const struct labeler *labeler, const struct action *action)
{
    return !g_str_equal(action->request->subject, labeler->generation);
}

void labeler_parse_response(struct labeler *labeler, const struct action *action, const struct response *response,
                            struct fetch_outcome *outcome)
{
    judge_result_clear(&labeler->answer);
    if (!is_for_former_judge(labeler, action) && fetch_outcome_accept_transport(outcome, response))
        labeler->ops->parse(labeler->judge, action->request, response, &labeler->answer, outcome);
}

static void report_failure(const struct engine *engine, node_t node, const char *failure)
{
    replace_judge_decision(engine, node, (struct decision){AUTHOR_JUDGE, DECISION_LABEL, .note = ""});
    g_autofree char *reason = g_strconcat("it has no label because the judge failed: ", failure, nullptr);
    admission_report_issue(engine, (struct fetch_issue){get_node(engine, node)->id, ISSUE_FAILED, reason}, false);
}

char *labeler_finish_request(const struct engine *engine, const struct action *action, const char *failure)
{
    struct labeler *labeler = engine->labeler;
    node_t node = action->nodes[0];
    g_auto(JudgeResult) answer = labeler->answer;
    labeler->answer = (struct judge_result){};
    if (is_for_former_judge(labeler, action))
        labeler_judge_again(engine, node);
    else if (failure || answer.error_message)
        report_failure(engine, node, failure ? failure : answer.error_message);
    else if (answer.request)
        add_screen_action(engine, node, g_steal_pointer(&answer.request), action->is_forced, action);
    else
        replace_judge_decision(engine, node,
                               (struct decision){AUTHOR_JUDGE, answer.needs_review ? DECISION_REVIEW : DECISION_LABEL,
                                                 answer.label, answer.score, answer.details});
    labeler->invalid_answer_count = answer.error_message ? labeler->invalid_answer_count + 1 : 0;
    if (labeler->invalid_answer_count < MAX_CONSECUTIVE_INVALID_ANSWERS)
        return nullptr;
    labeler->invalid_answer_count = 0;
    return g_strdup_printf("%u answers in a row were invalid; the last: %s", MAX_CONSECUTIVE_INVALID_ANSWERS,
                           answer.error_message);
}

/* Removes the judge's actions that are not in flight, and returns the set of the others' nodes. */
static GHashTable *cancel_unsent_actions(const struct engine *engine)
{
    GHashTable *sent_nodes = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++) {
        struct action *action = actions->pdata[i];
        if (action->channel == CHANNEL_JUDGE && !scheduler_is_sent(action))
            scheduler_remove(engine->scheduler, action);
        else if (action->kind == ACTION_SCREEN)
            g_hash_table_add(sent_nodes, GUINT_TO_POINTER(action->nodes[0]));
    }
    scheduler_reset_judge_channel(engine->scheduler);
    return sent_nodes;
}

void labeler_replace_judge(const struct engine *engine, struct labeler *replacement, bool judges_again)
{
    struct labeler former = *engine->labeler;
    *engine->labeler = *replacement;
    *replacement = former;
    labeler_free(replacement);
    g_autoptr(GHashTable) sent_nodes = cancel_unsent_actions(engine);
    for (node_t node = 0; node < engine->network->node_count; node++)
        if (get_node(engine, node)->label && screening_get_decisions(engine->screening, node).reviewer_label)
            train_judge(engine->labeler, node, get_node(engine, node)->label);
    labeler_mark_up_to_date(engine->labeler);
    for (uint32_t step = 0; step < engine->network->step_count; step++) {
        node_t node = engine->network->steps[step];
        struct node_decisions decisions = screening_get_decisions(engine->screening, node);
        bool is_open = get_node(engine, node)->state == NODE_FETCHED && !decisions.reviewer_label;
        bool is_answered = decisions.judge_label || (decisions.needs_review && !former.ops->is_manual);
        if ((decisions.is_pending || (is_open && (judges_again || !is_answered))) &&
            !g_hash_table_contains(sent_nodes, GUINT_TO_POINTER(node))) {
            issue_log_remove(engine->issue_log, get_node(engine, node)->id, ISSUE_FAILED);
            labeler_judge_again(engine, node);
        }
    }
}

void labeler_update_judged(const struct engine *engine)
{
    if (!engine->labeler->is_stale)
        return;
    engine->labeler->is_stale = false;
    for (uint32_t step = 0; step < engine->network->step_count; step++) {
        node_t node = engine->network->steps[step];
        struct node_decisions decisions = screening_get_decisions(engine->screening, node);
        /* An answered draw counts in the spot check only while the judge would still give it the drawn label. */
        if (get_node(engine, node)->state == NODE_FETCHED && (!decisions.reviewer_label || decisions.is_drawn))
            decide_again(engine, node, nullptr);
    }
}

void labeler_mark_up_to_date(struct labeler *labeler)
{
    labeler->is_stale = false;
}

uint32_t labeler_count_open_reviews(const struct engine *engine)
{
    return screening_get_review_queue(engine->screening)->len - screening_count_skipped(engine->screening);
}

double labeler_get_review_rank(const struct engine *engine, node_t node)
{
    const struct labeler *labeler = engine->labeler;
    const struct strategy_ops *strategy = ranker_get_ops(engine->ranker);
    if (screening_get_decisions(engine->screening, node).is_skipped)
        return -DBL_MAX;
    if (labeler->ops->get_uncertainty)
        return labeler->ops->get_uncertainty(labeler->judge, node);
    /* Seeds come first, and are ranked among themselves. */
    return get_node(engine, node)->seed +
           (strategy->get_review_priority ? strategy->get_review_priority(ranker_get_strategy(engine->ranker), node)
                                          : 0);
}

uint32_t labeler_list_review_queue(const struct engine *engine, uint32_t limit, node_t *nodes)
{
    g_autoptr(GArray) ranked = g_array_new(FALSE, FALSE, sizeof(struct ranked_node));
    ARRAY_FOREACH (node_t, node, screening_get_review_queue(engine->screening))
        g_array_append_vals(ranked, &(struct ranked_node){*node, labeler_get_review_rank(engine, *node)}, 1);
    ranked_nodes_sort(ranked);
    uint32_t count = MIN(limit, ranked->len);
    for (uint32_t i = 0; i < count; i++)
        nodes[i] = g_array_index(ranked, struct ranked_node, i).node;
    return count;
}
