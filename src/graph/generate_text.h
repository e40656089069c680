/* Synthetic English titles and abstracts. A text mixes nouns of its topic, of one other topic and of a shared list, so
 * it predicts its class imperfectly. Invented place names give the vocabulary a long tail. */
#pragma once

#include <glib.h>

#include "base/rng.h"

constexpr int TOPIC_COUNT = 12;

struct text_generator;

struct text_generator *text_generator_new(void);
void text_generator_free(struct text_generator *text_generator);

const char *text_generator_get_topic_name(uint32_t topic);
/* Replaces `text` with a title and complete sentences, about `word_count` words in total. Returns the title's length in
 * bytes. */
size_t text_generator_write(const struct text_generator *text_generator, struct rng *rng, uint32_t topic,
                            uint32_t word_count, GString *text);
