#include "analysis/clusters.h"

#include "analysis/keywords.h"
#include "analysis/lexrank.h"
#include "analysis/order.h"

constexpr int MAX_DESCRIBED_CLUSTERS = 100;

constexpr int KEYWORDS_PER_NAME = 3;
/* Below this modularity, a partition is about as unrelated to the links as a random one. */
constexpr double MIN_MODULARITY = 0.1;

const struct method_option option_true_classes = {
    "column", OPTION_TEXT, "An attribute with true classes to measure the clusters against; default: class"};

struct stage clusters_get_stage(const struct analysis *analysis)
{
    return stage_get_part(analysis->stage, 0, analysis->describes_clusters ? 0.9 : 1);
}

/* Numbers the clusters from the largest, and sorts the rows by cluster. Returns each cluster's first row index, and
 * then that of the unassigned rows. */
static uint32_t *renumber_by_size(struct analysis *analysis, uint32_t *cluster_count)
{
    uint32_t count = analysis->dataset->node_count, *groups = analysis->groups, *starts = g_new0(uint32_t, count + 1);
    g_autofree double *values = g_new0(double, count);
    for (node_t node = 0; node < count; node++)
        if (groups[node] != NO_GROUP)
            values[groups[node]]++;
    g_autofree uint32_t *largest = order_sort_by_score(values, count, true), *new_numbers = g_new(uint32_t, count);
    uint32_t found_count = 0;
    for (; found_count < count && values[largest[found_count]] > 0; found_count++) {
        new_numbers[largest[found_count]] = found_count;
        starts[found_count + 1] = starts[found_count] + (uint32_t)values[largest[found_count]];
    }
    for (node_t node = 0; node < count; node++)
        values[node] = groups[node] = groups[node] == NO_GROUP ? NO_GROUP : new_numbers[groups[node]];
    analysis->rows = order_sort_by_score(values, count, false);
    analysis->row_count = count;
    *cluster_count = found_count;
    return starts;
}

static double compute_modularity(const struct dataset *dataset, const uint32_t *groups, uint32_t cluster_count)
{
    g_autofree double *volumes = g_new0(double, cluster_count);
    double total = (double)dataset->offsets[dataset->node_count], internal_count = 0, expected = 0;
    for (node_t node = 0; node < dataset->node_count; node++) {
        for (size_t i = dataset->offsets[node]; groups[node] != NO_GROUP && i < dataset->offsets[node + 1]; i++) {
            volumes[groups[node]]++;
            internal_count += groups[dataset->neighbors[i]] == groups[node];
        }
    }
    for (uint32_t cluster = 0; cluster < cluster_count; cluster++)
        expected += volumes[cluster] * volumes[cluster];
    return internal_count / total - expected / total / total;
}

static GHashTable *create_counter(void)
{
    return g_hash_table_new(g_str_hash, g_str_equal);
}

static void increment_count(GHashTable *counts, const char *value)
{
    g_hash_table_insert(counts, (void *)value,
                        GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, value)) + 1));
}

struct count_sums {
    double total, largest, n_log_n;
};

static void add_count(void *value, void *count, void *data)
{
    struct count_sums *sums = data;
    double size = (double)GPOINTER_TO_SIZE(count);
    sums->total += size;
    sums->largest = MAX(sums->largest, size);
    sums->n_log_n += size * log(size);
}

/* Normalized mutual information (by the mean of the two entropies) and purity, over the nodes that have a class. */
static void measure_agreement(struct analysis *analysis, int column, const uint32_t *starts, uint32_t cluster_count)
{
    g_autoptr(GHashTable) overall_counts = create_counter();
    double joint_logs = 0, cluster_logs = 0, majority_count = 0;
    for (uint32_t cluster = 0; cluster < cluster_count; cluster++) {
        g_autoptr(GHashTable) cluster_counts = create_counter();
        for (uint32_t row = starts[cluster]; row < starts[cluster + 1]; row++) {
            const char *class_name = dataset_get_cell(analysis->dataset, analysis->rows[row], column);
            if (class_name) {
                increment_count(cluster_counts, class_name);
                increment_count(overall_counts, class_name);
            }
        }
        struct count_sums sums = {};
        g_hash_table_foreach(cluster_counts, add_count, &sums);
        joint_logs += sums.n_log_n;
        cluster_logs += sums.total > 0 ? sums.total * log(sums.total) : 0;
        majority_count += sums.largest;
    }
    struct count_sums overall = {};
    g_hash_table_foreach(overall_counts, add_count, &overall);
    double total_log = overall.total * log(overall.total), entropies = 2 * total_log - cluster_logs - overall.n_log_n;
    analysis_set_metric(analysis, "nmi", 2 * (entropies - (total_log - joint_logs)) / entropies);
    analysis_set_metric(analysis, "purity", majority_count / overall.total);
}

static json_t *count_targets(const struct dataset *dataset, const node_t *members, uint32_t size)
{
    int column = dataset_find_column(dataset, LABEL_COLUMN), targets = 0;
    for (uint32_t i = 0; column >= 0 && i < size; i++)
        targets += dataset_cell_contains(dataset, members[i], column, "target");
    return column < 0 ? json_null() : json_integer(targets);
}

static json_t *describe_cluster(const struct dataset *dataset, struct term_matrix *term_matrix, uint32_t cluster,
                                const node_t *members, uint32_t size, const GArray *keywords, struct stage stage,
                                GError **error)
{
    json_t *summary = lexrank_summarize(dataset, term_matrix, members, size, keywords, stage, error);
    if (!summary)
        return nullptr;
    json_t *words = json_array();
    g_autoptr(GString) name = g_string_new(nullptr);
    for (uint32_t i = 0; i < keywords->len; i++) {
        const char *spelling = vocabulary_get_spelling(term_matrix->vocabulary, g_array_index(keywords, uint32_t, i));
        json_array_append_new(words, json_string(spelling));
        if (i < KEYWORDS_PER_NAME)
            g_string_append_printf(name, "%s%s", i ? ", " : "", spelling);
    }
    if (!keywords->len)
        g_string_printf(name, "cluster %u", cluster);
    return json_pack("{si ss si so so so}", "group", (int)cluster, "name", name->str, "size", (int)size, "targets",
                     count_targets(dataset, members, size), "words", words, "summary", summary);
}

static bool describe_clusters(struct analysis *analysis, struct term_matrix *term_matrix, const uint32_t *starts,
                              uint32_t cluster_count, GError **error)
{
    g_autoptr(TermMatrix) new_matrix =
        term_matrix ? nullptr : term_matrix_new(analysis->dataset, stage_get_part(analysis->stage, 0.9, 0.92), error);
    if (!term_matrix && !(term_matrix = new_matrix))
        return false;
    g_autoptr(KeywordFinder) finder = keyword_finder_new(term_matrix, cluster_count, !new_matrix);
    uint32_t named_count = 0;
    for (uint32_t cluster = 0; cluster < cluster_count; cluster++) {
        const node_t *members = analysis->rows + starts[cluster];
        uint32_t size = starts[cluster + 1] - starts[cluster];
        g_autoptr(GArray) keywords = keyword_finder_find(finder, members, size);
        struct stage stage = stage_get_slice(stage_get_part(analysis->stage, 0.92, 1), cluster, cluster_count);
        json_t *description =
            describe_cluster(analysis->dataset, term_matrix, cluster, members, size, keywords, stage, error);
        if (!description)
            return false;
        json_array_append_new(analysis->group_descriptions, description);
        named_count += keywords->len > 0;
    }

    if (term_matrix->text_count && !named_count)
        analysis_add_note(
            analysis,
            "No subtopics were found: no cluster has words that distinguish it from the others by more than chance.");
    else if (term_matrix->text_count && named_count < cluster_count)
        analysis_add_note(analysis,
                          "Clusters without distinctive words (%u of the %u listed) are numbered instead of named. "
                          "They are probably not subtopics.",
                          cluster_count - named_count, cluster_count);
    return true;
}

bool clusters_finish(struct analysis *analysis, struct term_matrix *term_matrix, GError **error)
{
    uint32_t count;
    g_autofree uint32_t *starts = renumber_by_size(analysis, &count);
    analysis_set_metric(analysis, "clusters", count);
    double modularity = compute_modularity(analysis->dataset, analysis->groups, count);
    analysis_set_metric(analysis, "modularity", modularity);
    if (count > 1 && modularity < MIN_MODULARITY)
        analysis_add_note(
            analysis,
            "The links show no such structure: nodes link to their own cluster hardly more often than by chance.");
    const char *column_name = json_get_string(analysis->options, "column");
    int column =
        lookup_class_column(analysis->dataset, column_name ? column_name : "class", column_name ? error : nullptr);
    if (column >= 0)
        measure_agreement(analysis, column, starts, count);
    else if (column_name)
        return false;
    return !analysis->describes_clusters ||
           describe_clusters(analysis, term_matrix, starts, MIN(count, MAX_DESCRIBED_CLUSTERS), error);
}
