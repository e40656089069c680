#include "judge/embedding_prior.h"

#include <math.h>

/* The result is a weighted sum of the words' log odds and of the embedding's score. That is scaled to 0 for
 * the mean non-target and to about 1 for a clear target, which is at least MIN_TARGET_DEVIATIONS above it. */
constexpr float EMBEDDING_INTERCEPT = -2.35F;
constexpr float EMBEDDING_WEIGHT = 4.1F;
constexpr float WORD_PRIOR_WEIGHT = 0.56F;
constexpr float MIN_TARGET_DEVIATIONS = 3;
/* A clear target scores this fraction of the best nodes, plus this multiple of the mean soft target. */
constexpr float TOP_SCORE_WEIGHT = 0.8F;
constexpr float MEAN_TARGET_WEIGHT = 0.35F;
/* Without previews, all embeddings are of nodes that the crawl chose, so even the non-targets are near the topic. */
constexpr float BLIND_INTERCEPT = 1.2F;
/* If even the best nodes are this close to the rest, most nodes may be targets, so the words decide alone. */
constexpr float MIN_TOP_DEVIATIONS = 2;
/* With this many non-targets in the sample, the embeddings have half their effect. */
constexpr float HALF_EFFECT_NON_TARGETS = 10;

struct embedding_prior embedding_prior_fit(const struct network *network, const struct embedding_model *embeddings,
                                           const GArray *soft_labels)
{
    double other_mass = FLT_EPSILON, other_sum = 0, square_sum = 0, target_mass = FLT_EPSILON, target_sum = 0;
    double blind_count = 0;
    ARRAY_FOREACH (struct soft_label, label, soft_labels) {
        const struct node *node_data = &network->nodes[label->node];
        double score = embedding_model_get_score(embeddings, label->node);
        if (isnan(score))
            continue;
        other_mass += 1 - label->probability;
        other_sum += (1 - label->probability) * score;
        square_sum += (1 - label->probability) * score * score;
        target_mass += label->probability;
        target_sum += label->probability * score;
        blind_count += node_data->step && node_data->text != node_data->preview && !node_data->is_imported;
    }
    double mean = other_sum / other_mass, deviation = sqrt(fmax(square_sum / other_mass - mean * mean, FLT_EPSILON));
    double top_distance = embedding_model_get_top_score(embeddings) - mean;
    double separation = CLAMP(top_distance / deviation - MIN_TOP_DEVIATIONS, 0, 1);
    double distance = TOP_SCORE_WEIGHT * top_distance + MEAN_TARGET_WEIGHT * (target_sum / target_mass - mean);
    return (struct embedding_prior){
        .intercept = (float)(EMBEDDING_INTERCEPT + BLIND_INTERCEPT * blind_count / (other_mass + target_mass)),
        .mean_score = (float)mean,
        .weight = (float)(EMBEDDING_WEIGHT / fmax(distance, MIN_TARGET_DEVIATIONS * deviation)),
        .reliability = (float)(separation * other_mass / (other_mass + HALF_EFFECT_NON_TARGETS)),
    };
}

float embedding_prior_apply(struct embedding_prior prior, float score, float word_log_odds)
{
    if (isnan(score))
        return word_log_odds;
    float log_odds = prior.intercept + WORD_PRIOR_WEIGHT * word_log_odds + prior.weight * (score - prior.mean_score);
    return word_log_odds + prior.reliability * (log_odds - word_log_odds);
}
