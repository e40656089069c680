#include "model/feature_codec.h"

#include <string.h>

#include "base/array.h"

constexpr uint32_t MAX_LAYOUTS = 64;
constexpr int8_t COLUMN_UNUSED = -1;
constexpr int8_t COLUMN_PROBABILITY = -2;

/* An encoded vector is this header and then floats. Its size is odd, which distinguishes it from database format 1. */
struct [[gnu::packed]] header {
    uint32_t layout_hash;
    uint8_t column_count;
};

/* Database format 1 stored bare floats, whose number identifies the layout. */
#define FORMAT_1_GRAPH_COLUMNS                                                                                         \
    " probability constant target_links non_target_links pagerank walk neighbor_probability neighbor_residual"         \
    " mutual_target_links outgoing_target_links neighbor_text attributes"
static const char *const FORMAT_1_LAYOUTS[] = {
    "blind" FORMAT_1_GRAPH_COLUMNS " target_fraction mean_neighbor_residual outgoing_non_target_links",
    "previewed" FORMAT_1_GRAPH_COLUMNS " max_neighbor_rate text_against_frontier text_labels_only text_sparse"
    " text_self_trained text_length_interaction keywords",
    "website constant keyword_in_name keyword_in_directory keyword_in_anchors keyword_count anchor_length"
    " page_text_score anchor_text_score topic_word name_lift min_lift base_rate directory_rate own_directory_rate"
    " name_rate is_listing is_index target_parents non_target_parents adjacent_labels navigation_links ubiquity",
};

struct layout {
    struct header header;
    bool is_format_1;
    uint32_t schema;
    int8_t feature_by_column[MAX_FEATURES + 1];
};

struct feature_codec {
    const struct feature_schema *schemas;
    uint32_t schema_count;
    GArray *layouts; /* the schemas' own come first */
    json_t *stored_layouts;
};

static int8_t find_feature(const struct feature_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->count; i++)
        if (g_str_equal(schema->features[i].name, name))
            return (int8_t)i;
    return g_str_equal(name, "probability") ? COLUMN_PROBABILITY : COLUMN_UNUSED;
}

static const struct layout *find_layout(const struct feature_codec *codec, struct header header, bool is_format_1)
{
    ARRAY_FOREACH (struct layout, layout, codec->layouts)
        if (layout->is_format_1 == is_format_1 && layout->header.column_count == header.column_count &&
            (is_format_1 || layout->header.layout_hash == header.layout_hash))
            return layout;
    return nullptr;
}

static void add_layout(struct feature_codec *codec, const char *text, bool is_format_1)
{
    g_auto(GStrv) names = g_strsplit(text, " ", MAX_FEATURES + 2);
    if (!names[0] || codec->layouts->len >= MAX_LAYOUTS)
        return;
    struct layout layout = {{g_str_hash(text), g_strv_length(names) - 1}, is_format_1};
    while (layout.schema < codec->schema_count && !g_str_equal(codec->schemas[layout.schema].name, names[0]))
        layout.schema++;
    if (layout.schema == codec->schema_count || find_layout(codec, layout.header, is_format_1))
        return;
    for (uint32_t column = 0; column < layout.header.column_count; column++)
        layout.feature_by_column[column] = find_feature(&codec->schemas[layout.schema], names[column + 1]);
    g_array_append_val(codec->layouts, layout);
    if (!is_format_1)
        json_array_append_new(codec->stored_layouts, json_string(text));
}

struct feature_codec *feature_codec_new(const struct feature_schema *schemas, uint32_t schema_count)
{
    struct feature_codec *codec = g_new(struct feature_codec, 1);
    *codec =
        (struct feature_codec){schemas, schema_count, g_array_new(FALSE, FALSE, sizeof(struct layout)), json_array()};
    for (const struct feature_schema *schema = schemas; schema < schemas + schema_count; schema++) {
        g_autoptr(GString) text = g_string_append(g_string_new(schema->name), " probability");
        for (uint32_t i = 0; i < schema->count; i++)
            g_string_append_printf(text, " %s", schema->features[i].name);
        add_layout(codec, text->str, false);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(FORMAT_1_LAYOUTS); i++)
        add_layout(codec, FORMAT_1_LAYOUTS[i], true);
    return codec;
}

void feature_codec_free(struct feature_codec *codec)
{
    g_array_unref(codec->layouts);
    json_decref(codec->stored_layouts);
    g_free(codec);
}

json_t *feature_codec_get_layouts(const struct feature_codec *codec)
{
    return codec->stored_layouts;
}

void feature_codec_add_layouts(struct feature_codec *codec, const json_t *layouts)
{
    for (size_t i = 0; i < json_array_size(layouts); i++)
        if (json_is_string(json_array_get(layouts, i)))
            add_layout(codec, json_string_value(json_array_get(layouts, i)), false);
}

void feature_codec_encode(const struct feature_codec *codec, const struct feature_vector *vector, float probability,
                          GByteArray *bytes)
{
    const struct header *header = &g_array_index(codec->layouts, struct layout, vector->schema).header;
    g_byte_array_append(bytes, (const uint8_t *)header, sizeof *header);
    g_byte_array_append(bytes, (const uint8_t *)&probability, sizeof probability);
    g_byte_array_append(bytes, (const uint8_t *)vector->values, codec->schemas[vector->schema].count * sizeof(float));
}

bool feature_codec_decode(const struct feature_codec *codec, const uint8_t *bytes, size_t size,
                          struct feature_vector *vector, float *probability)
{
    struct header header = {.column_count = size / sizeof(float)};
    size_t header_size = size % sizeof(float) && size > sizeof header ? sizeof header : 0;
    if (header_size)
        memcpy(&header, bytes, sizeof header);
    const struct layout *layout = find_layout(codec, header, !header_size);
    if (!layout || size != header_size + header.column_count * sizeof(float))
        return false;

    *vector = (struct feature_vector){layout->schema};
    *probability = 0;
    for (uint32_t column = 0; column < header.column_count; column++) {
        int8_t feature = layout->feature_by_column[column];
        if (feature != COLUMN_UNUSED)
            memcpy(feature == COLUMN_PROBABILITY ? probability : &vector->values[feature],
                   bytes + header_size + column * sizeof(float), sizeof(float));
    }
    return true;
}
