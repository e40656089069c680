/* /analyses and /comparisons. */
#include <inttypes.h>

#include "analysis/results.h"
#include "api/call.h"

constexpr uint32_t ROWS_PER_WRITE = 1000;
constexpr size_t MAX_LOOKUP_BODY_BYTES = 8 << 20;

static bool list_methods(struct call *call, GError **error)
{
    json_t *methods = json_array();
    for (const struct method *const *method = method_get_table(); *method; method++)
        json_array_append_new(methods, method_to_json(*method));
    return call_reply(call, 200, json_pack("{so}", "methods", methods));
}

static bool check_input_exists(const struct call *call, GError **error)
{
    g_autofree char *session_id = json_scalar_to_text(json_object_get(call->body, "session"));
    g_autofree char *graph_id = json_scalar_to_text(json_object_get(call->body, "graph"));
    if (!session_id == !graph_id)
        return error_set(error, ERROR_INVALID, "give the id of either a \"session\" or a \"graph\"");
    g_autoptr(Session) session =
        session_id ? session_registry_find(call->service->sessions, session_id, error) : nullptr;
    g_autoptr(Dataset) graph = graph_id ? graph_cache_load(call->service->graphs, graph_id, error) : nullptr;
    return session || graph;
}

static bool submit_job(struct call *call, enum job_kind kind, GError **error)
{
    g_autoptr(Job) job =
        check_input_exists(call, error) ? job_queue_submit(call->service->jobs, kind, call->body, error) : nullptr;
    return job && call_reply(call, 201, job_describe(job));
}

static bool create_analysis(struct call *call, GError **error)
{
    return submit_job(call, JOB_ANALYSIS, error);
}

static bool create_comparison(struct call *call, GError **error)
{
    return submit_job(call, JOB_COMPARISON, error);
}

static bool list_analyses(struct call *call, GError **error)
{
    json_t *jobs = job_queue_list(call->service->jobs, JOB_ANALYSIS, call->query);
    return call_reply(call, 200, json_pack("{so}", "analyses", jobs));
}

static bool list_comparisons(struct call *call, GError **error)
{
    json_t *jobs = job_queue_list(call->service->jobs, JOB_COMPARISON, call->query);
    return call_reply(call, 200, json_pack("{so}", "comparisons", jobs));
}

static struct job *find_job(const struct call *call, GError **error)
{
    enum job_kind kind = g_str_has_prefix(call->route->path, "analyses") ? JOB_ANALYSIS : JOB_COMPARISON;
    return job_queue_find(call->service->jobs, kind, call->id, error);
}

static bool get_job(struct call *call, GError **error)
{
    g_autoptr(Job) job = find_job(call, error);
    return job && call_reply(call, 200, job_describe(job));
}

static bool cancel_job(struct call *call, GError **error)
{
    g_autoptr(Job) job = find_job(call, error);
    return job && job_cancel(job, error) && call_reply(call, 200, job_describe(job));
}

static bool delete_job(struct call *call, GError **error)
{
    g_autoptr(Job) job = find_job(call, error);
    return job && job_delete(job, error);
}

/* Such as spoor-analysis-3-pagerank.csv, or spoor-comparison-7-Music-curves.csv. */
static char *make_file_name(const struct call *call, const json_t *request)
{
    int64_t id = parse_row_id(call->id);
    const char *method = json_get_string(request, "method"), *class_name = json_get_string(request, "class");
    return method ? g_strdup_printf("spoor-analysis-%" PRId64 "-%s.csv", id, method)
                  : g_strdup_printf("spoor-comparison-%" PRId64 "-%.60s-%s.csv", id, class_name ? class_name : "target",
                                    json_get_string(call->query, "table"));
}

static bool download_csv(struct call *call, GError **error)
{
    g_autoptr(Job) job = find_job(call, error);
    g_autoptr(Computation) output = job ? job_load_output(job, error) : nullptr;
    enum comparison_table table;
    if (!output || !comparison_table_parse(json_get_string(call->query, "table"), &table, error))
        return false;
    g_autofree char *file_name = make_file_name(call, job_get_request(job));
    FILE *out = call_open_download(call, "text/csv; charset=utf-8", file_name, error);
    bool has_more = out;
    for (uint32_t part = 0; has_more && !ferror(out); part++)
        has_more = output->analysis ? analysis_write_csv(output->analysis, part * ROWS_PER_WRITE, ROWS_PER_WRITE, out)
                                    : comparison_write_csv(output->comparison, table, part, out);
    return out;
}

static bool list_rows(struct call *call, GError **error)
{
    g_autoptr(Job) job = find_job(call, error);
    g_autoptr(Computation) output = job ? job_load_output(job, error) : nullptr;
    struct row_filter filter = {json_get_integer(call->query, "after", 0), json_get_integer(call->query, "limit", 0),
                                json_get_string(call->query, "label"),
                                json_get_integer(call->query, "group", NO_GROUP)};
    return output && call_reply(call, 200, analysis_list_rows(output->analysis, filter));
}

static bool find_rows(struct call *call, GError **error)
{
    g_autoptr(Job) job = find_job(call, error);
    g_autoptr(Computation) output = job ? job_load_output(job, error) : nullptr;
    return output && call_reply(call, 200, analysis_find_rows(output->analysis, json_object_get(call->body, "ids")));
}

const struct route job_routes[] = {
    {"GET", "analyses/methods", list_methods},
    {"GET", "analyses", list_analyses},
    {"POST", "analyses", create_analysis, ROUTE_BULK},
    {"GET", "analyses/{id}", get_job},
    {"DELETE", "analyses/{id}", delete_job},
    {"POST", "analyses/{id}/cancel", cancel_job},
    {"GET", "analyses/{id}/csv", download_csv, ROUTE_BULK},
    {"GET", "analyses/{id}/rows", list_rows, ROUTE_BACKGROUND},
    {"POST", "analyses/{id}/lookup", find_rows, ROUTE_BACKGROUND | ROUTE_READ_ONLY, MAX_LOOKUP_BODY_BYTES},
    {"GET", "comparisons", list_comparisons},
    {"POST", "comparisons", create_comparison, ROUTE_BULK},
    {"GET", "comparisons/{id}", get_job},
    {"DELETE", "comparisons/{id}", delete_job},
    {"POST", "comparisons/{id}/cancel", cancel_job},
    {"GET", "comparisons/{id}/csv", download_csv, ROUTE_BULK},
    {},
};
