/* LexRank (Erkan and Radev): PageRank on the graph that links sentences whose TF-IDF cosine passes a threshold. */
#include "analysis/lexrank.h"

#include "analysis/analysis.h"
#include "analysis/order.h"
#include "analysis/product.h"
#include "analysis/rank.h"
#include "base/text.h"

constexpr double DEFAULT_THRESHOLD = 0.1;
constexpr double REDUNDANT_COSINE = 0.5; /* a summary skips a sentence with this cosine to an earlier one */

constexpr int MAX_SENTENCES = 300000;
constexpr int MAX_LINKS = 15000000;
constexpr int SENTENCE_MIN_BYTES = 20;
constexpr int DISPLAY_MAX_BYTES = 400;
constexpr int SUMMARY_MAX_NODES = 150;
constexpr int SUMMARY_MAX_INPUT_SENTENCES = 1000;
constexpr int SUMMARY_SENTENCES = 3;
constexpr int SUMMARY_CANDIDATES = 1000;

struct sentence {
    node_t node;
    const char *start;
    size_t length;
};

typedef struct lexrank {
    const struct dataset *dataset;
    GArray *sentences;
    struct sparse *vectors;
    uint32_t stop_word_count;
    double *ranks;
    uint32_t *order;
    bool is_truncated, has_all_links; /* whether sentences were skipped; whether all similar pairs are linked */
} Lexrank;

static void lexrank_clear(struct lexrank *lexrank)
{
    g_clear_pointer(&lexrank->sentences, g_array_unref);
    sparse_free(lexrank->vectors);
    g_free(lexrank->ranks);
    g_free(lexrank->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lexrank, lexrank_clear)

static const char *find_sentence_end(const char *start)
{
    const char *position = start;
    for (; *position && *position != '\n'; position++) {
        if (position[0] & 0x80 &&
            (g_str_has_prefix(position, "。") || g_str_has_prefix(position, "！") || g_str_has_prefix(position, "？")))
            return g_utf8_next_char(position);
        if (position - start < SENTENCE_MIN_BYTES || !(*position == '.' || *position == '!' || *position == '?') ||
            position[1] != ' ')
            continue;
        bool is_initial = position[-2] == ' ' || position[-2] == '.';
        if (!is_initial && !g_unichar_islower(g_utf8_get_char(position + 2)))
            return position + 1;
    }
    return position;
}

static void read_sentences(struct lexrank *lexrank, struct vocabulary *vocabulary, node_t node, uint32_t max_count)
{
    for (const char *position = dataset_get_text(lexrank->dataset, node);
         position && *(position += strspn(position, " \t\r\n")); max_count--) {
        if (!max_count) {
            lexrank->is_truncated = true;
            return;
        }
        struct sentence sentence = {node, position, find_sentence_end(position) - position};
        g_autofree char *text = g_strndup(position, sentence.length);
        append_term_counts(lexrank->vectors, vocabulary, text, lexrank->stop_word_count);
        g_array_append_val(lexrank->sentences, sentence);
        position += sentence.length;
    }
}

/* Converts counts to unit-length TF-IDF vectors. */
static void apply_tf_idf(struct sparse *vectors, const uint32_t *document_frequencies, uint32_t known_word_count,
                         double text_count)
{
    for (uint32_t row = 0; row < vectors->row_count; row++) {
        double squares = 0;
        for (size_t i = vectors->row_starts[row]; i < vectors->row_starts[row + 1]; i++) {
            uint32_t word = vectors->indices[i];
            vectors->weights[i] *=
                (float)log((text_count + 1) / (word < known_word_count ? document_frequencies[word] : 1));
            squares += vectors->weights[i] * vectors->weights[i];
        }
        for (size_t i = vectors->row_starts[row]; i < vectors->row_starts[row + 1]; i++)
            vectors->weights[i] /= (float)sqrt(squares);
    }
}

static bool rank_sentences(struct lexrank *lexrank, double threshold, struct stage stage, GError **error)
{
    uint32_t count = lexrank->vectors->row_count, max_count = MAX(MAX_LINKS / count, 1);
    lexrank->has_all_links = true;
    g_autoptr(Sparse) index = build_inverted_index(lexrank->vectors, &lexrank->has_all_links),
                      links = sparse_new(count);
    g_autoptr(Product) similar = product_new(count);
    struct rng rng = {};
    for (uint32_t row = 0; row < count; row++) {
        if (!stage_report(stage, 0.8 * row / count, error))
            return false;
        product_compute_row(similar, lexrank->vectors, row, index, (float)threshold);
        /* A random subset of the links leaves the transition probabilities unbiased. */
        lexrank->has_all_links &= similar->count <= max_count;
        for (uint32_t i = 0; i < MIN(similar->count, max_count); i++) {
            uint32_t selected_index = i + rng_draw_below(&rng, similar->count - i);
            sparse_add_entry(links, similar->entries[selected_index].node, 1);
            similar->entries[selected_index] = similar->entries[i];
        }
        sparse_end_row(links);
    }
    /* Rounding may put the two directions of a pair on different sides of the threshold, so the graph is not treated as
     * symmetric. */
    g_clear_pointer(&links->weights, g_free);
    g_autoptr(Sparse) incoming = sparse_transpose(links);
    g_clear_pointer(&links, sparse_free);
    lexrank->ranks = compute_pagerank(incoming, false, PAGERANK_DAMPING, nullptr, stage_get_part(stage, 0.8, 1), error);
    if (lexrank->ranks)
        lexrank->order = order_sort_by_score(lexrank->ranks, count, true);
    return lexrank->ranks;
}

static const struct sentence *get_sentence(const struct lexrank *lexrank, uint32_t index)
{
    return &g_array_index(lexrank->sentences, struct sentence, index);
}

static char *format_sentence(const struct sentence *sentence)
{
    g_autofree char *text = g_strndup(sentence->start, sentence->length);
    return g_strchomp(text_to_single_line(text, DISPLAY_MAX_BYTES));
}

static void select_summary(const struct lexrank *lexrank, size_t max_count, json_t *summary)
{
    const struct sparse *vectors = lexrank->vectors;
    g_autofree double *dense_vector = g_new0(double, (size_t)vectors->column_count + 1);
    g_autofree uint32_t *selected_rows = g_new(uint32_t, max_count);
    g_autofree double *cosines = g_new(double, max_count);
    size_t count = 0;
    for (uint32_t position = 0; position < MIN(vectors->row_count, SUMMARY_CANDIDATES) && count < max_count;
         position++) {
        uint32_t row = lexrank->order[position];
        for (size_t i = vectors->row_starts[row]; i < vectors->row_starts[row + 1]; i++)
            dense_vector[vectors->indices[i]] = vectors->weights[i];
        sparse_multiply_rows(vectors, selected_rows, count, 1, dense_vector, cosines);
        for (size_t i = vectors->row_starts[row]; i < vectors->row_starts[row + 1]; i++)
            dense_vector[vectors->indices[i]] = 0;
        bool is_novel = sparse_get_row_length(vectors, row) > 0 && lexrank->ranks[row] > 0;
        for (size_t i = 0; i < count; i++)
            is_novel &= cosines[i] < REDUNDANT_COSINE;
        if (!is_novel)
            continue;
        selected_rows[count++] = row;
        const struct sentence *sentence = get_sentence(lexrank, row);
        g_autofree char *text = format_sentence(sentence);
        json_array_append_new(
            summary, json_pack("{ss ss}", "id", dataset_get_id(lexrank->dataset, sentence->node), "sentence", text));
    }
}

/* Multiplies each sentence's rank by the weight of the keywords in it. Earlier keywords count more. */
static void favor_keywords(struct lexrank *lexrank, const GArray *keywords)
{
    const struct sparse *vectors = lexrank->vectors;
    g_autofree double *weights = g_new0(double, vectors->column_count), *relevance = g_new(double, vectors->row_count);
    for (uint32_t i = 0; i < keywords->len; i++)
        weights[g_array_index(keywords, uint32_t, i)] = 1.0 / (i + 1);
    sparse_multiply(vectors, 1, weights, relevance);
    for (uint32_t row = 0; row < vectors->row_count; row++)
        lexrank->ranks[row] *= relevance[row];
    g_free(lexrank->order);
    lexrank->order = order_sort_by_score(lexrank->ranks, vectors->row_count, true);
}

json_t *lexrank_summarize(const struct dataset *dataset, struct term_matrix *term_matrix, const node_t *nodes,
                          uint32_t count, const GArray *keywords, struct stage stage, GError **error)
{
    g_auto(Lexrank) lexrank = {dataset, g_array_new(FALSE, FALSE, sizeof(struct sentence)), sparse_new(0),
                               term_matrix->stop_word_count};
    uint32_t read_count = MIN(count, SUMMARY_MAX_NODES);
    for (uint32_t i = 0; i < read_count; i++)
        read_sentences(&lexrank, term_matrix->vocabulary, nodes[(uint64_t)i * count / read_count],
                       SUMMARY_MAX_INPUT_SENTENCES / read_count);
    g_autoptr(json_t) summary = json_array();
    if (lexrank.sentences->len) {
        apply_tf_idf(lexrank.vectors, term_matrix->document_frequencies, term_matrix->counts->column_count,
                     term_matrix->text_count);
        if (!rank_sentences(&lexrank, DEFAULT_THRESHOLD, stage, error))
            return nullptr;
        if (keywords->len)
            favor_keywords(&lexrank, keywords);
        select_summary(&lexrank, SUMMARY_SENTENCES, summary);
    }
    return g_steal_pointer(&summary);
}

/* Ranks each node by its best sentence. */
static void list_nodes(struct analysis *analysis, const struct lexrank *lexrank)
{
    uint32_t count = analysis->dataset->node_count;
    analysis->rows = g_new(uint32_t, count);
    analysis->scores = g_new0(double, count);
    analysis->sentences = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(analysis->sentences, (int)count);
    for (uint32_t i = 0; i < lexrank->sentences->len; i++) {
        const struct sentence *sentence = get_sentence(lexrank, lexrank->order[i]);
        if (!analysis->sentences->pdata[sentence->node]) {
            analysis->sentences->pdata[sentence->node] = format_sentence(sentence);
            analysis->scores[sentence->node] = lexrank->ranks[lexrank->order[i]];
            analysis->rows[analysis->row_count++] = sentence->node;
        }
    }
}

static bool run_lexrank(struct analysis *analysis, GError **error)
{
    const struct dataset *dataset = analysis->dataset;
    g_autofree bool *selected = nullptr;
    if (!analysis_select_nodes(analysis, &selected, error))
        return false;
    uint32_t text_count = 0;
    for (node_t node = 0; node < dataset->node_count; node++)
        text_count += (!selected || selected[node]) && dataset_get_text(dataset, node);
    uint32_t max_count = MAX(MAX_SENTENCES / MAX(text_count, 1), 1);

    g_auto(Lexrank) lexrank = {dataset, g_array_new(FALSE, FALSE, sizeof(struct sentence)), sparse_new(0)};
    struct vocabulary *vocabulary = vocabulary_new();
    for (node_t node = 0; node < dataset->node_count && stage_report(analysis->stage, 0, nullptr); node++)
        if (!selected || selected[node])
            read_sentences(&lexrank, vocabulary, node, max_count);
    vocabulary_free(vocabulary);
    if (!stage_report(analysis->stage, 0, error))
        return false;
    if (!lexrank.vectors->column_count)
        return error_set(error, ERROR_INVALID, "lexrank reads text, and no %snode has any", selected ? "chosen " : "");

    g_autofree uint32_t *document_frequencies = count_document_frequencies(lexrank.vectors);
    apply_tf_idf(lexrank.vectors, document_frequencies, lexrank.vectors->column_count, lexrank.vectors->row_count);
    if (!rank_sentences(&lexrank, options_get_number(analysis->options, "threshold"), analysis->stage, error))
        return false;
    select_summary(&lexrank, (size_t)options_get_number(analysis->options, "sentences"), analysis->summary);
    list_nodes(analysis, &lexrank);
    analysis_set_metric(analysis, "sentences", lexrank.vectors->row_count);
    analysis->is_exact = lexrank.has_all_links && !lexrank.is_truncated;
    if (lexrank.is_truncated)
        analysis_add_note(analysis, "Only the first %u sentences of each node were read.", max_count);
    if (!lexrank.has_all_links)
        analysis_add_note(analysis,
                          "There are too many similar pairs of sentences, so only a part of them were linked.");
    return true;
}

static const struct method_option summarized_nodes = {"node", OPTION_NODES, "Summarize only these nodes"};
static const struct method_option summarized_class = {"class", OPTION_TEXT, "Summarize only the nodes of this class"};
static const struct method_option threshold = {
    "threshold", OPTION_NUMBER, "The cosine above which sentences are linked", DEFAULT_THRESHOLD, 0, 0.99};
static const struct method_option summary_length = {"sentences", OPTION_INTEGER, "The length of the summary", 5, 1,
                                                    100};

const struct method method_lexrank = {
    "lexrank",
    KIND_SUMMARIZE,
    "The sentences that are most like all the others (Erkan and Radev).",
    run_lexrank,
    {&summarized_nodes, &summarized_class, &option_column, &threshold, &summary_length}};
