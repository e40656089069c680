/* Describes a text by the landmarks, a fixed sample of texts, that are most similar to it. Texts on one subtopic share
 * landmarks even where they share few words, so a classifier that reads them generalizes along the subtopics. */
#pragma once

#include "model/text_model.h"

constexpr uint32_t MAX_LANDMARKS = 512;

struct landmark_index;

/* Similarity is the cosine of the TF-IDF vectors of words and title, by the document frequencies of `model`. */
struct landmark_index *landmark_index_new(const struct text_model *model, const struct terms *const *landmarks,
                                          uint32_t count);
void landmark_index_free(struct landmark_index *index);

/* Adds the nearest landmarks to `counter`, with higher counts for the nearer. Returns the work done. */
int64_t landmark_index_add_nearest(const struct landmark_index *index, const struct terms *terms,
                                   struct term_counter *counter);
