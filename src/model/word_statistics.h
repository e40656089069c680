/* How often each word has occurred in targets and in non-targets. The counts are current after every label, without a
 * fit, and score a short text, such as a link's, by its most discriminative words. */
#pragma once

#include "graph/terms.h"

struct word_statistics;

/* At most `max_count` occurrences of a word in one text are counted. */
struct word_statistics *word_statistics_new(uint32_t max_count);
void word_statistics_free(struct word_statistics *statistics);
/* `change` is 1 to add a text, or -1 to remove it. */
void word_statistics_count_text(struct word_statistics *statistics, const struct terms *terms, bool is_target,
                                int change);

/* From 0 to 1: how close the text's most discriminative word comes to the most discriminative of all. */
float word_statistics_get_topic_score(const struct word_statistics *statistics, const struct terms *terms);

/* A word's lift, from -1 to 1, is the fraction of its occurrences that were in targets, minus the fraction of targets
 * among all texts. It is shrunk towards 0 for rare words. */
struct word_lifts {
    float min, sum;
};
struct word_lifts word_statistics_get_lifts(const struct word_statistics *statistics, const struct terms *terms);
