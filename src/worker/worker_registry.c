#include "worker/worker_registry.h"

#include <math.h>

#include "base/log.h"
#include "base/text.h"
#include "worker/protocol.h"

constexpr int WORKERS_MAX = 1024;
constexpr int HEARTBEAT_TIMEOUT_MS = 5 * HEARTBEAT_INTERVAL_MS;
constexpr int RATE_TICKS = 5;
constexpr int DISPLAY_MAX_BYTES = 80;

enum worker_state : uint8_t { WORKER_JOINING, WORKER_READY, WORKER_LEAVING, WORKER_REFUSED };
static const char *const state_names[] = {"joining", "ready", "leaving", "refused"};

struct worker_entry {
    char *id, *host, *version;
    enum worker_state state;
    bool is_full; /* it serves as many daemons as it can */
    int64_t last_received_at, connections, in_flight, job_count;
    struct {
        int64_t time, job_count;
    } samples[RATE_TICKS + 1]; /* the latest first */
};

struct worker_registry {
    GTree *workers;
    unsigned ready_count;
};

#define WORKER_FOREACH(registry, worker)                                                                               \
    for (GTreeNode *node = g_tree_node_first((registry)->workers); node && ((worker) = g_tree_node_value(node));       \
         node = g_tree_node_next(node))

static void free_worker(void *data)
{
    struct worker_entry *worker = data;
    g_free(worker->id);
    g_free(worker->host);
    g_free(worker->version);
    g_free(worker);
}

static int compare_ids(const void *left, const void *right, void *unused)
{
    return strcmp(left, right);
}

struct worker_registry *worker_registry_new(void)
{
    struct worker_registry *registry = g_new0(struct worker_registry, 1);
    registry->workers = g_tree_new_full(compare_ids, nullptr, nullptr, free_worker);
    return registry;
}

void worker_registry_free(struct worker_registry *registry)
{
    g_tree_unref(registry->workers);
    g_free(registry);
}

static char *get_display_text(const json_t *heartbeat, const char *key)
{
    return text_to_single_line(json_get_string(heartbeat, key) ? json_get_string(heartbeat, key) : "unknown",
                               DISPLAY_MAX_BYTES);
}

static char *describe_version_mismatch(const struct worker_entry *worker)
{
    return g_strdup_printf("worker %s is refused: it is version %s, and this daemon is " PACKAGE_VERSION, worker->id,
                           worker->version);
}

static struct worker_entry *register_worker(struct worker_registry *registry, const char *id, const json_t *heartbeat,
                                            int64_t now)
{
    struct worker_entry *worker = g_new(struct worker_entry, 1);
    *worker = (struct worker_entry){g_strdup(id), get_display_text(heartbeat, "host"),
                                    get_display_text(heartbeat, "version")};
    for (int i = 0; i <= RATE_TICKS; i++)
        worker->samples[i].time = now;
    g_tree_insert(registry->workers, worker->id, worker);
    if (g_str_equal(worker->version, PACKAGE_VERSION)) {
        log_info("worker %s joined", id);
    } else {
        g_autofree char *reason = describe_version_mismatch(worker);
        log_warning("%s", reason);
        worker->state = WORKER_REFUSED;
    }
    return worker;
}

static void remove_worker(struct worker_registry *registry, struct worker_entry *worker, const char *reason)
{
    log_info("worker %s %s", worker->id, reason);
    registry->ready_count -= worker->state == WORKER_READY;
    g_tree_remove(registry->workers, worker->id);
}

static enum worker_state read_state(const json_t *heartbeat, const char *run)
{
    if (json_is_true(json_object_get(heartbeat, "leaving")))
        return WORKER_LEAVING;
    return json_object_get(json_object_get(heartbeat, "serves"), run) ? WORKER_READY : WORKER_JOINING;
}

bool worker_registry_handle_heartbeat(struct worker_registry *registry, const json_t *heartbeat, const char *run,
                                      int64_t now)
{
    const char *id = control_message_get_name(heartbeat, "id");
    struct worker_entry *worker = id ? g_tree_lookup(registry->workers, id) : nullptr;
    if (json_is_true(json_object_get(heartbeat, "left"))) {
        if (worker)
            remove_worker(registry, worker, "left");
        return false;
    }
    if (!worker && (!id || g_tree_nnodes(registry->workers) >= WORKERS_MAX))
        return false;
    worker = worker ? worker : register_worker(registry, id, heartbeat, now);
    worker->last_received_at = now;
    worker->is_full = json_object_size(json_object_get(heartbeat, "serves")) >= DAEMONS_MAX;
    field_read_integer(heartbeat, "", "connections", 0, CONNECTIONS_MAX, &worker->connections, nullptr);
    field_read_integer(heartbeat, "", "in_flight", 0, CONNECTIONS_MAX, &worker->in_flight, nullptr);
    if (worker->state != WORKER_REFUSED) {
        registry->ready_count -= worker->state == WORKER_READY;
        worker->state = read_state(heartbeat, run);
        registry->ready_count += worker->state == WORKER_READY;
    }
    return true;
}

void worker_registry_count_job(struct worker_registry *registry, const char *id)
{
    struct worker_entry *worker = g_tree_lookup(registry->workers, id);
    if (worker)
        worker->job_count++;
}

void worker_registry_update(struct worker_registry *registry, int64_t now)
{
    g_autoptr(GPtrArray) timed_out = g_ptr_array_new();
    struct worker_entry *worker;
    WORKER_FOREACH(registry, worker)
    {
        memmove(worker->samples + 1, worker->samples, RATE_TICKS * sizeof *worker->samples);
        worker->samples[0].time = now;
        worker->samples[0].job_count = worker->job_count;
        if (now - worker->last_received_at > HEARTBEAT_TIMEOUT_MS)
            g_ptr_array_add(timed_out, worker);
    }
    for (unsigned i = 0; i < timed_out->len; i++)
        remove_worker(registry, timed_out->pdata[i], "stopped sending heartbeats");
}

unsigned worker_registry_count_ready(const struct worker_registry *registry)
{
    return registry->ready_count;
}

char *worker_registry_explain_unavailable(const struct worker_registry *registry)
{
    const struct worker_entry *worker;
    WORKER_FOREACH(registry, worker)
    {
        if (worker->state == WORKER_REFUSED)
            return describe_version_mismatch(worker);
        if (worker->state == WORKER_JOINING && worker->is_full)
            return g_strdup_printf("worker %s serves %d daemons, which is the limit; start another", worker->id,
                                   DAEMONS_MAX);
    }
    return g_strdup("no worker is connected; start one with spoord --worker --nats URL");
}

json_t *worker_registry_describe(const struct worker_registry *registry)
{
    json_t *list = json_array();
    const struct worker_entry *worker;
    WORKER_FOREACH(registry, worker)
    {
        double job_count = (double)(worker->samples[0].job_count - worker->samples[RATE_TICKS].job_count);
        double seconds = fmax(1, (double)(worker->samples[0].time - worker->samples[RATE_TICKS].time) / 1000);
        json_array_append_new(list, json_pack("{sssssssssIsIsIso}", "id", worker->id, "host", worker->host, "version",
                                              worker->version, "state", state_names[worker->state], "connections",
                                              (json_int_t)worker->connections, "jobs", (json_int_t)worker->job_count,
                                              "in_flight", (json_int_t)worker->in_flight, "rate",
                                              json_new_rounded(job_count / seconds)));
    }
    return list;
}
