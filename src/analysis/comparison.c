#include "analysis/comparison.h"

#include <inttypes.h>

#include "analysis/graph_crawl.h"
#include "analysis/order.h"
#include "analysis/paths.h"
#include "analysis/sample.h"
#include "base/api_schema.h"
#include "strategy/samplers.h"

constexpr int TOP_NODES = 10;
constexpr int SEED_ATTEMPTS = 100000;

static bool needs_whole_graph(const json_t *strategy)
{
    return g_strv_contains(whole_graph_samplers, json_get_string(strategy, "type"));
}

static bool read_strategies(struct comparison *comparison, GError **error)
{
    g_autoptr(json_t) defaults = json_pack("[sssss]", "guided", "ssnet", "degree", "bfs", "random");
    json_t *requested = json_object_get(comparison->request, "strategies"), *item;
    json_t *list = json_is_array(requested) ? requested : defaults;
    size_t index;
    json_array_foreach (list, index, item) {
        json_t *strategy = plugin_read_spec(item, "strategies", error);
        if (!strategy)
            return false;
        json_array_append_new(comparison->strategies, strategy);
        if (g_str_equal(json_get_string(strategy, "type"), "external"))
            return error_set(error, ERROR_INVALID,
                             "external selects no nodes, so it cannot be compared here; run it through /step");
        if (!needs_whole_graph(strategy) && !strategy_find(json_get_string(strategy, "type"), error))
            return false;
    }
    return true;
}

struct comparison *comparison_new(const json_t *request, GError **error)
{
    if (!api_schema_validate("ComparisonRequest", request, "", error))
        return nullptr;
    g_autoptr(Comparison) comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .request = json_deep_copy(request),
        .strategies = json_array(),
        .run_count = json_get_integer(request, "runs", 5),
        .budget = json_get_integer(request, "nodes", 0),
        .random_seed = json_get_integer(request, "random_seed", 1),
        .is_blind = json_get_boolean(request, "blind", false),
        .measures_centrality = json_get_boolean(request, "centrality", true),
        .seeds = json_array(),
        .notes = json_array(),
        .is_exact = true,
    };
    return read_strategies(comparison, error) ? g_steal_pointer(&comparison) : nullptr;
}

static size_t count_trials(const struct comparison *comparison)
{
    return json_array_size(comparison->strategies) * comparison->run_count;
}

void comparison_free(struct comparison *comparison)
{
    if (!comparison)
        return;
    for (size_t i = 0; comparison->trials && i < count_trials(comparison); i++)
        g_free(comparison->trials[i].order);
    g_free(comparison->trials);
    g_free(comparison->column_name);
    g_free(comparison->class_name);
    g_free(comparison->targets);
    dataset_unref(comparison->dataset);
    json_decref(comparison->request);
    json_decref(comparison->strategies);
    json_decref(comparison->seeds);
    json_decref(comparison->notes);
    g_free(comparison);
}

/* Sets `targets`, and returns the specification of a judge that recognizes them. */
static json_t *find_targets(struct comparison *comparison, GError **error)
{
    const struct dataset *dataset = comparison->dataset;
    const char *class_name = json_get_string(comparison->request, "class");
    int column = lookup_class_column(dataset, json_get_string(comparison->request, "column"), error);
    if (column < 0)
        return nullptr;
    comparison->column_name = g_strdup(dataset->columns->pdata[column]);
    comparison->class_name = g_strdup(class_name ? class_name : "target");
    if (!(comparison->targets = lookup_class_members(dataset, column, comparison->class_name, error))) {
        if (!class_name)
            g_prefix_error(error, "class is required, since ");
        return nullptr;
    }
    for (node_t node = 0; node < dataset->node_count; node++)
        comparison->target_count += comparison->targets[node];
    return json_pack("{ss ss ss}", "type", "field", "field", comparison->column_name, "equals", comparison->class_name);
}

static bool set_sample_sizes(struct comparison *comparison, GError **error)
{
    uint32_t count = comparison->dataset->node_count, quarter = (count + 3) / 4, half = (count + 1) / 2;
    comparison->budget = MIN(comparison->budget ? comparison->budget : half, count);
    if (comparison->budget * count_trials(comparison) > COMPARISON_MAX_STEPS)
        return error_set(error, ERROR_TOO_LARGE,
                         "%zu runs of %" PRId64 " nodes are too many: a comparison may make at most %d fetches",
                         count_trials(comparison), comparison->budget, COMPARISON_MAX_STEPS);
    comparison->sample_sizes[0] = MIN(quarter, comparison->budget);
    comparison->sample_sizes[1] = MIN(half, comparison->budget);
    comparison->sample_count = 1 + (comparison->sample_sizes[1] > comparison->sample_sizes[0]);
    return true;
}

/* The targets of the component that has the most. A run seeded elsewhere would end early with any strategy. */
static GArray *list_main_component_targets(const struct comparison *comparison)
{
    uint32_t count = comparison->dataset->node_count;
    g_autoptr(Sparse) links = sparse_new_adjacency(comparison->dataset, DIRECTION_BOTH);
    g_autofree node_t *components = g_new(node_t, count);
    g_autofree uint32_t *targets = g_new0(uint32_t, count);
    g_free(sparse_order_breadth_first(links, components));
    node_t best = 0;
    for (node_t node = 0; node < count; node++)
        if (comparison->targets[node] && ++targets[components[node]] > targets[best])
            best = components[node];
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(node_t));
    for (node_t node = 0; node < count; node++)
        if (comparison->targets[node] && components[node] == best)
            g_array_append_val(nodes, node);
    return nodes;
}

static node_t draw_neighbor(const struct dataset *dataset, node_t node, struct rng *rng)
{
    uint32_t degree = dataset_get_degree(dataset, node);
    return degree ? dataset->neighbors[dataset->offsets[node] + rng_draw_below(rng, degree)] : node;
}

/* Three connected nodes of which two are targets, as in the paper; or one target if none are found. */
static json_t *draw_seeds(const struct comparison *comparison, const GArray *candidates, struct rng *rng)
{
    const struct dataset *dataset = comparison->dataset;
    node_t first = NO_NODE;
    for (int attempt = 0; attempt < SEED_ATTEMPTS; attempt++) {
        first = g_array_index(candidates, node_t, rng_draw_below(rng, candidates->len));
        node_t second = draw_neighbor(dataset, first, rng);
        node_t third = draw_neighbor(dataset, rng_draw_below(rng, 2) ? first : second, rng);
        if (third != first && comparison->targets[second] != comparison->targets[third])
            return json_pack("[sss]", dataset_get_id(dataset, first), dataset_get_id(dataset, second),
                             dataset_get_id(dataset, third));
    }
    return json_pack("[s]", dataset_get_id(dataset, first));
}

static bool choose_seeds(struct comparison *comparison, GError **error)
{
    json_t *requested_seeds = json_object_get(comparison->request, "seeds"), *id;
    size_t index;
    json_array_foreach (requested_seeds, index, id)
        if (lookup_node(comparison->dataset, json_string_value(id), error) == NO_NODE)
            return false;
    g_autoptr(GArray) candidates = list_main_component_targets(comparison);
    struct rng rng = {rng_mix_bits(comparison->random_seed)};
    for (int64_t run = 0; run < comparison->run_count; run++)
        json_array_append_new(comparison->seeds, json_array_size(requested_seeds)
                                                     ? json_incref(requested_seeds)
                                                     : draw_seeds(comparison, candidates, &rng));
    return true;
}

static void measure_sample(const struct comparison *comparison, struct trial *trial, uint32_t sample,
                           const double *visits)
{
    double *measures = trial->measures[sample], found_count = 0;
    for (int i = 0; i < SAMPLE_MEASURES; i++)
        measures[i] = NAN;
    uint32_t size = MIN(trial->step_count, comparison->sample_sizes[sample]);
    for (uint32_t i = 0; i < size; i++)
        found_count += comparison->targets[trial->order[i]];
    struct bias bias = sample_measure_bias(comparison->dataset, trial->order, size, visits);
    measures[SAMPLE_RECALL] = found_count / comparison->target_count;
    measures[SAMPLE_MEAN_DEGREE] = bias.mean_degree;
    measures[SAMPLE_DEGREE_DISTANCE] = bias.distance;
}

static bool run_crawler(const struct comparison *comparison, const json_t *settings, struct trial *trial,
                        struct stage stage, GError **error)
{
    g_autoptr(GraphCrawl) crawl =
        graph_crawl_open(comparison->dataset, settings, comparison->is_blind, comparison->budget, error);
    trial->order = g_new(node_t, comparison->budget);
    for (uint32_t sample = 0; sample <= comparison->sample_count; sample++) {
        bool is_last = sample == comparison->sample_count;
        if (!crawl ||
            !graph_crawl_run(crawl, is_last ? comparison->budget : comparison->sample_sizes[sample], stage, error))
            return false;
        for (; trial->step_count < engine_get_network(crawl)->step_count; trial->step_count++)
            trial->order[trial->step_count] = graph_crawl_get_node(crawl, trial->step_count);
        g_autofree double *visits = is_last ? nullptr : graph_crawl_get_visits(crawl);
        if (!is_last)
            measure_sample(comparison, trial, sample, visits);
    }
    return true;
}

/* A smaller sample is a prefix of the full one. It is drawn separately only for a walk's visit counts at that size. */
static bool run_sampler(const struct comparison *comparison, const json_t *settings, struct trial *trial,
                        struct stage stage, GError **error)
{
    g_autoptr(json_t) options = json_copy(json_object_get(settings, "strategy"));
    const struct method *method = method_find(json_get_string(options, "type"), nullptr);
    json_object_del(options, "type");
    json_object_set(options, "random_seed", json_object_get(settings, "random_seed"));
    json_object_set_new(options, "nodes", json_integer(comparison->budget));
    g_autoptr(Analysis) full_sample = analysis_new(method, options, error);
    if (!full_sample || !analysis_run(full_sample, comparison->dataset, stage, error))
        return false;
    trial->order = g_steal_pointer(&full_sample->rows);
    trial->step_count = full_sample->row_count;
    for (uint32_t sample = 0; sample < comparison->sample_count; sample++) {
        json_object_set_new(options, "nodes", json_integer(comparison->sample_sizes[sample]));
        g_autoptr(Analysis) partial_sample =
            full_sample->extra_values ? analysis_new(method, options, nullptr) : nullptr;
        if (partial_sample && !analysis_run(partial_sample, comparison->dataset, stage, error))
            return false;
        measure_sample(comparison, trial, sample, partial_sample ? partial_sample->extra_values : nullptr);
    }
    return true;
}

/* Iterates over strategies within each run, so that an invalid strategy option is reported early. */
static bool run_trials(struct comparison *comparison, json_t *judge, struct stage stage, GError **error)
{
    size_t strategies = json_array_size(comparison->strategies), total = count_trials(comparison);
    comparison->trials = g_new0(struct trial, total);
    for (size_t i = 0; i < total; i++) {
        size_t run = i / strategies;
        json_t *strategy = json_array_get(comparison->strategies, i % strategies);
        g_autoptr(json_t) settings =
            json_pack("{sO sO sO sI sO*}", "strategy", strategy, "judge", judge, "seeds",
                      json_array_get(comparison->seeds, run), "random_seed", comparison->random_seed + (json_int_t)run,
                      "features", json_object_get(comparison->request, "features"));
        struct trial *trial = &comparison->trials[i % strategies * comparison->run_count + run];
        if (!(needs_whole_graph(strategy) ? run_sampler : run_crawler)(
                comparison, settings, trial, stage_get_slice(stage, (double)i, (double)total), error))
            return false;
    }
    return true;
}

static void measure_top_coverage(struct comparison *comparison, const node_t *ranking, bool targets_only,
                                 enum sample_measure measure)
{
    uint32_t count = comparison->dataset->node_count, top_count = 0;
    g_autofree bool *is_top = g_new0(bool, count);
    for (uint32_t i = 0; i < count && top_count < TOP_NODES; i++) {
        is_top[ranking[i]] = !targets_only || comparison->targets[ranking[i]];
        top_count += is_top[ranking[i]];
    }
    for (struct trial *trial = comparison->trials; trial < comparison->trials + count_trials(comparison); trial++) {
        for (uint32_t sample = 0, step = 0, covered_count = 0; sample < comparison->sample_count; sample++) {
            for (; step < MIN(trial->step_count, comparison->sample_sizes[sample]); step++)
                covered_count += is_top[trial->order[step]];
            trial->measures[sample][measure] = (double)covered_count / top_count;
        }
    }
}

static bool measure_centrality(struct comparison *comparison, struct stage stage, GError **error)
{
    uint32_t count = comparison->dataset->node_count;
    struct path_options options = {.sampled = count > PATHS_EXACT_MAX_NODES, .random_seed = comparison->random_seed};
    comparison->is_exact = !options.sampled;
    if (options.sampled)
        json_array_append_new(
            comparison->notes,
            json_sprintf(
                "The top nodes were estimated from the paths of %d random nodes, as the graph has more than %d.",
                PATHS_SAMPLED_SOURCES, PATHS_EXACT_MAX_NODES));
    for (int closeness = 0; closeness < 2; closeness++) {
        g_autofree double *scores =
            closeness ? paths_compute_closeness(comparison->dataset, options, stage_get_part(stage, 0.9, 1), error)
                      : paths_compute_betweenness(comparison->dataset, options, stage_get_part(stage, 0, 0.9), error);
        if (!scores)
            return false;
        g_autofree node_t *ranking = order_sort_by_score(scores, count, true);
        measure_top_coverage(comparison, ranking, false, closeness ? SAMPLE_CLOSENESS : SAMPLE_BETWEENNESS);
        measure_top_coverage(comparison, ranking, true,
                             closeness ? SAMPLE_TARGET_CLOSENESS : SAMPLE_TARGET_BETWEENNESS);
    }
    return true;
}

static void add_short_run_note(struct comparison *comparison)
{
    size_t short_run_count = 0;
    for (size_t i = 0; i < count_trials(comparison); i++)
        short_run_count += comparison->trials[i].step_count < comparison->budget;
    if (short_run_count)
        json_array_append_new(
            comparison->notes,
            json_sprintf("%zu of the %zu runs fetched every node that is reachable from their seeds, and ended early.",
                         short_run_count, count_trials(comparison)));
}

bool comparison_run(struct comparison *comparison, const struct dataset *dataset, struct stage stage, GError **error)
{
    comparison->dataset = dataset_ref(dataset);
    g_autoptr(json_t) judge = find_targets(comparison, error);
    double crawl_share = comparison->measures_centrality ? 0.7 : 1;
    if (!judge || !set_sample_sizes(comparison, error) || !choose_seeds(comparison, error) ||
        !run_trials(comparison, judge, stage_get_part(stage, 0, crawl_share), error))
        return false;
    add_short_run_note(comparison);
    return (!comparison->measures_centrality ||
            measure_centrality(comparison, stage_get_part(stage, crawl_share, 1), error)) &&
           stage_report(stage, 1, error);
}
