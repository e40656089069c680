#include "engine/stopping_report.h"

#include <math.h>

#include "engine/admission.h"
#include "engine/ranker.h"
#include "stopping/hypergeometric_test.h"
#include "stopping/recall_estimate.h"

constexpr double DEFAULT_RECALL_TARGET = 0.95;
constexpr uint32_t MAX_CURVE_POINTS = 1000;

/* The labels in a prefix of the screening's sequence. Nodes without a label are left out. */
struct label_index {
    uint32_t sequence_length, correction_count;
    uint32_t decision_count, sample_start;
    GArray *target_indexes;
};

struct stopping_report {
    uint32_t pool_size;
    uint32_t growth_index; /* the length of the screening's sequence when the pool last grew */
    struct label_index labels;
};

struct stopping_report *stopping_report_new()
{
    struct stopping_report report = {.labels.target_indexes = g_array_new(FALSE, FALSE, sizeof(uint32_t))};
    return g_memdup2(&report, sizeof report);
}

void stopping_report_free(struct stopping_report *report)
{
    g_array_unref(report->labels.target_indexes);
    g_free(report);
}

void stopping_report_track_pool(struct stopping_report *report, const struct engine *engine)
{
    uint32_t pool_size = corpus_count_nodes(engine->corpus, NODE_FRONTIER) +
                         corpus_count_nodes(engine->corpus, NODE_IN_FLIGHT) +
                         corpus_count_nodes(engine->corpus, NODE_FETCHED);
    if (pool_size > report->pool_size) {
        report->growth_index = screening_get_sequence(engine->screening)->len;
        report->labels.sample_start = report->labels.decision_count;
    }
    report->pool_size = pool_size;
}

void stopping_report_write_checkpoint(const struct stopping_report *report, json_t *checkpoint)
{
    json_object_update_new(checkpoint,
                           json_pack("{sisi}", "pool_size", report->pool_size, "growth_index", report->growth_index));
}

void stopping_report_read_checkpoint(struct stopping_report *report, const json_t *checkpoint)
{
    report->pool_size = json_get_integer(checkpoint, "pool_size", 0);
    report->growth_index = json_get_integer(checkpoint, "growth_index", 0);
}

/* Appends the new decisions. Only a corrected label makes it read the whole sequence again. */
static void update_label_index(struct stopping_report *report, const struct engine *engine)
{
    struct label_index *labels = &report->labels;
    uint32_t correction_count = screening_count_corrections(engine->screening);
    if (labels->correction_count != correction_count)
        *labels = (struct label_index){.correction_count = correction_count,
                                       .target_indexes = g_array_set_size(labels->target_indexes, 0)};
    const GArray *sequence = screening_get_sequence(engine->screening);
    for (; labels->sequence_length < sequence->len; labels->sequence_length++) {
        node_t node = g_array_index(sequence, node_t, labels->sequence_length);
        enum label label = screening_get_counted_label(engine->screening, node);
        if (!label) {
            if (labels->sequence_length + 1 == sequence->len)
                break; /* the last node's first label does not count as a correction */
            continue;
        }
        if (label == LABEL_TARGET)
            g_array_append_val(labels->target_indexes, labels->decision_count);
        labels->decision_count++;
        if (labels->sequence_length < report->growth_index)
            labels->sample_start = labels->decision_count;
    }
}

static struct screening_history get_history(struct stopping_report *report, const struct engine *engine)
{
    stopping_report_track_pool(report, engine);
    update_label_index(report, engine);
    const struct label_index *labels = &report->labels;
    uint32_t found_count = screening_get_label_count(engine->screening, LABEL_TARGET);
    uint32_t screened_count = found_count + screening_get_label_count(engine->screening, LABEL_OTHER);
    return (struct screening_history){
        .target_indexes = (const uint32_t *)labels->target_indexes->data,
        .target_count = labels->target_indexes->len,
        .decision_count = labels->decision_count,
        .sample_start = labels->sample_start,
        .prior_count = screened_count - labels->decision_count,
        .prior_target_count = found_count - labels->target_indexes->len,
        .unscreened_count = report->pool_size - screened_count,
    };
}

/* A nearly empty frontier passes the test trivially, so one that the latest node's links have refilled must not count.
 */
static bool is_pool_growing(const struct engine *engine, const struct screening_history *history)
{
    if ((history->unscreened_count && history->decision_count == history->sample_start) ||
        admission_count_expansions(engine->admission) || provenance_count_in_state(engine->provenance, ORIGIN_QUEUED))
        return true;
    g_autoptr(GPtrArray) actions = scheduler_list_actions(engine->scheduler);
    for (unsigned i = 0; i < actions->len; i++) {
        enum action_kind kind = ((const struct action *)actions->pdata[i])->kind;
        if (kind == ACTION_EXPAND || kind == ACTION_SEARCH)
            return true;
    }
    return false;
}

bool stopping_report_should_stop(struct stopping_report *report, const struct engine *engine)
{
    if (!engine->spec->stop_recall)
        return false;
    struct screening_history history = get_history(report, engine);
    return history.unscreened_count &&
           hypergeometric_test_get_p_value(&history, engine->spec->stop_recall, SIGNIFICANCE_LEVEL) <
               SIGNIFICANCE_LEVEL &&
           !is_pool_growing(engine, &history);
}

json_t *stopping_report_get_status(struct stopping_report *report, const struct engine *engine)
{
    struct screening_history history = get_history(report, engine);
    if (!report->pool_size)
        return json_null();
    double recall_target = engine->spec->stop_recall ? engine->spec->stop_recall : DEFAULT_RECALL_TARGET;
    double p_value = hypergeometric_test_get_p_value(&history, recall_target, 1);
    struct recall_estimate estimate = {.median = NAN};
    bool has_estimate = g_str_equal(ranker_get_ops(engine->ranker)->name, "guided") &&
                        recall_estimate_compute(&history, recall_target, &estimate);
    json_t *interval =
        has_estimate ? json_pack("[oo]", json_new_rounded(estimate.low), json_new_rounded(estimate.high)) : json_null();
    bool is_recommended =
        (estimate.recommends_stopping || p_value < SIGNIFICANCE_LEVEL) && !is_pool_growing(engine, &history);
    return json_pack(
        "{sf si si si si so so so sb}", "recall_target", recall_target, "pool_size", report->pool_size, "screened",
        report->pool_size - history.unscreened_count, "found", screening_history_count_found(&history), "sample_size",
        history.decision_count - history.sample_start, "p_value", json_new_rounded(p_value), "estimated_recall",
        json_new_rounded(estimate.median), "interval", interval, "recommended", is_recommended);
}

json_t *stopping_report_get_curve(struct stopping_report *report, const struct engine *engine)
{
    struct screening_history history = get_history(report, engine);
    uint32_t segment_count = MIN(history.decision_count, MAX_CURVE_POINTS - 1), target_count = 0;
    json_t *points = json_array();
    for (uint64_t point = 0; point <= segment_count; point++) {
        uint32_t decision_count = point * history.decision_count / MAX(segment_count, 1);
        while (target_count < history.target_count && history.target_indexes[target_count] < decision_count)
            target_count++;
        json_array_append_new(points, json_pack("{sisi}", "screened", history.prior_count + decision_count, "targets",
                                                history.prior_target_count + target_count));
    }
    return points;
}
