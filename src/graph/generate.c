#include "graph/generate.h"

#include <inttypes.h>

#include "base/fields.h"
#include "graph/generate_text.h"

constexpr int PAPER_NODES = 400;
constexpr int PAPER_CROSS_LINKS = 480;

/* A scale-free link picks an earlier node, usually of the same topic, and then often copies one of its citations. */
constexpr double SAME_TOPIC_PROBABILITY = 0.88;
constexpr double COPY_PROBABILITY = 0.6;

struct builder {
    struct dataset *dataset;
    struct generate_options options;
    struct rng rng;
    struct rng text_rng; /* separate, so that the links do not depend on the text length */
    struct text_generator *text_generator;
    GString *text;
};

static node_t add_node(struct builder *builder, const char *class, uint32_t topic)
{
    struct dataset *dataset = builder->dataset;
    char id[16];
    g_snprintf(id, sizeof id, "n%u", dataset->node_count);
    node_t node = dataset_add_node(dataset, id);
    dataset_set_cell(dataset, node, dataset_add_column(dataset, "class"), class);
    if (!builder->options.words)
        return node;

    size_t title_length = text_generator_write(builder->text_generator, &builder->text_rng, topic,
                                               (uint32_t)builder->options.words, builder->text);
    dataset_set_text(dataset, node, builder->text->str);
    dataset_set_cell(dataset, node, dataset_add_column(dataset, "title"),
                     g_string_truncate(builder->text, title_length)->str);
    return node;
}

static void set_number(struct builder *builder, node_t node, const char *column, double mean)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.4f", mean + rng_draw_normal(&builder->rng));
    dataset_set_cell(builder->dataset, node, dataset_add_column(builder->dataset, column), text);
}

/* Returns false for a loop or a repeat. */
static bool add_unique_edge(struct builder *builder, GHashTable *pairs, node_t source, node_t target)
{
    uint64_t pair = rng_mix_bits((uint64_t)MIN(source, target) << 32 | MAX(source, target));
    if (source == target || !g_hash_table_add(pairs, GSIZE_TO_POINTER(pair)))
        return false;
    dataset_add_edge(builder->dataset, source, target);
    return true;
}

/* Random graphs as parts, joined by random links. The positives are the first quarter. */
static void build_paper_graph(struct builder *builder, uint32_t positive_parts)
{
    uint32_t count = (uint32_t)builder->options.nodes, positive_count = count / 4;
    const uint32_t starts[] = {0, positive_count / positive_parts, positive_count, count};
    for (node_t node = 0; node < count; node++) {
        bool negative = node >= positive_count;
        add_node(builder, negative ? "negative" : "positive", negative);
        set_number(builder, node, "noise", 0);
        set_number(builder, node, "signal", negative);
    }

    g_autoptr(GHashTable) pairs = g_hash_table_new(nullptr, nullptr);
    for (size_t part = 0; part + 1 < G_N_ELEMENTS(starts); part++) {
        uint32_t size = starts[part + 1] - starts[part];
        for (int64_t remaining = builder->options.links * size; remaining > 0;) {
            node_t source = starts[part] + rng_draw_below(&builder->rng, size);
            remaining -= add_unique_edge(builder, pairs, source, starts[part] + rng_draw_below(&builder->rng, size));
        }
    }
    for (int64_t remaining = (int64_t)count * PAPER_CROSS_LINKS / PAPER_NODES; remaining > 0;) {
        node_t source = rng_draw_below(&builder->rng, count), target = rng_draw_below(&builder->rng, count);
        if ((source < starts[1]) != (target < starts[1]) || (source < starts[2]) != (target < starts[2]))
            remaining -= add_unique_edge(builder, pairs, source, target);
    }
}

/* From about a sixth of the nodes for the first topic to a thirtieth for the last. */
static uint32_t draw_topic(struct rng *rng)
{
    const double flatness = 2.5;
    return (uint32_t)(flatness * pow(1 + TOPIC_COUNT / flatness, rng_draw_uniform(rng)) - flatness) % TOPIC_COUNT;
}

struct citations {
    GArray *members[TOPIC_COUNT];
    GArray *cited; /* node u cites cited[starts[u] .. starts[u + 1]) */
    uint32_t *starts;
};

static void add_citation(struct builder *builder, struct citations *citations, node_t node, node_t earlier)
{
    dataset_add_edge(builder->dataset, node, earlier);
    g_array_append_val(citations->cited, earlier);
}

/* Copying a citation favors what is much cited, which gives the power law; citing its source too closes a triangle. */
static void cite_earlier_nodes(struct builder *builder, struct citations *citations, node_t node, uint32_t topic)
{
    struct rng *rng = &builder->rng;
    const GArray *members = citations->members[topic];
    node_t source = NO_NODE;
    for (uint32_t remaining = 1 + rng_draw_below(rng, 2 * (uint32_t)builder->options.links - 1); remaining > 0;
         remaining--) {
        bool is_copied = rng_draw_uniform(rng) < COPY_PROBABILITY;
        if (source == NO_NODE || !is_copied)
            source = members->len && rng_draw_uniform(rng) < SAME_TOPIC_PROBABILITY
                         ? g_array_index(members, node_t, rng_draw_below(rng, members->len))
                         : rng_draw_below(rng, node);
        uint32_t first = citations->starts[source], count = citations->starts[source + 1] - first;
        if (is_copied && count) {
            add_citation(builder, citations, node,
                         g_array_index(citations->cited, node_t, first + rng_draw_below(rng, count)));
            source = NO_NODE;
        } else {
            add_citation(builder, citations, node, source);
        }
    }
}

static void build_scale_free(struct builder *builder)
{
    struct citations citations = {.cited = g_array_new(FALSE, FALSE, sizeof(node_t)),
                                  .starts = g_new0(uint32_t, builder->options.nodes + 1)};
    for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++)
        citations.members[topic] = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (node_t node = 0; node < builder->options.nodes; node++) {
        /* The first nodes have one topic each, so that n0, n1, ... are known seeds. */
        uint32_t topic = node < TOPIC_COUNT ? node : draw_topic(&builder->rng);
        add_node(builder, text_generator_get_topic_name(topic), topic);
        if (node > 0)
            cite_earlier_nodes(builder, &citations, node, topic);
        citations.starts[node + 1] = citations.cited->len;
        g_array_append_val(citations.members[topic], node);
    }
    for (uint32_t topic = 0; topic < TOPIC_COUNT; topic++)
        g_array_unref(citations.members[topic]);
    g_array_unref(citations.cited);
    g_free(citations.starts);
}

struct graph_type {
    const char *name;
    uint32_t positive_parts; /* 0 for scale-free */
    struct generate_options defaults;
};

static const struct graph_type graph_types[] = {
    {"P100-N300", 1, {.nodes = PAPER_NODES, .links = 6}},
    {"P50*2-N300", 2, {.nodes = PAPER_NODES, .links = 6}},
    {"P50x2-N300", 2, {.nodes = PAPER_NODES, .links = 6}},
    {"scale-free", 0, {.nodes = 20000, .words = 40, .links = 5}},
};

static const struct graph_type *find_graph_type(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(graph_types) + 1] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(graph_types); i++) {
        if (g_ascii_strcasecmp(name, graph_types[i].name) == 0)
            return &graph_types[i];
        names[i] = graph_types[i].name;
    }
    error_set_unknown(error, "graph", name, names);
    return nullptr;
}

static bool resolve_option(const char *name, int64_t *value, int64_t default_value, int64_t min, int64_t max,
                           GError **error)
{
    if (!*value)
        *value = default_value;
    if (*value >= min && *value <= max)
        return true;
    return error_set(error, ERROR_INVALID, "%s is %" PRId64 "; for this graph it must be from %" PRId64 " to %" PRId64,
                     name, *value, min, max);
}

static bool resolve_options(const struct graph_type *graph_type, struct generate_options *options, GError **error)
{
    int64_t smallest_part_ratio = 4 * (int64_t)graph_type->positive_parts; /* node count / size of the smallest part */
    if (!resolve_option("nodes", &options->nodes, graph_type->defaults.nodes,
                        smallest_part_ratio ? 3 * smallest_part_ratio : 2,
                        smallest_part_ratio ? GENERATE_MAX_PAPER_NODES : GENERATE_MAX_NODES, error))
        return false;
    int64_t max_per_node = GENERATE_MAX_TOTAL / options->nodes;
    int64_t max_links = MIN(GENERATE_MAX_LINKS,
                            smallest_part_ratio ? MIN((options->nodes / smallest_part_ratio - 1) / 2, max_per_node / 20)
                                                : max_per_node);
    int64_t max_words = MIN(GENERATE_MAX_WORDS, max_per_node);
    return resolve_option("links", &options->links, MIN(graph_type->defaults.links, max_links), 1, max_links, error) &&
           resolve_option("words", &options->words, MIN(graph_type->defaults.words, max_words), 0, max_words, error);
}

struct dataset *generate_graph(const char *name, const struct generate_options *options, GError **error)
{
    struct builder builder = {.options = options ? *options : (struct generate_options){0}};
    const struct graph_type *graph_type = find_graph_type(name, error);
    if (!graph_type || !resolve_options(graph_type, &builder.options, error))
        return nullptr;
    builder.dataset = dataset_new();
    builder.rng.state = rng_mix_bits(2 * builder.options.seed);
    builder.text_rng.state = rng_mix_bits(2 * builder.options.seed + 1);
    builder.text_generator = text_generator_new();
    builder.text = g_string_new(nullptr);
    if (graph_type->positive_parts)
        build_paper_graph(&builder, graph_type->positive_parts);
    else
        build_scale_free(&builder);
    text_generator_free(builder.text_generator);
    g_string_free(builder.text, TRUE);
    dataset_finish(builder.dataset);
    return builder.dataset;
}
