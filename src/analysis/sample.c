#include "analysis/sample.h"

const struct method_option option_sample_size = {"nodes",    OPTION_INTEGER,  "The number of nodes to sample", 0, 1,
                                                 UINT32_MAX, .required = true};

bool sampling_start(struct sampling *sampling, struct analysis *analysis, GError **error)
{
    const struct dataset *dataset = analysis->dataset;
    uint32_t sample_size = (uint32_t)options_get_number(analysis->options, "nodes");
    if (sample_size > dataset->node_count)
        return error_set(error, ERROR_INVALID, "cannot take %u nodes: the graph has only %u", sample_size,
                         dataset->node_count);
    struct rng rng = {rng_mix_bits((uint64_t)options_get_number(analysis->options, "random_seed"))};
    *sampling = (struct sampling){analysis, dataset, sample_size, g_new0(bool, dataset->node_count), rng};
    analysis->rows = g_new(uint32_t, sample_size);
    return true;
}

void sampling_clear(struct sampling *sampling)
{
    g_free(sampling->is_sampled);
}

bool sampling_is_full(const struct sampling *sampling)
{
    return sampling->analysis->row_count == sampling->sample_size;
}

void sampling_add_node(struct sampling *sampling, node_t node)
{
    if (!sampling->is_sampled[node] && !sampling_is_full(sampling)) {
        sampling->is_sampled[node] = true;
        sampling->analysis->rows[sampling->analysis->row_count++] = node;
    }
}

void sampling_allocate_visits(struct sampling *sampling)
{
    sampling->analysis->extra_values = g_new0(double, sampling->dataset->node_count);
    sampling->analysis->extra_column = "visits";
}

bool sampling_finish(struct sampling *sampling)
{
    struct analysis *analysis = sampling->analysis;
    const struct dataset *dataset = sampling->dataset;
    struct bias bias = sample_measure_bias(dataset, analysis->rows, analysis->row_count, analysis->extra_values);
    analysis_set_metric(analysis, "mean_degree", bias.mean_degree);
    analysis_set_metric(analysis, "graph_mean_degree",
                        (double)dataset->offsets[dataset->node_count] / dataset->node_count);
    analysis_set_metric(analysis, "degree_distance", bias.distance);
    return true;
}

struct bias sample_measure_bias(const struct dataset *dataset, const node_t *nodes, uint32_t count,
                                const double *visits)
{
    double total = 0, degrees = 0;
    for (uint32_t i = 0; visits && i < count; i++)
        total += visits[nodes[i]];
    if (total == 0) {
        visits = nullptr;
        total = count;
    }
    g_autofree double *share_differences = g_new0(double, dataset->node_count); /* sample minus graph, by degree */
    for (uint32_t i = 0; i < count; i++) {
        double share = (visits ? visits[nodes[i]] : 1) / total;
        share_differences[dataset_get_degree(dataset, nodes[i])] += share;
        degrees += share * dataset_get_degree(dataset, nodes[i]);
    }
    for (node_t node = 0; node < dataset->node_count; node++)
        share_differences[dataset_get_degree(dataset, node)] -= 1.0 / dataset->node_count;
    double cumulative_difference = 0, distance = 0;
    for (uint32_t degree = 0; degree < dataset->node_count; degree++) {
        cumulative_difference += share_differences[degree];
        distance = MAX(distance, fabs(cumulative_difference));
    }
    return (struct bias){degrees, distance > 1e-9 ? distance : 0};
}

/* `link_index` indexes dataset->neighbors. */
static void copy_link(const struct dataset *dataset, node_t node, size_t link_index, const node_t *sample_nodes,
                      struct dataset *sample)
{
    node_t source = sample_nodes[node], target = sample_nodes[dataset->neighbors[link_index]];
    if (target != NO_NODE && dataset->directions[link_index] & DIRECTION_OUT)
        dataset_add_edge(sample, source, target);
    if (target != NO_NODE && dataset->directions[link_index] & DIRECTION_IN)
        dataset_add_edge(sample, target, source);
}

struct dataset *sample_to_dataset(const struct analysis *analysis)
{
    const struct dataset *dataset = analysis->dataset;
    struct dataset *sample = dataset_new();
    for (uint32_t column = 0; column < dataset->columns->len; column++)
        dataset_add_column(sample, dataset->columns->pdata[column]);
    g_autofree node_t *sample_nodes =
        memset(g_new(node_t, dataset->node_count), 0xff, dataset->node_count * sizeof(node_t));
    for (uint32_t row = 0; row < analysis->row_count; row++) {
        node_t node = analysis->rows[row];
        sample_nodes[node] = dataset_add_node(sample, dataset_get_id(dataset, node));
        dataset_set_text(sample, row, dataset_get_text(dataset, node));
        for (uint32_t column = 0; column < dataset->columns->len; column++)
            dataset_set_cell(sample, row, column, dataset_get_cell(dataset, node, column));
    }
    for (uint32_t row = 0; row < analysis->row_count; row++) {
        node_t node = analysis->rows[row];
        for (size_t link_index = dataset->offsets[node]; link_index < dataset->offsets[node + 1]; link_index++)
            if (!analysis->sampled_links || analysis->sampled_links[link_index])
                copy_link(dataset, node, link_index, sample_nodes, sample);
    }
    dataset_finish(sample);
    return sample;
}
