/* The text classifier that the strategies and the model judge share: linear SVMs on TF-IDF vectors.
 *
 * Count every document once. For each fit, add the examples and then train. Scores come from the last completed fit. A
 * caller that needs one model uses view 0. */
#pragma once

#include <jansson.h>

#include "graph/words.h"
#include "model/linear_svm.h"

enum { FIELD_EMBEDDING = RECORD_FIELD_COUNT, FIRST_EXTRA_FIELD };
constexpr uint32_t TEXT_MAX_FIELDS = 11;

/* Any part may be nullptr. */
struct document {
    const struct terms *terms;           /* the fields from FIELD_WORDS */
    const struct terms *extra_terms;     /* the fields from FIRST_EXTRA_FIELD, which the caller defines */
    const struct terms *embedding_terms; /* FIELD_EMBEDDING */
};

/* A field's vector x is scaled to the squared norm weight * |x|^2 / (|x|^2 + damping). Weight 0 leaves it out. */
struct field_scale {
    float weight, damping;
};

struct text_options {
    struct svm_options svm;
    float min_idf; /* of a word that every document has */
    struct field_scale fields[TEXT_MAX_FIELDS];
};

/* Balanced classes, and words only. */
extern const struct text_options TEXT_DEFAULT_OPTIONS;

struct text_model;

/* `keywords` (nullptr-terminated) and `description` may be nullptr. Each is one more target in every fit. */
struct text_model *text_model_new(struct vocabulary *vocabulary, const char *const *keywords, const char *description,
                                  uint64_t seed);
void text_model_free(struct text_model *model);
/* Takes effect with the next fit. Not after an example has been added to it. */
void text_model_set_options(struct text_model *model, const struct text_options *options);

/* Updates the document frequencies: `change` is 1, or -1 to remove a document. One with only extra terms does not count
 * as another document. */
void text_model_count_document(struct text_model *model, struct document document, int change);

/* Adds an example to the next fit, with a label from -1 (non-target) to 1 (target) and a weight, which may be 0, in
 * each view. Returns its index. Not while a fit is in progress. */
uint32_t text_model_add_example(struct text_model *model, struct document document, view_vector labels,
                                view_vector weights);
/* The same for view 0 alone. A reviewer's label has weight 1. */
void text_model_add_label(struct text_model *model, const struct terms *terms, bool is_target, float weight);
/* Subtracts its work from *budget until that is used up. Returns true when the fit is complete and in use. */
bool text_model_train(struct text_model *model, int64_t *budget);
/* For the details of the completed fit. */
const struct linear_svm *text_model_get_svm(const struct text_model *model);

/* About 1 for a typical target and -1 for a typical non-target; 0 before the first fit. */
view_vector text_model_get_scores(const struct text_model *model, struct document document);
/* The part of those scores that comes from `first_field` and the later fields. */
view_vector text_model_score_fields(const struct text_model *model, struct document document, uint32_t first_field);
float text_model_get_score(const struct text_model *model, const struct terms *terms);

/* How many of the text's distinct words match a keyword. */
uint32_t text_model_count_keywords(struct text_model *model, const struct terms *terms);
/* The unnormalized TF-IDF value of a term of `field`. */
float text_model_get_tfidf(const struct text_model *model, uint32_t field, struct term term);
/* The cosine of the TF-IDF vectors of the text and of the description; 0 without one. */
float text_model_get_description_cosine(const struct text_model *model, const struct terms *terms);

/* Appends "words: insulin, islet" to `reasons`, if any of the text's words have a positive weight. */
void text_model_explain(const struct text_model *model, const struct terms *terms, json_t *reasons);
/* A new array of {"word", "weight"}: the most positive words, and then the most negative. */
json_t *text_model_get_report(const struct text_model *model);
