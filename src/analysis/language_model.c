/* Clusters by text (Erkan). Each text links to the texts whose language models most probably generate it, and is
 * represented by the distribution of short walks along those links. */
#include "analysis/clusters.h"
#include "analysis/product.h"

/* The Dirichlet prior, in average text lengths. Erkan's 1,000 words would outweigh a title. */
constexpr double SMOOTHING_TEXTS = 3;
constexpr int MAX_LINKS = 30000000;

/* log p(word | model) = log(1 + count / (smoothing * the word's share of the corpus)) + log(smoothing / (length +
 * smoothing)) + a part that is the same for all models. This is the first term, which is 0 for absent words. */
static struct sparse *compute_word_weights(const struct sparse *counts, double smoothing)
{
    struct sparse *word_weights = sparse_prune_rows(counts, UINT32_MAX);
    g_autofree double *occurrences = g_new0(double, counts->column_count);
    double total = 0;
    for (size_t i = 0; i < counts->row_starts[counts->row_count]; i++) {
        occurrences[counts->indices[i]] += counts->weights[i];
        total += counts->weights[i];
    }
    for (size_t i = 0; i < counts->row_starts[counts->row_count]; i++)
        word_weights->weights[i] =
            (float)log1p(counts->weights[i] * total / (smoothing * occurrences[counts->indices[i]]));
    return word_weights;
}

/* A link's weight is the geometric mean probability of the text's words under the other text's model. */
static struct sparse *build_generation_graph(struct analysis *analysis, const struct term_matrix *term_matrix,
                                             struct stage stage, GError **error)
{
    const struct sparse *counts = term_matrix->counts;
    g_autofree double *lengths = sparse_sum_rows(counts);
    double smoothing = 0;
    for (node_t node = 0; node < counts->row_count; node++)
        smoothing += SMOOTHING_TEXTS * lengths[node] / term_matrix->text_count;
    g_autoptr(Sparse) word_weights = compute_word_weights(counts, smoothing),
                      index = build_inverted_index(word_weights, &analysis->is_exact);
    g_autofree float *length_penalties = g_new(float, counts->row_count);
    for (node_t node = 0; node < counts->row_count; node++)
        length_penalties[node] = (float)log1p(lengths[node] / smoothing);
    uint32_t max_links =
        MIN((uint32_t)options_get_number(analysis->options, "generators"), MAX(MAX_LINKS / counts->row_count, 2));
    max_links = MIN(max_links, MAX(counts->row_count / 10, 2)); /* a small graph would otherwise be complete */

    g_autoptr(Sparse) graph = sparse_new(counts->row_count);
    g_autoptr(Product) row = product_new(counts->row_count);
    for (node_t node = 0; node < counts->row_count; node++) {
        if (!stage_report(stage, (double)node / counts->row_count, error))
            return nullptr;
        product_compute_row(row, counts, node, index, 0);
        float inverse_length = 1 / (float)MAX(lengths[node], 1);
        uint32_t kept_count = 0;
        for (uint32_t i = 0; i < row->count; i++) {
            struct product_entry entry = row->entries[i];
            row->entries[kept_count] =
                (struct product_entry){entry.node, entry.weight * inverse_length - length_penalties[entry.node]};
            kept_count += entry.node != node;
        }
        row->count = kept_count;
        product_keep_largest(row, max_links);
        for (uint32_t i = 0; i < row->count; i++)
            row->entries[i].weight = expf(row->entries[i].weight);
        product_append_row(row, graph, true);
    }
    return g_steal_pointer(&graph);
}

static bool run_language_model(struct analysis *analysis, GError **error)
{
    struct stage stage = clusters_get_stage(analysis);
    if (!clusters_get_requested_count(analysis, error))
        return false;
    g_autoptr(TermMatrix) term_matrix = term_matrix_new(analysis->dataset, stage_get_part(stage, 0, 0.05), error);
    if (!term_matrix || !term_matrix_require_words(term_matrix, error))
        return false;
    g_autoptr(Sparse) graph = build_generation_graph(analysis, term_matrix, stage_get_part(stage, 0.05, 0.4), error);
    if (!graph)
        return false;
    if (!analysis->is_exact)
        analysis_add_note(analysis, "There are too many texts to compare all pairs, so each common word linked only "
                                    "the texts in which it weighs most.");
    int steps = (int)options_get_number(analysis->options, "steps");
    return clusters_run_kmeans(analysis, graph, steps, stage_get_part(stage, 0.4, 1), error) &&
           clusters_finish(analysis, term_matrix, error);
}

static const struct method_option generators = {
    "generators", OPTION_INTEGER, "How many texts each one links to, at most", 40, 1, 200};
static const struct method_option walk_steps = {"steps", OPTION_INTEGER, "The length of the walks", 3, 1, 10};

const struct method method_language_model = {
    "language-model",
    KIND_CLUSTER,
    "A chosen number of groups, by text alone (Erkan).",
    run_language_model,
    {&option_clusters, &generators, &walk_steps, &option_true_classes, &option_random_seed}};
