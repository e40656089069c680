#include "service/service.h"

#include "base/log.h"
#include "store/backup.h"
#include "store/purge.h"
#include "store/shared_state.h"

static void save_bucket(void *store, const char *name, const char *state)
{
    store_save_bucket(store, name, state);
}

static void restore_bucket(void *dispatcher, const char *name, const char *state)
{
    dispatcher_restore_bucket(dispatcher, name, state);
}

static void restore_definition(void *catalog, const char *name, const char *text)
{
    g_autoptr(GError) error = nullptr;
    if (!catalog_post(catalog, text, nullptr, &error))
        log_warning("the posted source definition %s is not in use: %s", name, error->message);
}

struct model_request {
    struct session *session;
    struct analysis *analysis;
    const struct dataset *dataset;
    GError *error;
    struct completion finished;
};

static void run_model_request(void *data)
{
    struct model_request *request = data;
    struct engine *engine = session_acquire(request->session, &request->error);
    if (engine) {
        analysis_read_model(request->analysis, request->dataset, engine);
        session_release(request->session, ENGINE_UNCHANGED, &request->error);
    }
    completion_signal(&request->finished);
}

/* A job's thread. */
static bool read_model(void *data, const char *session_id, struct analysis *analysis, const struct dataset *dataset,
                       GError **error)
{
    struct service *service = data;
    g_autoptr(Session) session = session_registry_find(service->sessions, session_id, error);
    struct model_request request = {session, analysis, dataset};
    completion_init(&request.finished);
    if (!session || !fiber_start(service->pool, PRIORITY_BACKGROUND, run_model_request, &request, error))
        return false;
    completion_wait(&request.finished);
    if (request.error)
        g_propagate_error(error, request.error);
    return !request.error;
}

static bool open_components(struct service *service, uv_loop_t *loop, unsigned pool_thread_count, GError **error)
{
    g_autofree char *database_path = g_build_filename(service->state_directory, "spoor.db", nullptr);
    g_autofree char *settings_path = g_build_filename(service->state_directory, "settings.json", nullptr);
    if (!(service->store = store_open(database_path, error)) ||
        !(service->settings = settings_open(settings_path, error)) ||
        !(service->reviewers = reviewers_open(service->store, error)) ||
        !(service->tokens = tokens_open(service->state_directory, error)))
        return false;
    store_remove_backup_file(service->store);
    service->pool = thread_pool_new(pool_thread_count);
    service->timers = timers_new(loop);
    service->tickets = tickets_new();
    service->catalog = catalog_new();
    service->graphs = graph_cache_new(service->store);
    service->source_provider = (struct source_provider){service->settings, service->catalog, service->graphs};
    service->fetcher_options = (struct fetcher_options){
        .owner = service->settings, .contact = settings_get_contact, .secret = settings_get_secret};
    service->dispatcher = dispatcher_new(loop, &service->fetcher_options, save_bucket, service->store);
    struct session_environment environment = {service->store, service->dispatcher, service->pool, service->timers,
                                              &service->source_provider};
    return store_for_each_bucket(service->store, restore_bucket, service->dispatcher, error) &&
           store_for_each_definition(service->store, restore_definition, service->catalog, error) &&
           (service->sessions = session_registry_open(environment, error)) && purge_leftovers(service->store, error) &&
           (service->jobs =
                job_queue_open((struct job_environment){service->store, service->graphs, read_model, service}, error));
}

struct service *service_open(uv_loop_t *loop, const char *state_directory, unsigned pool_thread_count, GError **error)
{
    struct service *service = g_new(struct service, 1);
    *service = (struct service){g_strdup(state_directory)};
    if (!open_components(service, loop, pool_thread_count, error))
        g_clear_pointer(&service, service_close);
    return service;
}

void service_start(struct service *service, unsigned job_thread_count)
{
    session_registry_start(service->sessions);
    job_queue_start(service->jobs, job_thread_count);
}

void service_begin_shutdown(struct service *service)
{
    service->is_shutting_down = true;
    session_registry_broadcast(service->sessions, SESSION_EVENT_SHUTDOWN);
}

void service_close(struct service *service)
{
    g_clear_pointer(&service->jobs, job_queue_close);
    g_clear_pointer(&service->pool, thread_pool_free);
    g_clear_pointer(&service->sessions, session_registry_close);
    g_clear_pointer(&service->dispatcher, dispatcher_close);
    g_clear_pointer(&service->store, store_close);
    g_clear_pointer(&service->timers, timers_close);
    g_clear_pointer(&service->graphs, graph_cache_free);
    g_clear_pointer(&service->catalog, catalog_free);
    g_clear_pointer(&service->tickets, tickets_free);
    g_clear_pointer(&service->tokens, tokens_close);
    g_clear_pointer(&service->reviewers, reviewers_close);
    g_clear_pointer(&service->settings, settings_close);
    g_free(service->state_directory);
    g_free(service);
}

void service_handle_secret_change(struct service *service)
{
    session_registry_broadcast(service->sessions, SESSION_EVENT_SECRET_CHANGED);
}
