#include "model/word_statistics.h"

#include "base/array.h"

/* A word's lift is computed as if it had this many more occurrences in average texts. */
constexpr float PRIOR_OCCURRENCES = 5;
/* No word with a smaller frequency gap is taken to define the topic. */
constexpr float MIN_TOPIC_GAP = 0.3F;

/* The arrays of two are indexed by whether the text is a target. */
struct word_statistics {
    int32_t (*occurrences)[2]; /* by word */
    size_t word_capacity;
    int32_t text_counts[2];
    float topic_gap;
    uint32_t max_count;
};

struct word_statistics *word_statistics_new(uint32_t max_count)
{
    struct word_statistics *statistics = g_new0(struct word_statistics, 1);
    statistics->max_count = max_count;
    return statistics;
}

void word_statistics_free(struct word_statistics *statistics)
{
    g_free(statistics->occurrences);
    g_free(statistics);
}

/* A word's gap is its frequency in targets minus that in non-targets, each from 0 to 1. With few non-targets, the
 * second is shrunk towards the first. */
static float get_max_gap(const struct word_statistics *statistics, const struct terms *terms)
{
    float target_scale = 1.0F / statistics->max_count / (statistics->text_counts[1] + 1);
    float other_scale = 1.0F / statistics->max_count / (statistics->text_counts[0] + 4);
    target_scale *= 1 - 3 * statistics->max_count * other_scale;
    float max_gap = 0;
    TERMS_FOREACH (term, terms) {
        if (term.word < statistics->word_capacity) {
            const int32_t *occurrences = statistics->occurrences[term.word];
            max_gap = MAX(max_gap, occurrences[1] * target_scale - occurrences[0] * other_scale);
        }
    }
    return max_gap;
}

void word_statistics_count_text(struct word_statistics *statistics, const struct terms *terms, bool is_target,
                                int change)
{
    if (!terms)
        return;
    statistics->text_counts[is_target] += change;
    TERMS_FOREACH (term, terms) {
        ARRAY_RESERVE(statistics->occurrences, statistics->word_capacity, term.word + 1);
        statistics->occurrences[term.word][is_target] += change * (int)MIN((uint32_t)term.count, statistics->max_count);
    }
    /* The word that defines the topic is in nearly every target, so the latest target is enough to find it. */
    if (is_target)
        statistics->topic_gap = get_max_gap(statistics, terms);
}

float word_statistics_get_topic_score(const struct word_statistics *statistics, const struct terms *terms)
{
    float ratio = get_max_gap(statistics, terms) / MAX(statistics->topic_gap, MIN_TOPIC_GAP);
    float cube = ratio * ratio * ratio;
    return MIN(cube * cube, 1);
}

struct word_lifts word_statistics_get_lifts(const struct word_statistics *statistics, const struct terms *terms)
{
    struct word_lifts lifts = {};
    const int32_t *text_counts = statistics->text_counts;
    float base_rate = (text_counts[1] + 1.0F) / (text_counts[0] + text_counts[1] + 2);
    TERMS_FOREACH (term, terms) {
        if (term.word >= statistics->word_capacity)
            continue;
        float in_targets = statistics->occurrences[term.word][1],
              total = in_targets + statistics->occurrences[term.word][0];
        float lift = (in_targets - base_rate * total) / (total + PRIOR_OCCURRENCES);
        lifts.min = MIN(lifts.min, lift);
        lifts.sum += lift;
    }
    return lifts;
}
