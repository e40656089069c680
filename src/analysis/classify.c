/* Semi-supervised classification: predicts the classes of unlabelled nodes from the labelled ones. */
#include "analysis/analysis.h"
#include "analysis/isotonic.h"
#include "analysis/order.h"
#include "analysis/solver.h"
#include "graph/idmap.h"

constexpr int MAX_CLASSES = 1000;
constexpr int MAX_WALK_CELLS = 20000000;
constexpr int MAX_EM_ITERATIONS = 30;

/* The first two classes when a session's labels are predicted. */
enum { CLASS_TARGET, CLASS_OTHER };

typedef struct classifier {
    struct analysis *analysis;
    uint32_t count, class_count;
    uint32_t *true_classes; /* each node's class or NO_GROUP, including hidden ones */
    double *shares;         /* of each class among the training labels */
    double *totals;         /* per node, the sum of the scores merged so far */
    struct sparse *links, *incoming;
    bool predicts_session_labels;
} Classifier;

static void classifier_clear(struct classifier *classifier)
{
    g_free(classifier->true_classes);
    g_free(classifier->shares);
    g_free(classifier->totals);
    sparse_free(classifier->links);
    sparse_free(classifier->incoming);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Classifier, classifier_clear)

static bool read_true_classes(struct classifier *classifier, GError **error)
{
    struct analysis *analysis = classifier->analysis;
    const char *selected_class = json_get_string(analysis->options, "class");
    int column = analysis_find_class_column(analysis, error);
    g_autofree bool *members = column >= 0 && selected_class
                                   ? lookup_class_members(analysis->dataset, column, selected_class, error)
                                   : nullptr;
    if (column < 0 || (selected_class && !members))
        return false;
    struct idmap *names = idmap_new();
    classifier->predicts_session_labels =
        analysis->model_probabilities && column == dataset_find_column(analysis->dataset, LABEL_COLUMN);
    if (classifier->predicts_session_labels) {
        const char *target_name = g_strcmp0(selected_class, "other") == 0 ? "not other" : "target";
        idmap_add(names, target_name, strlen(target_name));
        idmap_add(names, "other", strlen("other"));
    }
    bool has_multiple_classes = false;
    for (node_t node = 0; node < classifier->count; node++) {
        const char *cell = dataset_get_cell(analysis->dataset, node, column);
        if (cell && selected_class)
            cell = members[node] ? selected_class : g_str_equal(selected_class, "other") ? "not other" : "other";
        size_t length = cell ? strcspn(cell, "|") : 0;
        has_multiple_classes |= cell && cell[length];
        classifier->true_classes[node] = length ? idmap_add(names, cell, length) : NO_GROUP;
    }
    classifier->class_count = idmap_get_count(names);
    for (uint32_t i = 0; i < MIN(classifier->class_count, MAX_CLASSES); i++)
        g_ptr_array_add(analysis->classes, g_strdup(idmap_get_name(names, i)));
    idmap_free(names);
    if (has_multiple_classes)
        analysis_add_note(analysis,
                          "Nodes of several classes count as their first; the option class tests for any one.");
    const char *name = analysis->dataset->columns->pdata[column];
    if (classifier->class_count > MAX_CLASSES)
        return error_set(error, ERROR_TOO_LARGE, "the column %s has %u classes; at most %d are allowed", name,
                         classifier->class_count, MAX_CLASSES);
    return classifier->class_count || error_set(error, ERROR_INVALID, "no node has a %s yet to learn from", name);
}

/* Marks all labels but the share `hide` as given, and at least one of each class. */
static void select_training_labels(struct classifier *classifier)
{
    struct analysis *analysis = classifier->analysis;
    g_autofree double *sizes = g_new0(double, classifier->class_count);
    for (node_t node = 0; node < classifier->count; node++)
        if (classifier->true_classes[node] != NO_GROUP)
            sizes[classifier->true_classes[node]]++;
    struct rng rng = {(uint64_t)options_get_number(analysis->options, "random_seed")};
    g_autofree node_t *order = order_new_shuffled(classifier->count, &rng);
    double training_share = 1 - options_get_number(analysis->options, "hide"), given_count = 0;
    for (uint32_t i = 0; i < classifier->count; i++) {
        uint32_t class_index = classifier->true_classes[order[i]];
        if (class_index != NO_GROUP &&
            classifier->shares[class_index] < MAX(round(training_share * sizes[class_index]), 1)) {
            analysis->is_given[order[i]] = true;
            classifier->shares[class_index]++;
            given_count++;
        }
    }
    vector_scale(classifier->shares, 1 / MAX(given_count, 1), classifier->class_count);
    analysis_set_metric(analysis, "given", given_count);
    if (given_count == classifier->count)
        analysis_add_note(analysis,
                          "Every node has a class already. The option hide tests the method on a share of them.");
    else if (classifier->class_count == 1)
        analysis_add_note(analysis, "All the labels are of one class, so every prediction is that class.");
}

static bool classifier_init(struct classifier *classifier, struct analysis *analysis, GError **error)
{
    uint32_t count = analysis->dataset->node_count;
    bool directed = options_get_flag(analysis->options, "directed");
    *classifier =
        (struct classifier){analysis, count, .true_classes = g_new(uint32_t, count), .totals = g_new0(double, count)};
    classifier->links = sparse_new_adjacency(analysis->dataset, directed ? DIRECTION_OUT : DIRECTION_BOTH);
    classifier->incoming = sparse_new_adjacency(analysis->dataset, directed ? DIRECTION_IN : DIRECTION_BOTH);
    analysis->classes = g_ptr_array_new_with_free_func(g_free);
    analysis->is_given = g_new0(bool, count);
    analysis->scores = g_new0(double, count);
    analysis->groups = memset(g_new(uint32_t, count), 0xff, count * sizeof(uint32_t));
    if (!read_true_classes(classifier, error))
        return false;
    classifier->shares = g_new0(double, classifier->class_count);
    select_training_labels(classifier);
    return true;
}

/* Updates each node's best class with the `values` of one class. With the option `balance`, the values are first scaled
 * so that their sum is the class's share of the labels (Zhu's class mass normalization). */
static void merge_class_scores(struct classifier *classifier, uint32_t class_index, const double *values, size_t stride)
{
    struct analysis *analysis = classifier->analysis;
    double mass = 0;
    for (node_t node = 0; node < classifier->count; node++)
        mass += analysis->is_given[node] ? 0 : values[node * stride];
    double scale =
        options_get_flag(analysis->options, "balance") && mass > 0 ? classifier->shares[class_index] / mass : 1;
    for (node_t node = 0; node < classifier->count; node++) {
        double value = MAX(scale * values[node * stride], 0);
        classifier->totals[node] += value;
        if (value > analysis->scores[node]) {
            analysis->scores[node] = value;
            analysis->groups[node] = class_index;
        }
    }
}

static void set_target_probability(struct analysis *analysis, node_t node, double probability)
{
    analysis->groups[node] = isnan(probability) ? NO_GROUP : probability > 0.5 ? CLASS_TARGET : CLASS_OTHER;
    analysis->scores[node] = MAX(probability, 1 - probability);
}

static double get_target_probability(const struct analysis *analysis, node_t node)
{
    return analysis->groups[node] == CLASS_TARGET ? analysis->scores[node] : 1 - analysis->scores[node];
}

static bool has_model_probabilities(const struct analysis *analysis)
{
    for (node_t node = 0; analysis->model_probabilities && node < analysis->dataset->node_count; node++)
        if (!isnan(analysis->model_probabilities[node]))
            return true;
    return false;
}

/* A crawl fetches targets first, so its labels overstate their share of the frontier. This keeps the order of the
 * predictions, but replaces each by the session model's mean probability for nodes with a similar prediction. */
static void calibrate_predictions(struct classifier *classifier)
{
    struct analysis *analysis = classifier->analysis;
    g_autofree node_t *nodes = g_new(node_t, classifier->count);
    g_autofree double *predictions = g_new(double, classifier->count),
                      *probabilities = g_new(double, classifier->count);
    uint32_t count = 0;
    for (node_t node = 0; node < classifier->count; node++) {
        if (classifier->true_classes[node] != NO_GROUP)
            continue;
        nodes[count] = node;
        predictions[count] = analysis->groups[node] == NO_GROUP ? 0 : get_target_probability(analysis, node);
        probabilities[count++] = analysis->model_probabilities[node];
    }
    if (!isotonic_fit(predictions, probabilities, count)) {
        if (count)
            analysis_add_note(analysis,
                              "This session's strategy has no calibrated model. The scores follow the share of targets "
                              "among the fetched nodes, which is usually higher than among the rest.");
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        set_target_probability(analysis, nodes[i], probabilities[i]);
}

/* Sets the rows, with the most confident prediction first, and the metrics. */
static bool list_predictions(struct classifier *classifier)
{
    struct analysis *analysis = classifier->analysis;
    g_autofree double *sort_keys = g_new(double, classifier->count);
    g_autofree int *sizes = g_new0(int, classifier->class_count);
    double hidden_count = 0, correct_count = 0, expected_target_count = 0;
    for (node_t node = 0; node < classifier->count; node++) {
        uint32_t true_class = classifier->true_classes[node];
        if (analysis->is_given[node]) {
            analysis->groups[node] = true_class;
            analysis->scores[node] = 1;
        } else if (true_class != NO_GROUP) {
            hidden_count++;
            correct_count += analysis->groups[node] == true_class;
        } else if (analysis->groups[node] != NO_GROUP) {
            expected_target_count += get_target_probability(analysis, node);
        }
        sort_keys[node] = analysis->is_given[node]             ? -1
                          : analysis->groups[node] == NO_GROUP ? 0
                                                               : analysis->scores[node];
        if (analysis->groups[node] != NO_GROUP)
            sizes[analysis->groups[node]]++;
    }
    analysis->rows = order_sort_by_score(sort_keys, classifier->count, true);
    analysis->row_count = classifier->count;
    for (uint32_t class_index = 0; class_index < classifier->class_count; class_index++)
        json_array_append_new(analysis->group_descriptions,
                              json_pack("{si ss si}", "group", (int)class_index, "name",
                                        analysis->classes->pdata[class_index], "size", sizes[class_index]));
    if (hidden_count > 0)
        analysis_set_metric(analysis, "accuracy", correct_count / hidden_count);
    if (classifier->predicts_session_labels && has_model_probabilities(analysis))
        analysis_set_metric(analysis, "expected_targets", expected_target_count);
    return true;
}

static bool finish_classification(struct classifier *classifier)
{
    struct analysis *analysis = classifier->analysis;
    for (node_t node = 0; node < classifier->count; node++)
        analysis->scores[node] =
            analysis->groups[node] == NO_GROUP ? NAN : analysis->scores[node] / classifier->totals[node];
    if (classifier->predicts_session_labels)
        calibrate_predictions(classifier);
    return list_predictions(classifier);
}

static bool run_model(struct analysis *analysis, GError **error)
{
    if (!analysis->model_probabilities)
        return error_set(error, ERROR_INVALID,
                         "the method model needs a session; on a graph, use harmonic or markov-walk");
    g_auto(Classifier) classifier = {};
    if (!classifier_init(&classifier, analysis, error))
        return false;
    if (!has_model_probabilities(analysis) && memchr(analysis->is_given, false, classifier.count))
        return error_set(
            error, ERROR_INVALID,
            "the session's strategy has no probabilities for the unlabelled nodes; use harmonic or markov-walk");
    for (node_t node = 0; node < classifier.count; node++)
        set_target_probability(analysis, node, analysis->model_probabilities[node]);
    return list_predictions(&classifier);
}

static void fill_boundary(void *data, uint32_t class_index, double *b)
{
    const struct classifier *classifier = data;
    const struct sparse *incoming = classifier->incoming;
    for (node_t node = 0; node < classifier->count; node++)
        if (classifier->analysis->is_given[node] && classifier->true_classes[node] == class_index)
            for (size_t i = incoming->row_starts[node]; i < incoming->row_starts[node + 1]; i++)
                b[incoming->indices[i]]++;
}

static void consume_probabilities(void *data, uint32_t class_index, const double *x)
{
    merge_class_scores(data, class_index, x, 1);
}

/* Zhu, Ghahramani and Lafferty: the probability that the first labelled node that a walk reaches has the class. */
static bool run_harmonic(struct analysis *analysis, GError **error)
{
    g_auto(Classifier) classifier = {};
    if (!classifier_init(&classifier, analysis, error))
        return false;
    g_autofree bool *reaches_label = g_memdup2(analysis->is_given, classifier.count * sizeof(bool));
    sparse_mark_reachable(classifier.incoming, reaches_label, nullptr);
    g_autofree double *diagonal = sparse_sum_rows(classifier.links);
    for (node_t node = 0; node < classifier.count; node++)
        diagonal[node] *= reaches_label[node] && !analysis->is_given[node];
    struct walk_system system = {classifier.links, diagonal, !options_get_flag(analysis->options, "directed"), 1e-9};
    struct right_hand_sides sides = {classifier.class_count, &classifier, fill_boundary, consume_probabilities};
    return system_solve_many(&system, &sides, analysis->stage, error) && finish_classification(&classifier);
}

/* Szummer and Jaakkola: P(class | k) is the sum over i of Q(class | i) P(i | k), where P(i | k) is the probability that
 * a walk that ends at k started at i. Each node has a loop. */
struct markov_walk {
    const struct sparse *links;
    int steps;
    double *scratch;
};

/* Multiplies by the transition matrix `steps` times, or with `forward` by its transpose. */
static void apply_walk(const struct markov_walk *markov_walk, size_t width, double *values, bool forward)
{
    const struct sparse *links = markov_walk->links;
    for (int step = 0; step < markov_walk->steps; step++) {
        for (size_t node = 0; forward && node < links->row_count; node++)
            vector_scale(values + node * width, 1.0 / (sparse_get_row_length(links, node) + 1), width);
        sparse_multiply(links, width, values, markov_walk->scratch);
        for (size_t node = 0; node < links->row_count; node++) {
            double scale = forward ? 1 : 1.0 / (sparse_get_row_length(links, node) + 1);
            for (size_t i = node * width; i < (node + 1) * width; i++)
                values[i] = (values[i] + markov_walk->scratch[i]) * scale;
        }
    }
}

/* One EM iteration. On entry, `values` is Q after a forward walk. Returns the largest change of Q. */
static double run_em_iteration(const struct classifier *classifier, const struct markov_walk *markov_walk, double *q,
                               double *values)
{
    size_t width = classifier->class_count;
    for (size_t node = 0; node < classifier->count; node++)
        for (size_t class_index = 0, i = node * width; class_index < width; class_index++, i++)
            values[i] =
                classifier->analysis->is_given[node] && classifier->true_classes[node] == class_index && values[i] > 0
                    ? 1 / values[i]
                    : 0;
    apply_walk(markov_walk, width, values, false);
    double change = 0;
    for (size_t node = 0; node < classifier->count; node++) {
        double *node_q = q + node * width, *support = values + node * width, total = vector_dot(node_q, support, width);
        for (size_t class_index = 0; class_index < width; class_index++) {
            /* Q is 0 at a node that reaches no label. */
            double next = total > 0 ? node_q[class_index] * support[class_index] / total : 0;
            change = MAX(change, fabs(next - node_q[class_index]));
            node_q[class_index] = next > 1e-100 ? next : 0; /* subnormal numbers are slow */
        }
    }
    return change;
}

static bool run_markov_walk(struct analysis *analysis, GError **error)
{
    g_auto(Classifier) classifier = {};
    if (!classifier_init(&classifier, analysis, error))
        return false;
    size_t width = classifier.class_count, size = width * classifier.count;
    if (size > MAX_WALK_CELLS)
        return error_set(error, ERROR_TOO_LARGE,
                         "%zu classes of %u nodes are too many for markov-walk: the product may be at most %d", width,
                         classifier.count, MAX_WALK_CELLS);
    g_autofree double *q = g_new(double, size), *values = g_new(double, size), *scratch = g_new(double, size);
    for (size_t i = 0; i < size; i++)
        q[i] = 1.0 / (double)width;
    struct markov_walk markov_walk = {classifier.links, (int)options_get_number(analysis->options, "steps"), scratch};
    double change = 1;
    for (int iteration = 0;; iteration++) {
        if (!stage_report(analysis->stage, (double)iteration / MAX_EM_ITERATIONS, error))
            return false;
        apply_walk(&markov_walk, width, memcpy(values, q, size * sizeof *q), true);
        if (iteration == MAX_EM_ITERATIONS || change < 1e-6)
            break;
        change = run_em_iteration(&classifier, &markov_walk, q, values);
    }
    for (size_t node = 0; node < classifier.count; node++) {
        double total = 0;
        for (size_t class_index = 0; class_index < width; class_index++)
            total += values[node * width + class_index];
        vector_scale(values + node * width, total > 0 ? 1 / total : 0, width);
    }
    for (uint32_t class_index = 0; class_index < width; class_index++)
        merge_class_scores(&classifier, class_index, values + class_index, width);
    return finish_classification(&classifier);
}

static const struct method_option single_class = {"class", OPTION_TEXT, "Distinguish only this class from all others"};
static const struct method_option hide = {
    "hide", OPTION_NUMBER, "Hide this share of the labels, and measure the accuracy on them", 0, 0, 1};
static const struct method_option balance = {
    "balance", OPTION_BOOLEAN, "Scale the classes to their shares of the labels; it helps when labels are few"};
static const struct method_option walk_steps = {"steps", OPTION_INTEGER, "The length of the walks", 8, 1, 100};

const struct method method_model = {
    "model", KIND_CLASSIFY, "The calibrated probabilities by which a session chooses what to fetch.", run_model};
const struct method method_harmonic = {
    "harmonic",
    KIND_CLASSIFY,
    "The class of the first label that a random walk meets (Zhu).",
    run_harmonic,
    {&option_column, &single_class, &hide, &balance, &option_directed, &option_random_seed}};
const struct method method_markov_walk = {
    "markov-walk",
    KIND_CLASSIFY,
    "The class of the nodes at which short walks to a node begin, fitted by EM (Szummer).",
    run_markov_walk,
    {&option_column, &single_class, &hide, &balance, &walk_steps, &option_random_seed}};
