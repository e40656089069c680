/* Class-weighted linear support vector machines with the squared hinge loss, fitted by dual coordinate descent.
 *
 * One fit trains VIEW_COUNT models, called views, in the lanes of a SIMD vector. They share the examples, but each has
 * its own labels, weights and options. Every fit starts from zero, so a corrected label leaves no trace. */
#pragma once

#include <stdint.h>

constexpr int VIEW_COUNT = 4;
typedef float view_vector [[gnu::vector_size(VIEW_COUNT * sizeof(float))]];

struct svm_options {
    view_vector bias_input;   /* the value of the input that every example has */
    view_vector target_share; /* the positive class's share of the total weight */
    /* A column's penalty is divided by 1 + skew^2 * (skew_gain + coverage_gain * coverage). The skew, from -1 to 1, is
     * how one-sided the column is in view 0, and the coverage is the fraction of a class that has it. A class that a
     * few words define is then learned sooner. */
    view_vector skew_gain, coverage_gain;
    int epoch_count;
};

struct svm_entry {
    uint32_t column;
    float value;
};

struct linear_svm;

struct linear_svm *linear_svm_new(uint64_t seed);
void linear_svm_free(struct linear_svm *svm);

/* Adds an example to the next fit, with a label from -1 to 1 and a weight, which may be 0, in each view. Returns its
 * entries, which the caller fills before the next call. Not while a fit is in progress. */
struct svm_entry *linear_svm_add_example(struct linear_svm *svm, uint32_t entry_count, view_vector labels,
                                         view_vector weights);
/* Of the next fit or the one in progress. */
uint32_t linear_svm_get_example_count(const struct linear_svm *svm);
bool linear_svm_is_training(const struct linear_svm *svm);
/* Subtracts its work from *budget until that is used up. Returns true when the fit is complete. */
bool linear_svm_train(struct linear_svm *svm, uint32_t column_count, const struct svm_options *options,
                      int64_t *budget);

/* The results of the completed fit, valid until the next example is added. */
view_vector linear_svm_get_weight(const struct linear_svm *svm, uint32_t column);
view_vector linear_svm_get_bias(const struct linear_svm *svm);
/* What an example contributed to its own scores. Subtracting it approximates a leave-one-out score. */
view_vector linear_svm_get_self_score(const struct linear_svm *svm, uint32_t example);
/* The variance of the scores of the examples that have weight in `view`. */
view_vector linear_svm_get_score_variance(const struct linear_svm *svm, int view);
