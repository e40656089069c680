/* The daemon's metrics in Prometheus's text format. */
#include <inttypes.h>

#include "api/call.h"
#include "base/clock.h"
#include "worker/workers.h"

static void add_header(GString *out, const char *name, const char *help)
{
    g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void add_metric(GString *out, const char *name, const char *help, double value)
{
    add_header(out, name, help);
    g_string_append_printf(out, "%s %.15g\n", name, value);
}

/* A sample for each item, labelled with its id. `group` is nullptr for a key at the top of an item. */
static void add_item_metrics(GString *out, const char *label, const json_t *items, const char *name, const char *help,
                             const char *group, const char *key)
{
    add_header(out, name, help);
    size_t index;
    const json_t *item;
    json_array_foreach (items, index, item) {
        g_autofree char *id =
            g_strcanon(g_strdup(json_get_string(item, "id")), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ".-_", '_');
        g_string_append_printf(out, "%s{%s=\"%s\"} %.15g\n", name, label, id,
                               json_number_value(json_object_get(group ? json_object_get(item, group) : item, key)));
    }
}

static void add_state_counts(GString *out, const json_t *statuses)
{
    add_header(out, "spoor_sessions", "Sessions by state.");
    for (const char *const *state = STRING_LIST("running", "paused", "waiting", "finished", "failed"); *state;
         state++) {
        size_t index, count = 0;
        const json_t *status;
        json_array_foreach (statuses, index, status)
            count += g_strcmp0(json_get_string(status, "state"), *state) == 0;
        g_string_append_printf(out, "spoor_sessions{state=\"%s\"} %zu\n", *state, count);
    }
}

static void add_session_metrics(GString *out, struct session_registry *sessions)
{
    g_autoptr(json_t) statuses = session_registry_list_statuses(sessions);
    add_state_counts(out, statuses);
    add_item_metrics(out, "session", statuses, "spoor_session_fetched_total", "Nodes fetched.", nullptr, "fetched");
    add_item_metrics(out, "session", statuses, "spoor_session_targets", "Nodes labelled as targets.", nullptr,
                     "targets");
    add_item_metrics(out, "session", statuses, "spoor_session_frontier", "Nodes that could be fetched next.", nullptr,
                     "frontier");
    add_item_metrics(out, "session", statuses, "spoor_session_failed", "Nodes that are missing or failed.", nullptr,
                     "failed");
    add_item_metrics(out, "session", statuses, "spoor_session_to_review", "Nodes that wait for a reviewer.", nullptr,
                     "to_review");
    add_item_metrics(out, "session", statuses, "spoor_session_requests_total", "HTTP requests spent.", "spent",
                     "requests");
    add_item_metrics(out, "session", statuses, "spoor_session_credits_total", "The source's credits spent.", "spent",
                     "credits");
}

static void add_store_metrics(GString *out, struct store *store)
{
    struct store_metrics metrics = store_get_metrics(store);
    add_metric(out, "spoor_store_bytes", "Size of the database with its log.", (double)metrics.bytes);
    add_metric(out, "spoor_store_commits_total", "Transactions made durable.", (double)metrics.commit_count);
    add_metric(out, "spoor_store_errors_total", "Transactions that failed.", (double)metrics.error_count);
    add_metric(out, "spoor_store_failing", "1 while the database cannot be written.", metrics.is_failing);
}

static void add_worker_metrics(GString *out, struct workers *workers)
{
    g_autoptr(json_t) cluster = workers_describe(workers);
    const json_t *list = json_object_get(cluster, "workers");
    add_metric(out, "spoor_nats_connected", "1 while NATS is reached.",
               json_is_true(json_object_get(cluster, "connected")));
    add_metric(out, "spoor_workers", "Workers that are known.", (double)json_array_size(list));
    add_item_metrics(out, "worker", list, "spoor_worker_jobs_total", "Jobs done.", nullptr, "jobs");
    add_item_metrics(out, "worker", list, "spoor_worker_in_flight", "Jobs in progress.", nullptr, "in_flight");
    add_item_metrics(out, "worker", list, "spoor_worker_rate", "Jobs per second, over the last five.", nullptr, "rate");
    add_metric(out, "spoor_jobs_lost_total", "Jobs that a worker never answered.",
               json_number_value(json_object_get(cluster, "lost_jobs")));
}

static void add_server_metrics(GString *out, const struct server_metrics *server)
{
    add_header(out, "spoor_api_replies_total", "Replies of the API by class of status.");
    for (size_t status_class = 2; status_class < G_N_ELEMENTS(server->reply_counts); status_class++)
        g_string_append_printf(out, "spoor_api_replies_total{status=\"%zuxx\"} %" PRIu64 "\n", status_class,
                               server->reply_counts[status_class]);
    add_metric(out, "spoor_api_connections", "Open connections to the API.", server->connection_count);
    add_metric(out, "spoor_api_streams", "Downloads and event streams in progress.",
               server->download_count + server->event_stream_count);
}

static void add_process_metrics(GString *out, const struct server_metrics *server)
{
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    add_metric(out, "process_resident_memory_bytes", "Resident memory.", (double)resident);
    add_metric(out, "process_cpu_seconds_total", "CPU time.", (double)clock_read_ms(CLOCK_PROCESS_CPUTIME_ID) / 1000);
    add_metric(out, "process_start_time_seconds", "Start, since 1970.", (double)server->started_at / 1000);
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, nullptr);
    int count = -1; /* the listing has a descriptor of its own */
    while (descriptors && g_dir_read_name(descriptors))
        count++;
    if (descriptors)
        add_metric(out, "process_open_fds", "Open descriptors.", count);
}

static bool get_metrics(struct call *call, GError **error)
{
    GString *out = g_string_new(nullptr);
    add_header(out, "spoor_build_info", "The version.");
    g_string_append(out, "spoor_build_info{version=\"" PACKAGE_VERSION "\"} 1\n");
    add_session_metrics(out, call->service->sessions);
    add_store_metrics(out, call->service->store);
    if (call->service->workers)
        add_worker_metrics(out, call->service->workers);
    add_server_metrics(out, call->metrics);
    add_process_metrics(out, call->metrics);
    return call_reply_text(call, 200, "text/plain; version=0.0.4; charset=utf-8", out);
}

const struct route metrics_routes[] = {
    {"GET", "/metrics", get_metrics},
    {},
};
