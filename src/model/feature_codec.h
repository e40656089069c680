/* The stored form of feature vectors, which stays readable when features are added, removed or reordered.
 *
 * A layout is a schema's name followed by the names of its features. A step stores only the hash of its layout and the
 * values; the layouts themselves are stored once, in the strategy's state. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "model/feature_schema.h"

struct feature_vector {
    uint32_t schema; /* an index into the codec's schemas */
    float values[MAX_FEATURES];
};

struct feature_codec;

/* `schemas` must outlive the codec. */
struct feature_codec *feature_codec_new(const struct feature_schema *schemas, uint32_t schema_count);
void feature_codec_free(struct feature_codec *codec);

/* Borrowed: an array of strings with the current layouts and those that were added. */
json_t *feature_codec_get_layouts(const struct feature_codec *codec);
/* Adds stored layouts, so that their vectors can be decoded. Anything but an array of strings is ignored. */
void feature_codec_add_layouts(struct feature_codec *codec, const json_t *layouts);

void feature_codec_encode(const struct feature_codec *codec, const struct feature_vector *vector, float probability,
                          GByteArray *bytes);
/* Features that were not stored are 0, and so is a *probability that was not. Returns false if the layout is unknown.
 */
[[nodiscard]] bool feature_codec_decode(const struct feature_codec *codec, const uint8_t *bytes, size_t size,
                                        struct feature_vector *vector, float *probability);
