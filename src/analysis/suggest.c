/* Suggests search terms (Mei, Zhou and Church): ranks words by their hitting time to the query, on the bipartite graph
 * of nodes and words. The query is a set of words or of nodes. */
#include "analysis/analysis.h"
#include "analysis/order.h"
#include "analysis/relate.h"
#include "analysis/term_matrix.h"

constexpr int MIN_TEXTS_FOR_FILTERING = 10; /* with fewer texts, no word counts as too common */

/* In the bipartite graph, word w has the index node_count + w. */
static bool mark_terms(const struct analysis *analysis, const struct term_matrix *term_matrix, bool *goals,
                       GError **error)
{
    size_t index, known_count = 0;
    json_t *text;
    json_array_foreach (json_object_get(analysis->options, "terms"), index, text) {
        g_autofree struct terms *terms = vocabulary_read(term_matrix->vocabulary, json_string_value(text), nullptr);
        for (uint32_t i = 0; i < terms_get_count(terms); i++) {
            uint32_t word = terms_get(terms, i).word;
            if (word >= term_matrix->stop_word_count && word < term_matrix->counts->column_count) {
                goals[term_matrix->counts->row_count + word] = true;
                known_count++;
            }
        }
    }
    return known_count || !index ||
           error_set(error, ERROR_INVALID, "no node's text has any of the terms, apart from stop words");
}

static bool mark_nodes(const struct analysis *analysis, bool *goals, GError **error)
{
    g_autofree bool *selected = nullptr;
    if (!analysis_select_nodes(analysis, &selected, error))
        return false;
    if (!selected && !json_object_get(analysis->options, "terms")) {
        int column = dataset_find_column(analysis->dataset, LABEL_COLUMN);
        selected = column < 0 ? nullptr : lookup_class_members(analysis->dataset, column, "target", nullptr);
        if (!selected)
            return error_set(error, ERROR_INVALID,
                             "suggest needs targets, or one of the options terms, node and class");
    }
    if (selected)
        memcpy(goals, selected, analysis->dataset->node_count * sizeof *goals);
    return true;
}

/* Words in over half of the texts are uninformative, and would only shorten the walks. */
static bool is_linked(const struct term_matrix *term_matrix, const bool *goals, uint32_t word)
{
    return goals[term_matrix->counts->row_count + word] || term_matrix->text_count < MIN_TEXTS_FOR_FILTERING ||
           term_matrix->document_frequencies[word] <= term_matrix->text_count / 2;
}

static struct sparse *build_word_graph(const struct term_matrix *term_matrix, const bool *goals)
{
    const struct sparse *counts = term_matrix->counts;
    g_autoptr(Sparse) index = sparse_transpose(counts);
    struct sparse *graph = sparse_new(counts->row_count + counts->column_count);
    for (node_t node = 0; node < counts->row_count; node++) {
        for (size_t i = counts->row_starts[node]; i < counts->row_starts[node + 1]; i++)
            if (is_linked(term_matrix, goals, counts->indices[i]))
                sparse_add_entry(graph, counts->row_count + counts->indices[i], counts->weights[i]);
        sparse_end_row(graph);
    }
    for (uint32_t word = 0; word < index->row_count; word++) {
        for (size_t i = index->row_starts[word]; i < index->row_starts[word + 1] && is_linked(term_matrix, goals, word);
             i++)
            sparse_add_entry(graph, index->indices[i], index->weights[i]);
        sparse_end_row(graph);
    }
    return graph;
}

/* Counts for each word the matching nodes that have it, and returns how many nodes match. */
static uint32_t count_matches(const struct sparse *counts, const bool *goals, double *matches)
{
    uint32_t matching_count = 0;
    for (node_t node = 0; node < counts->row_count; node++) {
        bool is_match = goals[node];
        for (size_t i = counts->row_starts[node]; i < counts->row_starts[node + 1]; i++)
            is_match |= goals[counts->row_count + counts->indices[i]];
        for (size_t i = counts->row_starts[node]; is_match && i < counts->row_starts[node + 1]; i++)
            matches[counts->indices[i]]++;
        matching_count += is_match;
    }
    return matching_count;
}

static void list_words(struct analysis *analysis, const struct term_matrix *term_matrix, const bool *goals,
                       const double *times)
{
    uint32_t word_count = term_matrix->counts->column_count;
    g_autofree double *matches = g_new0(double, word_count);
    uint32_t matching_count = count_matches(term_matrix->counts, goals, matches);
    /* A word in only one matching node has the lowest hitting time, but is useless in a search. */
    double min_node_count = options_get_number(analysis->options, "min_nodes");
    if (!min_node_count)
        min_node_count = MAX(MIN(matching_count, 2), ceil(0.02 * matching_count));
    analysis_set_metric(analysis, "matching_nodes", matching_count);
    analysis_set_metric(analysis, "min_nodes", min_node_count);

    analysis->terms = g_ptr_array_new_with_free_func(g_free);
    analysis->scores = g_new(double, word_count);
    analysis->extra_values = g_new(double, word_count);
    analysis->extra_column = "nodes";
    g_autofree uint32_t *by_frequency = order_sort_by_score(matches, word_count, true); /* breaks ties */
    for (uint32_t i = 0; i < word_count && matches[by_frequency[i]] >= min_node_count; i++) {
        uint32_t word = by_frequency[i];
        const char *spelling = vocabulary_get_spelling(term_matrix->vocabulary, word);
        if (times[word] > 0 && isfinite(times[word]) && word_is_displayable(spelling)) {
            g_ptr_array_add(analysis->terms, g_strdup(spelling));
            analysis->scores[analysis->row_count] = times[word];
            analysis->extra_values[analysis->row_count++] = term_matrix->document_frequencies[word];
        }
    }
    analysis->rows = order_sort_by_score(analysis->scores, analysis->row_count, false);
}

static bool run_suggest(struct analysis *analysis, GError **error)
{
    g_autoptr(TermMatrix) term_matrix =
        term_matrix_new(analysis->dataset, stage_get_part(analysis->stage, 0, 0.5), error);
    if (!term_matrix || !term_matrix_require_words(term_matrix, error))
        return false;
    g_autofree bool *goals = g_new0(bool, (size_t)term_matrix->counts->row_count + term_matrix->counts->column_count);
    if (!mark_nodes(analysis, goals, error) || !mark_terms(analysis, term_matrix, goals, error))
        return false;
    g_autoptr(Sparse) graph = build_word_graph(term_matrix, goals);
    g_autofree double *times =
        compute_hitting_times(graph, graph, goals, stage_get_part(analysis->stage, 0.5, 1), error);
    if (times)
        list_words(analysis, term_matrix, goals, times + term_matrix->counts->row_count);
    return times;
}

static const struct method_option query_terms = {"terms", OPTION_WORDS, "Find words that go with these"};
static const struct method_option query_nodes = {"node", OPTION_NODES, "Find words that lead to these nodes"};
static const struct method_option query_class = {"class", OPTION_TEXT,
                                                 "Find words that lead to this class; by default, to the targets"};
static const struct method_option min_nodes = {
    "min_nodes", OPTION_INTEGER, "How many matching nodes must have a word; by default 2% of them, and at least 2", 0,
    1,           UINT32_MAX};

const struct method method_suggest = {"suggest",
                                      KIND_SUGGEST,
                                      "Words from which a walk soon reaches the targets or the given terms (Mei).",
                                      run_suggest,
                                      {&query_terms, &query_nodes, &query_class, &option_column, &min_nodes}};
