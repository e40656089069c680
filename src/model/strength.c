#include "model/strength.h"

#include "base/array.h"
#include "base/rng.h"

enum { SHARED_WORDS, COSINE, TEXT_FEATURES };

/* A refit's links times their features stay below this, however many attributes there are. */
constexpr uint32_t SAMPLE_FEATURES_PER_LINK = 6;
constexpr uint32_t MIN_ROWS_PER_SAMPLE = 64;

/* The top half of a float, plus one; 0 is unknown. Three digits are plenty for a feature. */
typedef uint16_t packed_t;

struct strengths {
    const struct network *network;
    struct strength_options options;
    uint32_t text_count, count; /* of features: the text's come first */
    packed_t *packed;           /* `count` an edge; nullptr until a feature is known */
    size_t packed_capacity;

    /* Saved as one block: the step of the next refit, the mean strength, then the three lists. */
    double *state;
    double *weights, *means, *scales; /* a scale is 1 / deviation, or 0 for a constant feature */

    float *word_weights; /* by word: those of the node being measured, and otherwise 0 */
    size_t word_capacity;
    float weight_by_count[256];
};

enum { NEXT_REFIT, MEAN_STRENGTH, STATE_HEADER_SIZE };

bool strength_options_read(const json_t *object, struct strength_options *options, GError **error)
{
    enum { ALL, TEXT, NUMERIC };
    int form = (int)options->form, features = options->text && options->numeric ? ALL : options->text ? TEXT : NUMERIC;
    if (!field_read_choice(object, "strategy", "strength", STRING_LIST("exp", "linear"), &form, error) ||
        !field_read_choice(object, "strategy", "edge_features", STRING_LIST("all", "text", "numeric"), &features,
                           error) ||
        !field_read_number(object, "strategy", "refit", 1, 100, &options->refit, error) ||
        !field_read_number(object, "strategy", "lambda", 0, 1e12, &options->lambda, error))
        return false;
    options->form = form;
    options->text = features != NUMERIC;
    options->numeric = features != TEXT;
    return true;
}

struct strengths *strengths_new(const struct network *network, const struct strength_options *options)
{
    struct strengths *strengths = g_new0(struct strengths, 1);
    strengths->network = network;
    strengths->options = *options;
    strengths->text_count = options->text ? TEXT_FEATURES : 0;
    size_t count = strengths->count = strengths->text_count + (options->numeric ? network->feature_count : 0);
    strengths->state = g_new0(double, STATE_HEADER_SIZE + 3 * count);
    strengths->state[MEAN_STRENGTH] = 1;
    strengths->weights = strengths->state + STATE_HEADER_SIZE;
    strengths->means = strengths->weights + count;
    strengths->scales = strengths->means + count;
    for (size_t count_value = 1; count_value < G_N_ELEMENTS(strengths->weight_by_count); count_value++)
        strengths->weight_by_count[count_value] = 1 + logf((float)count_value);
    return strengths;
}

void strengths_free(struct strengths *strengths)
{
    if (!strengths)
        return;
    g_free(strengths->packed);
    g_free(strengths->state);
    g_free(strengths->word_weights);
    g_free(strengths);
}

static void set_feature(struct strengths *strengths, uint32_t edge, uint32_t feature, float value)
{
    if (!(value < 1e30F))
        return;
    ARRAY_RESERVE(strengths->packed, strengths->packed_capacity, ((size_t)edge + 1) * strengths->count);
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    strengths->packed[(size_t)edge * strengths->count + feature] = (packed_t)(((bits + 0x8000) >> 16) + 1);
}

/* NAN if unknown. */
static float get_feature(const struct strengths *strengths, uint32_t edge, uint32_t feature)
{
    size_t index = (size_t)edge * strengths->count + feature;
    if (index >= strengths->packed_capacity || !strengths->packed[index])
        return NAN;
    uint32_t bits = (uint32_t)(strengths->packed[index] - 1) << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double get_standardized(const struct strengths *strengths, uint32_t feature, float value)
{
    return isnan(value) ? 0 : (value - strengths->means[feature]) * strengths->scales[feature];
}

/* Returns the squared norm of the node's word vector. */
static float scatter_words(struct strengths *strengths, const struct terms *terms)
{
    ARRAY_RESERVE(strengths->word_weights, strengths->word_capacity,
                  vocabulary_get_size(strengths->network->vocabulary));
    float squared_norm = 0;
    for (uint32_t i = 0; i < terms->count; i++) {
        float weight = strengths->weight_by_count[terms_get(terms, i).count];
        strengths->word_weights[terms_get(terms, i).word] = weight;
        squared_norm += weight * weight;
    }
    return squared_norm;
}

static void compute_text_features(struct strengths *strengths, uint32_t edge, float own_squared_norm,
                                  const struct terms *terms)
{
    float product = 0, squared_norm = 0;
    uint32_t shared_count = 0;
    for (uint32_t i = 0; i < terms->count; i++) {
        float weight = strengths->weight_by_count[terms_get(terms, i).count];
        float own = strengths->word_weights[terms_get(terms, i).word];
        shared_count += own > 0;
        product += own * weight;
        squared_norm += weight * weight;
    }
    set_feature(strengths, edge, SHARED_WORDS, (float)shared_count);
    set_feature(strengths, edge, COSINE, product / sqrtf(own_squared_norm * squared_norm));
}

static void compute_numeric_features(struct strengths *strengths, node_t node, struct link link)
{
    const struct network *network = strengths->network;
    for (uint32_t i = 0; i < strengths->count - strengths->text_count; i++)
        set_feature(strengths, link.edge, strengths->text_count + i,
                    fabsf(network->features[(size_t)node * network->feature_count + i] -
                          network->features[(size_t)link.node * network->feature_count + i]));
}

void strengths_compute_features(struct strengths *strengths, node_t node, uint32_t first, node_t min_neighbor)
{
    const struct node *nodes = strengths->network->nodes, *node_data = &nodes[node];
    const struct terms *own = strengths->text_count ? node_get_terms(node_data) : nullptr;
    float own_squared_norm = 0;
    for (uint32_t i = first; i < node_data->degree; i++) {
        struct link link = node_data->links[i];
        if (link.node < min_neighbor)
            continue;
        compute_numeric_features(strengths, node, link);
        /* Weights learned only from links between fetched nodes could not distinguish frontier nodes. */
        const struct node *other = &nodes[link.node];
        if (!own || !node_get_terms(other) || !(node_data->preview || other->preview))
            continue;
        if (own_squared_norm == 0)
            own_squared_norm = scatter_words(strengths, own);
        compute_text_features(strengths, link.edge, own_squared_norm, node_get_terms(other));
    }
    for (uint32_t i = 0; own_squared_norm > 0 && i < own->count; i++)
        strengths->word_weights[terms_get(own, i).word] = 0;
}

float strengths_get(const struct strengths *strengths, uint32_t edge)
{
    double sum = 0, slope;
    for (uint32_t i = 0; i < strengths->count; i++)
        sum += strengths->weights[i] * get_standardized(strengths, i, get_feature(strengths, edge, i));
    /* The floor keeps a strength apart from 0 once the walk has stored it as a difference from 1. */
    return (float)MAX(strength_evaluate(strengths->options.form, sum, &slope) / strengths->state[MEAN_STRENGTH], 1e-5);
}

/* The nodes that a refit solves for. */
struct sample {
    const struct network *network;
    GArray *nodes;
    uint32_t *index_by_node; /* by node: its index in `nodes`, plus one */
    uint32_t links, link_limit, row_limit;
};

static uint32_t add_to_sample(struct sample *sample, node_t node)
{
    if (!sample->index_by_node[node])
        sample->index_by_node[node] = g_array_append_val(sample->nodes, node)->len;
    return sample->index_by_node[node] - 1;
}

static uint32_t get_row_length(const struct sample *sample, node_t node)
{
    return MIN(sample->network->nodes[node].degree, sample->row_limit);
}

/* A hub is represented by links spread evenly over its list. */
static struct link get_row_link(const struct sample *sample, node_t node, uint32_t index)
{
    const struct node *node_data = &sample->network->nodes[node];
    return node_data->links[(uint64_t)index * node_data->degree / get_row_length(sample, node)];
}

static void add_row(struct sample *sample, node_t node)
{
    if (sample->index_by_node[node] || sample->links >= sample->link_limit || !get_row_length(sample, node))
        return;
    add_to_sample(sample, node);
    sample->links += get_row_length(sample, node);
}

/* Labelled nodes in random order, each with its unlabelled neighbors; then further neighbors, up to the limit. */
static void choose_rows(struct sample *sample, uint64_t seed)
{
    const struct network *network = sample->network;
    const uint64_t stride = 2654435761U; /* a prime, so that every step comes up once */
    uint64_t start = rng_mix_bits(seed + network->step_count) >> 32;
    for (uint32_t i = 0; i < network->step_count && sample->links < sample->link_limit; i++) {
        node_t node = network->steps[(start + i * stride) % network->step_count];
        if (network->nodes[node].label == LABEL_NONE)
            continue;
        add_row(sample, node);
        for (uint32_t j = 0; j < get_row_length(sample, node); j++)
            if (network->nodes[get_row_link(sample, node, j).node].label == LABEL_NONE)
                add_row(sample, get_row_link(sample, node, j).node);
    }
    for (uint32_t i = 0; i < sample->nodes->len && sample->links < sample->link_limit; i++) {
        node_t node = g_array_index(sample->nodes, node_t, i);
        for (uint32_t j = 0; j < get_row_length(sample, node); j++)
            add_row(sample, get_row_link(sample, node, j).node);
    }
}

/* The features are not standardized yet. */
static struct strength_problem build_problem(const struct strengths *strengths, struct sample *sample,
                                             struct walk_values values)
{
    uint32_t rows = sample->nodes->len, link = 0;
    struct strength_problem problem = {.form = strengths->options.form,
                                       .lambda = strengths->options.lambda,
                                       .precision = 1e-4,
                                       .row_count = rows,
                                       .feature_count = strengths->count,
                                       .offsets = g_new0(uint32_t, rows + 1),
                                       .ends = g_new(uint32_t, sample->links),
                                       .features = g_new(float, (size_t)sample->links * strengths->count),
                                       .labels = g_new(uint8_t, rows)};
    for (uint32_t row = 0; row < rows; row++) {
        node_t node = g_array_index(sample->nodes, node_t, row);
        problem.labels[row] = sample->network->nodes[node].label;
        for (uint32_t i = 0; i < get_row_length(sample, node); i++, link++) {
            struct link row_entry = get_row_link(sample, node, i);
            problem.ends[link] = add_to_sample(sample, row_entry.node);
            for (uint32_t feature = 0; feature < strengths->count; feature++)
                problem.features[(size_t)link * strengths->count + feature] =
                    get_feature(strengths, row_entry.edge, feature);
        }
        problem.offsets[row + 1] = link;
    }
    problem.node_count = sample->nodes->len;
    problem.values = g_new(double, problem.node_count);
    for (uint32_t i = 0; i < problem.node_count; i++)
        problem.values[i] = values.get_value(values.walk, g_array_index(sample->nodes, node_t, i));
    return problem;
}

static void standardize_feature(struct strengths *strengths, struct strength_problem *problem, uint32_t feature)
{
    size_t end = (size_t)problem->offsets[problem->row_count] * strengths->count;
    double count = 0, mean = 0, squares = 0;
    for (size_t i = feature; i < end; i += strengths->count) {
        if (isnan(problem->features[i]))
            continue;
        double deviation = problem->features[i] - mean;
        mean += deviation / ++count;
        squares += deviation * (problem->features[i] - mean);
    }
    strengths->means[feature] = mean;
    strengths->scales[feature] = squares > 0 ? sqrt(count / squares) : 0;
    for (size_t i = feature; i < end; i += strengths->count)
        problem->features[i] = (float)get_standardized(strengths, feature, problem->features[i]);
}

static bool fit_weights(struct strengths *strengths, struct strength_problem *problem)
{
    if (!problem->row_count || !memchr(problem->labels, LABEL_TARGET, problem->row_count) ||
        !memchr(problem->labels, LABEL_OTHER, problem->row_count))
        return false;
    for (uint32_t feature = 0; feature < strengths->count; feature++)
        standardize_feature(strengths, problem, feature);
    strength_minimize_loss(problem, strengths->weights);
    strengths->state[MEAN_STRENGTH] = strength_get_mean(problem, strengths->weights);
    return true;
}

bool strengths_refit(struct strengths *strengths, struct walk_values values)
{
    const struct network *network = strengths->network;
    if (!strengths->packed || network->step_count < strengths->state[NEXT_REFIT])
        return false;
    strengths->state[NEXT_REFIT] = MAX(network->step_count + 1, floor(network->step_count * strengths->options.refit));

    g_autoptr(GArray) nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    g_autofree uint32_t *index_by_node = g_new0(uint32_t, network->node_count);
    uint32_t limit = (uint32_t)((uint64_t)strengths->options.sample_links * SAMPLE_FEATURES_PER_LINK /
                                MAX(strengths->count, SAMPLE_FEATURES_PER_LINK));
    struct sample sample = {network, nodes, index_by_node, .link_limit = limit,
                            .row_limit = limit / MIN_ROWS_PER_SAMPLE + 1};
    choose_rows(&sample, strengths->options.random_seed);

    struct strength_problem problem = build_problem(strengths, &sample, values);
    bool is_changed = fit_weights(strengths, &problem);
    g_free(problem.offsets);
    g_free(problem.ends);
    g_free(problem.features);
    g_free(problem.labels);
    g_free(problem.values);
    return is_changed;
}

size_t strengths_get_saved_size(const struct strengths *strengths)
{
    return (STATE_HEADER_SIZE + 3 * (size_t)strengths->count) * sizeof *strengths->state;
}

void strengths_save(const struct strengths *strengths, GByteArray *state)
{
    g_byte_array_append(state, (const uint8_t *)strengths->state, (unsigned)strengths_get_saved_size(strengths));
}

bool strengths_restore(struct strengths *strengths, const uint8_t *bytes, size_t size)
{
    if (size != strengths_get_saved_size(strengths) || !strengths->packed)
        return false;
    g_autofree double *state = g_memdup2(bytes, size);
    for (size_t i = 0; i < size / sizeof *state; i++)
        if (!isfinite(state[i]) || (i == MEAN_STRENGTH && state[i] <= 0))
            return false;
    memcpy(strengths->state, state, size);
    return true;
}

void strengths_write_report(const struct strengths *strengths, const char *const *attributes, json_t *evidence)
{
    for (uint32_t i = 0; i < strengths->count; i++) {
        if (strengths->scales[i] == 0)
            continue;
        json_t *name = i < strengths->text_count
                           ? json_string(i == COSINE ? "similar text" : "shared words")
                           : json_sprintf("difference in %s", attributes[i - strengths->text_count]);
        json_array_append_new(evidence,
                              json_pack("{soso}", "name", name, "weight", json_new_rounded(strengths->weights[i])));
    }
}
