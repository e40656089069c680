#include "stopping/recall_estimate.h"

#include <math.h>

constexpr uint32_t MIN_SAMPLE_SIZE = 20;

/* tests/bench/stopping.py prints these. */
constexpr double INTERCEPT = -0.69;
constexpr double RECENT_TARGETS_EXPONENT = 1.77;
constexpr double FOUND_TARGETS_EXPONENT = -0.34;
constexpr double SCREENED_SHARE_EXPONENT = -0.92;
constexpr double UNSCREENED_SHARE_EXPONENT = 0.44;
constexpr double ADVICE_CONFIDENCE = 0.94;

/* A target counts with the fourth power of its relative position among the screened records. Those that were labelled
 * elsewhere come first, evenly spaced. */
static double count_recent_targets(const struct screening_history *history, double screened_count)
{
    double sum = history->prior_target_count * pow(history->prior_count, 4) / 5;
    for (uint32_t i = 0; i < history->target_count; i++) {
        double position = history->prior_count + history->target_indexes[i] + 1;
        sum += (position * position) * (position * position);
    }
    return sum / pow(screened_count, 4);
}

static double get_mean_unscreened_targets(const struct screening_history *history)
{
    double screened_count = history->prior_count + history->decision_count;
    double screened_share = screened_count / (screened_count + history->unscreened_count);
    return exp(INTERCEPT) * pow(1 + count_recent_targets(history, screened_count), RECENT_TARGETS_EXPONENT) *
           pow(screening_history_count_found(history), FOUND_TARGETS_EXPONENT) *
           pow(screened_share, SCREENED_SHARE_EXPONENT) * pow(1 - screened_share, UNSCREENED_SHARE_EXPONENT);
}

/* The recall is at least the result with probability `confidence`. */
static double get_recall_bound(const struct screening_history *history, double mean, double confidence)
{
    double missed_count = history->unscreened_count ? floor(log1p(-confidence) / -log1p(1 / mean)) : 0;
    double found_count = screening_history_count_found(history);
    return found_count / (found_count + fmin(missed_count, history->unscreened_count));
}

bool recall_estimate_compute(const struct screening_history *history, double recall_target,
                             struct recall_estimate *estimate)
{
    if (!screening_history_count_found(history) || history->decision_count - history->sample_start < MIN_SAMPLE_SIZE)
        return false;
    double mean = get_mean_unscreened_targets(history);
    *estimate = (struct recall_estimate){
        .median = get_recall_bound(history, mean, 0.5),
        .low = get_recall_bound(history, mean, 0.95),
        .high = get_recall_bound(history, mean, 0.05),
        .recommends_stopping = get_recall_bound(history, mean, ADVICE_CONFIDENCE) >= recall_target,
    };
    return true;
}
