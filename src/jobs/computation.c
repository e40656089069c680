#include "jobs/computation.h"

#include "analysis/results.h"
#include "analysis/serialization.h"
#include "store/crawled_graph.h"

/* The share of the progress that reading a session takes. */
constexpr double LOADING_SHARE = 0.1;

const char *const job_kind_names[] = {"analysis", "comparison", nullptr};

static struct analysis *create_analysis(const json_t *request, GError **error)
{
    const struct method *method = method_find(json_get_string(request, "method"), error);
    struct analysis *analysis = method ? analysis_new(method, json_object_get(request, "options"), error) : nullptr;
    if (analysis)
        analysis->describes_clusters = true;
    return analysis;
}

struct computation *computation_new(enum job_kind kind, const json_t *request, GError **error)
{
    g_autoptr(Computation) computation = g_new0(struct computation, 1);
    if (kind == JOB_ANALYSIS)
        computation->analysis = create_analysis(request, error);
    else
        computation->comparison = comparison_new(request, error);
    return computation->analysis || computation->comparison ? g_steal_pointer(&computation) : nullptr;
}

struct computation *computation_ref(struct computation *computation)
{
    reference_count_increment(&computation->references);
    return computation;
}

void computation_unref(struct computation *computation)
{
    if (!computation || !reference_count_decrement(&computation->references))
        return;
    analysis_free(computation->analysis);
    comparison_free(computation->comparison);
    g_free(computation);
}

int64_t job_request_get_id(const json_t *request, const char *key)
{
    g_autofree char *id = json_scalar_to_text(json_object_get(request, key));
    return parse_row_id(id);
}

json_t *computation_run(struct computation *computation, const json_t *request,
                        const struct job_environment *environment, struct progress *progress, GError **error)
{
    struct analysis *analysis = computation->analysis;
    struct comparison *comparison = computation->comparison;
    struct stage stage = {progress, 0, 1};
    g_autofree char *graph_id = json_scalar_to_text(json_object_get(request, "graph"));
    g_autofree char *session_id = json_scalar_to_text(json_object_get(request, "session"));
    bool is_classifier = analysis && analysis->method->kind == KIND_CLASSIFY;
    g_autoptr(Dataset) dataset = nullptr;
    if (graph_id) {
        dataset = graph_cache_load(environment->graphs, graph_id, error);
    } else {
        bool with_frontier = analysis && json_get_boolean(request, "frontier", is_classifier);
        dataset = store_load_crawled_graph(environment->store, parse_row_id(session_id), with_frontier,
                                           analysis ? analysis->notes : comparison->notes,
                                           stage_get_part(stage, 0, LOADING_SHARE), error);
        stage.from = LOADING_SHARE;
    }
    if (!dataset || (session_id && is_classifier &&
                     !environment->read_model(environment->data, session_id, analysis, dataset, error)))
        return nullptr;
    if (analysis)
        return analysis_run(analysis, dataset, stage, error) ? analysis_get_result(analysis) : nullptr;
    return comparison_run(comparison, dataset, stage, error) ? comparison_get_result(comparison) : nullptr;
}

GBytes *computation_serialize(const struct computation *computation)
{
    return computation->analysis ? analysis_serialize(computation->analysis)
                                 : comparison_serialize(computation->comparison);
}

struct computation *computation_deserialize(enum job_kind kind, GBytes *bytes)
{
    struct computation *computation = g_new0(struct computation, 1);
    if (kind == JOB_ANALYSIS)
        computation->analysis = analysis_deserialize(bytes);
    else
        computation->comparison = comparison_deserialize(bytes);
    return computation;
}
