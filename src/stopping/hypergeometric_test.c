#include "stopping/hypergeometric_test.h"

#include <math.h>

constexpr double RELATIVE_TOLERANCE = 1e-7;

/* Unlike lgamma, lgamma_r writes no global variable. */
static double get_log_binomial(double n, double k)
{
    int sign;
    return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

/* The probability of the 2x2 table [[a, b], [c, d]] and of all tables with the same margins and a smaller `a`. The
 * terms must decrease, so `a` is at most its expected value. */
static double sum_lower_tail(double a, double b, double c, double d)
{
    double log_first = get_log_binomial(a + b, a) + get_log_binomial(c + d, c) - get_log_binomial(a + b + c + d, a + c);
    double sum = 0;
    for (double term = 1; term > sum * RELATIVE_TOLERANCE * RELATIVE_TOLERANCE;) {
        sum += term;
        term *= a-- * d-- / (++b * ++c);
    }
    return sum * exp(log_first);
}

/* The same for any table: the one-sided p-value of Fisher's exact test. */
static double get_lower_tail(double a, double b, double c, double d)
{
    if (b <= 0 || c <= 0)
        return 1;
    return a * d <= b * c ? sum_lower_tail(a, b, c, d) : 1 - sum_lower_tail(b - 1, a + 1, d + 1, c - 1);
}

struct sample_search {
    const struct screening_history *history;
    double missed_count; /* the fewest unscreened targets with which the recall is below its target */
    double p_value;
};

/* Of the samples with `target_count` targets, the longest has the lowest p-value. Returns its non-targets. */
static uint32_t count_sample_misses(const struct screening_history *history, uint32_t target_count)
{
    uint32_t earlier_count = history->target_count - target_count;
    uint32_t start = earlier_count ? history->target_indexes[earlier_count - 1] + 1 : 0;
    return history->decision_count - (start > history->sample_start ? start : history->sample_start) - target_count;
}

/* Branch and bound over the samples with min_targets to max_targets targets. The p-value rises with a sample's targets
 * and falls with its non-targets, so the fewest of the first and the most of the second give a lower bound. */
static void search_samples(struct sample_search *search, uint32_t min_targets, uint32_t max_targets)
{
    double bound = get_lower_tail(min_targets, count_sample_misses(search->history, max_targets), search->missed_count,
                                  search->history->unscreened_count - search->missed_count);
    if (bound >= search->p_value * (1 - RELATIVE_TOLERANCE))
        return;
    if (min_targets == max_targets) {
        search->p_value = bound;
        return;
    }
    uint32_t middle = min_targets + (max_targets - min_targets) / 2;
    search_samples(search, min_targets, middle);
    search_samples(search, middle + 1, max_targets);
}

static uint32_t count_sample_targets(const struct screening_history *history)
{
    uint32_t low = 0, high = history->target_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (history->target_indexes[middle] < history->sample_start)
            low = middle + 1;
        else
            high = middle;
    }
    return history->target_count - low;
}

double hypergeometric_test_get_p_value(const struct screening_history *history, double recall_target,
                                       double max_p_value)
{
    double found_count = screening_history_count_found(history);
    struct sample_search search = {history, floor(found_count / recall_target + 1) - found_count, max_p_value};
    if (search.missed_count > history->unscreened_count)
        return 0;
    search_samples(&search, 0, count_sample_targets(history));
    return search.p_value;
}
