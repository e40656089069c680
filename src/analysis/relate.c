/* Proximity methods: the expected steps of a random walk to a node, from it, and both ways. */
#include "analysis/relate.h"

#include "analysis/analysis.h"
#include "analysis/order.h"
#include "analysis/resistance.h"
#include "analysis/solver.h"

enum measure { MEASURE_HITTING, MEASURE_COMMUTE, MEASURE_RETURN };
constexpr int COMMUTE_EXACT_MAX_NODES = 3000;
constexpr int REFINED_NODES = 128;
constexpr int REFINED_NODES_LARGE = 16;
constexpr int LARGE_GRAPH_NODES = 200000;
static const char *const measure_names[] = {"hitting-time", "commute-time", "return-time", nullptr};

double *compute_hitting_times(const struct sparse *outgoing, const struct sparse *incoming, const bool *goals,
                              struct stage stage, GError **error)
{
    uint32_t count = outgoing->row_count;
    g_autofree bool *may_not_arrive = g_memdup2(goals, count * sizeof *goals);
    sparse_mark_reachable(incoming, may_not_arrive, nullptr);
    for (node_t node = 0; node < count; node++)
        may_not_arrive[node] = !may_not_arrive[node];
    sparse_mark_reachable(incoming, may_not_arrive, goals);

    g_autofree double *diagonal = sparse_sum_rows(outgoing), *times = g_new(double, count);
    for (node_t node = 0; node < count; node++)
        times[node] = diagonal[node] = goals[node] || may_not_arrive[node] ? 0 : diagonal[node];
    if (!system_solve(&(struct walk_system){outgoing, diagonal, outgoing == incoming, 1e-10}, times, stage, error))
        return nullptr;
    for (node_t node = 0; node < count; node++)
        if (may_not_arrive[node])
            times[node] = INFINITY;
    return g_steal_pointer(&times);
}

/* Commute time is effective resistance times volume. Return time is commute time minus hitting time. */
static void score_commutes(struct analysis *analysis, const struct resistance *resistance,
                           const double *times_to_origin, enum measure measure)
{
    for (node_t node = 0; node < analysis->dataset->node_count; node++) {
        double return_time = isinf(times_to_origin[node])
                                 ? INFINITY
                                 : MAX(resistance_get_volume(resistance) * resistance_get_value(resistance, node) -
                                           times_to_origin[node],
                                       1);
        analysis->scores[node] = times_to_origin[node] == 0   ? 0
                                 : measure == MEASURE_COMMUTE ? times_to_origin[node] + return_time
                                                              : return_time;
    }
}

/* Computes exact resistances for the `max_count` lowest-scoring nodes that are not excluded. */
static bool refine_nearest(struct analysis *analysis, struct resistance *resistance, const bool *excluded,
                           uint32_t max_count, struct stage stage, GError **error)
{
    uint32_t count = 0, node_count = analysis->dataset->node_count;
    g_autofree node_t *nodes = order_sort_by_score(analysis->scores, node_count, false);
    for (uint32_t i = 0; i < node_count && count < max_count && isfinite(analysis->scores[nodes[i]]); i++)
        if (!excluded[nodes[i]])
            nodes[count++] = nodes[i];
    return resistance_solve(resistance, nodes, count, stage, error);
}

static bool measure_commutes(struct analysis *analysis, node_t origin, const double *times_to_origin,
                             enum measure measure, const bool *excluded, GError **error)
{
    uint32_t count = analysis->dataset->node_count, candidate_count = 0;
    g_autoptr(Resistance) resistance =
        resistance_new(analysis->dataset, origin, stage_get_part(analysis->stage, 0.02, 0.04), error);
    if (!resistance)
        return false;
    for (node_t node = 0; node < count; node++)
        candidate_count += !excluded[node] && isfinite(times_to_origin[node]);
    double limit = options_get_number(analysis->options, "exact_up_to");
    uint32_t refined_count = count > LARGE_GRAPH_NODES ? REFINED_NODES_LARGE : REFINED_NODES;
    analysis->is_exact = count <= limit || candidate_count <= refined_count;
    if (!analysis->is_exact) {
        uint64_t seed = (uint64_t)options_get_number(analysis->options, "random_seed");
        if (!resistance_estimate(resistance, 2 * refined_count, seed, stage_get_part(analysis->stage, 0.04, 0.7),
                                 error))
            return false;
        analysis_add_note(
            analysis,
            "Estimated from %u random projections, as the graph has more than %.0f nodes; the %u that seemed "
            "nearest are exact.",
            2 * refined_count, limit, refined_count);
    }
    analysis->scores = g_new(double, count);
    score_commutes(analysis, resistance, times_to_origin, measure);
    struct stage refine_stage = stage_get_part(analysis->stage, analysis->is_exact ? 0.04 : 0.7, 1);
    if (!refine_nearest(analysis, resistance, excluded, analysis->is_exact ? count : refined_count, refine_stage,
                        error))
        return false;
    score_commutes(analysis, resistance, times_to_origin, measure);
    return true;
}

/* `excluded` marks the nodes that get no row, and may be null. */
static bool compute_proximity(struct analysis *analysis, enum measure measure, const bool *excluded, GError **error)
{
    g_autofree bool *goals = nullptr;
    if (!analysis_select_nodes(analysis, &goals, error))
        return false;
    if (!goals)
        return error_set(error, ERROR_INVALID, "%s needs the option node or class", analysis->method->name);
    struct stage stage = measure == MEASURE_HITTING ? analysis->stage : stage_get_part(analysis->stage, 0, 0.02);
    bool directed = options_get_flag(analysis->options, "directed");
    g_autoptr(Sparse) outgoing = sparse_new_adjacency(analysis->dataset, directed ? DIRECTION_OUT : DIRECTION_BOTH);
    g_autoptr(Sparse) incoming = directed ? sparse_transpose(outgoing) : nullptr;
    g_autofree double *times_to_origin =
        compute_hitting_times(outgoing, directed ? incoming : outgoing, goals, stage, error);
    if (!times_to_origin)
        return false;
    node_t origin = 0;
    while (!goals[origin])
        origin++;
    if (measure == MEASURE_HITTING)
        analysis->scores = g_steal_pointer(&times_to_origin);
    else if (!measure_commutes(analysis, origin, times_to_origin, measure, excluded ? excluded : goals, error))
        return false;
    analysis_sort_rows(analysis, false, excluded);
    return true;
}

static bool run_hitting_time(struct analysis *analysis, GError **error)
{
    return compute_proximity(analysis, MEASURE_HITTING, nullptr, error);
}

static bool run_commute_time(struct analysis *analysis, GError **error)
{
    return compute_proximity(analysis, MEASURE_COMMUTE, nullptr, error);
}

static bool run_return_time(struct analysis *analysis, GError **error)
{
    if (json_object_get(analysis->options, "node"))
        return compute_proximity(analysis, MEASURE_RETURN, nullptr, error);

    /* Kac's formula: the volume of the node's component divided by its degree. */
    uint32_t count = analysis->dataset->node_count;
    g_autoptr(Sparse) links = sparse_new_adjacency(analysis->dataset, DIRECTION_BOTH);
    g_autofree node_t *components = g_new(node_t, count);
    g_free(sparse_order_breadth_first(links, components));
    g_autofree double *volumes = g_new0(double, count);
    for (node_t node = 0; node < count; node++)
        volumes[components[node]] += sparse_get_row_length(links, node);
    analysis->scores = g_new(double, count);
    for (node_t node = 0; node < count; node++)
        analysis->scores[node] = sparse_get_row_length(links, node)
                                     ? volumes[components[node]] / sparse_get_row_length(links, node)
                                     : INFINITY;
    analysis_sort_rows(analysis, false, nullptr);
    return true;
}

static bool run_recommend(struct analysis *analysis, GError **error)
{
    const struct dataset *dataset = analysis->dataset;
    node_t origin =
        lookup_node(dataset, json_string_value(json_array_get(json_object_get(analysis->options, "node"), 0)), error);
    if (origin == NO_NODE)
        return false;
    const char *type = json_get_string(analysis->options, "type");
    g_autofree bool *excluded = nullptr;
    if (type) {
        bool has_type_column =
            !json_get_string(analysis->options, "column") && dataset_find_column(dataset, "type") >= 0;
        int column =
            has_type_column ? dataset_find_column(dataset, "type") : analysis_find_class_column(analysis, error);
        excluded = column < 0 ? nullptr : lookup_class_members(dataset, column, type, error);
        if (!excluded)
            return false;
        for (node_t node = 0; node < dataset->node_count; node++)
            excluded[node] = !excluded[node];
    } else {
        excluded = g_new0(bool, dataset->node_count);
    }
    excluded[origin] = true;
    for (size_t i = dataset->offsets[origin]; i < dataset->offsets[origin + 1]; i++)
        excluded[dataset->neighbors[i]] = true;

    int measure = MEASURE_HITTING;
    if (!field_read_choice(analysis->options, "options", "measure", measure_names, &measure, error) ||
        !compute_proximity(analysis, measure, excluded, error))
        return false;
    while (analysis->row_count && isinf(analysis->scores[analysis->rows[analysis->row_count - 1]]))
        analysis->row_count--;
    return true;
}

static const struct method_option goal_nodes = {"node", OPTION_NODES, "The nodes to reach"};
static const struct method_option goal_class = {"class", OPTION_TEXT, "Reach any node of this class"};
static const struct method_option origin_node = {"node", OPTION_NODE, "The node to compare with", .required = true};
static const struct method_option start_node = {
    "node", OPTION_NODE, "The node to start from; without one, each node's steps back to itself"};
static const struct method_option exact_up_to = {
    "exact_up_to", OPTION_INTEGER, "Estimate on graphs of more nodes than this", COMMUTE_EXACT_MAX_NODES, 0,
    UINT32_MAX};
static const struct method_option recommended_type = {"type", OPTION_TEXT, "Recommend only nodes of this type"};
static const struct method_option type_column = {"column", OPTION_TEXT,
                                                 "The attribute that holds the types; by default type, label or class"};
static const struct method_option proximity_measure = {"measure", OPTION_CHOICE, "What to rank by",
                                                       .choices = measure_names};

const struct method method_hitting_time = {"hitting-time",
                                           KIND_RELATE,
                                           "The steps of a random walk from each node to the chosen ones.",
                                           run_hitting_time,
                                           {&goal_nodes, &goal_class, &option_column, &option_directed}};
const struct method method_commute_time = {"commute-time",
                                           KIND_RELATE,
                                           "The steps of a random walk from each node to the chosen one and back.",
                                           run_commute_time,
                                           {&origin_node, &exact_up_to, &option_random_seed}};
const struct method method_return_time = {"return-time",
                                          KIND_RELATE,
                                          "The steps of a random walk from the chosen node back to each node.",
                                          run_return_time,
                                          {&start_node, &exact_up_to, &option_random_seed}};
const struct method method_recommend = {
    "recommend",
    KIND_RELATE,
    "Nodes near the chosen one that it has no link to yet (Fouss).",
    run_recommend,
    {&origin_node, &recommended_type, &type_column, &proximity_measure, &exact_up_to, &option_random_seed}};
