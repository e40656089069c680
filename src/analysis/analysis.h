/* The table of analysis methods, and one run of a method on a dataset. */
#pragma once

#include <math.h>

#include "analysis/options.h"
#include "analysis/progress.h"
#include "graph/dataset.h"

/* The column of a session's dataset that holds "target" or "other". */
#define LABEL_COLUMN "label"
constexpr uint32_t NO_GROUP = UINT32_MAX;

struct engine;

enum method_kind { KIND_RANK, KIND_RELATE, KIND_SUGGEST, KIND_CLUSTER, KIND_CLASSIFY, KIND_SUMMARIZE, KIND_SAMPLE };

constexpr int METHOD_MAX_OPTIONS = 8;
constexpr int ANALYSIS_MAX_COLUMNS = 4;

/* The input and result of one run. An item is a node, or an element of `terms`. Arrays are indexed by item, and are
 * null if the method does not produce them. */
typedef struct analysis {
    const struct method *method;
    json_t *options; /* validated, with defaults */
    struct dataset *dataset;
    struct stage stage;
    bool describes_clusters;     /* whether to compute the clusters' keywords and summaries */
    double *model_probabilities; /* see analysis_read_model */

    uint32_t row_count;
    uint32_t *rows; /* items, best first */
    double *scores;
    uint32_t *groups;         /* a cluster number, an index into `classes`, or NO_GROUP */
    GPtrArray *classes;       /* class names */
    bool *is_given;           /* whether the class was an input */
    GPtrArray *terms;         /* item names, if the items are words */
    GPtrArray *sentences;     /* elements may be null */
    const char *extra_column; /* the column name of `extra_values` */
    double *extra_values;
    bool *sampled_links; /* by adjacency index; null if a sample has all links among its nodes */

    bool is_exact;
    json_t *notes, *metrics, *group_descriptions, *summary;
} Analysis;

struct method {
    const char *name;
    enum method_kind kind;
    const char *summary;
    bool (*run)(struct analysis *analysis, GError **error);
    const struct method_option *options[METHOD_MAX_OPTIONS + 1];
};

/* Null-terminated. */
const struct method *const *method_get_table(void);
[[nodiscard]] const struct method *method_find(const char *name, GError **error);
json_t *method_to_json(const struct method *method);
const char *method_kind_get_name(enum method_kind kind);

/* Validates `options`, which may be null. */
[[nodiscard]] struct analysis *analysis_new(const struct method *method, const json_t *options, GError **error);
/* Before analysis_run on a session's `dataset`: copies the probability of each unlabelled node from that session's
 * model, or NAN if the model has none. Classifiers are calibrated against these. */
void analysis_read_model(struct analysis *analysis, const struct dataset *dataset, const struct engine *engine);
/* Call at most once. Keeps a reference to `dataset`. Afterwards the analysis is immutable and thread-safe. */
[[nodiscard]] bool analysis_run(struct analysis *analysis, const struct dataset *dataset, struct stage stage,
                                GError **error);
void analysis_free(struct analysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)

/* For methods. */

/* Adds a sentence to the result's `notes`. */
void analysis_add_note(struct analysis *analysis, const char *format, ...) G_GNUC_PRINTF(2, 3);
void analysis_set_metric(struct analysis *analysis, const char *name, double value);
/* Sets `rows` to the nodes in order of `scores`, without those marked in `excluded`, which may be null. */
void analysis_sort_rows(struct analysis *analysis, bool highest_first, const bool *excluded);
/* Applies lookup_class_column to the option `column`. */
[[nodiscard]] int analysis_find_class_column(const struct analysis *analysis, GError **error);
/* Sets *selected to a new array that marks the nodes named by the options `node` and `class`, or to null if both are
 * absent. */
[[nodiscard]] bool analysis_select_nodes(const struct analysis *analysis, bool **selected, GError **error);

/* For methods and comparisons. */

/* If these fail, the error lists valid values. */
[[nodiscard]] node_t lookup_node(const struct dataset *dataset, const char *id, GError **error);
/* A null `name` selects a session's labels, or else `class`. Returns -1 on failure. */
[[nodiscard]] int lookup_class_column(const struct dataset *dataset, const char *name, GError **error);
/* Returns a new array that marks the nodes whose cell contains `value`. */
[[nodiscard]] bool *lookup_class_members(const struct dataset *dataset, int column, const char *value, GError **error);
