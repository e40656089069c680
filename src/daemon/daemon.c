/* Start-up, reloading and shutdown. */
#include "daemon/daemon.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "api/listener.h"
#include "api/server.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/log.h"
#include "daemon/demo.h"
#include "daemon/systemd.h"
#include "worker/workers.h"

/* How long the fetches in flight may take at shutdown. */
constexpr int64_t GRACE_PERIOD_MS = 3000;
constexpr int STOP_POLL_MS = 5;

struct daemon {
    uv_loop_t loop;
    uv_signal_t signals[3];
    uv_timer_t stop_timer, watchdog_timer;
    const struct arguments *arguments;
    struct config *config;
    int lock, socket;
    struct demo *demo;
    struct service *service;
    struct server *server;
    int64_t stop_deadline;
};

static bool lock_state_directory(struct daemon *daemon, GError **error)
{
    const char *directory = daemon->config->state;
    g_autofree char *path = g_build_filename(directory, "lock", nullptr);
    if (g_mkdir_with_parents(directory, 0700) != 0 ||
        (daemon->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return error_set(error, ERROR_UNAVAILABLE, "cannot use the state directory %s: %s", directory,
                         g_strerror(errno));
    return flock(daemon->lock, LOCK_EX | LOCK_NB) == 0 ||
           error_set(error, ERROR_CONFLICT, "another spoord is using the state directory %s", directory);
}

static bool open_socket(struct daemon *daemon, GError **error)
{
    if (!systemd_get_socket(&daemon->socket, error))
        return false;
    if (daemon->socket >= 0) /* the socket unit is as explicit a setting as listen_anywhere */
        return true;
    return listener_check_address(daemon->config->listen, daemon->config->listen_anywhere, error) &&
           (daemon->socket = listener_open(daemon->config->listen, error)) >= 0;
}

/* Applies the settings that can change without a restart. */
static bool apply_config(struct daemon *daemon, struct config *config, GError **error)
{
    struct service *service = daemon->service;
    if (!catalog_load_directory(service->catalog, config->sources, error))
        return false;
    if (daemon->demo)
        demo_add_allow_rule(daemon->demo, config->policy);
    if (settings_configure(service->settings, config->contact, config->secrets, config->llm) && daemon->server)
        service_handle_secret_change(service);
    service->fetcher_options.policy = config->policy;
    service->fetcher_options.proxy = config->proxy;
    return true;
}

static void reload_config(struct daemon *daemon)
{
    g_autoptr(GError) error = nullptr;
    struct config *config = config_read(daemon->arguments, &error);
    if (!config || !apply_config(daemon, config, &error)) {
        log_error("the configuration stays as it was: %s", error->message);
        config_free(config);
        return;
    }
    if (!g_str_equal(config->state, daemon->config->state) || !g_str_equal(config->listen, daemon->config->listen) ||
        g_strcmp0(config->nats.url, daemon->config->nats.url) != 0)
        log_warning("a change of state, listen or [nats] takes a restart");
    config_free(daemon->config);
    daemon->config = config;
    log_info("reloaded the configuration and the sources");
}

static void check_shutdown(uv_timer_t *timer)
{
    struct daemon *daemon = timer->data;
    if (server_is_idle(daemon->server) && session_registry_is_idle(daemon->service->sessions))
        uv_stop(&daemon->loop);
    else if (clock_get_monotonic_ms() >= daemon->stop_deadline)
        dispatcher_abort(daemon->service->dispatcher);
}

static void handle_signal(uv_signal_t *handle, int signal)
{
    struct daemon *daemon = handle->data;
    if (signal == SIGHUP) {
        systemd_notify("RELOADING=1");
        reload_config(daemon);
        systemd_notify("READY=1");
    } else if (daemon->stop_deadline) {
        daemon->stop_deadline = clock_get_monotonic_ms();
    } else {
        log_info("stopping");
        systemd_notify("STOPPING=1");
        daemon->stop_deadline = clock_get_monotonic_ms() + GRACE_PERIOD_MS;
        service_begin_shutdown(daemon->service);
        server_abort_streams(daemon->server);
        uv_timer_start(&daemon->stop_timer, check_shutdown, 0, STOP_POLL_MS);
    }
}

static void watch_signals(struct daemon *daemon)
{
    static const int numbers[G_N_ELEMENTS(daemon->signals)] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        uv_signal_init(&daemon->loop, &daemon->signals[i]);
        daemon->signals[i].data = daemon;
        uv_signal_start(&daemon->signals[i], handle_signal, numbers[i]);
    }
    uv_timer_init(&daemon->loop, &daemon->stop_timer);
    uv_timer_init(&daemon->loop, &daemon->watchdog_timer);
    daemon->stop_timer.data = daemon;
}

static bool announce_url(struct daemon *daemon, const char *url, GError **error)
{
    g_autofree char *path = g_build_filename(daemon->config->state, "url", nullptr);
    g_autofree char *stored_url = file_read_trimmed(path, nullptr),
                    *token = tokens_get_value(daemon->service->tokens, ACCESS_FULL);
    if (g_strcmp0(stored_url, url) != 0 && !file_write_private(path, url, error))
        return false;
    /* Others can read the journal. */
    bool shows_token = !g_log_writer_is_journald(STDOUT_FILENO);
    printf("Spoor is running. The dashboard: %s/%s%s\n", url, shows_token ? "#token=" : "", shows_token ? token : "");
    fflush(stdout);
    return true;
}

static bool connect_workers(struct daemon *daemon, GError **error)
{
    struct service *service = daemon->service;
    return !daemon->config->nats.url ||
           (service->workers = workers_open(&daemon->loop, service->dispatcher, &service->fetcher_options,
                                            &daemon->config->nats, daemon->config->state, error));
}

static bool start_daemon(struct daemon *daemon, GError **error)
{
    /* With the main loop and the database's writer, these make the number of cores plus 6. libnats has threads of its
     * own, so with it they are two fewer. */
    bool has_nats = daemon->config->nats.url;
    unsigned pool_thread_count = MAX(g_get_num_processors() + 2 - has_nats, 3), job_thread_count = 2 - has_nats;
    if (!lock_state_directory(daemon, error) || !open_socket(daemon, error) ||
        (daemon->arguments->demo && !(daemon->demo = demo_start(daemon->config->state, error))) ||
        !(daemon->service = service_open(&daemon->loop, daemon->config->state, pool_thread_count, error)) ||
        !apply_config(daemon, daemon->config, error) || !connect_workers(daemon, error))
        return false;
    g_autofree char *url = listener_get_url(daemon->socket);
    if (!(daemon->server = server_start(&daemon->loop, daemon->service, daemon->socket, error)) ||
        !announce_url(daemon, url, error) ||
        (daemon->demo && !demo_create_session(daemon->demo, daemon->service, error)))
        return false;
    service_start(daemon->service, job_thread_count);
    systemd_notify("READY=1");
    systemd_start_watchdog(&daemon->watchdog_timer);
    return true;
}

static void close_daemon(struct daemon *daemon)
{
    g_clear_pointer(&daemon->server, server_close);
    if (daemon->service)
        g_clear_pointer(&daemon->service->workers, workers_close);
    g_clear_pointer(&daemon->service, service_close);
    demo_stop(daemon->demo);
    for (size_t i = 0; i < G_N_ELEMENTS(daemon->signals); i++)
        uv_close((uv_handle_t *)&daemon->signals[i], nullptr);
    uv_close((uv_handle_t *)&daemon->stop_timer, nullptr);
    uv_close((uv_handle_t *)&daemon->watchdog_timer, nullptr);
    uv_run(&daemon->loop, UV_RUN_DEFAULT);
    uv_loop_close(&daemon->loop);
    config_free(daemon->config);
}

bool daemon_run(const struct arguments *arguments, struct config *config, GError **error)
{
    struct daemon daemon = {.arguments = arguments, .config = config};
    uv_loop_init(&daemon.loop);
    watch_signals(&daemon);
    bool is_started = start_daemon(&daemon, error);
    if (is_started)
        uv_run(&daemon.loop, UV_RUN_DEFAULT);
    close_daemon(&daemon);
    return is_started;
}
